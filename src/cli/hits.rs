//! `coalmine hits`: the file and line of each phrase that was counted.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use serde::Serialize;
use serde_json::json;

use super::flags::{LogArgs, Span};
use super::output::{self, Outcome};
use super::progress::Progress;
use crate::answers::SCHEMA_VERSION;
use crate::answers::hits::Hits;
use crate::base::escape;
use crate::signals;
use crate::store::load::{self, Detail};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine hits --metric frustration_rate --since 2026-03-08")]
pub(super) struct Args {
    /// Only this metric's phrases
    #[arg(long, value_name = "ID", value_parser = PossibleValuesParser::new(signals::metrics().filter(|metric| metric.phrases().is_some()).map(|metric| metric.id)))]
    metric: Option<String>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    logs: LogArgs,
}

#[derive(Serialize)]
struct Row<'a> {
    metric: &'static str,
    day: chrono::NaiveDate,
    phrase: Option<&'a str>,
    /// `None` once the log has been deleted.
    path: Option<String>,
    line: i64,
    excerpt: Option<String>,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let dataset = load::load(
        &args.logs.resolve(Span::ALL, Detail::Report)?,
        &Progress::default(),
    )?;
    let Some(logs) = &dataset.logs else {
        return Ok(Outcome::Clear);
    };
    let hits = Hits::read(&dataset.engine, logs)?;
    let mut rows = Vec::new();
    for metric in
        signals::metrics().filter(|metric| args.metric.as_ref().is_none_or(|id| id == metric.id))
    {
        let Some(list) = metric.phrases() else {
            continue;
        };
        rows.extend(hits.of(list).map(|hit| {
            Row {
                metric: metric.id,
                day: hit.day,
                phrase: hits.phrase(hit),
                path: hits
                    .path(hit)
                    .map(|path| path.to_string_lossy().into_owned()),
                line: hit.line,
                excerpt: hits.excerpt(list, hit),
            }
        }));
    }
    if args.json {
        output::print_json(&json!({"schema_version": SCHEMA_VERSION, "hits": rows}))?;
    } else if rows.is_empty() {
        output::note("No tracked phrase was found in the measured sessions.");
    } else {
        let line = |row: &Row| {
            let (path, text) = (
                row.path.as_deref().unwrap_or("(deleted log)"),
                row.excerpt.as_deref().or(row.phrase),
            );
            escape::terminal(&format!(
                "{path}:{}: {} {}: {}",
                row.line,
                row.day,
                row.metric,
                text.unwrap_or_default()
            )) + "\n"
        };
        output::print(rows.iter().map(line).collect::<String>())?;
    }
    Ok(Outcome::Clear)
}
