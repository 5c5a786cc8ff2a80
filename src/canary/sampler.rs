//! Taking the samples of a baseline or a cycle, over HTTP or in the browser.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use url::Url;

use super::measurement::{FailedRequest, Measurement, Sample};
use crate::probe::address;
use crate::probe::browser::{Browser, PageLoad};
use crate::probe::http::{Exchange, Prober, Request};
use crate::probe::secrets::Secrets;
use crate::text::one_line;

/// The fewest that can show a slowdown. A cycle that has run out of time stops there.
const MIN_SAMPLES: usize = 3;
/// Healthy sites drop a request now and then, but seldom two in a handful.
const FAILURES_NEEDED: usize = 2;
const MESSAGE_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Http,
    Browser,
}

impl Mode {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Http => "HTTP",
            Self::Browser => "browser",
        }
    }

    /// For a baseline and for a cycle. Enough for the rates in `simulation.rs`; a page load costs more.
    pub(super) fn sample_counts(self) -> (usize, usize) {
        match self {
            Self::Http => (21, 9),
            Self::Browser => (15, 7),
        }
    }
}

enum Driver {
    Http(Prober),
    Browser(Box<Browser>),
}

pub(crate) struct Sampler {
    driver: Driver,
    request: Request,
    secrets: Secrets,
}

impl Sampler {
    pub(crate) fn http(url: &Url, timeout: Duration, ca_file: Option<&Path>) -> Result<Self> {
        Ok(Self::new(
            Driver::Http(Prober::new(ca_file, [url])?),
            url,
            timeout,
        ))
    }

    pub(crate) async fn browser(
        url: &Url,
        timeout: Duration,
        program: Option<&Path>,
    ) -> Result<Self> {
        let browser = Browser::launch(program).await?;
        Ok(Self::new(Driver::Browser(Box::new(browser)), url, timeout))
    }

    fn new(driver: Driver, url: &Url, timeout: Duration) -> Self {
        let mut secrets = Secrets::default();
        secrets.add_url(url);
        Self {
            driver,
            request: Request::get(url.clone(), timeout),
            secrets,
        }
    }

    pub(crate) fn mode(&self) -> Mode {
        match self.driver {
            Driver::Http(_) => Mode::Http,
            Driver::Browser(_) => Mode::Browser,
        }
    }

    /// The URL as it is shown and stored.
    pub(crate) fn url(&self) -> String {
        address::without_credentials(self.request.url.as_str())
    }

    pub(super) async fn baseline(&mut self) -> Result<Measurement> {
        let mut samples = Vec::new();
        while samples.len() < self.mode().sample_counts().0 {
            samples.push(self.sample().await?);
            // A site that hangs would otherwise cost a timeout for every sample.
            let unanswered = samples
                .iter()
                .filter(|sample| sample.failure.is_some())
                .count();
            if unanswered >= MIN_SAMPLES && unanswered * 2 > samples.len() {
                break;
            }
        }
        Ok(Measurement::of_baseline(&samples))
    }

    /// Takes fewer samples when another would run past `next_due`.
    pub(super) async fn cycle(
        &mut self,
        baseline: &Measurement,
        next_due: Instant,
    ) -> Result<Measurement> {
        let count = self.mode().sample_counts().1;
        let (usual, needed) = (baseline.usual_status(), failures_needed(baseline, count));
        let mut samples = Vec::new();
        while samples.len() < count {
            let started = Instant::now();
            samples.push(self.sample().await?);
            let failed = samples
                .iter()
                .filter(|sample| sample.is_failing(usual))
                .count();
            let enough = samples.len() - failed >= MIN_SAMPLES || failed == samples.len();
            if failed >= needed || (enough && Instant::now() + started.elapsed() >= next_due) {
                break;
            }
        }
        Ok(Measurement::of_cycle(&samples, usual, needed))
    }

    /// A PNG of the last sample, in browser mode.
    pub(super) async fn screenshot(&mut self) -> Result<Vec<u8>> {
        match &mut self.driver {
            Driver::Http(_) => Err(anyhow!("HTTP mode has no page to show")),
            Driver::Browser(browser) => browser.screenshot().await,
        }
    }

    /// Leaves the site alone until the next sample.
    pub(super) async fn rest(&mut self) -> Result<()> {
        match &mut self.driver {
            Driver::Http(_) => Ok(()),
            Driver::Browser(browser) => browser.close_tab().await,
        }
    }

    pub(crate) async fn close(self) {
        if let Driver::Browser(browser) = self.driver {
            browser.close().await;
        }
    }

    async fn sample(&mut self) -> Result<Sample> {
        let mut sample = match &mut self.driver {
            Driver::Http(prober) => of_exchange(prober.send(&self.request).await),
            Driver::Browser(browser) => of_page(
                browser
                    .load(&self.request.url, self.request.timeout)
                    .await?,
            ),
        };
        let foreign = (sample.page.iter_mut())
            .chain(
                sample
                    .failure
                    .iter_mut()
                    .map(|failure| &mut failure.message),
            )
            .chain(&mut sample.console_errors)
            .chain(
                sample
                    .failed_requests
                    .iter_mut()
                    .map(|request| &mut request.url),
            );
        for text in foreign {
            *text = one_line(&self.secrets.scrub(text), MESSAGE_CHARS);
        }
        Ok(sample)
    }
}

/// How many failed samples fail a cycle. Where the baseline dropped requests too, it takes most.
pub(super) fn failures_needed(baseline: &Measurement, count: usize) -> usize {
    if is_flaky(baseline) {
        count / 2 + 1
    } else {
        FAILURES_NEEDED
    }
}

pub(super) fn is_flaky(baseline: &Measurement) -> bool {
    baseline.failure.is_none() && baseline.failed_samples >= FAILURES_NEEDED
}

fn of_exchange(exchange: Exchange) -> Sample {
    let response = exchange.response.as_ref().ok();
    Sample {
        http_status: exchange.status,
        page: response.map(|response| address::page(&response.url)),
        body_bytes: response.map(|response| response.body.bytes),
        response_ms: response.map(|response| response.milliseconds),
        certificate_expires: exchange.certificate_expires,
        failure: exchange.response.err(),
        ..Sample::default()
    }
}

fn of_page(load: PageLoad) -> Sample {
    let mut sample = Sample {
        http_status: load.status,
        certificate_expires: load.certificate_expires,
        failure: load.failure,
        ..Sample::default()
    };
    if sample.failure.is_none() {
        let requests = load.failed_requests.into_iter();
        sample.failed_requests = requests
            .map(|(url, reason)| FailedRequest { url, reason })
            .collect();
        sample.console_errors = load.console_errors.into_iter().collect();
        sample.page = load.url.as_ref().map(address::page);
        sample.body_bytes = Some(load.body_bytes);
        sample.response_ms = load.load_ms;
        sample.first_byte_ms = load.first_byte_ms;
        sample.dom_ready_ms = load.dom_ready_ms;
    }
    sample
}
