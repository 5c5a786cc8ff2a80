//! Starts from a table of sums that another engine built.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::NaiveDate;
use polars::prelude::{Column, DataFrame};

use super::Detail;
use super::request::{Dataset, Observer, Request};
use crate::base::columns::{FromFrame, Name, fill_column, keep_rows, set_column, values};
use crate::base::keys::key;
use crate::logs::agents::{self, Agent};
use crate::logs::records::rules::Rules;
use crate::signals::counts::{COUNTS, Counting};
use crate::store::archive::bridges;
use crate::store::rows::format_1;
use crate::store::sums::projects;
use crate::store::tables::cell;
use crate::store::tables::engine::Engine;
use crate::store::tables::habit_counts::HABIT_COUNTS;
use crate::store::tables::parquet;
use crate::store::tables::queries::ROW_ID;
use crate::store::tables::settings;
use crate::store::tables::versions::CountVersion;

/// One for each chosen agent.
pub fn load(path: &Path, request: &Request, observer: &dyn Observer) -> Result<Vec<Dataset>> {
    let cannot_use = || format!("cannot use --aggregates {}", path.display());
    let (sums, countings) = read(path, request).with_context(cannot_use)?;
    let bridges = read_bridges(path).with_context(cannot_use)?;
    let (window, days) = (&request.window, values::<NaiveDate>(&sums, "day")?);
    window.require_any(&BTreeSet::from_iter(days.clone()), "aggregates")?;
    let is_wanted = request.filter.keeps(&sums)?;
    let is_shown = is_wanted
        .iter()
        .zip(days)
        .map(|(is_wanted, day)| *is_wanted && window.contains(day));
    let shown: Vec<Name> = values(&keep_rows(&sums, is_shown)?, "agent")?;
    let sums = keep_rows(&sums, is_wanted.into_iter())?;
    let ids: Vec<Name> = values(&sums, "agent")?;
    let (chosen, note) = request.origin.agents.among(&shown);
    note.inspect(|note| observer.note(note));
    ensure!(
        !chosen.is_empty(),
        "--aggregates {} has no rows of {} that match the window and filters",
        path.display(),
        request.origin.agents.meant().wording().name
    );
    let of_one = |agent: &'static dyn Agent| {
        let own = keep_rows(&sums, ids.iter().map(|id| **id == *agent.id()))?;
        let days = values(&own, "day")?.into_iter().collect();
        let mut tables = settings::for_sessions(window, request.scope, &days, &countings)?;
        tables.extend([
            ("sums", cell::in_order(&own)?),
            ("count_bridges", bridges.clone()),
        ]);
        Ok(Dataset::new(Engine::new(tables), agent, request, None))
    };
    chosen.into_iter().map(of_one).collect()
}

fn read_parquet(file: &Path) -> Result<DataFrame> {
    let found = fs::read(file).map_err(Into::into).and_then(parquet::read);
    found.with_context(|| format!("{} is not readable Parquet", file.display()))
}

fn read(path: &Path, request: &Request) -> Result<(DataFrame, Vec<Counting>)> {
    let rules = Rules::load(&request.rules)?;
    let mut sums = empty_sums()?;
    for file in parquet_files(path, "sums")? {
        let mut found = read_parquet(&file)?;
        if found.column("agent").is_err() && found.column("counted_by").is_ok() {
            format_1::add_agent(&mut found, &rules.phrases)?;
        }
        add_later_labels(&mut found)?;
        let columns = sums.columns().iter().map(|wanted| {
            conform(&found, wanted).with_context(|| {
                format!(
                    "{} needs a column {} of type {} with no empty cell. It must be a table of sums, as `coalmine export` writes",
                    file.display(),
                    wanted.name(),
                    wanted.dtype()
                )
            })
        });
        let conformed = DataFrame::new(found.height(), columns.collect::<Result<_>>()?)?;
        sums.vstack_mut_owned(conformed)?;
    }
    ensure!(
        sums.height() > 0,
        "it holds no rows. Expected sums.parquet, or the Parquet files of one table of sums"
    );
    projects::fold(&mut sums)?;
    let mut stated = Vec::new();
    for file in parquet_files(path, "count_versions")? {
        stated.extend(CountVersion::rows(&read_parquet(&file)?)?);
    }
    let agents = values::<Name>(&sums, "agent")?.into_iter();
    let labels = BTreeSet::from_iter(agents.zip(values::<Name>(&sums, "counted_by")?)).into_iter();
    let countings = labels.map(|(agent, label)| counting(&agent, &label, &stated, &rules));
    Ok((sums, countings.collect()))
}

