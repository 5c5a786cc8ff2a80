//! What a report covered, and what it left out.

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::naming::{NOT_SHOWN, Naming};
use super::usage::{self, Amounts};
use crate::base::columns::{result_row, values};
use crate::judge::samples::Samples;
use crate::judge::work::Cell;
use crate::logs::text::redact::redact;
use crate::store::load::{Dataset, Intake};

/// Longer than a holiday.
const LONG_GAP_DAYS: i64 = 14;

#[derive(Debug, Serialize)]
pub struct Coverage {
    pub timezone: &'static str,
    pub since: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
    pub first_day: Option<NaiveDate>,
    pub last_day: Option<NaiveDate>,
    pub project_filter: Option<String>,
    pub model_filter: Option<String>,
    pub includes_agents: bool,
    pub includes_automated: bool,
    pub min_user_words: u32,
    pub active_days: usize,
    pub sessions: i64,
    pub prompts: i64,
    pub responses: i64,
    pub tool_calls: i64,
    pub api_errors: i64,
    pub projects: usize,
    pub people: usize,
    /// Always 0, since only days limit a verdict. Programs read the key.
    pub sessions_needed: i64,
    /// How many more a verdict needs.
    pub active_days_needed: usize,
    pub gaps: Vec<Gap>,
    pub other_language_prompts: i64,
    /// Responses with no `stop_reason`, whose output count may be a placeholder.
    pub unfinished_output_share: Option<f64>,
    /// Calls of tools that may read or edit files unseen.
    pub unattributed_call_share: Option<f64>,
    /// `None` for a report from a table of sums.
    pub logs: Option<LogCoverage>,
}

#[derive(Debug, Serialize)]
pub struct Gap {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub days: i64,
}

#[derive(Debug, Serialize)]
pub struct LogCoverage {
    #[serde(flatten)]
    pub intake: Intake,
    pub short_sessions: usize,
    pub automated_sessions: usize,
    pub subagent_responses: i64,
    pub left_out: Vec<LeftOut>,
    pub totals: Amounts,
    pub unpriced_models: Vec<String>,
}

result_row! {
    struct Work {
        reason: String,
        sessions: i64,
        edits: i64,
    }
}

/// Work that counts for cost only, for one reason. A session may be left out in part.
#[derive(Debug, Serialize)]
pub struct LeftOut {
    pub reason: String,
    pub sessions: i64,
    pub session_share: f64,
    /// Whole-file writes included.
    pub edits: i64,
    pub edit_share: f64,
    /// What brings it back.
    pub flag: &'static str,
}

fn left_out(work: Vec<Work>, sessions: usize) -> Vec<LeftOut> {
    let edits = work.iter().map(|of| of.edits).sum::<i64>().max(1);
    let describe = |of: Work| {
        let flag = match of.reason.as_str() {
            "automated" => "--include-automated",
            "too_short" => "--min-user-words 0",
            "subagent" => "--include-agents",
            _ => return None,
        };
        Some(LeftOut {
            session_share: of.sessions as f64 / sessions as f64,
            edit_share: of.edits as f64 / edits as f64,
            reason: of.reason,
            sessions: of.sessions,
            edits: of.edits,
            flag,
        })
    };
    work.into_iter().filter_map(describe).collect()
}

pub(super) fn gaps(days: &[NaiveDate]) -> Vec<Gap> {
    let between = |pair: &[NaiveDate]| {
        let days = (pair[1] - pair[0]).num_days() - 1;
        let gap = Gap {
            first_day: pair[0].succ_opt()?,
            last_day: pair[1].pred_opt()?,
            days,
        };
        (days >= LONG_GAP_DAYS).then_some(gap)
    };
    days.windows(2).filter_map(between).collect()
}

pub(super) fn coverage(
    dataset: &Dataset,
    samples: &Samples,
    days_needed: usize,
    naming: &Naming,
) -> Result<Coverage> {
    let sum = |pick: fn(&Cell) -> i64| samples.cells.iter().copied().map(pick).sum::<i64>();
    let sessions = sum(|cell| cell.sessions);
    let (projects, people) = naming.counts();
    let shown = |name: &str| {
        if naming.is_anonymous {
            NOT_SHOWN.into()
        } else {
            redact(name)
        }
    };
    Ok(Coverage {
        timezone: naming.timezone(dataset.window.zone),
        since: dataset.window.first,
        until: dataset.window.last,
        first_day: samples.days.first().copied(),
        last_day: samples.days.last().copied(),
        project_filter: dataset.filter.project.as_deref().map(shown),
        model_filter: dataset.filter.model.as_deref().map(shown),
        includes_agents: dataset.scope.include_agents,
        includes_automated: dataset.scope.include_automated,
        min_user_words: dataset.scope.min_user_words,
        active_days: samples.days.len(),
        sessions,
        prompts: sum(|cell| cell.prompts),
        responses: sum(|cell| cell.responses),
        tool_calls: sum(|cell| cell.tool_calls),
        api_errors: sum(|cell| cell.api_errors),
        projects,
        people,
        sessions_needed: 0,
        active_days_needed: days_needed,
        gaps: gaps(&samples.days),
        other_language_prompts: sum(|cell| if cell.is_english { 0 } else { cell.prompts }),
        unfinished_output_share: samples.rate("unfinished_output_share", |_| true),
        unattributed_call_share: samples.rate("unknown_tool_share", |_| true),
        logs: of_logs(dataset)?,
    })
}

fn of_logs(dataset: &Dataset) -> Result<Option<LogCoverage>> {
    let Some(logs) = &dataset.logs else {
        return Ok(None);
    };
    let engine = &dataset.engine;
    let sessions = engine.table("sessions")?;
    let scopes: Vec<String> = values(&sessions, "scope")?;
    let count = |wanted| scopes.iter().filter(|scope| *scope == wanted).count();
    Ok(Some(LogCoverage {
        intake: logs.intake.clone(),
        short_sessions: count("too_short"),
        automated_sessions: count("automated"),
        subagent_responses: values::<i64>(&sessions, "subagent_responses")?.iter().sum(),
        left_out: left_out(engine.rows("left_out_work")?, scopes.len()),
        totals: usage::totals(engine)?,
        unpriced_models: usage::unpriced_models(engine)?,
    }))
}
