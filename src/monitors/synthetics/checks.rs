//! What a probe expects of a response.

use chrono::{DateTime, Utc};
use fancy_regex::Regex;
use serde_json::Value;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::json_path::{self, Path};
use crate::base::text::one_line;
use crate::monitors::probe::failure::{Failure, Kind};
use crate::monitors::probe::http::Exchange;
use crate::monitors::probe::secrets::Secrets;

const SHOWN_CHARS: usize = 120;

pub(super) struct Checks {
    /// If empty, anything under 400.
    pub statuses: Vec<u16>,
    pub regex: Option<Regex>,
    pub json_path: Option<Path>,
    /// If absent, anything truthy.
    pub json_value: Option<Value>,
    pub certificate_days: Option<u32>,
    pub max_milliseconds: Option<f64>,
}

impl Checks {
    /// The first thing that is wrong, with no secret in it.
    pub(super) fn verify(
        &self,
        exchange: &Exchange,
        secrets: &Secrets,
        now: DateTime<Utc>,
    ) -> Result<(), Failure> {
        let response = exchange.response.as_ref();
        let response = response
            .map_err(|failure| Failure::new(failure.kind, secrets.scrub(&failure.message)))?;
        let shown = |text: &str| one_line(&secrets.scrub(text), SHOWN_CHARS);
        let body = &response.body.text;
        let of = |kind| move |message: String| Failure::new(kind, message);
        exchange
            .status
            .map_or(Ok(()), |status| self.verify_status(status))
            .map_err(of(Kind::Status))?;
        self.verify_regex(body, shown).map_err(of(Kind::Body))?;
        self.verify_json(body, shown).map_err(of(Kind::Body))?;
        self.verify_certificate(exchange.certificate_expires, now)
            .map_err(of(Kind::Tls))?;
        match self.max_milliseconds {
            Some(limit) if response.milliseconds > limit => Err(Failure::new(
                Kind::Slow,
                format!(
                    "took {} ms, expected at most {limit} ms",
                    response.milliseconds.ceil()
                ),
            )),
            _ => Ok(()),
        }
    }

    fn verify_status(&self, status: u16) -> Result<(), String> {
        if self.statuses.contains(&status) || (self.statuses.is_empty() && status < 400) {
            return Ok(());
        }
        let listed: Vec<_> = self.statuses.iter().map(u16::to_string).collect();
        let expected = if listed.is_empty() {
            "under 400".to_owned()
        } else {
            listed.join(" or ")
        };
        Err(format!("got {status}, expected {expected}"))
    }

    fn verify_regex(&self, body: &str, shown: impl Fn(&str) -> String) -> Result<(), String> {
        let Some(regex) = &self.regex else {
            return Ok(());
        };
        let pattern = shown(regex.as_str());
        // An accent may be typed as one character or as two. The pattern has the first form.
        let composed = (!is_nfc(body)).then(|| body.nfc().to_string());
        let forms = std::iter::once(body).chain(composed.as_deref());
        // As in Python, `$` also matches before a final line break.
        for text in forms.flat_map(|text| std::iter::once(text).chain(text.strip_suffix('\n'))) {
            match regex.is_match(text) {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(_) => {
                    return Err(format!(
                        "/{pattern}/ backtracks too much on this body; simplify it"
                    ));
                }
            }
        }
        Err(format!("nothing matches /{pattern}/"))
    }

    fn verify_json(&self, body: &str, shown: impl Fn(&str) -> String) -> Result<(), String> {
        let Some(path) = &self.json_path else {
            return Ok(());
        };
        let document = serde_json::from_str(body).map_err(|error| format!("not JSON ({error})"))?;
        let (found, name) = (path.find(&document), shown(&path.text));
        if found.is_empty() {
            return Err(format!("{name} is missing"));
        }
        let is_right = |value: &Value| match &self.json_value {
            Some(expected) => json_path::is_same(value, expected),
            None => json_path::is_truthy(value),
        };
        found
            .into_iter()
            .find(|value| !is_right(value))
            .map_or(Ok(()), |wrong| {
                let expected = self
                    .json_value
                    .as_ref()
                    .map_or("a truthy value".to_owned(), Value::to_string);
                Err(format!(
                    "{name} is {}, expected {}",
                    shown(&wrong.to_string()),
                    shown(&expected)
                ))
            })
    }

    fn verify_certificate(
        &self,
        expires: Option<DateTime<Utc>>,
        now: DateTime<Utc>,
    ) -> Result<(), String> {
        match (self.certificate_days, expires) {
            (Some(_), None) => {
                Err("no certificate was shown, so its expiry cannot be checked".to_owned())
            }
            (Some(days), Some(expires)) if (expires - now).num_days() < i64::from(days) => {
                Err(format!(
                    "the certificate expires on {}, in under {days} days",
                    expires.date_naive()
                ))
            }
            _ => Ok(()),
        }
    }
}
