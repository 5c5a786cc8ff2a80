//! Did the limit shrink? One account's answer, as a view of its allowance's changes.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use serde::Serialize;

use super::account::Account;
use super::runs;
use crate::judge::allowance::{self, Bounds, Measure};
use crate::judge::change::{Change, Class};
use crate::judge::judgement::{Asked, Judgement};
use crate::judge::series::cells::UNKNOWN;
use crate::judge::series::samples::WEEK;
use crate::judge::stats::FEWEST_DAYS;
use crate::logs::records::notes::LIMITS;
use crate::store::load::Dataset;

/// A fall that ended with its model is still the answer for this long, since nothing showed a recovery.
const REMEMBERED: Days = Days::new(28);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Fell,
    DidNotFall,
    CannotTell,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    /// A filter hides some of the work.
    AllWork,
    Readings,
    Days,
    /// The latest days are low, and too few to be sure.
    LaterDays,
    /// The days lie too far apart for a fall to show.
    Steadiness,
    /// It fell, and something else may be why.
    Cause,
}

#[derive(Debug, Serialize)]
pub struct Answer {
    pub agent: &'static str,
    pub member: Option<String>,
    pub answer: Finding,
    pub missing: Option<Missing>,
    pub days_needed: usize,
    /// Among `levels`: the latest work's in each kind of window, and that of the plan or model before it.
    pub present: Vec<usize>,
    pub former: Option<usize>,
    /// Of the latest days' rise, what this machine's work does not account for.
    pub unseen_share: Option<f64>,
    pub has_several_accounts: bool,
    pub levels: Vec<Level>,
}

/// What 100% bought on one plan and model, between two changes.
#[derive(Debug, Serialize)]
pub struct Level {
    pub part: &'static str,
    pub plan: Option<String>,
    pub model: String,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub days: usize,
    pub usd: f64,
    #[serde(flatten)]
    pub bounds: Bounds,
}

/// `known` is all that is judged. Changes that had ended before `shown_from` are left out.
pub fn of(
    account: &Account,
    known: &Dataset,
    shown_from: Option<NaiveDate>,
) -> (Answer, Vec<Change>) {
    let (mut allowance, has_several_accounts) = runs::of_account(account);
    allowance.days.retain(|_| !known.filter.is_set());
    let samples = allowance.samples(NaiveDate::MAX);
    let judgement = allowance.judge(
        &samples,
        Asked {
            split: None,
            shown_from,
        },
    );
    let changes = &judgement.changes;
    let mut stretches = BTreeMap::<_, Vec<&Measure>>::new();
    for own in &allowance.days {
        let steps = changes
            .iter()
            .filter(|change| change.part == Some(own.meter.fraction().part));
        let steps = steps
            .flat_map(|change| [Some(change.since), change.recovered_on])
            .flatten();
        let last_step = steps.filter(|day| *day <= own.day).max();
        stretches
            .entry((&own.meter, last_step))
            .or_default()
            .push(own);
    }
    let mut stretches = Vec::from_iter(stretches.into_values());
    stretches.sort_by_key(|days| (days[days.len() - 1].day, days[0].day));
    let levels = Vec::from_iter(stretches.iter().map(|days| level(days, &judgement)));

    let recent = samples.days.iter().rev().take(WEEK).next_back().copied();
    let is_recent = |day: NaiveDate| Some(day) >= recent;
    let present = Vec::from_iter((0..LIMITS.len()).filter_map(|part| {
        let points = |place: usize| {
            let own = stretches[place]
                .iter()
                .rev()
                .filter(|own| is_recent(own.day));
            own.map(|own| own.draw.points as i64).sum::<i64>()
        };
        let own = (0..levels.len())
            .filter(|&place| stretches[place][0].meter.part == part && points(place) > 0);
        // Work that began after the rest had ended is the present, however little there is of it.
        let is_over = |place: &usize| {
            own.clone()
                .any(|other| levels[other].first_day > levels[*place].last_day)
        };
        own.clone()
            .filter(|place| !is_over(place))
            .max_by_key(|&place| points(place))
    }));
    let now = present
        .first()
        .map(|&place| (&levels[place], &stretches[place]));
    let former = now
        .filter(|_| !has_several_accounts)
        .and_then(|(now, days)| {
            let is_before = |own: &Level| {
                own.part == now.part
                    && own.first_day < now.first_day
                    && own.last_day <= now.first_day
            };
            levels
                .iter()
                .rposition(is_before)
                .filter(|&place| stretches[place][0].meter != days[0].meter)
        });
    let days_needed = (2 * FEWEST_DAYS).saturating_sub(now.map_or(0, |(now, _)| now.days));
    let remembered = recent
        .and_then(|day| day.checked_sub_days(REMEMBERED))
        .unwrap_or_default();
    let falls = changes
        .iter()
        .filter(|own| own.is_worse && own.recovered_on.is_none() && own.lasted_until(remembered));
    let mut bounds = present.iter().map(|&place| &levels[place].bounds);
    let missing = match () {
        _ if falls.clone().any(|fall| fall.class == Class::ModelSide) => None,
        _ if known.filter.is_set() => Some(Missing::AllWork),
        _ if falls.clone().next().is_some() => Some(Missing::Cause),
        _ if !account
            .notes
            .iter()
            .any(|note| note.plan.is_some() && is_recent(note.day))
            && now.is_none() =>
        {
            Some(Missing::Readings)
        }
        _ if days_needed > 0 => Some(Missing::Days),
        _ if bounds.clone().any(|own| own.dip.is_some()) => Some(Missing::LaterDays),
        _ if bounds.any(|own| own.rules_out_a_fall) => None,
        _ => Some(Missing::Steadiness),
    };
    let answer = Answer {
        agent: account.agent.id(),
        member: account.member.clone(),
        answer: match missing {
            Some(_) => Finding::CannotTell,
            None if falls.count() > 0 => Finding::Fell,
            None => Finding::DidNotFall,
        },
        missing,
        days_needed,
        unseen_share: now
            .filter(|(now, _)| now.days >= FEWEST_DAYS)
            .map(|(_, days)| {
                let seen = allowance::seen_shares(days.iter().rev().take(WEEK).copied());
                (1.0 - seen[0].max(seen[1])).max(0.0)
            }),
        present,
        former,
        has_several_accounts,
        levels,
    };
    (answer, judgement.changes)
}

fn level(days: &[&Measure], judgement: &Judgement) -> Level {
    let meter = &days[0].meter;
    Level {
        part: meter.fraction().part,
        plan: Some(meter.plan.clone()).filter(|plan| plan != UNKNOWN),
        model: meter.model.clone(),
        first_day: days[0].day,
        last_day: days[days.len() - 1].day,
        days: days.len(),
        usd: allowance::sum(days.iter().map(|own| own.draw)).allowance(),
        bounds: Bounds::of(days, judgement),
    }
}
