//! Taking one sample, over HTTP or in the browser.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};
use url::{Origin, Url};

use super::content::{Expected, Fault, Shown, Usual, sign_in_host};
use super::measurement::{FailedRequest, Measurement, Sample};
use super::target::Target;
use crate::probe::assets::{self, Asset, Fetched};
use crate::probe::browser::{Browser, PageLoad, Wanted};
use crate::probe::http::{Exchange, Prober};
use crate::probe::view::{self, View};
use crate::probe::{address, duration, media_type};

const TOO_MANY_REQUESTS: Option<u16> = Some(429);
/// `Retry-After: 0` is no licence to hammer.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);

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
}

/// What a sample is compared with.
#[derive(Clone, Copy)]
pub(super) struct Before<'a> {
    pub measurement: &'a Measurement,
    pub shown: Option<&'a Usual>,
}

impl Before<'_> {
    pub(super) fn is_from_older_release(self) -> bool {
        match self.shown {
            Some(usual) => usual.is_from_older_release(),
            None => !self.measurement.is_down(),
        }
    }

    /// Another status is a change of its own, and brings its own type.
    fn retyped(self, sample: &Sample) -> Option<Fault> {
        let (usual, now) = (&self.measurement.content_types, sample.media_type.as_ref()?);
        let first = usual.first().filter(|_| !usual.contains(now))?;
        (sample.http_status == self.measurement.usual_status())
            .then(|| Fault::Retyped(now.clone(), first.clone()))
    }
}

/// A PNG, or why there is none.
pub(super) type Picture = Result<Vec<u8>>;

pub(super) struct Taken {
    pub sample: Sample,
    pub is_throttled: bool,
    pub retry_after: Option<Duration>,
    pub picture: Option<Picture>,
}

enum Driver {
    Http(Prober),
    Browser(Box<Browser>),
}

pub(crate) struct Sampler {
    mode: Mode,
    /// One sample at a time, so that watching several pages does not slow any.
    driver: Mutex<Driver>,
    pub(super) expected: Expected,
    pauses: RefCell<HashMap<Origin, Instant>>,
}

impl Sampler {
    pub(crate) fn http(urls: &[Url], ca_file: Option<&Path>, expected: Expected) -> Result<Self> {
        (expected.selectors.iter()).try_for_each(|selector| view::check_selector(selector))?;
        Ok(Self::new(
            Mode::Http,
            Driver::Http(Prober::new(ca_file, urls)?),
            expected,
        ))
    }

    pub(crate) async fn browser(program: Option<&Path>, expected: Expected) -> Result<Self> {
        let browser = Box::new(Browser::launch(program).await?);
        Ok(Self::new(Mode::Browser, Driver::Browser(browser), expected))
    }

    fn new(mode: Mode, driver: Driver, expected: Expected) -> Self {
        Self {
            mode,
            driver: Mutex::new(driver),
            expected,
            pauses: RefCell::default(),
        }
    }

    pub(crate) fn mode(&self) -> Mode {
        self.mode
    }

    pub(crate) async fn close(self) {
        if let Driver::Browser(browser) = self.driver.into_inner() {
            browser.close().await;
        }
    }

    /// A rate limit is the whole site's.
    pub(super) fn paused_until(&self, target: &Target) -> Option<Instant> {
        let until = self
            .pauses
            .borrow()
            .get(&target.request.url.origin())
            .copied();
        until.filter(|&until| until > Instant::now())
    }

    /// A 429 that names no time starts the `unstated_pause`. One that lasts past `gives_up` is not waited out.
    pub(super) async fn take(
        &self,
        target: &Target,
        before: Option<Before<'_>>,
        (unstated_pause, gives_up): (Duration, Instant),
        is_pictured: &dyn Fn(&Sample) -> bool,
    ) -> Result<Taken> {
        let mut driver = loop {
            let driver = self.driver.lock().await;
            match self.paused_until(target) {
                None => break driver,
                Some(until) if until > gives_up => return Ok(Taken::refused()),
                Some(until) => {
                    drop(driver);
                    sleep_until(until).await;
                }
            }
        };
        let mut taken = match &mut *driver {
            Driver::Http(prober) => self.request(prober, target, before).await,
            Driver::Browser(browser) => {
                let mut taken = self.visit(browser, target, before).await?;
                if !taken.is_throttled && is_pictured(&taken.sample) {
                    taken.picture = Some(browser.screenshot().await);
                }
                browser.close_tab().await?;
                taken
            }
        };
        if taken.is_throttled {
            let pause = taken
                .retry_after
                .unwrap_or(unstated_pause)
                .max(SHORTEST_PAUSE);
            let origin = target.request.url.origin();
            self.pauses
                .borrow_mut()
                .insert(origin, Instant::now() + pause);
        }
        target.scrub(&mut taken.sample);
        Ok(taken)
    }

    pub(super) async fn fetch_assets(&self, target: &Target, assets: &[Asset]) -> Fetched {
        match &*self.driver.lock().await {
            Driver::Http(prober) if self.paused_until(target).is_none() => {
                target.scrubbed_assets(assets::fetch(prober, &target.request, assets).await)
            }
            _ => Fetched::new(),
        }
    }

