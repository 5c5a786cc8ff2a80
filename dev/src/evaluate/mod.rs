//! Measures the detector on histories whose truth is known. `docs/method.md` holds the results.

pub mod account;
mod checks;
pub mod crowd;
mod estimation;
pub mod halves;
pub mod person;
pub mod plant;
pub mod probes;
pub mod real;
pub mod style;

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::thread::Builder;

use anyhow::Result;
use chrono::{Days, NaiveDate};

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use coalmine::internals::answers::disclosure::Disclosed;
use coalmine::internals::answers::report::{self, DriftReport, Extras};
use coalmine::internals::base::threads::STACK_BYTES;
use coalmine::internals::judge::change::{Class, State};
use coalmine::internals::judge::explanation::Fact;
use coalmine::internals::judge::verdict::{Reason, Verdict};
use coalmine::internals::logs::simulate::{
    self, DAYS, FIXED_LAST_DAY, Scenario, Simulation, Truth,
};
use coalmine::internals::signals::THINKING_SHARE;
use coalmine::internals::store::load::{self, Request};

const DAYS_OFF_ALLOWED: i64 = 3;
/// One thing counted over the histories, and the share of them that it must stay within.
pub struct Measure {
    pub name: &'static str,
    pub target: Target,
    pub hits: u32,
    pub histories: u32,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

impl Target {
    pub fn is_met(self, share: f64, slack: f64) -> bool {
        match self {
            Self::AtMost(limit) => share <= limit + slack,
            Self::AtLeast(limit) => share >= limit - slack,
            Self::None => true,
        }
    }
}

/// One history's part in a measure.
type Trial = (&'static str, Target, bool);

fn tally(
    seeds: impl Iterator<Item = u64>,
    run: impl Fn(u64) -> Result<Vec<Trial>> + Sync,
) -> Result<Vec<Measure>> {
    let seeds = Vec::from_iter(seeds);
    // One history is mostly a chain of small queries, so several run side by side.
    let batches = seeds.chunks(seeds.len().div_ceil(rayon::current_num_threads()).max(1));
    let observed: Vec<_> = std::thread::scope(|scope| {
        let start = |batch: &[u64]| {
            let (batch, run) = (batch.to_vec(), &run);
            Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || Vec::from_iter(batch.into_iter().map(run)))
        };
        let threads: Vec<_> = batches.map(start).collect::<Result<_, _>>()?;
        anyhow::Ok(
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
                .collect(),
        )
    })?;
    let mut measures: Vec<Measure> = Vec::new();
    for observations in observed {
        for (index, (name, target, is_hit)) in observations?.into_iter().enumerate() {
            if index == measures.len() {
                measures.push(Measure {
                    name,
                    target,
                    hits: 0,
                    histories: 0,
                });
            }
            measures[index].hits += u32::from(is_hit);
            measures[index].histories += 1;
        }
    }
    Ok(measures)
}

fn is_close(found: NaiveDate, truth: NaiveDate) -> bool {
    (found - truth).num_days().abs() <= DAYS_OFF_ALLOWED
}

/// Each history is written out as logs, and goes down the whole road.
pub fn simulated(scenario: Scenario, seeds: impl Iterator<Item = u64>) -> Result<Vec<Measure>> {
    tally(seeds, |seed| {
        let folder = tempfile::tempdir()?;
        let plan = Simulation {
            scenario,
            seed,
            last_day: FIXED_LAST_DAY,
            scale: 1.0,
            is_padded: false,
        };
        let truth = simulate::write(folder.path(), &plan)?;
        let dataset = load::load(&Request::of_paths(vec![folder.path().to_owned()]), &())?;
        Ok(observe(
            scenario,
            &report::analyse(Disclosed::new(dataset, false)?, &Extras::default())?,
            &truth,
        ))
    })
}

fn observe(scenario: Scenario, report: &DriftReport, truth: &Truth) -> Vec<Trial> {
    let is_found = matches!(
        report.review.conclusion.reason,
        Reason::Regression | Reason::PastRegression
    );
    let is_confirmed = report.review.conclusion.verdict == Verdict::ConfirmedRegression;
    let dates = report
        .review
        .split
        .as_ref()
        .filter(|_| is_found)
        .map(|split| [split.earliest, split.date, split.latest]);
    let is_dated = dates.is_some_and(|[_, date, _]| is_close(date, truth.changed_on));
    let is_covered =
        dates.is_some_and(|[earliest, _, latest]| (earliest..=latest).contains(&truth.changed_on));
    let is_named = report
        .review
        .split
        .iter()
        .flat_map(|split| &split.coincides_with)
        .any(|change| change.to == truth.cli_version);
    let has_recovered = report
        .review
        .conclusion
        .recovered_on
        .is_some_and(|date| is_close(date, truth.ended_on));
    let is_user_side = report
        .review
        .findings
        .iter()
        .any(|finding| finding.class == Class::UserSide);
    let regression = |found, dated| {
        vec![
            ("found", found, is_found),
            ("CONFIRMED", Target::None, is_confirmed),
            (
                "INCONCLUSIVE",
                Target::None,
                report.review.conclusion.verdict == Verdict::Inconclusive,
            ),
            (
                "dated within 3 days, version named",
                dated,
                is_dated && is_named,
            ),
            ("true date in the interval", Target::None, is_covered),
        ]
    };
    let mut quiet = false_alarms(report);
    match scenario {
        Scenario::Steady
        | Scenario::Correlated
        | Scenario::TwoModels
        | Scenario::Recording
        | Scenario::Delegation
        | Scenario::UnknownTool
        | Scenario::DeniedEdits
        | Scenario::Improvement
        | Scenario::Quieter => quiet,
        Scenario::NewProject | Scenario::NewTasks => {
            quiet.push(("a user-side finding", Target::None, is_user_side));
            [quiet, explained(report, truth, Fact::Work, None)].concat()
        }
        Scenario::Gateway => {
            let never = ("regression verdict", Target::AtMost(0.0), is_found);
            [vec![never], explained(report, truth, Fact::Provider, None)].concat()
        }
        Scenario::ToolSearch => explained(report, truth, Fact::ToolSearch, Some("cache_miss_rate")),
        Scenario::LargerSetup => explained(report, truth, Fact::Setup, Some("start_context")),
        Scenario::NewTokenizer => explained(report, truth, Fact::Model, Some("start_context")),
        Scenario::LongerContexts => {
            explained(report, truth, Fact::ContextLength, Some(THINKING_SHARE))
        }
        Scenario::NewInstructions => explained(report, truth, Fact::Instructions, None),
        Scenario::LowerEffort => explained(report, truth, Fact::Effort, Some(THINKING_SHARE)),
        Scenario::DroppedModel => vec![
            (
                "left behind",
                Target::AtLeast(0.8),
                report.review.conclusion.state == Some(State::LeftBehind),
            ),
            (
                "said to have recovered",
                Target::AtMost(0.02),
                report.review.conclusion.state == Some(State::Recovered),
            ),
        ],
        Scenario::SecondRegression | Scenario::ThinkingStops => vec![
            (
                "found, standing",
                Target::AtLeast(0.8),
                is_found && report.review.conclusion.state == Some(State::Standing),
            ),
            ("dated within 3 days", Target::None, is_dated),
        ],
        Scenario::Regression | Scenario::Worktrees => {
            let all = regression(Target::AtLeast(0.95), Target::AtLeast(0.8));
            [all, explained(report, truth, Fact::CliVersion, None)].concat()
        }
        Scenario::HalfRegression => regression(Target::AtLeast(0.6), Target::None),
        Scenario::OneOfTwoModels | Scenario::SideBySide => regression(Target::None, Target::None),
        Scenario::Recovery => vec![
            ("found", Target::None, is_found),
            (
                "both dates within 3 days",
                Target::AtLeast(0.7),
                is_dated && has_recovered,
            ),
        ],
    }
}

/// Whether there is a change for the worse, in `signal` if one is given, and if so whether `fact` explains it best.
fn explained(report: &DriftReport, truth: &Truth, fact: Fact, signal: Option<&str>) -> Vec<Trial> {
    let mut changes = report.changes.iter().map(|listed| &listed.change);
    let change = changes.find(|change| {
        change.is_worse
            && signal.is_none_or(|signal| signal == change.signal)
            && change.compared[1] >= truth.changed_on
    });
    let is_first = change.map(|change| {
        change
            .explanations
            .first()
            .is_some_and(|best| best.kind == fact)
    });
    let first = is_first.map(|is_first| {
        (
            "of those, rightly explained",
            Target::AtLeast(0.8),
            is_first,
        )
    });
    [("a change for the worse", Target::None, change.is_some())]
        .into_iter()
        .chain(first)
        .collect()
}

fn false_alarms(report: &DriftReport) -> Vec<Trial> {
    vec![
        (
            "regression verdict",
            Target::AtMost(0.02),
            report.review.conclusion.verdict >= Verdict::SuspectedRegression,
        ),
        (
            "CONFIRMED",
            Target::AtMost(0.01),
            report.review.conclusion.verdict == Verdict::ConfirmedRegression,
        ),
        (
            "INCONCLUSIVE",
            Target::None,
            report.review.conclusion.verdict == Verdict::Inconclusive,
        ),
    ]
}

/// Deals `count` of the distinct `days` out to new dates, in a random order, within 60 days.
fn deal(
    days: &[NaiveDate],
    count: usize,
    random: &mut ChaCha8Rng,
) -> HashMap<NaiveDate, NaiveDate> {
    let mut distinct = days.to_vec();
    distinct.sort();
    distinct.dedup();
    distinct.shuffle(random);
    let mut dates: Vec<_> = (0..DAYS as u64)
        .map(|back| FIXED_LAST_DAY - Days::new(back))
        .collect();
    dates.shuffle(random);
    distinct.into_iter().zip(dates).take(count).collect()
}
