//! `compare`: which two things are meant, and how they differ.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};
use chrono::NaiveDate;
use serde::Serialize;

use super::SCHEMA_VERSION;
use crate::agents::model_key;
use crate::columns::result_row;
use crate::judge::noise_table::BUILT_IN;
use crate::judge::result::VersionKind;
use crate::judge::samples::Observed;
use crate::judge::side_by_side::{Difference, Obstacle, Sides};
use crate::judge::work::Cell;
use crate::load::Dataset;
use crate::signals::PROMPT_COST;

const KINDS: [VersionKind; 3] = VersionKind::OF_SESSIONS;
/// The judge adds up whole counts, so cost is counted in millionths of a dollar.
const COUNTS_A_DOLLAR: f64 = 1e6;
const NAMES_SUGGESTED: usize = 8;

#[derive(Debug, Serialize)]
pub(crate) struct Comparison {
    pub schema_version: u32,
    pub kind: VersionKind,
    pub a: ComparedSide,
    pub b: ComparedSide,
    pub is_comparable: bool,
    pub reason: Option<Obstacle>,
    pub signals: Vec<Difference>,
    pub cost_per_prompt: Option<Difference>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ComparedSide {
    pub name: String,
    pub first_day: Option<NaiveDate>,
    pub last_day: Option<NaiveDate>,
    pub active_days: usize,
    /// Those among days of the other.
    pub compared_days: usize,
    pub responses: i64,
}

result_row! {
    struct CellCost { cell: i64, cost_usd: f64, cost_complete: bool, }
}

pub(crate) fn analyse(dataset: &Dataset, wanted: [&str; 2]) -> Result<Comparison> {
    let observed = Observed::read(&dataset.engine)?;
    let mut samples = observed.samples();
    let cells = samples.cells.clone();
    let (kind, names) = resolve(wanted, &cells)?;
    let sides = Sides::new(kind, names, &cells);
    let costs = dataset.engine.rows::<CellCost>("prompt_costs")?.into_iter();
    let costs = HashMap::<_, _>::from_iter(
        costs
            .filter(|of| of.cost_complete)
            .map(|of| (of.cell, of.cost_usd)),
    );
    for (cell, cost) in cells
        .iter()
        .filter_map(|cell| Some((cell, costs.get(&cell.cell)?)))
    {
        samples.add(
            cell,
            (&PROMPT_COST, &PROMPT_COST.fractions[0]),
            0,
            [cost * COUNTS_A_DOLLAR, cell.prompts as f64],
        );
    }
    let mut signals = sides.differences(&samples, &BUILT_IN);
    let cost_per_prompt = signals.pop().map(|cost| {
        let [a, b] = [cost.a, cost.b].map(|level| Some(level? / COUNTS_A_DOLLAR));
        Difference { a, b, ..cost }
    });
    let [a, b] = [0, 1].map(|side| {
        let own = || {
            cells
                .iter()
                .filter(|cell| cell.version(kind) == names[side] && cell.responses > 0)
        };
        let days = BTreeSet::from_iter(own().map(|cell| cell.day));
        ComparedSide {
            name: names[side].to_owned(),
            first_day: days.first().copied(),
            last_day: days.last().copied(),
            active_days: days.len(),
            compared_days: sides.days[side].len(),
            responses: own().map(|cell| cell.responses).sum(),
        }
    });
    Ok(Comparison {
        schema_version: SCHEMA_VERSION,
        kind,
        a,
        b,
        is_comparable: sides.obstacle.is_none(),
        reason: sides.obstacle,
        cost_per_prompt,
        signals,
    })
}

fn resolve<'a>(wanted: [&str; 2], cells: &[&'a Cell]) -> Result<(VersionKind, [&'a str; 2])> {
    let known = |kind| {
        BTreeSet::from_iter(
            cells
                .iter()
                .filter(|cell| cell.has_version(kind))
                .map(|cell| cell.version(kind)),
        )
    };
    let find = |wanted: &str| {
        let all = || {
            KINDS
                .into_iter()
                .flat_map(|kind| known(kind).into_iter().map(move |name| (kind, name)))
        };
        let is_exactly = |&(kind, name): &(_, &str)| {
            name.eq_ignore_ascii_case(wanted)
                || (kind == VersionKind::Model && model_key(name) == model_key(wanted))
        };
        let part = wanted.to_lowercase().replace(['.', ' '], "-");
        let mut found = Vec::from_iter(all().filter(is_exactly).take(1));
        if found.is_empty() {
            found.extend(all().filter(|(kind, name)| {
                *kind == VersionKind::Model && name.to_lowercase().contains(&part)
            }));
        }
        let list = |names: &mut dyn Iterator<Item = &str>| {
            Vec::from_iter(names.take(NAMES_SUGGESTED)).join(", ")
        };
        ensure!(
            found.len() < 2,
            "{wanted} could be any of {}. Give more of its name",
            list(&mut found.iter().map(|of| of.1))
        );
        found.pop().with_context(|| {
            let [models, versions, efforts] = KINDS.map(|kind| Some(list(&mut known(kind).into_iter().rev())).filter(|all| !all.is_empty()).unwrap_or("none".into()));
            format!("{wanted} is no model, CLI version or effort level of the window's measured sessions.\nModels: {models}\nSome CLI versions: {versions}\nEffort levels: {efforts}")
        })
    };
    let ((kind, a), (other_kind, b)) = (find(wanted[0])?, find(wanted[1])?);
    ensure!(
        kind == other_kind,
        "{a} and {b} are not of one kind. Give two models, two CLI versions or two effort levels"
    );
    ensure!(a != b, "both are {a}. Give two that differ");
    Ok((kind, [a, b]))
}
