//! Several samples of a page, as one measurement.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::content::Fault;
use super::content::wall::Wall;
use super::sample::{FailedRequest, PageSample, is_failing, outcome};
use super::signature::{of_address, of_message};
use super::units::percent_change;
use crate::judge::stats::median;
use crate::monitors::probe::failure::Failure;

/// Stored in baselines: a change here needs a new schema version there.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Measurement {
    pub http_status: Option<u16>,
    pub failure: Option<Failure>,
    /// Every page that a sample ended on, the most frequent first.
    pub pages: Vec<String>,
    /// Each content type that a sample had, likewise. Older files lack it.
    #[serde(default)]
    pub content_types: Vec<String>,
    pub body_bytes: Option<u64>,
    pub certificate_expires: Option<DateTime<Utc>>,
    pub samples_ms: Vec<f64>,
    pub first_byte_ms: Option<f64>,
    pub dom_ready_ms: Option<f64>,
    pub console_errors: Vec<String>,
    pub failed_requests: Vec<FailedRequest>,
    /// The scripts and stylesheets that loaded. Older files lack it.
    #[serde(default)]
    pub assets: Vec<String>,
    #[serde(skip)]
    pub empty_assets: Vec<String>,
    pub samples: usize,
    pub failed_samples: usize,
    /// From here on: what most of the samples had.
    #[serde(skip)]
    pub fault: Option<Fault>,
    #[serde(skip)]
    pub plain_fault: Option<Fault>,
    #[serde(skip)]
    pub is_same_page: bool,
    #[serde(skip)]
    pub is_shell: bool,
    #[serde(skip)]
    pub has_lost_text: bool,
}

impl Measurement {
    /// The usual outcome, with every error that was seen even once: none of those is news later.
    pub fn of_baseline(samples: &[PageSample]) -> Self {
        let outcome = |sample: &PageSample| sample.failure.is_none().then_some(sample.http_status);
        let typical = commonest(samples.iter().collect(), outcome);
        let usual = typical.first().and_then(|sample| outcome(sample)?);
        Self::of(samples, &typical, usual, 1)
    }

    /// Failed if `failures_needed` samples did, or all. Otherwise what most of the others showed.
    pub fn of_cycle(
        samples: &[PageSample],
        usual_status: Option<u16>,
        failures_needed: usize,
    ) -> Self {
        let is_failing = |sample: &&PageSample| sample.is_failing(usual_status);
        let (failed, good): (Vec<_>, Vec<_>) = samples.iter().partition(is_failing);
        let has_failed = failed.len() >= failures_needed || good.is_empty();
        let outcome = |sample: &PageSample| (sample.failure.is_none(), sample.http_status);
        let typical = commonest(if has_failed { failed } else { good }, outcome);
        Self::of(samples, &typical, usual_status, typical.len() / 2 + 1)
    }

    /// An error or an asset is kept if `fewest` of the `typical` samples had it.
    fn of(
        all: &[PageSample],
        typical: &[&PageSample],
        usual_status: Option<u16>,
        fewest: usize,
    ) -> Self {
        let each = || typical.iter().copied();
        let middle =
            |value: fn(&PageSample) -> _| median(&Vec::from_iter(each().filter_map(value)));
        let most = |has: fn(&PageSample) -> bool| {
            each().filter(|sample| has(sample)).count() * 2 > typical.len()
        };
        let texts = |list: fn(&PageSample) -> &Vec<String>, kind_of: fn(&str) -> String| {
            recurring(each().map(list), |text| kind_of(text), fewest)
        };
        let requests = each().map(|sample| &sample.failed_requests);
        let expiries = all.iter().filter_map(|sample| sample.certificate_expires);
        let failed = all.iter().filter(|sample| sample.is_bad(usual_status));
        Self {
            http_status: typical.last().and_then(|sample| sample.http_status),
            failure: typical.last().and_then(|sample| sample.failure.clone()),
            pages: by_frequency(each().filter_map(|sample| sample.page.clone())),
            content_types: by_frequency(each().filter_map(|sample| sample.media_type.clone())),
            body_bytes: middle(|sample| Some(sample.body_bytes? as f64)).map(|bytes| bytes as u64),
            certificate_expires: expiries.min(),
            samples_ms: each().filter_map(|sample| sample.response_ms).collect(),
            first_byte_ms: middle(|sample| sample.first_byte_ms),
            dom_ready_ms: middle(|sample| sample.dom_ready_ms),
            console_errors: texts(|sample| &sample.console_errors, of_message),
            failed_requests: recurring(requests, |request| of_address(&request.url), fewest),
            assets: texts(|sample| &sample.sound_assets, of_address),
            empty_assets: texts(|sample| &sample.empty_assets, of_address),
            samples: all.len(),
            failed_samples: failed.count(),
            fault: usual_fault(typical),
            plain_fault: each()
                .find_map(|sample| sample.plain_fault.clone())
                .filter(|_| most(|sample| sample.plain_fault.is_some())),
            is_same_page: most(|sample| sample.is_same_page),
            is_shell: most(PageSample::is_shell),
            has_lost_text: most(|sample| sample.has_lost_text),
        }
    }

