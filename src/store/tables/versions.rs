//! Keeps a baseline when a count's rule changes. The logs that remained were counted under both
//! rules, and older days are scaled by the ratio found there, as two price indices are spliced.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use polars::prelude::DataFrame;
use serde::{Deserialize, Serialize};

use crate::base::columns::{FromFrame, Name, ToFrame, table_row, values};
use crate::signals::counts::{self, Count, Counting};

/// The ratio of two smaller totals says little.
const FEWEST_EVENTS: i64 = 10;

/// A count, and its version in each row.
pub type Versions = (&'static str, Vec<Option<i64>>);

table_row! {
    pub struct CountVersion {
        agent: String,
        counted_by: String,
        count: String,
        version: i64,
    }
}

/// The table `count_versions`.
pub fn table(countings: &[Counting]) -> Result<DataFrame> {
    let mut rows = Vec::new();
    for counting in countings {
        rows.extend(
            counting
                .versions
                .iter()
                .map(|(count, &version)| CountVersion {
                    agent: counting.agent.clone(),
                    counted_by: counting.counted_by.clone(),
                    count: count.clone(),
                    version,
                }),
        );
    }
    CountVersion::frame(&rows)
}

table_row! {
    /// One count of the same work, under two versions of its rule.
    #[derive(Clone, Default, Serialize, Deserialize)]
    pub struct Bridge {
        agent: String,
        count: String,
        from_version: i64,
        to_version: i64,
        from_total: i64,
        to_total: i64,
        /// What the days just before that work gave under the first, for as many tool calls.
        earlier_total: i64,
    }
}

impl Bridge {
    /// The version at its other end, and what one event under that is worth under `version`.
    fn across(&self, version: i64) -> Option<(i64, f64)> {
        let (from, to) = (self.from_total, self.to_total);
        let is_sound = from.min(to) >= FEWEST_EVENTS || (from == to && to > 0);
        // If the earlier days were already nearer to the new total, the old rule did not miscount them.
        let distance = |total: i64| (self.earlier_total.max(1) as f64 / total as f64).ln().abs();
        let worth = if distance(to) < distance(from) {
            1.0
        } else {
            to as f64 / from as f64
        };
        match version {
            _ if !is_sound => None,
            _ if version == self.to_version => Some((self.from_version, worth)),
            _ if version == self.from_version => Some((self.to_version, 1.0 / worth)),
            _ => None,
        }
    }

    fn shows_a_move(&self, versions: [i64; 2]) -> bool {
        versions.contains(&self.from_version)
            && versions.contains(&self.to_version)
            && self.from_total.abs_diff(self.to_total) >= FEWEST_EVENTS as u64
    }
}

/// A count in one cell.
#[derive(Clone, Copy)]
pub struct Comparable {
    /// Only values of one era can be compared. That of the person's latest days is 0.
    pub era: i64,
    pub value: i64,
}

#[derive(Clone, Copy)]
struct Conversion {
    version: i64,
    era: i64,
    factor: f64,
    /// Rounding the running total keeps a sum of small counts true.
    total: f64,
}

/// One person's count, which is given its latest cell first.
struct Splice<'a> {
    count: &'static Count,
    bridges: Vec<&'a Bridge>,
    scales: Vec<Conversion>,
}

impl Splice<'_> {
    fn comparable(&mut self, version: i64, value: i64) -> Comparable {
        let known = self
            .scales
            .iter()
            .position(|scale| scale.version == version);
        let place = known.unwrap_or_else(|| self.meet(version));
        let scale = &mut self.scales[place];
        let before = scale.total.round();
        scale.total += value as f64 * scale.factor;
        Comparable {
            era: scale.era,
            value: (scale.total.round() - before) as i64,
        }
    }

    /// Gives a conversion to a version that has none yet, and to all that are bridged to it.
    fn meet(&mut self, version: i64) -> usize {
        let is_alike = |known: &&Conversion| {
            let both = [known.version, version];
            !self.count.is_moved_between(both)
                && !self.bridges.iter().any(|bridge| bridge.shows_a_move(both))
        };
        let alike = self.scales.iter().filter(is_alike);
        let (era, factor) = match alike.min_by_key(|known| known.version.abs_diff(version)) {
            Some(nearest) => (nearest.era, nearest.factor),
            None if self.scales.is_empty() => (0, 1.0),
            None => (version, 1.0),
        };
        let (first, mut reached) = (self.scales.len(), vec![(version, factor)]);
        while let Some((version, factor)) = reached.pop() {
            if self.scales.iter().all(|known| known.version != version) {
                self.scales.push(Conversion {
                    version,
                    era,
                    factor,
                    total: 0.0,
                });
                let ends = self
                    .bridges
                    .iter()
                    .filter_map(|bridge| bridge.across(version));
                reached.extend(ends.map(|(other, worth)| (other, factor * worth)));
            }
        }
        first
    }
}

