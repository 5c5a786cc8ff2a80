//! A few requests from each side of a change, by the ids that a vendor can look up. Rows hold only
//! a hash of each id, so the ids are read from the logs that still exist.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use chrono::NaiveDate;
use rayon::prelude::*;
use serde::Serialize;

use crate::base::columns::{Name, result_row, values};
use crate::base::keys::key;
use crate::judge::change::Change;
use crate::logs::agents;
use crate::logs::jsonl::discover::Found;
use crate::signals::Fraction;
use crate::store::load::Dataset;

/// On each side, one request from each of this many days.
const DAYS_A_SIDE: usize = 3;
const LONGEST_ID: usize = 80;

result_row! {
    struct KeyedResponse {
        day: NaiveDate,
        context_key: i64,
        request_key: Option<i64>,
    }
}

result_row! {
    struct Description {
        described_key: i64,
        described_day: NaiveDate,
        member: Name,
        model: Name,
        is_subagent: bool,
        scope: Name,
    }
}

#[derive(Debug, Default, Serialize)]
pub struct RequestIds {
    pub before: Vec<RequestId>,
    pub after: Vec<RequestId>,
}

#[derive(Debug, Serialize)]
pub struct RequestId {
    pub day: NaiveDate,
    pub id: String,
}

pub struct Requests {
    /// By their keys.
    ids: HashMap<i64, String>,
    responses: Vec<KeyedResponse>,
    /// By context and day.
    measured: HashMap<(i64, NaiveDate), Description>,
}

impl Requests {
    /// `None` unless they are wanted, for a change for the worse, and there are logs.
    pub fn read(dataset: &Dataset, is_wanted: bool, changes: &[Change]) -> Result<Option<Self>> {
        let is_needed = is_wanted && changes.iter().any(|change| change.is_worse);
        let Some(logs) = dataset.logs.as_ref().filter(|_| is_needed) else {
            return Ok(None);
        };
        let described = dataset
            .engine
            .rows::<Description>("descriptions")?
            .into_iter();
        let measured = described.filter(|row| {
            &*row.scope == "measured" && (dataset.scope.include_agents || !row.is_subagent)
        });
        Ok(Some(Self {
            ids: logs.files.par_iter().flat_map_iter(ids_in).collect(),
            responses: dataset.engine.rows("counted_responses")?,
            measured: measured
                .map(|row| ((row.described_key, row.described_day), row))
                .collect(),
        }))
    }

    pub fn around(&self, change: &Change, dataset: &Dataset) -> Result<RequestIds> {
        let sides = typical_sides(change, dataset)?;
        let is_of_change = |row: &KeyedResponse| {
            let is =
                |name: &Option<String>, own: &str| name.as_ref().is_none_or(|name| name == own);
            change.side_of_day(row.day).is_some()
                && self
                    .measured
                    .get(&(row.context_key, row.day))
                    .is_some_and(|owner| {
                        is(&change.member, &owner.member)
                            && (row.day < change.since || is(&change.model, &owner.model))
                    })
        };
        let mut days = BTreeMap::new();
        for (index, row) in self.responses.iter().enumerate() {
            let is_typical = sides
                .as_ref()
                .is_none_or(|sides| sides[index] == Some(row.day >= change.since));
            if let Some(id) = row.request_key.and_then(|request| self.ids.get(&request))
                && is_typical
                && is_of_change(row)
            {
                // The least, so that the choice does not depend on the order of rows.
                let chosen = days.entry(row.day).or_insert(id);
                *chosen = id.min(chosen);
            }
        }
        let listed = |(&day, &id): (&NaiveDate, &&String)| RequestId {
            day,
            id: id.clone(),
        };
        let earlier = days.range(..change.since).rev().map(listed);
        let mut before = Vec::from_iter(earlier.take(DAYS_A_SIDE));
        before.reverse();
        let later = days.range(change.since..).map(listed);
        Ok(RequestIds {
            before,
            after: later.take(DAYS_A_SIDE).collect(),
        })
    }
}

/// For each response, whether its own value is nearer the changed level than the usual one, if it
/// has a value. `None` for a signal that is not counted response by response.
fn typical_sides(change: &Change, dataset: &Dataset) -> Result<Option<Vec<Option<bool>>>> {
    let counted = dataset.engine.table("counted_responses")?;
    let signal = change.definition();
    let is_own = |own: &&Fraction| change.part.is_none_or(|part| part == signal.part_of(own));
    let mut sums = vec![[0.0; 2]; counted.height()];
    for fraction in signal.fractions.iter().filter(is_own) {
        for (side, terms) in [fraction.numerator, fraction.denominator]
            .iter()
            .enumerate()
        {
            for term in *terms {
                if !counted.schema().contains(term) {
                    return Ok(None);
                }
                for (sum, count) in sums.iter_mut().zip(values::<Option<i64>>(&counted, term)?) {
                    sum[side] += count.unwrap_or(0) as f64;
                }
            }
        }
    }
    let side = |[events, exposure]: [f64; 2]| {
        let value = signal.scaled(events / exposure);
        (exposure > 0.0).then(|| (value - change.after).abs() < (value - change.before).abs())
    };
    Ok((!signal.fractions.is_empty()).then(|| sums.into_iter().map(side).collect()))
}

/// By their keys. A log that cannot be read has none, and what is not spelled as an id is left out.
fn ids_in(file: &Found) -> HashMap<i64, String> {
    let is_id = |id: &String| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        id.len() <= LONGEST_ID && id.chars().all(is_plain)
    };
    let known = agents::recognise(file).ok().flatten();
    let ids = known.and_then(|(agent, _)| agent.request_ids(file).ok());
    let ids = ids.into_iter().flatten().filter(is_id);
    ids.map(|id| (key(&id), id)).collect()
}
