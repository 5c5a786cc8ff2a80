//! What the templates can call.

use chrono::{DateTime, Datelike, NaiveDate, Utc};
use chrono_tz::Tz;
use minijinja::value::Serde;
use minijinja::{Environment, Value};
use textwrap::{Options, WordSplitter};

use super::table::Table;
use super::{chart, numbers};
use crate::base::text::one_line;
use crate::logs::agents::{self, Wording};
use crate::signals;

const TERMINAL_COLUMNS: usize = 96;
/// Names come from logs and can be of any length, but a table cell cannot.
const NAME_CHARS: usize = 60;

pub fn add_to(environment: &mut Environment) {
    environment.add_filter("count", numbers::count);
    environment.add_filter("decimals", numbers::grouped);
    environment.add_filter("number", numbers::number);
    environment.add_filter("percent", numbers::percent);
    environment.add_filter("level", numbers::level);
    environment.add_filter("change", numbers::change);
    environment.add_filter("p_value", numbers::p_value);
    environment.add_filter("plural", numbers::plural);
    environment.add_filter("duration", numbers::duration);
    environment.add_filter("bar", numbers::bar);
    environment.add_filter("usd", numbers::usd);
    environment.add_filter("dollars", numbers::dollars);
    environment.add_filter("name", |text: &str, most: Option<usize>| {
        one_line(text, most.unwrap_or(NAME_CHARS))
    });
    environment.add_filter("date", |day: Serde<NaiveDate>, format: &str| {
        day.format(format).to_string()
    });
    environment.add_filter("day", day);
    environment.add_filter(
        "days_until",
        |day: Serde<NaiveDate>, later: Serde<NaiveDate>| (*later - *day).num_days(),
    );
    environment.add_filter("time", time);
    environment.add_filter("pad", pad);
    environment.add_filter("flow", flow);
    environment.add_filter("wrap", wrap);
    environment.add_filter("aligned", aligned);
    environment.add_filter("fill", |text: &str, agent: &str| wording(agent).fill(text));
    environment.add_function("wording", |agent: &str| Value::from(Serde(wording(agent))));
    environment.add_function("signal", |id: &str| Value::from(Serde(signals::find(id))));
    environment.add_function("daily_plot", |daily: Serde<chart::Daily>| {
        Value::from(Serde(daily.plot()))
    });
    environment.add_function("bar_plot", |bars: Serde<chart::Bars>| {
        Value::from(Serde(bars.plot()))
    });
}

fn wording(agent: &str) -> Wording {
    agents::named(agent).unwrap_or(agents::DEFAULT).wording()
}

/// As "6 March", with the year unless it is that of `today`.
fn day(Serde(day): Serde<NaiveDate>, today: Serde<NaiveDate>) -> String {
    let format = if day.year() == today.year() {
        "%-d %B"
    } else {
        "%-d %B %Y"
    };
    day.format(format).to_string()
}

fn time(at: Serde<DateTime<Utc>>, zone: &str) -> String {
    let local = at.with_timezone(&zone.parse().unwrap_or(Tz::UTC));
    local.format("%Y-%m-%d %H:%M").to_string()
}

/// A negative width sets it to the right.
fn pad(text: Value, width: i64) -> String {
    let (text, columns) = (text.to_string(), width.unsigned_abs() as usize);
    match width {
        ..0 => format!("{text:>columns$}"),
        _ => format!("{text:<columns$}"),
    }
}

/// Text that was escaped stays so.
fn like(original: &Value, text: String) -> Value {
    match original.is_safe() {
        true => Value::from_safe_string(text),
        false => text.into(),
    }
}

/// Templates break their lines where it suits them, and GitHub would show every break.
fn flow(text: Value) -> Value {
    like(
        &text,
        Vec::from_iter(text.to_string().split_ascii_whitespace()).join(" "),
    )
}

/// The first line follows a label as wide as the indent.
fn wrap(text: Value, indent: Option<&str>) -> Value {
    let indent = indent.unwrap_or("");
    let options = Options::new(TERMINAL_COLUMNS)
        .initial_indent(indent)
        .subsequent_indent(indent)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    let lines = textwrap::fill(&flow(text.clone()).to_string(), options);
    like(&text, lines.trim_start().into())
}

/// Each of `rows` is a line of cells that end in a tab, which escaped text cannot hold.
fn aligned(rows: &str, columns: Vec<String>) -> Value {
    let rows = rows.lines().filter(|row| !row.is_empty());
    let rows = rows.map(|row| row.split_terminator('\t').map(Into::into).collect());
    let header = Vec::from_iter(columns.iter().map(|name| name.trim_start_matches('>')));
    let table = Table::new(&header, rows, |column| columns[column].starts_with('>'));
    Value::from_safe_string(table.to_string())
}
