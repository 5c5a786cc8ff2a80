//! The drift report and the probe history, in each format, from one result.

use anyhow::Result;
use serde::Serialize;

use crate::drift::history::History;
use crate::drift::result::Report;

/// The longest body that a GitHub issue takes.
const ISSUE_CHARS: usize = 65_536;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Terminal { has_colour: bool },
    Markdown,
    Html,
}

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../templates/", $name)))),*]
    };
}

pub(super) const TEMPLATES: &[(&str, &str)] = embed![
    "history/page.j2",
    "history/summary.txt",
    "history/words.j2",
    "layout/charts.j2",
    "layout/html.j2",
    "layout/markdown.j2",
    "layout/page.html",
    "layout/page.md",
    "layout/style.css",
    "layout/words.j2",
    "report/appendices.j2",
    "report/coverage.j2",
    "report/findings.j2",
    "report/page.j2",
    "report/summary.txt",
    "report/trends.j2",
    "report/words.j2",
];

#[derive(Serialize)]
struct Page<'a, T> {
    #[serde(flatten)]
    result: &'a T,
    /// The folder of its templates.
    page: &'a str,
    version: &'a str,
    has_colour: bool,
    has_slots: bool,
    /// The most rows that a list of unbounded length may show.
    row_limit: usize,
}

/// `has_slots` adds the `<!-- C: name -->` comments that the Agent Skills fill.
pub(crate) fn report(report: &Report, format: Format, has_slots: bool) -> Result<String> {
    render("report", report, format, has_slots)
}

pub(crate) fn history(history: &History, format: Format) -> Result<String> {
    render("history", history, format, false)
}

fn render(page: &str, result: &impl Serialize, format: Format, has_slots: bool) -> Result<String> {
    let (name, row_limits): (_, &[_]) = match format {
        Format::Terminal { .. } => (format!("{page}/summary.txt"), &[5]),
        Format::Markdown => ("layout/page.md".into(), &[30, 10, 3, 0]),
        Format::Html => ("layout/page.html".into(), &[200]),
    };
    let has_colour = format == Format::Terminal { has_colour: true };
    let mut text = String::new();
    for &row_limit in row_limits {
        let context = Page {
            result,
            page,
            version: env!("CARGO_PKG_VERSION"),
            has_colour,
            has_slots,
            row_limit,
        };
        text = tidy(&super::template(
            &name,
            &format!("{{% include '{name}' %}}"),
            &context,
        )?);
        if text.encode_utf16().count() <= ISSUE_CHARS {
            break;
        }
    }
    Ok(text)
}

/// Blocks that end and start with a blank line would otherwise leave runs of them.
fn tidy(text: &str) -> String {
    let mut lines: Vec<_> = text.trim().lines().map(str::trim_end).collect();
    lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
    lines.join("\n") + "\n"
}
