//! The sentences that are a part of an answer's JSON. They come from templates too.

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;
use serde_json::{Value, json};

use super::text;
use crate::answers::check::alert::{Alert, Gist};
use crate::answers::limits::Limits;
use crate::answers::report::DriftReport;
use crate::judge::change::Change;

/// `templates/words/NAME.plain` gives a sentence, and may give advice after a line of dashes.
fn sentences(name: &str, context: &impl Serialize) -> Result<(String, String)> {
    let both = text(&format!("words/{name}.plain"), context)?;
    let (sentence, advice) = both.split_once("\n---\n").unwrap_or((&both, ""));
    let flowed = |text: &str| Vec::from_iter(text.split_ascii_whitespace()).join(" ");
    Ok((flowed(sentence), flowed(advice)))
}

pub fn explain(change: &mut Change, agent: &str) -> Result<()> {
    for index in 0..change.explanations.len() {
        let found = &change.explanations[index];
        let context = json!({
            "agent": agent, "change": change, "found": found, "tokens": found.tokens, "items": found.items,
        });
        let found = &mut change.explanations[index];
        (found.text, found.advice) = sentences("explanation", &context)?;
    }
    Ok(())
}

pub fn explain_limits(limits: &mut Limits) -> Result<()> {
    let mut all = limits.changes.iter_mut();
    all.try_for_each(|own| explain(&mut own.change, own.agent))
}

pub fn word(mut report: DriftReport) -> Result<DriftReport> {
    for listed in &mut report.changes {
        explain(&mut listed.change, report.agent)?;
    }
    if let Some(board) = &mut report.surroundings {
        explain_limits(&mut board.limits)?;
    }
    for change in &mut report.review.recording_changes {
        let context = json!({"agent": report.agent, "change": change});
        change.description = sentences("recording", &context)?.0;
    }
    Ok(report)
}

#[derive(Serialize)]
pub struct WordedAlert<'a> {
    #[serde(flatten)]
    alert: &'a Alert,
    agent: &'a str,
    text: String,
    advice: String,
    explanations: &'a Value,
}

/// Dates in the year of `today` are given without it.
pub fn alert<'a>(
    alert: &'a Alert,
    agent: &'a str,
    today: NaiveDate,
    is_recovery: bool,
) -> Result<WordedAlert<'a>> {
    let (explanations, change): (_, &Gist) = (&alert.explanations, &alert.gist);
    let context = json!({
        "agent": agent, "change": change, "explanations": explanations, "today": today, "is_recovery": is_recovery,
    });
    let (text, advice) = sentences("alert", &context)?;
    Ok(WordedAlert {
        alert,
        agent,
        text,
        advice,
        explanations,
    })
}
