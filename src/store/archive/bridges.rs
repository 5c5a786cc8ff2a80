//! Counts the same logs under an earlier rule and a later one, from the two readings that an archive holds.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use chrono::NaiveDate;
use polars::prelude::DataFrame;

use crate::base::columns::{FromFrame, Name, ToFrame, fill_column, result_row, values};
use crate::base::keys::KeyMap;
use crate::store::pricing::Prices;
use crate::store::rows::member::MemberRows;
use crate::store::rows::part::{self, Part};
use crate::store::sums::batches::{Detail, Summing};
use crate::store::sums::inputs::RowSettings;
use crate::store::tables::reshape::whole_numbers;
use crate::store::tables::versions::Bridge;

/// A rule's effect drifts with the work, so it is measured on the oldest days that remain, which
/// adjoin those that are scaled. They are this many, or as many as it takes to hold enough events.
const FEWEST_DAYS: usize = 5;
const ENOUGH_EVENTS: i64 = 100;
/// How far back the days before them are looked for.
const EARLIER_MS: i64 = 90 * 24 * 3_600_000;

result_row! {
    struct CountedContext {
        context_key: i64,
        agent: Name,
        session_id: Name,
        counted_by: Name,
        is_subagent: bool,
    }
}

/// The table `count_bridges`.
pub fn table(histories: &[MemberRows]) -> Result<DataFrame> {
    let of_one = |member: &str, bridges: &[Bridge]| {
        let mut frame = Bridge::frame(bridges)?;
        fill_column(&mut frame, "member", member)?;
        anyhow::Ok(frame)
    };
    let mut all = of_one("", &[])?;
    for history in histories {
        let mut own = history.bridges.clone();
        own.retain(|bridge| bridge.from_total.max(bridge.to_total) > 0);
        all.vstack_mut_owned(of_one(&history.member, &own)?)?;
    }
    Ok(all)
}

/// The bridges that `history` lacks. It has to be asked before its parts are merged, which drops the earlier reading.
pub fn unmeasured(history: &MemberRows) -> Result<Vec<Bridge>> {
    let runs = Vec::from_iter(history.parts.chunk_by(|a, b| label(a) == label(b)));
    let mut found: Vec<Bridge> = Vec::new();
    for two in runs.windows(2) {
        let mut wanted = changed_rules(two[0], two[1]);
        for known in history.bridges.iter().chain(&found) {
            wanted.retain(|bridge| ends(bridge) != ends(known));
        }
        if wanted.is_empty() {
            continue;
        }
        let times = span(two[1])?;
        let (old, new) = (Recount::of(two[0], &times)?, Recount::of(two[1], &times)?);
        let [old_calls, new_calls] = [old.by_day("tool_calls")?, new.by_day("tool_calls")?];
        for bridge in &mut wanted {
            let [from, to] = [old.by_day(&bridge.count)?, new.by_day(&bridge.count)?];
            let all = old_calls.keys().copied();
            let own = all.filter(|key| *key.1 == bridge.agent);
            // Calls have always been counted alike, so they tell whether a log has grown since.
            let is_unchanged = |key: &&SessionDay| new_calls.get(key) == old_calls.get(key);
            let same = own.clone().filter(is_unchanged);
            let first_day = same.clone().next().map(|key| key.0);
            let gone = own.filter(|key| !new_calls.contains_key(key) && Some(key.0) <= first_day);
            let [from_total, to_total, calls] = first_days(same, [&from, &to, &old_calls]);
            let [earlier, earlier_calls] = first_days(gone.rev(), [&from, &old_calls]);
            (bridge.from_total, bridge.to_total) = (from_total, to_total);
            bridge.earlier_total = match earlier_calls {
                0 => from_total,
                _ => (earlier as f64 * calls as f64 / earlier_calls as f64) as i64,
            };
        }
        found.extend(wanted);
    }
    Ok(found)
}

fn ends(bridge: &Bridge) -> (&str, &str, [i64; 2]) {
    let versions = [bridge.from_version, bridge.to_version];
    (&bridge.agent, &bridge.count, versions)
}

