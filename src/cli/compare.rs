//! `coalmine compare`: two models, CLI versions or effort levels.

use anyhow::Result;

use super::flags::Span;
use super::output::Outcome;
use super::question::QuestionArgs;
use crate::render::text;
use crate::report::comparison;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine compare opus-4-6 opus-4-7
  coalmine compare medium high --model opus-4-7
  coalmine compare 2.1.100 2.1.101")]
pub(super) struct Args {
    /// A model or a part of its name, a CLI version, or an effort level
    a: String,
    /// Another of the same kind, to set against A
    b: String,
    #[command(flatten)]
    question: QuestionArgs,
}

pub(super) fn run(Args { a, b, question }: Args) -> Result<Outcome> {
    let comparison = comparison::analyse(&question.load(Span::ALL)?, [&a, &b])?;
    question.answer(&comparison, text::comparison)
}
