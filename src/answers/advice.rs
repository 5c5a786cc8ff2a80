//! What to try next. `templates/report/words.j2` has the sentences.

use serde::Serialize;

use super::drift::Report;
use super::health::Method;
use crate::judge::explanation::{Explanation, Fact};
use crate::judge::result::{Reason, State};
use crate::logs::agents::Wording;
use crate::signals;

const MUCH_LEFT_OUT: f64 = 0.25;
const MOST_REMEDIES: usize = 5;

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "snake_case")]
pub enum Advice {
    WidenWindow,
    CountShortSessions,
    KeepArchiving,
    /// Much of the work is not measured, and this flag brings it back.
    Include {
        flag: &'static str,
        edit_share: f64,
    },
    NothingToChange,
    /// What regressed is no longer in use.
    StayAway,
    ForChange(String),
    OneProjectAtATime,
    Anonymise,
    Watch,
    TestADate,
    SearchEveryDate,
}

/// What its explanation suggests, or else what suits its signal.
pub fn for_change(signal: &str, explanations: &[Explanation], wording: Wording) -> String {
    let mut own = explanations
        .iter()
        .filter(|of| of.kind != Fact::CliVersion && !of.advice.is_empty());
    let usual = || wording.fill(signals::find(signal).map_or("", |signal| signal.advice));
    own.next().map_or_else(usual, |first| first.advice.clone())
}

/// For the gravest change first.
fn for_what_got_worse(report: &Report) -> Vec<Advice> {
    let changes = report.changes.iter().map(|of| &of.change);
    let standing = changes.filter(|change| {
        change.is_standing_for_worse() && change.same_evidence_as.is_none() && !change.is_overtaken
    });
    let mut advice = Vec::new();
    for (place, change) in standing.enumerate() {
        let first = for_change(change.signal, &change.explanations, report.wording);
        let others = change
            .explanations
            .iter()
            .filter(|_| place == 0)
            .map(|of| of.advice.clone());
        for one in [first]
            .into_iter()
            .chain(others)
            .filter(|text| !text.is_empty())
            .map(Advice::ForChange)
        {
            if !advice.contains(&one) && advice.len() < MOST_REMEDIES {
                advice.push(one);
            }
        }
    }
    advice
}

pub fn for_report(report: &Report) -> Vec<Advice> {
    let (coverage, mut advice) = (&report.coverage, for_what_got_worse(report));
    match report.reason {
        Reason::TooLittleData => {
            let has_short = coverage
                .logs
                .as_ref()
                .is_some_and(|logs| logs.short_sessions > 0);
            advice.extend(coverage.since.map(|_| Advice::WidenWindow));
            advice.extend(has_short.then_some(Advice::CountShortSessions));
            advice.push(Advice::KeepArchiving);
        }
        Reason::TooLittleEvidence => {
            advice.extend(coverage.since.map(|_| Advice::WidenWindow));
            advice.push(Advice::KeepArchiving);
        }
        Reason::UnexplainedBreak => advice.push(Advice::OneProjectAtATime),
        Reason::Regression if advice.is_empty() && report.state == Some(State::Recovered) => {
            advice.push(Advice::NothingToChange)
        }
        Reason::Regression if advice.is_empty() && report.state == Some(State::LeftBehind) => {
            advice.push(Advice::StayAway)
        }
        Reason::Regression => advice.push(if report.is_anonymous {
            Advice::Watch
        } else {
            Advice::Anonymise
        }),
        _ if report
            .inflection
            .as_ref()
            .is_some_and(|at| at.method == Method::Given) =>
        {
            advice.push(Advice::SearchEveryDate)
        }
        _ => advice.extend([Advice::Watch, Advice::TestADate]),
    }
    let left_out = coverage.logs.iter().flat_map(|logs| &logs.left_out);
    let much = left_out.filter(|of| of.edit_share >= MUCH_LEFT_OUT);
    advice.extend(much.map(|of| Advice::Include {
        flag: of.flag,
        edit_share: of.edit_share,
    }));
    advice
}
