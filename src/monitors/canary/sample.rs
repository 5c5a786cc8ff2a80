//! What one visit to a page found.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::content::{Fault, Shown};
use crate::monitors::probe::assets::{AssetState, Assets, Fetched};
use crate::monitors::probe::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Http,
    Browser,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "HTTP",
            Self::Browser => "browser",
        }
    }
}

/// One request or page load, with secrets already removed.
#[derive(Clone, Debug, Default)]
pub struct PageSample {
    pub http_status: Option<u16>,
    pub failure: Option<Failure>,
    pub page: Option<String>,
    pub media_type: Option<String>,
    pub body_bytes: Option<u64>,
    pub certificate_expires: Option<DateTime<Utc>>,
    pub response_ms: Option<f64>,
    pub first_byte_ms: Option<f64>,
    pub dom_ready_ms: Option<f64>,
    pub console_errors: Vec<String>,
    pub failed_requests: Vec<FailedRequest>,
    pub shown: Option<Shown>,
    pub fault: Option<Fault>,
    pub has_lost_text: bool,
    pub is_same_page: bool,
    /// Why it does not work, whatever the baseline did.
    pub plain_fault: Option<Fault>,
    /// In HTTP mode, the scripts and stylesheets that are still to be fetched.
    pub unfetched: Assets,
    pub sound_assets: Vec<String>,
    pub empty_assets: Vec<String>,
    /// It met a rate limit, and so says nothing about the page.
    pub is_throttled: bool,
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FailedRequest {
    pub url: String,
    pub reason: String,
    /// It is one of the page's scripts or stylesheets.
    #[serde(skip)]
    pub is_asset: bool,
    #[serde(skip)]
    pub is_prefetch: bool,
}

impl PageSample {
    pub fn add_assets(&mut self, fetched: Fetched) {
        for (url, state) in fetched {
            match state {
                AssetState::Sound => self.sound_assets.push(url),
                AssetState::Empty => self.empty_assets.push(url),
                AssetState::Broken(reason) => self.failed_requests.push(FailedRequest {
                    url,
                    reason,
                    is_asset: true,
                    is_prefetch: false,
                }),
            }
        }
    }

    pub fn is_failing(&self, usual_status: Option<u16>) -> bool {
        is_failing(self.failure.as_ref(), self.http_status, usual_status)
    }

    pub fn is_unseen(&self) -> bool {
        matches!(self.fault, Some(Fault::Unseen(_)))
    }

    pub fn is_shell(&self) -> bool {
        self.shown.as_ref().is_some_and(Shown::is_shell)
    }

    /// Failing, or no use to a visitor though its status is good.
    pub fn is_bad(&self, usual_status: Option<u16>) -> bool {
        self.is_failing(usual_status) || self.fault.as_ref().is_some_and(Fault::is_failure)
    }

    /// Why it is bad, if it is.
    pub fn problem(&self, usual_status: Option<u16>) -> Option<String> {
        match &self.fault {
            _ if self.is_failing(usual_status) => Some(outcome(&self.failure, self.http_status)),
            fault => fault
                .as_ref()
                .filter(|fault| fault.is_failure())
                .map(Fault::describe),
        }
    }
}

/// "HTTP 200", or why there was no response.
pub fn outcome(failure: &Option<Failure>, status: Option<u16>) -> String {
    match (failure, status) {
        (Some(failure), _) => failure.to_string(),
        (None, Some(status)) => format!("HTTP {status}"),
        (None, None) => "no response".to_owned(),
    }
}

/// No whole response, or a 4xx or 5xx other than the usual status.
pub fn is_failing(failure: Option<&Failure>, status: Option<u16>, usual: Option<u16>) -> bool {
    failure.is_some() || (status >= Some(400) && status != usual)
}
