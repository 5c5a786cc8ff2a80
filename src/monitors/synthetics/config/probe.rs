//! One entry of `probes`, as a request to send and the checks on its response.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use fancy_regex::{Regex, RegexBuilder};
use regex::{Captures, regex};
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::file::{ConfigFile, ProbeEntry};
use crate::monitors::probe::http::HttpRequest;
use crate::monitors::probe::secrets::Secrets;
use crate::monitors::probe::variables::{add_header, expand, header_value};
use crate::monitors::probe::{address, duration};
use crate::monitors::synthetics::assertions::Assertions;
use crate::monitors::synthetics::json_path::JsonQuery;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RETRIES: u32 = 10;
const MAX_RUNS: u32 = 1000;
const MAX_CERTIFICATE_DAYS: u32 = 100_000;
const METHODS: &str = "GET, HEAD, POST, PUT, PATCH, DELETE, OPTIONS, TRACE";

/// A few steps for each byte of the largest body. Only look-around and back-references use any.
const BACKTRACK_LIMIT: usize = 50_000_000;

pub struct Probe {
    pub name: String,
    /// As written, less credentials: a variable shows as `${NAME}`.
    pub shown_url: String,
    pub request: HttpRequest,
    pub retries: u32,
    /// Runs in a row.
    pub open_after: u32,
    pub close_after: u32,
    pub assertions: Assertions,
}

impl Probe {
    pub fn of(file: &ConfigFile, entry: &ProbeEntry, secrets: &mut Secrets) -> Result<Self> {
        let url = expand(&entry.url.value, secrets).and_then(|text| address::parse(&text));
        let url = file.blame("url", &entry.url, url)?;
        secrets.add_url(&url);
        let method = file
            .scalar("method", &entry.method, method)?
            .unwrap_or(Method::GET);
        let assertions = assertions(file, entry, &method)?;
        let shown_url = address::without_credentials(entry.url.value.trim());
        let name = file.scalar("name", &entry.name, name)?;
        let timeout = file.scalar("timeout_seconds", &entry.timeout_seconds, |text| {
            time(text, duration::parse_positive)
        })?;
        let mut headers = HeaderMap::new();
        for (name, text) in entry.headers.iter().flatten() {
            let added = add_header(&mut headers, name, &text.value, secrets);
            file.blame("headers", text, added)?;
        }
        let request = HttpRequest {
            headers,
            user_agent: file.scalar("user_agent", &entry.user_agent, header_value)?,
            body: file.scalar("body", &entry.body, |text| expand(text, secrets))?,
            expected: assertions.statuses.clone(),
            method,
            ..HttpRequest::get(url, timeout.unwrap_or(DEFAULT_TIMEOUT))
        };
        let threshold = |key, own, shared| -> Result<u32> {
            let own = file.scalar(key, own, runs)?;
            Ok(own.or(file.scalar(key, shared, runs)?).unwrap_or(1))
        };
        let (top, retries) = (&file.top, |text: &str| count(text, MAX_RETRIES));
        Ok(Self {
            open_after: threshold(
                "open_after_failures",
                &entry.open_after_failures,
                &top.open_after_failures,
            )?,
            close_after: threshold(
                "close_after_passes",
                &entry.close_after_passes,
                &top.close_after_passes,
            )?,
            name: name.unwrap_or_else(|| match request.method {
                Method::GET => shown_url.clone(),
                ref other => format!("{other} {shown_url}"),
            }),
            retries: file
                .scalar("retries", &entry.retries, retries)?
                .unwrap_or(0),
            shown_url,
            request,
            assertions,
        })
    }
}

