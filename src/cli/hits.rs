//! `coalmine hits`: the file and line of each phrase that was counted.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use serde_json::json;

use super::flags::{LogArgs, Lookback};
use super::output::{self, Outcome};
use super::progress::Progress;
use crate::answers::SCHEMA_VERSION;
use crate::answers::hits;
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

pub(super) fn run(args: Args) -> Result<Outcome> {
    let dataset = load::load(
        &args.logs.resolve(Lookback::ALL, Detail::Report)?,
        &Progress::default(),
    )?;
    let hits = hits::places(&dataset, args.metric.as_deref())?;
    if hits.is_empty() && !args.json {
        output::note("No tracked phrase was found in the measured sessions.");
    }
    let answer = json!({"schema_version": SCHEMA_VERSION, "hits": hits});
    output::print_answer(&answer, args.json, "questions/hits.txt")?;
    Ok(Outcome::Clear)
}
