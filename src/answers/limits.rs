//! `limits`: a subscription's five-hour blocks and weeks, and what had used one when a limit was hit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use chrono::{DateTime, Datelike, Days, NaiveTime, TimeZone, Utc};
use chrono_tz::Tz;
use serde::Serialize;

use super::billing::{Bill, Metered, Moment, NoteRow, Timeline};
use super::disclosure::Disclosed;
use super::{SCHEMA_VERSION, usage};
use crate::answers::cost::{Share, rounded};
use crate::logs::records::notes::{FIVE_HOUR_LIMIT, NoteKind, WEEKLY_LIMIT};

const HOUR_MS: i64 = 3_600_000;
const BLOCK_MS: i64 = 5 * HOUR_MS;
const WEEK_MS: i64 = 7 * 24 * HOUR_MS;
/// A response can be logged a little before the window that it opened.
const CLOCK_SLACK_MS: i64 = 10 * 60_000;
/// A reading's size when all of a limit is used.
const ALL_USED: i64 = 10_000;

#[derive(Debug, Serialize)]
pub struct Limits {
    pub schema_version: u32,
    pub timezone: &'static str,
    pub unpriced_models: Vec<String>,
    pub blocks: Vec<LimitWindow>,
    pub weeks: Vec<LimitWindow>,
    pub hits: Vec<LimitHit>,
    pub stops: Vec<Stop>,
}

/// Each retry is refused again, so the hits of one limit in one block are one stop.
#[derive(Debug, Serialize)]
pub struct Stop {
    /// Its place among the hits.
    pub first_hit: usize,
    pub hits: usize,
}

/// A block or a week, of one person on one agent.
#[derive(Debug, Serialize)]
pub struct LimitWindow {
    pub agent: String,
    /// Only in a team.
    pub member: Option<String>,
    pub start: DateTime<Utc>,
    pub end: DateTime<Utc>,
    /// The agent logged its bounds. Otherwise they are inferred.
    pub is_logged: bool,
    /// The most of the limit that the agent logged as used.
    pub used_share: Option<f64>,
    pub hits: usize,
    #[serde(flatten)]
    pub used: Used,
}

#[derive(Debug, Serialize)]
pub struct Used {
    pub responses: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cache_write_tokens: i64,
    pub cache_read_tokens: i64,
    pub cost_usd: f64,
    pub subagent_usd: f64,
    /// Paid over the price of a cache read, for context that was sent again.
    pub cache_miss_usd: f64,
    pub by_project: Vec<Share>,
    pub by_model: Vec<Share>,
}

/// A request that a limit refused, or a logged limit that reached 100%.
#[derive(Debug, Serialize)]
pub struct LimitHit {
    pub timestamp: DateTime<Utc>,
    pub agent: String,
    pub member: Option<String>,
    pub limit: String,
    /// Of the block that it fell in, or the week for a weekly limit. `None` if nothing had been used.
    pub since: Option<DateTime<Utc>>,
    /// From then until the hit.
    pub used: Used,
}

/// One person's subscription to one agent.
struct Account<'a> {
    responses: Vec<&'a (Moment, Bill<'a>)>,
    notes: Vec<&'a NoteRow>,
}

/// With whether the agent logged them.
type Bounds = (Range<i64>, bool);

fn time(ms: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(ms).unwrap_or_default()
}

pub fn analyse(data: &Disclosed) -> Result<Limits> {
    let (Timeline { responses, notes }, zone) = (&Timeline::read(data)?, data.window.zone);
    let owners = responses
        .iter()
        .map(|(moment, _)| (&moment.agent, &moment.member));
    let owners =
        BTreeSet::from_iter(owners.chain(notes.iter().map(|note| (&note.agent, &note.member))));
    let is_team = BTreeSet::from_iter(owners.iter().map(|(_, member)| member)).len() > 1;
    let mut limits = Limits {
        schema_version: SCHEMA_VERSION,
        timezone: zone.name(),
        unpriced_models: usage::unpriced_models(&data.engine)?,
        blocks: Vec::new(),
        weeks: Vec::new(),
        hits: Vec::new(),
        stops: Vec::new(),
    };
    for owner @ (agent, member) in owners {
        let account = Account {
            responses: responses
                .iter()
                .filter(|(row, _)| (&row.agent, &row.member) == owner)
                .collect(),
            notes: notes
                .iter()
                .filter(|note| (&note.agent, &note.member) == owner)
                .collect(),
        };
        let member = is_team.then(|| member.to_string());
        let blocks = account.bounds(FIVE_HOUR_LIMIT, BLOCK_MS, |at| {
            let hour = at - at.rem_euclid(HOUR_MS);
            hour..hour + BLOCK_MS
        });
        let weeks = account.bounds(WEEKLY_LIMIT, WEEK_MS, |at| {
            let start = monday(at, zone);
            // A change of the clocks can make a week an hour longer.
            start..monday(start + WEEK_MS + HOUR_MS, zone)
        });
        let hits = account.hits();
        for (all, bounds, limit) in [
            (&mut limits.blocks, &blocks, FIVE_HOUR_LIMIT),
            (&mut limits.weeks, &weeks, WEEKLY_LIMIT),
        ] {
            all.extend(bounds.iter().map(|(times, is_logged)| {
                LimitWindow {
                    agent: agent.to_string(),
                    member: member.clone(),
                    start: time(times.start),
                    end: time(times.end),
                    is_logged: *is_logged,
                    used_share: account.most_used(limit, times),
                    hits: hits
                        .iter()
                        .filter(|hit| times.contains(&hit.timestamp.0))
                        .count(),
                    used: account.used(times.clone()),
                }
            }));
        }
        limits.hits.extend(hits.iter().map(|hit| {
            let at = hit.timestamp.0;
            let bounds = if &*hit.name == WEEKLY_LIMIT {
                &weeks
            } else {
                &blocks
            };
            let start = bounds
                .iter()
                .find_map(|(times, _)| times.contains(&at).then_some(times.start));
            LimitHit {
                timestamp: time(at),
                agent: agent.to_string(),
                member: member.clone(),
                limit: hit.name.to_string(),
                since: start.map(time),
                used: account.used(start.unwrap_or(at)..at + 1),
            }
        }));
    }
    limits.blocks.sort_by_key(|span| span.start);
    limits.weeks.sort_by_key(|span| span.start);
    limits.hits.sort_by_key(|hit| hit.timestamp);
    let mut first_hit = 0;
    for hits in limits.hits.chunk_by(is_same_stop).map(<[_]>::len) {
        limits.stops.push(Stop { first_hit, hits });
        first_hit += hits;
    }
    Ok(limits)
}

