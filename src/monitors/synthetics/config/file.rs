//! The YAML as it was written, with the line of each value.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs::UTF_8;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::{Spanned, UserMessageFormatter};

use crate::monitors::probe::variables;
use crate::monitors::synthetics::schedule::{self, Schedule};

/// A value that may be left out. Numbers are read as text too, so that a bad one gets our own advice.
pub type Scalar = Option<Spanned<String>>;

pub struct ConfigFile {
    path: PathBuf,
    pub top: TopLevel,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TopLevel {
    pub arm: Option<String>,
    schedule: Scalar,
    pub ca_cert: Option<String>,
    pub open_after_failures: Scalar,
    pub close_after_passes: Scalar,
    pub reopen_within: Scalar,
    pub probes: Spanned<Vec<Spanned<ProbeEntry>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProbeEntry {
    pub name: Scalar,
    pub method: Scalar,
    pub url: Spanned<String>,
    pub headers: Option<BTreeMap<String, Spanned<String>>>,
    pub body: Scalar,
    pub user_agent: Scalar,
    pub timeout_seconds: Scalar,
    pub retries: Scalar,
    pub expect_status: Option<Spanned<Value>>,
    #[serde(default, deserialize_with = "even_if_null")]
    pub expect_regex: Option<Scalar>,
    #[serde(default, deserialize_with = "even_if_null")]
    pub expect_json_path: Option<Scalar>,
    #[serde(default, deserialize_with = "even_if_null")]
    pub expect_json_value: Option<Spanned<Value>>,
    pub expect_cert_days: Scalar,
    pub expect_max_ms: Scalar,
    pub open_after_failures: Scalar,
    pub close_after_passes: Scalar,
}

/// Tells a key with a null from no key.
fn even_if_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(from).map(Some)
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
        if let Some((sound, _)) = text.split_once('\u{fffd}').filter(|_| malformed) {
            let line = sound.matches('\n').count() + 1;
            bail!("{name}, line {line}: this is not UTF-8; save the file as UTF-8");
        }
        Self::parse(path, &text)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let name = path.display();
        let no_probes = "there are no probes; list at least one under `probes:`, each with a `url`";
        let top: Option<TopLevel> = serde_saphyr::from_str(text).map_err(|error| {
            // A snippet would quote the lines around, and any password on them.
            let problem = error
                .without_snippet()
                .render_with_formatter(&UserMessageFormatter);
            let Some(line) = error.location().map(|at| at.line()) else {
                return anyhow!("{name}: {problem}");
            };
            let problem = problem
                .rsplit_once(" at line ")
                .map_or(&*problem, |(problem, _)| problem);
            let written = text.lines().nth(line.saturating_sub(1) as usize);
            let advice =
                advice(problem, written.unwrap_or_default()).map(|advice| format!("; {advice}"));
            anyhow!(
                "{name}, line {line}: {problem}{}",
                advice.unwrap_or_default()
            )
        })?;
        let top = top.with_context(|| format!("{name}, line 1: {no_probes}"))?;
        let (line, is_empty) = (top.probes.referenced.line(), top.probes.value.is_empty());
        ensure!(!is_empty, "{name}, line {line}: {no_probes}");
        let path = path.to_owned();
        Ok(Self { path, top })
    }

    pub fn schedule(&self) -> Result<Schedule> {
        let given = self.scalar("schedule", &self.top.schedule, Schedule::parse)?;
        given.map_or_else(|| Schedule::parse(schedule::DEFAULT), Ok)
    }

    /// The name in each `${NAME}`.
    pub fn variable_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for entry in self.top.probes.value.iter().map(|entry| &entry.value) {
            let headers = entry.headers.iter().flat_map(BTreeMap::values);
            let texts = headers.chain([&entry.url]).chain(&entry.body);
            names.extend(texts.flat_map(|text| variables::names(&text.value)));
        }
        names
    }

    pub fn place(&self, line: u64) -> String {
        format!("{}, line {line}", self.path.display())
    }

    /// Puts the line and the key of `value` before an error.
    pub fn blame<T, U>(&self, key: &str, value: &Spanned<T>, outcome: Result<U>) -> Result<U> {
        outcome.with_context(|| format!("{}: {key}", self.place(value.referenced.line())))
    }

    pub fn scalar<U>(
        &self,
        key: &str,
        value: &Scalar,
        convert: impl FnOnce(&str) -> Result<U>,
    ) -> Result<Option<U>> {
        let converted = value
            .as_ref()
            .map(|value| self.blame(key, value, convert(&value.value)));
        converted.transpose()
    }
}

/// The usual cause of each of the parser's terser messages.
fn advice(problem: &str, line: &str) -> Option<&'static str> {
    let says = |part| problem.contains(part);
    Some(match () {
        () if line.contains('\u{a0}') => {
            "this line has a no-break space, which must be an ordinary one"
        }
        () if line.starts_with("```") => "remove the Markdown fences",
        () if says("sequence start") => "`probes` is a list, with `- url: …` for each",
        () if says("mapping start") => {
            "write `key: value` lines here, such as `probes:`, `url: …` or `Header: …`"
        }
        () if says("string scalar") => "put single quotes round text that starts with [ or {",
        () if says("unknown value") => "put quotes round text that starts with *",
        () if says("unknown escape") => "use single quotes round text with a backslash",
        () if says("null is not allowed") => {
            "give this key a value, in quotes if it starts with # or !"
        }
        () if says("mapping values are not") => {
            "line it up with the key above, and quote text that has `: ` in it"
        }
        () if says("tabs") => "indent with spaces",
        () if says("missing field") => "the file needs `probes`, and each probe a `url`",
        () => return None,
    })
}
