//! Real days in a random order have real noise and no drift, until a fault is planted in them.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;
use chrono::{Days, NaiveDate};
use polars::prelude::DataFrame;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::plant::{self, Fault};
use super::{Measure, Observation, Target, deal, is_close, tally};
use crate::agents;
use crate::columns::{column, keep_rows, values};
use crate::counts::Counting;
use crate::judge::result::{Change, Verdict};
use crate::judge::sessions::{self, Judgement};
use crate::judge::watch::{self, Watched};
use crate::load::{self, Request};
use crate::simulate::{DAYS, FIXED_LAST_DAY};
use crate::tables::engine::Engine;
use crate::tables::settings;
use crate::text::phrases::Phrases;

/// As many as a busy person has in 60 days.
const ACTIVE_DAYS: usize = 44;
/// The middle third, counted back from the last day.
const ONSETS: RangeInclusive<u64> = 20..=39;

const WARNING_DAYS: usize = 5;

/// A history's counts by session and day.
pub(crate) struct Counted {
    pub(super) rows: DataFrame,
    pub(super) days: Vec<NaiveDate>,
    /// The first day of each row's session.
    starts: Vec<NaiveDate>,
}

impl Counted {
    pub(crate) fn read(logs: &Path) -> Result<Self> {
        let mut request = Request::of_paths(vec![logs.to_owned()]);
        // Unnamed, a copy in another folder would be another person.
        request.origin.member = Some("one person".into());
        let dataset = load::load(&request, &())?;
        let rows = dataset.engine.table("measured_activity")?;
        let (sessions, days) = (
            values::<String>(&rows, "session_id")?,
            values::<NaiveDate>(&rows, "day")?,
        );
        let mut firsts = HashMap::new();
        for (session, &day) in sessions.iter().zip(&days) {
            let first = firsts.entry(session).or_insert(day);
            *first = day.min(*first);
        }
        Ok(Self {
            starts: sessions.iter().map(|session| firsts[session]).collect(),
            rows,
            days,
        })
    }

    /// `None` if there is nothing to plant.
    pub(super) fn with_fault(logs: &Path, fault: Fault, seed: u64) -> Result<Option<Self>> {
        if fault == Fault::Nothing {
            return Ok(None);
        }
        let folder = tempfile::tempdir()?;
        plant::copy(logs, folder.path(), fault, seed)?;
        Self::read(folder.path()).map(Some)
    }

    /// Each session moves whole, with the day that it started on.
    fn moved(
        &self,
        to: &HashMap<NaiveDate, NaiveDate>,
        keep: impl Fn(NaiveDate) -> bool,
    ) -> Result<DataFrame> {
        let place = |(day, start): (&NaiveDate, &NaiveDate)| {
            Some(*to.get(start)? + (*day - *start))
                .filter(|&day| day <= FIXED_LAST_DAY && keep(day))
        };
        let places: Vec<_> = self.days.iter().zip(&self.starts).map(place).collect();
        let mut rows = keep_rows(&self.rows, places.iter().map(Option::is_some))?;
        rows.with_column(column(
            "day",
            Vec::from_iter(places.into_iter().flatten()).iter(),
        )?)?;
        Ok(rows)
    }
}

pub(super) fn engine(rows: DataFrame, days: &BTreeSet<NaiveDate>) -> Result<Engine> {
    let request = Request::of_paths(Vec::new());
    let countings = [Counting::current(agents::DEFAULT, &Phrases::load(None)?)];
    let mut tables = settings::for_sessions(&request.window, request.scope, days, &countings)?;
    tables.push(("measured_activity", rows));
    Ok(Engine::new(tables))
}

