//! `coalmine export`: tables for notebooks.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::flags::LogArgs;
use super::output::{self, Outcome};
use super::tables::Tables;
use crate::answers::SCHEMA_VERSION;
use crate::render::numbers;
use crate::render::table::Table;
use crate::store::tables::export::{self, FileFormat};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine export --out tables
  coalmine export .dev --out tables --format csv     Probe records")]
pub struct Args {
    /// The folder for the tables
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The files' format. arrow is Arrow IPC
    #[arg(long, default_value = "parquet")]
    format: FileFormat,
    /// List what was written as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    logs: LogArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let tables = Tables::load(&args.logs)?;
    let mut written = Vec::new();
    for name in tables.names.iter().copied() {
        let frame = tables.get(name)?;
        let file = args
            .out
            .join(export::write(&args.out, name, &frame, args.format)?);
        written.push((name, file.to_string_lossy().into_owned(), frame.height()));
    }
    if args.json {
        let each: Vec<_> = written
            .iter()
            .map(|(name, path, rows)| json!({"table": name, "path": path, "rows": rows}))
            .collect();
        output::print_json(&json!({"schema_version": SCHEMA_VERSION, "tables": each}))?;
    } else {
        let rows = written
            .into_iter()
            .map(|(_, path, rows)| vec![path, numbers::count(rows as f64)]);
        output::print(Table::new(&["File", "Rows"], rows, |column| column == 1).to_string())?;
    }
    Ok(Outcome::Clear)
}
