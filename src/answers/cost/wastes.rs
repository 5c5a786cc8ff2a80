//! What is plainly wrong in the latest month. None of it needs a baseline.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::month::{MonthlyBill, Toll, month_to};
use super::spent::Spent;
use crate::answers::billing::NoteRow;
use crate::answers::setup;
use crate::base::ranking::heaviest;
use crate::judge::series::samples::Samples;
use crate::judge::stats::FEWEST_DAYS;
use crate::logs::link::NO_CACHING;
use crate::logs::records::notes::NoteKind;
use crate::signals::THINKING_SHARE;
use crate::store::load::Dataset;

/// Less than these in a month is not worth changing a habit for.
const LEAST_SHARE: f64 = 0.1;
const LEAST_USD: f64 = 5.0;
const LEAST_MINUTES: f64 = 20.0;
/// Models that may think do so on a tenth of responses or more, so this many without is no chance.
const UNTHINKING_RESPONSES: f64 = 100.0;
/// Fewer responses of another model are a stray fallback or two.
const SUBSTITUTED_RESPONSES: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WasteKind {
    NoThinking,
    /// Another model than the chosen one answered.
    OtherModel,
    NoCaching,
    CacheMisses,
    /// Pauses outlast a five-minute cache.
    ShortCache,
    ExpiredCache,
    LongContexts,
    FastMode,
    SlowHook,
    LimitStops,
}

#[derive(Debug, Serialize)]
pub struct Waste {
    pub kind: WasteKind,
    /// Over what the same work would have taken without it.
    #[serde(flatten)]
    pub toll: Toll,
    /// The share of the month's spending that its requests took.
    pub share: Option<f64>,
    /// Of responses, of a hook's runs, or of days with a stop.
    pub count: i64,
    /// Models, a hook, or the commonest reason for a cache miss.
    pub names: Vec<String>,
}

fn waste(kind: WasteKind, count: i64, names: Vec<String>) -> Waste {
    Waste {
        kind,
        toll: Toll::default(),
        share: None,
        count,
        names,
    }
}

pub fn all(bill: Option<&MonthlyBill>, dataset: &Dataset, samples: &Samples) -> Result<Vec<Waste>> {
    let mut all = Vec::from_iter(no_thinking(samples).into_iter().chain(other_model(samples)));
    let Some(bill) = bill else {
        return Ok(all);
    };
    all.extend(of_spending(bill));
    let mut notes: Vec<NoteRow> = dataset.engine.rows("notes")?;
    notes.retain(|note| note.day >= bill.month.first_day);
    let stops = notes.iter().filter(|note| note.is(NoteKind::LimitHit));
    let stopped_days = BTreeSet::from_iter(stops.map(|note| note.day)).len() as i64;
    all.extend((stopped_days > 1).then(|| waste(WasteKind::LimitStops, stopped_days, Vec::new())));
    if let Some((name, runs, minutes)) = setup::slowest_hook(notes, bill.recent_from)
        && bill.per_month(minutes) >= LEAST_MINUTES
    {
        let mut slow = waste(WasteKind::SlowHook, runs, vec![name]);
        slow.toll.minutes_per_month = Some(bill.per_month(minutes));
        all.push(slow);
    }
    Ok(all)
}

fn of_spending(bill: &MonthlyBill) -> Vec<Waste> {
    let priced = |kind, is_of_it: &dyn Fn(&Spent) -> bool, lost: &dyn Fn(&Spent) -> f64| {
        let rows = bill.rows.iter().filter(|row| is_of_it(row));
        let usd: f64 = rows.clone().map(lost).sum();
        let goes_on = rows.clone().any(|row| row.usage().day >= bill.recent_from);
        let is_large = usd >= LEAST_SHARE * bill.month.usd && bill.per_month(usd) >= LEAST_USD;
        let responses = rows.clone().map(|row| row.usage().responses).sum();
        let mut own = waste(kind, responses, Vec::new());
        own.toll.usd_per_month = Some(bill.per_month(usd));
        own.share = Some(rows.clone().map(Spent::usd).sum::<f64>() / bill.month.usd);
        if kind == WasteKind::CacheMisses {
            let reasons = heaviest(rows.map(|row| (&*row.why.miss, lost(row))));
            own.names
                .extend(reasons.first().map(|(reason, _)| reason.to_string()));
        }
        (goes_on && is_large).then_some(own)
    };
    let missed = |row: &Spent| row.bill.cache_miss_usd();
    let is_uncached = |row: &Spent| *row.why.miss == *NO_CACHING;
    let is_miss = |row: &Spent| row.is_unexplained_miss();
    let has_short_writes = bill.on_main_thread(|row| {
        let usage = row.usage();
        (usage.cache_write_tokens - 2 * usage.cache_write_1h_tokens) as f64
            * f64::from(usage.day == bill.month.last_day)
    }) > 0.0;
    let pauses = match has_short_writes && bill.short_cache_usd() > 0.0 {
        true => WasteKind::ShortCache,
        false => WasteKind::ExpiredCache,
    };
    let shorter = bill.rows.iter().filter(|row| !row.why.is_past_200k);
    let shorter_usd = shorter.clone().map(Spent::usd).sum::<f64>()
        / shorter.map(|row| row.usage().responses as f64).sum::<f64>();
    let over_shorter = |row: &Spent| row.usd() - shorter_usd * row.usage().responses as f64;
    let over_standard = |row: &Spent| row.usd() - row.as_billed().standard_usd;
    let is_after_pause = |row: &Spent| row.has_expired() && !row.usage().is_subagent;
    let is_long = |row: &Spent| row.why.is_past_200k;
    let found = [
        priced(WasteKind::NoCaching, &is_uncached, &missed),
        priced(WasteKind::CacheMisses, &is_miss, &missed),
        priced(pauses, &is_after_pause, &missed),
        priced(WasteKind::LongContexts, &is_long, &over_shorter),
        priced(WasteKind::FastMode, &|row| row.why.is_fast, &over_standard),
    ];
    found.into_iter().flatten().collect()
}

/// The run of days, up to the last, on which no response had any thinking.
fn no_thinking(samples: &Samples) -> Option<Waste> {
    let all = samples.of(THINKING_SHARE).iter();
    let thoughts = all.clone().filter(|own| own.events > 0.0);
    let last_thought = thoughts.map(|own| own.day).max();
    let since = all.filter(|own| Some(own.day) > last_thought && own.exposure > 0.0);
    let days = BTreeSet::from_iter(since.clone().map(|own| own.day)).len();
    let models = heaviest(since.map(|own| (&own.cell.model, own.exposure)));
    let responses: f64 = models.iter().map(|(_, responses)| responses).sum();
    let names = models.into_iter().map(|(model, _)| model.clone()).collect();
    (days >= FEWEST_DAYS && responses >= UNTHINKING_RESPONSES)
        .then(|| waste(WasteKind::NoThinking, responses as i64, names))
}

fn other_model(samples: &Samples) -> Option<Waste> {
    let first_day = month_to(*samples.days.last()?);
    let cells = samples.cells.iter().filter(|cell| cell.day >= first_day);
    let mut models =
        heaviest(cells.filter_map(|cell| Some((&cell.model, cell.substituted_responses? as f64))));
    models.retain(|(_, responses)| *responses > 0.0);
    let responses: f64 = models.iter().map(|(_, responses)| responses).sum();
    let names = models.into_iter().map(|(model, _)| model.clone()).collect();
    (responses >= SUBSTITUTED_RESPONSES)
        .then(|| waste(WasteKind::OtherModel, responses as i64, names))
}