    pub fn response_ms(&self) -> Option<f64> {
        median(&self.samples_ms)
    }

    /// Such as "+5%", when both gave the same answer.
    pub fn time_change(&self, baseline: &Self) -> Option<String> {
        let (before, after) = (baseline.response_ms()?, self.response_ms()?);
        (before > 0.0 && self.http_status == baseline.http_status)
            .then(|| percent_change(after / before))
    }

    /// The status, if the response came whole.
    pub fn usual_status(&self) -> Option<u16> {
        self.http_status.filter(|_| self.failure.is_none())
    }

    pub fn is_failing(&self, usual_status: Option<u16>) -> bool {
        is_failing(self.failure.as_ref(), self.http_status, usual_status)
    }

    /// No whole response, an error, or a wall. A refusal that was expected is the page.
    pub fn is_down(&self) -> bool {
        let is_error =
            self.http_status >= Some(400) && Wall::of_status(self.http_status, false).is_none();
        self.failure.is_some() || is_error || self.is_unseen()
    }

    /// Most visits met a wall.
    pub fn is_unseen(&self) -> bool {
        matches!(self.fault, Some(Fault::Unseen(_)))
    }

    pub fn outcome(&self) -> String {
        outcome(&self.failure, self.http_status)
    }
}

/// A failure that comes and goes is weighed across cycles instead, so that it stays one anomaly.
fn usual_fault(samples: &[&PageSample]) -> Option<Fault> {
    let faults = Vec::from_iter(samples.iter().filter_map(|sample| sample.fault.as_ref()));
    let fault = *faults.get(faults.len() / 2)?;
    let least_share = if fault.is_failure() { 0.8 } else { 0.5 };
    (faults.len() as f64 > least_share * samples.len() as f64).then(|| fault.clone())
}

/// Those with the most frequent outcome.
fn commonest<T: PartialEq>(
    mut samples: Vec<&PageSample>,
    outcome: fn(&PageSample) -> T,
) -> Vec<&PageSample> {
    let outcomes = by_frequency(samples.iter().copied().map(outcome));
    samples.retain(|sample| outcome(sample) == outcomes[0]);
    samples
}

/// The distinct values, the most frequent first, and the earliest among equals.
fn by_frequency<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut counted: Vec<(T, usize)> = Vec::new();
    for value in values {
        match counted.iter_mut().find(|(seen, _)| *seen == value) {
            Some((_, count)) => *count += 1,
            None => counted.push((value, 1)),
        }
    }
    counted.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counted.into_iter().map(|(value, _)| value).collect()
}

/// One example of each kind that at least `fewest` samples had.
fn recurring<'a, T: Clone + 'a>(
    samples: impl Iterator<Item = &'a Vec<T>>,
    kind_of: impl Fn(&T) -> String,
    fewest: usize,
) -> Vec<T> {
    let mut kinds: BTreeMap<String, (&T, usize)> = BTreeMap::new();
    for items in samples {
        let distinct: BTreeMap<_, _> = items.iter().map(|item| (kind_of(item), item)).collect();
        for (kind, item) in distinct {
            kinds.entry(kind).or_insert((item, 0)).1 += 1;
        }
    }
    kinds.retain(|_, (_, count)| *count >= fewest);
    kinds.into_values().map(|(item, _)| item.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers(statuses: &[u16]) -> Vec<PageSample> {
        let sample = |&status| PageSample {
            http_status: Some(status),
            response_ms: Some(f64::from(status)),
            ..PageSample::default()
        };
        statuses.iter().map(sample).collect()
    }

    #[test]
    fn one_failed_sample_is_counted_and_two_fail_the_cycle() {
        let blip = Measurement::of_cycle(&answers(&[200, 500, 200]), Some(200), 2);
        assert_eq!((blip.http_status, blip.failed_samples), (Some(200), 1));
        assert_eq!(blip.samples_ms, [200.0, 200.0]);
        let flaky = Measurement::of_cycle(&answers(&[200, 500, 200, 200, 502]), Some(200), 2);
        assert_eq!((flaky.http_status, flaky.failed_samples), (Some(500), 2));
    }

    #[test]
    fn a_rare_error_is_known_to_a_baseline_but_does_not_mark_a_cycle() {
        let mut samples = answers(&[200; 3]);
        samples[0].console_errors = vec!["ad 1 failed".into(), "ad 2 failed".into()];
        assert_eq!(Measurement::of_baseline(&samples).console_errors.len(), 1);
        let errors = |samples: &[_]| Measurement::of_cycle(samples, Some(200), 2).console_errors;
        assert!(errors(&samples).is_empty());
        samples[2].console_errors = vec!["ad 3 failed".into()];
        assert_eq!(errors(&samples).len(), 1);
    }
}
