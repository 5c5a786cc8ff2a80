//! `sessions`: each session's cost or signal, against the person's usual.

pub mod course;
pub mod levels;

use std::collections::HashMap;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use crate::answers::SCHEMA_VERSION;
use crate::answers::disclosure::Disclosed;
use crate::answers::sessions::course::TurnSummary;
use crate::answers::sessions::levels::BySession;
use crate::base::columns::result_row;
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::series::track::Track;
use crate::judge::stats::quantile;
use crate::signals::{Definition, Scale, Worse};
use crate::store::load::Dataset;

#[derive(Debug, Serialize)]
pub struct Ranking {
    pub schema_version: u32,
    pub timezone: &'static str,
    pub is_anonymous: bool,
    /// `cost`, or a signal's id.
    pub by: &'static str,
    pub label: &'static str,
    pub unit: &'static str,
    pub scale: Scale,
    /// How many there are, where `sessions` is cut short.
    pub ranked: usize,
    /// The costliest or the worst first.
    pub sessions: Vec<Ranked>,
    /// Only when one session was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub course: Option<Vec<TurnSummary>>,
}

result_row! {
    #[derive(Debug, Serialize)]
    pub struct SessionCost {
        session_id: String,
        agent: String,
        #[serde(skip)]
        member: String,
        project: String,
        scope: String,
        first_day: NaiveDate,
        last_day: NaiveDate,
        prompts: i64,
        responses: i64,
        cost_usd: f64,
        cost_complete: bool,
    }
}

#[derive(Debug, Serialize)]
pub struct Ranked {
    #[serde(flatten)]
    pub session: SessionCost,
    pub value: f64,
    pub usual: f64,
    pub times_usual: Option<f64>,
}

/// By cost unless there is a `signal`. With the start of an `id` it has that session alone, and its course.
pub fn analyse(
    dataset: &Disclosed,
    signal: Option<&'static Definition>,
    id: Option<&str>,
) -> Result<Ranking> {
    let only = id.map(|start| course::find(dataset, start)).transpose()?;
    let mut sessions: Vec<SessionCost> = dataset.engine.rows("sessions")?;
    sessions.sort_by(|a, b| b.cost_usd.total_cmp(&a.cost_usd));
    let mut ranked = match signal {
        Some(signal) => by_signal(dataset, signal, sessions)?,
        None => by_cost(sessions),
    };
    ranked.retain(|own| only.as_ref().is_none_or(|id| *id == own.session.session_id));
    Ok(Ranking {
        schema_version: SCHEMA_VERSION,
        timezone: dataset.timezone,
        by: signal.map_or("cost", |signal| signal.id),
        label: signal.map_or("Cost", |signal| signal.label),
        unit: signal.map_or("USD", |signal| signal.unit),
        scale: signal.map_or(Scale::Plain, |signal| signal.scale),
        ranked: ranked.len(),
        sessions: ranked,
        course: only.map(|id| course::turns(dataset, &id)).transpose()?,
        is_anonymous: dataset.is_anonymous,
    })
}

fn against(session: SessionCost, value: f64, usual: f64) -> Ranked {
    Ranked {
        session,
        value,
        usual,
        times_usual: (usual > 0.0).then(|| value / usual),
    }
}

/// The usual is each person's median session, of those that cost anything. The costliest come first.
fn by_cost(sessions: Vec<SessionCost>) -> Vec<Ranked> {
    let mut costs: HashMap<String, Vec<f64>> = HashMap::new();
    for session in sessions.iter().filter(|session| session.cost_usd > 0.0) {
        costs
            .entry(session.member.clone())
            .or_default()
            .push(session.cost_usd);
    }
    let rank = |session: SessionCost| {
        let (cost, usual) = (
            session.cost_usd,
            costs
                .get(&session.member)
                .and_then(|own| quantile(own, 0.5)),
        );
        against(session, cost, usual.unwrap_or(0.0))
    };
    sessions.into_iter().map(rank).collect()
}

fn by_signal(
    dataset: &Dataset,
    signal: &'static Definition,
    sessions: Vec<SessionCost>,
) -> Result<Vec<Ranked>> {
    let mut by_session = BySession::of_levels(&dataset.engine, |id| id == signal.id)?;
    by_session.observe(|id| id == signal.id)?;
    let track = Track::whole(signal, &by_session.observed.samples(), &BUILT_IN);
    let mut levels = by_session.levels(&track, &track);
    if signal.worse == Worse::Lower {
        levels.reverse();
    }
    let mut sessions: HashMap<_, _> = sessions
        .into_iter()
        .map(|session| (session.session_id.clone(), session))
        .collect();
    Ok(levels
        .iter()
        .filter_map(|level| {
            Some(against(
                sessions.remove(level.session_id)?,
                level.value,
                level.usual,
            ))
        })
        .collect())
}