    async fn request(&self, prober: &Prober, target: &Target, before: Option<Before<'_>>) -> Taken {
        let exchange = prober.send(&target.request).await;
        let (mut sample, mut retry_after) = (of_exchange(&exchange), None);
        if let Ok(response) = exchange.response {
            let header = |name| response.headers.get(name)?.to_str().ok().map(str::to_owned);
            retry_after = header(RETRY_AFTER);
            let (kind, body) = (header(CONTENT_TYPE).unwrap_or_default(), response.body.text);
            let selectors = self.expected.selectors.clone();
            // Markup that is nested deeply enough takes any parser hours.
            let parsed = tokio::task::spawn_blocking(move || {
                let view = View::of_body(&kind, &body, &selectors);
                let is_markup =
                    view.is_some() && body.trim_start().starts_with('<') || kind.contains("html");
                (view, if is_markup { String::new() } else { body })
            });
            let parsed = tokio::time::timeout(target.request.timeout, parsed).await;
            let (view, source) = parsed.ok().and_then(Result::ok).unwrap_or_default();
            (sample.shown, sample.fault) = self.look(view.as_ref(), &source, before);
            sample.judge_answer(target, &response.url, view.as_ref(), before);
            sample.links = view.map_or(Vec::new(), |view| {
                view.links.own(&response.url, &response.cookies)
            });
        }
        Taken::of(sample, retry_after.as_deref())
    }

    async fn visit(
        &self,
        browser: &mut Browser,
        target: &Target,
        before: Option<Before<'_>>,
    ) -> Result<Taken> {
        let is_ready = |view: &View| {
            let (shown, fault) = self.look(Some(view), "", before);
            let may_render =
                |shown: Shown| fault.is_some() || shown.is_blank() || shown.says_loading;
            !view.has_scripts || !shown.is_some_and(may_render)
        };
        let wanted = Wanted {
            selectors: &self.expected.selectors,
            is_ready: &is_ready,
        };
        let mut load = browser.load(&target.request, wanted).await?;
        let (view, retry_after) = (load.view.take(), load.retry_after.take());
        let (is_partly_throttled, ended) = (load.is_partly_throttled, load.url.clone());
        let assets = target.scrubbed_assets(std::mem::take(&mut load.assets));
        let mut sample = of_page(load);
        if sample.failure.is_none() {
            sample.add_assets(assets);
            (sample.shown, sample.fault) = self.look(view.as_ref(), "", before);
            sample.judge_answer(
                target,
                ended.as_ref().unwrap_or(&target.request.url),
                view.as_ref(),
                before,
            );
            sample.has_lost_text = (before.and_then(|before| before.shown))
                .zip(sample.shown.as_ref())
                .is_some_and(|(usual, now)| usual.has_only_lost(now));
            sample.is_blank_app = self.expected.is_empty()
                && sample
                    .shown
                    .as_ref()
                    .is_some_and(|shown| shown.is_blank() && shown.has_scripts);
        }
        let is_starved = is_partly_throttled && (sample.fault.is_some() || sample.is_blank_app);
        let mut taken = Taken::of(sample, retry_after.as_deref());
        taken.is_throttled |= is_starved;
        Ok(taken)
    }

    fn look(
        &self,
        view: Option<&View>,
        source: &str,
        before: Option<Before<'_>>,
    ) -> (Option<Shown>, Option<Fault>) {
        let shown = view.map(Shown::of);
        let missing = self.expected.missing(view, source).map(Fault::Missing);
        let fault = missing.or_else(|| before?.shown?.fault(shown.as_ref()?));
        (shown, fault)
    }
}

impl Sample {
    /// Where the visit ended, and as what type, outrank what it shows.
    fn judge_answer(
        &mut self,
        target: &Target,
        ended: &Url,
        view: Option<&View>,
        before: Option<Before<'_>>,
    ) {
        self.media_type = self.media_type.as_ref().map(|text| target.scrubbed(text));
        let sign_in = sign_in_host(&target.request.url, ended, self.http_status, view);
        self.fault = (sign_in.map(|host| Fault::SignIn(target.scrubbed(&host))))
            .or_else(|| before?.retyped(self))
            .or(self.fault.take());
    }
}

impl Taken {
    fn of(sample: Sample, retry_after: Option<&str>) -> Self {
        Self {
            is_throttled: sample.http_status == TOO_MANY_REQUESTS,
            retry_after: retry_after.and_then(duration::of_retry_after),
            picture: None,
            sample,
        }
    }

    /// Stands for a request that the site had asked not to be made.
    fn refused() -> Self {
        let sample = Sample {
            http_status: TOO_MANY_REQUESTS,
            response_ms: Some(0.0),
            ..Sample::default()
        };
        Self::of(sample, None)
    }
}

fn of_exchange(exchange: &Exchange) -> Sample {
    let response = exchange.response.as_ref().ok();
    Sample {
        http_status: exchange.status,
        page: response.map(|response| address::page(&response.url)),
        media_type: response.and_then(|response| media_type::of_page(&response.headers)),
        body_bytes: response.map(|response| response.body.bytes),
        response_ms: response.map(|response| response.milliseconds),
        certificate_expires: exchange.certificate_expires,
        failure: exchange.response.as_ref().err().cloned(),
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
            .map(|(url, reason)| FailedRequest {
                is_asset: false,
                url,
                reason,
            })
            .collect();
        sample.console_errors = load.console_errors.into_iter().collect();
        sample.page = load.url.as_ref().map(address::page);
        sample.media_type = load.media_type;
        sample.body_bytes = Some(load.body_bytes);
        sample.response_ms = load.load_ms;
        sample.first_byte_ms = load.first_byte_ms;
        sample.dom_ready_ms = load.dom_ready_ms;
    }
    sample
}
