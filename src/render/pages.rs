//! The drift report, a crowd's and the probe history, in each format, from one result.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA256, digest};
use serde::Serialize;
use serde_json::Value;

use super::{environment, views};
use crate::answers::crowd::CrowdReport;
use crate::answers::drift::Report;
use crate::answers::history::History;

/// The longest body that a GitHub issue takes.
const ISSUE_CHARS: usize = 65_536;

const SUMMARY: &str = "layout/summary.md";
const SCRIPT: &str = include_str!("../../templates/layout/script.js");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Terminal { has_colour: bool },
    Markdown,
    Html,
}

#[derive(Serialize)]
struct Page<'a, T> {
    #[serde(flatten)]
    result: &'a T,
    view: &'a Value,
    /// The folder of its templates.
    page: &'a str,
    version: &'a str,
    has_colour: bool,
    has_slots: bool,
    /// The most rows that a list of unbounded length may show.
    row_limit: usize,
    /// The lines of its first screen in Markdown, for the dashboard's copy button.
    summary: &'a [&'a str],
    script: &'a str,
    script_hash: &'a str,
}

/// `has_slots` adds the `<!-- C: name -->` comments that the Agent Skills fill.
pub fn report(report: &Report, format: Format, has_slots: bool) -> Result<String> {
    render(
        "report",
        report,
        &views::of_report(report, format == Format::Html),
        format,
        has_slots,
    )
}

/// One after another, each under its agent's name.
pub fn reports(reports: &[Report], format: Format, has_slots: bool) -> Result<String> {
    let mut pages = String::new();
    for one in reports {
        let page = report(one, format, has_slots)?;
        match (format, pages.rfind("</main>"), page.split_once("<main>")) {
            (Format::Html, Some(end), Some((_, body))) => pages.replace_range(end.., body),
            (Format::Terminal { .. }, ..) if reports.len() > 1 => {
                pages += &format!("{}: {page}\n", one.wording.name)
            }
            _ => pages += &format!("{}{page}", if pages.is_empty() { "" } else { "\n" }),
        }
    }
    Ok(pages)
}

pub fn history(history: &History, format: Format) -> Result<String> {
    render(
        "history",
        history,
        &super::history::view(history, format == Format::Html),
        format,
        false,
    )
}

pub fn crowd(report: &CrowdReport, format: Format) -> Result<String> {
    render(
        "crowd",
        report,
        &super::crowd::view(report, format == Format::Html),
        format,
        false,
    )
}

fn render(
    page: &str,
    result: &impl Serialize,
    view: &Value,
    format: Format,
    has_slots: bool,
) -> Result<String> {
    let (name, row_limits): (_, &[_]) = match format {
        Format::Terminal { .. } => (format!("{page}/summary.txt"), &[5]),
        Format::Markdown => ("layout/page.md".into(), &[30, 10, 3, 0]),
        Format::Html => ("layout/page.html".into(), &[super::MOST_ROWS]),
    };
    // The page lets no script run but its own, by the hash of the text that it will hold.
    let script = tidy(SCRIPT);
    let script_hash = BASE64_STANDARD.encode(digest(&SHA256, script.as_bytes()));
    let fill = |name: &str, row_limit, summary: &[&str]| {
        let context = Page {
            result,
            view,
            page,
            version: env!("CARGO_PKG_VERSION"),
            has_colour: format == Format::Terminal { has_colour: true },
            has_slots: has_slots && name != SUMMARY,
            row_limit,
            summary,
            script: &script,
            script_hash: &script_hash,
        };
        let source = format!("{{% include '{name}' %}}");
        environment::template(name, &source, &context).map(|text| tidy(&text))
    };
    let summary = (format == Format::Html).then(|| fill(SUMMARY, 10, &[]));
    let summary = summary.transpose()?.unwrap_or_default();
    let mut text = String::new();
    for &row_limit in row_limits {
        text = fill(&name, row_limit, &Vec::from_iter(summary.lines()))?;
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
    lines
        .join("\n")
        .replace("</details>\n\n<details>", "</details>\n<details>")
        + "\n"
}
