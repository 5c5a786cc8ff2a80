//! Replaces each name that is not known to be public, before any figure is worked out.
//! A gateway, a fork or a plugin can put anything where a model, a version or a tool is logged.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use polars::prelude::DataFrame;
use regex::Regex;

use crate::base::columns::{Name, column, values};
use crate::logs::agents::{self, PublicNames};
use crate::logs::link::NO_CACHING;
use crate::logs::records::notes::server_of;
use crate::store::load::Dataset;
use crate::store::pricing::Prices;
use crate::store::tables::engine::Engine;

/// What a row has where its log named nothing.
const UNKNOWN: &str = "unknown";

static RELEASE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[0-9]{1,2}\.[0-9]{1,3}\.[0-9]{1,4}(-(alpha|beta)(\.[0-9]{1,3}){1,2})?$").unwrap()
});

fn is_listed(name: &str, list: fn(PublicNames) -> &'static str) -> bool {
    let lists = agents::ALL.map(|agent| list(agent.public_names()));
    lists
        .iter()
        .flat_map(|list| list.split_whitespace())
        .any(|known| known == name)
}

pub(super) fn tool(name: &str) -> &str {
    if is_listed(name, |names| names.tools) {
        name
    } else if server_of(name).is_some() {
        "MCP tools"
    } else {
        "other tools"
    }
}

/// The dataset's tables with public models, versions, efforts and reasons for cache misses only.
pub(super) fn tables(dataset: &Dataset) -> Result<Engine> {
    let (engine, has_rows) = (&dataset.engine, dataset.logs.is_some());
    let described = if has_rows { "unique_contexts" } else { "sums" };
    let (mut frame, built_in) = (engine.table(described)?, Prices::load(None)?);
    // A price file may be private too, so only the built-in one says which models are public.
    hide(&mut frame, "model", "custom model", |name| {
        Some(built_in.find(name)?.name.clone())
    })?;
    hide(&mut frame, "cli_version", "custom version", |name| {
        RELEASE.is_match(name).then(|| name.into())
    })?;
    hide(&mut frame, "effort", "custom effort", |name| {
        is_listed(name, |names| names.efforts).then(|| name.into())
    })?;
    let mut tables = vec![(described, frame)];
    const REASON: &str = "cache_miss_reason";
    for (table, frame) in engine.tables().filter(|of| of.1.schema().contains(REASON)) {
        let mut frame = frame.clone();
        hide(&mut frame, REASON, "other reason", |name| {
            let is_public = is_listed(name, |names| names.cache_miss_reasons);
            (is_public || name == NO_CACHING).then(|| name.into())
        })?;
        tables.push((table, frame));
    }
    Ok(engine.with(tables))
}

/// `public` gives a name's public spelling. The others are numbered, so that they stay apart.
fn hide(
    frame: &mut DataFrame,
    name: &str,
    noun: &str,
    public: impl Fn(&str) -> Option<String>,
) -> Result<()> {
    let logged: Vec<Option<Name>> = values(frame, name)?;
    let mut private = 0;
    let mut shown = BTreeMap::new();
    for name in BTreeSet::from_iter(logged.iter().flatten()) {
        let known = public(name).or_else(|| (**name == *UNKNOWN).then(|| UNKNOWN.into()));
        let hidden = || {
            private += 1;
            format!("{noun} {private}")
        };
        shown.insert(name, Name::from(known.unwrap_or_else(hidden)));
    }
    let shown = Vec::from_iter(
        logged
            .iter()
            .map(|name| Some(shown[name.as_ref()?].clone())),
    );
    frame.with_column(column(name, shown.iter())?)?;
    Ok(())
}
