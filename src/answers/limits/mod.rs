//! `limits`: whether a subscription's allowance fell, its windows, and what had used one when it stopped the work.

mod account;
pub mod answer;
pub mod pace;
pub mod runs;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::billing::{Bill, Metered};
use super::cost::{self, Share, Trend, rounded};
use super::disclosure::Disclosed;
use super::{SCHEMA_VERSION, usage};
use crate::judge::change::Change;
use crate::logs::records::notes::{ALL_USED, LIMITS, SPEND_LIMIT, UNNAMED_LIMIT};
use account::{Account, BLOCK, LimitNote, SLACK_MS, Window, time};
use answer::Answer;

#[derive(Debug, Default, Serialize)]
pub struct Limits {
    pub schema_version: u32,
    pub timezone: &'static str,
    pub unpriced_models: Vec<String>,
    /// One for each account.
    pub allowances: Vec<Answer>,
    pub changes: Vec<AccountChange>,
    pub cost: Trend,
    pub blocks: Vec<LimitWindow>,
    pub weeks: Vec<LimitWindow>,
    pub months: Vec<LimitWindow>,
    pub hits: Vec<LimitHit>,
    pub stops: Vec<Stop>,
}

#[derive(Debug, Serialize)]
pub struct AccountChange {
    pub agent: &'static str,
    #[serde(flatten)]
    pub change: Change,
}

/// Each retry is refused again, so the refusals of one limit in one window are one stop.
#[derive(Debug, Serialize)]
pub struct Stop {
    /// Its place among the hits.
    pub first_hit: usize,
    pub hits: usize,
}

/// A block, a week or 30 days, of one person on one agent.
#[derive(Debug, Serialize)]
pub struct LimitWindow {
    pub agent: String,
    /// Only in a team.
    pub member: Option<String>,
    pub plan: Option<String>,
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
    pub by_session: Vec<Share>,
}

/// A request that a limit refused, or a logged limit that reached 100% with no work after it.
#[derive(Debug, Serialize)]
pub struct LimitHit {
    pub timestamp: DateTime<Utc>,
    pub agent: String,
    pub member: Option<String>,
    pub limit: String,
    pub is_refusal: bool,
    /// The start of its window. `None` if that is not known.
    pub since: Option<DateTime<Utc>>,
    /// Only where that is logged.
    pub resets_at: Option<DateTime<Utc>>,
    /// From then until the hit.
    pub used: Used,
}

pub fn analyse(data: &Disclosed) -> Result<Limits> {
    let (known, zone) = (data.with_history()?, data.window.zone);
    let mut limits = Limits {
        schema_version: SCHEMA_VERSION,
        timezone: zone.name(),
        unpriced_models: usage::unpriced_models(&data.engine)?,
        cost: cost::trend(data, None)?,
        ..Limits::default()
    };
    for account in Account::all(&known)? {
        let (answer, changes) = answer::of(&account, &known, data.window.first);
        let agent = answer.agent;
        limits.allowances.push(answer);
        limits.changes.extend(
            changes
                .into_iter()
                .map(|change| AccountChange { agent, change }),
        );
        let windows = [0, 1, 2].map(|kind| account.windows(kind, zone));
        let mut hits = hits(&account, &windows);
        hits.retain(|(note, _)| data.window.contains(note.day));
        let lists = [&mut limits.blocks, &mut limits.weeks, &mut limits.months];
        for (all, windows) in lists.into_iter().zip(&windows) {
            let is_shown = |window: &&Window| {
                let worked = window
                    .responses
                    .iter()
                    .map(|&own| account.responses[own].1.usage.day);
                let read = window.notes.iter().map(|note| note.day);
                worked.chain(read).any(|day| data.window.contains(day))
            };
            all.extend(windows.iter().filter(is_shown).map(|window| LimitWindow {
                agent: agent.into(),
                member: account.member.clone(),
                plan: window.plan().map(|plan| plan.to_string()),
                start: time(window.times.start),
                end: time(window.times.end),
                is_logged: !window.notes.is_empty(),
                used_share: window.fullest.map(|size| size as f64 / ALL_USED as f64),
                hits: hits.iter().filter(|(note, _)| window.has(note)).count(),
                used: used(&account, Some(window), i64::MAX),
            }));
        }
        limits.hits.extend(hits.into_iter().map(|(_, hit)| hit));
    }
    for all in [&mut limits.blocks, &mut limits.weeks, &mut limits.months] {
        all.sort_by_key(|span| span.start);
    }
    limits.hits.sort_by_key(|hit| hit.timestamp);
    for (first_hit, hit) in limits
        .hits
        .iter()
        .enumerate()
        .filter(|(_, hit)| hit.is_refusal)
    {
        let mut stops = limits.stops.iter_mut();
        match stops.rfind(|stop| is_same_stop(&limits.hits[stop.first_hit], hit)) {
            Some(stop) => stop.hits += 1,
            None => limits.stops.push(Stop { first_hit, hits: 1 }),
        }
    }
    Ok(limits)
}

