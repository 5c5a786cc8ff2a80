//! What the last few cycles show together, and how many samples it takes to be sure of it.

use std::collections::VecDeque;

use super::alerts::Alerts;
use super::anomaly::{Anomaly, AnomalyKey, FATAL};
use super::content::Fault;
use super::measurement::Measurement;
use super::sample::{Mode, PageSample};
use super::{score, slowdown};
use crate::judge::stats::chance_of_so_many;

/// Enough for the rates in `dev/src/canary.rs`.
pub const BASELINE_SAMPLES: usize = 21;
pub const CYCLE_SAMPLES: usize = 12;
/// How many are weighed with the current one.
const CYCLES_KEPT: usize = 2;
/// Once some samples fail and some pass, this many times the usual number are taken.
pub const CLOSER_LOOK: usize = 3;
/// So many failures in a row at the start end a cycle.
pub const PLAIN_OUTAGE: usize = 3;

/// Healthy sites drop about this share of requests.
const STRAY_SHARE: f64 = 0.005;
/// Failures count from this share of samples, and if chance would give so many this seldom.
const MATTERS_FROM: f64 = 1.0 / 15.0;
const SURE_BELOW: f64 = 0.001;
/// With one failure in five, this many would pass in a row less than once in a hundred times.
const RECOVERED_AFTER: usize = 22;

#[derive(Default)]
struct PastCycle {
    /// For each sample, why it was bad. Empty for a cycle that failed as a whole, which may be a blip.
    problems: Vec<Option<String>>,
    times: Vec<f64>,
}

pub struct RecentCycles {
    mode: Mode,
    baseline: Measurement,
    stalled_from: Option<f64>,
    past: VecDeque<PastCycle>,
}

impl RecentCycles {
    pub fn new(mode: Mode, baseline: &Measurement) -> Self {
        Self {
            mode,
            baseline: baseline.clone(),
            stalled_from: slowdown::stalled_from(&baseline.samples_ms),
            past: VecDeque::new(),
        }
    }

    pub fn is_bad(&self, sample: &PageSample) -> bool {
        sample.is_bad(self.baseline.usual_status())
    }

    fn failed_lately(&self) -> bool {
        let last = self.past.back();
        last.is_some_and(|last| last.problems.iter().any(Option::is_some))
    }

    /// How many samples a cycle that began with these should have.
    pub fn wanted(&self, samples: &[PageSample]) -> usize {
        match samples.iter().filter(|sample| self.is_bad(sample)).count() {
            bad @ 1.. if bad == samples.len() => PLAIN_OUTAGE,
            0 if !self.failed_lately() => CYCLE_SAMPLES,
            _ => CYCLE_SAMPLES * CLOSER_LOOK,
        }
    }

    /// Whether something is amiss that is worth running late for.
    pub fn is_doubtful(&self, samples: &[PageSample]) -> bool {
        let before = self.past.back().map_or(&[][..], |last| &last.times);
        let now = samples.iter().filter_map(|sample| sample.response_ms);
        let mut times = before.iter().copied().chain(now);
        self.failed_lately()
            || samples.iter().any(|sample| self.is_bad(sample))
            || times.any(|time| self.stalled_from.is_some_and(|from| time >= from))
    }

    pub fn judge(
        &mut self,
        samples: &[PageSample],
        alerts: &Alerts,
    ) -> (Measurement, Vec<Anomaly>) {
        let usual = self.baseline.usual_status();
        let mut cycle = Measurement::of_cycle(samples, usual, samples.len() / 2 + 1);
        let mut now = PastCycle::default();
        if !cycle.is_failing(usual) {
            now.times.clone_from(&cycle.samples_ms);
            if !cycle.fault.as_ref().is_some_and(Fault::is_failure) {
                now.problems = samples.iter().map(|sample| sample.problem(usual)).collect();
            }
        }
        let flaky = self.failing_at_times(&now, alerts.stands(&AnomalyKey::PageFailed));
        let anomalies = if let Some(anomaly) = flaky {
            cycle = Measurement::of_cycle(samples, usual, 1);
            vec![anomaly]
        } else {
            let earlier = Vec::from_iter(self.past.iter().flat_map(|past| past.times.clone()));
            let is_slow = alerts.stands(&AnomalyKey::Slower);
            let slowdown = slowdown::find(&self.baseline.samples_ms, &now.times, &earlier, is_slow);
            score::compare(&self.baseline, &cycle, self.mode, slowdown)
        };
        self.past.push_back(now);
        if self.past.len() > CYCLES_KEPT {
            self.past.pop_front();
        }
        (cycle, anomalies)
    }

    fn failing_at_times(&self, now: &PastCycle, has_alerted: bool) -> Option<Anomaly> {
        let cycles = Vec::from_iter(self.past.iter().chain([now]));
        let since = |first: usize| cycles[first..].iter().flat_map(|cycle| &cycle.problems);
        let latest = since(0).flatten().next_back()?;
        let passed_since = since(0).rev().take_while(|problem| problem.is_none());
        let has_recovered = passed_since.count() >= RECOVERED_AFTER;
        let has_failed_now = now.problems.iter().any(Option::is_some);
        if now.problems.is_empty() || has_recovered || !(has_failed_now || has_alerted) {
            return None;
        }
        // The trouble may have begun in any of the cycles.
        (0..cycles.len()).find_map(|first| {
            let (failed, total) = (since(first).flatten().count(), since(first).count());
            let is_sure = || chance_of_so_many(failed, total, self.usual_share()) < SURE_BELOW;
            let matters = failed as f64 >= MATTERS_FROM * total as f64;
            let detail = format!("{latest} ({failed} of the last {total} samples)");
            (matters && (has_alerted || is_sure()))
                .then(|| AnomalyKey::PageFailed.costs(FATAL, detail))
        })
    }

    /// A high estimate of the share of samples that failed before the deploy. One failure is a stray.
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
