//! When samples are taken: a baseline's in a row, a cycle's spread over its time, and none while the
//! site has asked for a pause.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, sleep_until};

use super::baseline::Baseline;
use super::inspect::Inspector;
use super::recent::{BASELINE_SAMPLES, CLOSER_LOOK, CYCLE_SAMPLES, PLAIN_OUTAGE, RecentCycles};
use super::sample::{Mode, PageSample};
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

#[derive(Default)]
pub struct SampleBatch {
    pub samples: Vec<PageSample>,
    /// Those answered with 429, which say nothing about the page.
    pub throttled: Vec<PageSample>,
    /// Of the first sample that was wrong, or else of the first.
    pub picture: Option<Picture>,
}

impl SampleBatch {
    /// Why a pass may say less than it seems to.
    pub fn doubt(&self, mode: Mode) -> Option<String> {
        let checked = match self
            .samples
            .iter()
            .all(|sample| sample.sound_assets.is_empty())
        {
            true => "Nothing in it could be checked",
            false => "Only its scripts and stylesheets were checked",
        };
        (mode == Mode::Http && self.samples.iter().any(PageSample::is_shell)).then(|| format!(
            "This page shows nothing until its scripts run, so HTTP mode cannot tell whether it renders. {checked}. Use --mode browser."
        ))
    }
}

/// Takes one batch of samples of one page.
pub struct Pace<'a> {
    sampler: &'a Sampler,
    inspector: Inspector<'a>,
    batch: SampleBatch,
    is_picture_of_fault: bool,
    refusals_in_a_row: u32,
}

impl<'a> Pace<'a> {
    pub fn new(
        sampler: &'a Sampler,
        target: &'a ProbeTarget,
        baseline: Option<&'a Baseline>,
    ) -> Self {
        Self {
            sampler,
            inspector: Inspector {
                target,
                mode: sampler.mode,
                baseline,
            },
            batch: SampleBatch::default(),
            is_picture_of_fault: false,
            refusals_in_a_row: 0,
        }
    }

    pub async fn baseline(mut self) -> Result<SampleBatch> {
        let gives_up = Instant::now() + LONGEST_DELAY;
        loop {
            let samples = &self.batch.samples;
            let unanswered = samples
                .iter()
                .filter(|sample| sample.failure.is_some())
                .count();
            // A site that hangs would otherwise cost a timeout for every sample.
            let is_down = unanswered >= PLAIN_OUTAGE && unanswered * 2 > samples.len();
            let is_walled =
                samples.len() >= PLAIN_OUTAGE && samples.iter().all(PageSample::is_unseen);
            let is_refused = self.refusals_in_a_row >= MOST_REFUSALS_IN_A_ROW
                || self.sampler.paused_until(self.inspector.target) > Some(gives_up);
            let is_late = samples.len() >= BASELINE_SAMPLES && Instant::now() > gives_up;
            let has_enough = samples.len() >= wanted_in_baseline(samples);
            let has_tried = samples.len() + self.batch.throttled.len() > 0;
            if is_down || is_walled || is_late || has_enough || (is_refused && has_tried) {
                return Ok(self.with_assets().await);
            }
            self.add(gives_up, true, |_| false).await?;
        }
    }

    /// It has no samples if the site let none through.
    pub async fn cycle(mut self, recent: &RecentCycles, slot: TimeSlot) -> Result<SampleBatch> {
        let start = Instant::now();
        let mut tries_when_late = 0;
        loop {
            let deadline = match recent.is_doubtful(&self.batch.samples) {
                true => slot.ends.max(start + DOUBTFUL_CYCLE),
                false => slot.ends.max(start + SHORTEST_CYCLE),
            };
            let pause = self.sampler.paused_until(self.inspector.target);
            if pause > Some(deadline) {
                tries_when_late += 1;
                if !self.batch.samples.is_empty()
                    || tries_when_late > 1
                    || pause > Some(slot.gives_up)
                {
                    return Ok(self.batch);
                }
            }
            let is_wrong = |sample: &PageSample| recent.is_bad(sample) || sample.fault.is_some();
            let began = Instant::now();
            let busy_for = self
                .add(slot.gives_up, slot.wants_picture, is_wrong)
                .await?;

            let samples = &self.batch.samples;
            let left = recent.wanted(samples).saturating_sub(samples.len());
            let is_unanswered = samples.iter().all(|sample| sample.failure.is_some());
            let fewest = if is_unanswered { 2 } else { MIN_SAMPLES };
            let is_late = !recent.is_doubtful(samples) && Instant::now() >= deadline
                || Instant::now() >= slot.ends.max(start + DOUBTFUL_CYCLE);
            let is_refused = self.refusals_in_a_row >= MOST_REFUSALS_IN_A_ROW;
            if left == 0 || (is_late && samples.len() >= fewest) || is_refused {
                return Ok(self.with_assets().await);
            }
            // The gaps suit the usual number of samples, so an outage, which needs fewer, is reported early.
            let shares = left.max(CYCLE_SAMPLES.saturating_sub(samples.len())) + 1;
            let next = began + slot.ends.saturating_duration_since(began) / shares as u32;
            let asked = busy_for
                .map(|wait| Instant::now() + wait)
                .filter(|&at| at < slot.ends);
            sleep_until(asked.map_or(next, |asked| asked.max(next))).await;
        }
    }

    /// Takes one more sample. Returns the `Retry-After` of an answer that was no 429.
    async fn add(
        &mut self,
        gives_up: Instant,
        wants_picture: bool,
        is_wrong: impl Fn(&PageSample) -> bool,
    ) -> Result<Option<Duration>> {
        let is_pictured = |sample: &PageSample| {
            let is_better = is_wrong(sample) && !self.is_picture_of_fault;
            wants_picture && (self.batch.picture.is_none() || is_better)
        };
        let pause = Duration::from_secs(1 << self.refusals_in_a_row);
        let taken = self
            .sampler
            .take(self.inspector, pause, gives_up, is_pictured);
        let (sample, picture) = taken.await?;
        if sample.is_throttled {
            self.refusals_in_a_row += 1;
            self.batch.throttled.push(sample);
            return Ok(None);
        }
        if picture.is_some() {
            (self.batch.picture, self.is_picture_of_fault) = (picture, is_wrong(&sample));
        }
        self.refusals_in_a_row = 0;
        Ok(self.batch.samples.push_mut(sample).retry_after)
    }

    /// The newest page's scripts and stylesheets are fetched once, and count for every sample.
    async fn with_assets(mut self) -> SampleBatch {
        let (target, samples) = (self.inspector.target, &mut self.batch.samples);
        if let Some(newest) = samples.iter().rfind(|sample| !sample.is_failing(None))
            && self.inspector.baseline.is_none_or(Baseline::knows_assets)
        {
            let fetched = self.sampler.fetch_assets(target, &newest.unfetched).await;
            for sample in samples {
                sample.add_assets(fetched.clone());
            }
        }
        self.batch
    }
}

/// One failure among a few samples could be a stray or one in ten, and the watch has to know which.
pub fn wanted_in_baseline(samples: &[PageSample]) -> usize {
    let has_failed = |sample: &PageSample| sample.is_failing(None) || sample.is_unseen();
    let is_mixed = samples.iter().any(has_failed) && !samples.iter().all(has_failed);
    BASELINE_SAMPLES * if is_mixed { CLOSER_LOOK } else { 1 }
}
