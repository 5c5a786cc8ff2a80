//! What one page load showed, gathered from DevTools events.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::DateTime;
use reqwest::header::{CONTENT_LENGTH, HeaderMap};
use serde_json::Value;
use url::Url;

use crate::monitors::probe::assets::{self, AssetState};
use crate::monitors::probe::failure::FailureKind;
use crate::monitors::probe::http::Exchange;
use crate::monitors::probe::view::View;
use crate::monitors::probe::{address, headers};

/// A page in an error loop must not fill the memory.
const MAX_PROBLEMS: usize = 200;

/// Text in here comes from the page, and may hold secrets.
#[derive(Default)]
pub struct PageLoad {
    /// Of the document, without its body.
    pub exchange: Exchange,
    pub first_byte_ms: Option<f64>,
    pub dom_ready_ms: Option<f64>,
    /// `console.error` calls, uncaught exceptions and the browser's own complaints.
    pub console_errors: BTreeSet<String>,
    /// Each address with why it failed.
    pub failed_requests: BTreeMap<String, String>,
    /// The page's scripts and stylesheets, which are left out of `failed_requests`.
    pub assets: assets::Fetched,
    /// The addresses that were asked for only in case the visitor goes there next.
    pub prefetches: BTreeSet<String>,
    pub view: Option<View>,
    pub source: Option<String>,
    /// The `Retry-After` of the page, or of one of its own requests.
    pub retry_after: Option<String>,
    /// A request to the page's own origin was answered with 429.
    pub is_partly_throttled: bool,
    frame: String,
    /// The id of the request for the page itself.
    pub document: Option<String>,
    /// Seconds on Chromium's clock, so that our own delays are not counted.
    started: Option<f64>,
    /// When the last event with a time came.
    latest_ms: Option<f64>,
    committed: bool,
    /// The `document` and `exchange` of the page on show, while a script navigates away from it.
    leaving: Option<(Option<String>, Exchange)>,
    in_flight: HashMap<String, Url>,
}

impl PageLoad {
    pub fn new(frame: &str) -> Self {
        Self {
            frame: frame.to_owned(),
            ..Self::default()
        }
    }

    pub fn has_ended(&self) -> bool {
        self.exchange.failure.is_some() || self.exchange.milliseconds.is_some()
    }

    pub fn is_fetching(&self) -> bool {
        !self.in_flight.is_empty()
    }