fn is_same_stop(a: &LimitHit, b: &LimitHit) -> bool {
    (&a.agent, &a.member, &a.limit, a.since) == (&b.agent, &b.member, &b.limit, b.since)
        && (a.since.is_some() || a.timestamp.date_naive() == b.timestamp.date_naive())
}

/// `windows` are those of each kind of limit.
fn hits<'a>(account: &'a Account, windows: &[Vec<Window<'a>>]) -> Vec<(&'a LimitNote, LimitHit)> {
    let all = || {
        (0..)
            .zip(windows)
            .flat_map(|(kind, own)| own.iter().map(move |window| (kind, window)))
    };
    let refusals = account
        .notes
        .iter()
        .filter(|note| note.is_refusal)
        .map(|note| {
            let at = note.timestamp.0;
            // Of the session's own windows the fullest, and else the one that the limit's name or wait gives.
            let evidence = |(kind, window): &(usize, &Window)| {
                let earlier = window.notes.iter().filter(|own| own.timestamp.0 <= at);
                let read = earlier
                    .filter(|own| own.session_id == note.session_id)
                    .map(|own| own.size)
                    .max();
                let is_stated = window.notes.iter().any(|own| std::ptr::eq(*own, note));
                (
                    is_stated,
                    Some(*kind) == note.kind(),
                    read,
                    window.fullest,
                    *kind == BLOCK,
                )
            };
            let open = all().filter(|(_, window)| window.times.contains(&at));
            // A cap on spending is of no window that the log names.
            let is_unstated = note.wait_ms.is_none() && *note.name != *SPEND_LIMIT;
            let is_of_it = |(kind, window): &(usize, &Window)| match note.kind() {
                Some(own) => own == *kind,
                None => is_unstated && (*kind == BLOCK || window.fullest.is_some()),
            };
            (note, open.filter(is_of_it).max_by_key(evidence))
        });
    let mut hits = Vec::from_iter(refusals);
    // At 100% a person may work on with credits, and older logs hold no refusal.
    for own @ (_, window) in all() {
        let last = window
            .responses
            .last()
            .map(|&own| account.responses[own].0.timestamp.0);
        let is_told = hits
            .iter()
            .any(|(_, of)| of.is_some_and(|(_, told)| std::ptr::eq(told, window)));
        let full = window.notes.iter().find(|note| note.size >= ALL_USED);
        let full = full.filter(|note| !is_told && last <= Some(note.timestamp.0 + SLACK_MS));
        hits.extend(full.map(|note| (*note, Some(own))));
    }
    let describe = |(note, place): (&'a LimitNote, Option<(usize, &Window)>)| {
        let window = place.map(|(_, window)| window);
        let logged = place.filter(|(_, window)| !window.notes.is_empty());
        let named = logged
            .filter(|_| *note.name == *UNNAMED_LIMIT)
            .map(|(kind, _)| LIMITS[kind].0);
        let hit = LimitHit {
            timestamp: time(note.timestamp.0),
            agent: account.agent.id().into(),
            member: account.member.clone(),
            limit: named.unwrap_or(&note.name).into(),
            is_refusal: note.is_refusal,
            since: window.map(|window| time(window.times.start)),
            resets_at: note
                .resets_at()
                .or(logged.and_then(|(_, own)| own.notes[0].resets_at()))
                .map(time),
            used: used(account, window, note.timestamp.0),
        };
        (note, hit)
    };
    hits.into_iter().map(describe).collect()
}

fn used(account: &Account, window: Option<&Window>, until: i64) -> Used {
    let own = window.map_or(&[][..], |window| &window.responses).iter();
    let own = own
        .map(|&index| &account.responses[index])
        .filter(|(moment, _)| moment.timestamp.0 <= until);
    let bills = own.clone().map(|(_, bill)| bill);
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
        by_session: Share::ranked(
            own.map(|(moment, bill)| (&*moment.session_id, bill.usage.cost_usd)),
        ),
    }
}
