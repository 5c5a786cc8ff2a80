//! `compare`: which two things are meant, and how they differ.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};
use chrono::NaiveDate;
use serde::Serialize;

use crate::answers::SCHEMA_VERSION;
use crate::answers::gaps::flag_for;
use crate::base::columns::result_row;
use crate::judge::change::VersionKind;
use crate::judge::compare::difference::Difference;
use crate::judge::compare::sides::{Confounder, Obstacle, Sides};
use crate::judge::series::cells::{self, Cell};
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::series::samples::Observed;
use crate::logs::agents::{self, model_key};
use crate::signals::{self, Area, PROMPT_COST};
use crate::store::load::Dataset;

const KINDS: [VersionKind; 4] = VersionKind::OF_SESSIONS;
/// The judge adds up whole counts, so cost is counted in millionths of a dollar.
const COUNTS_A_DOLLAR: f64 = 1e6;
const MISTAKES: [&str; 3] = ["edit_failure_rate", "tool_failure_rate", "pushback_rate"];
const NAMES_SUGGESTED: usize = 8;

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub schema_version: u32,
    /// `None` for the weeks around a date.
    pub kind: Option<VersionKind>,
    /// Set if the days before and after it are compared, so that nothing tells it from whatever else changed then.
    pub switched_on: Option<NaiveDate>,
    /// The flag that would bring in work of these two that is left out.
    pub left_out_flag: Option<&'static str>,
    pub a: ComparedSide,
    pub b: ComparedSide,
    pub is_comparable: bool,
    pub reason: Option<Obstacle>,
    pub signals: Vec<Difference>,
    pub cost_per_prompt: Option<Difference>,
    /// Those whose list price changed within the compared days, which moves the cost by itself.
    pub repriced_models: BTreeSet<String>,
    /// For two models, B's list price against A's, where 0.25 is a quarter more.
    pub price_change: Option<f64>,
    pub also_changed: Vec<Confounder>,
    /// B reads clearly less from the cache, which moves the cost by itself.
    pub has_lost_caching: bool,
    /// Those by which the work is called better or worse.
    pub work_signals: Vec<&'static str>,
}

/// What `compare` can be given.
#[derive(Debug, Serialize)]
pub struct Choice {
    pub kind: VersionKind,
    #[serde(flatten)]
    pub side: ComparedSide,
}

#[derive(Debug, Serialize)]
pub struct ComparedSide {
    pub name: String,
    pub first_day: Option<NaiveDate>,
    pub last_day: Option<NaiveDate>,
    pub active_days: usize,
    /// Those among days of the other, or else around the switch.
    pub compared_days: usize,
    pub responses: i64,
}

result_row! {
    struct CellCost { cell: i64, cost_usd: f64, cost_complete: bool, }
}

