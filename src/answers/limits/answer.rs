//! Did the limit shrink? One account's answer, as a view of its allowance's changes.

use chrono::{Days, NaiveDate};
use serde::Serialize;

use super::account::Account;
use super::runs;
use crate::judge::allowance::{self, Measure};
use crate::judge::change::{Change, Class};
use crate::judge::judgement::Asked;
use crate::judge::series::cells::UNKNOWN;
use crate::judge::series::samples::WEEK;
use crate::judge::stats::FEWEST_DAYS;
use crate::signals::ALLOWANCE;
use crate::store::load::Dataset;

/// "It did not fall" rules out a fall of this much.
const RULES_OUT: f64 = 0.3;
/// The present is the work of these last days.
const LATEST: Days = Days::new(14);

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
    /// The largest fall that the days of the `present` level leave room for.
    pub largest_fall: Option<f64>,
    pub days_needed: usize,
    /// Among `levels`: the latest work's, and that of the plan or model before it.
    pub present: Option<usize>,
    pub former: Option<usize>,
    /// Of the latest days' rise, what this machine's work does not account for.
    pub unseen_share: Option<f64>,
    pub has_several_accounts: bool,
    pub levels: Vec<Level>,
}

/// What 100% bought on one plan and model.
#[derive(Debug, Serialize)]
pub struct Level {
    pub part: &'static str,
    pub plan: Option<String>,
    pub model: String,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub days: usize,
    pub points: f64,
    pub usd: f64,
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
    let mut days = Vec::from_iter(&allowance.days);
    days.sort_by_key(|own| &own.meter);
    let mut meters = Vec::from_iter(days.chunk_by(|a, b| a.meter == b.meter));
    meters.sort_by_key(|days| (days[days.len() - 1].day, days[0].day));
    let levels = Vec::from_iter(meters.iter().copied().map(level));

    let recent = samples
        .days
        .last()
        .and_then(|day| day.checked_sub_days(LATEST));
    // The work of the last few days, and of its windows the one that shows most.
    let last_days = &samples.days[samples.days.len().saturating_sub(FEWEST_DAYS)..];
    let weight = |place: &usize| {
        let own = meters[*place]
            .iter()
            .filter(|own| last_days.contains(&own.day));
        (own.map(|own| own.draw.points as i64).sum::<i64>(), *place)
    };
    let present = (0..meters.len())
        .filter(|place| Some(levels[*place].last_day) > recent)
        .max_by_key(weight);
    let former = present.filter(|_| !has_several_accounts).and_then(|now| {
        let (now, is_older) = (&levels[now], |own: &Level| {
            own.first_day < levels[now].first_day
        });
        levels
            .iter()
            .rposition(|own| own.part == now.part && is_older(own) && own.last_day <= now.first_day)
    });
    let largest_fall = present.and_then(|now| allowance::largest_fall(&judgement, meters[now]));
    let days_needed = (2 * FEWEST_DAYS).saturating_sub(present.map_or(0, |now| levels[now].days));
    let falls = Vec::from_iter(
        judgement
            .changes
            .iter()
            .filter(|own| own.is_standing_for_worse()),
    );
    let has_recovered = judgement
        .changes
        .iter()
        .any(|own| own.is_worse && own.recovered_on.is_some());
    let (answer, missing) = match () {
        _ if falls.iter().any(|fall| fall.class == Class::ModelSide) => (Finding::Fell, None),
        _ if known.filter.is_set() => (Finding::CannotTell, Some(Missing::AllWork)),
        _ if !falls.is_empty() => (Finding::CannotTell, Some(Missing::Cause)),
        _ if account
            .notes
            .iter()
            .all(|note| note.plan.is_none() || Some(note.day) <= recent) =>
        {
            (Finding::CannotTell, Some(Missing::Readings))
        }
        _ if days_needed > 0 => (Finding::CannotTell, Some(Missing::Days)),
        _ if has_recovered || largest_fall.is_some_and(|fall| fall <= RULES_OUT) => {
            (Finding::DidNotFall, None)
        }
        _ => (Finding::CannotTell, Some(Missing::Steadiness)),
    };
    let unseen_share = present
        .filter(|now| levels[*now].days >= FEWEST_DAYS)
        .map(|now| {
            let latest = meters[now].iter().rev().take(WEEK);
            let seen = allowance::seen_shares(latest.copied());
            (1.0 - seen[0].max(seen[1])).max(0.0)
        });
    let answer = Answer {
        agent: account.agent.id(),
        member: account.member.clone(),
        answer,
        missing,
        largest_fall,
        days_needed,
        present,
        former,
        unseen_share,
        has_several_accounts,
        levels,
    };
    (answer, judgement.changes)
}

fn level(days: &[&Measure]) -> Level {
    let meter = &days[0].meter;
    let total = allowance::sum(days.iter().map(|own| own.draw));
    Level {
        part: ALLOWANCE.fractions[meter.part].part,
        plan: Some(meter.plan.clone()).filter(|plan| plan != UNKNOWN),
        model: meter.model.clone(),
        first_day: days[0].day,
        last_day: days[days.len() - 1].day,
        days: days.len(),
        points: total.points,
        usd: total.allowance(),
    }
}
