//! One open issue for each failing probe, in the arm's own repository, closed when it recovers.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::config::Config;
use super::github::{GitHub, Issue};
use super::opaque_name;
use super::run::ProbeResult;
use crate::render::{self, escape};
use crate::text::one_line;

const LABEL: &str = "arm-synthetic-failure";

/// Two of these fit GitHub's 256 characters for a title.
const TITLE_PART_CHARS: usize = 100;
/// Six of these fit GitHub's 65,536 characters for a body, even with their fences.
const FIELD_CHARS: usize = 1000;

pub(crate) struct Tracker {
    github: GitHub,
    arm: String,
    has_label: bool,
}

impl Tracker {
    /// Fails before any probe is sent if the token or the repository is missing.
    pub(crate) fn new(
        config: &Config,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        Ok(Self {
            github: GitHub::new(config, environment)?,
            arm: config.arm(),
            has_label: false,
        })
    }

    /// One probe's trouble with GitHub does not keep the others' issues back.
    pub(crate) async fn update(
        &mut self,
        results: &[ProbeResult],
        say: impl Fn(String),
    ) -> Result<()> {
        let mut open = self
            .github
            .open_issues()
            .await
            .context("cannot list the repository's issues")?;
        let mut problems = Vec::new();
        for result in results {
            let marker = self.marker(result);
            let own: Vec<_> = open
                .extract_if(.., |issue| starts_with(issue, &marker))
                .collect();
            if let Err(error) = self.update_one(result, &own, &say).await {
                problems.push(format!("{}: {error:#}", result.record.probe));
                if self.github.blocked {
                    break;
                }
            }
        }
        ensure!(
            problems.is_empty(),
            "cannot update the repository's issues\n{}",
            problems.join("\n")
        );
        for orphan in open
            .iter()
            .filter(|issue| starts_with(issue, &self.arm_marker()))
        {
            say(format!(
                "Issue #{} is for a probe that this config no longer has; close it yourself",
                orphan.number
            ));
        }
        Ok(())
    }

    async fn update_one(
        &mut self,
        result: &ProbeResult,
        own: &[Issue],
        say: impl Fn(String),
    ) -> Result<()> {
        let name = &result.record.probe;
        if result.record.ok {
            for &Issue { number, .. } in own {
                // Closing comes first: if it fails, the next run must not repeat the comment.
                self.github.close(number).await?;
                say(format!("Closed issue #{number} for {name}"));
                let when = result.record.timestamp.format("%F %T");
                self.github
                    .comment(number, &format!("The probe passed again at {when} UTC."))
                    .await?;
            }
        } else if let Some(issue) = own.first() {
            say(format!("Issue #{} is still open for {name}", issue.number));
        } else {
            if !self.has_label {
                self.github.ensure_label(LABEL).await?;
                self.has_label = true;
            }
            let [arm, probe] =
                [&self.arm, name].map(|part| one_line(&escape::terminal(part), TITLE_PART_CHARS));
            let title = format!("[{arm}] Synthetic probe failing: {probe}");
            let number = self
                .github
                .create(&title, &self.body(result)?, LABEL)
                .await?;
            say(format!("Opened issue #{number} for {name}"));
        }
        Ok(())
    }

    fn body(&self, result: &ProbeResult) -> Result<String> {
        let record = &result.record;
        let code = |text: &str| escape::code_span(&one_line(&escape::terminal(text), FIELD_CHARS));
        let response = result.response.as_deref().filter(|text| !text.is_empty());
        let context = json!({
            "marker": self.marker(result),
            "arm": code(&self.arm),
            "probe": code(&record.probe),
            "request": code(&result.request),
            "failure": record.failure.as_ref().map(|failure| code(&failure.to_string())),
            "release": record.release.as_deref().map(code),
            "response": response.map(code),
            "time": record.timestamp.format("%F %T").to_string(),
            "attempts": record.samples,
        });
        render::template(
            "issue.md",
            include_str!("../../templates/synthetics/issue.md"),
            &context,
        )
    }

    fn arm_marker(&self) -> String {
        format!(
            "<!-- coalmine-synthetics v1 arm={} ",
            opaque_name(&["arm", &self.arm])
        )
    }

    fn marker(&self, result: &ProbeResult) -> String {
        format!(
            "{}probe={} -->",
            self.arm_marker(),
            opaque_name(&["probe", &result.record.probe])
        )
    }
}

/// Only at the start: further down it may be a quotation, or part of a response.
fn starts_with(issue: &Issue, marker: &str) -> bool {
    issue
        .body
        .as_deref()
        .is_some_and(|body| body.trim_start().starts_with(marker))
}
