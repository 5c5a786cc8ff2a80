//! The command line: flags, environment, clock and terminal. One file per command.

mod canary;
mod output;
mod synthetics;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Has it got worse, since when, and how sure is that?
#[derive(Parser)]
#[command(name = "coalmine", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Watch a deployment against its baseline
    Canary(canary::Args),
    /// Scheduled probes for a repository
    Synthetics(synthetics::Args),
}

/// How a command that did its job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    /// Exit 0: nothing to act on.
    Clear,
    /// Exit 1: a regression, a failed probe or a standing alert.
    Finding,
}

/// Runs the command line with this process's arguments.
pub fn run() -> ExitCode {
    match dispatch(Cli::parse().command) {
        Ok(Outcome::Clear) => ExitCode::SUCCESS,
        Ok(Outcome::Finding) => ExitCode::from(1),
        Err(error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::from(2)
        }
    }
}

fn dispatch(command: Command) -> Result<Outcome> {
    match command {
        Command::Canary(args) => canary::run(args),
        Command::Synthetics(args) => synthetics::run(args),
    }
}
