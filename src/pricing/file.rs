//! A price file, as people save one from a spreadsheet or type it.

use anyhow::{Context, Result, bail};
use csv::{ReaderBuilder, StringRecord, Trim};
use serde::de::DeserializeOwned;

const NEEDED: [&str; 6] = [
    "model",
    "input",
    "output",
    "cache_write_5m",
    "cache_write_1h",
    "cache_read",
];

/// The table starts at the row that has a cell `model`. Empty rows are passed over.
pub(super) fn rows<T: DeserializeOwned>(bytes: &[u8]) -> Result<Vec<T>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    for separator in *b",;\t|" {
        let mut builder = ReaderBuilder::new();
        builder
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .trim(Trim::All);
        let mut records = builder
            .from_reader(text.as_bytes())
            .into_records()
            .flatten();
        let names = |record: StringRecord| {
            StringRecord::from_iter(
                record
                    .iter()
                    .map(|name| name.to_lowercase().replace([' ', '-'], "_")),
            )
        };
        let Some(header) = records
            .by_ref()
            .map(names)
            .find(|names| names.len() > 1 && names.iter().any(|name| name == "model"))
        else {
            continue;
        };
        if let Some(missing) = NEEDED
            .iter()
            .find(|needed| !header.iter().any(|name| name == **needed))
        {
            bail!("it has no column {missing}");
        }
        let filled = records.filter(|record| record.iter().any(|cell| !cell.is_empty()));
        let read = |record: StringRecord| {
            let line = record.position().map_or(0, |at| at.line());
            row(&record, &header).with_context(|| format!("line {line}"))
        };
        return filled.map(read).collect();
    }
    bail!("no row names the columns")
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
