//! `coalmine share`: one person's daily counts, as a file for a crowd.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use super::flags::{self, LogArgs, Lookback};
use super::output::{self, Outcome};
use super::places;
use super::progress::Progress;
use crate::answers::SCHEMA_VERSION;
use crate::answers::crowd::{file, identity};
use crate::answers::disclosure::Disclosed;
use crate::answers::limits::runs;
use crate::base::files;
use crate::judge::crowd::contribution;
use crate::store::load::{self, Detail, Selection};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine share --out me.csv                Read it, then post it wherever you like
  coalmine share --out me.csv --window 90d")]
pub(super) struct Args {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    logs: LogArgs,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let mut request = args.logs.resolve(Lookback::ALL, Detail::Counts)?;
    // Everyone's counts have to mean the same.
    ensure!(
        !request.scope.include_agents && !request.scope.include_automated,
        "a shared file is of a person's own sessions. Leave out --include-agents and --include-automated"
    );
    if request.origin.agents == Selection::Usual {
        request.origin.agents = Selection::All;
    }
    let dataset = Disclosed::new(load::load(&request, &Progress::default())?, true)?;
    let mut members = contribution::by_member(&dataset.engine)?;
    ensure!(
        members.len() < 2,
        "these are the histories of {} people, and a shared file is one person's. Give one archive, or the same --member to each of yours",
        members.len()
    );
    let mut rows = members.pop_first().unwrap_or_default().1;
    ensure!(
        !rows.is_empty(),
        "no session in the window is measured, so there is nothing to share"
    );
    for allowance in runs::measure(&dataset)? {
        contribution::add_allowance(&mut rows, &allowance);
    }
    let id = identity::read_or_make(&places::identity()?)?;
    // The local date could give the time zone away.
    files::write(
        &args.out,
        file::write(&id, flags::today(chrono_tz::UTC), &rows)?,
    )?;
    let summary = json!({
        "schema_version": SCHEMA_VERSION,
        "path": args.out.to_string_lossy(),
        "format_version": file::FORMAT_VERSION,
        "id": id,
        "rows": rows.len(),
        "days": rows.chunk_by(|a, b| a.day == b.day).count(),
        "first_day": rows.first().map(|row| row.day),
        "last_day": rows.last().map(|row| row.day),
    });
    output::print_answer(&summary, args.json, "share.txt")?;
    Ok(Outcome::Clear)
}
