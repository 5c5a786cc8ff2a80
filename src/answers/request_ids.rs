//! A few requests from each side of a change, by the ids that a vendor can look up. Rows hold only
//! a hash of each id, so the ids are read from the logs that still exist.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use chrono::NaiveDate;
use rayon::prelude::*;

use super::leads::{RequestId, RequestIds, WithLeads};
use crate::base::columns::{Name, result_row, values};
use crate::base::keys::key;
use crate::judge::result::Change;
use crate::logs::jsonl::{self, discover::Found};
use crate::signals::{self, Fraction};
use crate::store::load::{Dataset, scan};

/// On each side, one request from each of this many days.
const DAYS_A_SIDE: usize = 3;
const LONGEST_ID: usize = 80;

result_row! {
    struct Response {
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

/// Fills in those of each change for the worse.
pub(super) fn add(changes: &mut [WithLeads], dataset: &Dataset) -> Result<()> {
    let has_worse = changes.iter().any(|of| of.change.is_worse);
    let Some(logs) = dataset.logs.as_ref().filter(|_| has_worse) else {
        return Ok(());
    };
    let ids = HashMap::<_, _>::from_par_iter(logs.files.par_iter().flat_map_iter(ids_in));
    let responses: Vec<Response> = dataset.engine.rows("counted_responses")?;
    let descriptions: Vec<Description> = dataset.engine.rows("descriptions")?;
    let measured = descriptions
        .iter()
        .filter(|of| &*of.scope == "measured" && (dataset.scope.include_agents || !of.is_subagent));
    let measured =
        HashMap::<_, _>::from_iter(measured.map(|of| ((of.described_key, of.described_day), of)));
    for told in changes.iter_mut().filter(|of| of.change.is_worse) {
        let change = &told.change;
        let sides = typical_sides(change, dataset)?;
        let is_of_change = |row: &Response| {
            let is = |name: &Option<String>, own: &str| name.as_ref().is_none_or(|of| of == own);
            (change.compared[0]..=change.compared[1]).contains(&row.day)
                && measured.get(&(row.context_key, row.day)).is_some_and(|of| {
                    is(&change.member, &of.member)
                        && (row.day < change.since || is(&change.model, &of.model))
                })
        };
        let mut days = BTreeMap::new();
        for (index, row) in responses.iter().enumerate() {
            let is_typical = sides
                .as_ref()
                .is_none_or(|sides| sides[index] == Some(row.day >= change.since));
            if let Some(id) = row.request_key.and_then(|request| ids.get(&request))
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
        told.request_ids = Some(RequestIds {
            before,
            after: later.take(DAYS_A_SIDE).collect(),
        });
    }
    Ok(())
}

/// For each response, whether its own value is nearer the changed level than the usual one, if it
/// has a value. `None` for a signal that is not counted response by response.
fn typical_sides(change: &Change, dataset: &Dataset) -> Result<Option<Vec<Option<bool>>>> {
    let counted = dataset.engine.table("counted_responses")?;
    let Some(signal) = signals::find(change.signal) else {
        return Ok(None);
    };
    let is_own = |of: &&Fraction| change.part.is_none_or(|part| part == signal.part_of(of));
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
    let mut ids = HashMap::new();
    let is_id = |id: &&str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        id.len() <= LONGEST_ID && id.chars().all(is_plain)
    };
    if let Some((agent, _)) = scan::recognise(file) {
        let _ = jsonl::read_all(&file.path, &mut |line| {
            let id = agent.request_id(line).filter(is_id);
            ids.extend(id.map(|id| (key(id), id.to_owned())));
        });
    }
    ids
}