/// The total of each count, over as many of the first days as it takes.
fn first_days<'a, const N: usize>(
    keys: impl Iterator<Item = &'a SessionDay>,
    counts: [&BTreeMap<&SessionDay, i64>; N],
) -> [i64; N] {
    let mut totals = [0_i64; N];
    for (days, day) in Vec::from_iter(keys).chunk_by(|a, b| a.0 == b.0).enumerate() {
        if days >= FEWEST_DAYS && totals.iter().all(|total| *total >= ENOUGH_EVENTS) {
            break;
        }
        for (total, count) in totals.iter_mut().zip(counts) {
            let each = day.iter().filter_map(|key| count.get(key));
            *total = each.fold(*total, |sum, more| sum.saturating_add(*more));
        }
    }
    totals
}

/// The `counted_by` of a part's latest log.
fn label(part: &Part) -> &str {
    part.sources.last().map_or("", |source| &source.counted_by)
}

/// An empty bridge for each count whose version differs.
fn changed_rules(old: &[Part], new: &[Part]) -> Vec<Bridge> {
    let [old, new] = [old, new].map(|parts| {
        let countings = part::countings(parts).into_iter();
        let own = countings.filter(|counting| counting.counted_by == label(&parts[0]));
        BTreeMap::from_iter(own.flat_map(|counting| {
            let versions = counting.versions.into_iter();
            versions.map(move |(count, version)| ((counting.agent.clone(), count), version))
        }))
    });
    let changed = old.into_iter().filter_map(|(key, from_version)| {
        let to_version = *new.get(&key).filter(|version| **version != from_version)?;
        Some(Bridge {
            agent: key.0,
            count: key.1,
            from_version,
            to_version,
            ..Bridge::default()
        })
    });
    changed.collect()
}

/// The times that a bridge to the reading in `parts` can be measured on.
fn span(parts: &[Part]) -> Result<RangeInclusive<i64>> {
    let mut first = i64::MAX;
    for part in parts {
        let starts = part.context_column("session_started")?;
        first = starts.into_iter().fold(first, i64::min);
    }
    Ok(first.saturating_sub(EARLIER_MS)..=i64::MAX)
}

/// A day, an agent and a session.
type SessionDay = (NaiveDate, Name, Name);

/// One reading of the main threads.
struct Recount {
    activity: DataFrame,
    /// For each row of that. `None` for a subagent, or another label.
    rows: Vec<Option<SessionDay>>,
}

impl Recount {
    fn of(parts: &[Part], times: &RangeInclusive<i64>) -> Result<Self> {
        let history = MemberRows {
            parts: parts.to_vec(),
            ..MemberRows::default()
        };
        let summing = Summing {
            histories: &[history],
            reading: RowSettings {
                prices: &Prices::load(None)?,
                zone: chrono_tz::UTC,
                include_automated: false,
            },
            detail: Detail::Totals,
            has_limit_readings: false,
            times: Some(times),
            archive: None,
        };
        let mut tables = summing.tables()?;
        let (activity, mut contexts) = (tables.remove(1).1, CountedContext::rows(&tables[0].1)?);
        contexts.retain(|row| !row.is_subagent && *row.counted_by == *label(&parts[0]));
        let contexts = KeyMap::from_iter(contexts.iter().map(|row| (row.context_key, row)));
        let keys = values::<i64>(&activity, "context_key")?.into_iter();
        let rows = keys.zip(values(&activity, "day")?).map(|(key, day)| {
            let context = contexts.get(&key)?;
            Some((day, context.agent.clone(), context.session_id.clone()))
        });
        Ok(Self {
            rows: rows.collect(),
            activity,
        })
    }

    /// Empty for a count that is worked out from the sums.
    fn by_day(&self, count: &str) -> Result<BTreeMap<&SessionDay, i64>> {
        let mut totals = BTreeMap::<_, i64>::new();
        if self.activity.schema().contains(count) {
            let each = self.rows.iter().zip(whole_numbers(&self.activity, count)?);
            for (key, value) in each.filter_map(|(key, value)| Some((key.as_ref()?, value))) {
                let total = totals.entry(key).or_default();
                *total = total.saturating_add(value);
            }
        }
        Ok(totals)
    }
}
