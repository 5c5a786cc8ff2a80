//! `sessions`: each session's cost or signal, against the person's usual.

use std::collections::HashMap;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::SCHEMA_VERSION;
use super::by_session::BySession;
use super::course::Turn;
use super::naming::Naming;
use crate::base::columns::result_row;
use crate::judge::noise_table::BUILT_IN;
use crate::judge::stats::quantile;
use crate::judge::track::Track;
use crate::signals::{Definition, Scale, Worse};
use crate::store::load::Dataset;

#[derive(Debug, Serialize)]
pub struct Ranking {
    pub schema_version: u32,
    pub timezone: &'static str,
    /// `cost`, or a signal's id.
    pub by: &'static str,
    pub label: &'static str,
    pub unit: &'static str,
    pub scale: Scale,
    /// The costliest or the worst first.
    pub sessions: Vec<Ranked>,
    /// Only when one session was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub course: Option<Vec<Turn>>,
}

result_row! {
    #[derive(Debug, Serialize)]
    pub struct Session {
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
    pub session: Session,
    pub value: f64,
    pub usual: f64,
    pub times_usual: Option<f64>,
}

/// By cost unless there is a `signal`. `only` keeps one session.
pub fn analyse(
    dataset: &Dataset,
    signal: Option<&'static Definition>,
    only: Option<&str>,
    is_anonymous: bool,
) -> Result<Ranking> {
    let mut sessions: Vec<Session> = dataset.engine.rows("sessions")?;
    let naming = Naming::of_names(
        sessions.iter().map(|of| &*of.project),
        [].into_iter(),
        is_anonymous,
    );
    sessions.sort_by(|a, b| b.cost_usd.total_cmp(&a.cost_usd));
    let mut ranked = match signal {
        Some(signal) => by_signal(dataset, signal, sessions)?,
        None => by_cost(sessions),
    };
    ranked.retain(|of| only.is_none_or(|id| id == of.session.session_id));
    for (number, of) in (1..).zip(&mut ranked) {
        of.session.project = naming.project(&of.session.project);
        if is_anonymous {
            of.session.session_id = format!("session {number}");
        }
    }
    Ok(Ranking {
        schema_version: SCHEMA_VERSION,
        timezone: naming.timezone(dataset.window.zone),
        by: signal.map_or("cost", |signal| signal.id),
        label: signal.map_or("Cost", |signal| signal.label),
        unit: signal.map_or("USD", |signal| signal.unit),
        scale: signal.map_or(Scale::Plain, |signal| signal.scale),
        sessions: ranked,
        course: None,
    })
}

fn against(session: Session, value: f64, usual: f64) -> Ranked {
    Ranked {
        session,
        value,
        usual,
        times_usual: (usual > 0.0).then(|| value / usual),
    }
}

/// The usual is each person's median session, of those that cost anything. The costliest come first.
fn by_cost(sessions: Vec<Session>) -> Vec<Ranked> {
    let mut costs: HashMap<String, Vec<f64>> = HashMap::new();
    for session in sessions.iter().filter(|of| of.cost_usd > 0.0) {
        costs
            .entry(session.member.clone())
            .or_default()
            .push(session.cost_usd);
    }
    let rank = |session: Session| {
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
    sessions: Vec<Session>,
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
        .map(|of| (of.session_id.clone(), of))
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
