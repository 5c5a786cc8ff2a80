//! Measuring a site before the deploy, and saving that as its baseline.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::json;

use super::baseline::{Baseline, FILE_ENDING, SCHEMA_VERSION};
use super::content::{Fault, Usual};
use super::folder::FileSet;
use super::measurement::Measurement;
use super::pace::Pace;
use super::sample::PageSample;
use super::sampler::Sampler;
use super::side_by_side;
use super::target::ProbeTarget;
use crate::base::escape::code_span;
use crate::monitors::probe::record;
use crate::render;

const PAGE: &str = "baseline.md";

/// Returns the baseline with the path of its Markdown page.
pub async fn capture(
    sampler: &Sampler,
    target: &ProbeTarget,
    folder: &Path,
    release: Option<String>,
    warnings: &mut Vec<String>,
) -> Result<(Baseline, PathBuf)> {
    let batch = Pace::new(sampler, target, None).baseline().await?;
    if !batch.throttled.is_empty() {
        let count = batch.samples.len();
        warnings.push(format!("The site answered 429 (too many requests), so the baseline waited, and has {count} samples."));
    }
    warnings.extend(batch.doubt(sampler.mode));
    let samples = match batch.samples.is_empty() {
        true => batch.throttled,
        false => batch.samples,
    };
    // A baseline of a wall would make the real page look like a change.
    let walled = Vec::from_iter(samples.iter().filter(|sample| sample.is_unseen()));
    if let Some(wall) = walled.last().and_then(|sample| sample.fault.as_ref())
        && walled.len() * 2 >= samples.len()
    {
        let url = target.url();
        bail!("there is no baseline of {url}: {}", wall.describe());
    }
    let (measurement, shown) = measure(samples, warnings);
    let files = FileSet::claim(folder, PAGE)?;
    let baseline = Baseline {
        schema_version: SCHEMA_VERSION,
        url: target.url(),
        mode: sampler.mode,
        timestamp: record::now(),
        release,
        screenshot: files.save_screenshot(batch.picture, "baseline.png", warnings),
        shown,
        measurement,
    };
    let context = json!({
        "baseline": baseline,
        "url": code_span(&baseline.url),
        "mode": baseline.mode.name(),
        "metrics": side_by_side::metrics(baseline.mode, &baseline.measurement, &baseline.measurement),
        "doubt": baseline.doubt(),
    });
    files.write(PAGE, render::text("canary/baseline.md", &context)?)?;
    files.write(FILE_ENDING, serde_json::to_string_pretty(&baseline)? + "\n")?;
    Ok((baseline, files.path(PAGE)))
}

fn measure(
    mut samples: Vec<PageSample>,
    warnings: &mut Vec<String>,
) -> (Measurement, Option<Usual>) {
    // A fault is only a warning here: what is expected may be what the deploy is about to add.
    let seen = samples.iter_mut().filter(|sample| !sample.is_unseen());
    let faults = seen.filter_map(|sample| sample.fault.take().or(sample.plain_fault.clone()));
    let faults = Vec::from_iter(faults);
    if let Some(fault) = faults.last().filter(|_| faults.len() * 2 > samples.len()) {
        warnings.push(format!("At the baseline {}.", fault.describe()));
    }
    let mut measurement = Measurement::of_baseline(&samples);
    samples.retain(|sample| {
        !measurement.is_down()
            && !sample.is_unseen()
            && sample.http_status == measurement.http_status
    });
    let pages = Vec::from_iter(samples.iter().flat_map(|sample| &sample.shown));
    let shown = Usual::of(&pages);
    // A page that is blank at times already must not fail for that later.
    let faults = pages.iter().filter_map(|page| shown.as_ref()?.fault(page));
    measurement.failed_samples += faults.filter(Fault::is_failure).count();
    for asset in measurement
        .failed_requests
        .iter()
        .filter(|request| request.is_asset)
    {
        let (url, reason) = (&asset.url, &asset.reason);
        warnings.push(format!("At the baseline {url} already fails ({reason}), so that will not count against the deploy."));
    }
    (measurement, shown)
}
