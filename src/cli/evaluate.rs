//! `coalmine dev evaluate`: the detector's error rates, as Markdown tables.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use super::output::{self, Outcome};
use crate::evaluate::plant::Fault;
use crate::evaluate::real::{self, Counted};
use crate::evaluate::{self, Measure, Target};
use crate::simulate::Scenario;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Histories a row, or a row and person
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    histories: u32,
    #[arg(long, default_value_t = 1)]
    first_seed: u32,
    /// Only these scenarios [default: all]
    #[arg(long, num_args = 0..)]
    scenario: Option<Vec<Scenario>>,
    /// Add rows for real days, shuffled. Each folder is one person's logs
    #[arg(long, num_args = 1..)]
    logs: Vec<PathBuf>,
    /// Plant only these in them [default: all]
    #[arg(long, num_args = 0..)]
    fault: Option<Vec<Fault>>,
    /// Add rows for the days of this real probe, shuffled
    #[arg(long)]
    cycles: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let first = u64::from(args.first_seed);
    let seeds = || -> Range<u64> { first..first + u64::from(args.histories) };
    let mut table = Table {
        histories: args.histories,
        outcome: Outcome::Clear,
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
        table.row(&help(&scenario), &[evaluate::simulated(scenario, seeds())?])?;
    }
    let people: Vec<_> = args
        .logs
        .iter()
        .map(|logs| Counted::read(logs))
        .collect::<Result<_>>()?;
    for &fault in args
        .fault
        .as_deref()
        .unwrap_or(Fault::value_variants())
        .iter()
        .filter(|_| !people.is_empty())
    {
        let each = args
            .logs
            .iter()
            .zip(&people)
            .map(|(logs, plain)| real::planted(logs, plain, fault, seeds()));
        table.row(
            &format!("Real days, shuffled: {}", help(&fault)),
            &each.collect::<Result<Vec<_>>>()?,
        )?;
    }
    if !people.is_empty() {
        let each = args.logs.iter().zip(&people);
        let each = each.map(|(logs, plain)| evaluate::halves::compared(logs, plain, seeds()));
        table.row(
            "`compare` on random halves of one model's real days",
            &each.collect::<Result<Vec<_>>>()?,
        )?;
    }
    if let Some(records) = &args.cycles {
        for (history, slowdown) in [
            ("Real days of a probe, shuffled", 1.0),
            ("The same, 50% slower from one day on", 1.5),
        ] {
            table.row(
                history,
                &[evaluate::probes::shuffled(
                    records.clone(),
                    slowdown,
                    seeds(),
                )?],
            )?;
        }
    }
    Ok(table.outcome)
}

fn help(value: &impl ValueEnum) -> String {
    let help = value
        .to_possible_value()
        .and_then(|value| value.get_help().map(ToString::to_string));
    help.unwrap_or_default()
}

struct Table {
    histories: u32,
    outcome: Outcome,
}

impl Table {
    /// With several people, each one's share follows that of all.
    fn row(&mut self, history: &str, people: &[Vec<Measure>]) -> Result<()> {
        let mut cells = Vec::new();
        for (index, measure) in people[0].iter().enumerate() {
            let shares = people
                .iter()
                .map(|own| f64::from(own[index].hits) / f64::from(self.histories));
            let share = shares.clone().sum::<f64>() / people.len() as f64;
            let is_met = measure.target.is_met(share);
            self.outcome = if is_met {
                self.outcome
            } else {
                Outcome::Finding
            };
            let missed = if is_met { "" } else { ", MISSED" };
            let target = match measure.target {
                Target::AtMost(limit) => format!(" (target ≤ {}%{missed})", limit * 100.0),
                Target::AtLeast(limit) => format!(" (target ≥ {}%{missed})", limit * 100.0),
                Target::None => String::new(),
            };
            let each = Vec::from_iter(shares.map(|share| format!("{:.0}", share * 100.0)));
            let each = if people.len() > 1 {
                format!(" [{}]", each.join(" "))
            } else {
                String::new()
            };
            cells.push(format!(
                "{} {:.1}%{each}{target}",
                measure.name,
                share * 100.0
            ));
        }
        output::print(format!("| {history} | {} |\n", cells.join("; ")))
    }
}