fn assertions(file: &ConfigFile, entry: &ProbeEntry, method: &Method) -> Result<Assertions> {
    let has_body = || match *method {
        Method::HEAD => Err(anyhow!("a response to HEAD has no body to check; use GET")),
        _ => Ok(()),
    };
    let [text, path] =
        [&entry.expect_regex, &entry.expect_json_path].map(|key| key.clone().flatten());
    if let Some(value) = &entry.expect_json_value
        && !value.value.is_null()
        && path.is_none()
    {
        let lost = anyhow!("nothing says where to find it; add expect_json_path");
        return file.blame("expect_json_value", value, Err(lost));
    }
    let days = |text: &str| count(text, MAX_CERTIFICATE_DAYS);
    Ok(Assertions {
        statuses: match &entry.expect_status {
            Some(value) => file.blame("expect_status", value, statuses(&value.value))?,
            None => Vec::new(),
        },
        regex: file.scalar("expect_regex", &text, |text| has_body().and(pattern(text)))?,
        json_path: file.scalar("expect_json_path", &path, |text| {
            has_body().and(JsonQuery::parse(text))
        })?,
        json_value: entry.expect_json_value.clone().map(|value| value.value),
        max_milliseconds: file.scalar("expect_max_ms", &entry.expect_max_ms, milliseconds)?,
        certificate_days: file.scalar("expect_cert_days", &entry.expect_cert_days, days)?,
    })
}

fn name(text: &str) -> Result<String> {
    let name = Some(text.trim().to_owned()).filter(|name| !name.is_empty());
    name.context("it is blank; write a name, or leave the key out")
}

pub fn time(text: &str, parse: fn(&str) -> Result<Duration, &'static str>) -> Result<Duration> {
    parse(text).map_err(|advice| anyhow!("{text:?} will not do; {advice}"))
}

fn method(text: &str) -> Result<Method> {
    let name = text.trim().to_ascii_uppercase();
    let is_known = METHODS.split(", ").any(|known| known == name);
    ensure!(is_known, "{text:?} is not one of {METHODS}");
    Ok(name.parse()?)
}

fn count(text: &str, most: u32) -> Result<u32> {
    let number = text.trim().parse().ok().filter(|&number| number <= most);
    number.with_context(|| format!("{text:?} is not a whole number from 0 to {most}"))
}

fn runs(text: &str) -> Result<u32> {
    let runs = count(text, MAX_RUNS).ok().filter(|&runs| runs > 0);
    runs.with_context(|| format!("{text:?} is not a number of runs from 1 to {MAX_RUNS}"))
}

fn milliseconds(text: &str) -> Result<f64> {
    let with_unit = || Some(duration::parse(text).ok()?.as_secs_f64() * 1000.0);
    let number = text.trim().parse().ok().or_else(with_unit);
    let number = number.filter(|number: &f64| number.is_finite() && *number > 0.0);
    number.with_context(|| format!("{text:?} is not a time; write milliseconds, such as 800"))
}

fn statuses(value: &Value) -> Result<Vec<u16>> {
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    ensure!(
        !items.is_empty(),
        "the list is empty; name a status, or leave the key out"
    );
    let status = |item: &Value| {
        let text = item.as_str().map_or(item.to_string(), str::to_owned);
        let code = text
            .trim()
            .parse()
            .ok()
            .filter(|code| (100..600).contains(code));
        let advice = "write one such as 200, or a list such as [200, 204]";
        code.with_context(|| format!("{item} is not an HTTP status; {advice}"))
    };
    items.iter().map(status).collect()
}

fn pattern(text: &str) -> Result<Regex> {
    // These escapes mean something else here than in Python, for which existing files were written.
    let pattern = regex!(r"\\.").replace_all(text, |found: &Captures| match &found[0] {
        r"\Z" => r"\z".to_owned(),
        r"\<" | r"\>" => found[0][1..].to_owned(),
        other => other.to_owned(),
    });
    RegexBuilder::new(&pattern.nfc().to_string()).backtrack_limit(BACKTRACK_LIMIT).build().map_err(|error| {
        anyhow!("it is not a regular expression ({error}); put \\ before any of ()[]{{}}*+? that is meant as text")
    })
}
