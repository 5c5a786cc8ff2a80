//! What has a line on a report's first screen, and in what order.

use serde::Serialize;

use super::DriftReport;
use super::stories::Story;
use crate::answers::cost::month::{Toll, month_to};
use crate::answers::cost::wastes::WasteKind;
use crate::judge::change::State;
use crate::judge::explanation::Fact;
use crate::signals::{ALLOWANCE, Area, THINKING_SHARE};

/// What a minute of waiting counts as, to rank it among dollars.
const USD_A_MINUTE: f64 = 1.0;
/// And a day on which a limit stopped the work, as an hour of that.
const USD_A_STOP: f64 = 60.0;

/// A `place` is among the stories or the wastes.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Line {
    Story {
        place: usize,
        tells_error: bool,
    },
    /// With the story that it tells too.
    Waste {
        place: usize,
        story: Option<usize>,
    },
    ModelSwitch,
    RepeatedError,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The work itself is worse, or the model does not think.
    Harm,
    /// Another model answered, the same name has another manner, or the same plan a smaller limit.
    Identity,
    /// By what it costs.
    Priced,
    Unpriced,
    PastRegression,
    Better,
    Past,
}

fn weight(toll: Toll) -> f64 {
    toll.usd_per_month.unwrap_or(0.0) + toll.minutes_per_month.unwrap_or(0.0) * USD_A_MINUTE
}

pub fn lines(report: &DriftReport, stories: &[Story]) -> Vec<Line> {
    let present = &report.present;
    let month_from = report.coverage.last_day.map(month_to);
    let waste = |kind| present.wastes.iter().find(|waste| waste.kind == kind);
    let story_of = |kind| {
        let signal = match kind {
            WasteKind::LongContexts => "context_tokens",
            WasteKind::NoCaching => "cache_hit_rate",
            _ => return None,
        };
        stories.iter().position(|story| {
            let lead = story.steps.first().map(|step| &step.change);
            lead.is_some_and(|own| {
                own.signal == signal && own.is_standing_for_worse() && !own.is_overtaken
            })
        })
    };
    let mut is_error_untold = present.repeated_error.is_some();
    let (mut all, news) = (Vec::new(), stories.iter().enumerate());
    for (place, story) in news.filter(|(_, story)| story.is_news) {
        let (change, usd) = (&story.steps[0].change, weight(story.steps[0].toll));
        let rank = match (change.state, change.is_worse) {
            _ if present
                .wastes
                .iter()
                .any(|waste| story_of(waste.kind) == Some(place)) =>
            {
                continue;
            }
            (State::Standing, _) if change.is_of_style() => {
                match Some(change.since) >= month_from {
                    true if !change.is_early => Rank::Identity,
                    false if change.raised_on.is_none() => continue,
                    _ => Rank::Unpriced,
                }
            }
            (State::Standing, true) if change.area.judged_as() == Area::Behaviour => Rank::Harm,
            (State::Standing, true) if change.signal == ALLOWANCE.id => Rank::Identity,
            (State::Standing, true) => Rank::Priced,
            (State::Standing, false) if Some(change.since) >= month_from => Rank::Better,
            (_, true) if change.is_regression => Rank::PastRegression,
            (_, true) if change.until >= month_from => Rank::Past,
            _ => continue,
        };
        let tells_error = rank == Rank::Harm
            && change.signal == "tool_failure_rate"
            && std::mem::take(&mut is_error_untold);
        all.push((rank, usd, Line::Story { place, tells_error }));
    }
    let stands = |signal: &str| {
        let mut changes = report.changes.iter().map(|listed| &listed.change);
        changes.any(|change| change.signal == signal && change.is_standing_for_worse())
    };
    let mut causes = report
        .changes
        .iter()
        .flat_map(|own| &own.change.explanations);
    let is_switched_off =
        stands(THINKING_SHARE) && causes.any(|found| found.kind == Fact::ThinkingOff);
    for (place, waste) in present.wastes.iter().enumerate() {
        // A change says the same, and since when.
        let (rank, is_told) = match waste.kind {
            WasteKind::NoThinking => (Rank::Harm, is_switched_off),
            WasteKind::OtherModel => (Rank::Identity, stands("model_substitution")),
            WasteKind::CacheMisses => (Rank::Priced, stands("cache_miss_rate")),
            WasteKind::ShortCache => (Rank::Priced, stands("one_hour_cache_share")),
            _ => (Rank::Priced, false),
        };
        let stops = (waste.kind == WasteKind::LimitStops).then_some(waste.count as f64);
        let usd = stops.map_or(weight(waste.toll), |days| days * USD_A_STOP);
        let story = story_of(waste.kind);
        all.extend((!is_told).then_some((rank, usd, Line::Waste { place, story })));
    }
    if let Some(switch) = &present.model_switch {
        let cost = switch.comparison.cost_per_prompt.as_ref();
        let clear = cost.and_then(|cost| cost.estimate.filter(|own| own.low > 0.0));
        let rise = clear.map_or(0.0, |cost| cost.change);
        let uncached = waste(WasteKind::NoCaching).map_or(0.0, |own| weight(own.toll));
        let usd = present
            .month
            .as_ref()
            .map_or(0.0, |month| month.usd - uncached);
        all.push((Rank::Priced, usd * rise / (1.0 + rise), Line::ModelSwitch));
    }
    if is_error_untold {
        all.push((Rank::Unpriced, 0.0, Line::RepeatedError));
    }
    all.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    all.into_iter().map(|(.., line)| line).collect()
}
