//! Frames in the formats that other tools read.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, SecondsFormat};
use polars::prelude::{AnyValue, CompatLevel, DataFrame, TimeUnit};
use polars_io::SerWriter;
use polars_io::ipc::IpcWriter;
use serde_json::Value;

use super::parquet;
use crate::base::escape;
use crate::base::files;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum FileFormat {
    Parquet,
    Arrow,
    Csv,
}

/// Writes `<table>.<format>` in `folder`, and returns the file's name.
pub fn write(folder: &Path, table: &str, frame: &DataFrame, format: FileFormat) -> Result<String> {
    let name = format!("{table}.{}", format!("{format:?}").to_lowercase());
    files::write_with(&folder.join(&name), |file| {
        let mut out = BufWriter::new(file);
        match format {
            FileFormat::Parquet => parquet::write(&mut out, frame)?,
            // Plain strings, since older readers do not know string views.
            FileFormat::Arrow => IpcWriter::new(&mut out)
                .with_compat_level(CompatLevel::oldest())
                .finish(&mut frame.clone())?,
            FileFormat::Csv => write_csv(&mut out, frame)?,
        }
        Ok(out.flush()?)
    })?;
    Ok(name)
}

pub fn write_csv(out: impl Write, frame: &DataFrame) -> Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let names = frame.get_column_names();
    writer.write_record(names.iter().map(|name| spreadsheet_text(name)))?;
    for row in json_rows(frame) {
        writer.write_record(row.iter().map(|cell| match cell {
            Value::Null => String::new(),
            Value::String(text) => spreadsheet_text(text),
            other => other.to_string(),
        }))?;
    }
    Ok(writer.flush()?)
}

/// A leading apostrophe stops a spreadsheet from running a cell as a formula.
fn spreadsheet_text(text: &str) -> String {
    let text = escape::terminal(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text
    }
}

pub fn json_rows(frame: &DataFrame) -> impl Iterator<Item = Vec<Value>> {
    let mut frame = frame.clone();
    frame.rechunk_mut();
    (0..frame.height()).map(move |row| {
        let cells = frame.columns().iter().map(|column| column.get(row));
        cells.map(|cell| cell.map_or(Value::Null, json)).collect()
    })
}

fn json(cell: AnyValue) -> Value {
    match cell {
        AnyValue::Null => Value::Null,
        AnyValue::Boolean(flag) => flag.into(),
        AnyValue::List(items) => items.rechunk().iter().map(json).collect(),
        AnyValue::Datetime(count, unit, _) | AnyValue::DatetimeOwned(count, unit, _) => {
            let time = match unit {
                TimeUnit::Milliseconds => DateTime::from_timestamp_millis(count),
                TimeUnit::Microseconds => DateTime::from_timestamp_micros(count),
                TimeUnit::Nanoseconds => Some(DateTime::from_timestamp_nanos(count)),
            };
            time.map(|time| time.to_rfc3339_opts(SecondsFormat::Millis, true))
                .into()
        }
        cell if cell.dtype().is_integer() => cell
            .extract::<i64>()
            .map_or_else(|| cell.extract::<f64>().into(), Value::from),
        cell if cell.dtype().is_float() => cell.extract::<f64>().into(),
        cell if cell.dtype().is_decimal() => cell.to_string().parse::<f64>().ok().into(),
        cell => cell
            .get_str()
            .map_or_else(|| cell.to_string(), str::to_owned)
            .into(),
    }
}

#[cfg(test)]
mod tests {
    use polars::df;

    use super::*;

    #[test]
    fn csv_keeps_formulas_as_text_and_numbers_as_numbers() {
        let frame = df!("=name" => ["=1+1", " @x", "a,b"], "n" => [-1, 2, 3]).unwrap();
        let mut out = Vec::new();
        write_csv(&mut out, &frame).unwrap();
        assert_eq!(
            String::from_utf8(out).unwrap(),
            "'=name,n\n'=1+1,-1\n' @x,2\n\"a,b\",3\n"
        );
    }
}
