//! Why a probe failed.

use std::error::Error;
use std::fmt;
use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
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

impl FailureKind {
    pub fn because(self, message: impl Into<String>) -> Failure {
        let message = message.into();
        Failure {
            kind: self,
            message,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

impl Failure {
    pub fn timeout(what: &str, limit: Duration) -> Self {
        let limit = humantime::format_duration(limit);
        FailureKind::Timeout.because(format!("{what} within {limit}"))
    }

    /// Sorts an error from before the response's headers. The message may still hold a secret.
    pub fn of_request(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let kind = if error.is_dns() {
            FailureKind::Dns
        } else if has_io_kind(&error, io::ErrorKind::ConnectionRefused) {
            return FailureKind::Refused.because("the connection was refused");
        } else if causes(&error).any(|cause| cause.is::<rustls::Error>()) {
            FailureKind::Tls
        } else if error.is_timeout() {
            FailureKind::Timeout
        } else {
            FailureKind::Connection
        };
        kind.because(root_cause(&error))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.kind.serialize(&mut *out)?;
        write!(out, ": {}", self.message)
    }
}

type Cause = dyn Error + 'static;

pub fn has_io_kind(error: &Cause, kind: io::ErrorKind) -> bool {
    causes(error).any(|cause| cause.downcast_ref().map(io::Error::kind) == Some(kind))
}

pub fn root_cause(error: &Cause) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

fn causes(error: &Cause) -> impl Iterator<Item = &Cause> {
    std::iter::successors(Some(error), |&cause| {
        // An io::Error's `source` skips the error that it wraps, which is where rustls puts its own.
        let wrapped = cause.downcast_ref().and_then(io::Error::get_ref);
        wrapped.map(|wrapped| wrapped as &Cause).or(cause.source())
    })
}
