//! The changes that many people have in common, with who had them and on what.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use chrono::NaiveDate;

use crate::base::columns::Name;
use crate::judge::cause::DOUBTED_SHARE;
use crate::judge::change::{Change, DayValue, LatestDays, State};
use crate::judge::crowd::contribution::{self, Contribution, Labels};
use crate::judge::crowd::fortnight::{self, FEWEST_TO_NAME, FORTNIGHT};
use crate::judge::crowd::panel::{self, Calendar, OwnShift, Panel, Topic, least_log_ratio};
use crate::judge::crowd::search::{self, Cut, NEAR_DAYS};
use crate::judge::crowd::shared::{Affected, OwnLevels, SharedChange, Turnout};
use crate::judge::crowd::style;
use crate::judge::search::course;
use crate::judge::stats::median;
use crate::judge::stats::people::{CHANGED_BY_CHANCE, FEWEST_PEOPLE};
use crate::judge::weigh;
use crate::signals::{ALLOWANCE, Area, Definition, FURTHER_SHARE, Scale};

const MOST_NAMED: usize = 8;

/// Each series that a crowd is judged in, with its share of the error budget.
pub fn topics<'a>() -> impl Iterator<Item = (Topic<'a>, f64)> {
    contribution::signals().flat_map(|signal| {
        let (model, plan) = (None, None);
        (signal.parts()).map(move |(part, budget)| {
            (
                Topic {
                    signal,
                    part,
                    model,
                    plan,
                },
                budget,
            )
        })
    })
}

/// The gravest first.
pub fn find(people: &[&Contribution], calendar: Calendar) -> Vec<SharedChange> {
    let models = common(people, FEWEST_PEOPLE, |row| Some(&row.labels.model));
    let plans = common(people, FEWEST_PEOPLE, |row| Some(&row.labels.plan));
    let mut all = Vec::new();
    for (topic, budget) in topics() {
        // The other models or plans would dilute a change in one. A maker sets each plan's limits apart, so those go first.
        let plans = plans.iter().filter(|_| topic.signal.id == ALLOWANCE.id);
        let plans = plans.map(|&plan| Topic {
            plan: Some(plan),
            ..topic
        });
        let models = models
            .iter()
            .filter(|_| models.len() > 1 && !topic.signal.is_of_account);
        let models = models.map(|&model| Topic {
            model: Some(model),
            ..topic
        });
        let subsets = Vec::from_iter(plans.chain([topic]).chain(models));
        let mut found = Vec::<SharedChange>::new();
        for &subset in &subsets {
            let share = match subset.plan.or(subset.model) {
                Some(_) => FURTHER_SHARE.min(1.0 / (subsets.len() - 1) as f64),
                None => 1.0,
            };
            let mut own = of_panel(&Panel::new(subset, people, calendar), budget * share);
            let is_told = |own: &Change, known: &Change| {
                covers(known, own) && (known.plan.is_none() || own.plan.is_none())
            };
            own.retain(|own| {
                !found
                    .iter()
                    .any(|known| is_told(&own.change, &known.change))
            });
            found.extend(own);
        }
        all.extend(found);
    }
    all.extend(style::find(people, calendar));
    weigh::against_each_other(&mut Vec::from_iter(
        all.iter_mut().map(|shared| &mut shared.change),
    ));
    all.sort_by_key(|shared| weigh::gravity(&shared.change));
    all
}

/// Whether `other` is the start of `known`, or its recovery.
fn covers(known: &Change, other: &Change) -> bool {
    match known.is_worse == other.is_worse {
        true => known.may_begin_within(other.earliest, other.latest),
        false => known
            .recovered_on
            .is_some_and(|day| other.may_begin_within(day, day)),
    }
}

