//! `coalmine sql`: a query over the exported tables.

use anyhow::{Result, anyhow};
use polars::prelude::DataFrame;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::flags::LogArgs;
use super::output::{self, Outcome};
use super::tables::{self, Tables};
use crate::answers::SCHEMA_VERSION;
use crate::base::columns::set_column;
use crate::render::table::Table;
use crate::store::tables::{export, parquet, queries};

/// Polars answers these differently from other engines, with no error.
const PITFALLS: [(&str, &str); 3] = [
    (
        r"\b(avg|min|max|count)\s*\([^()]*\)\s*over\s*\([^()]*order\s+by",
        "Polars may aggregate the whole partition, not the rows so far. Only sum is safe as a running total",
    ),
    (
        r"\bleft\s+(outer\s+)?join\s+\w+(\s+\w+){0,2}\s+on\s+([\w.]+\s*=\s*[\w.]+\s+and\s+)*[\w.]+\s*(<|>|!=)",
        "Polars drops the unmatched rows of a left join on an inequality",
    ),
    (
        r"\b(count|row_number)\s*\([^()]*\)\s*(over\s*\([^()]*\)\s*)?-",
        "Polars' counts are unsigned, and wrap below zero. Cast them to bigint before subtracting",
    ),
];

#[derive(Clone, Copy, clap::ValueEnum)]
enum Printing {
    Table,
    Csv,
    Json,
}

#[derive(clap::Args)]
#[command(after_help = "\
Tables: responses, tool_calls, prompts, events, sessions, daily, contexts, sums,
count_versions, count_bridges, all_events, cycles

Examples:
  coalmine sql 'select model, sum(cost_usd) as usd from responses group by model'
  coalmine sql 'select * from daily' --format csv")]
pub struct Args {
    /// One select, in Polars' SQL
    query: String,
    /// How to print the result
    #[arg(long, default_value = "table")]
    format: Printing,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    logs: LogArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let tables = Tables::load(&args.logs)?;
    let known = [&tables::OF_SESSIONS[..], &[tables::CYCLES]].concat();
    let lowercase = args.query.to_lowercase();
    let is_named = |name: &&&str| lowercase.contains(**name) || lowercase.contains("tables");
    let mut inputs = Vec::new();
    for &name in known.iter().filter(is_named) {
        inputs.push((name, tables.get(name)?));
    }
    for (pattern, advice) in PITFALLS {
        if Regex::new(&format!("(?i){pattern}"))?.is_match(&args.query) {
            output::warn(format_args!(
                "{advice}. DuckDB on an export has no such limit"
            ));
        }
    }
    let result = parquet::without_panic(|| queries::run(&args.query, inputs)).map_err(|error| {
        // What follows is Polars' plan, which tells a user nothing.
        let cause = error.to_string();
        let cause = cause.split("\n\n").next().unwrap_or_default();
        let known = known.join(", ");
        anyhow!("the query failed: {cause}\nThe tables are {known}")
    })?;
    let format = if args.json {
        Printing::Json
    } else {
        args.format
    };
    print(&with_signed_counts(&result)?, format)?;
    Ok(Outcome::Clear)
}

/// Polars counts in unsigned 32 bits, so `1 - count(*)` wraps. No real count gets near 2 billion,
/// so read as signed the result is right again.
fn with_signed_counts(result: &DataFrame) -> Result<DataFrame> {
    let mut signed = result.clone();
    let columns = result.columns().iter();
    for counts in columns.filter_map(|column| column.u32().ok()) {
        let values = Vec::from_iter(counts.iter().map(|count| count.map(u32::cast_signed)));
        set_column(&mut signed, counts.name(), values.iter())?;
    }
    Ok(signed)
}

fn print(result: &DataFrame, format: Printing) -> Result<()> {
    let columns = Vec::from_iter(result.columns().iter().map(|column| column.name().as_str()));
    match format {
        Printing::Csv => {
            let mut text = Vec::new();
            export::write_csv(&mut text, result)?;
            output::print(text)
        }
        Printing::Json => {
            let object = |row: Vec<Value>| {
                Map::from_iter(columns.iter().map(|name| name.to_string()).zip(row))
            };
            let rows: Vec<_> = export::json_rows(result).map(object).collect();
            output::print_json(
                &json!({"schema_version": SCHEMA_VERSION, "columns": columns, "rows": rows}),
            )
        }
        Printing::Table => {
            let text = |cell: Value| match cell {
                Value::String(text) => text,
                // Hides the noise of floating-point sums. CSV and JSON keep every digit.
                Value::Number(number) if number.is_f64() => {
                    ((number.as_f64().unwrap_or_default() * 1e9).round() / 1e9).to_string()
                }
                other => other.to_string(),
            };
            let rows = export::json_rows(result).map(|row| row.into_iter().map(text).collect());
            let is_number = |at: usize| result.columns()[at].dtype().is_primitive_numeric();
            output::print(Table::new(&columns, rows, is_number).to_string())
        }
    }
}
