//! One open issue for each failing probe, in the arm's own repository, closed when it recovers.

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use serde_json::json;

use super::config::Config;
use super::github::{GitHub, Issue};
use super::run::ProbeResult;
use super::{opaque_name, streaks};
use crate::base::escape;
use crate::base::text::one_line;
use crate::render;

const LABEL: &str = "arm-synthetic-failure";

/// Two of these fit GitHub's 256 characters for a title.
const TITLE_PART_CHARS: usize = 100;
/// Six of these fit GitHub's 65,536 characters for a body, even with their fences.
const FIELD_CHARS: usize = 1000;

pub struct Tracker<'a> {
    config: &'a Config,
    github: GitHub,
    /// Those closed lately, once a probe has needed them.
    closed: Option<Vec<Issue>>,
    /// The token's account, likewise.
    login: Option<String>,
    arm: String,
    has_label: bool,
    /// Is told of each thing that is done or left.
    say: fn(String),
}

impl<'a> Tracker<'a> {
    /// Fails before any probe is sent if the token or the repository is missing.
    pub fn new(config: &'a Config, say: fn(String)) -> Result<Self> {
        Ok(Self {
            github: GitHub::new(config)?,
            arm: config.arm(),
            has_label: false,
            closed: None,
            login: None,
            config,
            say,
        })
    }

    /// One probe's trouble with GitHub does not keep the others' issues back.
    pub async fn update(&mut self, results: &[ProbeResult]) -> Result<()> {
        let (say, open) = (self.say, self.github.open_issues().await);
        let open = open.context("cannot list the repository's issues")?;
        let (mut open, copies) = self.own_and_copies(open).await?;
        for Issue { number, .. } in copies {
            say(format!(
                "Issue #{number} has this arm's marker, but another account opened it; it is left alone"
            ));
        }
        let mut problems = Vec::new();
        for (result, runs) in results.iter().zip(streaks::read(self.config, results)?) {
            let marker = self.marker(result);
            let own = Vec::from_iter(open.extract_if(.., |issue| starts_with(issue, &marker)));
            if let Err(error) = self.update_one(result, runs, &own).await {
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
        for Issue { number, .. } in open {
            say(format!(
                "Issue #{number} is for a probe that this config no longer has; close it yourself"
            ));
        }
        Ok(())
    }

    /// Anyone can copy this arm's marker, so an issue with it is ours only if the token's account opened it.
    async fn own_and_copies(&mut self, mut issues: Vec<Issue>) -> Result<(Vec<Issue>, Vec<Issue>)> {
        let marker = self.arm_marker();
        issues.retain(|issue| starts_with(issue, &marker));
        if self.login.is_none() && !issues.is_empty() {
            let login = self.github.login().await;
            self.login = Some(login.context("cannot tell whose token this is")?);
        }
        let is_own =
            |issue: &Issue| issue.user.as_ref().map(|user| &user.login) == self.login.as_ref();
        Ok(issues.into_iter().partition(is_own))
    }

    async fn update_one(&mut self, result: &ProbeResult, runs: u32, own: &[Issue]) -> Result<()> {
        let (say, name, needed) = (self.say, &result.record.probe, result.threshold());
        let when = result.record.timestamp.format("%F %T");
        if result.record.ok {
            for &Issue { number, .. } in own {
                if runs < needed {
                    say(format!(
                        "Issue #{number} stays open for {name}: {runs} of the {needed} passes in a row that close it"
                    ));
                    continue;
                }
                // Closing comes first: if it fails, the next run must not repeat the comment.
                self.github.set_state(number, "closed", "completed").await?;
                say(format!("Closed issue #{number} for {name}"));
                let comment = format!("The probe passed again at {when} UTC.");
                self.github.comment(number, comment).await?;
            }
        } else if let Some(issue) = own.first() {
            say(format!("Issue #{} is still open for {name}", issue.number));
        } else if runs < needed {
            say(format!(
                "No issue yet for {name}: {runs} of the {needed} failed runs in a row that open one"
            ));
        } else if let Some(number) = self.closed_lately(result).await {
            self.github.set_state(number, "open", "reopened").await?;
            say(format!("Reopened issue #{number} for {name}"));
            let comment = format!("The probe failed again at {when} UTC: {}", failure(result));
            self.github.comment(number, comment).await?;
        } else {
            if !self.has_label {
                self.github.ensure_label(LABEL).await?;
                self.has_label = true;
            }
            let [arm, probe] =
                [&self.arm, name].map(|part| one_line(&escape::terminal(part), TITLE_PART_CHARS));
            let title = format!("[{arm}] Synthetic probe failing: {probe}");
            let body = self.body(result, runs)?;
            let number = self.github.create(&title, &body, LABEL).await?;
            say(format!("Opened issue #{number} for {name}"));
        }
        Ok(())
    }

    async fn closed_lately(&mut self, result: &ProbeResult) -> Option<u64> {
        if self.closed.is_none() && !self.config.reopen_within.is_zero() {
            let since = Utc::now() - self.config.reopen_within;
            let listed = match self.github.issues_closed_since(since).await {
                Ok(issues) => self.own_and_copies(issues).await.map(|(own, _)| own),
                failed => failed,
            };
            if let Err(error) = &listed {
                (self.say)(format!("Cannot look for an issue to reopen: {error:#}"));
            }
            // A second issue is better than none, so the error does not stop the run.
            self.closed = Some(listed.unwrap_or_default());
        }
        let marker = self.marker(result);
        let own = self
            .closed
            .iter()
            .flatten()
            .filter(|issue| starts_with(issue, &marker));
        own.map(|issue| issue.number).max()
    }

    fn body(&self, result: &ProbeResult, runs: u32) -> Result<String> {
        let (probe, record) = (&result.probe, &result.record);
        let response = result.response.as_deref().filter(|text| !text.is_empty());
        let context = json!({
            "marker": self.marker(result),
            "arm": code(&self.arm),
            "probe": code(&record.probe),
            "request": code(&format!("{} {}", probe.request.method, probe.shown_url)),
            "failure": failure(result),
            "release": record.release.as_deref().map(code),
            "response": response.map(code),
            "time": record.timestamp.format("%F %T").to_string(),
            "attempts": record.samples,
            "runs": runs,
        });
        render::text("synthetics/issue.md", &context)
    }

    fn arm_marker(&self) -> String {
        let arm = opaque_name(&["arm", &self.arm]);
        format!("<!-- coalmine-synthetics v1 arm={arm} ")
    }

    fn marker(&self, result: &ProbeResult) -> String {
        let probe = opaque_name(&["probe", &result.record.probe]);
        format!("{}probe={probe} -->", self.arm_marker())
    }
}

fn failure(result: &ProbeResult) -> String {
    let failure = result.record.failure.as_ref();
    failure.map_or(String::new(), |failure| code(&failure.to_string()))
}

fn code(text: &str) -> String {
    escape::code_span(&one_line(&escape::terminal(text), FIELD_CHARS))
}

/// Only at the start: further down it may be a quotation, or part of a response.
fn starts_with(issue: &Issue, marker: &str) -> bool {
    issue
        .body
        .as_ref()
        .is_some_and(|body| body.trim_start().starts_with(marker))
}
