//! An account's allowance, day by day, through the same judge as sessions. `docs/limits.md` has the method.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use chrono::NaiveDate;
use serde::Serialize;

use super::cause::LEFT_UNEXPLAINED;
use super::change::{Change, Class, Evidence, LatestDays};
use super::explain::incidents;
use super::explanation::{Explanation, Fact, Grounds};
use super::judgement::{Asked, Judgement};
use super::series::cells::{Cell, UNKNOWN};
use super::series::level::UsualRates;
use super::series::noise_table::BUILT_IN;
use super::series::samples::Samples;
use super::stats::FEWEST_DAYS;
use super::subject::Subject;
use crate::signals::{ALLOWANCE, Fraction};

/// A rise of fewer points is mostly rounding, so its days wait for more, up to a week.
const FEWEST_POINTS: f64 = 4.0;
const LONGEST_WAIT_DAYS: i64 = 7;
/// A limit need not weigh tokens as prices do, so a run may fill it this much faster than its day.
const WEIGHING_SLACK: f64 = 1.25;
/// Like for like is within these bands of the share of the cost that is cache reads.
const READ_BANDS: f64 = 5.0;
/// Where use between turns shows only as a jump of two points, most of it passes unseen.
const TELLING_SHARE: f64 = 0.15;
/// Claude's plans are four and five times apart, and no confirmed cut has come near that.
const PLAN_RATIO: f64 = 3.0;

/// "It did not fall" rules out a fall of this much.
const RULES_OUT: f64 = 0.3;
/// Days this many standard errors low are no all-clear.
const DIP_ERRORS: f64 = 2.5;

/// All that an allowance is compared within.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Meter {
    /// Among the signal's fractions.
    pub part: usize,
    pub plan: String,
    pub model: String,
    /// Stands for the list prices and the speed tier.
    pub tariff: u16,
}

impl Meter {
    pub fn fraction(&self) -> &'static Fraction {
        &ALLOWANCE.fractions[self.part]
    }

    /// The plan and the tariff stand where a session has its project.
    pub fn project(&self) -> String {
        format!("{} {}", self.plan, self.tariff)
    }
}

/// What was spent while a limit rose by so many points. A limit need not weigh cache reads as
/// prices do, so each amount is given with them and without.
#[derive(Clone, Copy, Debug, Default)]
pub struct Draw {
    pub usd: [f64; 2],
    pub points: f64,
}

impl AddAssign for Draw {
    fn add_assign(&mut self, more: Self) {
        self.usd = [0, 1].map(|weighing| self.usd[weighing] + more.usd[weighing]);
        self.points += more.points;
    }
}

impl Draw {
    pub fn allowance(&self) -> f64 {
        100.0 * self.usd[0] / self.points
    }
}

/// A run of responses with no pause, or a day of those.
#[derive(Clone, Debug)]
pub struct Measure {
    pub meter: Meter,
    pub day: NaiveDate,
    pub draw: Draw,
    /// With the pauses before it, in which other devices may have worked.
    pub whole: Draw,
}

/// Whole percentages hide less than one point of a run. One that rose by more than that over the
/// day's pace shared its time with other use, and is left out.
fn without_shared_runs(runs: &[&Measure]) -> Draw {
    let paces = [0, 1].map(|weighing| {
        // Other use only adds, so the pace is at most the day's mean, and what its best quarter allows.
        let most = |run: &Draw| (run.points + 1.0) / run.usd[weighing];
        let mut runs = Vec::from_iter(runs.iter().map(|run| run.draw));
        runs.sort_by(|a, b| most(a).total_cmp(&most(b)));
        let all = sum(runs.iter().copied());
        let mut left = all.usd[weighing] / 4.0;
        let best = runs.iter().find(|run| {
            left -= run.usd[weighing];
            left <= 0.0
        });
        best.map_or(0.0, most).min(all.points / all.usd[weighing])
    });
    let is_alone = |run: &Draw| {
        run.points <= 1.0 + WEIGHING_SLACK * f64::max(paces[0] * run.usd[0], paces[1] * run.usd[1])
    };
    sum(runs.iter().map(|run| run.draw).filter(is_alone))
}

pub fn sum(draws: impl Iterator<Item = Draw>) -> Draw {
    let mut sum = Draw::default();
    draws.for_each(|draw| sum += draw);
    sum
}