/// Each count, with its version in each row of `cells`.
pub fn of_counts(
    cells: &DataFrame,
    known: &DataFrame,
    counts: Vec<&'static str>,
) -> Result<Vec<Versions>> {
    let known = CountVersion::rows(known)?;
    let mut labels = Vec::from_iter(known.iter().map(|row| (&*row.agent, &*row.counted_by)));
    labels.sort_unstable();
    labels.dedup();
    let place = |label: (&str, &str)| labels.binary_search(&label).ok();
    let mut by_count = HashMap::<_, Vec<_>>::new();
    for row in &known {
        let own = by_count
            .entry(&*row.count)
            .or_insert_with(|| vec![None; labels.len()]);
        place((&row.agent, &row.counted_by)).inspect(|&at| own[at] = Some(row.version));
    }
    let own = values::<Name>(cells, "agent")?
        .into_iter()
        .zip(values::<Name>(cells, "counted_by")?);
    let places = Vec::from_iter(own.map(|(agent, counted_by)| place((&agent, &counted_by))));
    let of_count = |count| {
        let versions = by_count.get(count);
        (count, places.iter().map(|&at| versions?[at?]).collect())
    };
    Ok(counts.into_iter().map(of_count).collect())
}

/// Each of `counts` in each cell, where it was counted. `tables` are `cells`, `count_versions` and `count_bridges`.
pub fn comparable(
    [cells, versions, bridges]: [&DataFrame; 3],
    counts: Vec<&'static str>,
) -> Result<HashMap<&'static str, Vec<Option<Comparable>>>> {
    let (members, agents) = (
        values::<Name>(cells, "member")?,
        values::<Name>(cells, "agent")?,
    );
    let owners = Vec::from_iter(BTreeSet::from_iter(members.iter().zip(&agents)));
    let owner_of =
        |row: usize| owners.partition_point(|owner| *owner < (&members[row], &agents[row]));
    let numbers = values::<i64>(cells, "cell")?.into_iter().enumerate();
    let mut rows = Vec::from_iter(numbers.map(|(row, cell)| (cell, row, owner_of(row))));
    rows.sort_unstable();
    let whose = values::<Name>(bridges, "member")?.into_iter();
    let bridges = Vec::from_iter(whose.zip(Bridge::rows(bridges)?));
    let mut all = HashMap::new();
    for (count, versions) in of_counts(cells, versions, counts)? {
        let mut splices = Vec::from_iter(owners.iter().map(|&(member, agent)| {
            let own = bridges.iter().filter(|(whose, bridge)| {
                bridge.count == count && whose == member && *bridge.agent == **agent
            });
            Some(Splice {
                count: counts::find(count)?,
                bridges: own.map(|(_, bridge)| bridge).collect(),
                scales: Vec::new(),
            })
        }));
        let (counted, mut spliced) = (values::<Option<i64>>(cells, count)?, vec![None; rows.len()]);
        for &(_, row, owner) in rows.iter().rev() {
            let all = splices[owner].as_mut().zip(versions[row].zip(counted[row]));
            spliced[row] = all.map(|(splice, (version, value))| splice.comparable(version, value));
        }
        all.insert(count, spliced);
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Bridges are versions and totals. Cells are a version and a value, the latest first, and come back as an era and a value.
    fn spliced(count: &str, bridges: &[[i64; 4]], cells: &[[i64; 2]]) -> Vec<[i64; 2]> {
        let bridge = |&[from_version, to_version, from_total, to_total]: &[i64; 4]| Bridge {
            from_version,
            to_version,
            from_total,
            to_total,
            earlier_total: from_total,
            ..Bridge::default()
        };
        let bridges = Vec::from_iter(bridges.iter().map(bridge));
        let mut splice = Splice {
            count: counts::find(count).unwrap(),
            bridges: bridges.iter().collect(),
            scales: Vec::new(),
        };
        let each = cells
            .iter()
            .map(|&[version, value]| splice.comparable(version, value));
        each.map(|cell| [cell.era, cell.value]).collect()
    }

    #[test]
    fn older_days_are_scaled_along_every_bridge_and_small_counts_add_up() {
        let bridges = [[1, 2, 20, 60], [2, 6, 40, 20]];
        assert_eq!(
            spliced("writes", &bridges, &[[6, 7], [1, 1], [1, 1], [1, 100]]),
            [[0, 7], [0, 2], [0, 1], [0, 150]]
        );
    }

    #[test]
    fn with_no_bridge_days_are_compared_as_they_are_unless_the_rule_moves_the_count() {
        assert_eq!(
            spliced("loop_thoughts", &[], &[[4, 0], [2, 9]]),
            [[0, 0], [0, 9]]
        );
        assert_eq!(spliced("writes", &[], &[[6, 1], [2, 9]]), [[0, 1], [2, 9]]);
        let (list, other_list) = (70_000, 90_000);
        assert_eq!(
            spliced(
                "reasoning_loops",
                &[],
                &[[list + 4, 1], [list + 1, 2], [other_list + 4, 3]]
            ),
            [[0, 1], [0, 2], [other_list + 4, 3]]
        );
    }

    #[test]
    fn days_that_were_already_at_the_new_level_are_not_scaled() {
        let worth = |earlier_total| {
            let [from_version, to_version, from_total, to_total] = [2, 6, 100, 300];
            let bridge = Bridge {
                from_version,
                to_version,
                from_total,
                to_total,
                earlier_total,
                ..Bridge::default()
            };
            bridge.across(6)
        };
        assert_eq!([120, 280].map(worth), [Some((2, 3.0)), Some((2, 1.0))]);
    }

    #[test]
    fn a_count_that_one_rule_hardly_finds_is_not_scaled() {
        assert_eq!(
            spliced("reads", &[[2, 6, 1, 50]], &[[6, 9], [2, 1]]),
            [[0, 9], [2, 1]]
        );
        assert_eq!(
            spliced("reads", &[[2, 6, 1, 3]], &[[6, 9], [2, 1]]),
            [[0, 9], [0, 1]]
        );
    }
}
