//! The saved state of `check`. It is replaced whole, so a reader needs no lock.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use chrono::{DateTime, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use crate::judge::watch::{Acceptance, Alert, Watched};
use crate::{files, versioned};

const VERSION: u32 = 1;
const FILE: &str = "state.json";
/// The key of the person's own logs, with no path or filter.
pub(crate) const OWN: &str = "own";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct State {
    schema_version: u32,
    /// One for each set of paths and filters that has been checked.
    pub watches: BTreeMap<String, Watch>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Watch {
    pub checked_at: DateTime<Utc>,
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
    /// The latest run found it too.
    pub is_current: bool,
    pub is_shown: bool,
    pub is_alert_sent: bool,
    pub is_recovery_sent: bool,
}

impl Known {
    pub(crate) fn is_standing(&self) -> bool {
        self.is_current && self.alert.cleared_on.is_none()
    }
}

impl Watch {
    /// An alert is one that was seen before if their days overlap, since a moved window or a late
    /// log can shift its dates.
    pub(crate) fn record(&mut self, watched: &Watched, now: DateTime<Utc>) {
        (self.checked_at, self.days_needed) = (now, watched.days_needed);
        self.known
            .iter_mut()
            .for_each(|known| known.is_current = false);
        for alert in &watched.alerts {
            let seen_until = alert
                .cleared_on
                .or(watched.days.last().copied())
                .unwrap_or(alert.raised_on);
            let is_same = |known: &&mut Known| {
                let old = &known.alert;
                !known.is_current
                    && (&old.signal, &old.part) == (&alert.signal, &alert.part)
                    && old.since <= seen_until
                    && alert.since <= known.seen_until
            };
            if let Some(known) = self.known.iter_mut().find(is_same) {
                (known.alert, known.seen_until, known.is_current) =
                    (alert.clone(), seen_until.max(known.seen_until), true);
            } else {
                self.known.push(Known {
                    alert: alert.clone(),
                    seen_until,
                    is_current: true,
                    is_shown: false,
                    is_alert_sent: false,
                    is_recovery_sent: false,
                });
            }
        }
    }
}

impl State {
    /// Empty if there is none yet.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        if path.exists() {
            versioned::read(&path, VERSION)
        } else {
            Ok(Self::default())
        }
    }

    /// The key of the watch that a status line speaks of: the person's own, or else the latest.
    pub(crate) fn main_key(&self) -> Option<String> {
        let main = self
            .watches
            .iter()
            .max_by_key(|(key, watch)| (*key == OWN, watch.checked_at));
        main.map(|(key, _)| key.clone())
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
