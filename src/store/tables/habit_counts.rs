//! A cell's habits as one text, such as `3:2/10 4:0/10`: each habit's bit, the responses that showed
//! it, and those that could have. So a new habit needs no new column, and older cells simply lack it.

use std::fmt::Write;

use anyhow::Result;
use chrono::NaiveDate;
use polars::prelude::{Column, DataFrame};

use crate::base::columns::{Name, column, values};
use crate::base::keys::{KeyMap, combine};

pub const HABIT_COUNTS: &str = "habit_counts";
pub const BITS: usize = 64;

fn set_bits(mask: i64) -> impl Iterator<Item = usize> {
    let rest = |mask: &u64| Some(mask & (mask - 1)).filter(|rest| *rest != 0);
    std::iter::successors(Some(mask as u64).filter(|mask| *mask != 0), rest)
        .map(|mask| mask.trailing_zeros() as usize)
}

fn context_days(frame: &DataFrame) -> Result<impl Iterator<Item = i64>> {
    let contexts = values::<i64>(frame, "context_key")?.into_iter();
    let pairs = contexts.zip(values::<NaiveDate>(frame, "day")?);
    Ok(pairs.map(|(context, day)| combine(&[context, day.to_epoch_days().into()])))
}

/// `places` has the cell of each row of `activity`, and `responses` is the table `context_habits`.
pub fn of_cells(
    responses: &DataFrame,
    activity: &DataFrame,
    places: &[usize],
    cells: usize,
) -> Result<Column> {
    let places = KeyMap::from_iter(context_days(activity)?.zip(places.iter().copied()));
    let masks = values::<i64>(responses, "habits")?.into_iter();
    let masks = masks.zip(values::<i64>(responses, "habit_occasions")?);
    let mut of_cells = vec![Vec::new(); cells];
    for (owner, masks) in context_days(responses)?.zip(masks) {
        if let Some(&place) = places.get(&owner) {
            of_cells[place].push(masks);
        }
    }
    let text = |responses: Vec<(i64, i64)>| {
        let (mut counts, mut text) = ([[0_u32; 2]; BITS], String::new());
        for (habits, occasions) in responses {
            set_bits(habits).for_each(|bit| counts[bit][0] += 1);
            set_bits(occasions).for_each(|bit| counts[bit][1] += 1);
        }
        for (bit, [shown, occasions]) in counts.iter().enumerate().filter(|own| own.1[1] > 0) {
            write!(text, " {bit}:{shown}/{occasions}").ok()?;
        }
        text.get(1..).map(Name::from)
    };
    column(
        HABIT_COUNTS,
        Vec::from_iter(of_cells.into_iter().map(text)).iter(),
    )
}

/// Each habit's bit, with the two counts. What makes no sense, as a table from elsewhere may not, is left out.
pub fn parse(text: &str) -> impl Iterator<Item = (usize, [f64; 2])> {
    text.split(' ').filter_map(|habit| {
        let mut numbers = habit
            .split([':', '/'])
            .map(|number| number.parse::<u32>().ok());
        let [bit, shown, occasions] = [numbers.next()??, numbers.next()??, numbers.next()??];
        ((bit as usize) < BITS && shown <= occasions)
            .then(|| (bit as usize, [shown, occasions].map(f64::from)))
    })
}
