//! Changes of manner that more people had within a fortnight, under one model's name, than usually do.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::judge::change::{Change, LatestDays, State};
use crate::judge::crowd::contribution::{self, Contribution};
use crate::judge::crowd::fortnight::{self, Wave};
use crate::judge::crowd::panel::Calendar;
use crate::judge::crowd::shared::{SharedChange, Turnout};
use crate::judge::search::style::{Stretch, stretches};
use crate::judge::series::habits::{self, ModelHabits};
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::stats::{FEWEST_DAYS, chance_of_so_many, median};
use crate::signals::STYLE;

/// The share of real people whose own search finds a change of manner in a fortnight on one model.
const USUALLY_CHANGED: f64 = 0.12;

pub fn find(people: &[&Contribution], calendar: Calendar) -> Vec<SharedChange> {
    let mut by_model = BTreeMap::<_, Vec<_>>::new();
    for own in Vec::from_par_iter(
        people
            .par_iter()
            .flat_map_iter(|person| of_person(person, calendar)),
    ) {
        by_model.entry(own.model).or_default().push(own);
    }
    let (mut all, noise) = (Vec::new(), BUILT_IN.habits());
    for users in by_model.values() {
        let found = Vec::from_par_iter(users.par_iter().map(|own| stretches(own, &noise, None)));
        let strengths = users.iter().zip(&found).map(|(own, found)| {
            let mut strengths = vec![None; calendar.days];
            let inner = own
                .days
                .iter()
                .rev()
                .skip(FEWEST_DAYS - 1)
                .rev()
                .skip(FEWEST_DAYS);
            inner.for_each(|day| strengths[day.day] = Some(0.0));
            found
                .iter()
                .for_each(|own| strengths[own.shift.start] = Some(1.0));
            strengths
        });
        let chance = |changed: &[f64], people| {
            Some(chance_of_so_many(changed.len(), people, USUALLY_CHANGED))
        };
        for wave in fortnight::waves(&Vec::from_iter(strengths), 1.0, chance, STYLE.budget) {
            let own = |&(person, day): &(usize, usize)| {
                Some((
                    &users[person],
                    found[person].iter().find(|own| own.shift.start == day)?,
                ))
            };
            all.push(describe(
                &wave,
                &Vec::from_iter(wave.changed.iter().filter_map(own)),
                calendar,
            ));
        }
    }
    all
}

fn of_person(person: &Contribution, calendar: Calendar) -> Vec<ModelHabits<'_>> {
    let rows = person.rows.iter().filter(|row| {
        (calendar.first..calendar.date(calendar.days)).contains(&row.day)
            && contribution::is_public(&row.labels.model)
            && row.habits().any(|[_, occasions]| occasions > 0.0)
    });
    ModelHabits::gather(rows.map(|row| {
        (
            (&*person.person, &*row.labels.model),
            calendar.day(row.day),
            row.habits(),
        )
    }))
}

/// It names the habits that the median person's change bears out most, with the median levels.
fn describe(wave: &Wave, changed: &[(&ModelHabits, &Stretch)], calendar: Calendar) -> SharedChange {
    let typical = |of: &dyn Fn(&ModelHabits, &Stretch) -> f64| {
        median(&Vec::from_iter(
            changed.iter().map(|(own, stretch)| of(own, stretch)),
        ))
        .unwrap_or(0.0)
    };
    let shares = |habit| {
        [0, 1].map(|side| typical(&|own, stretch| own.share(habit, stretch.sides()[side].clone())))
    };
    let signed_support = |habit: usize| {
        typical(&|own, stretch| {
            let [before, after] = stretch.sides().map(|days| own.share(habit, days));
            stretch.shift.support[habit]
                .max(0.0)
                .copysign(after - before)
        })
    };
    let habits = habits::most_moved(|habit| signed_support(habit).abs(), shares);
    let in_new_manner = |side: usize| {
        let each = habits
            .iter()
            .map(|own| ([own.before, own.after][side], own.after > own.before));
        each.map(|(share, has_risen)| if has_risen { share } else { 1.0 - share })
            .sum::<f64>()
            / habits.len().max(1) as f64
    };
    let cut = wave.cut(0..calendar.days, 1.0);
    let (earliest, latest) = cut.interval.into_inner();
    let last = changed
        .iter()
        .filter_map(|own| own.0.days.last())
        .map(|day| day.day)
        .max()
        .unwrap_or(latest);
    let last_day = calendar.date(last);
    let is_left = last + fortnight::FORTNIGHT < calendar.days;
    SharedChange {
        change: Change {
            signal: STYLE.id,
            model: changed.first().map(|own| own.0.model.into()),
            since: calendar.date(cut.day),
            earliest: calendar.date(earliest),
            latest: calendar.date(latest),
            compared: [0, calendar.days - 1].map(|day| calendar.date(day)),
            before: in_new_manner(0),
            after: in_new_manner(1),
            p_value: wave.p_value,
            state: if is_left {
                State::LeftBehind
            } else {
                State::Standing
            },
            until: is_left.then_some(last_day),
            latest_days: LatestDays {
                first_day: calendar.date(cut.day),
                last_day,
                model: None,
                before: in_new_manner(0),
                after: in_new_manner(1),
            },
            habits,
            ..Change::default()
        },
        turnout: Turnout {
            people: wave.people,
            people_moved: changed.len(),
        },
        is_scattered: true,
        moved_by_chance: Some(USUALLY_CHANGED * wave.people as f64),
        models: Vec::new(),
        plans: Vec::new(),
        cli_versions: Vec::new(),
        members: Vec::new(),
    }
}
