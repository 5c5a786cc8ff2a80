//! `coalmine compare`: two things on the same work, or the weeks around a date.

use anyhow::{Context, Result, bail};

use super::output::Outcome;
use super::progress::Progress;
use super::question::QuestionArgs;
use crate::answers::compare::{self, Wanted};
use crate::answers::disclosure::Disclosed;
use crate::store::load::{self, Detail};
use crate::store::window;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine compare opus-4-6 opus-4-7
  coalmine compare medium high --model opus-4-7
  coalmine compare 2.1.100 2.1.101
  coalmine compare 2026-05-01          The weeks before that day against those since")]
pub(super) struct Args {
    /// A model or a part of its name, a CLI version, an effort level, a provider, or a date
    a: String,
    /// Another of the same kind, to set against A. A date takes none
    b: Option<String>,
    #[command(flatten)]
    question: QuestionArgs,
}

pub(super) fn run(Args { a, b, mut question }: Args) -> Result<Outcome> {
    let wanted = match (window::parse_date(&a), &b) {
        (Ok(date), first_path) => {
            question
                .logs
                .origin
                .paths
                .splice(..0, first_path.iter().map(Into::into));
            Wanted::Around(date)
        }
        (_, Some(b)) => Wanted::Two([&a, b]),
        (_, None) => {
            bail!("{a} is no date such as 2026-05-01, so give a second thing to set against it")
        }
    };
    // Agents are never pooled, so the two have to be of one.
    let each =
        load::load_each(&question.request(Detail::Counts)?, &Progress::default())?.into_iter();
    let each = each.map(|dataset| {
        compare::analyse(
            &Disclosed::new(dataset, question.anonymous)?.dataset,
            wanted,
        )
    });
    let comparison = each
        .reduce(|first, next| first.or_else(|error| next.or(Err(error))))
        .context("no logs")??;
    question.answer("compare", &comparison)
}
