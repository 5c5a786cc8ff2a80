//! How a cycle differs from the baseline, and what each difference costs.

use serde::{Serialize, Serializer};

use super::content::Fault;
use super::content::wall::Wall;
use super::measurement::Measurement;
use super::moves;
use super::sampler::Mode;
use super::signature;
use super::slowdown::Slowdown;

pub const PAGE_FAILED: u32 = 70;
const PAGE_CHANGED: u32 = 30;
/// From this many times slower, this deduction. The first that fits applies.
const SLOWER: [(f64, u32); 3] = [(2.0, 30), (1.5, 20), (1.0, 10)];
const CONSOLE_ERROR: u32 = 5;
const FAILED_REQUEST: u32 = 10;

/// In order of severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Healthy,
    Degraded,
    Broken,
}

impl Status {
    pub fn of(score: u32) -> Self {
        match score {
            80.. => Self::Healthy,
            40.. => Self::Degraded,
            _ => Self::Broken,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Healthy => "HEALTHY",
            Self::Degraded => "DEGRADED",
            Self::Broken => "BROKEN",
        }
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What makes an anomaly the same one in the next cycle.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// However it failed: a 502 that becomes a timeout is one outage.
    PageFailed,
    /// It answers, but renders nothing or lacks what was expected.
    ContentMissing,
    /// It shows a program's debris, reports a failure, is cut off, or is served as something else.
    ContentBroken,
    PageChanged,
    Slower,
    ConsoleError(String),
    FailedRequest(String),
    /// Not an anomaly of its own: the status as a whole got worse and stayed so.
    StatusWorse,
}

impl Key {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::PageFailed => "page_failed",
            Self::ContentMissing => "content_missing",
            Self::ContentBroken => "content_broken",
            Self::PageChanged => "page_changed",
            Self::Slower => "slower",
            Self::ConsoleError(_) => "console_error",
            Self::FailedRequest(_) => "failed_request",
            Self::StatusWorse => "status_worse",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Anomaly {
    pub key: Key,
    pub deduction: u32,
    pub message: String,
}

impl Anomaly {
    /// The page is of no use to a visitor.
    pub fn is_fatal(&self) -> bool {
        self.deduction >= PAGE_FAILED
    }
}

pub fn score(anomalies: &[Anomaly]) -> u32 {
    100u32.saturating_sub(anomalies.iter().map(|anomaly| anomaly.deduction).sum())
}

pub fn compare(
    baseline: &Measurement,
    cycle: &Measurement,
    mode: Mode,
    slowdown: Option<Slowdown>,
) -> Vec<Anomaly> {
    let mut found = Vec::new();
    let mut add = |key, deduction, message| {
        found.push(Anomaly {
            key,
            deduction,
            message,
        })
    };
    // A deploy can put up the site's own walls. Any other says nothing about it.
    match &cycle.fault {
        Some(Fault::Unseen(Wall::Refusal(_))) if cycle.is_failing(baseline.usual_status()) => {}
        Some(fault @ Fault::Unseen(wall)) => {
            if *wall == Wall::OwnSignIn
                && !baseline.is_down()
                && moves::of(baseline, cycle).is_some()
            {
                add(
                    Key::PageFailed,
                    PAGE_FAILED,
                    format!("Page failed: {}", fault.describe()),
                );
            }
            return found;
        }
        _ => {}
    }
    if cycle.is_failing(baseline.usual_status()) {
        let mut message = format!("Page failed: {}", cycle.outcome());
        if cycle.failed_samples < cycle.samples {
            message += &format!(" ({} of {} samples)", cycle.failed_samples, cycle.samples);
        }
        add(Key::PageFailed, PAGE_FAILED, message);
        return found;
    }
    // Only a browser can tell that nothing is rendered. Another status is a change of page.
    let is_rendered = mode == Mode::Browser && cycle.http_status == baseline.http_status;
    let unusable = cycle.fault.as_ref().and_then(|fault| {
        let (key, words) = match fault {
            Fault::Missing(_) => (Key::ContentMissing, "Content missing"),
            Fault::Blank if is_rendered => (Key::ContentMissing, "Content missing"),
            Fault::Debris(_)
            | Fault::Retyped(..)
            | Fault::Unwell
            | Fault::Nulled
            | Fault::CutOff => (Key::ContentBroken, "Content broken"),
            _ => return None,
        };
        Some((key, format!("{words}: {}", fault.describe())))
    });
    if let Some((key, message)) = unusable.clone() {
        add(key, PAGE_FAILED, message);
    }
    // A page that works is no worse than an outage, whatever its size and speed.
    if baseline.is_down() && !cycle.is_down() {
        return found;
    }
    if let Some(change) = page_change(baseline, cycle).filter(|_| unusable.is_none()) {
        add(
            Key::PageChanged,
            PAGE_CHANGED,
            format!("Page changed: {change}"),
        );
    }
    if let Some(Slowdown { ratio, message }) = slowdown {
        let step = SLOWER.iter().find(|(from, _)| ratio >= *from);
        add(Key::Slower, step.map_or(0, |step| step.1), message);
    }
    let known: Vec<_> = baseline
        .console_errors
        .iter()
        .map(|error| signature::of_message(error))
        .collect();
    for error in &cycle.console_errors {
        let kind = signature::of_message(error);
        if !known.contains(&kind) {
            add(
                Key::ConsoleError(kind),
                CONSOLE_ERROR,
                format!("New console error: {error}"),
            );
        }
    }
    let known: Vec<_> = baseline
        .failed_requests
        .iter()
        .map(|request| signature::of_address(&request.url))
        .collect();
    let mut has_counted_prefetch = false;
    for request in &cycle.failed_requests {
        let kind = signature::of_address(&request.url);
        if !known.contains(&kind) {
            let message = format!("Request now fails: {} ({})", request.url, request.reason);
            let deduction = if request.is_asset {
                PAGE_FAILED
            } else if request.is_prefetch && std::mem::replace(&mut has_counted_prefetch, true) {
                // They are other pages, and a menu asks for many at once.
                0
            } else {
                FAILED_REQUEST
            };
            add(Key::FailedRequest(kind), deduction, message);
        }
    }
    for url in &cycle.empty_assets {
        let kind = signature::of_address(url);
        if (baseline.assets.iter()).any(|before| signature::of_address(before) == kind) {
            let message = format!("Request now fails: {url} (it is empty)");
            add(Key::FailedRequest(kind), PAGE_FAILED, message);
        }
    }
    let is_script_fault = |anomaly: &Anomaly| match &anomaly.key {
        Key::ConsoleError(kind) => kind.starts_with("Uncaught"),
        Key::FailedRequest(address) => address.ends_with("js"),
        _ => false,
    };
    let is_counted = |anomaly: &Anomaly| anomaly.key == Key::PageChanged || anomaly.is_fatal();
    if cycle.has_lost_text && found.iter().any(is_script_fault) && !found.iter().any(is_counted) {
        found.push(Anomaly {
            key: Key::PageChanged,
            deduction: PAGE_CHANGED,
            message: "Page changed: a script fails, and some of the usual text is gone".to_owned(),
        });
    }
    found
}

/// These come together when a page is swapped for another, so they count once.
fn page_change(baseline: &Measurement, cycle: &Measurement) -> Option<String> {
    let mut changes = Vec::new();
    if cycle.http_status != baseline.http_status {
        changes.push(format!("{}, was {}", cycle.outcome(), baseline.outcome()));
    }
    if let Some((before, after)) = moves::of(baseline, cycle)
        && !moves::is_harmless(before, after, cycle.is_same_page)
    {
        changes.push(format!("it ends at {after}, was {before}"));
    }
    // A shell has no text to tell by, but its bytes may have moved into a file of their own.
    let is_repacked =
        cycle.is_same_page || (cycle.is_shell && cycle.assets.len() > baseline.assets.len());
    if let (Some(before), Some(after)) = (baseline.body_bytes, cycle.body_bytes)
        && after.saturating_mul(2) < before
        && !is_repacked
    {
        changes.push(format!("the body has {after} bytes, had {before}"));
    }
    changes.extend(cycle.fault.as_ref().map(Fault::describe));
    (!changes.is_empty()).then(|| changes.join("; "))
}

#[cfg(test)]
mod tests {
    use super::super::measurement::FailedRequest;
    use super::*;

