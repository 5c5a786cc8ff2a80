//! Taking one sample, over HTTP or in the browser.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, RETRY_AFTER};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};
use url::{Origin, Url};

use super::content::wall::Wall;
use super::content::{Expected, Fault, Shown, Usual, challenge};
use super::measurement::{FailedRequest, Measurement, Sample};
use super::target::Target;
use crate::monitors::probe::assets::{self, Asset, Fetched};
use crate::monitors::probe::browser::{Browser, PageLoad, Wanted};
use crate::monitors::probe::http::{Exchange, Prober};
use crate::monitors::probe::view::{self, View};
use crate::monitors::probe::{address, duration, media_type};

const TOO_MANY_REQUESTS: Option<u16> = Some(429);
/// `Retry-After: 0` is no licence to hammer.
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Http,
    Browser,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "HTTP",
            Self::Browser => "browser",
        }
    }
}

/// What a sample is compared with.
#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub measurement: &'a Measurement,
    pub shown: Option<&'a Usual>,
}

impl Before<'_> {
    pub fn is_from_older_release(self) -> bool {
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
pub type Picture = Result<Vec<u8>>;

pub struct Taken {
    pub sample: Sample,
    pub is_throttled: bool,
    pub retry_after: Option<Duration>,
    pub picture: Option<Picture>,
}

enum Driver {
    Http(Prober),
    Browser(Box<Browser>),
}

pub struct Sampler {
    mode: Mode,
    /// One sample at a time, so that watching several pages does not slow any.
    driver: Mutex<Driver>,
    pub expected: Expected,
    pauses: RefCell<HashMap<Origin, Instant>>,
}

impl Sampler {
    pub fn http(urls: &[Url], ca_file: Option<&Path>, expected: Expected) -> Result<Self> {
        (expected.selectors.iter()).try_for_each(|selector| view::check_selector(selector))?;
        Ok(Self::new(
            Mode::Http,
            Driver::Http(Prober::new(ca_file, urls)?),
            expected,
        ))
    }

    pub async fn browser(program: Option<&Path>, expected: Expected) -> Result<Self> {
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

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub async fn close(self) {
        if let Driver::Browser(browser) = self.driver.into_inner() {
            browser.close().await;
        }
    }

    /// A rate limit is the whole site's.
    pub fn paused_until(&self, target: &Target) -> Option<Instant> {
        let until = self
            .pauses
            .borrow()
            .get(&target.request.url.origin())
            .copied();
        until.filter(|&until| until > Instant::now())
    }

    /// A 429 that names no time starts the `unstated_pause`. One that lasts past `gives_up` is not waited out.
    pub async fn take(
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

    pub async fn fetch_assets(&self, target: &Target, assets: &[Asset]) -> Fetched {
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
            retry_after = header(&response.headers, RETRY_AFTER);
            let (view, source) = self
                .parse(target, &response.headers, response.body.text)
                .await;
            let answer = Answer {
                ended: &response.url,
                headers: &response.headers,
                view: view.as_ref(),
                source: &source,
            };
            self.judge(&mut sample, target, answer, before);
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
            // Some challenges let a browser through by themselves.
            let may_render = |shown: Shown| {
                fault.is_some()
                    || shown.is_blank()
                    || shown.says_loading
                    || challenge::is_shown(view, &self.expected)
            };
            !view.has_scripts || !shown.is_some_and(may_render)
        };
        let wanted = Wanted {
            selectors: &self.expected.selectors,
            is_ready: &is_ready,
        };
        let mut load = browser.load(&target.request, wanted).await?;
        let mut sample = of_page(&load);
        if sample.failure.is_none() {
            sample.add_assets(target.scrubbed_assets(load.assets));
            if let Some((view, source)) = load.view.as_mut().zip(load.source)
                && let (Some(served), _) = self.parse(target, &load.headers, source).await
            {
                (view.ending, view.json) = (served.ending, served.json);
            }
            let answer = Answer {
                ended: load.url.as_ref().unwrap_or(&target.request.url),
                headers: &load.headers,
                view: load.view.as_ref(),
                source: "",
            };
            self.judge(&mut sample, target, answer, before);
        }
        let is_starved =
            load.is_partly_throttled && (sample.fault.is_some() || sample.plain_fault.is_some());
        let mut taken = Taken::of(sample, load.retry_after.as_deref());
        taken.is_throttled |= is_starved;
        Ok(taken)
    }

    /// Gives the body back if it is no markup.
    async fn parse(
        &self,
        target: &Target,
        headers: &HeaderMap,
        body: String,
    ) -> (Option<View>, String) {
        let kind = header(headers, CONTENT_TYPE).unwrap_or_default();
        let selectors = self.expected.selectors.clone();
        // Markup that is nested deeply enough takes any parser hours.
        let parsed = tokio::task::spawn_blocking(move || {
            let view = View::of_body(&kind, &body, &selectors);
            let is_markup =
                view.is_some() && body.trim_start().starts_with('<') || kind.contains("html");
            (view, if is_markup { String::new() } else { body })
        });
        let parsed = tokio::time::timeout(target.request.timeout, parsed).await;
        parsed.ok().and_then(Result::ok).unwrap_or_default()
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

    /// A wall, the status and the type outrank what the page shows.
    fn judge(&self, sample: &mut Sample, target: &Target, answer: Answer, before: Option<Before>) {
        let (shown, fault) = self.look(answer.view, answer.source, before);
        let usual = before.and_then(|before| before.shown);
        if let Some((usual, now)) = usual.zip(shown.as_ref()) {
            sample.has_lost_text = self.mode == Mode::Browser && usual.has_only_lost(now);
            sample.is_same_page = usual.is_same_page(now);
        }
        sample.plain_fault =
            (shown.as_ref()).and_then(|shown| self.plain_fault(shown, sample.http_status));
        sample.shown = shown;
        sample.media_type = media_type::of_page(answer.headers).map(|text| target.scrubbed(&text));
        sample.fault = (self.wall(sample, target, &answer, usual).map(Fault::Unseen))
            .or_else(|| {
                self.expected
                    .missing_status(sample.http_status)
                    .map(Fault::Missing)
            })
            .or_else(|| before?.retyped(sample))
            .or(fault);
    }

    /// Someone who names what the page must show has their own test of it.
    fn plain_fault(&self, shown: &Shown, status: Option<u16>) -> Option<Fault> {
        if self.expected.names_content() {
            None
        } else if self.mode == Mode::Browser && shown.is_blank() && shown.has_scripts {
            Some(Fault::Blank)
        } else {
            (shown.says_it_is_down() && status < Some(400)).then_some(Fault::Unwell)
        }
    }

    fn wall(
        &self,
        sample: &Sample,
        target: &Target,
        answer: &Answer,
        usual: Option<&Usual>,
    ) -> Option<Wall> {
        let (status, view) = (sample.http_status, answer.view);
        // A page may gain a captcha. Only an older baseline can itself be of a challenge.
        let is_known = sample.is_same_page && usual.is_some_and(Usual::knows_structure);
        if challenge::is_declared(answer.headers)
            || (!is_known && view.is_some_and(|view| challenge::is_shown(view, &self.expected)))
        {
            return Some(Wall::Challenge);
        }
        let is_empty =
            sample.body_bytes == Some(0) || sample.shown.as_ref().is_some_and(Shown::is_blank);
        match Wall::of_redirect(&target.request.url, answer.ended, status, view) {
            Some(Wall::SignIn(host)) => Some(Wall::SignIn(target.scrubbed(&host))),
            None if !self.expected.names_status(status) => Wall::of_status(status, is_empty),
            other => other,
        }
    }
}

/// A whole response, in either mode.
struct Answer<'a> {
    ended: &'a Url,
    headers: &'a HeaderMap,
    view: Option<&'a View>,
    source: &'a str,
}

fn header(headers: &HeaderMap, name: HeaderName) -> Option<String> {
    headers.get(name)?.to_str().ok().map(str::to_owned)
}

impl Taken {
    fn of(sample: Sample, retry_after: Option<&str>) -> Self {
        Self {
            // Some challenges come as a 429, and no wait ends them.
            is_throttled: sample.http_status == TOO_MANY_REQUESTS && !sample.is_unseen(),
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
        body_bytes: response.map(|response| response.body.bytes),
        response_ms: response.map(|response| response.milliseconds),
        certificate_expires: exchange.certificate_expires,
        failure: exchange.response.as_ref().err().cloned(),
        ..Sample::default()
    }
}

fn of_page(load: &PageLoad) -> Sample {
    let mut sample = Sample {
        http_status: load.status,
        certificate_expires: load.certificate_expires,
        failure: load.failure.clone(),
        ..Sample::default()
    };
    if sample.failure.is_none() {
        let is_code = |url: &str| url.ends_with("js") || url.ends_with(".css");
        let failed = |(url, reason): (&String, &String)| FailedRequest {
            is_asset: false,
            is_prefetch: load.prefetches.contains(url) && !is_code(url),
            url: url.clone(),
            reason: reason.clone(),
        };
        sample.failed_requests = load.failed_requests.iter().map(failed).collect();
        sample.console_errors = load.console_errors.iter().cloned().collect();
        sample.page = load.url.as_ref().map(address::page);
        sample.body_bytes = Some(load.body_bytes);
        sample.response_ms = load.load_ms;
        sample.first_byte_ms = load.first_byte_ms;
        sample.dom_ready_ms = load.dom_ready_ms;
    }
    sample
}
