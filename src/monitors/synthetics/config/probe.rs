//! One entry of `probes`, as a request to send and the checks on its response.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use fancy_regex::{Regex, RegexBuilder};
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::file::{ConfigFile, Entry};
use crate::monitors::probe::http::Request;
use crate::monitors::probe::variables::{Variables, header_value};
use crate::monitors::probe::{address, duration};
use crate::monitors::synthetics::checks::Checks;
use crate::monitors::synthetics::json_path::Path;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RETRIES: u32 = 10;
const MAX_RUNS: u32 = 1000;
const MAX_CERTIFICATE_DAYS: u32 = 100_000;
const METHODS: [&str; 8] = [
    "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE",
];

/// A few steps for each byte of the largest body. Only look-around and back-references use any.
const BACKTRACK_LIMIT: usize = 50_000_000;

pub struct Probe {
    pub name: String,
    /// As written, less credentials: a variable shows as `${NAME}`.
    pub shown_url: String,
    pub request: Request,
    pub retries: u32,
    /// Runs in a row.
    pub open_after: u32,
    pub close_after: u32,
    pub(in crate::monitors::synthetics) checks: Checks,
}

impl Probe {
    pub(super) fn of(file: &ConfigFile, entry: &Entry, variables: &mut Variables) -> Result<Self> {
        let url = file.required("url", &entry.url, |text| {
            address::parse(&variables.expand(text)?)
        })?;
        variables.secrets.add_url(&url);
        let method = file
            .optional("method", &entry.method, |text| method(text))?
            .unwrap_or(Method::GET);
        let checks = checks(file, entry, &method)?;
        let shown_url = address::without_credentials(entry.url.value.trim());
        let name = file.optional("name", &entry.name, |name| {
            ensure!(
                !name.trim().is_empty(),
                "it is blank; write a name, or leave the key out"
            );
            Ok(name.trim().to_owned())
        })?;
        let timeout = file.optional("timeout_seconds", &entry.timeout_seconds, |text| {
            duration::parse_positive(text)
                .map_err(|advice| anyhow!("{text:?} will not do; {advice}"))
        })?;
        let request = Request {
            headers: headers(file, entry, variables)?,
            stays_on_origin: false,
            user_agent: file
                .optional("user_agent", &entry.user_agent, |text| header_value(text))?,
            body: file.optional("body", &entry.body, |text| variables.expand(text))?,
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
            expected: checks.statuses.clone(),
            method,
            url,
        };
        let runs = |key, own: &Option<_>, of_file: &Option<_>| -> Result<u32> {
            let read = |value| file.optional(key, value, |text: &String| runs(text));
            Ok(read(own)?.or(read(of_file)?).unwrap_or(1))
        };
        Ok(Self {
            open_after: runs(
                "open_after_failures",
                &entry.open_after_failures,
                &file.top.open_after_failures,
            )?,
            close_after: runs(
                "close_after_passes",
                &entry.close_after_passes,
                &file.top.close_after_passes,
            )?,
            name: name.unwrap_or_else(|| match request.method {
                Method::GET => shown_url.clone(),
                ref other => format!("{other} {shown_url}"),
            }),
            retries: file
                .optional("retries", &entry.retries, |text| count(text, MAX_RETRIES))?
                .unwrap_or(0),
            shown_url,
            request,
            checks,
        })
    }
}

fn checks(file: &ConfigFile, entry: &Entry, method: &Method) -> Result<Checks> {
    let needs_body = || {
        ensure!(
            method != Method::HEAD,
            "a response to HEAD has no body to check; use GET"
        );
        Ok(())
    };
    let (pattern, path) = (
        entry.expect_regex.clone().flatten(),
        entry.expect_json_path.clone().flatten(),
    );
    let json_value = file.optional("expect_json_value", &entry.expect_json_value, |value| {
        ensure!(
            path.is_some() || value.is_null(),
            "nothing says where to find it; add expect_json_path"
        );
        Ok(value.clone())
    })?;
    Ok(Checks {
        statuses: file
            .optional("expect_status", &entry.expect_status, statuses)?
            .unwrap_or_default(),
        regex: file.optional("expect_regex", &pattern, |text| {
            needs_body().and(regex(text))
        })?,
        json_path: file.optional("expect_json_path", &path, |text| {
            needs_body().and(Path::parse(text))
        })?,
        json_value,
        max_milliseconds: file.optional("expect_max_ms", &entry.expect_max_ms, |text| {
            milliseconds(text)
        })?,
        certificate_days: file.optional("expect_cert_days", &entry.expect_cert_days, |text| {
            count(text, MAX_CERTIFICATE_DAYS)
        })?,
    })
}

fn headers(file: &ConfigFile, entry: &Entry, variables: &mut Variables) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, value) in entry.headers.iter().flatten() {
        file.required("headers", value, |text| {
            variables.add_header(&mut headers, name, text)
        })?;
    }
    Ok(headers)
}

fn method(text: &str) -> Result<Method> {
    let name = text.trim().to_ascii_uppercase();
    ensure!(
        METHODS.contains(&name.as_str()),
        "{text:?} is not one of {}",
        METHODS.join(", ")
    );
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
        let text = item
            .as_str()
            .map_or_else(|| item.to_string(), str::to_owned);
        let code = text
            .trim()
            .parse::<u16>()
            .ok()
            .filter(|code| (100..600).contains(code));
        code.with_context(|| {
            format!(
                "{item} is not an HTTP status; write one such as 200, or a list such as [200, 204]"
            )
        })
    };
    items.iter().map(status).collect()
}

fn regex(pattern: &str) -> Result<Regex> {
    // These escapes mean something else here than in Python, for which existing files were written.
    static ESCAPE: LazyLock<regex::Regex> = LazyLock::new(|| regex::Regex::new(r"\\.").unwrap());
    let pattern = ESCAPE.replace_all(pattern, |found: &regex::Captures| match &found[0] {
        r"\Z" => r"\z".to_owned(),
        r"\<" | r"\>" => found[0][1..].to_owned(),
        other => other.to_owned(),
    });
    RegexBuilder::new(&pattern.nfc().to_string()).backtrack_limit(BACKTRACK_LIMIT).build().map_err(|error| {
        anyhow!("it is not a regular expression ({error}); put \\ before any of ()[]{{}}*+? that is meant as text")
    })
}