fn read_bridges(path: &Path) -> Result<DataFrame> {
    let mut all = bridges::table(&[])?;
    for file in parquet_files(path, "count_bridges")? {
        let found = read_parquet(&file)?.select(all.get_column_names_owned());
        let stacked = found.and_then(|found| all.vstack(&found));
        all = stacked
            .with_context(|| format!("{} is not as `coalmine export` writes it", file.display()))?;
    }
    Ok(all)
}

/// Earlier releases did not tell cells apart by these.
fn add_later_labels(found: &mut DataFrame) -> Result<()> {
    for name in ["provider", "context_band"] {
        if found.column(name).is_err() {
            fill_column(found, name, "unknown")?;
        }
    }
    let name = "follows_tool_search";
    if found.column(name).is_err() {
        set_column(found, name, vec![false; found.height()].iter())?;
    }
    Ok(())
}

/// A count that came after format 1 may be missing or empty, and was then not counted.
fn conform(found: &DataFrame, wanted: &Column) -> Option<Column> {
    let is_optional = wanted.name() == HABIT_COUNTS
        || COUNTS[format_1::ITS_COUNTS..]
            .iter()
            .any(|count| count.id == wanted.name().as_str());
    let Ok(column) = found.column(wanted.name()) else {
        return is_optional
            .then(|| Column::full_null(wanted.name().clone(), found.height(), wanted.dtype()));
    };
    let cast = column.strict_cast(wanted.dtype()).ok()?;
    (is_optional || cast.null_count() == 0).then_some(cast)
}

/// The versions behind a label: those stated, or else this program's, or else format 1's. Any other
/// label gets a version of its own, so that its phrases and checks are compared with no other's.
fn counting(agent: &str, label: &str, stated: &[CountVersion], rules: &Rules) -> Counting {
    let stated = Counting::new(agent, label, |count| {
        let is_its = |row: &&CountVersion| {
            (&*row.agent, &*row.counted_by, &*row.count) == (agent, label, count.id)
        };
        stated.iter().find(is_its).map(|row| row.version)
    });
    let current = agents::ALL.map(|agent| Counting::current(agent, rules));
    let old = label
        .starts_with("1-")
        .then(|| format_1::counting(label, &rules.phrases));
    let mut known = [stated].into_iter().chain(current).chain(old);
    known
        .find(|known| {
            known.agent == agent && known.counted_by == label && !known.versions.is_empty()
        })
        .unwrap_or_else(|| Counting::new(agent, label, |_| Some((key(label) as u32).into())))
}

/// The queries themselves say which columns the table has.
fn empty_sums() -> Result<DataFrame> {
    let mut nothing = Request::of_paths(Vec::new());
    (nothing.origin.may_be_empty, nothing.detail) = (true, Detail::Counts);
    let sums = super::load(&nothing, &())?.engine.table("sums")?;
    Ok(sums.drop(ROW_ID)?)
}

/// Spark writes a table as a folder of parts, and other engines as one file.
fn parquet_files(path: &Path, table: &str) -> Result<Vec<PathBuf>> {
    let names = [format!("{table}.parquet"), table.to_owned()];
    let named = names
        .map(|name| path.join(name))
        .into_iter()
        .find(|path| path.exists());
    let Some(table) = named.or((table == "sums").then(|| path.to_owned())) else {
        return Ok(Vec::new());
    };
    if table.is_file() {
        return Ok(vec![table]);
    }
    let mut files = Vec::from_iter(fs::read_dir(table)?.flatten().map(|entry| entry.path()));
    files.retain(|file| file.extension().is_some_and(|ending| ending == "parquet"));
    files.sort();
    Ok(files)
}
