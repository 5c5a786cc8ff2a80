//! The alert state machine. It has no clock and does no I/O: anomalies in, states out.

use std::collections::BTreeMap;

use serde::Serialize;

use super::score::{Anomaly, Key, Status, score};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum State {
    /// Seen once. Nothing is said yet.
    Flag,
    /// Seen twice running. Said now, and not again.
    Alert,
    Active,
    Clear,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub state: State,
    pub anomaly: Anomaly,
}

pub struct Alerts {
    immediate: bool,
    open: BTreeMap<Key, Step>,
    previous: Status,
    held: Status,
    /// The status that the standing alerts have told of.
    announced: Option<Status>,
}

impl Alerts {
    /// With `immediate`, one sighting is enough.
    pub fn new(immediate: bool) -> Self {
        Self {
            immediate,
            open: BTreeMap::new(),
            previous: Status::Healthy,
            held: Status::Healthy,
            announced: None,
        }
    }

    /// Takes one cycle's anomalies, and gives the state of each and of those that just ended.
    pub fn advance(&mut self, anomalies: &[Anomaly]) -> Vec<Step> {
        let status = Status::of(score(anomalies));
        let previous = if self.immediate {
            status
        } else {
            self.previous
        };
        (self.previous, self.held) = (status, status.min(previous));

        let mut before = std::mem::take(&mut self.open);
        let status_alert = before.remove(&Key::StatusWorse);
        let mut steps = self.advance_anomalies(anomalies, before);
        let alerting = steps.iter().any(|step| step.state == State::Alert);
        let standing = steps.iter().any(Step::stands);

        // An improvement has to hold as well, or one better cycle would earn a repeat of the alert.
        let told = self.announced.map(|told| told.min(status.max(previous)));
        let worse = match told {
            Some(told) if standing || status_alert.is_some() => self.held > told,
            _ => self.held == Status::Broken,
        };
        self.announced = if alerting || worse {
            told.max(Some(self.held))
        } else {
            told
        };
        if worse && !alerting {
            let message = format!("Status is now {}", self.held.name());
            let anomaly = Anomaly {
                key: Key::StatusWorse,
                deduction: 0,
                message,
            };
            steps.push(Step {
                state: State::Alert,
                anomaly,
            });
        } else if let Some(Step { anomaly, .. }) = status_alert {
            let state = if status == Status::Healthy {
                State::Clear
            } else {
                State::Active
            };
            steps.push(Step { state, anomaly });
        }

        let open = steps.iter().filter(|step| step.state != State::Clear);
        self.open = open
            .map(|step| (step.anomaly.key.clone(), step.clone()))
            .collect();
        if self.standing().next().is_none() {
            self.announced = None;
        }
        steps
    }

    fn advance_anomalies(
        &self,
        anomalies: &[Anomaly],
        mut before: BTreeMap<Key, Step>,
    ) -> Vec<Step> {
        let mut steps = Vec::new();
        for anomaly in anomalies {
            let state = match before.remove(&anomaly.key).map(|step| step.state) {
                Some(State::Alert | State::Active) => State::Active,
                None if !self.immediate => State::Flag,
                _ => State::Alert,
            };
            steps.push(Step {
                state,
                anomaly: anomaly.clone(),
            });
        }
        // A failed page hides its other faults. They have not been seen to recover.
        let hidden = anomalies
            .iter()
            .any(|anomaly| anomaly.key == Key::PageFailed);
        for gone in before.into_values() {
            match (hidden, gone.stands()) {
                (true, true) => steps.push(Step {
                    state: State::Active,
                    ..gone
                }),
                (true, false) => {}
                (false, _) => steps.push(Step {
                    state: State::Clear,
                    ..gone
                }),
            }
        }
        steps
    }

    /// Whether the next cycle could raise one.
    pub fn may_alert(&self) -> bool {
        self.immediate || !self.open.is_empty()
    }

    /// What has alerted and not cleared.
    pub fn standing(&self) -> impl Iterator<Item = &Anomaly> {
        self.open
            .values()
            .filter(|step| step.stands())
            .map(|step| &step.anomaly)
    }

    /// The better of the last two statuses: the worst that more than one cycle vouches for.
    pub fn held(&self) -> Status {
        self.held
    }
}

impl Step {
    fn stands(&self) -> bool {
        matches!(self.state, State::Alert | State::Active)
    }
}

#[cfg(test)]
mod tests;
