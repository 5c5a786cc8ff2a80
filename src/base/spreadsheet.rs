//! A CSV file as people save one: with any separator, perhaps a title, and empty rows.

use anyhow::{Context, Result};
use csv::{ReaderBuilder, StringRecord, Trim};
use csv_nose::Sniffer;

/// No title is longer than this.
const MOST_TITLE_LINES: usize = 100;

pub struct Sheet {
    /// In lower case, with underscores between words.
    pub header: StringRecord,
    header_line: usize,
    separator: u8,
    body: String,
}

impl Sheet {
    /// The table starts at the row that has a cell `column`.
    pub fn find(text: &str, column: &str) -> Result<Self> {
        // Only a header is sniffed, since numbers may hold commas.
        let sniff = |line: &str| {
            let sniffed = Sniffer::new().sniff_bytes(line.as_bytes()).ok()?;
            Some(sniffed.dialect.delimiter)
        };
        Self::split_by(sniff, text, column)
    }

    /// For a file of our own. Sniffing takes longer than the rest of starting up.
    pub fn with_commas(text: &str, column: &str) -> Result<Self> {
        Self::split_by(|_| Some(b','), text, column)
    }

    fn split_by(separator_of: fn(&str) -> Option<u8>, text: &str, column: &str) -> Result<Self> {
        let lines = Vec::from_iter(text.lines().flat_map(|line| line.split('\r')));
        let table = |(at, line): (usize, &&str)| {
            let separator = separator_of(line)?;
            let cells = records(line, separator).next()?;
            let names = cells
                .iter()
                .map(|name| name.to_lowercase().replace([' ', '-'], "_"));
            let header = StringRecord::from_iter(names);
            let is_header =
                separator != b' ' && header.len() > 1 && header.iter().any(|name| name == column);
            is_header.then(|| Self {
                header,
                header_line: at + 1,
                separator,
                body: lines[at + 1..].join("\n"),
            })
        };
        let found = (0..MOST_TITLE_LINES).zip(&lines).find_map(table);
        found.context("no row names the columns")
    }

    /// Those that are not empty, each with its line.
    pub fn rows(&self) -> impl Iterator<Item = (usize, StringRecord)> {
        let filled = records(&self.body, self.separator)
            .filter(|row| row.iter().any(|cell| !cell.is_empty()));
        let line = |row: &StringRecord| row.position().map_or(0, |at| at.line() as usize);
        filled.map(move |row| (self.header_line + line(&row), row))
    }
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
