//! The alert state machine. It has no clock and does no I/O: anomalies in, states out.

use std::collections::BTreeMap;

use super::anomaly::AnomalyState::{Active, Alert, Clear, Flag};
use super::anomaly::{Anomaly, AnomalyKey, Status, score};

#[derive(Default)]
pub struct Alerts {
    immediate: bool,
    open: BTreeMap<AnomalyKey, Anomaly>,
    previous: Status,
    /// The better of the last two statuses, which is the worst that more than one cycle vouches for.
    held: Status,
    /// The status that the standing alerts have told of.
    announced: Option<Status>,
}

impl Alerts {
    /// With `immediate`, one sighting is enough.
    pub fn new(immediate: bool) -> Self {
        Self {
            immediate,
            ..Self::default()
        }
    }

    /// Gives one cycle's anomalies their states, and adds those that it no longer saw.
    pub fn advance(&mut self, mut anomalies: Vec<Anomaly>) -> Vec<Anomaly> {
        let status = Status::of(score(&anomalies));
        let previous = if self.immediate {
            status
        } else {
            self.previous
        };
        (self.previous, self.held) = (status, status.min(previous));

        let status_alert = self.open.remove(&AnomalyKey::StatusWorse);
        self.set_states(&mut anomalies);
        let alerting = anomalies.iter().any(|anomaly| anomaly.state == Alert);
        let standing = anomalies.iter().any(Anomaly::stands);

        // An improvement has to hold as well, or one better cycle would earn a repeat of the alert.
        let told = self.announced.map(|told| told.min(status.max(previous)));
        let worse = match told {
            Some(told) if standing || status_alert.is_some() => self.held > told,
            _ => self.held == Status::Broken,
        };
        self.announced = told.max((alerting || worse).then_some(self.held));
        let (state, status_alert) = match status {
            _ if worse && !alerting => (Alert, Some(AnomalyKey::StatusWorse.costs(0, self.held))),
            Status::Healthy => (Clear, status_alert),
            _ => (Active, status_alert),
        };
        anomalies.extend(status_alert.map(|alert| Anomaly { state, ..alert }));

        for anomaly in anomalies.iter().filter(|anomaly| anomaly.state != Clear) {
            self.open.insert(anomaly.key.clone(), anomaly.clone());
        }
        if self.confirmed_status().is_none() {
            self.announced = None;
        }
        anomalies
    }

    fn set_states(&mut self, anomalies: &mut Vec<Anomaly>) {
        let mut before = std::mem::take(&mut self.open);
        for anomaly in anomalies.iter_mut() {
            anomaly.state = match before.remove(&anomaly.key) {
                Some(earlier) if earlier.stands() => Active,
                None if !self.immediate => Flag,
                _ => Alert,
            };
        }
        // A failed page hides its other faults. They have not been seen to recover.
        let is_hidden = anomalies
            .iter()
            .any(|anomaly| anomaly.key == AnomalyKey::PageFailed);
        for mut gone in before.into_values() {
            if !is_hidden || gone.stands() {
                (gone.state, gone.deduction) = (if is_hidden { Active } else { Clear }, 0);
                anomalies.push(gone);
            }
        }
    }

    /// Whether the next cycle could raise one.
    pub fn may_alert(&self) -> bool {
        self.immediate || !self.open.is_empty()
    }

    pub fn stands(&self, key: &AnomalyKey) -> bool {
        self.open.get(key).is_some_and(Anomaly::stands)
    }

    /// With an alert standing, the status that more than one cycle vouches for.
    pub fn confirmed_status(&self) -> Option<Status> {
        self.open.values().any(Anomaly::stands).then_some(self.held)
    }
}

#[cfg(test)]
mod tests;
