//! The one judgement that every command is a view of: the changes, what could have shown, and the verdict.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use rayon::prelude::*;

use crate::judge::cause::Causes;
use crate::judge::change::{Change, State};
use crate::judge::explain;
pub use crate::judge::search::style::StyleReach;
use crate::judge::search::style::Styles;
use crate::judge::search::{describe, watch};
use crate::judge::series::arrivals::Arrivals;
use crate::judge::series::noise_table::NoiseTable;
use crate::judge::series::samples::{Samples, WEEK};
use crate::judge::series::track::Track;
use crate::judge::stats::regression::Regression;
use crate::judge::subject::Subject;
use crate::judge::verdict::{self, Conclusion, HOLDING_RULES_OUT, Reason, Verdict};
use crate::judge::weigh;
use crate::signals::{self, Definition, Scale, Worse};

pub struct Judgement<'a> {
    pub causes: Causes<'a>,
    pub arrivals: Arrivals<'a>,
    /// What a report lists.
    pub changes: Vec<Change>,
    /// The rest: moves in what is recorded, echoes in the health score, and early alerts that have ended.
    pub unlisted: Vec<Change>,
    /// What `check` lists, in the order that it was raised. Each one that stands is among `changes`.
    pub alerts: Vec<Change>,
    /// For each signal, the smallest change for the worse that would show, as the size of a log ratio.
    pub detectable: BTreeMap<&'static str, f64>,
    pub style: Option<StyleReach>,
    pub days_needed: usize,
    pub conclusion: Conclusion,
    /// What the verdict would be if no model's or person's work were searched alone.
    pub pooled_verdict: Verdict,
    pub given: Option<NaiveDate>,
}

/// What is asked of a history besides its verdict.
#[derive(Clone, Copy, Default)]
pub struct Asked {
    /// A date to test in place of searching for one.
    pub split: Option<NaiveDate>,
    /// Changes that had ended before this day are left out. The verdict is the same without them.
    pub shown_from: Option<NaiveDate>,
}

/// The work that a report's tables are of: all that was judged, or one model's.
#[derive(Clone, Copy)]
pub struct Focus<'a> {
    pub model: Option<&'a str>,
    pub causes: &'a Causes<'a>,
}

impl<'a> Judgement<'a> {
    pub fn new(
        subject: &Subject,
        samples: &'a Samples<'a>,
        table: &NoiseTable,
        Asked {
            split: given,
            shown_from,
        }: Asked,
    ) -> Self {
        let causes = Causes::new(samples, table);
        let arrivals = Arrivals::new(samples, &causes.choices, subject.versions);
        let days_needed = subject.fewest_days.saturating_sub(samples.days.len());
        let styles = Styles::new(&causes, table);
        let mut all = find(subject, &causes, &styles, &arrivals, given);
        all.retain(|_| days_needed == 0);
        let has_had_regression = all.iter().any(|change| change.is_regression);
        all.retain(|change| shown_from.is_none_or(|day| change.lasted_until(day)));
        let mut alerts =
            Vec::from_iter(all.iter().filter(|change| is_alert(change, &all)).cloned());
        alerts.sort_by_key(|alert| alert.raised_on);
        let is_listed = |change: &&Change| {
            let is_echo = change.signal == signals::HEALTH.id && change.same_evidence_as.is_some();
            !(change.is_early || is_echo || change.caveat.is_some())
                || (change.state == State::Standing && is_alert(change, &all))
        };

        let all_days = samples.days.len();
        let size = |signal: &Definition, days| {
            let parts = causes.track(signal.id).parts();
            parts
                .iter()
                .find_map(|part| detectable(part, &causes, given, days))
        };
        let judged = subject
            .signals
            .iter()
            .filter(|signal| signal.worse != Worse::Neither);
        let detectable = judged
            .clone()
            .filter_map(|signal| Some((signal.id, size(signal, all_days)?)));
        let detectable = BTreeMap::from_iter(detectable);
        // Rework is so steady that it would let any thin history count as enough, so work is left out here.
        let of_area =
            judged.filter(|signal| signal.area == subject.area && !signal.fractions.is_empty());
        let could_rule_out = |days| {
            let mut sizes = of_area.clone().filter_map(|signal| size(signal, days));
            sizes.any(|size| size <= HOLDING_RULES_OUT.ln())
        };
        // The estimate wavers, so a history that was enough within its last week still is.
        let first_judged = given.map_or(
            all_days.saturating_sub(WEEK).max(subject.fewest_days),
            |_| all_days,
        );
        let can_rule_out =
            has_had_regression || (first_judged..=all_days).rev().any(could_rule_out);
        let rule = match subject.is_about_now {
            true => verdict::conclude_for_now,
            false => verdict::conclude,
        };
        let conclude = |must_be_pooled: bool| {
            let counted = all.iter().filter(|change| {
                (is_listed(change) || !change.is_early) && change.is_pooled >= must_be_pooled
            });
            rule(
                &Vec::from_iter(counted),
                subject.area,
                days_needed > 0,
                can_rule_out,
            )
        };
        let (changes, unlisted) = all.iter().cloned().partition(|change| is_listed(&change));
        Self {
            conclusion: conclude(false),
            pooled_verdict: conclude(true).verdict,
            style: styles.reach().filter(|_| given.is_none()),
            changes,
            unlisted,
            causes,
            arrivals,
            alerts,
            detectable,
            days_needed,
            given,
        }
    }

