//! A crowd's changes in words, tables and charts.

use chrono::NaiveDate;
use serde_json::{Value, json};

use super::charts::{self, Marks};
use super::first_screen::sureness;
use super::numbers::{self, name};
use super::sentences;
use crate::crowd::changes::{Affected, SharedChange};
use crate::judge::result::State;
use crate::report::crowd::CrowdReport;
use crate::signals::{self, Scale};

/// Dates in the year of `last_day` are given without it.
pub(super) fn line(change: &SharedChange, last_day: NaiveDate) -> Option<Value> {
    let (signal, day) = (signals::find(change.signal)?, |day| {
        numbers::day(day, last_day)
    });
    let mut sentence = sentences::moved(
        signal,
        change.part,
        [change.before, change.after],
        &day(change.since),
    );
    sentence.rest += &sentences::whose(change.model.as_deref(), None);
    sentence.rest += &match (change.recovered_on, change.until) {
        (Some(on), _) => format!(", and had recovered by {}", day(on)),
        (_, Some(until)) => format!(", and was last seen on {}", day(until)),
        _ => String::new(),
    };
    let word = match (change.state, change.is_worse) {
        (State::Standing, true) => "worse",
        (_, true) => "past",
        (_, false) => "better",
    };
    Some(json!({
        "label": signal.label, "meaning": signal.meaning, "lead": sentence.lead, "rest": sentence.rest,
        "word": word, "since": day(change.since), "sureness": sureness(change.p_value),
        "people": change.turnout.people, "people_moved": change.turnout.people_moved,
    }))
}

pub(super) fn view(report: &CrowdReport, has_charts: bool) -> Value {
    let changes = report.changes.iter().filter_map(|told| {
        let (change, mut shown) = (&told.change, line(&told.change, report.last_day)?);
        let signal = signals::find(change.signal)?;
        let level = |level| numbers::level(level, signal.scale);
        let affected = |kind: &str, of: &Affected| {
            let turnout = format!("{} of {}", of.turnout.people_moved, of.turnout.people);
            [
                kind.into(),
                name(&of.name),
                turnout,
                numbers::change(of.change),
            ]
        };
        let models = change.models.iter().map(|of| affected("Model", of));
        shown["affected"] = json!(Vec::from_iter(
            models.chain(change.cli_versions.iter().map(|of| affected("CLI", of)))
        ));
        shown["members"] = json!(Vec::from_iter(told.members.iter().map(|of| {
            [
                name(&of.member),
                level(of.before),
                level(of.after),
                if of.has_moved { "yes" } else { "no" }.into(),
            ]
        })));
        let (scale, sign) = if signal.scale == Scale::Share {
            (100.0, "% ")
        } else {
            (1.0, "")
        };
        let days = Vec::from_iter(change.days.iter().map(|of| (of.day, of.value * scale)));
        let marks = Marks::of_step(
            change.since,
            [change.earliest, change.latest],
            change.compared,
            [change.before * scale, change.after * scale],
        );
        let unit = format!("{sign}{}", numbers::unit(signal, change.part));
        shown["chart"] = json!(has_charts.then(|| charts::daily(
            signal.label,
            [&unit, "the median person each day"],
            &days,
            &marks
        )));
        Some(shown)
    });
    let figures = report.against_baseline.iter().filter_map(|of| {
        let signal = signals::find(of.signal)?;
        let [before, after] =
            [of.before, of.after].map(|level| numbers::level(level, signal.scale));
        Some([
            signal.label.into(),
            before,
            after,
            of.people.to_string(),
            numbers::unit(signal, of.part),
        ])
    });
    let members = report.members.iter().map(|member| {
        let said = member
            .changes
            .iter()
            .map(|gist| sentences::of(gist, report.last_day));
        Vec::from_iter(said.map(|said| format!("{}{}.", said.lead, said.rest))).join(" ")
    });
    json!({
        "changes": Vec::from_iter(changes),
        "figures": Vec::from_iter(figures),
        "members": Vec::from_iter(members),
        "agent": report.agent_name,
        "fewest_people": crate::stats::people::FEWEST_PEOPLE,
    })
}
