//! The YAML as it was written, with the line of each value.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs::UTF_8;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::{Spanned, UserMessageFormatter};

use crate::monitors::synthetics::schedule::Schedule;

pub struct ConfigFile {
    path: PathBuf,
    pub(super) top: Top,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Top {
    pub arm: Option<String>,
    schedule: Option<Spanned<String>>,
    pub ca_cert: Option<String>,
    pub open_after_failures: Option<Spanned<String>>,
    pub close_after_passes: Option<Spanned<String>>,
    pub reopen_within: Option<Spanned<String>>,
    pub probes: Spanned<Vec<Spanned<Entry>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Entry {
    pub name: Option<Spanned<String>>,
    pub method: Option<Spanned<String>>,
    pub url: Spanned<String>,
    pub headers: Option<BTreeMap<String, Spanned<String>>>,
    pub body: Option<Spanned<String>>,
    pub user_agent: Option<Spanned<String>>,
    pub timeout_seconds: Option<Spanned<String>>,
    pub retries: Option<Spanned<String>>,
    pub expect_status: Option<Spanned<Value>>,
    #[serde(default, deserialize_with = "even_if_null")]
    pub expect_regex: Option<Option<Spanned<String>>>,
    #[serde(default, deserialize_with = "even_if_null")]
    pub expect_json_path: Option<Option<Spanned<String>>>,
    #[serde(default, deserialize_with = "even_if_null")]
    pub expect_json_value: Option<Spanned<Value>>,
    pub expect_cert_days: Option<Spanned<String>>,
    pub expect_max_ms: Option<Spanned<String>>,
    pub open_after_failures: Option<Spanned<String>>,
    pub close_after_passes: Option<Spanned<String>>,
}

/// Tells a key with a null from no key.
fn even_if_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
}

impl Entry {
    /// `expect_regex: #main` is a blank and a comment, which its author did not mean.
    pub(super) fn blank_checks(&self) -> impl Iterator<Item = &'static str> {
        let keys = [
            ("expect_regex", &self.expect_regex),
            ("expect_json_path", &self.expect_json_path),
        ];
        keys.into_iter()
            .filter(|(_, value)| matches!(value, Some(None)))
            .map(|(key, _)| key)
    }
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                bail!(
                    "there is no {name}; write one with `coalmine synthetics init`, or name it with --config"
                )
            }
            bytes => bytes.with_context(|| format!("cannot read {name}"))?,
        };
        // A byte-order mark, as Windows editors write, can make this UTF-16.
        let (text, _, malformed) = UTF_8.decode(&bytes);
        if malformed {
            let line = text
                .split('\u{fffd}')
                .next()
                .unwrap_or_default()
                .matches('\n')
                .count()
                + 1;
            bail!("{name}, line {line}: this is not UTF-8; save the file as UTF-8");
        }
        Self::parse(path, &text)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let name = path.display();
        let no_probes = "there are no probes; list at least one under `probes:`, each with a `url`";
        let top: Option<Top> = serde_saphyr::from_str(text).map_err(|error| {
            // A snippet would quote the lines around, and any password on them.
            let problem = error
                .without_snippet()
                .render_with_formatter(&UserMessageFormatter);
            match error.location() {
                Some(at) => {
                    let written = text.lines().nth(at.line().saturating_sub(1) as usize);
                    let problem = problem
                        .rsplit_once(" at line ")
                        .map_or(&*problem, |(problem, _)| problem);
                    anyhow!(
                        "{name}, line {}: {problem}{}",
                        at.line(),
                        advice(problem, written.unwrap_or_default())
                    )
                }
                None => anyhow!("{name}: {problem}"),
            }
        })?;
        let top = top.with_context(|| format!("{name}, line 1: {no_probes}"))?;
        let file = Self {
            path: path.to_owned(),
            top,
        };
        let probes = &file.top.probes;
        ensure!(
            !probes.value.is_empty(),
            "{}: {no_probes}",
            file.place(probes.referenced.line())
        );
        Ok(file)
    }

    pub fn schedule(&self) -> Result<Schedule> {
        let given = self.optional("schedule", &self.top.schedule, |text| Schedule::parse(text))?;
        given.map_or_else(Schedule::every_six_hours, Ok)
    }

    pub(super) fn place(&self, line: u64) -> String {
        format!("{}, line {line}", self.path.display())
    }

    /// Converts a value, and blames its line and key if that fails.
    pub(super) fn required<T, U>(
        &self,
        key: &str,
        value: &Spanned<T>,
        convert: impl FnOnce(&T) -> Result<U>,
    ) -> Result<U> {
        convert(&value.value)
            .with_context(|| format!("{}: {key}", self.place(value.referenced.line())))
    }

    pub(super) fn optional<T, U>(
        &self,
        key: &str,
        value: &Option<Spanned<T>>,
        convert: impl FnOnce(&T) -> Result<U>,
    ) -> Result<Option<U>> {
        value
            .as_ref()
            .map(|value| self.required(key, value, convert))
            .transpose()
    }
}

/// The usual cause of each of the parser's terser messages.
fn advice(problem: &str, line: &str) -> &'static str {
    const ADVICE: [(&str, &str); 9] = [
        (
            "sequence start",
            "; `probes` is a list, with `- url: …` for each",
        ),
        (
            "mapping start",
            "; write `key: value` lines here, such as `probes:`, `url: …` or `Header: …`",
        ),
        (
            "string scalar",
            "; put single quotes round text that starts with [ or {",
        ),
        (
            "unknown value",
            "; put quotes round text that starts with *",
        ),
        (
            "unknown escape",
            "; use single quotes round text with a backslash",
        ),
        (
            "null is not allowed",
            "; give this key a value, in quotes if it starts with # or !",
        ),
        (
            "mapping values are not",
            "; line it up with the key above, and quote text that has `: ` in it",
        ),
        ("tabs", "; indent with spaces"),
        (
            "missing field",
            "; the file needs `probes`, and each probe a `url`",
        ),
    ];
    if line.contains('\u{a0}') {
        return "; this line has a no-break space, which must be an ordinary one";
    }
    if line.starts_with("```") {
        return "; remove the Markdown fences";
    }
    ADVICE
        .iter()
        .find(|(part, _)| problem.contains(part))
        .map_or("", |(_, advice)| advice)
}
