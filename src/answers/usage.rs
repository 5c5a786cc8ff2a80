//! Tokens and cost. They always cover everything: subagents, short sessions and automated ones.

use anyhow::Result;
use serde::Serialize;

use crate::answers::SCHEMA_VERSION;
use crate::base::columns::{FromFrame, Name, keep_rows, result_row, values};
use crate::store::load::Dataset;
use crate::store::tables::engine::Engine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Grain {
    Day,
    Week,
    Month,
    Model,
    Project,
    Session,
    Member,
}

result_row! {
    #[derive(Clone, Debug, Default, Serialize)]
    pub struct Amounts {
        responses: i64,
        tool_calls: i64,
        prompts: i64,
        input_tokens: i64,
        output_tokens: i64,
        cache_write_tokens: i64,
        cache_read_tokens: i64,
        cost_usd: f64,
        /// False if some tokens are of a model without a price, and so missing from the cost.
        cost_complete: bool,
    }
}

#[derive(Debug, Serialize)]
pub struct UsageRow {
    pub key: String,
    #[serde(flatten)]
    pub amounts: Amounts,
}

#[derive(Debug, Serialize)]
pub struct Usage {
    pub schema_version: u32,
    pub by: Grain,
    pub timezone: &'static str,
    pub rows: Vec<UsageRow>,
    pub totals: Amounts,
    pub unpriced_models: Vec<String>,
    pub skipped_lines: u64,
    pub skipped_files: usize,
}

pub fn usage(dataset: &Dataset, by: Grain) -> Result<Usage> {
    let intake = dataset
        .logs
        .as_ref()
        .map(|logs| logs.intake.clone())
        .unwrap_or_default();
    let engine = &dataset.engine;
    Ok(Usage {
        schema_version: SCHEMA_VERSION,
        by,
        timezone: dataset.window.zone.name(),
        rows: rows(engine, &format!("{by:?}").to_lowercase())?,
        totals: totals(engine)?,
        unpriced_models: unpriced_models(engine)?,
        skipped_lines: intake.skipped_lines,
        skipped_files: intake.skipped_files,
    })
}

pub fn rows(engine: &Engine, grain: &str) -> Result<Vec<UsageRow>> {
    let row = |(key, amounts)| UsageRow { key, amounts };
    if grain == "session" {
        let table = engine.table("sessions")?;
        let all = values(&table, "session_id")?
            .into_iter()
            .zip(Amounts::rows(&table)?);
        let mut rows = Vec::from_iter(all.map(row));
        rows.sort_by(|a, b| a.key.cmp(&b.key));
        return Ok(rows);
    }
    let table = engine.table("usage")?;
    let own = values::<Name>(&table, "grain")?.into_iter();
    let table = keep_rows(&table, own.map(|found| *found == *grain))?;
    let all = values(&table, "label")?
        .into_iter()
        .zip(Amounts::rows(&table)?);
    // A setting that was chosen before any response is of no model.
    let is_empty = |own: &Amounts| {
        own.responses + own.prompts + own.tool_calls == 0
            && own.cost_usd == 0.0
            && own.cost_complete
    };
    let all = all.filter(|(_, amounts)| grain != "model" || !is_empty(amounts));
    Ok(all.map(row).collect())
}

pub fn totals(engine: &Engine) -> Result<Amounts> {
    Ok(rows(engine, "total")?.pop().map_or(
        Amounts {
            cost_complete: true,
            ..Amounts::default()
        },
        |row| row.amounts,
    ))
}

pub fn unpriced_models(engine: &Engine) -> Result<Vec<String>> {
    Ok(rows(engine, "model")?
        .into_iter()
        .filter(|row| !row.amounts.cost_complete)
        .map(|row| row.key)
        .collect())
}
