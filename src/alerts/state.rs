//! The saved state of `check`. It is replaced whole, so a reader needs no lock.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use super::alert::{Acceptance, Alert};
use crate::{files, versioned};

const VERSION: u32 = 1;
const FILE: &str = "state.json";
/// The key of the default agent's own logs, with no path or filter.
pub(crate) const OWN: &str = "own";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct CheckState {
    schema_version: u32,
    /// One for each set of paths and filters that has been checked.
    pub watches: BTreeMap<String, WatchState>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct WatchState {
    /// The start of 1970 if there were only looks back.
    pub checked_at: DateTime<Utc>,
    pub agent: Option<String>,
    /// It is of the person's own logs, with no path or filter.
    #[serde(default)]
    pub is_own: bool,
    pub days_needed: usize,
    pub accepted: Vec<Acceptance>,
    /// Every alert that a run has seen. None is removed, so its place is its id.
    pub known: Vec<Known>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Known {
    #[serde(flatten)]
    pub alert: Alert,
    /// The last day that it is known to have stood on.
    seen_until: NaiveDate,
    /// The latest run that was no look back found it too.
    pub is_current: bool,
    pub is_shown: bool,
    pub is_alert_sent: bool,
    pub is_recovery_sent: bool,
}

impl Known {
    pub(crate) fn is_standing(&self) -> bool {
        self.is_current && self.alert.is_standing()
    }
}

impl WatchState {
    /// Gives the id of each alert. It is one that was seen before if their days overlap, since a
    /// moved window or a late log can shift its dates.
    pub(crate) fn identify(&mut self, alerts: &[Alert], last_day: NaiveDate) -> Vec<usize> {
        let mut ids = Vec::new();
        for alert in alerts {
            let (gist, seen_until) = (&alert.gist, alert.cleared_on.unwrap_or(last_day));
            let is_same = |(id, known): &(usize, &Known)| {
                let old = &known.alert.gist;
                !ids.contains(id)
                    && (&old.signal, &old.part) == (&gist.signal, &gist.part)
                    && old
                        .member
                        .as_ref()
                        .is_none_or(|member| Some(member) == gist.member.as_ref())
                    && old.since <= seen_until
                    && gist.since <= known.seen_until
            };
            let same = self.known.iter().enumerate().filter(is_same);
            let nearest = same.min_by_key(|(_, known)| (known.alert.gist.since - gist.since).abs());
            let id = nearest.map_or(self.known.len(), |(id, _)| id);
            if id == self.known.len() {
                self.known.push(Known {
                    alert: alert.clone(),
                    seen_until,
                    is_current: false,
                    is_shown: false,
                    is_alert_sent: false,
                    is_recovery_sent: false,
                });
            }
            self.known[id].seen_until = seen_until.max(self.known[id].seen_until);
            ids.push(id);
        }
        ids
    }

    /// Makes these the alerts that the status line and the notice speak of.
    pub(crate) fn set_current(&mut self, ids: &[usize], alerts: &[Alert]) {
        self.known
            .iter_mut()
            .for_each(|known| known.is_current = false);
        for (&id, alert) in ids.iter().zip(alerts) {
            (self.known[id].alert, self.known[id].is_current) = (alert.clone(), true);
        }
    }
}

impl CheckState {
    /// Empty if there is none yet.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        if path.exists() {
            versioned::read(&path, VERSION)
        } else {
            Ok(Self::default())
        }
    }

    /// The keys of the watches that a status line speaks of: the person's own, or else the latest run's.
    pub(crate) fn main_keys(&self) -> Vec<String> {
        let checked = || {
            self.watches
                .iter()
                .filter(|(_, watch)| watch.checked_at > DateTime::UNIX_EPOCH)
        };
        let rank = |key: &str, watch: &WatchState| {
            let is_own = key == OWN || watch.is_own;
            (is_own, (!is_own).then_some(watch.checked_at))
        };
        let best = checked().map(|(key, watch)| rank(key, watch)).max();
        checked()
            .filter(|(key, watch)| Some(rank(key, watch)) == best)
            .map(|(key, _)| key.clone())
            .collect()
    }

    /// Reads it, changes it and saves it, with no other run in between. The lock is held for no longer.
    pub(crate) fn update<T>(folder: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let _lock = lock(folder, "lock")?;
        let mut state = Self::read(folder)?;
        let outcome = change(&mut state);
        state.schema_version = VERSION;
        files::write(
            &folder.join(FILE),
            serde_json::to_string_pretty(&state)? + "\n",
        )?;
        Ok(outcome)
    }
}

/// Waits for the lock of this name, which ends with the file.
pub(super) fn lock(folder: &Path, name: &str) -> Result<File> {
    let path = folder.join(name);
    let claim = || {
        fs::create_dir_all(folder)?;
        // Windows cannot lock a file that is open only for appending.
        let file = File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(&path)?;
        file.lock().map(|()| file)
    };
    claim().with_context(|| {
        format!(
            "cannot lock {}. Give --state a folder that can be written",
            path.display()
        )
    })
}
