//! The template engine, with its escaping and filters.

use anyhow::{Context, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value};
use serde::Serialize;

use super::numbers;
use crate::base::escape;
use crate::signals::Scale;

const TERMINAL_COLUMNS: usize = 96;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../templates/", $name)))),*]
    };
}

const TEMPLATES: &[(&str, &str)] = embed![
    "cost.j2",
    "crowd/banner.j2",
    "crowd/page.j2",
    "crowd/summary.txt",
    "crowd/words.j2",
    "history/banner.j2",
    "history/page.j2",
    "history/summary.txt",
    "history/words.j2",
    "install.workflow-template",
    "layout/charts.j2",
    "layout/html.j2",
    "layout/markdown.j2",
    "layout/page.html",
    "layout/page.md",
    "layout/style.css",
    "layout/summary.md",
    "layout/words.j2",
    "limits.j2",
    "report/appendices.j2",
    "report/banner.j2",
    "report/changes.j2",
    "report/coverage.j2",
    "report/first_screen.j2",
    "report/health.j2",
    "report/overview.j2",
    "report/page.j2",
    "report/signals.j2",
    "report/summary.txt",
    "report/surroundings.j2",
    "report/versions.j2",
    "report/weeks.j2",
    "report/words.j2",
    "setup.j2",
];

/// Renders one template. Every value is escaped for the format that `name` ends in:
/// `.md`, `.html`, or anything else for a terminal. `|safe` opts out.
pub fn template(name: &str, source: &str, context: &impl Serialize) -> Result<String> {
    let escape = match name.rsplit('.').next() {
        Some("md") => escape::markdown,
        Some("html") => escape::html,
        _ => escape::terminal,
    };
    environment(escape)?
        .render_named_str(name, source, Value::from(Serde(context)))
        .with_context(|| format!("cannot render {name}"))
}

fn environment(escape: fn(&str) -> String) -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    // Any mode but None marks a macro's output as already escaped; the formatter does the escaping.
    environment.set_auto_escape_callback(|_| minijinja::AutoEscape::Html);
    environment.set_formatter(move |out, _, value| {
        let text = value.to_string();
        Ok(out.write_str(&if value.is_safe() { text } else { escape(&text) })?)
    });
    environment.set_loader(|name| {
        let found = TEMPLATES.iter().find(|(known, _)| *known == name);
        Ok(found.map(|(_, source)| source.to_string()))
    });
    add_filters(&mut environment);
    Ok(environment)
}

fn add_filters(environment: &mut Environment) {
    environment.add_filter("count", numbers::count);
    environment.add_filter("decimals", numbers::grouped);
    environment.add_filter("number", numbers::number);
    environment.add_filter("percent", numbers::percent);
    environment.add_filter("change", numbers::change);
    environment.add_filter("p_value", numbers::p_value);
    environment.add_filter("plural", numbers::plural);
    environment.add_filter("duration", numbers::duration);
    environment.add_filter("bar", numbers::bar);
    environment.add_filter("usd", numbers::usd);
    environment.add_filter("name", numbers::name);
    environment.add_filter("level", |value, is_share| {
        numbers::level(value, if is_share { Scale::Share } else { Scale::Plain })
    });
    environment.add_filter("headings", headings);
    environment.add_filter("pad", |text: Value, width: i64| {
        let (text, columns) = (text.to_string(), width.unsigned_abs() as usize);
        if width < 0 {
            format!("{text:>columns$}")
        } else {
            format!("{text:<columns$}")
        }
    });
    environment.add_filter("flow", |text: Value| reflow(&text, usize::MAX, ""));
    environment.add_filter("wrap", |text: Value, indent: Option<&str>| {
        reflow(&text, TERMINAL_COLUMNS, indent.unwrap_or(""))
    });
}

/// The id and the title of each section of a page. Text from logs is escaped, so it cannot add one.
fn headings(html: &str) -> Vec<Value> {
    let heading = |rest: &str| {
        let (id, title) = rest.split_once("</h2>")?.0.split_once("\">")?;
        let both = [id, title].map(|text| Value::from_safe_string(text.into()));
        Some(Value::from_iter(both))
    };
    html.split("<h2 id=\"")
        .skip(1)
        .filter_map(heading)
        .collect()
}

/// Templates break their lines where it suits them, and GitHub would show every break.
fn reflow(text: &Value, width: usize, indent: &str) -> Value {
    let (source, mut out, mut column) = (text.to_string(), String::new(), 0);
    for word in source.split_ascii_whitespace() {
        let length = word.chars().count();
        // The first line follows a label as wide as the indent.
        let margin = if width == usize::MAX || out.contains('\n') {
            0
        } else {
            indent.len()
        };
        if column > 0 && column + margin + length >= width {
            out.extend(["\n", indent]);
            column = indent.len();
        } else if column > 0 {
            out.push(' ');
            column += 1;
        }
        out.push_str(word);
        column += length;
    }
    if text.is_safe() {
        Value::from_safe_string(out)
    } else {
        out.into()
    }
}