    pub fn observe(&mut self, method: &str, event: &Value) {
        let id = text(&event["requestId"]);
        let is_document = self.document.as_deref() == Some(id);
        let elapsed = self.started.zip(event["timestamp"].as_f64());
        let elapsed = elapsed.map(|(from, to)| ((to - from) * 1e6).round().max(0.0) / 1e3);
        self.latest_ms = elapsed.or(self.latest_ms);
        let exchange = &mut self.exchange;
        let error = text(&event["errorText"]);
        match method {
            "Network.requestWillBeSent" => self.request_started(id, event),
            "Network.responseReceived" if is_document => {
                let response = &event["response"];
                exchange.status = status(response);
                exchange.url = Url::parse(text(&response["url"])).ok();
                exchange.headers = headers_of(response);
                let expires = response["securityDetails"]["validTo"].as_f64();
                exchange.certificate_expires =
                    expires.and_then(|at| DateTime::from_timestamp(at as i64, 0));
                self.first_byte_ms = elapsed;
                self.retry_after = retry_after(&exchange.headers);
            }
            "Network.responseReceived" => self.request_answered(id, event),
            "Network.dataReceived" if is_document => {
                *exchange.body_bytes.get_or_insert(0) += event["dataLength"].as_u64().unwrap_or(0);
            }
            "Network.loadingFinished" => drop(self.in_flight.remove(id)),
            "Network.loadingFailed" if is_document => self.document_failed(error, elapsed),
            // Pages cancel their own requests all the time.
            "Network.loadingFailed" if event["canceled"] == true || error == "net::ERR_ABORTED" => {
                self.in_flight.remove(id);
            }
            "Network.loadingFailed" => {
                let reason = format!("{error} {}", text(&event["blockedReason"]));
                // This is how Chromium reports another host's error page in place of a stylesheet.
                let is_misplaced = event["type"] == "Stylesheet" && error.ends_with("_BY_ORB");
                let is_asset = is_misplaced || (is_asset(event) && self.is_own(id));
                self.request_failed(id, reason.trim().to_owned(), is_asset);
            }
            "Page.frameNavigated" if event["frame"]["id"] == self.frame => {
                self.committed = self.document.is_some();
            }
            "Page.domContentEventFired" if self.committed => self.dom_ready_ms = elapsed,
            "Page.loadEventFired" if self.committed => {
                exchange.milliseconds = exchange.milliseconds.or(elapsed);
            }
            // A page that calls `stop()` on its requests gets no load event.
            "Page.frameStoppedLoading" if self.committed && event["frameId"] == self.frame => {
                exchange.milliseconds = exchange.milliseconds.or(self.latest_ms);
            }
            "Runtime.consoleAPICalled" if matches!(text(&event["type"]), "error" | "assert") => {
                let arguments = event["args"].as_array().into_iter().flatten();
                self.console_error(&arguments.map(describe).collect::<Vec<_>>().join(" "));
            }
            "Runtime.exceptionThrown" => {
                let details = &event["exceptionDetails"];
                let exception = describe(&details["exception"]);
                self.console_error(&format!("{} {exception}", text(&details["text"])));
            }
            // Failed requests are logged here too, and must not count twice.
            "Log.entryAdded"
                if event["entry"]["level"] == "error" && event["entry"]["source"] != "network" =>
            {
                self.console_error(text(&event["entry"]["text"]));
            }
            "Inspector.targetCrashed" => {
                exchange.failure = Some(FailureKind::Body.because("the page crashed its tab"));
            }
            _ => {}
        }
    }

