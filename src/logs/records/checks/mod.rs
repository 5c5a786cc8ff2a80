//! Runs of tests, builds, type checks and linters: which commands are one, and how each ended.
//! `data/checks.txt` has the runners and their summary lines, and explains its format.

mod commands;
mod output;

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::bytes::{Regex, RegexBuilder};
use xxhash_rust::xxh3::xxh3_64;

use super::paths::{file_key, is_scratch, within_project};
use super::shell::Access;
use crate::base::files;
use crate::base::text;
pub use commands::CheckRun;
use commands::Runners;
pub use output::{Printout, ends};

const BUILT_IN: &str = include_str!("../../../../data/checks.txt");
const OF_WORDS: [&str; 6] = [
    "runners",
    "not_runners",
    "wrappers",
    "task_runners",
    "shells",
    "task_words",
];
const OF_PATTERNS: [&str; 8] = [
    "ignored",
    "unfinished",
    "failed",
    "passed",
    "doubtful",
    "test_files",
    "other_files",
    "expected_failure",
];
/// Only the end of a reply speaks of the call that follows it.
const REMARK_BYTES: usize = 200;

/// What a tool call does to the work.
#[derive(Debug, Default)]
pub struct WorkEffect {
    /// The source files that it changes.
    pub sources: Vec<i64>,
    pub changes_tests: bool,
    pub check: Option<CheckRun>,
}

pub struct CheckRules {
    runners: Runners,
    /// The first that matches holds. A task runner also reports a missing program as a failed task.
    summaries: [(Pattern, Printout); 4],
    ignored: Pattern,
    test_files: Pattern,
    other_files: Pattern,
    expected_failure: Pattern,
    /// Differs between files that would count differently.
    pub fingerprint: u32,
}

/// Compiled when it is first used, which a run with no new log never comes to.
type Pattern = LazyLock<Regex, Box<dyn FnOnce() -> Regex + Send>>;

fn pattern(source: &str) -> Result<Regex, regex::Error> {
    let mut builder = RegexBuilder::new(source);
    builder.unicode(false).multi_line(true).crlf(true).build()
}

impl CheckRules {
    /// The built-in rules, and those of `extra`.
    pub fn load(extra: Option<&Path>) -> Result<Self> {
        let Some(path) = extra else {
            return Self::new("");
        };
        let own = files::read_text(path).map_err(Into::into).and_then(|own| {
            let own = text::with_plain_spaces(&own);
            validate(&own)?;
            Self::new(&own)
        });
        own.with_context(|| format!("cannot use --checks {}", path.display()))
    }

    fn new(extra: &str) -> Result<Self> {
        let (mut sections, mut spelled) = (HashMap::<_, Vec<_>>::new(), String::new());
        for (_, section, line) in text::sections(BUILT_IN).chain(text::sections(extra)) {
            if !line.is_empty() {
                spelled.extend([section, line]);
                let lines = sections.entry(section.to_lowercase()).or_default();
                lines.push(line);
            }
        }
        let any_of = |section: &str| {
            let each = sections[section].iter().map(|line| format!("(?:{line})"));
            let source = Vec::from_iter(each).join("|");
            // The built-in lines are tested, but a person's may be too much together.
            let own = (!extra.is_empty()).then(|| pattern(&source)).transpose()?;
            let compiled = move || own.unwrap_or_else(|| pattern(&source).expect("it is built in"));
            anyhow::Ok(Pattern::new(Box::new(compiled)))
        };
        Ok(Self {
            runners: Runners::new(|section| &sections[section]),
            summaries: [
                (any_of("unfinished")?, Printout::Unfinished),
                (any_of("failed")?, Printout::Failed),
                (any_of("passed")?, Printout::Passed),
                (any_of("doubtful")?, Printout::Doubtful),
            ],
            ignored: any_of("ignored")?,
            test_files: any_of("test_files")?,
            other_files: any_of("other_files")?,
            expected_failure: any_of("expected_failure")?,
            fingerprint: xxh3_64(spelled.as_bytes()) as u32,
        })
    }

    /// For a call in `cwd` that touches `files`, and runs `script` if it is a shell's.
    pub fn work<'a>(
        &self,
        files: impl Iterator<Item = (Access, &'a str)>,
        script: Option<&str>,
        cwd: Option<&str>,
    ) -> WorkEffect {
        let mut work = WorkEffect {
            check: script.and_then(|script| self.runners.find(script)),
            ..WorkEffect::default()
        };
        for (_, path) in files.filter(|file| matches!(file.0, Access::Edit | Access::Write)) {
            let inner = within_project(path, cwd);
            if self.test_files.is_match(inner.as_bytes()) {
                work.changes_tests = true;
            } else if !is_scratch(path, cwd) && !self.other_files.is_match(inner.as_bytes()) {
                work.sources.push(file_key(cwd, path));
            }
        }
        work
    }

    pub fn summary(&self, output: &str) -> Printout {
        let ends = ends(output);
        let ends = self.ignored.replace_all(ends.as_bytes(), b"");
        let mut in_order = self.summaries.iter();
        let found = in_order.find(|(signs, _)| signs.is_match(&ends));
        found.map_or(Printout::Quiet, |found| found.1)
    }

    /// Whether the agent says that its next run is meant to fail, as a new test is.
    pub fn expects_failure(&self, remark: &str) -> bool {
        let end = &remark.as_bytes()[remark.len().saturating_sub(REMARK_BYTES)..];
        self.expected_failure.is_match(end)
    }
}

fn validate(file: &str) -> Result<()> {
    let mut lines = text::sections(file).peekable();
    ensure!(
        lines.peek().is_some(),
        "it has no section, such as [runners]"
    );
    for (number, section, line) in lines {
        let is_in = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(section));
        ensure!(
            is_in(&OF_WORDS) || is_in(&OF_PATTERNS),
            "line {number}: each line goes under one of [{}]",
            [&OF_WORDS[..], &OF_PATTERNS].concat().join("], [")
        );
        if is_in(&OF_PATTERNS) && !line.is_empty() {
            let own = pattern(line).with_context(|| format!("line {number}"))?;
            ensure!(!own.is_match(b""), "line {number}: it matches any text");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
