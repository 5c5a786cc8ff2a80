//! `cargo dev evaluate`: the detector's error rates, as Markdown tables.

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use crate::evaluate::account::{self, Event};
use crate::evaluate::person::{self, Person};
use crate::evaluate::plant::Fault;
use crate::evaluate::real::{self, Order};
use crate::evaluate::{self, Measure, Target, style};
use coalmine::internals::answers::crowd::folder;
use coalmine::internals::logs::simulate::Scenario;

#[derive(clap::Args)]
pub struct Args {
    /// Simulated or shuffled histories a row, or a row and person
    #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    histories: u32,
    #[arg(long, default_value_t = 1)]
    first_seed: u32,
    /// Only these scenarios [default: all]
    #[arg(long, num_args = 0..)]
    scenario: Option<Vec<Scenario>>,
    /// Add rows for simulated accounts with these events, or with each one
    #[arg(long, num_args = 0..)]
    account: Option<Vec<Event>>,
    /// Add rows for real days. Each folder is one person's logs
    #[arg(long, num_args = 1..)]
    logs: Vec<PathBuf>,
    /// Take their days only in these orders [default: all]
    #[arg(long, num_args = 1..)]
    order: Option<Vec<Order>>,
    /// Judge with the built-in table of noise, and not with one from the other people's logs
    #[arg(long)]
    built_in: bool,
    /// Plant only these in them [default: all]
    #[arg(long, num_args = 0..)]
    fault: Option<Vec<Fault>>,
    /// Keep the rows of `style`, which --fault otherwise leaves out
    #[arg(long)]
    style: bool,
    /// Exit 1 only where a target is missed by more than this many points
    #[arg(long, default_value_t = 0.0)]
    slack: f64,
    /// Add rows for a crowd made from this folder of shared files
    #[arg(long)]
    crowd: Option<PathBuf>,
    /// Add rows for the days of this real probe, shuffled
    #[arg(long)]
    cycles: Option<PathBuf>,
}

type Rates<'a> = dyn Fn(&Person) -> Result<Vec<Measure>> + 'a;

pub fn run(args: Args, printed: &mut dyn Write) -> Result<bool> {
    let first = u64::from(args.first_seed);
    let seeds = || -> Range<u64> { first..first + u64::from(args.histories) };
    writeln!(printed, "| History | Histories | Shares |\n|---|--:|---|")?;
    let mut table = Table {
        printed,
        slack: args.slack / 100.0,
        is_all_met: true,
    };
    for &scenario in args
        .scenario
        .as_deref()
        .unwrap_or(Scenario::value_variants())
    {
        table.row(&help(&scenario), &[evaluate::simulated(scenario, seeds())?])?;
    }
    let events = args.account.as_deref().map(|own| {
        if own.is_empty() {
            Event::value_variants()
        } else {
            own
        }
    });
    for &event in events.unwrap_or_default() {
        table.row(&help(&event), &[account::measure(event, seeds())?])?;
    }
    let mut people = args
        .logs
        .iter()
        .map(|logs| Person::read(logs))
        .collect::<Result<Vec<_>>>()?;
    if !args.built_in {
        person::leave_each_out(&mut people);
    }
    let orders = args.order.as_deref().unwrap_or(Order::value_variants());
    for &fault in args.fault.as_deref().unwrap_or(Fault::value_variants()) {
        let each = people
            .iter()
            .map(|person| real::planted(person, fault, orders, seeds()));
        let mut each = each.collect::<Result<Vec<_>>>()?;
        for order in orders {
            let measures = Vec::from_iter(each.iter_mut().map(|own| own.remove(0)));
            table.row(&format!("{}: {}", help(order), help(&fault)), &measures)?;
        }
    }
    if args.fault.is_none() {
        let each = people.iter().map(real::day_by_day);
        table.row(
            "Each day of a whole history",
            &each.collect::<Result<Vec<_>>>()?,
        )?;
    }
    if args.fault.is_none() && orders.contains(&Order::Shuffled) {
        let each = people
            .windows(2)
            .map(|two| real::team([&two[0], &two[1]], seeds()));
        table.row(
            "Two people's shuffled days as a team, which one leaves",
            &each.collect::<Result<Vec<_>>>()?,
        )?;
        let each = people
            .iter()
            .map(|person| evaluate::halves::compared(person, seeds()));
        table.row(
            "`compare` on random halves of one model's real days",
            &each.collect::<Result<Vec<_>>>()?,
        )?;
    }
    for design in style::DESIGNS
        .into_iter()
        .filter(|_| args.style || args.fault.is_none())
    {
        let rows: [(&str, &Rates); 3] = [
            ("A hidden switch of model", &|own| {
                design.hidden_switches(own)
            }),
            ("One model, in order", &|own| design.in_order(own)),
            ("One model, shuffled", &|own| design.shuffled(own, seeds())),
        ];
        for (history, measure) in rows {
            let each = people.iter().map(measure).collect::<Result<Vec<_>>>()?;
            table.row(&format!("{history}: {}", design.name), &each)?;
        }
    }
    if let Some(files) = &args.crowd {
        let people = folder::read(files, chrono::Utc::now().date_naive())?.people;
        for &setting in evaluate::crowd::Setting::value_variants() {
            table.row(
                &help(&setting),
                &[evaluate::crowd::measure(&people, setting, seeds())?],
            )?;
        }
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
    Ok(table.is_all_met)
}

fn help(value: &impl ValueEnum) -> String {
    let help = value
        .to_possible_value()
        .and_then(|value| value.get_help().map(ToString::to_string));
    help.unwrap_or_default()
}

struct Table<'a> {
    printed: &'a mut dyn Write,
    slack: f64,
    is_all_met: bool,
}

impl Table<'_> {
    /// With several people, each one's share follows that of all.
    fn row(&mut self, history: &str, people: &[Vec<Measure>]) -> Result<()> {
        let people = Vec::from_iter(people.iter().filter(|own| !own.is_empty()));
        let Some(first) = people.first() else {
            return Ok(());
        };
        let (mut cells, histories) = (
            Vec::new(),
            people.iter().map(|own| own[0].histories).sum::<u32>(),
        );
        for (index, measure) in first.iter().enumerate() {
            let shares = people
                .iter()
                .map(|own| f64::from(own[index].hits) / f64::from(own[index].histories));
            let share = f64::from(people.iter().map(|own| own[index].hits).sum::<u32>())
                / f64::from(people.iter().map(|own| own[index].histories).sum::<u32>());
            let is_met = measure.target.is_met(share, 0.0);
            self.is_all_met &= measure.target.is_met(share, self.slack);
            let missed = if is_met { "" } else { ", MISSED" };
            let target = match measure.target {
                Target::AtMost(limit) => {
                    format!(" (target ≤ {}%{missed})", (limit * 100.0).round())
                }
                Target::AtLeast(limit) => {
                    format!(" (target ≥ {}%{missed})", (limit * 100.0).round())
                }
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
        let cells = cells.join("; ");
        Ok(writeln!(
            self.printed,
            "| {history} | {histories} | {cells} |"
        )?)
    }
}