    /// Every step that the scan found in a signal, listed or not, the gravest first. They are those
    /// of one `model`'s work, or else of all work together.
    pub fn steps_of(&self, signal: &str, model: Option<&str>) -> Vec<&Change> {
        let is_of_work = |change: &Change| match (model, &change.model) {
            (Some(model), Some(own)) => model == own,
            _ => change.is_pooled,
        };
        let all = self.changes.iter().chain(&self.unlisted);
        all.filter(|change| change.signal == signal && !change.is_early && is_of_work(change))
            .collect()
    }

    /// The model whose work shows a regression that all work together does not.
    pub fn lone_model(&self) -> Option<&str> {
        let is_alone = self.conclusion.reason == Reason::Regression
            && self.pooled_verdict < Verdict::SuspectedRegression;
        let headline = self.conclusion.headline.as_ref()?;
        headline.model.as_deref().filter(|_| is_alone)
    }

    /// The smallest relative change that would have shown in a part of a signal's work, at its `level`.
    pub fn could_have_shown(&self, track: &Track, level: Option<f64>) -> Option<f64> {
        let is_searched = self.days_needed == 0 && track.signal.worse != Worse::Neither;
        let size = is_searched.then(|| detectable(track, &self.causes, self.given, usize::MAX))?;
        within_reach(track.signal, size, level)
    }
}

/// The relative change for the worse that a log ratio of `size` is. It is `None` if that is too
/// large to be worth ruling out, or more than a share at `level` can rise.
pub fn within_reach(signal: &Definition, size: Option<f64>, level: Option<f64>) -> Option<f64> {
    let change = signal.worsened_by(size.filter(|size| *size <= HOLDING_RULES_OUT.ln())?);
    (signal.scale != Scale::Share || level? * (1.0 + change) <= 1.0).then_some(change)
}

/// Every signal's changes, the gravest first.
fn find(
    subject: &Subject,
    causes: &Causes,
    styles: &Styles,
    arrivals: &Arrivals,
    given: Option<NaiveDate>,
) -> Vec<Change> {
    let given = given.map(|date| causes.samples.index_of(date));
    let persistence = watch::persistence_in_order(causes);
    let of_signal = |signal: &&Definition| {
        let mut changes = Vec::new();
        for track in causes.track(signal.id).parts() {
            changes.extend(describe::changes(
                &track,
                causes,
                arrivals,
                (given, &persistence),
                subject.area,
            ));
        }
        changes
    };
    let (mut changes, of_style) = rayon::join(
        || Vec::from_par_iter(subject.signals.par_iter().flat_map_iter(of_signal)),
        || styles.changes(arrivals, given),
    );
    changes.extend(of_style);
    let explained = changes.par_iter_mut().filter(|_| subject.is_explained);
    explained.for_each(|change| explain::explain(change, causes, arrivals));
    weigh::against_each_other(&mut Vec::from_iter(&mut changes));
    changes.sort_by_key(weigh::gravity);
    changes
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

/// For a step at the `given` date, or else near the middle of the days before `end`. A new model may fall on the very middle.
fn detectable(track: &Track, causes: &Causes, given: Option<NaiveDate>, end: usize) -> Option<f64> {
    // A change on the day that the rule changed would not show, however large.
    if track.entries.iter().any(|entry| entry.sample.era != 0) {
        return None;
    }
    let samples = causes.samples;
    let series = track.series(0..end, &causes.persistence);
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