result_row! {
    struct Unmeasured { model: String, cli_version: String, effort: String, provider: String, scope: String, is_subagent: bool, responses: i64, }
}

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Two([&'a str; 2]),
    /// By their names in the tables.
    Models([&'a str; 2]),
    /// By their ids. Both are in the tables.
    Agents([&'a str; 2]),
    Around(NaiveDate),
}

/// The flag that brings in most of the responses that `wanted` names and that are not measured, and how many.
fn left_out(dataset: &Dataset, wanted: &str) -> Result<Option<(&'static str, i64)>> {
    let mut responses = BTreeMap::new();
    for row in dataset.engine.rows::<Unmeasured>("windowed")? {
        let is_left_out = row.is_subagent && !dataset.scope.include_agents;
        let Some(flag) = flag_for(&row.scope).or(flag_for("subagent").filter(|_| is_left_out))
        else {
            continue;
        };
        let mut labels = [&row.cli_version, &row.effort, &row.provider].into_iter();
        if labels.any(|label| label.eq_ignore_ascii_case(wanted))
            || is_part_of_model(wanted, &row.model)
        {
            *responses.entry(flag).or_insert(0) += row.responses;
        }
    }
    responses.retain(|_, count| *count > 0);
    Ok(responses.into_iter().max_by_key(|(_, count)| *count))
}

fn is_part_of_model(wanted: &str, model: &str) -> bool {
    model
        .to_lowercase()
        .contains(&wanted.to_lowercase().replace(['.', ' '], "-"))
}

impl ComparedSide {
    fn new(name: &str, cells: &[&Cell], is_own: impl Fn(&Cell) -> bool) -> Self {
        let (days, own) = (
            cells::days(cells, &is_own),
            cells.iter().filter(|cell| is_own(cell)),
        );
        Self {
            name: name.to_owned(),
            first_day: days.first().copied(),
            last_day: days.last().copied(),
            active_days: days.len(),
            compared_days: 0,
            responses: own.map(|cell| cell.responses).sum(),
        }
    }
}

fn names<'a>(kind: VersionKind, cells: &[&'a Cell]) -> BTreeSet<&'a str> {
    let named = cells.iter().filter(|cell| cell.has_version(kind));
    named.map(|cell| cell.version(kind)).collect()
}

/// By kind, and in the order of their first use.
pub fn choices(observed: &Observed) -> Vec<Choice> {
    let cells = &Vec::from_iter(observed.cells.iter().filter(|cell| cell.is_measured));
    let several_agents = Some(VersionKind::Agent).filter(|kind| names(*kind, cells).len() > 1);
    let mut all = Vec::from_iter(KINDS.into_iter().chain(several_agents).flat_map(|kind| {
        names(kind, cells).into_iter().map(move |name| Choice {
            kind,
            side: ComparedSide::new(name, cells, |cell| cell.version(kind) == name),
        })
    }));
    all.sort_by_key(|choice| (choice.kind, choice.side.first_day));
    all
}

pub fn analyse(dataset: &Dataset, observed: &Observed, wanted: Wanted) -> Result<Comparison> {
    let mut samples = observed.samples();
    let cells = samples.cells.clone();
    let sides = match wanted {
        Wanted::Two(wanted) => {
            let (kind, names) = resolve(wanted, &cells, dataset)?;
            Sides::of_versions(kind, names, &cells)
        }
        Wanted::Models(names) => Sides::of_versions(VersionKind::Model, names, &cells),
        Wanted::Agents(ids) => {
            for id in ids {
                ensure!(
                    cells.iter().any(|cell| cell.agent == id),
                    "there is no measured work of {id} in the window. `coalmine usage --agent {id}` shows what was found"
                );
            }
            ensure!(
                ids[0] != ids[1],
                "both are {}. Give two that differ",
                ids[0]
            );
            Sides::of_versions(VersionKind::Agent, ids, &cells)
        }
        Wanted::Around(date) => {
            let (sides, ends) = (
                Sides::of_date(date, &cells),
                samples.days.first().zip(samples.days.last()),
            );
            let known =
                ends.map(|(first, last)| format!(", and there are some from {first} to {last}"));
            ensure!(
                !sides.days.iter().any(BTreeSet::is_empty),
                "{date} needs measured days within two months on both sides{}",
                known.unwrap_or_default()
            );
            sides
        }
    };
    let (labels, costs) = (
        sides.labels,
        dataset.engine.rows::<CellCost>("prompt_costs")?,
    );
    let by_number = HashMap::<_, _>::from_iter(cells.iter().map(|cell| (cell.cell, *cell)));
    for cost in costs.iter().filter(|cost| cost.cost_complete) {
        if let Some(cell) = by_number.get(&cost.cell) {
            let counts = [cost.cost_usd * COUNTS_A_DOLLAR, cell.prompts as f64];
            samples.add(cell, (&PROMPT_COST, &PROMPT_COST.fractions[0]), 0, counts);
        }
    }
    let mut signals = sides.differences(&samples, &BUILT_IN);
    let cost_per_prompt = signals.pop().map(|cost| {
        let [a, b] = [cost.a, cost.b].map(|level| Some(level? / COUNTS_A_DOLLAR));
        Difference { a, b, ..cost }
    });
    if let Wanted::Agents(ids) = wanted {
        let gives = |count: &str| {
            ids.iter()
                .filter_map(|id| agents::named(id))
                .all(|agent| agent.gives(count))
        };
        signals
            .retain(|own| signals::find(own.signal).is_some_and(|signal| signal.is_given(gives)));
    }
    // People choose a model by its work and its cost.
    signals.sort_by_key(|signal| signal.area != Area::Work);
    let [a, b] = [0, 1].map(|side| {
        let name = labels.map_or(["before", "after"], |(_, names)| names)[side];
        ComparedSide {
            compared_days: sides.days[side].len(),
            ..ComparedSide::new(name, &cells, |cell| sides.owner(cell) == Some(side))
        }
    });
    let price = |side: &ComparedSide| {
        Some(
            dataset
                .logs
                .as_ref()?
                .prices
                .find(&side.name)?
                .on(side.last_day?)?
                .input,
        )
    };
    let price_change = price(&a).zip(price(&b)).map(|(a, b)| b / a - 1.0);
    let of_work = signals
        .iter()
        .filter(|own| own.area == Area::Work || MISTAKES.contains(&own.signal));
    let mut left_out_flag = None;
    for side in [&a, &b]
        .into_iter()
        .filter(|_| matches!(wanted, Wanted::Two(_)))
    {
        let more = left_out(dataset, &side.name)?.filter(|(_, count)| *count > side.responses);
        left_out_flag = left_out_flag.or(more.map(|(flag, _)| flag));
    }
    Ok(Comparison {
        schema_version: SCHEMA_VERSION,
        kind: labels.map(|(kind, _)| kind),
        switched_on: sides.switched_on,
        left_out_flag,
        a,
        b,
        is_comparable: sides.obstacle.is_none(),
        reason: sides.obstacle,
        cost_per_prompt,
        repriced_models: repriced_models(dataset, &cells, &sides.days),
        price_change: price_change.filter(|change| change.is_finite()),
        also_changed: sides.also_changed(&cells),
        has_lost_caching: signals
            .iter()
            .any(|own| own.signal == "cache_hit_rate" && own.is_worse),
        work_signals: of_work.map(|own| own.signal).collect(),
        signals,
    })
}

fn repriced_models(
    dataset: &Dataset,
    cells: &[&Cell],
    days: &[BTreeSet<NaiveDate>; 2],
) -> BTreeSet<String> {
    let mut first_seen = HashMap::new();
    let compared = cells
        .iter()
        .filter(|cell| days.iter().any(|side| side.contains(&cell.day)));
    let repriced = compared.filter_map(|cell| {
        let since = dataset
            .logs
            .as_ref()?
            .prices
            .find(&cell.model)?
            .on(cell.day)?
            .since;
        (*first_seen.entry(&cell.model).or_insert(since) != since).then(|| cell.model.clone())
    });
    repriced.collect()
}

fn resolve<'a>(
    wanted: [&str; 2],
    cells: &[&'a Cell],
    dataset: &Dataset,
) -> Result<(VersionKind, [&'a str; 2])> {
    let known = |kind| names(kind, cells);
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
        let mut found = Vec::from_iter(all().filter(is_exactly).take(1));
        if found.is_empty() {
            found.extend(all().filter(|(kind, name)| {
                *kind == VersionKind::Model && is_part_of_model(wanted, name)
            }));
        }
        let list = |names: &mut dyn Iterator<Item = &str>| {
            Vec::from_iter(names.take(NAMES_SUGGESTED)).join(", ")
        };
        ensure!(
            found.len() < 2,
            "{wanted} could be any of {}. Give more of its name",
            list(&mut found.iter().map(|(_, name)| *name))
        );
        if let (true, Some((flag, _))) = (found.is_empty(), left_out(dataset, wanted)?) {
            bail!("all the work of {wanted} is left out of what is measured. Add {flag}");
        }
        found.pop().with_context(|| {
            let [models, versions, efforts, _] = KINDS.map(|kind| Some(list(&mut known(kind).into_iter().rev())).filter(|all| !all.is_empty()).unwrap_or("none".into()));
            format!("{wanted} is no model, CLI version or effort level of the window's measured sessions.\nModels: {models}\nSome CLI versions: {versions}\nEffort levels: {efforts}")
        })
    };
    let ((kind, a), (other_kind, b)) = (find(wanted[0])?, find(wanted[1])?);
    ensure!(
        kind == other_kind,
        "{a} and {b} are not of one kind. Give two models, two CLI versions, two effort levels, two providers or two agents"
    );
    ensure!(a != b, "both are {a}. Give two that differ");
    Ok((kind, [a, b]))
}
