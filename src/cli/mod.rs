//! The command line: flags, environment, clock and terminal. One file per command.

mod archive;
mod canary;
mod delivery;
mod demo;
mod dev;
mod evaluate;
mod export;
mod flags;
mod history;
mod hits;
mod output;
mod places;
mod progress;
mod report;
mod skills;
mod sql;
mod synthetics;
mod tables;
mod usage;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use output::Outcome;

/// Has it got worse, since when, and how sure is that?
#[derive(Parser)]
#[command(name = "coalmine", version, max_term_width = 100)]
#[command(after_help = "\
Examples:
  coalmine demo                    See a report, with no logs needed
  coalmine report                  Has Claude Code drifted on your own work?
  coalmine canary URL              Did that deploy make the site worse?

Exit codes: 0 nothing to act on, 1 a finding, 2 could not do the job.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Has the model drifted? A report from Claude Code's session logs
    Report(report::Args),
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
    #[command(subcommand, hide = true)]
    Dev(dev::Command),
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
        Command::Report(args) => report::run(args),
        Command::Usage(args) => usage::run(args),
        Command::Hits(args) => hits::run(args),
        Command::Demo(args) => demo::run(args),
        Command::Archive(args) => archive::run(args),
        Command::Export(args) => export::run(args),
        Command::Sql(args) => sql::run(args),
        Command::History(args) => history::run(args),
        Command::Skills(args) => skills::run(args),
        Command::Dev(args) => dev::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "coalmine", &mut script);
            output::print(script).map(|()| Outcome::Clear)
        }
        Command::Canary(args) => canary::run(args),
        Command::Synthetics(args) => synthetics::run(args),
    }
}