    fn request_started(&mut self, id: &str, event: &Value) {
        let url = Url::parse(text(&event["request"]["url"])).ok();
        let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https")) else {
            return;
        };
        if event["type"] == "Document" && event["frameId"] == self.frame {
            // Chromium's error page reloads by itself, which is no part of this visit.
            let exchange = &mut self.exchange;
            if exchange.failure.is_none() {
                self.started = self.started.or(event["timestamp"].as_f64());
                if self.committed {
                    self.leaving = Some((self.document.take(), exchange.clone()));
                    exchange.url = None;
                }
                (self.document, self.committed) = (Some(id.to_owned()), false);
                (exchange.status, exchange.milliseconds) = (None, None);
                exchange.body_bytes = Some(0);
                self.in_flight.clear();
            }
        // Whether the browser gets round to its own request for an icon is a matter of timing.
        } else if !(event["type"] == "Other" && url.path() == "/favicon.ico") {
            if is_prefetch(&event["request"]) && self.prefetches.len() < MAX_PROBLEMS {
                self.prefetches.insert(address::page(&url));
            }
            self.in_flight.insert(id.to_owned(), url);
        }
    }

    fn is_own(&self, id: &str) -> bool {
        let urls = self.in_flight.get(id).zip(self.exchange.url.as_ref());
        urls.is_some_and(|(asked, page)| asked.origin() == page.origin())
    }

    fn request_answered(&mut self, id: &str, event: &Value) {
        let (response, is_own) = (&event["response"], self.is_own(id));
        let is_stylesheet = event["type"] == "Stylesheet";
        let headers = headers_of(response);
        match status(response) {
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
                    true => served != headers::STYLESHEET,
                    false => served == headers::HTML,
                };
                let length = headers.get(CONTENT_LENGTH);
                let state = match headers::media_type(&headers).filter(is_wrong) {
                    _ if length.is_some_and(|length| length == "0") => AssetState::Empty,
                    Some(served) => assets::served_as(&served),
                    None => AssetState::Sound,
                };
                let address = self.in_flight.get(id).map(address::page);
                self.assets.extend(address.zip(Some(state)));
            }
            _ => {}
        }
    }

    fn request_failed(&mut self, id: &str, reason: String, is_asset: bool) {
        if let Some(url) = self.in_flight.remove(id)
            && self.failed_requests.len() < MAX_PROBLEMS
        {
            let address = address::page(&url);
            if is_asset {
                self.assets.insert(address, AssetState::Broken(reason));
            } else {
                self.failed_requests.insert(address, reason);
            }
        }
    }

    fn document_failed(&mut self, error: &str, elapsed: Option<f64>) {
        let has = |parts: &[&str]| parts.iter().any(|part| error.contains(part));
        let exchange = &mut self.exchange;
        // A navigation that was called off, or was only a download, leaves the visitor where they were.
        if has(&["ABORTED"])
            && !self.committed
            && let Some((document, left)) = self.leaving.take()
        {
            (self.document, self.committed) = (document, true);
            (exchange.status, exchange.url) = (left.status, left.url);
            exchange.body_bytes = left.body_bytes;
            exchange.milliseconds = left.milliseconds.or(elapsed);
            return;
        }
        let has_answered = exchange.status.is_some();
        // The server did answer, with nothing to show: a 204, a download, an empty error, a login.
        if has_answered && has(&["ABORTED", "HTTP_RESPONSE_CODE", "AUTH_CREDENTIALS"]) {
            exchange.milliseconds = elapsed;
            return;
        }
        let kind = match () {
            () if has(&["NAME_NOT_RESOLVED", "NAME_RESOLUTION", "DNS"]) => FailureKind::Dns,
            () if has(&["CONNECTION_REFUSED"]) => FailureKind::Refused,
            () if has(&["CERT", "SSL"]) => FailureKind::Tls,
            () if has(&["TIMED_OUT"]) => FailureKind::Timeout,
            () if has(&["REDIRECT", "HTTP_RESPONSE_CODE", "AUTH"]) => FailureKind::Status,
            () if has_answered => FailureKind::Body,
            () => FailureKind::Connection,
        };
        exchange.failure = Some(kind.because(error));
    }

    fn console_error(&mut self, message: &str) {
        // This is how `fetch` and axios report a request that the page itself called off.
        let is_called_off = message.contains("AbortError") || message.contains("CanceledError");
        if !is_called_off && self.console_errors.len() < MAX_PROBLEMS {
            self.console_errors.insert(message.trim().to_owned());
        }
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn is_asset(event: &Value) -> bool {
    matches!(text(&event["type"]), "Script" | "Stylesheet")
}

/// Browsers say so in `Sec-Purpose`, and routers in a header such as `Next-Router-Prefetch`.
fn is_prefetch(request: &Value) -> bool {
    headers_of(request).iter().any(|(name, value)| {
        name.as_str().ends_with("prefetch")
            || (name.as_str().ends_with("purpose") && value.as_bytes().starts_with(b"prefetch"))
    })
}

fn headers_of(response: &Value) -> HeaderMap {
    let all = response["headers"].as_object().into_iter().flatten();
    all.filter_map(|(name, value)| Some((name.parse().ok()?, text(value).parse().ok()?)))
        .collect()
}

fn retry_after(headers: &HeaderMap) -> Option<String> {
    headers::text(headers, "retry-after").map(str::to_owned)
}

fn status(response: &Value) -> Option<u16> {
    response["status"].as_u64()?.try_into().ok()
}

/// A JavaScript value as the console shows it, less the stack, which changes with every build.
fn describe(object: &Value) -> String {
    match &object["value"] {
        Value::String(text) => text.clone(),
        Value::Null => {
            let mut frames = text(&object["description"]).split("\n    at ");
            frames.next().unwrap_or_default().to_owned()
        }
        other => other.to_string(),
    }
}
