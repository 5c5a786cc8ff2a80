//! How much each day resembles the one before. One short series cannot tell that from a break,
//! but a person's many signals together can.

use super::fit::{self, Fit, Search};
use super::series::Series;

/// Fitting a break to n values hides about this much correlation on average, divided by n.
const USUALLY_HIDDEN: f64 = 5.5;
/// And this much in the series that noise makes look most like a break. Both are from simulation.
const MOST_OFTEN_HIDDEN: f64 = 12.0;
const MOST_HIDDEN: f64 = 0.45;
const MOST_CORRELATION: f64 = 0.8;
/// The other signals' figure may be this many standard errors from a series' own.
const REACH: f64 = 1.8;
/// Half of the most that the test is made for. The estimate is itself noisy, by about 0.1.
const MARKED_CORRELATION: f64 = 0.2;
/// With fewer days than this, a series' own figure is little to go by.
const TELLING_DAYS: f64 = 44.0;

/// What the other series of the same days show.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Likeness {
    /// Of the days' true levels. Sampling hides some of it in any one series.
    correlation: f64,
    /// How many series it rests on.
    support: f64,
}

impl Likeness {
    /// Each series comes with the share of its variance that is the day's own, and not sampling's.
    pub(crate) fn of<'a>(all: impl Iterator<Item = (&'a Series, f64)>) -> Self {
        let (mut total, mut support) = (0.0, 0.0);
        for (series, share) in all {
            if let Some(fit) = fit::best(series, Search::StepOrEpisode) {
                let seen = super::lag_one(&series.residuals(&fit.span));
                total += share * (seen + USUALLY_HIDDEN / series.len() as f64);
                support += share * share;
            }
        }
        Self {
            correlation: total / support.max(1.0),
            support,
        }
    }

    /// P-values then rest on this estimate, and are no longer exact.
    pub(crate) fn is_marked(self) -> bool {
        self.correlation >= MARKED_CORRELATION
    }

    /// As it shows in a series with this share of its variance from the days.
    pub(crate) fn seen_at(self, day_share: f64) -> Self {
        Self {
            correlation: self.correlation * day_share,
            ..self
        }
    }
}

/// The correlation to test `fit` against: that of the others, as far as its own allows
/// (Efron and Morris's limited translation).
pub(super) fn correlation(
    series: &Series,
    fit: &Fit,
    search: Search,
    others: Option<Likeness>,
) -> f64 {
    let days = series.len() as f64;
    let trust = others.map_or(0.0, |others| {
        (others.support / (others.support + 1.0)).max(1.0 - (days / TELLING_DAYS).powi(2))
    });
    let hidden = trust * USUALLY_HIDDEN + (1.0 - trust) * MOST_OFTEN_HIDDEN;
    // A date that was not searched for hides less.
    let hidden = hidden
        / if matches!(search, Search::At(_)) {
            2.0
        } else {
            1.0
        };
    let own = super::lag_one(&series.residuals(&fit.span)) + (hidden / days).min(MOST_HIDDEN);
    let reach = trust * REACH / days.sqrt();
    let borrowed = others.map_or(own, |others| {
        others.correlation.max(own - reach).min(own + reach)
    });
    borrowed.clamp(0.0, MOST_CORRELATION)
}
