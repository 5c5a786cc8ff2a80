//! The saved state of `check`. It is replaced whole, so a reader needs no lock.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::answers::check::alert::{Acceptance, Alert, Gist};
use crate::base::files;
use crate::base::keys;
use crate::base::versioned;
use crate::logs::agents;
use crate::store::load::Filter;

const VERSION: u32 = 1;
const FILE: &str = "state.json";
/// In a key, what follows this stands for the flags with which the same logs are measured otherwise.
const WITH_FLAGS: char = '+';
/// A check of this age is too old to go by. It is longer than a weekend.
pub const STALE_DAYS: i64 = 3;

/// The same for the same logs, filters and flags, whatever the dates.
pub struct WatchKey {
    pub text: String,
    /// It is of the person's own logs, with no path or filter.
    pub is_own: bool,
}

impl WatchKey {
    /// `flags` are those that measure the same logs in another way.
    pub fn new(paths: &[PathBuf], filter: &Filter, agent: &str, flags: Option<&str>) -> Self {
        let whole = paths
            .iter()
            .map(|path| path.canonicalize().unwrap_or(path.clone()));
        let whole = Vec::from_iter(whole.map(|path| path.to_string_lossy().into_owned()));
        let logs = keys::key(&json!([whole, filter.project, filter.model, agent]).to_string());
        let flags = flags.map(|flags| format!("{WITH_FLAGS}{:016x}", keys::key(flags)));
        Self {
            text: format!("{logs:016x}{}", flags.unwrap_or_default()),
            is_own: paths.is_empty() && filter.project.is_none() && filter.model.is_none(),
        }
    }
}

/// The key of the ordinary check of the same logs.
fn ordinary(key: &str) -> &str {
    key.split(WITH_FLAGS).next().unwrap_or(key)
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CheckState {
    schema_version: u32,
    /// One for each set of paths, filters and flags that has been checked.
    pub watches: BTreeMap<String, WatchState>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct WatchState {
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
pub struct Known {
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
    pub fn is_standing(&self) -> bool {
        self.is_current && self.alert.is_standing()
    }

    /// Whether their days overlap. A moved window, a late log or a flag can shift an alert's dates.
    fn may_be(&self, gist: &Gist, seen_until: NaiveDate) -> bool {
        let own = &self.alert.gist;
        (&own.signal, &own.part) == (&gist.signal, &gist.part)
            && own
                .member
                .as_ref()
                .is_none_or(|member| Some(member) == gist.member.as_ref())
            && own.since <= seen_until
            && gist.since <= self.seen_until
    }
}

impl WatchState {
    /// Gives the id of each alert, which is a new one unless it was seen before.
    pub fn identify(&mut self, alerts: &[Alert], last_day: NaiveDate) -> Vec<usize> {
        let mut ids = Vec::new();
        for alert in alerts {
            let (gist, seen_until) = (&alert.gist, alert.cleared_on.unwrap_or(last_day));
            let is_same =
                |(id, known): &(usize, &Known)| !ids.contains(id) && known.may_be(gist, seen_until);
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
    pub fn set_current(&mut self, ids: &[usize], alerts: &[Alert]) {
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
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let stored = path.exists().then(|| versioned::read(&path, VERSION));
        let mut state: Self = stored.transpose()?.unwrap_or_default();
        // Earlier releases stored the default agent's own logs under a word.
        let own = WatchKey::new(&[], &Filter::default(), agents::DEFAULT.id(), None).text;
        for (key, mut watch) in std::mem::take(&mut state.watches) {
            watch.is_own |= key == "own";
            state.watches.insert(key.replacen("own", &own, 1), watch);
        }
        Ok(state)
    }

    pub fn accepted(&self, key: &WatchKey) -> &[Acceptance] {
        let watch = self.watches.get(ordinary(&key.text));
        watch.map_or(&[], |watch| &watch.accepted)
    }

    /// A level that is accepted is so under any flags.
    pub fn accept(&mut self, key: &str, newly: Vec<Acceptance>) {
        let watches = self
            .watches
            .iter_mut()
            .filter(|(other, _)| ordinary(other) == ordinary(key));
        let known = watches.flat_map(|(_, watch)| &mut watch.known);
        for known in known.filter(|known| known.is_standing()) {
            let alert = std::slice::from_mut(&mut known.alert);
            newly.iter().for_each(|acceptance| acceptance.apply(alert));
        }
        let usual = self.watches.entry(ordinary(key).into()).or_default();
        usual.accepted.extend(newly);
    }

    /// Marks as told each of a watch's alerts that a check of the same logs with other flags has told.
    pub fn share_what_was_told(&mut self, key: &str) {
        let Some(mut own) = self.watches.remove(key) else {
            return;
        };
        let others = self
            .watches
            .iter()
            .filter(|(other, _)| ordinary(other) == ordinary(key));
        for told in others.flat_map(|(_, watch)| &watch.known) {
            let since = told.alert.gist.since;
            let same = own.known.iter_mut();
            let same = same.filter(|known| known.may_be(&told.alert.gist, told.seen_until));
            if let Some(known) = same.min_by_key(|known| (known.alert.gist.since - since).abs()) {
                known.is_shown |= told.is_shown;
                known.is_alert_sent |= told.is_alert_sent;
                known.is_recovery_sent |= told.is_recovery_sent && !known.is_standing();
            }
        }
        self.watches.insert(key.into(), own);
    }

    /// The keys of the watches that a status line speaks of: the person's own, or else the latest
    /// run's. One with flags takes the place of the ordinary one only when that is stale.
    pub fn main_keys(&self) -> Vec<String> {
        let precedence = |key: &str, watch: &WatchState| {
            let lead = TimeDelta::days(STALE_DAYS * i64::from(key == ordinary(key)));
            watch.checked_at - DateTime::UNIX_EPOCH + lead
        };
        let checked = || {
            self.watches.iter().filter(|(key, watch)| {
                let mut rivals = self
                    .watches
                    .iter()
                    .filter(|(other, _)| ordinary(other) == ordinary(key));
                watch.checked_at > DateTime::UNIX_EPOCH
                    && rivals
                        .all(|(other, rival)| precedence(other, rival) <= precedence(key, watch))
            })
        };
        let rank = |watch: &WatchState| (watch.is_own, (!watch.is_own).then_some(watch.checked_at));
        let best = checked().map(|(_, watch)| rank(watch)).max();
        let main = checked().filter(|(_, watch)| Some(rank(watch)) == best);
        main.map(|(key, _)| key.clone()).collect()
    }

    /// Reads it, changes it and saves it, with no other run in between. The lock is held for no longer.
    pub fn update<T>(folder: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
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
pub fn lock(folder: &Path, name: &str) -> Result<File> {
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
