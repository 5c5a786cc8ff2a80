//! A price file, as people save one from a spreadsheet or type it.

use anyhow::{Context, Result, bail};
use csv::StringRecord;
use serde::de::DeserializeOwned;

use crate::text::spreadsheet::Sheet;

const NEEDED: [&str; 6] = [
    "model",
    "input",
    "output",
    "cache_write_5m",
    "cache_write_1h",
    "cache_read",
];

pub(super) fn rows<T: DeserializeOwned>(sheet: Sheet) -> Result<Vec<T>> {
    if let Some(missing) = NEEDED
        .iter()
        .find(|needed| !sheet.header.iter().any(|name| name == **needed))
    {
        bail!("it has no column {missing}");
    }
    let read = |(line, record)| row(&record, &sheet.header).with_context(|| format!("line {line}"));
    sheet.rows().map(read).collect()
}

fn row<T: DeserializeOwned>(record: &StringRecord, header: &StringRecord) -> Result<T> {
    if record
        .iter()
        .skip(header.len())
        .any(|cell| !cell.is_empty())
    {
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
