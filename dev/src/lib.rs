//! Tools for working on coalmine itself. They are not installed: run them with `cargo dev`.

#[cfg(test)]
mod canary;
mod evaluate;
mod rates;
pub mod stages;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use coalmine::internals::answers::disclosure::Disclosed;
use coalmine::internals::answers::{history, report};
use coalmine::internals::logs::simulate::{self, FIXED_LAST_DAY, Scenario, Simulation};
use coalmine::internals::store::load::{self, Detail, Request, cycles};
use coalmine::internals::store::tables::engine::Engine;
use coalmine::internals::store::tables::export::{self, FileFormat};
use coalmine::internals::store::tables::queries::QUERIES;
use coalmine::internals::store::tables::settings;

use evaluate::account;
use evaluate::person::{self, Person};

#[derive(clap::Parser)]
#[command(name = "cargo dev")]
pub enum Command {
    /// Measure the detector on histories with a known truth. Exits 1 if a target is missed
    Evaluate(rates::Args),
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
    /// Write the Codex logs of a simulated account, and print the day of its event
    Account {
        #[arg(long)]
        out: PathBuf,
        event: account::Event,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
    /// Write every input and result of the queries as Parquet, to check them on another engine
    Tables {
        #[arg(long)]
        out: PathBuf,
        /// The path holds cycle records, so run the probe queries and not the session queries
        #[arg(long)]
        cycles: bool,
        path: PathBuf,
    },
}

/// Returns whether every target was met.
pub fn run(command: Command, printed: &mut dyn Write) -> Result<bool> {
    match command {
        Command::Evaluate(args) => return rates::run(args, printed),
        Command::Noise { logs } => {
            let people = logs
                .iter()
                .map(|logs| Person::read(logs))
                .collect::<Result<Vec<_>>>()?;
            write!(printed, "{}", person::noise_csv(&people)?)?;
        }
        Command::Simulate {
            out,
            scenario,
            seed,
            scale,
        } => {
            let plan = Simulation {
                scenario,
                seed,
                last_day: FIXED_LAST_DAY,
                scale,
                is_padded: true,
            };
            serde_json::to_writer_pretty(printed, &simulate::replace(&out, &plan)?)?;
        }
        Command::Account { out, event, seed } => {
            writeln!(printed, "{}", account::simulate(&out, event, seed)?)?
        }
        Command::Tables { out, cycles, path } => {
            for (name, frame) in all_tables(&path, cycles)?.tables() {
                export::write(&out, name, frame, FileFormat::Parquet)?;
            }
        }
    }
    Ok(true)
}

fn all_tables(path: &Path, holds_cycles: bool) -> Result<Engine> {
    let request = Request {
        detail: Detail::Copies,
        ..Request::of_paths(vec![path.to_owned()])
    };
    let engine = if holds_cycles {
        let (records, intake, _) = cycles::load(&[path.to_owned()], &request.window, None, &())?;
        let engine =
            Engine::new(records).with([settings::settings(&request.window, request.scope)?]);
        history::analyse(&engine, &request.window, None, intake)?.tables
    } else {
        let dataset = load::load(&request, &())?;
        // An answer shortens projects' names, and these must be the queries' own results.
        let as_queried = dataset.engine.clone();
        let mut data = Disclosed::new(dataset, false)?;
        data.dataset.engine = as_queried;
        report::analyse(data, &Default::default())?.review.tables
    };
    // Those of the other kind of record fail, for want of their inputs.
    QUERIES
        .iter()
        .for_each(|(name, _)| drop(engine.table(name)));
    Ok(engine)
}
