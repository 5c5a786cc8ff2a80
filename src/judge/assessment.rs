//! The one judgement that every command is a view of: the changes, what could have shown, and the verdict.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::arrivals::Arrivals;
use super::cause::Causes;
use super::changes;
use super::noise_table::NoiseTable;
use super::result::{Change, State, Verdict};
use super::samples::Samples;
use super::subject::Subject;
use super::track::Track;
use super::verdict::{self, Conclusion};
use crate::judge::stats::regression::Regression;
use crate::signals::{self, Worse};

pub struct Assessment<'a> {
    pub causes: Causes<'a>,
    pub arrivals: Arrivals<'a>,
    /// What a report lists.
    pub changes: Vec<Change>,
    /// What `check` lists, in the order that it was raised. Each one that stands is among `changes`.
    pub alerts: Vec<Change>,
    /// For each signal, the smallest change for the worse that would show, as the size of a log ratio.
    pub detectable: BTreeMap<&'static str, f64>,
    pub days_needed: usize,
    pub outcome: Conclusion,
    /// What the verdict would be if no model's or person's work were searched alone.
    pub pooled_verdict: Verdict,
    given: Option<NaiveDate>,
}

impl<'a> Assessment<'a> {
    /// A `given` date is tested in place of searching for one.
    pub fn new(
        subject: &Subject,
        samples: &'a Samples<'a>,
        table: &NoiseTable,
        given: Option<NaiveDate>,
    ) -> Self {
        let causes = Causes::new(samples, table);
        let arrivals = Arrivals::new(samples, &causes.choices, subject.versions);
        let days_needed = subject.fewest_days.saturating_sub(samples.days.len());
        let mut all = changes::find(subject, &causes, &arrivals, given);
        all.retain(|_| days_needed == 0);
        let mut alerts = Vec::from_iter(all.iter().filter(|of| is_alert(of, &all)).cloned());
        alerts.sort_by_key(|alert| alert.raised_on);
        let is_listed = |change: &&Change| {
            let is_echo = change.signal == signals::HEALTH.id && change.same_evidence_as.is_some();
            !(change.is_early || is_echo || change.caveat.is_some())
                || (change.state == State::Standing && is_alert(change, &all))
        };

        let judged = subject
            .signals
            .iter()
            .filter(|signal| signal.worse != Worse::Neither);
        let detectable = BTreeMap::from_iter(judged.filter_map(|signal| {
            let parts = causes.track(signal.id).clone().parts();
            Some((
                signal.id,
                parts
                    .iter()
                    .find_map(|part| detectable(part, &causes, given))?,
            ))
        }));
        // Rework is so steady that it would let any thin history count as enough, so work is left out here.
        let of_area = subject
            .signals
            .iter()
            .filter(|signal| signal.area == subject.area && !signal.fractions.is_empty());
        let smallest = of_area
            .filter_map(|signal| detectable.get(signal.id).copied())
            .reduce(f64::min);
        let conclude = |must_be_pooled: bool| {
            let counted = all
                .iter()
                .filter(|of| (is_listed(of) || !of.is_early) && of.is_pooled >= must_be_pooled);
            verdict::conclude(
                &Vec::from_iter(counted),
                subject.area,
                days_needed > 0,
                smallest,
            )
        };
        Self {
            outcome: conclude(false),
            pooled_verdict: conclude(true).verdict,
            changes: all.iter().filter(is_listed).cloned().collect(),
            causes,
            arrivals,
            alerts,
            detectable,
            days_needed,
            given,
        }
    }

    /// As `detectable`, for any part of a signal's work.
    pub fn detectable_in(&self, track: &Track) -> Option<f64> {
        let is_searched = self.days_needed == 0 && track.signal.worse != Worse::Neither;
        is_searched.then(|| detectable(track, &self.causes, self.given))?
    }
}

/// The watch raised it, and had not already raised another that counts the same events.
fn is_alert(change: &Change, all: &[Change]) -> bool {
    let speaks_for_it = |other: &Change| {
        Some(other.signal) == change.same_evidence_as
            && (other.state, other.is_worse) == (change.state, true)
            && other
                .raised_on
                .is_some_and(|day| Some(day) <= change.raised_on && day >= change.earliest)
    };
    change.raised_on.is_some() && change.caveat.is_none() && !all.iter().any(speaks_for_it)
}

/// For a step at the `given` date, or else near the middle. A new model may fall on the very middle.
fn detectable(track: &Track, causes: &Causes, given: Option<NaiveDate>) -> Option<f64> {
    // A change on the day that the rule changed would not show, however large.
    if track.entries.iter().any(|entry| entry.sample.era != 0) {
        return None;
    }
    let samples = causes.samples;
    let series = track.series(0..samples.days.len(), &causes.persistence);
    let (model, days) = (Regression::new(&series), series.day_count());
    let (places, candidates) = match given {
        Some(date) => (vec![series.place_of(samples.index_of(date))], 1),
        None => (
            vec![days / 3, days / 2, 2 * days / 3],
            model.inner_places().len(),
        ),
    };
    let places = places
        .into_iter()
        .filter(|place| model.inner_places().contains(place));
    let sizes = places.filter_map(|place| model.detectable(place, candidates, track.budget));
    Some(sizes.reduce(f64::min)?.max(track.signal.matters_from.ln()))
}
