//! `coalmine compare`: two models, CLI versions or effort levels.

use anyhow::{Context, Result};

use super::flags::Span;
use super::output::Outcome;
use super::progress::Progress;
use super::question::QuestionArgs;
use crate::load;
use crate::render::text;
use crate::report::{comparison, naming};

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
    // Agents are never pooled, so the two have to be of one.
    let each =
        load::load_each(&question.logs.resolve(Span::ALL)?, &Progress::default())?.into_iter();
    let each = each.map(|dataset| {
        comparison::analyse(&naming::prepared(dataset, question.anonymous)?, [&a, &b])
    });
    let comparison = each
        .reduce(|first, next| first.or_else(|error| next.or(Err(error))))
        .context("no logs")??;
    question.answer(&comparison, text::comparison)
}
