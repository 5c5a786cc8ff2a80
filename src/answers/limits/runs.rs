//! Cuts an account's work into runs: stretches of a turn, in which a limit's rise is this machine's doing.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use anyhow::Result;

use super::account::{Account, Window};
use crate::answers::billing::{Bill, Moment};
use crate::base::keys::{combine, key};
use crate::base::ranking::heaviest;
use crate::judge::allowance::{Allowance, Draw, Measure, Meter};
use crate::judge::stats::median;
use crate::logs::records::notes::{ALL_USED, HOUR_MS, LIMITS};
use crate::store::load::Dataset;

/// A pause ends a run if it is longer than this, and than twice the person's usual one.
const PAUSE_MS: f64 = 180_000.0;
/// With fewer responses than this inside turns, one that answers a prompt is a run, or there would be none.
const LEAST_IN_TURNS: f64 = 0.25;
/// A run is of a model that has this much of its cost.
const MAIN_SHARE: f64 = 0.9;

/// Of each account that has readings. A filter would hide work that drew on the limit.
pub fn measure(known: &Dataset) -> Result<Vec<Allowance>> {
    let has_readings = known
        .logs
        .as_ref()
        .is_some_and(|logs| logs.intake.has_limit_readings);
    if !has_readings || known.filter.is_set() {
        return Ok(Vec::new());
    }
    Ok(Account::all(known)?
        .iter()
        .map(|account| of_account(account).0)
        .collect())
}

/// With whether the readings are of several accounts.
pub fn of_account(account: &Account) -> (Allowance, bool) {
    let moments = || account.responses.iter().map(|(moment, _)| moment);
    let pauses = moments()
        .zip(moments().skip(1))
        .map(|(a, b)| (b.timestamp.0 - a.timestamp.0) as f64);
    let in_turns = moments().filter(|moment| !moment.opens_turn).count();
    let rule = Rule {
        pause_ms: PAUSE_MS.max(2.0 * median(&Vec::from_iter(pauses)).unwrap_or(0.0)) as i64,
        skips_prompts: in_turns as f64 >= LEAST_IN_TURNS * moments().count() as f64,
    };
    let (mut runs, mut mixed, mut has_several) = (Vec::new(), Vec::new(), false);
    for part in 0..LIMITS.len() {
        let mut spans = Vec::<(_, RangeInclusive<i64>)>::new();
        for window in account.windows(part, chrono_tz::UTC) {
            let own = rule.runs(account, &window, part);
            let (Some((first, _)), Some((last, _))) = (own.first(), own.last()) else {
                continue;
            };
            let meters = BTreeSet::from_iter(own.iter().map(|(_, run)| run.meter.clone()));
            // Two windows of one kind that are in use at once are two accounts'. Where their plan
            // and model are the same, nothing tells whose a later window is.
            for (other, span) in spans
                .iter()
                .filter(|(_, span)| span.end().min(last) - span.start().max(first) > HOUR_MS)
            {
                has_several = true;
                mixed.extend(
                    (!meters.is_disjoint(other))
                        .then(|| *span.start().min(first)..=*span.end().max(last)),
                );
            }
            spans.push((meters, *first..=*last));
            runs.extend(own);
        }
    }
    runs.retain(|(at, _)| !mixed.iter().any(|span| span.contains(at)));
    runs.sort_by_key(|(at, _)| *at);
    let work = account
        .responses
        .iter()
        .map(|(_, bill)| (bill.usage.day, &*bill.usage.model));
    let mut allowance = Allowance::new(
        (account.agent.id(), account.member.clone()),
        &Vec::from_iter(runs.into_iter().map(|(_, run)| run)),
        BTreeSet::from_iter(work).into_iter(),
    );
    allowance.spans_prompts = !rule.skips_prompts;
    (allowance, has_several)
}

struct Rule {
    pause_ms: i64,
    skips_prompts: bool,
}

/// A response, with how full the window was before it and after it.
struct Step<'a> {
    bill: &'a Bill<'a>,
    at: i64,
    opens_turn: bool,
    levels: [i64; 2],
    /// Nothing but the response lies between those two.
    is_clean: bool,
}

