//! What a report covered, and what it left out.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use crate::answers::disclosure::Disclosed;
use crate::answers::gaps::{Gap, flag_for, gaps};
use crate::answers::usage::{self, Amounts};
use crate::base::columns::{result_row, values};
use crate::judge::series::cells::Cell;
use crate::judge::series::samples::Samples;
use crate::store::load::{Dataset, Intake};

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
    let edits = work.iter().map(|work| work.edits).sum::<i64>().max(1);
    let describe = |work: Work| {
        let flag = flag_for(&work.reason)?;
        Some(LeftOut {
            session_share: work.sessions as f64 / sessions as f64,
            edit_share: work.edits as f64 / edits as f64,
            reason: work.reason,
            sessions: work.sessions,
            edits: work.edits,
            flag,
        })
    };
    work.into_iter().filter_map(describe).collect()
}

pub fn coverage(dataset: &Disclosed, samples: &Samples, days_needed: usize) -> Result<Coverage> {
    let sum = |pick: fn(&Cell) -> i64| samples.cells.iter().copied().map(pick).sum::<i64>();
    let count = |label: fn(&Cell) -> &str| {
        BTreeSet::from_iter(samples.cells.iter().copied().map(label)).len()
    };
    Ok(Coverage {
        timezone: dataset.timezone,
        since: dataset.window.first,
        until: dataset.window.last,
        first_day: samples.days.first().copied(),
        last_day: samples.days.last().copied(),
        project_filter: dataset.filter.project.clone(),
        model_filter: dataset.filter.model.clone(),
        includes_agents: dataset.scope.include_agents,
        includes_automated: dataset.scope.include_automated,
        min_user_words: dataset.scope.min_user_words,
        active_days: samples.days.len(),
        sessions: sum(|cell| cell.sessions),
        prompts: sum(|cell| cell.prompts),
        responses: sum(|cell| cell.responses),
        tool_calls: sum(|cell| cell.tool_calls),
        api_errors: sum(|cell| cell.api_errors),
        projects: count(|cell| &cell.project),
        people: count(|cell| &cell.member),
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
