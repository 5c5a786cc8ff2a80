//! `coalmine archive`: bring the archive up to date, and say what it holds.

use anyhow::{Context, Result};
use serde_json::json;

use super::flags::OriginArgs;
use super::output::{self, Outcome};
use super::places;
use super::progress::Progress;
use crate::answers::usage::{self, Grain};
use crate::logs::records::rules::Rules;
use crate::store::archive::FORMAT_VERSION;
use crate::store::load::{self, Detail, Request, Selection};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine archive                         Update the default archive from the agents' logs
  coalmine archive --quiet                 The same, for a hook or cron
  coalmine archive --archive team/ada --member ada")]
pub struct Args {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Only update it, and print nothing but warnings and errors
    #[arg(long, conflicts_with = "json")]
    quiet: bool,
    #[command(flatten)]
    origin: OriginArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut origin = args.origin.resolve()?;
    if origin.agents == Selection::Usual {
        origin.agents = Selection::All;
    }
    if origin.has_lone_archive() && origin.member.is_some() && origin.archive.is_none() {
        origin.archive = origin.other_archives.pop();
    }
    let only_one = origin
        .other_archives
        .first()
        .filter(|_| origin.has_lone_archive());
    let folder = origin
        .archive
        .as_ref()
        .or(only_one)
        .cloned()
        .with_context(|| {
            let default = places::default_archive().unwrap_or_default();
            format!(
                "say which one archive to update, with --archive DIR. The default one is {}",
                default.display()
            )
        })?;
    let rules = Rules::load(&args.origin.rule_files())?;
    let own = origin.archive.as_deref();
    let progress = own.map_or_else(Progress::default, Progress::recurring);
    let mut gathered = load::gather(&origin, rules, &progress)?;
    if let Some(failure) = gathered.failure.take() {
        return Err(failure);
    }
    if args.quiet {
        return Ok(Outcome::Clear);
    }

    let (files, parsed_files) = (gathered.intake.files, gathered.parsed_files);
    let request = Request {
        origin,
        detail: Detail::Totals,
        ..Request::of_paths(Vec::new())
    };
    let dataset = load::Summed::of(gathered, &request)?.together(&request)?;
    let usage = usage::usage(&dataset, Grain::Day)?;
    let entries = walkdir::WalkDir::new(&folder).into_iter().flatten();
    let sizes = entries
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| entry.path().metadata().ok());
    let summary = json!({
        "schema_version": usage.schema_version,
        "path": folder.to_string_lossy(),
        "format_version": FORMAT_VERSION,
        "bytes": sizes.map(|metadata| metadata.len()).sum::<u64>(),
        "files": files,
        "parsed_files": parsed_files,
        "skipped_lines": usage.skipped_lines,
        "first_day": usage.rows.first().map(|row| &row.key),
        "last_day": usage.rows.last().map(|row| &row.key),
        "sessions": dataset.engine.table("sessions")?.height(),
        "responses": usage.totals.responses,
        "tool_calls": usage.totals.tool_calls,
        "prompts": usage.totals.prompts,
    });
    output::print_answer(&summary, args.json, "archive.txt")?;
    Ok(Outcome::Clear)
}
