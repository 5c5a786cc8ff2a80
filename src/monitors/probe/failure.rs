//! Why a probe failed.

use std::error::Error;
use std::fmt;
use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Dns,
    Refused,
    /// Unreachable, reset, or closed before a response.
    Connection,
    Tls,
    Timeout,
    Status,
    Body,
    /// A right answer that came later than was asked for.
    Slow,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Dns => "dns",
            Self::Refused => "refused",
            Self::Connection => "connection",
            Self::Tls => "tls",
            Self::Timeout => "timeout",
            Self::Status => "status",
            Self::Body => "body",
            Self::Slow => "slow",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
}

impl Failure {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }

    pub(super) fn timeout(what: &str, limit: Duration) -> Self {
        let limit = humantime::format_duration(limit);
        Self::new(Kind::Timeout, format!("{what} within {limit}"))
    }

    /// Sorts an error from before the response's headers. The message may still hold a secret.
    pub(super) fn of_request(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let detail = root_cause(&error);
        if error.is_dns() {
            Self::new(Kind::Dns, detail)
        } else if has_io_kind(&error, io::ErrorKind::ConnectionRefused) {
            Self::new(Kind::Refused, "the connection was refused")
        } else if causes(&error)
            .iter()
            .any(|cause| cause.is::<rustls::Error>())
        {
            Self::new(Kind::Tls, detail)
        } else if error.is_timeout() {
            Self::new(Kind::Timeout, detail)
        } else {
            Self::new(Kind::Connection, detail)
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.kind.name(), self.message)
    }
}

pub(super) fn has_io_kind(error: &(dyn Error + 'static), kind: io::ErrorKind) -> bool {
    let mut errors = causes(error)
        .into_iter()
        .filter_map(|cause| cause.downcast_ref::<io::Error>());
    errors.any(|error| error.kind() == kind)
}

pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error)
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> Vec<&'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&cause| {
        // An io::Error's `source` skips the error that it wraps, which is where rustls puts its own.
        match cause
            .downcast_ref::<io::Error>()
            .and_then(io::Error::get_ref)
        {
            Some(wrapped) => Some(wrapped as &(dyn Error + 'static)),
            None => cause.source(),
        }
    })
    .collect()
}
