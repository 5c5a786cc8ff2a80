//! Where one track steps, and which steps are the two ends of one episode.

use chrono::NaiveDate;

use super::track::Track;
use crate::judge::samples::{self, Levels};
use crate::judge::timeline::RECOVERED_SHARE;
use crate::stats::breaks::{self, Break, Cut, SIGNIFICANT};
use crate::stats::fit::{self, Search};
use crate::stats::permutation::Test;

/// Stands in for the ratio to or from none.
const LARGEST_LOG_RATIO: f64 = 3.0;

/// A break that is sure, and large enough to matter.
pub(super) struct Step {
    pub at: Break,
    /// The first day before it, the first after it, and the last.
    pub dates: [NaiveDate; 3],
    pub levels: Levels,
    /// With every day given its say.
    pub log_ratio: f64,
    /// The last day before it was made good.
    pub until: Option<NaiveDate>,
}

impl Step {
    pub(super) fn side(&self, day: NaiveDate) -> Option<bool> {
        side(self.dates, day)
    }

    /// The smaller of its two measures, as the size of a log ratio.
    pub(super) fn size(&self) -> f64 {
        (self.levels.log_ratio() * self.log_ratio.signum()).min(self.log_ratio.abs())
    }
}

fn side([first, since, last]: [NaiveDate; 3], day: NaiveDate) -> Option<bool> {
    (first..=last).contains(&day).then_some(day >= since)
}

pub(super) fn find(track: &Track, test: Test, search: Search) -> Vec<Step> {
    let mut cuts = match search {
        Search::At(index) => {
            let passed = test
                .run(&track.series, search)
                .filter(|tested| tested.p_value < test.level);
            Vec::from_iter(passed.map(|tested| (index, tested.p_value)))
        }
        _ => with_onset(
            track,
            test,
            with_recovery(track, test, breaks::cuts(&track.series, test).0),
        ),
    };
    loop {
        // A break was found before its neighbours were known, so each is dated between them.
        for place in (0..cuts.len()).filter(|_| search == Search::StepOrEpisode) {
            let range = breaks::between_neighbours(&cuts, place, track.days.len());
            if let Some(fit) = fit::best(&track.series.part(range.clone()), Search::Step) {
                cuts[place].0 = range.start + fit.span.start;
            }
        }
        let steps: Vec<_> = (0..cuts.len())
            .map(|place| measure(track, &cuts, place))
            .collect();
        let size = |place: &usize| steps[*place].as_ref().map_or(f64::MIN, Step::size);
        match (0..cuts.len()).min_by(|a, b| size(a).total_cmp(&size(b))) {
            Some(place) if size(&place) < track.signal.matters_from.ln() => {
                cuts.remove(place);
            }
            _ => return pair_ends(track, steps.into_iter().flatten().collect()),
        }
    }
}

/// A lone step for the better raises no alarm, so it may have a budget of its own.
fn with_recovery(track: &Track, test: Test, cuts: Vec<Cut>) -> Vec<Cut> {
    let (signal, series) = (track.signal, &track.series);
    if !cuts.is_empty() || signal.recovery_budget <= signal.budget {
        return cuts;
    }
    let level = test.level * signal.recovery_budget / signal.budget;
    let tested = Test { level, ..test }
        .run(series, Search::Step)
        .filter(|tested| tested.p_value < level);
    let cut = tested.map(|tested| (tested.fit.span.start, tested.p_value));
    Vec::from_iter(
        cut.filter(|cut| signal.is_worse(-Break::at(series, 0..series.len(), cut.0, None).gap)),
    )
}

/// A first step for the better may be the end of an episode. Its start is then a stated suspicion,
/// which has to stand only as the end of any episode does.
fn with_onset(track: &Track, test: Test, mut cuts: Vec<Cut>) -> Vec<Cut> {
    let onset = || {
        let end = measure(track, &cuts, cuts.first().map(|_| 0)?)?;
        let earlier = track.series.part(end.at.before.clone());
        let tested = Test {
            level: SIGNIFICANT,
            ..test
        }
        .run(&earlier, Search::Step)?;
        let at = Break::at(&earlier, 0..earlier.len(), tested.fit.span.start, None);
        let is_onset = track.signal.is_worse(-end.log_ratio) && track.signal.is_worse(at.gap);
        (is_onset && tested.p_value < SIGNIFICANT)
            .then_some((at.after.start, tested.p_value.max(end.at.p_value?)))
    };
    if let Some(onset) = onset() {
        cuts.insert(0, onset);
    }
    cuts
}

/// `None` if the two sides have too little in common, as when each is of another model.
fn measure(track: &Track, cuts: &[Cut], place: usize) -> Option<Step> {
    let (range, (index, p_value)) = (
        breaks::between_neighbours(cuts, place, track.days.len()),
        cuts[place],
    );
    let dates = [range.start, index, range.end - 1].map(|index| track.days[index]);
    let side = |day| side(dates, day);
    Some(Step {
        log_ratio: samples::compare(&track.samples, &side, |_| ())?.log_ratio,
        levels: Levels::of(track.signal, &track.samples, &side)?,
        at: Break::at(&track.series, range, index, Some(p_value)),
        dates,
        until: None,
    })
}

/// Gives a step its end, and drops the step that only ended it.
fn pair_ends(track: &Track, mut steps: Vec<Step>) -> Vec<Step> {
    let bounded = |step: &Step| step.log_ratio.clamp(-LARGEST_LOG_RATIO, LARGEST_LOG_RATIO);
    let mut is_only_an_end = vec![false; steps.len()];
    for start in 0..steps.len() {
        let (own, mut left) = (bounded(&steps[start]), 1.0);
        for end in (start + 1..steps.len())
            .filter(|_| !is_only_an_end[start])
            .collect::<Vec<_>>()
        {
            left += bounded(&steps[end]) / own;
            // A rise from none has no ratio to make good, so the levels themselves are compared.
            if steps[start].levels.before == 0.0 {
                left = steps[end].levels.after / steps[start].levels.after;
            }
            if left > 1.0 - RECOVERED_SHARE {
                continue;
            }
            steps[start].until = Some(steps[end - 1].dates[2]);
            // A good stretch that lasted twice as long as what came before it had become the usual.
            let was_usual = track.signal.is_worse(-own)
                && steps[end].at.before.len() >= 2 * steps[start].at.before.len();
            let beyond =
                (steps[end].levels.after / steps[start].levels.before).ln() * -own.signum();
            let overshoots = beyond >= (own.abs() / 2.0).max(track.signal.matters_from.ln());
            is_only_an_end[end] = !was_usual && !overshoots;
            break;
        }
    }
    steps
        .into_iter()
        .zip(is_only_an_end)
        .filter(|step| !step.1)
        .map(|step| step.0)
        .collect()
}
