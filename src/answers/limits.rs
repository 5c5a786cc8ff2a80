//! `limits`: a subscription's five-hour blocks and weeks, and what had used one when a limit was hit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use chrono::{DateTime, Datelike, Days, NaiveTime, TimeZone, Utc};
use chrono_tz::Tz;
use serde::Serialize;

use super::cost::Share;
use super::metered::{Metered, NoteRow, Timeline};
use super::naming::Naming;
use super::{SCHEMA_VERSION, usage};
use crate::logs::records::notes::{FIVE_HOUR_LIMIT, NoteKind, WEEKLY_LIMIT};
use crate::store::load::Dataset;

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
    pub blocks: Vec<Span>,
    pub weeks: Vec<Span>,
    pub hits: Vec<Hit>,
    #[serde(skip)]
    pub zone: Tz,
}

/// A block or a week, of one person on one agent.
#[derive(Debug, Serialize)]
pub struct Span {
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

#[derive(Debug, Default, Serialize)]
pub struct Used {
    pub responses: usize,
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
pub struct Hit {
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
    timeline: &'a Timeline<'a>,
    naming: &'a Naming,
    responses: Vec<&'a Metered>,
    notes: Vec<&'a NoteRow>,
}

/// With whether the agent logged them.
type Bounds = (Range<i64>, bool);

fn time(ms: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(ms).unwrap_or_default()
}

pub fn analyse(dataset: &Dataset, is_anonymous: bool) -> Result<Limits> {
    let timeline = Timeline::read(dataset)?;
    let owners = timeline
        .responses
        .iter()
        .map(|row| (&row.agent, &row.member, &row.project));
    let owners = owners.chain(
        timeline
            .notes
            .iter()
            .map(|row| (&row.agent, &row.member, &row.project)),
    );
    let naming = Naming::of_names(
        owners.clone().map(|of| &**of.2),
        owners.clone().map(|of| &**of.1),
        is_anonymous,
    );
    // A time zone would show in where the weeks start.
    let zone = if is_anonymous {
        Tz::UTC
    } else {
        dataset.window.zone
    };
    let mut limits = Limits {
        schema_version: SCHEMA_VERSION,
        timezone: zone.name(),
        unpriced_models: usage::unpriced_models(&dataset.engine)?,
        blocks: Vec::new(),
        weeks: Vec::new(),
        hits: Vec::new(),
        zone,
    };
    for (agent, member) in BTreeSet::from_iter(owners.map(|of| (of.0, of.1))) {
        let account = Account {
            timeline: &timeline,
            naming: &naming,
            responses: timeline
                .responses
                .iter()
                .filter(|of| (&of.agent, &of.member) == (agent, member))
                .collect(),
            notes: timeline
                .notes
                .iter()
                .filter(|of| (&of.agent, &of.member) == (agent, member))
                .collect(),
        };
        let member = (naming.counts().1 > 1).then(|| naming.member(member));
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
                Span {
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
            let (at, bounds) = (
                hit.timestamp.0,
                if &*hit.name == WEEKLY_LIMIT {
                    &weeks
                } else {
                    &blocks
                },
            );
            let start = bounds
                .iter()
                .find(|of| of.0.contains(&at))
                .map(|of| of.0.start);
            Hit {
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
    Ok(limits)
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
        let resets = self
            .readings(limit)
            .filter_map(|of| Some((of.timestamp.0, of.timestamp.0 + of.duration_ms?)));
        let (resets, mut all) = (Vec::from_iter(resets), Vec::<Bounds>::new());
        for at in self.responses.iter().map(|row| row.timestamp.0) {
            let last_end = all.last().map_or(i64::MIN, |last| last.0.end);
            if at < last_end {
                continue;
            }
            let next = resets[resets.partition_point(|of| of.0 < at)..].first();
            let logged = next
                .map(|of| of.1)
                .filter(|end| end - length <= at + CLOCK_SLACK_MS && at < *end);
            let Range { start, end } = logged.map_or(usual(at), |end| end - length..end);
            all.push((start.clamp(last_end, at)..end.max(at + 1), logged.is_some()));
        }
        all
    }

    fn most_used(&self, limit: &str, times: &Range<i64>) -> Option<f64> {
        let within = self
            .readings(limit)
            .filter(|of| times.contains(&of.timestamp.0));
        Some(within.map(|of| of.size).max()? as f64 / ALL_USED as f64)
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
        let [start, end] = [times.start, times.end]
            .map(|at| self.responses.partition_point(|row| row.timestamp.0 < at));
        let (mut used, mut projects, mut models) =
            (Used::default(), BTreeMap::new(), BTreeMap::new());
        for row in &self.responses[start..end] {
            let prices = self.timeline.prices(row);
            used.responses += usize::from(!row.is_advisor);
            used.input_tokens += row.input_tokens;
            used.output_tokens += row.output_tokens;
            used.cache_write_tokens += row.cache_write_tokens;
            used.cache_read_tokens += row.cache_read_tokens;
            used.cost_usd += row.cost_usd;
            used.subagent_usd += if row.is_subagent { row.cost_usd } else { 0.0 };
            used.cache_miss_usd += row.rewritten_tokens as f64 * (prices.fresh - prices.read);
            *projects.entry(&*row.project).or_insert(0.0) += row.cost_usd;
            *models.entry(&*row.model).or_insert(0.0) += row.cost_usd;
        }
        Used {
            by_project: Share::ranked(
                projects
                    .into_iter()
                    .map(|of| (self.naming.project(of.0), of.1)),
            ),
            by_model: Share::ranked(models.into_iter().map(|of| (of.0.to_owned(), of.1))),
            ..used
        }
    }
}
