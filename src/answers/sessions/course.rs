//! One session, turn by turn.

use anyhow::{Result, bail};
use serde::Serialize;

use crate::answers::disclosure::Disclosed;
use crate::base::columns::{FromFrame, Timestamp, keep_rows, result_row, values};
use crate::store::load::Dataset;
use crate::store::window;

#[derive(Debug, Default, Serialize)]
pub struct TurnSummary {
    /// The local time of its prompt, or in an anonymous one the minutes since the first.
    pub started: String,
    pub task: String,
    pub model: String,
    pub is_pushback: bool,
    pub responses: i64,
    /// Of its last request on the main thread.
    pub context_tokens: i64,
    /// Warm misses, and contexts written again after a pause.
    pub cache_misses: i64,
    pub cache_expiries: i64,
    pub tool_calls: i64,
    /// Those that the harness refused, and all that failed.
    pub refused_calls: i64,
    pub failed_calls: i64,
    pub interrupts: i64,
    /// With its subagents.
    pub cost_usd: f64,
}

result_row! { struct Prompt { timestamp: Timestamp, task: String, is_pushback: Option<bool>, } }
result_row! { struct Call { timestamp: Timestamp, outcome: String, is_refused: Option<bool>, } }
result_row! { struct Event { timestamp: Timestamp, kind: String, } }
result_row! {
    struct Response {
        timestamp: Timestamp,
        model: String,
        is_subagent: bool,
        is_advisor: bool,
        input_tokens: i64,
        cache_write_tokens: i64,
        cache_read_tokens: i64,
        is_cache_miss: Option<bool>,
        is_cache_expired: Option<bool>,
        missed_tokens: Option<i64>,
        cost_usd: Option<f64>,
    }
}

/// The one session whose id is `start`, or starts with it.
pub fn find(data: &Disclosed, start: &str) -> Result<String> {
    let mut ids: Vec<String> = values(&data.engine.table("sessions")?, "session_id")?;
    if let Some(id) = ids
        .iter()
        .find(|id| [id, data.logged_session_id(id)].contains(&start))
    {
        return Ok(id.clone());
    }
    ids.retain(|id| {
        data.logged_session_id(id)
            .to_lowercase()
            .starts_with(&start.to_lowercase())
    });
    match ids.len() {
        0 => bail!(
            "{start} is neither a path nor the id of a session in the window. `coalmine sessions` lists the ids"
        ),
        1 => Ok(ids.remove(0)),
        many => bail!("the ids of {many} sessions start with {start}. Give more of it"),
    }
}

fn rows<T: FromFrame>(dataset: &Dataset, table: &str, id: &str) -> Result<Vec<T>> {
    let frame = dataset.engine.table(table)?;
    let ids = values::<String>(&frame, "session_id")?;
    T::rows(&keep_rows(&frame, ids.iter().map(|own| own == id))?)
}

pub fn turns(dataset: &Disclosed, id: &str) -> Result<Vec<TurnSummary>> {
    let (mut prompts, responses): (Vec<Prompt>, Vec<Response>) = (
        rows(dataset, "prompts", id)?,
        rows(dataset, "responses", id)?,
    );
    // Work can start with no prompt, as from a plan.
    if let Some(first) = responses.first().filter(|first| {
        prompts
            .first()
            .is_none_or(|prompt| first.timestamp < prompt.timestamp)
    }) {
        prompts.insert(
            0,
            Prompt {
                timestamp: first.timestamp,
                task: String::new(),
                is_pushback: None,
            },
        );
    }
    let Some(opened) = prompts.first().map(|first| first.timestamp) else {
        return Ok(Vec::new());
    };
    let begin = |prompt: &Prompt| TurnSummary {
        started: if dataset.is_anonymous {
            format!("+{} min", (prompt.timestamp.0 - opened.0) / 60_000)
        } else {
            window::local(prompt.timestamp, dataset.window.zone)
                .format("%Y-%m-%d %H:%M")
                .to_string()
        },
        task: prompt.task.clone(),
        is_pushback: prompt.is_pushback == Some(true),
        ..TurnSummary::default()
    };
    let mut turns: Vec<_> = prompts.iter().map(begin).collect();
    let index = |at: Timestamp| {
        prompts
            .partition_point(|prompt| prompt.timestamp <= at)
            .saturating_sub(1)
    };
    for response in responses {
        let turn = &mut turns[index(response.timestamp)];
        turn.responses += i64::from(!response.is_advisor);
        turn.cost_usd += response.cost_usd.unwrap_or(0.0);
        turn.cache_misses += i64::from(response.is_cache_miss == Some(true));
        turn.cache_expiries +=
            i64::from(response.is_cache_expired == Some(true) && response.missed_tokens > Some(0));
        if !response.is_subagent && !response.is_advisor {
            turn.context_tokens =
                response.input_tokens + response.cache_write_tokens + response.cache_read_tokens;
            turn.model = response.model;
        }
    }
    for call in rows::<Call>(dataset, "tool_calls", id)? {
        let turn = &mut turns[index(call.timestamp)];
        turn.tool_calls += 1;
        turn.refused_calls += i64::from(call.is_refused == Some(true));
        turn.failed_calls += i64::from(call.outcome == "failed");
        turn.interrupts += i64::from(call.outcome == "rejected");
    }
    for event in rows::<Event>(dataset, "events", id)? {
        turns[index(event.timestamp)].interrupts += i64::from(event.kind == "interrupt");
    }
    Ok(turns)
}