    fn page(status: u16, milliseconds: f64) -> Measurement {
        Measurement {
            http_status: Some(status),
            pages: vec!["http://h/".into()],
            body_bytes: Some(1000),
            samples_ms: vec![milliseconds; 9],
            console_errors: vec!["old error 1".into()],
            ..Measurement::default()
        }
    }

    fn scored(change: impl FnOnce(&mut Measurement)) -> u32 {
        let mut cycle = page(200, 1000.0);
        change(&mut cycle);
        against(&page(200, 1000.0), &cycle)
    }

    fn against(before: &Measurement, after: &Measurement) -> u32 {
        let slowdown =
            super::super::slowdown::find(&before.samples_ms, &after.samples_ms, &[], false);
        score(&compare(before, after, Mode::Browser, slowdown))
    }

    #[test]
    fn each_change_costs_what_the_table_says() {
        for (time, expected) in [
            (1199.0, 100),
            (1200.0, 90),
            (1500.0, 80),
            (1999.0, 80),
            (2000.0, 70),
        ] {
            assert_eq!(scored(|cycle| *cycle = page(200, time)), expected, "{time}");
        }
        assert_eq!(scored(|cycle| cycle.http_status = Some(404)), 30);
        assert_eq!(scored(|cycle| cycle.http_status = Some(204)), 70);
        assert_eq!(
            scored(|cycle| cycle.pages = vec!["http://h/login".into()]),
            70
        );
        assert_eq!(scored(|cycle| cycle.fault = Some(Fault::Blank)), 30);
        assert_eq!(scored(|cycle| cycle.fault = Some(Fault::Notice(0.0))), 70);
        assert_eq!(scored(|cycle| cycle.body_bytes = Some(500)), 100);
        assert_eq!(scored(|cycle| cycle.body_bytes = Some(499)), 70);
        assert_eq!(
            scored(|cycle| cycle.console_errors = vec!["old error 2".into(), "new".into()]),
            95
        );
        let missing = |n| FailedRequest {
            url: format!("http://h/{n}.png"),
            reason: "HTTP 404".into(),
            is_asset: false,
            is_prefetch: false,
        };
        assert_eq!(scored(|cycle| cycle.failed_requests = vec![missing(1)]), 90);
        assert_eq!(
            scored(|cycle| cycle.failed_requests = (0..11).map(missing).collect()),
            0
        );
    }

    #[test]
    fn a_failed_page_is_one_anomaly() {
        let mut failed = page(500, 9000.0);
        (failed.body_bytes, failed.console_errors) = (Some(1), vec!["new".into()]);
        assert_eq!(scored(|cycle| *cycle = failed), 30);
    }

    #[test]
    fn only_changes_for_the_worse_count_against_a_failing_baseline() {
        let against = |before, after| against(&page(before, 100.0), &after);
        assert_eq!(against(401, page(401, 100.0)), 100);
        assert_eq!(against(401, page(500, 100.0)), 30);
        assert_eq!(against(401, page(200, 100.0)), 70);
        assert_eq!(against(503, page(200, 900.0)), 100);
    }

    #[test]
    fn statuses_change_at_80_and_40() {
        let names = [80, 79, 40, 39].map(|score| Status::of(score).name());
        assert_eq!(names, ["HEALTHY", "DEGRADED", "DEGRADED", "BROKEN"]);
    }
}
