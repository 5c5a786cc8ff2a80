//! What a probe expects of a response.

use chrono::{DateTime, Utc};
use fancy_regex::Regex;
use serde_json::Value;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::json_path::{self, JsonQuery};
use crate::monitors::probe::failure::{Failure, FailureKind};
use crate::monitors::probe::http::Exchange;
use crate::monitors::probe::secrets::Secrets;

const SHOWN_CHARS: usize = 120;

pub struct Assertions {
    /// If empty, anything under 400.
    pub statuses: Vec<u16>,
    pub regex: Option<Regex>,
    pub json_path: Option<JsonQuery>,
    /// If absent, anything truthy.
    pub json_value: Option<Value>,
    pub certificate_days: Option<u32>,
    pub max_milliseconds: Option<f64>,
}

impl Assertions {
    /// The first thing that is wrong, with no secret in it.
    pub fn failure(
        &self,
        exchange: &Exchange,
        secrets: &Secrets,
        now: DateTime<Utc>,
    ) -> Option<Failure> {
        if let Some(failure) = &exchange.failure {
            return Some(failure.kind.because(secrets.scrub(&failure.message)));
        }
        let shown = |text: &str| secrets.excerpt(text, SHOWN_CHARS);
        (self
            .wrong_status(exchange)
            .map(|why| FailureKind::Status.because(why)))
        .or_else(|| Some(FailureKind::Body.because(self.wrong_text(&exchange.body, shown)?)))
        .or_else(|| Some(FailureKind::Body.because(self.wrong_json(&exchange.body, shown)?)))
        .or_else(|| Some(FailureKind::Tls.because(self.wrong_expiry(exchange, now)?)))
        .or_else(|| Some(FailureKind::Slow.because(self.wrong_time(exchange)?)))
    }

    fn wrong_status(&self, exchange: &Exchange) -> Option<String> {
        let status = exchange.status?;
        if self.statuses.is_empty() {
            return (status >= 400).then(|| format!("got {status}, expected under 400"));
        }
        let listed = Vec::from_iter(self.statuses.iter().map(u16::to_string)).join(" or ");
        (!self.statuses.contains(&status)).then(|| format!("got {status}, expected {listed}"))
    }

    fn wrong_text(&self, body: &str, shown: impl Fn(&str) -> String) -> Option<String> {
        let regex = self.regex.as_ref()?;
        let pattern = shown(regex.as_str());
        // An accent may be typed as one character or as two. The pattern has the first form.
        let composed = (!is_nfc(body)).then(|| body.nfc().to_string());
        let forms = std::iter::once(body).chain(composed.as_deref());
        // As in Python, `$` also matches before a final line break.
        for text in forms.flat_map(|text| std::iter::once(text).chain(text.strip_suffix('\n'))) {
            let Ok(is_match) = regex.is_match(text) else {
                return Some(format!(
                    "/{pattern}/ backtracks too much on this body; simplify it"
                ));
            };
            if is_match {
                return None;
            }
        }
        Some(format!("nothing matches /{pattern}/"))
    }

    fn wrong_json(&self, body: &str, shown: impl Fn(&str) -> String) -> Option<String> {
        let path = self.json_path.as_ref()?;
        let document = match serde_json::from_str(body) {
            Ok(document) => document,
            Err(error) => return Some(format!("not JSON ({error})")),
        };
        let (found, name) = (path.find(&document), shown(&path.text));
        if found.is_empty() {
            return Some(format!("{name} is missing"));
        }
        let wrong = found.into_iter().find(|value| match &self.json_value {
            Some(expected) => !json_path::is_same(value, expected),
            None => !json_path::is_truthy(value),
        })?;
        let expected = self.json_value.as_ref().map(Value::to_string);
        let expected = shown(expected.as_deref().unwrap_or("a truthy value"));
        let wrong = shown(&wrong.to_string());
        Some(format!("{name} is {wrong}, expected {expected}"))
    }

    fn wrong_expiry(&self, exchange: &Exchange, now: DateTime<Utc>) -> Option<String> {
        let days = self.certificate_days?;
        let Some(expires) = exchange.certificate_expires else {
            return Some("no certificate was shown, so its expiry cannot be checked".to_owned());
        };
        let date = expires.date_naive();
        ((expires - now).num_days() < i64::from(days))
            .then(|| format!("the certificate expires on {date}, in under {days} days"))
    }

    fn wrong_time(&self, exchange: &Exchange) -> Option<String> {
        let (limit, time) = (self.max_milliseconds?, exchange.milliseconds?);
        (time > limit).then(|| format!("took {} ms, expected at most {limit} ms", time.ceil()))
    }
}
