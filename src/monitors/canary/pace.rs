//! When samples are taken: a baseline's in a row, a cycle's spread over its time, and none while the
//! site has asked for a pause.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, sleep_until};

use super::baseline::Baseline;
use super::inspect::Inspector;
use super::measurement::{Mode, PageSample};
use super::recent::{BASELINE_SAMPLES, CLOSER_LOOK, CYCLE_SAMPLES, PLAIN_OUTAGE, RecentCycles};
use super::sampler::{Picture, Sampler};
use super::target::ProbeTarget;

/// The fewest that can show a slowdown. A cycle that has run out of time stops there.
const MIN_SAMPLES: usize = 3;
/// A cycle may take this long whatever the interval.
const SHORTEST_CYCLE: Duration = Duration::from_secs(1);
/// And this long if something is amiss.
const DOUBTFUL_CYCLE: Duration = Duration::from_secs(10);
/// How much a rate limit may add to a baseline or to a whole watch. Most are by the minute.
pub const LONGEST_DELAY: Duration = Duration::from_secs(65);
const MOST_REFUSALS_IN_A_ROW: u32 = 4;

/// The time that a cycle has.
pub struct TimeSlot {
    pub ends: Instant,
    /// No pause is waited out past this.
    pub gives_up: Instant,
    pub wants_picture: bool,
}

pub async fn baseline(sampler: &Sampler, target: &ProbeTarget) -> Result<SampleBatch> {
    let (mut batch, gives_up) = (SampleBatch::default(), Instant::now() + LONGEST_DELAY);
    let (mode, baseline) = (sampler.mode, None);
    let inspector = Inspector {
        target,
        mode,
        baseline,
    };
    loop {
        let samples = &batch.samples;
        let unanswered = (samples.iter().filter(|sample| sample.failure.is_some())).count();
        // A site that hangs would otherwise cost a timeout for every sample.
        let is_down = unanswered >= PLAIN_OUTAGE && unanswered * 2 > samples.len();
        let is_walled = samples.len() >= PLAIN_OUTAGE && samples.iter().all(PageSample::is_unseen);
        let is_refused = batch.refusals_in_a_row >= MOST_REFUSALS_IN_A_ROW
            || sampler.paused_until(target) > Some(gives_up);
        let is_late = samples.len() >= BASELINE_SAMPLES && Instant::now() > gives_up;
        let has_enough = samples.len() >= wanted_in_baseline(samples);
        let has_tried = samples.len() + batch.throttled.len() > 0;
        if is_down || is_walled || is_late || has_enough || (is_refused && has_tried) {
            return Ok(batch.with_assets(sampler, inspector).await);
        }
        (batch.add(sampler, inspector, gives_up, true, |_| false)).await?;
    }
}

/// One failure among a few samples could be a stray or one in ten, and the watch has to know which.
pub fn wanted_in_baseline(samples: &[PageSample]) -> usize {
    let has_failed = |sample: &PageSample| sample.is_failing(None) || sample.is_unseen();
    let is_mixed = samples.iter().any(has_failed) && !samples.iter().all(has_failed);
    BASELINE_SAMPLES * if is_mixed { CLOSER_LOOK } else { 1 }
}

