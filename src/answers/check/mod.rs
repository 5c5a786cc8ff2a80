//! `check`: the alerts of one agent's finished days, what the person has been told of them, and their delivery.

pub mod alert;
pub mod exec;
pub mod judged;
pub mod state;

use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};

use alert::{Acceptance, Alert};
use judged::Judged;
use state::{CheckState, WatchKey};

pub struct Check {
    pub agent: String,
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
    /// `folder` holds the saved state.
    pub fn new(judged: Judged, key: WatchKey, today: NaiveDate, folder: &Path) -> Result<Self> {
        let mut alerts = judged.alerts();
        for acceptance in CheckState::read(folder)?.accepted(&key) {
            acceptance.apply(&mut alerts);
        }
        Ok(Self {
            agent: judged.agent,
            key,
            is_look_back: judged.is_look_back,
            today,
            days: judged.days,
            days_needed: judged.of_sessions.days_needed,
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
                (watch.agent, watch.is_own) = (Some(self.agent.clone()), self.key.is_own);
            }
            state.share_what_was_told(key);
            ids
        })?;
        Ok(())
    }
}
