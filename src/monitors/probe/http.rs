//! One HTTP measurement: a fresh connection, its redirects and its whole body, under one deadline.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Client, Method, StatusCode};
use url::Url;

use super::failure::{Failure, FailureKind};
use super::{body, secrets, tls};

const USER_AGENT: &str = concat!("coalmine/", env!("CARGO_PKG_VERSION"));

/// As in Go's client and blackbox_exporter. A longer chain is almost always a loop.
const MAX_REDIRECTS: usize = 10;
/// As in curl and in Chromium.
const MAX_HEADERS: usize = 5000;
const MAX_HEADER_BYTES: u32 = 256 << 10;

#[derive(Clone)]
pub struct HttpRequest {
    pub method: Method,
    pub url: Url,
    /// Sent to the origin of `url` only.
    pub headers: HeaderMap,
    pub user_agent: Option<HeaderValue>,
    pub body: Option<String>,
    pub timeout: Duration,
    /// The statuses that the caller hopes for. A redirect among them is not followed.
    pub expected: Vec<u16>,
    /// A redirect to another origin is the response.
    pub stays_on_origin: bool,
}

impl HttpRequest {
    pub fn get(url: Url, timeout: Duration) -> Self {
        Self {
            method: Method::GET,
            url,
            headers: HeaderMap::new(),
            user_agent: None,
            body: None,
            timeout,
            expected: Vec::new(),
            stays_on_origin: false,
        }
    }

    /// For a script or stylesheet of this page, with the page's headers if they are for that origin.
    pub fn for_asset(&self, url: &Url, cookies: &Jar) -> Self {
        Self {
            headers: self.headers_for(url, cookies),
            stays_on_origin: true,
            ..Self::get(url.clone(), self.timeout)
        }
    }

    fn headers_for(&self, url: &Url, cookies: &Jar) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if url.origin() == self.url.origin() {
            headers.clone_from(&self.headers);
            let basic = secrets::basic_authorization(&self.url);
            if let Some(value) = basic.and_then(|value| HeaderValue::try_from(value).ok()) {
                headers.entry(header::AUTHORIZATION).or_insert(value);
            }
        }
        let default = HeaderValue::from_static;
        let user_agent = self.user_agent.clone().unwrap_or(default(USER_AGENT));
        headers.entry(header::USER_AGENT).or_insert(user_agent);
        // Servers disagree on what deflate is, so it is not asked for.
        let encodings = default("gzip, br");
        headers.entry(header::ACCEPT_ENCODING).or_insert(encodings);
        if let Some(kept) = cookies.cookies(url) {
            let joined = headers.get(header::COOKIE).and_then(|configured| {
                HeaderValue::from_bytes(&[configured.as_bytes(), b"; ", kept.as_bytes()].concat())
                    .ok()
            });
            headers.insert(header::COOKIE, joined.unwrap_or(kept));
        }
        headers
    }

    fn follows(&self, status: StatusCode) -> bool {
        // Someone who expects only a 301 wants to hear of the 302, not of the page behind it.
        let expects_only_redirects =
            !self.expected.is_empty() && self.expected.iter().all(|code| (300..400).contains(code));
        matches!(status.as_u16(), 301..=303 | 307 | 308)
            && !self.expected.contains(&status.as_u16())
            && !expects_only_redirects
    }
}

/// What came of a request. After a failure, only the status and the expiry may be known.
#[derive(Clone, Default)]
pub struct Exchange {
    pub failure: Option<Failure>,
    pub status: Option<u16>,
    /// The earliest among the servers that answered.
    pub certificate_expires: Option<DateTime<Utc>>,
    /// Where the redirects ended.
    pub url: Option<Url>,
    pub headers: HeaderMap,
    pub body: String,
    /// After decompression.
    pub body_bytes: Option<u64>,
    /// Those that the response and its redirects set.
    pub cookies: Arc<Jar>,
    /// From before the DNS lookup to the last byte, or in a browser to the load event.
    pub milliseconds: Option<f64>,
}

#[derive(Clone)]
pub struct Prober {
    client: Client,
}

