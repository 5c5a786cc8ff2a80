//! When samples are taken: a baseline's in a row, a cycle's spread over its time, and none while the
//! site has asked for a pause.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{Instant, sleep_until};

use super::content::Shown;
use super::evidence::{BASELINE_SAMPLES, CLOSER_LOOK, CYCLE_SAMPLES, Evidence, PLAIN_OUTAGE};
use super::measurement::Sample;
use super::sampler::{Before, Mode, Picture, Sampler};
use super::target::Target;

/// The fewest that can show a slowdown. A cycle that has run out of time stops there.
const MIN_SAMPLES: usize = 3;
/// A cycle may take this long whatever the interval, and the second if something is amiss.
const SHORTEST_CYCLE: Duration = Duration::from_secs(1);
const DOUBTFUL_CYCLE: Duration = Duration::from_secs(10);
/// How much a rate limit may add to a baseline or to a whole watch. Most are by the minute.
pub const LONGEST_DELAY: Duration = Duration::from_secs(65);
const MOST_REFUSALS_IN_A_ROW: u32 = 4;

#[derive(Default)]
pub struct Batch {
    pub samples: Vec<Sample>,
    /// Those answered with 429, which say nothing about the page.
    pub throttled: Vec<Sample>,
    /// Of the first sample that was wrong, or else of the first.
    pub picture: Option<Picture>,
    is_picture_of_fault: bool,
    refusals_in_a_row: u32,
}

impl Batch {
    /// Why a pass may say less than it seems to.
    pub fn doubt(&self, sampler: &Sampler) -> Option<String> {
        let mut pages = self.samples.iter().flat_map(|sample| &sample.shown);
        let checked = match self
            .samples
            .iter()
            .all(|sample| sample.sound_assets.is_empty())
        {
            true => "Nothing in it could be checked",
            false => "Only its scripts and stylesheets were checked",
        };
        (sampler.mode() == Mode::Http && pages.any(Shown::is_shell)).then(|| format!(
            "This page shows nothing until its scripts run, so HTTP mode cannot tell whether it renders. {checked}. Use --mode browser."
        ))
    }
}

pub struct Slot {
    pub ends: Instant,
    /// No pause is waited out past this.
    pub gives_up: Instant,
    pub wants_picture: bool,
}

pub struct Pace<'a> {
    pub sampler: &'a Sampler,
    pub target: &'a Target,
    pub before: Option<Before<'a>>,
}

