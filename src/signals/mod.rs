//! The table of signals: how each is made from counts, judged and worded.

pub mod counts;
mod definition;
mod derived;
mod helpers;
mod ids;
mod searched;
mod tabled;
mod work;

pub use definition::{Area, Band, Definition, Elsewhere, FURTHER_SHARE, Fraction, Scale, Worse};
pub use derived::{ALLOWANCE, DOWNTIME, HEALTH, LATENCY, PROMPT_COST, STYLE};
pub use ids::{READ_EDIT_RATIO, THINKING_LENGTH, THINKING_REDACTION_RATE, THINKING_SHARE};
pub use tabled::TABLED;

pub const SIGNATURE_UNIT: &str = "signature characters";

/// A quiet report says of these how large a change it could have shown.
pub const ALWAYS_NAMED: [&str; 6] = [
    "first_check_failure_rate",
    THINKING_SHARE,
    READ_EDIT_RATIO,
    "tool_failure_rate",
    "cache_miss_rate",
    "output_speed",
];

/// Those that a report lists.
pub fn metrics() -> impl Iterator<Item = &'static Definition> + Clone {
    TABLED.iter().chain(searched::SEARCHED).chain(work::OF_WORK)
}

pub fn all() -> impl Iterator<Item = &'static Definition> {
    metrics().chain(helpers::HELPERS)
}

/// In the order of the `fraction` column.
pub fn fractions() -> impl Iterator<Item = (&'static Definition, &'static Fraction)> {
    all().flat_map(|signal| {
        signal
            .fractions
            .iter()
            .map(move |fraction| (signal, fraction))
    })
}

pub fn find(id: &str) -> Option<&'static Definition> {
    all()
        .chain([&HEALTH, &STYLE, &ALLOWANCE, &LATENCY, &DOWNTIME])
        .find(|signal| signal.id == id)
}

pub fn scored() -> impl Iterator<Item = &'static Definition> {
    metrics().filter(|metric| metric.is_scored)
}

#[cfg(test)]
mod tests {
    use crate::signals::counts::COUNTS;

    #[test]
    fn one_budget_covers_every_search_for_the_worse() {
        let judged = super::metrics().filter(|signal| signal.worse != super::Worse::Neither);
        // Half of what is found by chance is for the better.
        let for_the_worse = judged.map(|signal| signal.budget / 2.0).sum::<f64>();
        assert!(for_the_worse <= 0.05, "{for_the_worse}");
    }

    #[test]
    fn every_term_is_a_count() {
        for fraction in super::all().flat_map(|signal| signal.fractions) {
            for term in [fraction.numerator, fraction.denominator].concat() {
                assert!(COUNTS.iter().any(|count| count.id == term), "{term}");
            }
        }
    }
}