impl Rule {
    /// Each with the time of its end.
    fn runs(&self, account: &Account, window: &Window, part: usize) -> Vec<(i64, Measure)> {
        let Some(plan) = window.plan() else {
            return Vec::new();
        };
        let steps = self.steps(account, window);
        let (mut all, mut whole) = (Vec::<(i64, Measure)>::new(), Draw::default());
        let goes_on = |a: &Step, b: &Step| {
            a.is_clean && b.is_clean && !b.opens_turn && a.bill.usage.day == b.bill.usage.day
        };
        let mut level = None;
        for run in steps.chunk_by(goes_on) {
            let (first, last) = (&run[0], &run[run.len() - 1]);
            let bills = || run.iter().map(|step| step.bill);
            let usd: f64 = bills().map(|bill| bill.usage.cost_usd).sum();
            let read_usd = |bill: &Bill| bill.usage.cache_read_tokens as f64 * bill.rates()[3];
            let from = |level: i64| Draw {
                usd: [usd, usd - bills().map(read_usd).sum::<f64>()],
                points: (last.levels[1] - level) as f64 / 100.0,
            };
            // Until a run has begun, a reading may still be catching up.
            level = level.or(first.is_clean.then_some(first.levels[0]));
            if let Some(before) = level.filter(|before| *before < ALL_USED) {
                whole += from(before);
                level = Some(last.levels[1]);
            }
            let tariff = |bill: &Bill| {
                let rates = bill.rates().map(|rate| rate.to_bits() as i64);
                combine(&[combine(&rates), key(&bill.usage.service_tier)]) as u16
            };
            let costs =
                bills().map(|bill| ((&bill.usage.model, tariff(bill)), bill.usage.cost_usd));
            let ((model, tariff), most) = heaviest(costs)[0];
            if first.is_clean && most > MAIN_SHARE * usd {
                let (plan, model) = (plan.to_string(), model.to_string());
                let measure = Measure {
                    meter: Meter {
                        part,
                        plan,
                        model,
                        tariff,
                    },
                    day: first.bill.usage.day,
                    draw: from(first.levels[0]),
                    whole: std::mem::take(&mut whole),
                };
                all.push((last.at, measure));
            }
        }
        all
    }

    fn steps<'a>(&self, account: &'a Account, window: &Window) -> Vec<Step<'a>> {
        let readings = window.notes.iter().filter(|note| !note.is_refusal);
        let read_in = HashSet::<_>::from_iter(readings.clone().map(|note| &note.session_id));
        let is_metered = |(moment, bill): &(Moment, Bill)| {
            bill.price.is_some() && read_in.contains(&moment.session_id)
        };
        let (mut readings, mut level, mut steps) = (readings.peekable(), None, Vec::<Step>::new());
        let mut read_until = |end: i64| {
            while let Some(reading) = readings.next_if(|note| note.timestamp.0 < end) {
                // A parallel session's reading may be late.
                level = level.max(Some(reading.size));
            }
            level
        };
        let responses = window
            .responses
            .iter()
            .map(|&index| &account.responses[index]);
        let mut previous: Option<&(Moment, Bill)> = None;
        let mut responses = responses.peekable();
        while let Some(own @ (moment, bill)) = responses.next() {
            let (at, next) = (
                moment.timestamp.0,
                responses.peek().map_or(i64::MAX, |next| next.0.timestamp.0),
            );
            let (before, after) = (read_until(at), read_until(next.min(at + self.pause_ms)));
            let opens_turn = moment.opens_turn && !bill.usage.is_subagent;
            let is_clean = previous.replace(own).is_some_and(|earlier| {
                // A reading can lag by a response, and the first of a turn often misses the cache.
                let follows_dear = !steps.last().is_some_and(|step| step.is_clean)
                    && earlier.1.usage.cost_usd > 2.0 * bill.usage.cost_usd;
                is_metered(earlier)
                    && is_metered(own)
                    && at - earlier.0.timestamp.0 <= self.pause_ms
                    && !(follows_dear || (opens_turn && self.skips_prompts))
            });
            steps.extend(after.map(|after| Step {
                bill,
                at,
                opens_turn,
                levels: [before.unwrap_or(after), after],
                is_clean: is_clean && before.is_some_and(|before| before < ALL_USED),
            }));
        }
        steps
    }
}
