//! Several samples of a page, as one measurement.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::content::wall::Wall;
use super::content::{Fault, Shown};
use super::signature;
use super::units::percent_change;
use crate::judge::stats::median;
use crate::monitors::probe::assets::{Asset, Fetched, State};
use crate::monitors::probe::failure::Failure;

/// One request or page load, with secrets already removed.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub http_status: Option<u16>,
    pub failure: Option<Failure>,
    pub page: Option<String>,
    pub media_type: Option<String>,
    pub body_bytes: Option<u64>,
    pub certificate_expires: Option<DateTime<Utc>>,
    pub response_ms: Option<f64>,
    pub first_byte_ms: Option<f64>,
    pub dom_ready_ms: Option<f64>,
    pub console_errors: Vec<String>,
    pub failed_requests: Vec<FailedRequest>,
    pub shown: Option<Shown>,
    pub fault: Option<Fault>,
    pub has_lost_text: bool,
    pub is_same_page: bool,
    /// Why it does not work, whatever the baseline did.
    pub plain_fault: Option<Fault>,
    /// In HTTP mode, the scripts and stylesheets that are still to be fetched.
    pub links: Vec<Asset>,
    pub sound_assets: Vec<String>,
    pub empty_assets: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedRequest {
    pub url: String,
    pub reason: String,
    /// It is one of the page's scripts or stylesheets.
    #[serde(skip)]
    pub is_asset: bool,
    #[serde(skip)]
    pub is_prefetch: bool,
}

impl Sample {
    pub fn add_assets(&mut self, fetched: Fetched) {
        for (url, state) in fetched {
            match state {
                State::Sound => self.sound_assets.push(url),
                State::Empty => self.empty_assets.push(url),
                State::Broken(reason) => self.failed_requests.push(FailedRequest {
                    url,
                    reason,
                    is_asset: true,
                    is_prefetch: false,
                }),
            }
        }
    }

    pub fn is_failing(&self, usual_status: Option<u16>) -> bool {
        is_failing(self.failure.as_ref(), self.http_status, usual_status)
    }

    pub fn is_unseen(&self) -> bool {
        matches!(self.fault, Some(Fault::Unseen(_)))
    }

    /// Failing, or no use to a visitor though its status is good.
    pub fn is_bad(&self, usual_status: Option<u16>) -> bool {
        self.is_failing(usual_status) || self.fault.as_ref().is_some_and(Fault::is_failure)
    }
}

