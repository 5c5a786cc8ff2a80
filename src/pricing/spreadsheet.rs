//! A price file, as people save one from a spreadsheet or type it.

use anyhow::{Context, Result, bail};
use csv::{ReaderBuilder, StringRecord, Trim};
use csv_nose::Sniffer;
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
pub(super) fn rows<T: DeserializeOwned>(text: &str) -> Result<Vec<T>> {
    let lines = Vec::from_iter(text.lines().flat_map(|line| line.split('\r')));
    let mut headers = (lines.iter().enumerate()).filter_map(|(at, line)| Some((at, header(line)?)));
    let (at, (separator, header)) = headers.next().context("no row names the columns")?;
    if let Some(missing) = NEEDED
        .iter()
        .find(|needed| !header.iter().any(|name| name == **needed))
    {
        bail!("it has no column {missing}");
    }
    let line =
        |record: &StringRecord| at + 1 + record.position().map_or(0, |of| of.line() as usize);
    records(&lines[at + 1..].join("\n"), separator)
        .filter(|record| record.iter().any(|cell| !cell.is_empty()))
        .map(|record| row(&record, &header).with_context(|| format!("line {}", line(&record))))
        .collect()
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All);
    builder
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
}

/// The separator and the names of the columns. Only this line is sniffed, since prices may hold commas.
fn header(line: &str) -> Option<(u8, StringRecord)> {
    let separator = Sniffer::new()
        .sniff_bytes(line.as_bytes())
        .ok()?
        .dialect
        .delimiter;
    let cells = records(line, separator).next()?;
    let names = cells
        .iter()
        .map(|name| name.to_lowercase().replace([' ', '-'], "_"));
    let names = StringRecord::from_iter(names);
    let is_header =
        separator != b' ' && names.len() > 1 && names.iter().any(|name| name == "model");
    is_header.then_some((separator, names))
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
