//! `coalmine dev`: tools for working on coalmine itself. They are hidden, and may change.

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use super::demo;
use super::flags::{LogArgs, Span};
use super::output::{self, Outcome};
use crate::evaluate::{self, Measure, Target};
use crate::judge::{probes, sessions};
use crate::load::{self, cycles};
use crate::report::history;
use crate::simulate::{FIXED_LAST_DAY, Plan, Scenario};
use crate::tables::engine::Engine;
use crate::tables::export::{self, Format};
use crate::tables::queries::QUERIES;
use crate::tables::settings;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Measure the detector on histories with a known truth. Exits 1 if a target is missed
    Evaluate(EvaluateArgs),
    /// Write a simulated history, and print its truth
    Simulate {
        #[arg(long)]
        out: PathBuf,
        #[arg(long, default_value = "regression")]
        scenario: Scenario,
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// Multiplies the sessions a day. 1 gives about 100 MB
        #[arg(long, default_value_t = 1.0)]
        scale: f64,
    },
    /// Write every input and result of the queries as Parquet, to check them on another engine
    Tables {
        #[arg(long)]
        out: PathBuf,
        /// Run the probe queries on these cycle records, and not the session queries
        #[arg(long)]
        cycles: Option<PathBuf>,
        #[command(flatten)]
        logs: Box<LogArgs>,
    },
}

#[derive(clap::Args)]
pub(super) struct EvaluateArgs {
    /// Histories a row
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    histories: u32,
    #[arg(long, default_value_t = 1)]
    first_seed: u32,
    /// Only these scenarios [default: all]
    #[arg(long, num_args = 0..)]
    scenario: Option<Vec<Scenario>>,
    /// Add a row for the days of these real logs, shuffled
    #[arg(long)]
    logs: Option<PathBuf>,
    /// Add rows for the days of this real probe, shuffled
    #[arg(long)]
    cycles: Option<PathBuf>,
}

pub(super) fn run(command: Command) -> Result<Outcome> {
    match command {
        Command::Evaluate(args) => return evaluate(args),
        Command::Simulate {
            out,
            scenario,
            seed,
            scale,
        } => {
            let plan = Plan {
                scenario,
                seed,
                last_day: FIXED_LAST_DAY,
                scale,
                is_padded: true,
            };
            output::print_json(&demo::write_history(&out, &plan)?)?;
        }
        Command::Tables { out, cycles, logs } => {
            for (name, frame) in all_tables(cycles, &logs)?.tables() {
                export::write(&out, name, frame, Format::Parquet)?;
            }
        }
    }
    Ok(Outcome::Clear)
}

fn all_tables(cycle_records: Option<PathBuf>, logs: &LogArgs) -> Result<Engine> {
    let request = logs.resolve(Span::ALL)?;
    let engine = if let Some(path) = cycle_records {
        let (records, intake, _) = cycles::load(&[path], &request.window, None, &())?;
        let engine = Engine::new([records, settings::settings(&request.window, request.scope)?]);
        probes::scored(&history::analyse(&engine, &request.window, None, intake)?.tables)?
    } else {
        sessions::judge(&load::load(&request, &())?.engine, None, request.scope)?.tables
    };
    // Those of the other kind of record fail, for want of their inputs.
    QUERIES
        .iter()
        .for_each(|(name, _)| drop(engine.table(name)));
    Ok(engine)
}

fn evaluate(args: EvaluateArgs) -> Result<Outcome> {
    let seeds = || (u64::from(args.first_seed)..).take(args.histories as usize);
    let mut outcome = Outcome::Clear;
    let mut print_row = |history: &str, measures: Vec<Measure>| {
        let describe = |measure: &Measure| {
            let share = f64::from(measure.hits) / f64::from(args.histories);
            let is_met = measure.target.is_met(share);
            let missed = if is_met { "" } else { ", MISSED" };
            outcome = if is_met { outcome } else { Outcome::Finding };
            let target = match measure.target {
                Target::AtMost(limit) => format!(" (target ≤ {}%{missed})", limit * 100.0),
                Target::AtLeast(limit) => format!(" (target ≥ {}%{missed})", limit * 100.0),
                Target::None => String::new(),
            };
            format!("{} {:.1}%{target}", measure.name, share * 100.0)
        };
        output::print(format!(
            "| {history} | {} |\n",
            measures.iter().map(describe).collect::<Vec<_>>().join("; ")
        ))
    };
    output::print(format!(
        "| History | Share of {} |\n|---|---|\n",
        args.histories
    ))?;
    for &scenario in args
        .scenario
        .as_deref()
        .unwrap_or(Scenario::value_variants())
    {
        let help = scenario
            .to_possible_value()
            .and_then(|value| value.get_help().map(ToString::to_string));
        print_row(
            &help.unwrap_or_default(),
            evaluate::simulated(scenario, seeds())?,
        )?;
    }
    if let Some(logs) = &args.logs {
        print_row(
            "Real days of sessions, shuffled",
            evaluate::shuffled(logs.clone(), seeds())?,
        )?;
    }
    if let Some(records) = &args.cycles {
        for (history, slowdown) in [
            ("Real days of a probe, shuffled", 1.0),
            ("The same, 50% slower from one day on", 1.5),
        ] {
            print_row(
                history,
                evaluate::probes::shuffled(records.clone(), slowdown, seeds())?,
            )?;
        }
    }
    Ok(outcome)
}
