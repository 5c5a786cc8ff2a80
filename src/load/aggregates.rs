//! Starts from a table of sums that another engine built.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::NaiveDate;
use polars::prelude::DataFrame;

use super::{Dataset, Filter, Request};
use crate::columns::{keep_rows, values};
use crate::pricing::Prices;
use crate::tables::engine::Engine;
use crate::tables::logged::Logged;
use crate::tables::{inputs, parquet};

pub(crate) fn load(path: &Path, request: &Request) -> Result<Dataset> {
    let sums = read(path, request)
        .with_context(|| format!("cannot use --aggregates {}", path.display()))?;
    let days: Vec<NaiveDate> = values(&sums, "day")?;
    let covered = BTreeSet::from_iter(days.iter().copied());
    request.window.require_any(&covered, "aggregates")?;
    let wanted = request.filter.keeps(&sums)?.into_iter().zip(days);
    let keep = wanted.map(|(is_wanted, day)| is_wanted && request.window.contains(day));
    let sums = keep_rows(&sums, keep)?;
    of_sums(sums, request)
}

pub(crate) fn of_sums(sums: DataFrame, request: &Request) -> Result<Dataset> {
    let mut engine = Engine::default();
    inputs::set_calendar(&mut engine, &values(&sums, "day")?.into_iter().collect())?;
    inputs::set_settings(&mut engine, &request.window, request.scope)?;
    engine.set("sums", sums);
    Ok(Dataset {
        engine,
        window: request.window,
        filter: request.filter.clone(),
        scope: request.scope,
        logs: None,
    })
}

fn read(path: &Path, request: &Request) -> Result<DataFrame> {
    let mut sums = empty_sums(request)?;
    for file in parquet_files(path)? {
        let found = fs::read(&file).map_err(Into::into).and_then(parquet::read);
        let found = found.with_context(|| format!("{} is not readable Parquet", file.display()))?;
        let mut columns = Vec::new();
        for wanted in sums.columns() {
            let name = wanted.name();
            let column = found
                .column(name)
                .ok()
                .and_then(|column| column.strict_cast(wanted.dtype()).ok());
            let column = column.filter(|column| column.null_count() == 0);
            columns.push(column.with_context(|| {
                format!(
                    "{} needs a column {name} of type {} with no empty cell. It must be the result of queries/sums.sql",
                    file.display(),
                    wanted.dtype()
                )
            })?);
        }
        sums.vstack_mut_owned(DataFrame::new(found.height(), columns)?)?;
    }
    ensure!(
        sums.height() > 0,
        "it holds no rows. Expected sums.parquet, or the Parquet files of one table of sums"
    );
    Ok(sums)
}

/// The query itself says which columns the table has.
fn empty_sums(request: &Request) -> Result<DataFrame> {
    let mut nothing = Logged::empty()?;
    nothing.attribute_to("")?;
    let mut engine = Engine::default();
    inputs::set_logged(
        &mut engine,
        nothing,
        &Prices::default(),
        request.window.zone,
    )?;
    inputs::set_settings(&mut engine, &request.window, request.scope)?;
    Filter::default().apply_to_logs(&mut engine, &request.window)?;
    engine.table("sums")
}

/// Spark writes a table as a folder of parts, and other engines as one file.
fn parquet_files(path: &Path) -> Result<Vec<PathBuf>> {
    let named = ["sums.parquet", "sums"]
        .map(|name| path.join(name))
        .into_iter()
        .find(|path| path.exists());
    let table = named.unwrap_or_else(|| path.to_owned());
    if table.is_file() {
        return Ok(vec![table]);
    }
    let mut files: Vec<_> = fs::read_dir(table)?
        .flatten()
        .map(|entry| entry.path())
        .collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "parquet"));
    files.sort();
    Ok(files)
}