impl Prober {
    /// `urls` are those that it will be asked for.
    pub fn new<'a>(
        ca_file: Option<&Path>,
        urls: impl IntoIterator<Item = &'a Url>,
    ) -> Result<Self> {
        let needs_tls = urls.into_iter().any(|url| url.scheme() == "https");
        let client = Client::builder()
            .tls_backend_preconfigured(tls::config(ca_file, needs_tls)?)
            .tls_info(true)
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .pool_max_idle_per_host(0)
            // What curl and browsers accept is a response.
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http1_max_headers(MAX_HEADERS)
            .http2_max_header_list_size(MAX_HEADER_BYTES)
            .build()
            .context("cannot set up the HTTP client")?;
        Ok(Self { client })
    }

    /// A failure's message may hold a secret, such as a host name from a variable.
    pub async fn send(&self, request: &HttpRequest) -> Exchange {
        let (started, mut exchange) = (Instant::now(), Exchange::default());
        let fetch = async {
            let response = self.follow_redirects(request, &mut exchange).await?;
            let (url, headers) = (response.url().clone(), response.headers().clone());
            let bytes = body::receive(response).await?;
            exchange.milliseconds = Some(started.elapsed().as_micros() as f64 / 1000.0);
            exchange.body = body::decode(&bytes, &headers);
            exchange.body_bytes = Some(bytes.len() as u64);
            (exchange.url, exchange.headers) = (Some(url), headers);
            Ok(())
        };
        let outcome = tokio::time::timeout(request.timeout, fetch).await;
        exchange.failure = match (outcome, exchange.status) {
            (Ok(outcome), _) => outcome.err(),
            (Err(_), Some(_)) => Some(Failure::timeout("the body did not end", request.timeout)),
            (Err(_), None) => Some(Failure::timeout("no response", request.timeout)),
        };
        exchange
    }

    async fn follow_redirects(
        &self,
        request: &HttpRequest,
        exchange: &mut Exchange,
    ) -> Result<reqwest::Response, Failure> {
        let (mut url, mut method) = (request.url.clone(), request.method.clone());
        let mut body = request.body.clone();
        for _ in 0..=MAX_REDIRECTS {
            exchange.status = None;
            // The user and password travel as a header, and only to their own origin.
            let _ = (url.set_username(""), url.set_password(None));
            let mut headers = request.headers_for(&url, &exchange.cookies);
            let mut hop = self.client.request(method.clone(), url.clone());
            if let Some(body) = &body {
                hop = hop.body(body.clone());
            } else if matches!(method, Method::POST | Method::PUT | Method::PATCH) {
                // Some servers answer 411 without it.
                headers.insert(header::CONTENT_LENGTH, HeaderValue::from(0));
            }
            let response = hop.headers(headers).send().await;
            let response = response.map_err(Failure::of_request)?;

            let status = response.status();
            exchange.status = Some(status.as_u16());
            let expiries = [exchange.certificate_expires, tls::leaf_expiry(&response)];
            exchange.certificate_expires = expiries.into_iter().flatten().min();
            let mut new_cookies = response.headers().get_all(header::SET_COOKIE).iter();
            exchange.cookies.set_cookies(&mut new_cookies, &url);
            let location = response.headers().get(header::LOCATION);
            let Some(location) = location.filter(|_| request.follows(status)) else {
                return Ok(response);
            };
            url = redirect_target(&url, location)?;
            if request.stays_on_origin && url.origin() != request.url.origin() {
                return Ok(response);
            }
            if becomes_get(status, &method) {
                (method, body) = (Method::GET, None);
            }
        }
        Err(FailureKind::Status.because(format!("more than {MAX_REDIRECTS} redirects")))
    }
}

fn redirect_target(from: &Url, location: &HeaderValue) -> Result<Url, Failure> {
    from.join(&String::from_utf8_lossy(location.as_bytes()))
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| FailureKind::Status.because("a redirect leads to no web address"))
}

/// What browsers do: the Fetch standard, "HTTP-redirect fetch".
fn becomes_get(status: StatusCode, method: &Method) -> bool {
    match status.as_u16() {
        301 | 302 => method == Method::POST,
        303 => method != Method::HEAD,
        _ => false,
    }
}
