//! The command line: flags, environment, clock and terminal. One file per command.

mod archive;
mod canary;
mod check;
mod compare;
mod cost;
mod crowd;
mod delivery;
mod demo;
mod export;
mod flags;
mod history;
mod hits;
mod install;
mod limits;
mod output;
mod places;
mod progress;
mod question;
mod report;
mod sessions;
mod setup;
mod share;
mod skills;
mod sql;
mod status;
mod synthetics;
mod tables;
mod usage;

use std::panic::resume_unwind;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};

use crate::base::threads::STACK_BYTES;
use output::Outcome;

/// Has it got worse, since when, and how sure is that?
#[derive(Parser)]
#[command(name = "coalmine", version, max_term_width = 100)]
#[command(after_help = "\
Examples:
  coalmine demo                    See a report, with no logs needed
  coalmine report                  Has your coding agent drifted on your own work?
  coalmine canary URL              Did that deploy make the site worse?

Exit codes: 0 nothing to act on, 1 a finding, 2 could not do the job.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Has the model drifted? A report from a coding agent's session logs
    Report(report::Args),
    /// Is it worse right now? A test that is made to be run every day
    Check(check::Args),
    /// Why spending changed, and where it goes
    Cost(cost::Args),
    /// What a session loads, against what is used
    Setup(setup::Args),
    /// Did my limit shrink, or am I using more? With what used each window
    Limits(limits::Args),
    /// Two models, CLI versions or effort levels on the same work, or the weeks around a date
    Compare(compare::Args),
    /// Sessions ranked by cost or by a signal, or the course of one
    Sessions(sessions::Args),
    /// Write your daily counts as a small file that you can post
    Share(share::Args),
    /// Is it just me? The changes that many people's files, or a team's archives, have in common
    Crowd(crowd::Args),
    /// A few words on the last check, for a status line
    #[command(
        after_help = "Example:\n  in=$(cat); echo \"$(printf %s \"$in\" | my-status-line) $(printf %s \"$in\" | coalmine statusline)\""
    )]
    Statusline(status::Args),
    /// Print any alert that has not been shown yet, as a hook's JSON
    #[command(after_help = "Example:\n  coalmine notice")]
    Notice(status::Args),
    /// Tokens and cost
    Usage(usage::Args),
    /// List the file and line of each phrase that a report counts
    Hits(hits::Args),
    /// Write a simulated history and report on it
    Demo(demo::Args),
    /// Bring the archive up to date and say what it holds
    Archive(archive::Args),
    /// Write tables for notebooks
    Export(export::Args),
    /// Run a query over the same tables
    Sql(sql::Args),
    /// Watch a deployment against its baseline
    Canary(canary::Args),
    /// Scheduled probes for a repository
    Synthetics(synthetics::Args),
    /// Has the site drifted? A report from canary and synthetics records
    History(history::Args),
    /// Install the Agent Skills
    #[command(subcommand)]
    Skills(skills::Command),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(coalmine completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// Runs the command line with this process's arguments.
pub fn run() -> ExitCode {
    // The main thread of Windows has too small a stack for Polars.
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES);
    let worker = worker
        .spawn(|| dispatch(Cli::parse().command))
        .context("cannot start a thread");
    match worker.and_then(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic))) {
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
        Command::Report(args) => report::run(args),
        Command::Check(args) => check::run(args),
        Command::Cost(args) => cost::run(args),
        Command::Setup(args) => setup::run(args),
        Command::Limits(args) => limits::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Sessions(args) => sessions::run(args),
        Command::Share(args) => share::run(args),
        Command::Crowd(args) => crowd::run(args),
        Command::Statusline(args) => status::line(args),
        Command::Notice(args) => status::notice(args),
        Command::Usage(args) => usage::run(args),
        Command::Hits(args) => hits::run(args),
        Command::Demo(args) => demo::run(args),
        Command::Archive(args) => archive::run(args),
        Command::Export(args) => export::run(args),
        Command::Sql(args) => sql::run(args),
        Command::History(args) => history::run(args),
        Command::Skills(args) => skills::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "coalmine", &mut script);
            output::print(script).map(|()| Outcome::Clear)
        }
        Command::Canary(args) => canary::run(args),
        Command::Synthetics(args) => synthetics::run(args),
    }
}