/// Whether `others` moved as one person's `change` did, on its days and its model.
pub fn turnout(change: &Change, others: &[&Contribution]) -> Option<Turnout> {
    let (topic, _) = topics().find(|(topic, _)| {
        topic.signal.id == change.signal && change.part.is_none_or(|part| part == topic.part)
    })?;
    let (model, calendar) = (
        change.model.as_deref(),
        Calendar::new(change.compared[0], change.compared[1]),
    );
    let plan = change.plan.as_deref();
    let panel = Panel::new(
        Topic {
            model,
            plan,
            ..topic
        },
        others,
        calendar,
    );
    let shifts = panel.shifts(&(0..calendar.days), calendar.day(change.since));
    let sign = (change.after - change.before).signum();
    Some(Turnout::of(&shifts, topic.signal, sign))
}

/// The public names that at least `fewest` people have, the commonest first.
fn common<'a>(
    people: &[&'a Contribution],
    fewest: usize,
    name: impl Fn(&'a contribution::Row) -> Option<&'a Name>,
) -> Vec<&'a str> {
    let mut users = BTreeMap::<&str, usize>::new();
    for person in people {
        for name in BTreeSet::from_iter(person.rows.iter().filter_map(&name)) {
            *users.entry(name).or_default() += 1;
        }
    }
    users.retain(|name, users| *users >= fewest && contribution::is_public(name));
    let mut names = Vec::from_iter(users);
    names.sort_by_key(|(_, users)| std::cmp::Reverse(*users));
    names
        .into_iter()
        .take(MOST_NAMED)
        .map(|(name, _)| name)
        .collect()
}

fn median_log_ratio(shifts: &[OwnShift]) -> Option<f64> {
    median(&Vec::from_iter(shifts.iter().map(|shift| shift.log_ratio)))
}

/// Of the people's log ratio.
fn standard_error(shifts: &[OwnShift]) -> f64 {
    let middle = median_log_ratio(shifts).unwrap_or_default();
    let squares = shifts
        .iter()
        .map(|shift| (shift.log_ratio - middle).powi(2));
    squares.sum::<f64>().sqrt() / shifts.len() as f64
}

/// The median person's level before, and that moved by the median person's ratio.
pub fn typical_levels(shifts: &[OwnShift], signal: &Definition) -> Option<[f64; 2]> {
    let typical = |level: fn(&OwnShift) -> f64| median(&Vec::from_iter(shifts.iter().map(level)));
    let before = typical(|own| own.before)?;
    let after = if before > 0.0 {
        before * median_log_ratio(shifts)?.exp()
    } else {
        typical(|own| own.after)?
    };
    Some([
        before,
        if signal.scale == Scale::Share {
            after.min(1.0)
        } else {
            after
        },
    ])
}

fn of_panel(panel: &Panel, budget: f64) -> Vec<SharedChange> {
    let (calendar, signal) = (panel.calendar, panel.topic.signal);
    let cuts = search::cuts(panel, 0..calendar.days, budget);
    let mut all: Vec<(f64, SharedChange)> = Vec::new();
    for (index, cut) in cuts.iter().enumerate() {
        let start = cuts[..index]
            .last()
            .map_or(0, |earlier| earlier.day)
            .max(cut.days.start);
        let days = start
            ..cuts
                .get(index + 1)
                .map_or(usize::MAX, |later| later.day)
                .min(cut.days.end);
        let shifts = panel.shifts(&days, cut.day);
        let size = median_log_ratio(&shifts).filter(|size| {
            shifts.len() >= FEWEST_PEOPLE && size * cut.sign >= least_log_ratio(signal)
        });
        let moved = Turnout::of(&shifts, signal, cut.sign).people_moved;
        let Some(size) = size.filter(|_| moved >= FEWEST_TO_NAME) else {
            continue;
        };
        if let Some((
            earlier_size,
            SharedChange {
                change: earlier, ..
            },
        )) = all.last_mut()
            && earlier.is_worse
            && earlier.state != State::Recovered
            && course::is_back(*earlier_size, *earlier_size + size, standard_error(&shifts))
        {
            recover(earlier, calendar.date(cut.day));
            continue;
        }
        all.extend(describe(panel, cut, days, &shifts, budget).map(|change| (size, change)));
    }
    let mut all = Vec::from_iter(all.into_iter().map(|(_, change)| change));
    for own in scattered(panel, budget) {
        let is_near = |known: &SharedChange| {
            known.change.is_worse
                && (known.change.since - own.change.since)
                    .num_days()
                    .unsigned_abs()
                    <= FORTNIGHT as u64
        };
        // The median person's change speaks for it, unless that is too slight to be a regression.
        if !all
            .iter()
            .any(|known| is_near(known) && known.change.is_regression >= own.change.is_regression)
        {
            all.retain(|known| !is_near(known));
            all.push(own);
        }
    }
    all
}

