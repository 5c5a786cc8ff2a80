//! How much a rate changed between two sides, within strata, with days as the unit of evidence.
//!
//! The estimate is Mantel and Haenszel's, which with one stratum is the plain ratio of two sums
//! over sums. Its variance comes from leaving out one day at a time, so a day of 1,000 tool calls
//! is still one observation.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// Fewer days than this on a side say nothing about that side's noise.
const FEWEST_DAYS: usize = 3;
/// Stands in for a count of zero, whose logarithm does not exist.
const HALF_EVENT: f64 = 0.5;
/// Below this the half event would decide the estimate.
const FEWEST_EVENTS: f64 = 5.0;
const MOST_CORRELATION: f64 = 0.6;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Count {
    /// Days and strata are numbered from 0, and days in order.
    pub day: usize,
    pub stratum: usize,
    pub is_after: bool,
    pub events: f64,
    pub exposure: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Change {
    /// The natural log of after over before.
    pub log_ratio: f64,
    /// Half the width of the 95% interval around it.
    pub margin: f64,
    pub p_value: f64,
}

/// Events and exposure, before and after.
#[derive(Clone, Copy, Default)]
struct Table {
    events: [f64; 2],
    exposure: [f64; 2],
}

impl Table {
    fn add(&mut self, count: &Count, weight: f64) {
        self.events[usize::from(count.is_after)] += count.events * weight;
        self.exposure[usize::from(count.is_after)] += count.exposure * weight;
    }

    fn size(&self) -> f64 {
        self.events[0] + self.events[1] + self.exposure[0] + self.exposure[1]
    }

    /// This stratum's share of the estimate's numerator and denominator.
    fn terms(&self) -> [f64; 2] {
        let size = self.size();
        let term = |side: usize| (self.events[side] * self.exposure[1 - side] / size).max(0.0);
        if size > 1e-9 {
            [term(1), term(0)]
        } else {
            [0.0; 2]
        }
    }
}

/// `weights` has one entry for each day. `None` if the sides share too little to be compared.
pub(crate) fn compare(counts: &[Count], weights: &[f64]) -> Option<Change> {
    let mut strata = vec![Table::default(); counts.iter().map(|count| count.stratum + 1).max()?];
    counts
        .iter()
        .for_each(|count| strata[count.stratum].add(count, weights[count.day]));
    let is_shared =
        |table: &Table| (0..2).all(|side| table.events[side] + table.exposure[side] > 0.0);
    let mut shared: Vec<_> = counts
        .iter()
        .filter(|count| is_shared(&strata[count.stratum]))
        .collect();
    shared.sort_by_key(|count| (count.day, count.stratum));
    let days: Vec<_> = shared.chunk_by(|a, b| a.day == b.day).collect();

    let (mut raw, mut weighted) = (Table::default(), Table::default());
    for count in &shared {
        raw.add(count, 1.0);
        weighted.add(count, weights[count.day]);
    }
    let days_on = |is_after| {
        let has_side = |count: &&Count| count.is_after == is_after && count.exposure > 0.0;
        days.iter().filter(|day| day.iter().any(has_side)).count()
    };
    let side_days = [days_on(false), days_on(true)];
    let total = strata
        .iter()
        .map(Table::terms)
        .fold([0.0; 2], |sum, term| [sum[0] + term[0], sum[1] + term[1]]);
    if side_days.iter().any(|&days| days < FEWEST_DAYS)
        || raw.events[0] + raw.events[1] < FEWEST_EVENTS
        || total == [0.0; 2]
    {
        return None;
    }

    let half_events = [0, 1].map(|side| HALF_EVENT * weighted.exposure[side] / raw.exposure[side]);
    let floors =
        [1, 0].map(|side| half_events[side] * weighted.exposure[1 - side] / weighted.size());
    let estimate = |terms: [f64; 2]| {
        let [top, bottom] = match terms.map(|term| term > 1e-9) {
            [true, true] => terms,
            // Half an event must not turn a fall to none into a rise.
            [false, true] => [floors[0].min(terms[1]), terms[1]],
            [true, false] => [terms[0], floors[1].min(terms[0])],
            [false, false] => floors,
        };
        (top / bottom).ln()
    };

    let without = |day: &&[&Count]| {
        let mut terms = total;
        for cell in day.chunk_by(|a, b| a.stratum == b.stratum) {
            let whole = strata[cell[0].stratum];
            let mut rest = whole;
            cell.iter()
                .for_each(|count| rest.add(count, -weights[count.day]));
            terms = [0, 1].map(|term| terms[term] - whole.terms()[term] + rest.terms()[term]);
        }
        estimate(terms)
    };
    let left_out: Vec<f64> = days.iter().map(without).collect();
    let centre = super::mean(&left_out);
    let deviations: Vec<f64> = left_out.iter().map(|value| value - centre).collect();
    let mut squares = [0.0; 2];
    for (day, deviation) in days.iter().zip(&deviations) {
        squares[usize::from(day[0].is_after)] += deviation * deviation;
    }

    let correlation = super::lag_one(&deviations).clamp(0.0, MOST_CORRELATION);
    let between_days = (squares[0] + squares[1])
        * (1.0 - 1.0 / days.len() as f64)
        * super::variance_inflation(correlation);
    // Days that happen to agree cannot make counts more exact than counting allows.
    let counting: f64 = raw
        .events
        .iter()
        .map(|events| 1.0 / events.max(HALF_EVENT))
        .sum();
    // Welch and Satterthwaite's degrees of freedom.
    let spread: f64 = (0..2)
        .map(|side| squares[side].powi(2) / (side_days[side] - 1) as f64)
        .sum();
    let freedom = if spread > 0.0 {
        (squares[0] + squares[1]).powi(2) / spread
    } else {
        (days.len() - 1) as f64
    };
    change(estimate(total), between_days.max(counting).sqrt(), freedom)
}

fn change(log_ratio: f64, error: f64, freedom: f64) -> Option<Change> {
    (log_ratio.is_finite() && error.is_finite()).then_some(())?;
    let t = StudentsT::new(0.0, 1.0, freedom).ok()?;
    let margin = t.inverse_cdf(0.975) * error;
    Some(Change {
        log_ratio,
        margin,
        p_value: 2.0 * t.cdf(-(log_ratio / error).abs()),
    })
}
