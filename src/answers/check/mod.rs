//! `check`: the alerts of one agent's finished days, what the person has been told of them, and their delivery.

pub mod alert;
pub mod exec;
pub mod state;

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};

use super::disclosure::Disclosed;
use super::limits::runs;
use super::setup;
use crate::base::columns::values;
use crate::judge::change::Change;
use crate::judge::judgement::{Asked, Judgement};
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::series::samples::Observed;
use crate::judge::subject::Subject;
use alert::{Acceptance, Alert};
use state::{CheckState, WatchKey};

pub struct Check {
    pub agent: &'static str,
    pub key: WatchKey,
    /// The window ends before the last finished day, so this is not the present status.
    is_look_back: bool,
    pub today: NaiveDate,
    pub days: Vec<NaiveDate>,
    pub days_needed: usize,
    pub alerts: Vec<Alert>,
    /// Of each alert, in the saved state.
    pub ids: Vec<usize>,
}

impl Check {
    /// `folder` holds the saved state. `word` gives the explanations of an agent's change their sentences.
    pub fn new(
        data: &Disclosed,
        key: WatchKey,
        today: NaiveDate,
        folder: &Path,
        word: fn(&mut Change, &str) -> Result<()>,
    ) -> Result<Self> {
        let known = data.with_history()?;
        let mut observed = Observed::read(&known.engine)?;
        observed.cells.retain(|cell| cell.day < today);
        let samples = observed.samples();
        let asked = Asked {
            split: None,
            shown_from: data.window.first,
        };
        let mut judgement = Judgement::new(&Subject::sessions(), &samples, &BUILT_IN, asked);
        setup::name_items(&mut judgement.alerts, &known)?;
        for own in runs::measure(&known)? {
            judgement
                .alerts
                .extend(own.judge(&own.samples(today), asked).alerts);
        }
        judgement.alerts.sort_by_key(|alert| alert.raised_on);
        for change in &mut judgement.alerts {
            word(change, data.agent.id())?;
        }
        let mut alerts = Vec::from_iter(judgement.alerts.iter().filter_map(Alert::of));
        for acceptance in CheckState::read(folder)?.accepted(&key) {
            acceptance.apply(&mut alerts);
        }
        let logged: Vec<NaiveDate> = values(&data.engine.table("calendar")?, "calendar_day")?;
        Ok(Self {
            agent: data.agent.id(),
            key,
            is_look_back: logged
                .iter()
                .any(|&day| day < today && !known.window.contains(day)),
            today,
            days: samples.days.clone(),
            days_needed: judgement.days_needed,
            alerts,
            ids: Vec::new(),
        })
    }

    pub fn standing(&self) -> impl Iterator<Item = &Alert> {
        self.alerts.iter().filter(|alert| alert.is_standing())
    }

    /// `accept` are signals, or `all`.
    pub fn save(&mut self, folder: &Path, accept: &[String], now: DateTime<Utc>) -> Result<()> {
        let last_day = self.days.last().copied().unwrap_or(self.today);
        let signals = self.standing().map(|alert| alert.gist.signal.clone());
        let named = signals.filter(|signal| {
            accept
                .iter()
                .any(|wanted| wanted == "all" || wanted == signal)
        });
        let newly = Vec::from_iter(named.map(|signal| Acceptance {
            signal,
            on: last_day,
        }));
        for acceptance in &newly {
            acceptance.apply(&mut self.alerts);
        }
        let key = &self.key.text;
        self.ids = CheckState::update(folder, |state| {
            state.accept(key, newly);
            let watch = state.watches.entry(key.clone()).or_default();
            let ids = watch.identify(&self.alerts, last_day);
            if !self.is_look_back {
                watch.set_current(&ids, &self.alerts);
                (watch.checked_at, watch.days_needed) = (now, self.days_needed);
                (watch.agent, watch.is_own) = (Some(self.agent.into()), self.key.is_own);
            }
            state.share_what_was_told(key);
            ids
        })?;
        Ok(())
    }
}
