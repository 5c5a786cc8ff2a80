//! How a cycle differs from the baseline, and what each difference costs.

use super::anomaly::{Anomaly, AnomalyKey, FATAL};
use super::content::Fault;
use super::content::wall::Wall;
use super::measurement::Measurement;
use super::moves;
use super::sample::Mode;
use super::signature::{of_address, of_message};

const PAGE_CHANGED: u32 = 30;
const CONSOLE_ERROR: u32 = 5;
const FAILED_REQUEST: u32 = 10;

pub fn compare(
    baseline: &Measurement,
    cycle: &Measurement,
    mode: Mode,
    slowdown: Option<Anomaly>,
) -> Vec<Anomaly> {
    let is_failing = cycle.is_failing(baseline.usual_status());
    // A deploy can put up the site's own refusal or sign-in. Any other wall says nothing about it.
    if let Some(Fault::Unseen(wall)) = &cycle.fault
        && !(is_failing && matches!(wall, Wall::Refusal(_)))
    {
        let has_moved = !baseline.is_down() && moves::of(baseline, cycle).is_some();
        let failure = AnomalyKey::PageFailed.costs(FATAL, wall.describe());
        return Vec::from_iter((has_moved && *wall == Wall::OwnSignIn).then_some(failure));
    }
    if is_failing {
        let mut detail = cycle.outcome();
        if cycle.failed_samples < cycle.samples {
            detail += &format!(" ({} of {} samples)", cycle.failed_samples, cycle.samples);
        }
        return vec![AnomalyKey::PageFailed.costs(FATAL, detail)];
    }
    // Only a browser can tell that nothing is rendered. Another status is a change of page.
    let is_rendered = mode == Mode::Browser && cycle.http_status == baseline.http_status;
    let unusable = cycle
        .fault
        .as_ref()
        .and_then(|fault| unusable(fault, is_rendered));
    // A page that works is no worse than an outage, whatever its size and speed.
    if baseline.is_down() && !cycle.is_down() {
        return Vec::from_iter(unusable);
    }
    let mut found = Vec::from_iter(unusable.or_else(|| page_change(baseline, cycle)));
    found.extend(slowdown);
    found.extend(new_problems(baseline, cycle));

    let is_script_fault = |anomaly: &Anomaly| match &anomaly.key {
        AnomalyKey::ConsoleError(kind) => kind.starts_with("Uncaught"),
        AnomalyKey::FailedRequest(address) => address.ends_with("js"),
        _ => false,
    };
    let is_counted =
        |anomaly: &Anomaly| anomaly.key == AnomalyKey::PageChanged || anomaly.is_fatal();
    if cycle.has_lost_text && found.iter().any(is_script_fault) && !found.iter().any(is_counted) {
        let detail = "a script fails, and some of the usual text is gone";
        found.push(AnomalyKey::PageChanged.costs(PAGE_CHANGED, detail));
    }
    found
}

fn unusable(fault: &Fault, is_rendered: bool) -> Option<Anomaly> {
    let key = match fault {
        Fault::Missing(_) => AnomalyKey::ContentMissing,
        Fault::Blank if is_rendered => AnomalyKey::ContentMissing,
        Fault::Debris(_) | Fault::Retyped(..) | Fault::Unwell | Fault::Nulled | Fault::CutOff => {
            AnomalyKey::ContentBroken
        }
        _ => return None,
    };
    Some(key.costs(FATAL, fault.describe()))
}

/// The console errors and failed requests that the baseline never saw, and the assets that emptied.
fn new_problems(baseline: &Measurement, cycle: &Measurement) -> Vec<Anomaly> {
    let mut found = Vec::new();
    let known = Vec::from_iter(baseline.console_errors.iter().map(|old| of_message(old)));
    for error in &cycle.console_errors {
        let kind = of_message(error);
        if !known.contains(&kind) {
            found.push(AnomalyKey::ConsoleError(kind).costs(CONSOLE_ERROR, error));
        }
    }
    let known = Vec::from_iter(
        baseline
            .failed_requests
            .iter()
            .map(|old| of_address(&old.url)),
    );
    // Prefetches are of other pages, and a menu asks for many at once, so only the first costs.
    let mut prefetch_cost = FAILED_REQUEST;
    for request in &cycle.failed_requests {
        let kind = of_address(&request.url);
        let deduction = match request {
            _ if known.contains(&kind) => continue,
            _ if request.is_asset => FATAL,
            _ if request.is_prefetch => std::mem::take(&mut prefetch_cost),
            _ => FAILED_REQUEST,
        };
        let detail = format!("{} ({})", request.url, request.reason);
        found.push(AnomalyKey::FailedRequest(kind).costs(deduction, detail));
    }
    for url in &cycle.empty_assets {
        let kind = of_address(url);
        if baseline.assets.iter().any(|old| of_address(old) == kind) {
            let detail = format!("{url} (it is empty)");
            found.push(AnomalyKey::FailedRequest(kind).costs(FATAL, detail));
        }
    }
    found
}

/// These come together when a page is swapped for another, so they count once.
fn page_change(baseline: &Measurement, cycle: &Measurement) -> Option<Anomaly> {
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
    (!changes.is_empty()).then(|| AnomalyKey::PageChanged.costs(PAGE_CHANGED, changes.join("; ")))
}

#[cfg(test)]
mod tests {
    use super::super::{anomaly::score, sample::FailedRequest, slowdown};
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
        let slowdown = slowdown::find(&before.samples_ms, &after.samples_ms, &[], false);
        score(&compare(before, after, Mode::Browser, slowdown))
    }

    #[test]
    fn each_change_costs_what_the_table_says() {
        let times = [1199.0, 1200.0, 1500.0, 1999.0, 2000.0];
        let scores = times.map(|time| scored(|cycle| *cycle = page(200, time)));
        assert_eq!(scores, [100, 90, 80, 80, 70]);
        assert_eq!(scored(|cycle| cycle.http_status = Some(404)), 30);
        assert_eq!(scored(|cycle| cycle.http_status = Some(204)), 70);
        let moved = vec!["http://h/login".into()];
        assert_eq!(scored(|cycle| cycle.pages = moved), 70);
        assert_eq!(scored(|cycle| cycle.fault = Some(Fault::Blank)), 30);
        assert_eq!(scored(|cycle| cycle.fault = Some(Fault::Notice(0.0))), 70);
        assert_eq!(scored(|cycle| cycle.body_bytes = Some(500)), 100);
        assert_eq!(scored(|cycle| cycle.body_bytes = Some(499)), 70);
        let errors = vec!["old error 2".into(), "new".into()];
        assert_eq!(scored(|cycle| cycle.console_errors = errors), 95);
        let missing = |number| FailedRequest {
            url: format!("http://h/{number}.png"),
            ..FailedRequest::default()
        };
        assert_eq!(scored(|cycle| cycle.failed_requests = vec![missing(1)]), 90);
        let many = (0..11).map(missing).collect();
        assert_eq!(scored(|cycle| cycle.failed_requests = many), 0);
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
}