/// The share of the whole rise that this machine's work accounts for, by each way to weigh it.
pub fn seen_shares<'a>(days: impl Iterator<Item = &'a Measure> + Clone) -> [f64; 2] {
    let (runs, whole) = (
        sum(days.clone().map(|own| own.draw)),
        sum(days.map(|own| own.whole)),
    );
    [0, 1].map(|weighing| whole.usd[weighing] / runs.usd[weighing] * runs.points / whole.points)
}

pub struct Allowance {
    pub agent: &'static str,
    pub member: Option<String>,
    /// Its runs include the pause before a prompt, and so any use elsewhere between turns.
    pub spans_prompts: bool,
    /// In order of day.
    pub days: Vec<Measure>,
    /// One for each of those, and then the account's work.
    cells: Vec<Cell>,
}

impl Allowance {
    /// `runs` are in order of day within each meter. `work` is each day on which a model was used.
    pub fn new<'a>(
        (agent, member): (&'static str, Option<String>),
        runs: &[Measure],
        work: impl Iterator<Item = (NaiveDate, &'a str)>,
    ) -> Self {
        let (mut by_meter, mut days) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        runs.iter()
            .for_each(|run| by_meter.entry(&run.meter).or_default().push(run));
        for (meter, runs) in by_meter {
            let mut waiting: Option<(NaiveDate, Draw, Draw)> = None;
            for runs in runs.chunk_by(|a, b| a.day == b.day) {
                let (meter, day) = (meter.clone(), runs[0].day);
                waiting.take_if(|(first, ..)| (day - *first).num_days() >= LONGEST_WAIT_DAYS);
                let (_, draw, whole) = waiting.get_or_insert((day, <_>::default(), <_>::default()));
                *draw += without_shared_runs(runs);
                *whole += sum(runs.iter().map(|run| run.whole));
                let enough = waiting.take_if(|(_, draw, _)| draw.points >= FEWEST_POINTS);
                days.extend(enough.map(|(_, draw, whole)| Measure {
                    meter,
                    day,
                    draw,
                    whole,
                }));
            }
        }
        days.sort_by_key(|own| own.day);
        let cell = |(day, model): (NaiveDate, &str)| Cell {
            day,
            agent: agent.into(),
            member: member.clone().unwrap_or_default(),
            model: model.into(),
            cli_version: UNKNOWN.into(),
            is_measured: true,
            responses: 1,
            ..Cell::default()
        };
        let measured = days.iter().map(
            |Measure {
                 meter, day, draw, ..
             }| Cell {
                project: meter.project(),
                work: (READ_BANDS * draw.usd[1] / draw.usd[0]) as i64,
                ..cell((*day, &meter.model))
            },
        );
        let cells = (0..).zip(measured.chain(work.map(cell)));
        let cells = cells.map(|(cell, own)| Cell { cell, ..own }).collect();
        Self {
            agent,
            member,
            spans_prompts: false,
            days,
            cells,
        }
    }

    /// Of the days before `end`.
    pub fn samples(&self, end: NaiveDate) -> Samples<'_> {
        let mut samples = Samples::empty(self.cells.iter().filter(|cell| cell.day < end));
        for (own, cell) in self
            .days
            .iter()
            .zip(&self.cells)
            .filter(|(own, _)| own.day < end)
        {
            samples.add(cell, (&ALLOWANCE, own.meter.fraction()), 0, own.counts());
        }
        samples
    }

    pub fn judge<'a>(&self, samples: &'a Samples<'a>, asked: Asked) -> Judgement<'a> {
        let mut judgement = Judgement::new(&Subject::allowance(), samples, &BUILT_IN, asked);
        let mut large = judgement.changes.clone();
        large.retain(|own| (own.after / own.before).ln().abs() >= PLAN_RATIO.ln());
        for change in judgement.changes.iter_mut().chain(&mut judgement.alerts) {
            // A new plan moves every window, though not alike.
            let is_with_it =
                |own: &Change| (own.since - change.since).num_days().abs() <= LONGEST_WAIT_DAYS;
            let may_be_plan = large.iter().any(is_with_it);
            self.explain(change, may_be_plan);
        }
        let is_sure = |change: &Change| change.evidence != Evidence::Explained;
        judgement.alerts.retain(is_sure);
        judgement
            .changes
            .retain(|change| is_sure(change) || !change.is_early);
        judgement
    }

