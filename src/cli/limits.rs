//! `coalmine limits`: did my limit shrink, or am I using more?

use anyhow::Result;

use super::output::Outcome;
use super::question::QuestionArgs;
use super::usage;
use crate::answers::limits;
use crate::render::wording;
use crate::store::load::Detail;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine limits --window 30d
  coalmine limits --json")]
pub(super) struct Args {
    #[command(flatten)]
    question: QuestionArgs,
}

pub(super) fn run(Args { question }: Args) -> Result<Outcome> {
    let mut limits = limits::analyse(&question.load(Detail::Timeline)?)?;
    wording::explain_limits(&mut limits)?;
    usage::warn_of_unpriced(&limits.unpriced_models);
    question.answer("limits", &limits)
}
