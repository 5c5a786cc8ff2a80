//! What the judge makes of the finished days. It is kept, since a hook asks many times a day.
//!
//! With no new row, the last result is taken whole. With new rows, it is taken if the judge would
//! be given the same, as it is while only today's work grows.

use std::path::Path;

use anyhow::Result;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::alert::Alert;
use crate::answers::disclosure::Disclosed;
use crate::answers::limits::runs;
use crate::answers::setup;
use crate::base::columns::values;
use crate::base::keys::{combine, key};
use crate::judge::change::Change;
use crate::judge::judgement::{Asked, Judgement};
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::series::samples::Observed;
use crate::judge::subject::Subject;
use crate::signals::counts;
use crate::store::cache::Cache;
use crate::store::load::{self, Observer, Request, Summed};
use crate::store::pricing::Prices;

const FILE: &str = "judged";

/// Gives the explanations of an agent's change their sentences.
pub type Word = fn(&mut Change, &str) -> Result<()>;

/// Each alert with its explanations, which it does not store itself.
type Alerts = Vec<(Alert, Value)>;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Judged {
    pub agent: String,
    pub is_look_back: bool,
    pub days: Vec<NaiveDate>,
    pub of_sessions: OfSessions,
    of_allowances: Alerts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OfSessions {
    /// Stands for all that it was worked out from.
    evidence: i64,
    pub days_needed: usize,
    alerts: Alerts,
}

#[derive(Default, Serialize, Deserialize)]
struct LastRun {
    today: NaiveDate,
    rows: Option<i64>,
    agents: Vec<Judged>,
}

/// One for each chosen agent. `folder` is that of the saved state.
pub fn each_agent(
    request: &Request,
    observer: &dyn Observer,
    today: NaiveDate,
    folder: &Path,
    word: Word,
) -> Result<Vec<Judged>> {
    let gathered = load::read(request, observer)?;
    let settings = combine(&[
        key(&format!("{request:?}")),
        key(&counts::counted_by(&gathered.rules)),
        Prices::load(request.prices.as_deref())?.key(),
    ]);
    let (cache, rows) = (Cache::of(folder, settings), gathered.key());
    let stored = cache.as_ref().and_then(|cache| cache.read(FILE));
    let last = stored.and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let last: LastRun = last.unwrap_or_default();
    if rows.is_some() && (last.rows, last.today) == (rows, today) {
        return Ok(last.agents);
    }

    let datasets = Summed::of(gathered, request)?.each(request)?.into_iter();
    let judge = |dataset| Judged::new(&Disclosed::new(dataset, false)?, today, &last.agents, word);
    let run = LastRun {
        today,
        rows,
        agents: datasets.map(judge).collect::<Result<_>>()?,
    };
    if let Some(cache) = cache {
        let _ = (cache.write(FILE, &serde_json::to_vec(&run)?)).and_then(|()| cache.trim());
    }
    Ok(run.agents)
}

impl Judged {
    fn new(data: &Disclosed, today: NaiveDate, earlier: &[Self], word: Word) -> Result<Self> {
        let (agent, known) = (data.agent.id(), data.with_history()?);
        let (observed, altered) = known.engine.preparing(&["observations"], || {
            let altered = setup::alterations(&known);
            (Observed::read(&known.engine), altered)
        });
        let (mut observed, mut altered) = (observed?, altered?);
        observed.cells.retain(|cell| cell.day < today);
        altered.retain(|item| item.day < today);
        let samples = observed.samples();
        let names = altered
            .iter()
            .map(|item| json!([item.day, item.change, item.kind, item.name]));
        let names = key(&Value::from_iter(names).to_string());
        let evidence = combine(&[key(agent), samples.key(), names]);

        let asked = Asked {
            split: None,
            shown_from: data.window.first,
        };
        let worded = |mut changes: Vec<Change>| -> Result<Alerts> {
            setup::name_items(&mut changes, &altered);
            for change in &mut changes {
                word(change, agent)?;
            }
            let alerts = changes.iter().filter_map(Alert::of);
            let apart = |mut alert: Alert| {
                let explanations = alert.explanations.take();
                (alert, explanations)
            };
            Ok(alerts.map(apart).collect())
        };
        let mut earlier = earlier.iter().map(|judged| &judged.of_sessions);
        let of_sessions = match earlier.find(|own| own.evidence == evidence) {
            Some(same) => same.clone(),
            None => {
                let judgement = Judgement::new(&Subject::sessions(), &samples, &BUILT_IN, asked);
                OfSessions {
                    evidence,
                    days_needed: judgement.days_needed,
                    alerts: worded(judgement.alerts)?,
                }
            }
        };
        let mut of_allowances = Vec::new();
        for own in runs::measure(&known)? {
            of_allowances.extend(worded(own.judge(&own.samples(today), asked).alerts)?);
        }
        let logged: Vec<NaiveDate> = values(&data.engine.table("calendar")?, "calendar_day")?;
        let is_left_out = |&day: &NaiveDate| day < today && !known.window.contains(day);
        Ok(Self {
            agent: agent.into(),
            is_look_back: logged.iter().any(is_left_out),
            days: samples.days.clone(),
            of_sessions,
            of_allowances,
        })
    }

    /// In the order that they were raised.
    pub fn alerts(&self) -> Vec<Alert> {
        let all = self.of_sessions.alerts.iter().chain(&self.of_allowances);
        let mut alerts = Vec::from_iter(all.cloned().map(|(alert, explanations)| Alert {
            explanations,
            ..alert
        }));
        alerts.sort_by_key(|alert| alert.raised_on);
        alerts
    }
}

#[cfg(test)]
mod tests;
