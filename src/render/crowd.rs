//! A crowd's changes in words, tables and charts.

use chrono::NaiveDate;
use serde_json::{Value, json};

use super::chart::daily::{Daily, Point, Step};
use super::chart::{Chart, Key};
use super::first_screen::sureness;
use super::numbers::{self, name};
use super::{sentences, story_charts};
use crate::answers::crowd::CrowdReport;
use crate::judge::crowd::changes::{Affected, CrowdDay, SharedChange};
use crate::judge::result::State;
use crate::judge::stats::people::FEWEST_PEOPLE;
use crate::signals;

/// Dates in the year of `last_day` are given without it.
pub(super) fn line(change: &SharedChange, last_day: NaiveDate) -> Option<Value> {
    let (signal, day) = (signals::find(change.signal)?, |day| {
        numbers::day(day, last_day)
    });
    let mut sentence = sentences::moved(
        signal,
        change.part,
        [change.before, change.after],
        &format!("on {}", day(change.since)),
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
        "label": numbers::label(signal, change.part), "meaning": signal.meaning, "lead": sentence.lead, "rest": sentence.rest,
        "word": word, "since": day(change.since), "sureness": sureness(change.p_value),
        "people": change.turnout.people, "people_moved": change.turnout.people_moved,
    }))
}

/// All the steps of one signal, on the days and with the levels of the first.
fn chart(steps: &[&SharedChange]) -> Option<Chart> {
    let (lead, signal) = (steps.first()?, signals::find(steps.first()?.signal)?);
    let level = |value| numbers::level(value, signal.scale);
    let point = |of: &CrowdDay| Point {
        day: of.day,
        value: of.value,
        is_thin: false,
        key: Key::new("c0", "●", "the median person on a day"),
        cells: vec![level(of.value), of.people.to_string()],
    };
    let step = |of: &&SharedChange| Step {
        since: of.since,
        interval: [of.earliest, of.latest],
        until: of.until,
        kind: if of.is_worse { "worse" } else { "better" },
    };
    let mut daily = Daily {
        title: numbers::label(signal, lead.part),
        unit: numbers::unit(signal, lead.part),
        axis_unit: story_charts::axis_unit(signal),
        span: [lead.days.first()?.day, lead.days.last()?.day],
        points: lead.days.iter().map(point).collect(),
        columns: vec!["Value".into(), "People".into()],
        steps: steps.iter().map(step).collect(),
        levels: story_charts::sides(lead.since, lead.compared, [lead.before, lead.after]),
        levels_label: format!(
            "{} and {}, as compared",
            level(lead.before),
            level(lead.after)
        ),
        ..Daily::default()
    };
    daily.usual = story_charts::usual(&daily);
    daily.chart()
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
        let is_same = |of: &&SharedChange| (of.signal, of.part) == (change.signal, change.part);
        let steps = Vec::from_iter(report.changes.iter().map(|of| &of.change).filter(is_same));
        let is_first = has_charts && std::ptr::eq(steps[0], change);
        shown["chart"] = json!(is_first.then(|| chart(&steps)));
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
        "fewest_people": FEWEST_PEOPLE,
    })
}