fn scattered(panel: &Panel, budget: f64) -> Vec<SharedChange> {
    let (calendar, signal) = (panel.calendar, panel.topic.signal);
    let each = fortnight::of_panel(panel, budget).into_iter();
    let described = each.filter_map(|(wave, shifts, recovered_on)| {
        let cut = wave.cut(0..calendar.days, -signal.direction());
        // Few people carry it, so it has to be large even without the one who moved most.
        let mut sizes = Vec::from_iter(shifts.iter().map(|own| own.log_ratio * cut.sign));
        sizes.sort_by(f64::total_cmp);
        let size = median(sizes.split_last()?.1)?;
        (shifts.len() >= FEWEST_TO_NAME && size >= signal.matters_from.ln()).then_some(())?;
        let days = cut.interval.start().saturating_sub(NEAR_DAYS)
            ..calendar.days.min(cut.interval.end() + NEAR_DAYS);
        let mut own = describe(panel, &cut, days, &shifts, budget)?;
        // Its law of chance is rougher than the median's, so it is doubted twice.
        own.change.is_regression &=
            size >= signal.regresses_from.ln() && own.change.budget_used <= DOUBTED_SHARE.powi(2);
        recovered_on.inspect(|&day| recover(&mut own.change, calendar.date(day)));
        Some(SharedChange {
            turnout: Turnout {
                people: wave.people,
                people_moved: shifts.len(),
            },
            is_scattered: true,
            moved_by_chance: Some(CHANGED_BY_CHANCE * wave.people as f64),
            models: Vec::new(),
            plans: Vec::new(),
            cli_versions: Vec::new(),
            ..own
        })
    });
    described.collect()
}

fn recover(change: &mut Change, on: NaiveDate) {
    (change.state, change.recovered_on, change.until) = (State::Recovered, Some(on), on.pred_opt());
}

