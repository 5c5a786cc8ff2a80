//! From a response or a page load to a sample: what it showed and what is wrong with it, with no secret in it.

use reqwest::header::HeaderMap;
use tokio::time::timeout;

use super::baseline::Baseline;
use super::content::wall::Wall;
use super::content::{Fault, Shown, Usual, challenge};
use super::sample::{FailedRequest, Mode, PageSample};
use super::target::ProbeTarget;
use crate::monitors::probe::browser::events::PageLoad;
use crate::monitors::probe::http::Exchange;
use crate::monitors::probe::view::View;
use crate::monitors::probe::{address, duration, headers};

#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    pub target: &'a ProbeTarget,
    pub mode: Mode,
    /// `None` while one is captured.
    pub baseline: Option<&'a Baseline>,
}

impl Inspector<'_> {
    pub async fn response(self, mut exchange: Exchange) -> PageSample {
        let body = std::mem::take(&mut exchange.body);
        let (view, source) = self.parse(&exchange.headers, body).await;
        let mut sample = self.sample(&exchange, view.as_ref(), &source);
        let retry_after = headers::text(&exchange.headers, "retry-after");
        sample.retry_after = retry_after.and_then(duration::of_retry_after);
        if let Some((view, url)) = view.zip(exchange.url) {
            sample.unfetched = view.links.own(&url, exchange.cookies);
        }
        sample
    }

    pub async fn page_load(self, mut load: PageLoad) -> PageSample {
        if let Some((view, source)) = load.view.as_mut().zip(load.source)
            && let (Some(served), _) = self.parse(&load.exchange.headers, source).await
        {
            (view.ending, view.json) = (served.ending, served.json);
        }
        let mut sample = self.sample(&load.exchange, load.view.as_ref(), "");
        sample.retry_after = load
            .retry_after
            .as_deref()
            .and_then(duration::of_retry_after);
        // The page may look wrong only because its own requests met the rate limit.
        let looks_wrong = sample.fault.is_some() || sample.plain_fault.is_some();
        sample.is_throttled |= load.is_partly_throttled && looks_wrong;
        if sample.failure.is_some() {
            return sample;
        }
        (sample.first_byte_ms, sample.dom_ready_ms) = (load.first_byte_ms, load.dom_ready_ms);
        let errors = load.console_errors.iter();
        sample.console_errors = errors.map(|error| self.target.scrub(error)).collect();
        for (url, reason) in load.failed_requests {
            let is_code = url.ends_with("js") || url.ends_with(".css");
            sample.failed_requests.push(FailedRequest {
                is_asset: false,
                is_prefetch: load.prefetches.contains(&url) && !is_code,
                url: self.target.scrub(&url),
                reason,
            });
        }
        sample.add_assets(self.target.scrub_assets(load.assets));
        sample
    }

    /// Whether there is no need to wait for scripts to render more.
    pub fn is_ready(self, view: &View) -> bool {
        let shown = Shown::of(view);
        let may_change = self.content_fault(Some(view), Some(&shown), "").is_some()
            || shown.is_blank()
            || shown.says_loading
            // Some challenges let a browser through by themselves.
            || challenge::is_shown(view, &self.target.expected);
        !view.has_scripts || !may_change
    }

    /// Gives the body back if it is no markup.
    async fn parse(self, headers: &HeaderMap, body: String) -> (Option<View>, String) {
        let kind = String::from(headers::text(headers, "content-type").unwrap_or_default());
        let selectors = self.target.expected.selectors.clone();
        // Markup that is nested deeply enough takes any parser hours.
        let parsed = tokio::task::spawn_blocking(move || {
            let view = View::of_body(&kind, &body, &selectors);
            let is_markup =
                view.is_some() && body.trim_start().starts_with('<') || kind.contains("html");
            (view, if is_markup { String::new() } else { body })
        });
        let parsed = timeout(self.target.request.timeout, parsed).await;
        parsed.ok().and_then(Result::ok).unwrap_or_default()
    }

    /// The part that both modes share.
    fn sample(self, exchange: &Exchange, view: Option<&View>, source: &str) -> PageSample {
        let (target, status) = (self.target, exchange.status);
        let mut sample = PageSample {
            http_status: status,
            certificate_expires: exchange.certificate_expires,
            is_throttled: status == Some(429),
            ..PageSample::default()
        };
        if let Some(failure) = &exchange.failure {
            sample.failure = Some(failure.kind.because(target.scrub(&failure.message)));
            return sample;
        }
        sample.page = exchange
            .url
            .as_ref()
            .map(|url| target.scrub(&address::page(url)));
        sample.media_type = headers::page_type(&exchange.headers).map(|text| target.scrub(&text));
        (sample.body_bytes, sample.response_ms) = (exchange.body_bytes, exchange.milliseconds);
        sample.shown = view.map(Shown::of);
        if let Some(shown) = &sample.shown {
            if let Some(usual) = self.usual() {
                sample.has_lost_text = self.mode == Mode::Browser && usual.has_only_lost(shown);
                sample.is_same_page = usual.is_same_page(shown);
            }
            sample.plain_fault = self.plain_fault(shown, status);
        }
        // A wall, the status and the type outrank what the page shows.
        sample.fault = self
            .wall(&sample, exchange, view)
            .map(Fault::Unseen)
            .or_else(|| target.expected.missing_status(status).map(Fault::Missing))
            .or_else(|| self.retyped(&sample))
            .or_else(|| self.content_fault(view, sample.shown.as_ref(), source));
        // Some challenges come as a 429, and no wait ends them.
        sample.is_throttled &= !sample.is_unseen();
        sample
    }

    fn usual(&self) -> Option<&Usual> {
        self.baseline?.shown.as_ref()
    }

    fn content_fault(
        self,
        view: Option<&View>,
        shown: Option<&Shown>,
        source: &str,
    ) -> Option<Fault> {
        let missing = self.target.expected.missing(view, source);
        missing
            .map(Fault::Missing)
            .or_else(|| self.usual()?.fault(shown?))
    }

    /// Someone who names what the page must show has their own test of it.
    fn plain_fault(self, shown: &Shown, status: Option<u16>) -> Option<Fault> {
        if self.target.expected.names_content() {
            None
        } else if self.mode == Mode::Browser && shown.is_blank() && shown.has_scripts {
            Some(Fault::Blank)
        } else {
            (shown.health.is_down && status < Some(400)).then_some(Fault::Unwell)
        }
    }

    /// Only under the usual status: another is a change of its own, and brings its own type.
    fn retyped(self, sample: &PageSample) -> Option<Fault> {
        let (before, now) = (&self.baseline?.measurement, sample.media_type.as_ref()?);
        let usual = before.content_types.first()?;
        (sample.http_status == before.usual_status() && !before.content_types.contains(now))
            .then(|| Fault::Retyped(now.clone(), usual.clone()))
    }

    fn wall(self, sample: &PageSample, exchange: &Exchange, view: Option<&View>) -> Option<Wall> {
        let (target, status) = (self.target, exchange.status);
        // The usual page may gain a captcha. An older baseline cannot vouch for the page, since it
        // may itself be of a challenge.
        let is_known = sample.is_same_page && self.usual().is_some_and(Usual::knows_structure);
        if challenge::is_declared(&exchange.headers)
            || (!is_known && view.is_some_and(|view| challenge::is_shown(view, &target.expected)))
        {
            return Some(Wall::Challenge);
        }
        let is_empty =
            sample.body_bytes == Some(0) || sample.shown.as_ref().is_some_and(Shown::is_blank);
        let asked = &target.request.url;
        match Wall::of_redirect(asked, exchange.url.as_ref().unwrap_or(asked), status, view) {
            Some(Wall::SignIn(host)) => Some(Wall::SignIn(target.scrub(&host))),
            None if !target.expected.names_status(status) => Wall::of_status(status, is_empty),
            other => other,
        }
    }
}
