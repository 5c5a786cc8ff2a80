//! What to try next. `templates/report/words.j2` has the sentences.

use serde::Serialize;

use super::drift::Report;
use super::health::Method;
use crate::judge::result::{Class, Reason, State, VersionChange};
use crate::signals;

const MUCH_LEFT_OUT: f64 = 0.25;
const MOST_REMEDIES: usize = 5;

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "snake_case")]
pub(crate) enum Advice {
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
    GoBack(VersionChange),
    /// From the table of signals.
    ForSignal(String),
    OneProjectAtATime,
    Anonymise,
    Watch,
    TestADate,
    SearchEveryDate,
}

/// For the gravest change first, and then the versions that came with it.
fn for_what_got_worse(report: &Report) -> Vec<Advice> {
    let changes = report.changes.iter().map(|of| &of.change);
    let standing = changes
        .filter(|change| change.is_standing_for_worse() && change.same_evidence_as.is_none());
    let mut advice = Vec::new();
    for (place, change) in standing.enumerate() {
        let (signal, class, versions, latest) = (
            change.signal,
            change.class,
            &change.coincides_with,
            change.latest,
        );
        let text = signals::find(signal).map_or("", |signal| signal.advice);
        let own = (!text.is_empty()).then(|| Advice::ForSignal(report.wording.fill(text)));
        let nearest = versions
            .chunk_by(|a, b| a.kind == b.kind)
            .filter(|_| place == 0 && class != Class::UserSide)
            .filter(|of_kind| !of_kind[0].is_model_after(latest));
        for one in own
            .into_iter()
            .chain(nearest.map(|of_kind| Advice::GoBack(of_kind[0].clone())))
        {
            if !advice.contains(&one) && advice.len() < MOST_REMEDIES {
                advice.push(one);
            }
        }
    }
    advice
}

pub(crate) fn for_report(report: &Report) -> Vec<Advice> {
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
