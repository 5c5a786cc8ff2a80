//! Each signal day by day, as its chart shows it. A day has one value, whatever changes the signal has.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use chrono::NaiveDate;
use serde::Serialize;

use crate::base::ranking::heaviest;
use crate::judge::change::{Caveat, Change};
use crate::judge::judgement::Judgement;
use crate::judge::review::metrics::Metric;
use crate::judge::series::cells::{Cell, UNKNOWN};
use crate::judge::series::track::{Entry, Track};
use crate::judge::stats::median;
use crate::signals::Definition;

/// A day is thin with under this share of the median day's sample.
const THIN: f64 = 0.2;

/// A signal, or one of its parts, in everyone's work or in one person's.
pub struct SignalDays {
    pub signal: &'static Definition,
    pub part: Option<&'static str>,
    pub member: Option<String>,
    /// The date of the one change that these days are of, where each has its own.
    pub only_of: Option<NaiveDate>,
    /// The smallest relative change that would have shown. `None` if the days cannot tell.
    pub could_have_shown: Option<f64>,
    pub median_sample: f64,
    pub days: Vec<SignalDay>,
}

#[derive(Serialize)]
pub struct SignalDay {
    pub day: NaiveDate,
    pub value: f64,
    /// The denominator of `value`.
    pub sample: f64,
    pub is_thin: bool,
    /// Those that most of the sample is of.
    pub model: String,
    pub cli_version: String,
}

/// In a team, a signal that changed for someone is of that person's work. One that changed also
/// has the days before `first_day` that its changes compare.
pub fn all(judgement: &Judgement, metrics: &[Metric], first_day: NaiveDate) -> Vec<SignalDays> {
    let (mut all, causes) = (Vec::new(), &judgement.causes);
    let is_measured =
        |metric: &&Metric| !matches!(metric.caveat, Some(Caveat::NotLogged | Caveat::NotEnglish));
    for metric in metrics.iter().filter(is_measured) {
        all.extend(of_signal(
            judgement,
            causes.track(metric.id).signal,
            metric.overall,
            first_day,
        ));
    }
    // Each change of manner is of other habits, so it has days of its own.
    for change in judgement
        .changes
        .iter()
        .filter(|change| change.is_of_style())
    {
        let own = of_track(
            &causes.track_of(change),
            &[change],
            &causes.samples.days,
            first_day,
        );
        all.extend(own.map(|days| SignalDays {
            only_of: Some(change.since),
            ..days
        }));
    }
    all
}

/// Of each part, and of each person who had a change in it. `level` is the signal's over all work.
pub fn of_signal(
    judgement: &Judgement,
    signal: &Definition,
    level: Option<f64>,
    first_day: NaiveDate,
) -> Vec<SignalDays> {
    let (mut all, causes) = (Vec::new(), &judgement.causes);
    for track in causes.track(signal.id).parts() {
        let changes = judgement.changes.iter();
        let changes =
            changes.filter(|change| (change.signal, change.part) == (signal.id, track.part));
        let mut members = BTreeSet::from_iter(changes.clone().map(|change| &change.member));
        members.extend(members.is_empty().then_some(&None));
        for member in members {
            let own = track.keeping(|sample| {
                member
                    .as_ref()
                    .is_none_or(|name| *name == sample.cell.member)
            });
            let changed = Vec::from_iter(changes.clone().filter(|change| change.member == *member));
            all.extend(
                of_track(&own, &changed, &causes.samples.days, first_day).map(|days| SignalDays {
                    could_have_shown: judgement.could_have_shown(&own, level),
                    ..days
                }),
            );
        }
    }
    all
}

/// `changed` are its changes, which are all one person's.
fn of_track(
    track: &Track,
    changed: &[&Change],
    calendar: &[NaiveDate],
    first_day: NaiveDate,
) -> Option<SignalDays> {
    let from = changed
        .iter()
        .map(|change| change.compared[0])
        .fold(first_day, Ord::min);
    let models = Vec::from_iter(changed.iter().filter_map(|change| change.model.as_deref()));
    let mut days = days(track, calendar, &models);
    days.retain(|own| own.day >= from);
    let median_sample = median(&Vec::from_iter(days.iter().map(|day| day.sample)))?;
    for day in &mut days {
        day.is_thin = day.sample < THIN * median_sample;
    }
    Some(SignalDays {
        signal: track.signal,
        part: track.part,
        member: changed.first().and_then(|change| change.member.clone()),
        only_of: None,
        could_have_shown: None,
        median_sample,
        days,
    })
}

/// A signal that is compared within one model is of one each day: the first of `preferred` that was used, or else the main one.
fn days(track: &Track, calendar: &[NaiveDate], preferred: &[&str]) -> Vec<SignalDay> {
    let signal = track.signal;
    let of_day = |entries: &[Entry]| {
        let mut own = Vec::from_iter(entries);
        if signal.is_by_model {
            let counted = || own.iter().filter(|entry| entry.count.exposure > 0.0);
            let changed = preferred
                .iter()
                .find(|model| counted().any(|entry| entry.sample.cell.model == **model));
            let model =
                changed.map_or_else(|| main(&own, |cell| &cell.model), |model| model.to_string());
            own.retain(|entry| entry.sample.cell.model == model);
        }
        let events: f64 = own.iter().map(|entry| entry.count.events).sum();
        let exposure: f64 = own.iter().map(|entry| entry.count.exposure).sum();
        (exposure > 0.0).then_some(SignalDay {
            day: *calendar.get(entries[0].count.day)?,
            value: signal.scaled(events / exposure),
            sample: (exposure * signal.grain).round(),
            is_thin: false,
            model: main(&own, |cell| &cell.model),
            cli_version: main(&own, |cell| &cell.cli_version),
        })
    };
    let by_day = track.entries.chunk_by(|a, b| a.count.day == b.count.day);
    by_day.filter_map(of_day).collect()
}

/// The known label with the largest sample. Of equal ones it is the last, which is the newer version.
fn main(entries: &[&Entry], label: fn(&Cell) -> &str) -> String {
    let sizes = entries
        .iter()
        .map(|entry| (label(entry.sample.cell), entry.count.exposure));
    let known = sizes.filter(|(name, size)| *name != UNKNOWN && *size > 0.0);
    let ranked = heaviest(known.map(|(name, size)| (Reverse(name), size)));
    ranked
        .first()
        .map_or(UNKNOWN, |(Reverse(name), _)| name)
        .to_owned()
}
