//! Each signal day by day, as its chart shows it. A day has one value, whatever changes the signal has.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use super::findings::{self, Finding, Metric};
use super::naming::Naming;
use crate::judge::assessment::Assessment;
use crate::judge::result::{Caveat, Change};
use crate::judge::track::{Entry, Track};
use crate::judge::work::{Cell, UNKNOWN};
use crate::signals::{self, Definition};

/// A signal, or one of its parts, in everyone's work or in one person's.
#[derive(Debug)]
pub struct SignalDays {
    pub signal: &'static Definition,
    pub part: Option<&'static str>,
    pub member: Option<String>,
    /// The smallest relative change that would have shown. `None` if the days cannot tell.
    pub could_have_shown: Option<f64>,
    pub days: Vec<SignalDay>,
}

#[derive(Debug)]
pub struct SignalDay {
    pub day: NaiveDate,
    pub value: f64,
    /// The denominator of `value`.
    pub sample: f64,
    /// Those that most of the sample is of.
    pub model: String,
    pub cli_version: String,
}

/// What the tables at the split are of.
pub(super) struct AtSplit<'a> {
    pub metrics: &'a [Metric],
    pub findings: &'a [Finding],
    pub member: Option<&'a String>,
}

/// In a team, a signal that changed for someone is of that person's work.
pub(super) fn all(assessment: &Assessment, tables: &AtSplit, naming: &Naming) -> Vec<SignalDays> {
    let mut all = Vec::new();
    for (signal, metric) in signals::metrics().zip(tables.metrics) {
        if matches!(metric.caveat, Some(Caveat::NotLogged | Caveat::NotEnglish)) {
            continue;
        }
        let has_finding = tables.findings.iter().any(|of| of.metric == signal.id);
        for track in assessment.causes.track(signal.id).clone().parts() {
            let is_own = |of: &&Change| (of.signal, of.part) == (signal.id, track.part);
            let changes = || assessment.changes.iter().filter(is_own);
            let mut members = BTreeSet::from_iter(changes().map(|of| of.member.as_ref()));
            if members.is_empty() {
                members.insert(tables.member.filter(|_| has_finding));
            }
            for member in members {
                let own = track.keeping(|of| member.is_none_or(|name| *name == of.cell.member));
                let changed = changes().filter(|of| of.member.as_ref() == member);
                let models = Vec::from_iter(changed.filter_map(|of| of.model.as_deref()));
                let size = assessment.detectable_in(&own);
                all.push(SignalDays {
                    signal,
                    part: track.part,
                    member: member.map(|name| naming.member(name)),
                    could_have_shown: findings::within_reach(signal, size, metric.overall),
                    days: days(&own, &assessment.causes.samples.days, &models),
                });
            }
        }
    }
    all.retain(|of| !of.days.is_empty());
    all
}

/// A signal that is compared within one model is of one each day: the first of `preferred` that was used, or else the main one.
fn days(track: &Track, calendar: &[NaiveDate], preferred: &[&str]) -> Vec<SignalDay> {
    let signal = track.signal;
    let of_day = |entries: &[Entry]| {
        let mut own = Vec::from_iter(entries);
        if signal.is_by_model {
            let is_used = |model: &&&str| {
                own.iter()
                    .any(|of| of.count.exposure > 0.0 && of.sample.cell.model == **model)
            };
            let changed = preferred.iter().find(is_used);
            let model = changed.map_or_else(|| main(&own, |of| &of.model), |of| of.to_string());
            own.retain(|of| of.sample.cell.model == model);
        }
        let events: f64 = own.iter().map(|of| of.count.events).sum();
        let exposure: f64 = own.iter().map(|of| of.count.exposure).sum();
        (exposure > 0.0).then_some(SignalDay {
            day: *calendar.get(entries[0].count.day)?,
            value: signal.scaled(events / exposure),
            sample: (exposure * signal.grain).round(),
            model: main(&own, |of| &of.model),
            cli_version: main(&own, |of| &of.cli_version),
        })
    };
    let by_day = track.entries.chunk_by(|a, b| a.count.day == b.count.day);
    by_day.filter_map(of_day).collect()
}

/// The known label with the largest sample.
fn main(entries: &[&Entry], label: fn(&Cell) -> &String) -> String {
    let mut sizes = BTreeMap::<&str, f64>::new();
    for entry in entries.iter().filter(|of| of.count.exposure > 0.0) {
        *sizes.entry(label(entry.sample.cell)).or_default() += entry.count.exposure;
    }
    let known = sizes.into_iter().filter(|of| of.0 != UNKNOWN);
    let largest = known.max_by(|a, b| a.1.total_cmp(&b.1));
    largest.map_or(UNKNOWN, |of| of.0).to_owned()
}
