//! `coalmine setup`: what a session loads, against what is used.

use anyhow::Result;

use super::output::Outcome;
use super::question::QuestionArgs;
use super::usage;
use crate::answers::setup;
use crate::store::load::Detail;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine setup --window 30d
  coalmine setup --json")]
pub(super) struct Args {
    #[command(flatten)]
    question: QuestionArgs,
}

pub(super) fn run(Args { question }: Args) -> Result<Outcome> {
    let setup = setup::analyse(&question.load(Detail::Timeline)?)?;
    usage::warn_of_unpriced(&setup.unpriced_models);
    question.answer("setup", &setup)
}