impl Pace<'_> {
    pub async fn baseline(&self) -> Result<Batch> {
        let mut batch = Batch::default();
        let gives_up = Instant::now() + LONGEST_DELAY;
        loop {
            let samples = &batch.samples;
            let unanswered = samples
                .iter()
                .filter(|sample| sample.failure.is_some())
                .count();
            // A site that hangs would otherwise cost a timeout for every sample.
            let is_down = unanswered >= PLAIN_OUTAGE && unanswered * 2 > samples.len();
            let is_walled = samples.len() >= PLAIN_OUTAGE && samples.iter().all(Sample::is_unseen);
            let is_refused = batch.refusals_in_a_row >= MOST_REFUSALS_IN_A_ROW
                || self.sampler.paused_until(self.target) > Some(gives_up);
            let is_late = samples.len() >= BASELINE_SAMPLES && Instant::now() > gives_up;
            if is_down
                || is_walled
                || is_late
                || samples.len() >= wanted_in_baseline(samples)
                || (is_refused && samples.len() + batch.throttled.len() > 0)
            {
                return Ok(self.with_assets(batch).await);
            }
            self.add(&mut batch, gives_up, true, &|_| false).await?;
        }
    }

    /// It has no samples if the site let none through.
    pub async fn cycle(&self, evidence: &Evidence, slot: &Slot) -> Result<Batch> {
        let (mut batch, start) = (Batch::default(), Instant::now());
        let mut tries_when_late = 0;
        loop {
            let overrun = if evidence.is_doubtful(&batch.samples) {
                DOUBTFUL_CYCLE
            } else {
                SHORTEST_CYCLE
            };
            let deadline = slot.ends.max(start + overrun);
            let pause = self.sampler.paused_until(self.target);
            if pause > Some(deadline) {
                tries_when_late += 1;
                if !batch.samples.is_empty() || tries_when_late > 1 || pause > Some(slot.gives_up) {
                    return Ok(batch);
                }
            }
            let is_bad = |sample: &Sample| evidence.is_bad(sample) || sample.fault.is_some();
            let began = Instant::now();
            let busy_for = self
                .add(&mut batch, slot.gives_up, slot.wants_picture, &is_bad)
                .await?;

            let samples = &batch.samples;
            let left = evidence.wanted(samples).saturating_sub(samples.len());
            let fewest = if samples.iter().all(|sample| sample.failure.is_some()) {
                2
            } else {
                MIN_SAMPLES
            };
            let is_late = !evidence.is_doubtful(samples) && Instant::now() >= deadline
                || Instant::now() >= slot.ends.max(start + DOUBTFUL_CYCLE);
            if left == 0
                || (is_late && samples.len() >= fewest)
                || batch.refusals_in_a_row >= MOST_REFUSALS_IN_A_ROW
            {
                return Ok(self.with_assets(batch).await);
            }
            // By the usual count, so that an outage is reported as soon as it is plain.
            let shares = left.max(CYCLE_SAMPLES.saturating_sub(samples.len())) + 1;
            let next = began + slot.ends.saturating_duration_since(began) / shares as u32;
            let asked = busy_for
                .map(|wait| Instant::now() + wait)
                .filter(|&at| at < slot.ends);
            sleep_until(asked.map_or(next, |asked| asked.max(next))).await;
        }
    }

    /// The newest page's scripts and stylesheets are fetched once, and count for every sample.
    async fn with_assets(&self, mut batch: Batch) -> Batch {
        let newest = batch
            .samples
            .iter()
            .rfind(|sample| !sample.is_failing(None));
        let is_older = self.before.is_some_and(Before::is_from_older_release);
        if let Some(newest) = newest.filter(|_| !is_older) {
            let fetched = self.sampler.fetch_assets(self.target, &newest.links).await;
            for sample in &mut batch.samples {
                sample.add_assets(fetched.clone());
            }
        }
        batch
    }

    /// Returns the `Retry-After` of an answer that was no 429.
    async fn add(
        &self,
        batch: &mut Batch,
        gives_up: Instant,
        wants_picture: bool,
        is_wrong: &dyn Fn(&Sample) -> bool,
    ) -> Result<Option<Duration>> {
        let is_pictured = |sample: &Sample| {
            wants_picture
                && (batch.picture.is_none() || (is_wrong(sample) && !batch.is_picture_of_fault))
        };
        let unstated_pause = Duration::from_secs(1 << batch.refusals_in_a_row);
        let taken = self
            .sampler
            .take(
                self.target,
                self.before,
                (unstated_pause, gives_up),
                &is_pictured,
            )
            .await?;
        if taken.is_throttled {
            batch.refusals_in_a_row += 1;
            batch.throttled.push(taken.sample);
            return Ok(None);
        }
        if taken.picture.is_some() {
            (batch.picture, batch.is_picture_of_fault) = (taken.picture, is_wrong(&taken.sample));
        }
        batch.refusals_in_a_row = 0;
        batch.samples.push(taken.sample);
        Ok(taken.retry_after)
    }
}

/// One failure among a few samples could be a stray or one in ten, and the watch has to know which.
pub fn wanted_in_baseline(samples: &[Sample]) -> usize {
    let failed = samples
        .iter()
        .filter(|sample| sample.is_failing(None) || sample.is_unseen())
        .count();
    if failed > 0 && failed < samples.len() {
        BASELINE_SAMPLES * CLOSER_LOOK
    } else {
        BASELINE_SAMPLES
    }
}
