//! The stretches of days over which one project's set-up, or its instructions, stayed the same.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use crate::judge::series::cells::Cell;
use crate::logs::records::notes::CHARS_A_TOKEN;

/// A server that is slow to connect moves the listings by less than these.
const LEAST_TOKENS: f64 = 1500.0;
const LEAST_RATIO: f64 = 1.3;

#[derive(Clone, Copy)]
pub struct Turnover<'a> {
    pub member: &'a str,
    pub project: &'a str,
    pub day: NaiveDate,
    /// The tokens of a set-up, before and after.
    pub sizes: Option<[f64; 2]>,
}

/// In order of day within each person's project.
pub struct Epochs<'a>(pub Vec<Turnover<'a>>);

type ProjectDays<'a> = BTreeMap<(&'a str, &'a str), BTreeMap<NaiveDate, [i64; 2]>>;

/// Sums of `counts`, for the days on which the last of the two is above 0.
fn daily<'a>(cells: &[&'a Cell], counts: fn(&Cell) -> [Option<i64>; 2]) -> ProjectDays<'a> {
    let mut all = ProjectDays::new();
    for cell in cells {
        if let [Some(amount), Some(times @ 1..)] = counts(cell) {
            let days = all.entry((&cell.member, &cell.project)).or_default();
            let sums = days.entry(cell.day).or_default();
            *sums = [sums[0] + amount, sums[1] + times];
        }
    }
    all
}

impl<'a> Epochs<'a> {
    pub fn of_instructions(cells: &[&'a Cell]) -> Self {
        let edits = daily(cells, |cell| [cell.instruction_edits; 2]).into_iter();
        let each = edits.flat_map(|((member, project), days)| {
            days.into_keys().map(move |day| Turnover {
                member,
                project,
                day,
                sizes: None,
            })
        });
        Self(each.collect())
    }

    /// The days on which the mix of output styles is not that of the day before.
    pub fn of_output_style(cells: &[&'a Cell]) -> Self {
        let mut turnovers = Vec::new();
        for ((member, project), days) in
            daily(cells, |cell| [cell.output_style_tags, Some(cell.responses)])
        {
            for ((_, before), (&day, now)) in days.iter().zip(days.iter().skip(1)) {
                if before[0] as f64 / before[1] as f64 != now[0] as f64 / now[1] as f64 {
                    turnovers.push(Turnover {
                        member,
                        project,
                        day,
                        sizes: None,
                    });
                }
            }
        }
        Self(turnovers)
    }

    pub fn of_setup(cells: &[&'a Cell]) -> Self {
        let (mut turnovers, kinds) = (
            Vec::new(),
            daily(cells, |cell| [cell.listed_kinds, cell.listed_starts]),
        );
        for ((member, project), days) in
            daily(cells, |cell| [cell.listed_chars, cell.listed_starts])
        {
            let (mut level, mut logged) = (None, None);
            for (day, [chars, starts]) in days {
                // A version that logs another kind of listing has not made the set-up larger.
                let kinds = kinds
                    .get(&(member, project))
                    .and_then(|days| days.get(&day));
                let kinds = kinds.map(|[kinds, starts]| *kinds as f64 / *starts as f64);
                level.take_if(|_| logged != kinds);
                logged = kinds;
                let now = chars as f64 / starts as f64 / CHARS_A_TOKEN;
                let before = *level.get_or_insert(now);
                if (now - before).abs() >= LEAST_TOKENS
                    && (now / before).ln().abs() >= LEAST_RATIO.ln()
                {
                    level = Some(now);
                    turnovers.push(Turnover {
                        member,
                        project,
                        day,
                        sizes: Some([before, now]),
                    });
                }
            }
        }
        Self(turnovers)
    }

    /// Which of its project's epochs a cell is in. Each project's first is the same.
    pub fn of(&self, cell: &Cell) -> Option<usize> {
        self.0.iter().rposition(|turn| {
            (turn.member, turn.project) == (&*cell.member, &*cell.project) && turn.day <= cell.day
        })
    }
}
