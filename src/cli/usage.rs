//! `coalmine usage`: tokens and cost.

use anyhow::Result;

use super::flags::{LogArgs, Span};
use super::output::{self, Outcome};
use super::progress::Progress;
use crate::answers::usage::{self, Amounts, Grain, Usage};
use crate::render::numbers;
use crate::render::table::Table;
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
        &args.logs.resolve(Span::ALL, Detail::Totals)?,
        &Progress::default(),
    )?;
    let usage = usage::usage(&dataset, args.by)?;
    warn_of_unpriced(&usage.unpriced_models);
    if args.json {
        output::print_json(&usage)
    } else {
        output::print(as_table(&usage))
    }?;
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

fn as_table(usage: &Usage) -> String {
    let row = |key: &str, of: &Amounts| {
        let counts = [
            of.prompts,
            of.responses,
            of.tool_calls,
            of.input_tokens,
            of.output_tokens,
            of.cache_write_tokens,
            of.cache_read_tokens,
        ];
        let cost = format!(
            "{}{}",
            if of.cost_complete { "" } else { "≥ " },
            numbers::grouped(of.cost_usd, 2)
        );
        let counts = counts.map(|count| numbers::count(count as f64));
        [key.to_owned()]
            .into_iter()
            .chain(counts)
            .chain([cost])
            .collect()
    };
    let by = format!("{:?}", usage.by);
    let header = [
        &by,
        "Prompts",
        "Responses",
        "Tool calls",
        "Input",
        "Output",
        "Cache write",
        "Cache read",
        "Cost USD",
    ];
    let rows = usage
        .rows
        .iter()
        .map(|each| row(&each.key, &each.amounts))
        .chain([row("Total", &usage.totals)]);
    let table = Table::new(&header, rows, |column| column > 0);
    format!(
        "{table}\nInput, output and cache are tokens. Cost is at API list prices. Days are in {}.\n",
        usage.timezone
    )
}
