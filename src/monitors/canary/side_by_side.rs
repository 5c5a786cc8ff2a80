//! Two measurements as the rows of a table.

use serde_json::{Value, json};

use super::measurement::Measurement;
use super::sample::Mode;
use super::units::{percent_change, seconds};

/// The rows of "baseline against final". A row that neither has a value for is left out.
pub fn metrics(mode: Mode, before: &Measurement, after: &Measurement) -> Vec<Value> {
    let [old, new] = [before, after].map(|found| cells(mode, found));
    let size_change = match (before.body_bytes, after.body_bytes) {
        (Some(old @ 1..), Some(new)) => Some(percent_change(new as f64 / old as f64)),
        _ => None,
    };
    let row = |((name, old), (_, new)): (NamedCell, NamedCell)| {
        let change = match name {
            "Load time" | "Response time" => after.time_change(before),
            "Body size" => size_change.clone(),
            _ => None,
        };
        (old.is_some() || new.is_some())
            .then(|| json!({ "name": name, "before": old, "after": new, "change": change }))
    };
    old.into_iter().zip(new).filter_map(row).collect()
}

type NamedCell = (&'static str, Option<String>);

fn cells(mode: Mode, found: &Measurement) -> [NamedCell; 11] {
    let is_browser = mode == Mode::Browser;
    let timing = if is_browser {
        "Load time"
    } else {
        "Response time"
    };
    let time = |milliseconds: Option<f64>| milliseconds.map(|_| seconds(milliseconds));
    let count = |count: usize| (is_browser && found.failure.is_none()).then(|| count.to_string());
    let size = found.body_bytes.map(|bytes| format!("{bytes} bytes"));
    let failed = format!("{} of {}", found.failed_samples, found.samples);
    let expiry = found
        .certificate_expires
        .map(|at| at.date_naive().to_string());
    [
        ("Answer", Some(found.outcome())),
        ("Final page", found.pages.first().cloned()),
        ("Content type", found.content_types.first().cloned()),
        (timing, time(found.response_ms())),
        ("First byte", time(found.first_byte_ms)),
        ("DOM ready", time(found.dom_ready_ms)),
        ("Body size", size),
        ("Kinds of console error", count(found.console_errors.len())),
        ("Failed requests", count(found.failed_requests.len())),
        ("Failed samples", Some(failed)),
        ("Certificate expires", expiry),
    ]
}
