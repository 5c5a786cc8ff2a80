//! What one page load showed, gathered from DevTools events.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};
use reqwest::header::{CONTENT_LENGTH, HeaderMap, RETRY_AFTER};
use serde_json::Value;
use url::Url;

use crate::monitors::probe::assets::{self, State};
use crate::monitors::probe::failure::{Failure, Kind};
use crate::monitors::probe::view::View;
use crate::monitors::probe::{address, media_type};

/// A page in an error loop must not fill the memory.
const MAX_PROBLEMS: usize = 200;

/// Text in here comes from the page, and may hold secrets.
#[derive(Default)]
pub struct PageLoad {
    pub status: Option<u16>,
    pub failure: Option<Failure>,
    pub url: Option<Url>,
    /// Of the document, after decompression.
    pub body_bytes: u64,
    pub certificate_expires: Option<DateTime<Utc>>,
    pub first_byte_ms: Option<f64>,
    pub dom_ready_ms: Option<f64>,
    pub load_ms: Option<f64>,
    /// `console.error` calls, uncaught exceptions and the browser's own complaints.
    pub console_errors: BTreeSet<String>,
    /// Each address with why it failed.
    pub failed_requests: BTreeMap<String, String>,
    /// The page's scripts and stylesheets are here instead.
    pub assets: assets::Fetched,
    /// The addresses that were asked for only in case the visitor goes there next.
    pub prefetches: BTreeSet<String>,
    pub headers: HeaderMap,
    pub view: Option<View>,
    pub source: Option<String>,
    /// The `Retry-After` of the page, or of one of its own requests.
    pub retry_after: Option<String>,
    /// A request to the page's own origin was answered with 429.
    pub is_partly_throttled: bool,
    frame: String,
    /// The id of the request for the page itself.
    pub(super) document: Option<String>,
    /// Seconds on Chromium's clock, so that our own delays are not counted.
    started: Option<f64>,
    /// When the last event with a time came.
    latest_ms: Option<f64>,
    committed: bool,
    /// The page on show while a script navigates away from it.
    leaving: Option<Leaving>,
    in_flight: HashMap<String, Url>,
}

struct Leaving {
    document: Option<String>,
    url: Option<Url>,
    status: Option<u16>,
    load_ms: Option<f64>,
    body_bytes: u64,
}