fn is_same_stop(a: &LimitHit, b: &LimitHit) -> bool {
    (&a.agent, &a.member, &a.limit, a.since) == (&b.agent, &b.member, &b.limit, b.since)
        && (a.since.is_some() || a.timestamp.date_naive() == b.timestamp.date_naive())
}

/// The start of the calendar week, since only some agents log when theirs begins.
fn monday(at: i64, zone: Tz) -> i64 {
    let day = time(at).with_timezone(&zone).date_naive();
    let monday = day.checked_sub_days(Days::new(day.weekday().num_days_from_monday().into()));
    let start = monday.and_then(|day| {
        zone.from_local_datetime(&day.and_time(NaiveTime::MIN))
            .earliest()
    });
    start.map_or(at, |start| start.timestamp_millis())
}

impl Account<'_> {
    fn readings(&self, limit: &str) -> impl Iterator<Item = &NoteRow> {
        let all = self.notes.iter().copied();
        all.filter(move |note| note.is(NoteKind::LimitReading) && &*note.name == limit)
    }

    /// A window opens with the first response after the last one has closed.
    fn bounds(&self, limit: &str, length: i64, usual: impl Fn(i64) -> Range<i64>) -> Vec<Bounds> {
        let resets = self.readings(limit).filter_map(|reading| {
            Some((
                reading.timestamp.0,
                reading.timestamp.0 + reading.duration_ms?,
            ))
        });
        let (resets, mut all) = (Vec::from_iter(resets), Vec::<Bounds>::new());
        for at in self.responses.iter().map(|(row, _)| row.timestamp.0) {
            let last_end = all.last().map_or(i64::MIN, |last| last.0.end);
            if at < last_end {
                continue;
            }
            let next = resets[resets.partition_point(|(read_at, _)| *read_at < at)..].first();
            let logged = next
                .map(|(_, end)| *end)
                .filter(|end| end - length <= at + CLOCK_SLACK_MS && at < *end);
            let Range { start, end } = logged.map_or(usual(at), |end| end - length..end);
            all.push((start.clamp(last_end, at)..end.max(at + 1), logged.is_some()));
        }
        all
    }

    fn most_used(&self, limit: &str, times: &Range<i64>) -> Option<f64> {
        let within = self
            .readings(limit)
            .filter(|reading| times.contains(&reading.timestamp.0));
        Some(within.map(|reading| reading.size).max()? as f64 / ALL_USED as f64)
    }

    /// Every log repeats a limit that is used up, so it counts once until it resets.
    fn hits(&self) -> Vec<&NoteRow> {
        let mut resets = BTreeMap::new();
        let is_hit = |note: &&NoteRow| {
            if !note.is(NoteKind::LimitReading) || note.size < ALL_USED {
                return note.is(NoteKind::LimitHit);
            }
            let reset = note.timestamp.0 + note.duration_ms.unwrap_or(BLOCK_MS);
            resets
                .insert(note.name.clone(), reset)
                .is_none_or(|known| known < note.timestamp.0)
        };
        self.notes.iter().copied().filter(is_hit).collect()
    }

    fn used(&self, times: Range<i64>) -> Used {
        let [start, end] = [times.start, times.end].map(|at| {
            self.responses
                .partition_point(|(row, _)| row.timestamp.0 < at)
        });
        let bills = self.responses[start..end].iter().map(|(_, bill)| bill);
        let rows = bills.clone().map(|bill| &bill.usage);
        let count = |pick: fn(&Metered) -> i64| rows.clone().map(pick).sum();
        let usd =
            |pick: fn(&Bill) -> f64| rounded(bills.clone().fold(0.0, |sum, bill| sum + pick(bill)));
        Used {
            responses: count(|row| row.responses),
            input_tokens: count(|row| row.input_tokens),
            output_tokens: count(|row| row.output_tokens),
            cache_write_tokens: count(|row| row.cache_write_tokens),
            cache_read_tokens: count(|row| row.cache_read_tokens),
            cost_usd: usd(|bill| bill.usage.cost_usd),
            subagent_usd: usd(|bill| bill.usage.cost_usd * f64::from(bill.usage.is_subagent)),
            cache_miss_usd: usd(|bill| bill.cache_miss_usd()),
            by_project: Share::ranked(rows.clone().map(|row| (&*row.project, row.cost_usd))),
            by_model: Share::ranked(rows.clone().map(|row| (&*row.model, row.cost_usd))),
        }
    }
}