/// `plain` is what `logs` hold as they are.
pub(crate) fn planted(
    logs: &Path,
    plain: &Counted,
    fault: Fault,
    seeds: std::ops::Range<u64>,
) -> Result<Vec<Measure>> {
    let faulty = Counted::with_fault(logs, fault, seeds.start)?;
    tally(seeds, |seed| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let moved = deal(&plain.starts, ACTIVE_DAYS, &mut random);
        let onset = FIXED_LAST_DAY - Days::new(random.random_range(ONSETS));
        let mut rows = plain.moved(&moved, |day| day < onset)?;
        rows.vstack_mut_owned(
            faulty
                .as_ref()
                .unwrap_or(plain)
                .moved(&moved, |day| day >= onset)?,
        )?;
        let days = (0..DAYS as u64)
            .map(|back| FIXED_LAST_DAY - Days::new(back))
            .collect();
        let tables = engine(rows, &days)?;
        let judged = sessions::judge(&tables, None, Request::of_paths(Vec::new()).scope)?;
        let first_changed = judged.timeline.days.iter().find(|&&day| day >= onset);
        let onset = first_changed.copied().unwrap_or(onset);
        let watched = watch::replay(&tables, NaiveDate::MAX, &[])?;
        Ok([
            observe(fault, &judged, onset),
            observe_alerts(fault, &watched, onset),
        ]
        .concat())
    })
}

fn observe(fault: Fault, judged: &Judgement, onset: NaiveDate) -> Vec<Observation> {
    let verdict = |target| {
        (
            "regression verdict",
            target,
            judged.outcome.verdict >= Verdict::SuspectedRegression,
        )
    };
    let worse = || judged.changes.iter().filter(|change| change.is_worse);
    let found = |signal: &str, target, dated| {
        let own = || worse().filter(|change| change.signal == signal);
        let is_dated = |change: &Change| is_close(change.since, onset);
        vec![
            ("found", Target::AtLeast(target), own().next().is_some()),
            ("dated within 3 days", dated, own().any(is_dated)),
        ]
    };
    match fault {
        Fault::Nothing => vec![
            verdict(Target::AtMost(0.02)),
            (
                "a change for the worse",
                Target::AtMost(0.06),
                worse().next().is_some(),
            ),
            (
                "INCONCLUSIVE",
                Target::None,
                judged.outcome.verdict == Verdict::Inconclusive,
            ),
        ],
        Fault::LessThinking => [
            found("thinking_share", 0.9, Target::AtLeast(0.75)),
            vec![verdict(Target::AtLeast(0.8))],
        ]
        .concat(),
        Fault::ShortCache => found("one_hour_cache_share", 0.9, Target::None),
        Fault::Slower => found("output_speed", 0.9, Target::None),
        Fault::Refusals => found("tool_failure_rate", 0.9, Target::None),
        Fault::CacheMisses => found("cache_miss_rate", 0.75, Target::None),
        Fault::Regression => vec![verdict(Target::AtLeast(0.95))],
        Fault::HalfRegression => vec![verdict(Target::AtLeast(0.8))],
    }
}

fn observe_alerts(fault: Fault, watched: &Watched, onset: NaiveDate) -> Vec<Observation> {
    let deadline = watched
        .days
        .range(onset..)
        .take(WARNING_DAYS)
        .last()
        .copied()
        .unwrap_or(onset);
    let is_raised = |signal: &str, by| {
        watched
            .alerts
            .iter()
            .any(|alert| alert.signal == signal && (onset..=by).contains(&alert.raised_on))
    };
    let soon = |signal, target| {
        (
            "alert within 5 active days",
            Target::AtLeast(target),
            is_raised(signal, deadline),
        )
    };
    vec![match fault {
        Fault::Nothing => (
            "any alert",
            Target::AtMost(0.08),
            !watched.alerts.is_empty(),
        ),
        Fault::LessThinking => soon("thinking_share", 0.7),
        Fault::ShortCache => soon("one_hour_cache_share", 0.9),
        Fault::Slower => soon("output_speed", 0.9),
        Fault::Refusals => soon("tool_failure_rate", 0.9),
        Fault::CacheMisses => (
            "alert by the end",
            Target::AtLeast(0.6),
            is_raised("cache_miss_rate", NaiveDate::MAX),
        ),
        Fault::Regression | Fault::HalfRegression => (
            "alert by the end",
            Target::None,
            watched.alerts.iter().any(|alert| alert.raised_on >= onset),
        ),
    }]
}
