//! Two measurements as the rows of a table.

use serde::Serialize;

use super::measurement::Measurement;
use super::sampler::Mode;
use super::units::{percent_change, seconds};

#[derive(Serialize)]
pub struct Metric {
    name: &'static str,
    before: String,
    after: String,
    change: String,
}

/// The rows of "baseline against final". A row that neither has a value for is left out.
pub fn metrics(mode: Mode, before: &Measurement, after: &Measurement) -> Vec<Metric> {
    let mut rows = Vec::new();
    let mut row = |name, value: &dyn Fn(&Measurement) -> Option<String>, change: Option<String>| {
        if value(before).or(value(after)).is_some() {
            let [before, after, change] =
                [value(before), value(after), change].map(|cell| cell.unwrap_or("-".to_owned()));
            rows.push(Metric {
                name,
                before,
                after,
                change,
            });
        }
    };
    let time = |milliseconds: Option<f64>| milliseconds.map(|_| seconds(milliseconds));
    let sizes = before
        .body_bytes
        .zip(after.body_bytes)
        .filter(|&(before, _)| before > 0);
    row("Answer", &|one| Some(one.outcome()), None);
    row("Final page", &|one| one.pages.first().cloned(), None);
    row(
        "Content type",
        &|one| one.content_types.first().cloned(),
        None,
    );
    let timing = if mode == Mode::Browser {
        "Load time"
    } else {
        "Response time"
    };
    row(
        timing,
        &|one| time(one.response_ms()),
        after.time_change(before),
    );
    row("First byte", &|one| time(one.first_byte_ms), None);
    row("DOM ready", &|one| time(one.dom_ready_ms), None);
    row(
        "Body size",
        &|one| one.body_bytes.map(|bytes| format!("{bytes} bytes")),
        sizes.map(|(before, after)| percent_change(after as f64 / before as f64)),
    );
    if mode == Mode::Browser {
        let count =
            |one: &Measurement, count: usize| one.failure.is_none().then(|| count.to_string());
        row(
            "Kinds of console error",
            &|one| count(one, one.console_errors.len()),
            None,
        );
        row(
            "Failed requests",
            &|one| count(one, one.failed_requests.len()),
            None,
        );
    }
    row(
        "Failed samples",
        &|one| Some(format!("{} of {}", one.failed_samples, one.samples)),
        None,
    );
    row(
        "Certificate expires",
        &|one| {
            one.certificate_expires
                .map(|at| at.date_naive().to_string())
        },
        None,
    );
    rows
}