impl PageLoad {
    pub(super) fn new(frame: String) -> Self {
        Self {
            frame,
            ..Self::default()
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.failure.is_some() || self.load_ms.is_some()
    }

    pub(super) fn is_fetching(&self) -> bool {
        !self.in_flight.is_empty()
    }

    /// Some refusals are Chromium's own, and say nothing about the site.
    pub(super) fn navigation_answered(&self, reply: &Value) -> Result<()> {
        if let Some(problem) = reply["error"]["message"].as_str() {
            bail!("Chromium cannot open the URL ({problem}); use --mode http");
        }
        if reply["result"]["errorText"] == "net::ERR_UNSAFE_PORT" {
            bail!("Chromium does not connect to that port; use --mode http");
        }
        Ok(())
    }

    pub(super) fn observe(&mut self, method: &str, event: &Value) {
        let id = text(&event["requestId"]);
        let is_document = self.document.as_deref() == Some(id);
        let elapsed = self.started.zip(event["timestamp"].as_f64());
        let elapsed = elapsed.map(|(from, to)| ((to - from) * 1e6).round().max(0.0) / 1e3);
        self.latest_ms = elapsed.or(self.latest_ms);
        match method {
            "Network.requestWillBeSent" => self.request_started(event),
            "Network.responseReceived" if is_document => {
                let response = &event["response"];
                self.status = status(&response["status"]);
                self.url = Url::parse(text(&response["url"])).ok();
                self.first_byte_ms = elapsed;
                self.headers = headers(response);
                self.retry_after = retry_after(&self.headers);
                let expires = response["securityDetails"]["validTo"].as_f64();
                self.certificate_expires =
                    expires.and_then(|at| DateTime::from_timestamp(at as i64, 0));
            }
            "Network.responseReceived" => self.request_answered(id, event),
            "Network.dataReceived" if is_document => {
                self.body_bytes += event["dataLength"].as_u64().unwrap_or(0);
            }
            "Network.loadingFinished" => drop(self.in_flight.remove(id)),
            "Network.loadingFailed" if is_document => {
                self.document_failed(text(&event["errorText"]), elapsed)
            }
            // Pages cancel their own requests all the time.
            "Network.loadingFailed"
                if event["canceled"] == true || event["errorText"] == "net::ERR_ABORTED" =>
            {
                drop(self.in_flight.remove(id))
            }
            "Network.loadingFailed" => {
                let reasons = [&event["errorText"], &event["blockedReason"]].map(text);
                // So Chromium reports another host's error page in place of a stylesheet.
                let is_misplaced = event["type"] == "Stylesheet" && reasons[0].ends_with("_BY_ORB");
                let is_asset = is_misplaced || (is_asset(event) && self.is_own(id));
                self.request_failed(id, reasons.join(" ").trim().to_owned(), is_asset);
            }
            "Page.frameNavigated" if event["frame"]["id"] == self.frame.as_str() => {
                self.committed = self.document.is_some();
            }
            "Page.domContentEventFired" if self.committed => self.dom_ready_ms = elapsed,
            "Page.loadEventFired" if self.committed => self.load_ms = self.load_ms.or(elapsed),
            // A page that calls `stop()` on its requests gets no load event.
            "Page.frameStoppedLoading"
                if self.committed && event["frameId"] == self.frame.as_str() =>
            {
                self.load_ms = self.load_ms.or(self.latest_ms);
            }
            "Runtime.consoleAPICalled" if matches!(text(&event["type"]), "error" | "assert") => {
                let arguments = event["args"].as_array().into_iter().flatten();
                self.console_error(&arguments.map(describe).collect::<Vec<_>>().join(" "));
            }
            "Runtime.exceptionThrown" => {
                let details = &event["exceptionDetails"];
                self.console_error(&format!(
                    "{} {}",
                    text(&details["text"]),
                    describe(&details["exception"])
                ));
            }
            // Failed requests are logged here too, and must not count twice.
            "Log.entryAdded"
                if event["entry"]["level"] == "error" && event["entry"]["source"] != "network" =>
            {
                self.console_error(text(&event["entry"]["text"]));
            }
            "Inspector.targetCrashed" => {
                self.failure = Some(Failure::new(Kind::Body, "the page crashed its tab"));
            }
            _ => {}
        }
    }

    fn request_started(&mut self, event: &Value) {
        let id = text(&event["requestId"]).to_owned();
        let Ok(url) = Url::parse(text(&event["request"]["url"])) else {
            return;
        };
        if !matches!(url.scheme(), "http" | "https") {
            return;
        }
        if event["type"] == "Document" && event["frameId"] == self.frame.as_str() {
            // Chromium's error page reloads by itself, which is no part of this visit.
            if self.failure.is_none() {
                self.started = self.started.or(event["timestamp"].as_f64());
                if self.committed {
                    self.leaving = Some(Leaving {
                        document: self.document.take(),
                        url: self.url.take(),
                        status: self.status,
                        load_ms: self.load_ms,
                        body_bytes: self.body_bytes,
                    });
                }
                self.document = Some(id);
                (self.status, self.load_ms, self.body_bytes, self.committed) =
                    (None, None, 0, false);
                self.in_flight.clear();
            }
        // Whether the browser gets round to its own request for an icon is a matter of timing.
        } else if !(event["type"] == "Other" && url.path() == "/favicon.ico") {
            if is_prefetch(&event["request"]) && self.prefetches.len() < MAX_PROBLEMS {
                self.prefetches.insert(address::page(&url));
            }
            self.in_flight.insert(id, url);
        }
    }

    fn is_own(&self, id: &str) -> bool {
        let urls = self.in_flight.get(id).zip(self.url.as_ref());
        urls.is_some_and(|(asked, page)| asked.origin() == page.origin())
    }

    fn request_answered(&mut self, id: &str, event: &Value) {
        let (response, is_own) = (&event["response"], self.is_own(id));
        let is_stylesheet = event["type"] == "Stylesheet";
        let headers = headers(response);
        match status(&response["status"]) {
            // Our own visits may have caused it, so it is no failure.
            Some(429) => {
                self.in_flight.remove(id);
                if is_own {
                    self.is_partly_throttled = true;
                    self.retry_after = retry_after(&headers);
                }
            }
            Some(code @ 400..) => {
                // Another host's outage is not the deploy's doing, but a wrong address is.
                let is_ours = is_own || (is_stylesheet && code < 500);
                self.request_failed(id, format!("HTTP {code}"), is_asset(event) && is_ours);
            }
            _ if is_own && is_asset(event) => {
                let is_wrong = |served: &String| match is_stylesheet {
                    true => served != media_type::STYLESHEET,
                    false => served == media_type::HTML,
                };
                let length = headers.get(CONTENT_LENGTH);
                let state = match media_type::of_headers(&headers).filter(is_wrong) {
                    _ if length.is_some_and(|length| length == "0") => State::Empty,
                    Some(served) => assets::served_as(&served),
                    None => State::Sound,
                };
                self.assets.extend(
                    self.in_flight
                        .get(id)
                        .map(|url| (address::page(url), state)),
                );
            }
            _ => {}
        }
    }

    fn request_failed(&mut self, id: &str, reason: String, is_asset: bool) {
        if let Some(url) = self.in_flight.remove(id)
            && self.failed_requests.len() < MAX_PROBLEMS
        {
            if is_asset {
                self.assets
                    .insert(address::page(&url), State::Broken(reason));
            } else {
                self.failed_requests.insert(address::page(&url), reason);
            }
        }
    }

    fn document_failed(&mut self, error: &str, elapsed: Option<f64>) {
        let has = |parts: &[&str]| parts.iter().any(|part| error.contains(part));
        // A navigation that was called off, or was only a download, leaves the visitor where they were.
        if has(&["ABORTED"])
            && !self.committed
            && let Some(page) = self.leaving.take()
        {
            (self.document, self.status, self.body_bytes) =
                (page.document, page.status, page.body_bytes);
            (self.url, self.load_ms, self.committed) = (page.url, page.load_ms.or(elapsed), true);
            return;
        }
        // The server did answer, with nothing to show: a 204, a download, an empty error, a login.
        if self.status.is_some() && has(&["ABORTED", "HTTP_RESPONSE_CODE", "AUTH_CREDENTIALS"]) {
            self.load_ms = elapsed;
            return;
        }
        let kind = match () {
            () if has(&["NAME_NOT_RESOLVED", "NAME_RESOLUTION", "DNS"]) => Kind::Dns,
            () if has(&["CONNECTION_REFUSED"]) => Kind::Refused,
            () if has(&["CERT", "SSL"]) => Kind::Tls,
            () if has(&["TIMED_OUT"]) => Kind::Timeout,
            () if has(&["REDIRECT", "HTTP_RESPONSE_CODE", "AUTH"]) => Kind::Status,
            () if self.status.is_some() => Kind::Body,
            () => Kind::Connection,
        };
        self.failure = Some(Failure::new(kind, error));
    }

    fn console_error(&mut self, message: &str) {
        // So `fetch` and axios report a request that the page itself called off.
        let is_called_off = ["AbortError", "CanceledError"]
            .iter()
            .any(|name| message.contains(name));
        if !is_called_off && self.console_errors.len() < MAX_PROBLEMS {
            self.console_errors.insert(message.trim().to_owned());
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn is_asset(event: &Value) -> bool {
    matches!(text(&event["type"]), "Script" | "Stylesheet")
}

/// Browsers say so in `Sec-Purpose`, and routers in a header such as `Next-Router-Prefetch`.
fn is_prefetch(request: &Value) -> bool {
    headers(request).iter().any(|(name, value)| {
        name.as_str().ends_with("prefetch")
            || (name.as_str().ends_with("purpose") && value.as_bytes().starts_with(b"prefetch"))
    })
}

fn headers(response: &Value) -> HeaderMap {
    let all = response["headers"].as_object().into_iter().flatten();
    all.filter_map(|(name, value)| Some((name.parse().ok()?, text(value).parse().ok()?)))
        .collect()
}

fn retry_after(headers: &HeaderMap) -> Option<String> {
    Some(headers.get(RETRY_AFTER)?.to_str().ok()?.to_owned())
}

fn status(value: &Value) -> Option<u16> {
    value.as_u64().and_then(|code| u16::try_from(code).ok())
}

/// A JavaScript value as the console shows it, less the stack, which changes with every build.
fn describe(object: &Value) -> String {
    match &object["value"] {
        Value::String(text) => text.clone(),
        Value::Null => {
            let description = text(&object["description"]);
            description
                .split("\n    at ")
                .next()
                .unwrap_or_default()
                .to_owned()
        }
        other => other.to_string(),
    }
}
