//! Results go to stdout, and everything else to stderr.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::base::escape;
use crate::render;

/// How a command that did its job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    /// Exit 0: nothing to act on.
    Clear,
    /// Exit 1: a regression, a failed probe or a standing alert.
    Finding,
}

/// Prints `text` as it is. A reader that has gone away, such as `head`, is not an error.
pub(super) fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

pub(super) fn print_json(document: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(document)? + "\n")
}

/// As JSON, or through the template of this name.
pub(super) fn print_answer(answer: &impl Serialize, is_json: bool, template: &str) -> Result<()> {
    match is_json {
        true => print_json(answer),
        false => print(render::text(template, answer)?),
    }
}

/// Always one line, since a warning often quotes a log.
pub(super) fn warn(message: impl Display) {
    note(escape::terminal(&format!("warning: {message}")));
}

/// Prints to stderr, with terminal escapes disarmed.
pub(super) fn note(message: impl Display) {
    for line in message.to_string().lines() {
        // With stderr gone there is nowhere left to complain.
        let _ = writeln!(io::stderr(), "{}", escape::terminal(line));
    }
}

pub(super) fn use_colour() -> bool {
    io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
