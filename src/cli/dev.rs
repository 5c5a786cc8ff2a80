//! `coalmine dev`: tools for working on coalmine itself. They are hidden, and may change.

use std::path::PathBuf;

use anyhow::Result;

use super::flags::{LogArgs, Span};
use super::output::{self, Outcome};
use super::{demo, evaluate};
use crate::evaluate::person::{self, Person};
use crate::load::{self, Detail, cycles};
use crate::report::{drift, history};
use crate::simulate::{FIXED_LAST_DAY, Plan, Scenario};
use crate::tables::engine::Engine;
use crate::tables::export::{self, Format};
use crate::tables::queries::QUERIES;
use crate::tables::settings;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Measure the detector on histories with a known truth. Exits 1 if a target is missed
    Evaluate(evaluate::Args),
    /// Print the table of each signal's usual noise, as `data/noise.csv` has it
    Noise {
        /// Each folder is one person's logs
        #[arg(required = true)]
        logs: Vec<PathBuf>,
    },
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

pub(super) fn run(command: Command) -> Result<Outcome> {
    match command {
        Command::Evaluate(args) => return evaluate::run(args),
        Command::Noise { logs } => {
            let people = logs
                .iter()
                .map(|logs| Person::read(logs))
                .collect::<Result<Vec<_>>>()?;
            output::print(person::noise_table(people.iter()).to_csv())?;
        }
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
    let request = logs.resolve(Span::ALL, Detail::Copies)?;
    let engine = if let Some(path) = cycle_records {
        let (records, intake, _) = cycles::load(&[path], &request.window, None, &())?;
        let engine =
            Engine::new(records).with([settings::settings(&request.window, request.scope)?]);
        history::analyse(&engine, &request.window, None, intake)?.tables
    } else {
        let dataset = load::load(&request, &())?;
        drift::analyse_with_tables(dataset, drift::Options::default())?.1
    };
    // Those of the other kind of record fail, for want of their inputs.
    QUERIES
        .iter()
        .for_each(|(name, _)| drop(engine.table(name)));
    Ok(engine)
}
