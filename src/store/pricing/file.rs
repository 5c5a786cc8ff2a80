//! A price file, as people save one from a spreadsheet or type it.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use csv::StringRecord;

use super::date;
use super::price::Price;
use crate::base::spreadsheet::Sheet;
use crate::logs::agents::model_key;

const NEEDED: [&str; 6] = [
    "model",
    "input",
    "output",
    "cache_write_5m",
    "cache_write_1h",
    "cache_read",
];
/// Names for the column of a price's first day.
const SINCE: [&str; 6] = [
    "since",
    "from",
    "valid_from",
    "effective_from",
    "effective_date",
    "start_date",
];
/// Words that would name the column of its last day.
const UNTIL: [&str; 5] = ["until", "to", "through", "end", "expires"];

pub fn rows(sheet: Sheet) -> Result<Vec<Price>> {
    for needed in NEEDED {
        let is_there = sheet.header.iter().any(|name| name == needed);
        ensure!(is_there, "it has no column {needed}");
    }
    let since = sheet.header.iter().position(|name| SINCE.contains(&name));
    let mut seen = HashSet::new();
    let mut read = |record: &StringRecord| {
        let mut price = row(record, &sheet.header)?;
        ensure!(!price.model.is_empty(), "it names no model");
        let first_day = since.and_then(|at| record.get(at));
        if let Some(cell) = first_day.filter(|cell| !cell.is_empty()) {
            price.since = date::parse(cell)?;
        }
        let is_new = seen.insert((model_key(&price.model), price.since));
        // Without dates, a model's last row holds.
        ensure!(
            is_new || since.is_none(),
            "{} has two prices from one date",
            price.model.escape_debug()
        );
        // A date that was meant to limit a price must not be passed over.
        let is_limit = |name: &str| match since {
            Some(_) => name.split('_').any(|word| UNTIL.contains(&word)),
            None => !is_new,
        };
        let mut cells = sheet.header.iter().zip(record);
        if let Some((name, _)) =
            cells.find(|(name, cell)| is_limit(name) && !date::readings(cell).is_empty())
        {
            bail!(
                "the dates in {name:?} are not read. Give each price's first day in a column since. \
                 It holds until the model's next row"
            );
        }
        Ok(price)
    };
    let rows = sheet.rows();
    rows.map(|(line, record)| read(&record).with_context(|| format!("line {line}")))
        .collect()
}

fn row(record: &StringRecord, header: &StringRecord) -> Result<Price> {
    let mut surplus = record.iter().skip(header.len());
    if surplus.any(|cell| !cell.is_empty()) {
        bail!("it has more cells than there are columns. Write 3.75, not 3,75");
    }
    let mut cells = StringRecord::new();
    for (index, name) in header.iter().enumerate() {
        let cell = record.get(index).unwrap_or_default();
        let is_number = name != "model"
            && (NEEDED.contains(&name)
                || name.starts_with("long_")
                || name.ends_with("_multiplier"));
        if !is_number {
            cells.push_field(cell);
            continue;
        }
        let number = cell.trim_start_matches('$').trim().replace(',', ".");
        let may_be_thousands = cell
            .split_once(',')
            .is_some_and(|(whole, rest)| rest.len() == 3 && !whole.ends_with("$0") && whole != "0");
        if may_be_thousands {
            bail!(
                "{name} is {cell:?}, whose comma may mark decimals or thousands. Write it without one"
            );
        }
        if number.parse::<f64>().is_err() && (NEEDED.contains(&name) || !number.is_empty()) {
            bail!("{name} is {cell:?}, which is not a number");
        }
        cells.push_field(&number);
    }
    Ok(cells.deserialize(Some(header))?)
}