/// It has no samples if the site let none through.
pub async fn cycle(
    sampler: &Sampler,
    target: &ProbeTarget,
    baseline: &Baseline,
    recent: &RecentCycles,
    slot: TimeSlot,
) -> Result<SampleBatch> {
    let (mut batch, start) = (SampleBatch::default(), Instant::now());
    let (mode, baseline) = (sampler.mode, Some(baseline));
    let inspector = Inspector {
        target,
        mode,
        baseline,
    };
    let mut tries_when_late = 0;
    loop {
        let deadline = match recent.is_doubtful(&batch.samples) {
            true => slot.ends.max(start + DOUBTFUL_CYCLE),
            false => slot.ends.max(start + SHORTEST_CYCLE),
        };
        let pause = sampler.paused_until(target);
        if pause > Some(deadline) {
            tries_when_late += 1;
            if !batch.samples.is_empty() || tries_when_late > 1 || pause > Some(slot.gives_up) {
                return Ok(batch);
            }
        }
        let is_wrong = |sample: &PageSample| recent.is_bad(sample) || sample.fault.is_some();
        let began = Instant::now();
        let added = batch.add(
            sampler,
            inspector,
            slot.gives_up,
            slot.wants_picture,
            is_wrong,
        );
        let busy_for = added.await?;

        let samples = &batch.samples;
        let left = recent.wanted(samples).saturating_sub(samples.len());
        let is_unanswered = samples.iter().all(|sample| sample.failure.is_some());
        let fewest = if is_unanswered { 2 } else { MIN_SAMPLES };
        let is_late = !recent.is_doubtful(samples) && Instant::now() >= deadline
            || Instant::now() >= slot.ends.max(start + DOUBTFUL_CYCLE);
        let is_refused = batch.refusals_in_a_row >= MOST_REFUSALS_IN_A_ROW;
        if left == 0 || (is_late && samples.len() >= fewest) || is_refused {
            return Ok(batch.with_assets(sampler, inspector).await);
        }
        // The gaps suit the usual number of samples, so an outage, which needs fewer, is reported early.
        let shares = left.max(CYCLE_SAMPLES.saturating_sub(samples.len())) + 1;
        let next = began + slot.ends.saturating_duration_since(began) / shares as u32;
        let asked = (busy_for.map(|wait| Instant::now() + wait)).filter(|&at| at < slot.ends);
        sleep_until(asked.map_or(next, |asked| asked.max(next))).await;
    }
}

#[derive(Default)]
pub struct SampleBatch {
    pub samples: Vec<PageSample>,
    /// Those answered with 429, which say nothing about the page.
    pub throttled: Vec<PageSample>,
    /// Of the first sample that was wrong, or else of the first.
    pub picture: Option<Picture>,
    is_picture_of_fault: bool,
    refusals_in_a_row: u32,
}

impl SampleBatch {
    /// Why a pass may say less than it seems to.
    pub fn doubt(&self, mode: Mode) -> Option<String> {
        let checked = match (self.samples.iter()).all(|sample| sample.sound_assets.is_empty()) {
            true => "Nothing in it could be checked",
            false => "Only its scripts and stylesheets were checked",
        };
        (mode == Mode::Http && self.samples.iter().any(PageSample::is_shell)).then(|| format!(
            "This page shows nothing until its scripts run, so HTTP mode cannot tell whether it renders. {checked}. Use --mode browser."
        ))
    }

    /// Takes one more sample. Returns the `Retry-After` of an answer that was no 429.
    async fn add(
        &mut self,
        sampler: &Sampler,
        inspector: Inspector<'_>,
        gives_up: Instant,
        wants_picture: bool,
        is_wrong: impl Fn(&PageSample) -> bool,
    ) -> Result<Option<Duration>> {
        let is_pictured = |sample: &PageSample| {
            wants_picture
                && (self.picture.is_none() || (is_wrong(sample) && !self.is_picture_of_fault))
        };
        let pause = Duration::from_secs(1 << self.refusals_in_a_row);
        let (sample, picture) = (sampler.take(inspector, pause, gives_up, is_pictured)).await?;
        if sample.is_throttled {
            self.refusals_in_a_row += 1;
            self.throttled.push(sample);
            return Ok(None);
        }
        if picture.is_some() {
            (self.picture, self.is_picture_of_fault) = (picture, is_wrong(&sample));
        }
        self.refusals_in_a_row = 0;
        Ok(self.samples.push_mut(sample).retry_after)
    }

    /// The newest page's scripts and stylesheets are fetched once, and count for every sample.
    async fn with_assets(mut self, sampler: &Sampler, inspector: Inspector<'_>) -> Self {
        if let Some(newest) = self.samples.iter().rfind(|sample| !sample.is_failing(None))
            && inspector.baseline.is_none_or(Baseline::knows_assets)
        {
            let fetched = (sampler.fetch_assets(inspector.target, &newest.unfetched)).await;
            for sample in &mut self.samples {
                sample.add_assets(fetched.clone());
            }
        }
        self
    }
}