    fn explain(&self, change: &mut Change, may_be_plan: bool) {
        let is_changed = |own: &&Measure| {
            Some(own.meter.fraction().part) == change.part
                && change.side_of_day(own.day) == Some(true)
                && change
                    .model
                    .as_ref()
                    .is_none_or(|model| *model == own.meter.model)
        };
        let Some(Measure { meter, .. }) = self.days.iter().find(is_changed) else {
            return;
        };
        // Use elsewhere during runs cannot be seen, but comes and goes with that between them. The
        // shortest window shows that best.
        let moved_in = |part| {
            let meter = Meter {
                part,
                ..meter.clone()
            };
            let [before, after] = [false, true].map(|is_after| {
                let is_of_side = |own: &&Measure| {
                    own.meter == meter && change.side_of_day(own.day) == Some(is_after)
                };
                seen_shares(self.days.iter().filter(is_of_side))[0]
            });
            Some((after / before).ln().abs()).filter(|moved| moved.is_finite())
        };
        let moved = (0..=meter.part).find_map(moved_in).unwrap_or(0.0);
        let size = (change.after / change.before).ln().abs();
        let least_share = if self.spans_prompts {
            TELLING_SHARE
        } else {
            LEFT_UNEXPLAINED
        };
        let doubt = match meter.plan == UNKNOWN && may_be_plan {
            true => Some(Fact::Plan),
            false => (moved >= least_share * size).then_some(Fact::UseElsewhere),
        };
        let found = |kind| Explanation::new(kind, Grounds::Timing, None);
        (change.plan, change.member) = (Some(meter.plan.clone()), self.member.clone());
        if let Some(kind) = doubt {
            change.explanations.push(found(kind));
            (change.class, change.evidence) = (Class::Ambiguous, Evidence::Explained);
            (change.raised_on, change.cleared_on) = (None, None);
        }
        let changed = self.days.iter().zip(&self.cells);
        let changed = changed
            .filter(|(own, _)| own.meter == *meter && change.side_of_day(own.day) == Some(true));
        let incident = incidents::fitting(change, changed.map(|(_, cell)| cell));
        change.explanations.extend(incident.map(|_| Explanation {
            incident,
            ..found(Fact::Incident)
        }));
    }
}

impl Measure {
    /// Cents and points, as whole numbers with the day's ratio.
    pub fn counts(&self) -> [f64; 2] {
        let points = self.draw.points.round();
        [(self.draw.allowance() * points).round(), points]
    }
}

/// What days in which the search found no step say of a fall.
#[derive(Debug, Serialize)]
pub struct Bounds {
    /// Within the 95% intervals of a step after each quarter of the days.
    pub largest_fall: Option<f64>,
    pub rules_out_a_fall: bool,
    /// The latest days that are clearly low, though not yet a change.
    pub dip: Option<LatestDays>,
}

impl Bounds {
    /// `days` are of one meter.
    pub fn of(days: &[&Measure], judgement: &Judgement) -> Self {
        let (meter, span) = (&days[0].meter, days[0].day..=days[days.len() - 1].day);
        let track = judgement.causes.track(ALLOWANCE.id).keeping(|own| {
            (own.fraction.part, &own.cell.model) == (meter.fraction().part, &meter.model)
                && span.contains(&own.cell.day)
                && own.cell.project == meter.project()
        });
        let falls = [1, 2, 3].into_iter().filter_map(|quarters| {
            let since = days[quarters * days.len() / 4].day;
            let effect = track.raw_effect(&|cell| Some(cell.day >= since))?;
            Some((-(effect.log_ratio - effect.margin).exp_m1()).max(0.0))
        });
        let largest_fall = falls.reduce(f64::max);
        let dips = (FEWEST_DAYS..days.len()).filter_map(|place| {
            let (earlier, later) = track.entries.split_at(place);
            let level = UsualRates::new(earlier).level(&track, later)?;
            let dip = LatestDays {
                first_day: days[place].day,
                last_day: *span.end(),
                model: None,
                before: level.before,
                after: level.after,
            };
            Some((level.log_ratio / level.standard_error(0.0), dip))
        });
        let lowest = dips.min_by(|a, b| a.0.total_cmp(&b.0));
        Self {
            largest_fall,
            rules_out_a_fall: largest_fall.is_some_and(|fall| fall <= RULES_OUT),
            dip: lowest
                .filter(|(errors, _)| *errors < -DIP_ERRORS)
                .map(|(_, dip)| dip),
        }
    }
}
