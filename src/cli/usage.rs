//! `coalmine usage`: tokens and cost.

use anyhow::Result;

use super::flags::{LogArgs, Lookback};
use super::output::{self, Outcome};
use super::progress::Progress;
use crate::answers::usage::{self, Grain};
use crate::store::load::{self, Detail};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine usage --by month
  coalmine usage --by model --since 2026-05-01 --json")]
pub(super) struct Args {
    /// What each row is
    #[arg(long, default_value = "day")]
    by: Grain,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    logs: LogArgs,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let dataset = load::load(
        &args.logs.resolve(Lookback::ALL, Detail::Totals)?,
        &Progress::default(),
    )?;
    let usage = usage::usage(&dataset, args.by)?;
    warn_of_unpriced(&usage.unpriced_models);
    output::print_answer(&usage, args.json, "questions/usage.txt")?;
    Ok(Outcome::Clear)
}

pub(super) fn warn_of_unpriced(models: &[String]) {
    if !models.is_empty() {
        output::warn(format_args!(
            "no price for {}. Those tokens are counted, but the cost leaves them out. Add prices with --prices FILE, \
             which reads CSV, or LiteLLM's model_prices_and_context_window.json as it is published",
            models.join(", ")
        ));
    }
}