fn describe(
    panel: &Panel,
    cut: &Cut,
    days: Range<usize>,
    shifts: &[OwnShift],
    budget: f64,
) -> Option<SharedChange> {
    let (
        calendar,
        Topic {
            signal,
            part,
            model,
            plan,
        },
    ) = (panel.calendar, panel.topic);
    let ([before, after], is_worse) = (typical_levels(shifts, signal)?, signal.is_worse(cut.sign));
    let people = Vec::from_iter(shifts.iter().map(|shift| shift.person));
    let later = calendar.date(cut.day)..calendar.date(days.end);
    let affected = |name: &str, is_kept: &(dyn Fn(usize, &Labels) -> bool + Sync)| {
        let own = Panel::keeping(panel.topic, &people, calendar, is_kept)
            .shifts_keeping(&days, cut.day, is_kept);
        (own.len() >= FEWEST_TO_NAME).then_some(Affected {
            name: name.to_owned(),
            turnout: Turnout::of(&own, signal, cut.sign),
            change: median_log_ratio(&own)?.exp_m1(),
        })
    };
    // The work that was done on it since, against all that came before.
    let breakdown = |label: fn(&Labels) -> &Name| {
        let names = common(&people, FEWEST_TO_NAME, |row| {
            later.contains(&row.day).then(|| label(&row.labels))
        });
        let each = names.into_iter().filter_map(|name| {
            affected(name, &|day, labels| {
                day < cut.day || **label(labels) == *name
            })
        });
        each.collect()
    };
    let own_levels = |shift: &OwnShift| OwnLevels {
        member: shift.person.person.clone(),
        before: shift.before,
        after: shift.after,
        has_moved: shift.has_moved(signal, cut.sign),
    };
    let values = day_values(panel, &people, days.start..cut.day, before);
    let last_seen = values.last()?.day;
    let (last_day, first_day) = (calendar.date(days.end - 1), later.start);
    let state = course::state(
        false,
        model.map_or(0, |_| active_days(&people, last_seen, calendar)),
    );
    let change = Change {
        signal: signal.id,
        area: signal.area,
        part: Some(part).filter(|part| !part.is_empty()),
        model: model.map(Into::into),
        plan: plan.map(Into::into),
        state,
        since: first_day,
        until: (state != State::Standing).then_some(last_seen),
        earliest: calendar.date(*cut.interval.start()),
        latest: calendar.date(*cut.interval.end()),
        compared: [calendar.date(days.start), last_day],
        before,
        after,
        latest_days: LatestDays {
            first_day,
            last_day,
            model: model.map(Into::into),
            before,
            after,
        },
        is_worse,
        is_regression: is_worse
            && signal.area.judged_as() == Area::Behaviour
            && median_log_ratio(shifts)?.abs() >= signal.matters_from.ln(),
        budget_used: cut.p_value / budget,
        p_value: cut.p_value,
        days: values,
        ..Change::default()
    };
    // A model that came later did not bring the change.
    let rows = people.iter().flat_map(|person| &person.rows);
    let in_use = rows
        .filter(|row| row.day <= change.since)
        .map(|row| &*row.labels.model);
    let (in_use, mut models): (_, Vec<Affected>) = (
        BTreeSet::from_iter(in_use),
        breakdown(|labels| &labels.model),
    );
    models.retain(|model| in_use.contains(&*model.name));
    Some(SharedChange {
        change,
        turnout: Turnout::of(shifts, signal, cut.sign),
        is_scattered: false,
        moved_by_chance: None,
        models,
        plans: breakdown(|labels| &labels.plan),
        cli_versions: breakdown(|labels| &labels.cli_version),
        members: shifts.iter().map(own_levels).collect(),
    })
}

/// The calendar's days after `day` on which at least two people worked.
fn active_days(people: &[&Contribution], day: NaiveDate, calendar: Calendar) -> usize {
    let mut workers = BTreeMap::<NaiveDate, usize>::new();
    for rows in people
        .iter()
        .flat_map(|person| person.rows.chunk_by(|a, b| a.day == b.day))
    {
        *workers.entry(rows[0].day).or_default() += 1;
    }
    let later = workers
        .range(day..calendar.date(calendar.days))
        .skip_while(|(own, _)| **own == day);
    later.filter(|(_, count)| **count > 1).count()
}

/// The median of people's days, each against their own `usual` days, on the scale of `level`.
fn day_values(
    panel: &Panel,
    people: &[&Contribution],
    usual: Range<usize>,
    level: f64,
) -> Vec<DayValue> {
    let (calendar, mut days) = (panel.calendar, BTreeMap::<usize, Vec<f64>>::new());
    for person in people {
        let counts = panel.topic.counts(person, calendar, &|_, _| true);
        let shown = panel::within(&counts, usual.start..calendar.days);
        for (day, [events, expected, exposure]) in
            panel::against(panel::within(&counts, usual.clone()), shown)
        {
            let value = if level > 0.0 {
                level * events / expected
            } else {
                panel.topic.signal.scaled(events / exposure)
            };
            days.entry(day)
                .or_default()
                .extend(value.is_finite().then_some(value));
        }
    }
    // A day of one person would show that person.
    let value = |(day, values): (usize, Vec<f64>)| {
        Some(DayValue {
            day: calendar.date(day),
            people: Some(values.len()),
            value: median(&values).filter(|_| values.len() > 1)?,
        })
    };
    days.into_iter().filter_map(value).collect()
}
