//! `coalmine compare`: two things on the same work, or the weeks around a date.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::output::Outcome;
use super::progress::Progress;
use super::question::QuestionArgs;
use crate::answers::SCHEMA_VERSION;
use crate::answers::compare::{self, Wanted};
use crate::answers::disclosure::Disclosed;
use crate::judge::series::samples::Observed;
use crate::logs::agents;
use crate::store::load::{self, Detail};
use crate::store::window;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine compare                     Lists what can be compared
  coalmine compare opus-4-6 opus-4-7
  coalmine compare medium high --model opus-4-7
  coalmine compare claude opencode     The same models through two agents
  coalmine compare 2.1.100 2.1.101
  coalmine compare 2026-05-01          The weeks before that day against those since")]
pub(super) struct Args {
    /// A model or a part of its name, a CLI version, an effort level, a provider, an agent, or a date
    a: Option<String>,
    /// Another of the same kind, to set against A. A date takes none
    b: Option<String>,
    #[command(flatten)]
    question: QuestionArgs,
}

pub(super) fn run(Args { a, b, mut question }: Args) -> Result<Outcome> {
    if let [Some(a), Some(b)] = [&a, &b].map(|name| agents::named(name.as_deref()?)) {
        question.logs.origin.agent = Some("all".into());
        let (data, wanted) = (
            question.load(Detail::Counts)?,
            Wanted::Agents([a.id(), b.id()]),
        );
        return question.answer(
            "compare",
            &compare::analyse(&data, &Observed::read(&data.engine)?, wanted)?,
        );
    }
    // A folder may have the name of a model, so the two are paths only if both exist.
    let are_paths = a.iter().chain(&b).all(|text| Path::new(text).exists());
    let (wanted, paths) = match (a.as_ref().filter(|_| !are_paths), &b) {
        (None, _) => (None, [a.as_ref(), b.as_ref()]),
        (Some(a), _) if let Ok(date) = window::parse_date(a) => {
            (Some(Wanted::Around(date)), [None, b.as_ref()])
        }
        (Some(a), Some(b)) => (Some(Wanted::Two([a, b])), [None; 2]),
        (Some(a), None) => {
            bail!("{a} is no date such as 2026-05-01, so give a second thing to set against it")
        }
    };
    let paths = paths.into_iter().flatten().map(Into::into);
    question.logs.origin.paths.splice(..0, paths);
    let Some(wanted) = wanted else {
        let choices = compare::choices(&Observed::read(&question.load(Detail::Counts)?.engine)?);
        return question.answer(
            "choices",
            &json!({"schema_version": SCHEMA_VERSION, "choices": choices}),
        );
    };
    // Agents are not pooled, so any other two have to be of one.
    let each = load::load_each(&question.request(Detail::Counts)?, &Progress::default())?;
    let each = each.into_iter().map(|dataset| {
        let data = Disclosed::new(dataset, question.anonymous)?;
        compare::analyse(&data, &Observed::read(&data.engine)?, wanted)
    });
    let comparison = each
        .reduce(|first, next| first.or_else(|error| next.or(Err(error))))
        .context("no logs")??;
    question.answer("compare", &comparison)
}