/// No whole response, or a 4xx or 5xx other than the usual status.
fn is_failing(failure: Option<&Failure>, status: Option<u16>, usual: Option<u16>) -> bool {
    failure.is_some() || (status >= Some(400) && status != usual)
}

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
    /// What most samples had.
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
    pub fn of_baseline(samples: &[Sample]) -> Self {
        let outcome = |sample: &Sample| sample.failure.is_none().then_some(sample.http_status);
        let usual = by_frequency(samples.iter().map(outcome))
            .into_iter()
            .next()
            .flatten();
        let typical: Vec<_> = samples
            .iter()
            .filter(|sample| outcome(sample) == usual)
            .collect();
        Self::of(samples, &typical, usual.flatten(), 1)
    }

    /// Failed if `failures_needed` samples did, or all. Otherwise what most of the others showed.
    pub fn of_cycle(samples: &[Sample], usual_status: Option<u16>, failures_needed: usize) -> Self {
        let (failed, good): (Vec<_>, Vec<_>) = samples
            .iter()
            .partition(|sample| sample.is_failing(usual_status));
        let deciding = if failed.len() >= failures_needed || good.is_empty() {
            failed
        } else {
            good
        };
        let outcome = |sample: &Sample| (sample.failure.is_none(), sample.http_status);
        let usual = by_frequency(deciding.iter().copied().map(outcome))
            .into_iter()
            .next();
        let typical: Vec<_> = deciding
            .into_iter()
            .filter(|sample| Some(outcome(sample)) == usual)
            .collect();
        Self::of(samples, &typical, usual_status, typical.len() / 2 + 1)
    }

    fn of(
        all: &[Sample],
        typical: &[&Sample],
        usual_status: Option<u16>,
        min_sightings: usize,
    ) -> Self {
        let values = |field: fn(&Sample) -> Option<f64>| -> Vec<f64> {
            typical.iter().copied().filter_map(field).collect()
        };
        let most = |has: fn(&Sample) -> bool| {
            typical.iter().filter(|of| has(of)).count() * 2 > typical.len()
        };
        let addresses = |field: fn(&Sample) -> &Vec<String>| {
            let kind_of = |address: &String| signature::of_address(address);
            recurring(typical.iter().copied().map(field), kind_of, min_sightings)
        };
        Self {
            http_status: typical.last().and_then(|sample| sample.http_status),
            failure: typical.last().and_then(|sample| sample.failure.clone()),
            pages: by_frequency(typical.iter().filter_map(|sample| sample.page.clone())),
            content_types: by_frequency(
                typical
                    .iter()
                    .filter_map(|sample| sample.media_type.clone()),
            ),
            body_bytes: median(&values(|sample| Some(sample.body_bytes? as f64)))
                .map(|bytes| bytes as u64),
            certificate_expires: all
                .iter()
                .filter_map(|sample| sample.certificate_expires)
                .min(),
            samples_ms: values(|sample| sample.response_ms),
            first_byte_ms: median(&values(|sample| sample.first_byte_ms)),
            dom_ready_ms: median(&values(|sample| sample.dom_ready_ms)),
            console_errors: recurring(
                typical.iter().map(|sample| &sample.console_errors),
                |message| signature::of_message(message),
                min_sightings,
            ),
            failed_requests: recurring(
                typical.iter().map(|sample| &sample.failed_requests),
                |request| signature::of_address(&request.url),
                min_sightings,
            ),
            assets: addresses(|sample| &sample.sound_assets),
            empty_assets: addresses(|sample| &sample.empty_assets),
            samples: all.len(),
            failed_samples: all
                .iter()
                .filter(|sample| sample.is_bad(usual_status))
                .count(),
            fault: usual_fault(typical),
            plain_fault: (typical.iter().find_map(|sample| sample.plain_fault.clone()))
                .filter(|_| most(|sample| sample.plain_fault.is_some())),
            is_same_page: most(|sample| sample.is_same_page),
            is_shell: most(|sample| sample.shown.as_ref().is_some_and(Shown::is_shell)),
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

    /// "HTTP 200", or why there was no response.
    pub fn outcome(&self) -> String {
        match (&self.failure, self.http_status) {
            (Some(failure), _) => failure.to_string(),
            (None, Some(status)) => format!("HTTP {status}"),
            (None, None) => "no response".to_owned(),
        }
    }
}

/// A failure that comes and goes is weighed across cycles instead, so that it stays one anomaly.
fn usual_fault(samples: &[&Sample]) -> Option<Fault> {
    let faults = Vec::from_iter(samples.iter().filter_map(|sample| sample.fault.as_ref()));
    let fault = *faults.get(faults.len() / 2)?;
    let least_share = if fault.is_failure() { 0.8 } else { 0.5 };
    (faults.len() as f64 > least_share * samples.len() as f64).then(|| fault.clone())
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

/// One example of each kind that at least `min_sightings` samples had.
fn recurring<'a, T: Clone + 'a>(
    samples: impl Iterator<Item = &'a Vec<T>>,
    kind_of: impl Fn(&T) -> String,
    min_sightings: usize,
) -> Vec<T> {
    let mut kinds: BTreeMap<String, (&T, usize)> = BTreeMap::new();
    for items in samples {
        let distinct: BTreeMap<_, _> = items.iter().map(|item| (kind_of(item), item)).collect();
        for (kind, item) in distinct {
            kinds.entry(kind).or_insert((item, 0)).1 += 1;
        }
    }
    let frequent = kinds
        .into_values()
        .filter(|&(_, count)| count >= min_sightings);
    frequent.map(|(item, _)| item.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers(statuses: &[u16]) -> Vec<Sample> {
        let sample = |&status| Sample {
            http_status: Some(status),
            response_ms: Some(f64::from(status)),
            ..Sample::default()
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
        assert!(
            Measurement::of_cycle(&samples, Some(200), 2)
                .console_errors
                .is_empty()
        );
        samples[2].console_errors = vec!["ad 3 failed".into()];
        assert_eq!(
            Measurement::of_cycle(&samples, Some(200), 2)
                .console_errors
                .len(),
            1
        );
    }
}
