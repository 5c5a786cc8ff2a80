//! What the last few cycles show together, and how many samples it takes to be sure of it.

use std::collections::VecDeque;

use super::alerts::Alerts;
use super::content::Fault;
use super::measurement::{Measurement, Sample};
use super::sampler::Mode;
use super::score::{self, Anomaly, Key};
use super::slowdown;
use crate::judge::stats::chance_of_so_many;

/// Enough for the rates in `simulation.rs`.
pub const BASELINE_SAMPLES: usize = 21;
pub const CYCLE_SAMPLES: usize = 12;
/// Beside the current one.
const CYCLES_KEPT: usize = 2;
/// Once some samples fail and some pass, this many times the usual number are taken.
pub const CLOSER_LOOK: usize = 3;
/// So many failures in a row at the start end a cycle.
pub const PLAIN_OUTAGE: usize = 3;

/// Healthy sites drop about this share of requests. It matters from the second.
const STRAY_SHARE: f64 = 0.005;
const MATTERS_FROM: f64 = 1.0 / 15.0;
const SURE_BELOW: f64 = 0.001;
/// With one failure in five, this many would pass in a row less than once in a hundred times.
const RECOVERED_AFTER: usize = 22;

#[derive(Default)]
struct Past {
    /// For each sample, why it was bad. Empty for a cycle that failed as a whole, which may be a blip.
    problems: Vec<Option<String>>,
    times: Vec<f64>,
}

pub struct Evidence {
    mode: Mode,
    baseline: Measurement,
    stalled_from: Option<f64>,
    past: VecDeque<Past>,
}

impl Evidence {
    pub fn new(mode: Mode, baseline: &Measurement) -> Self {
        Self {
            mode,
            baseline: baseline.clone(),
            stalled_from: slowdown::stalled_from(&baseline.samples_ms),
            past: VecDeque::new(),
        }
    }

    pub fn is_bad(&self, sample: &Sample) -> bool {
        sample.is_bad(self.baseline.usual_status())
    }

    fn failed_lately(&self) -> bool {
        let last = self.past.back();
        last.is_some_and(|last| last.problems.iter().any(Option::is_some))
    }

    /// How many samples a cycle that began with these should have.
    pub fn wanted(&self, samples: &[Sample]) -> usize {
        match samples.iter().filter(|sample| self.is_bad(sample)).count() {
            bad @ 1.. if bad == samples.len() => PLAIN_OUTAGE,
            0 if !self.failed_lately() => CYCLE_SAMPLES,
            _ => CYCLE_SAMPLES * CLOSER_LOOK,
        }
    }

    /// Whether something is amiss that is worth running late for.
    pub fn is_doubtful(&self, samples: &[Sample]) -> bool {
        let before = self
            .past
            .back()
            .into_iter()
            .flat_map(|last| last.times.iter().copied());
        let mut times = before.chain(samples.iter().filter_map(|sample| sample.response_ms));
        self.failed_lately()
            || samples.iter().any(|sample| self.is_bad(sample))
            || times.any(|time| self.stalled_from.is_some_and(|from| time >= from))
    }

    pub fn judge(&mut self, samples: &[Sample], alerts: &Alerts) -> (Measurement, Vec<Anomaly>) {
        let stands = |key: Key| alerts.standing().any(|anomaly| anomaly.key == key);
        let usual = self.baseline.usual_status();
        let mut cycle = Measurement::of_cycle(samples, usual, samples.len() / 2 + 1);
        let mut now = Past::default();
        if !cycle.is_failing(usual) && !cycle.fault.as_ref().is_some_and(Fault::is_failure) {
            now.problems = samples.iter().map(|sample| self.problem(sample)).collect();
        }
        if !cycle.is_failing(usual) {
            now.times.clone_from(&cycle.samples_ms);
        }
        let anomalies = if let Some(anomaly) = self.failing_at_times(&now, stands(Key::PageFailed))
        {
            cycle = Measurement::of_cycle(samples, usual, 1);
            vec![anomaly]
        } else {
            let earlier = Vec::from_iter(self.past.iter().flat_map(|past| past.times.clone()));
            let slowdown = slowdown::find(
                &self.baseline.samples_ms,
                &now.times,
                &earlier,
                stands(Key::Slower),
            );
            score::compare(&self.baseline, &cycle, self.mode, slowdown)
        };
        self.past.push_back(now);
        if self.past.len() > CYCLES_KEPT {
            self.past.pop_front();
        }
        (cycle, anomalies)
    }

    fn problem(&self, sample: &Sample) -> Option<String> {
        self.is_bad(sample)
            .then(|| match (&sample.failure, &sample.fault) {
                (Some(failure), _) => failure.to_string(),
                (None, Some(fault)) if !sample.is_failing(self.baseline.usual_status()) => {
                    fault.describe()
                }
                _ => format!("HTTP {}", sample.http_status.unwrap_or_default()),
            })
    }

    fn failing_at_times(&self, now: &Past, has_alerted: bool) -> Option<Anomaly> {
        let cycles = Vec::from_iter(self.past.iter().chain([now]));
        let since = |first: usize| cycles[first..].iter().flat_map(|cycle| &cycle.problems);
        let latest = since(0).flatten().next_back()?;
        let passed_since = since(0)
            .rev()
            .take_while(|problem| problem.is_none())
            .count();
        let has_failed_now = now.problems.iter().any(Option::is_some);
        if now.problems.is_empty()
            || passed_since >= RECOVERED_AFTER
            || !(has_failed_now || has_alerted)
        {
            return None;
        }
        // The trouble may have begun in any of the cycles.
        let mut counts =
            (0..cycles.len()).map(|first| (since(first).flatten().count(), since(first).count()));
        let (failed, of) = counts.find(|&(failed, of)| {
            let matters = failed as f64 >= MATTERS_FROM * of as f64;
            matters
                && (has_alerted || chance_of_so_many(failed, of, self.usual_share()) < SURE_BELOW)
        })?;
        Some(Anomaly {
            key: Key::PageFailed,
            deduction: score::PAGE_FAILED,
            message: format!("Page failed: {latest} ({failed} of the last {of} samples)"),
        })
    }

    /// The most that the baseline's own failures leave likely. One alone is a stray.
    fn usual_share(&self) -> f64 {
        let failed = self.baseline.failed_samples as f64;
        match self.baseline.failed_samples {
            _ if self.baseline.failure.is_some() => STRAY_SHARE,
            0 => STRAY_SHARE,
            1 => 2.0 * STRAY_SHARE,
            _ => ((failed + failed.sqrt()) / self.baseline.samples.max(1) as f64).min(0.9),
        }
    }
}
