//! What to try next. `templates/report/words.j2` has the sentences.

use serde::Serialize;

use super::drift::Report;
use crate::judge::result::{Class, Method, Reason, VersionChange};
use crate::signals;

const MUCH_LEFT_OUT: f64 = 0.25;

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
    GoBack(VersionChange),
    /// From the table of signals.
    ForSignal(String),
    OneProjectAtATime,
    Anonymise,
    TestADate,
    SearchEveryDate,
}

pub(crate) fn for_report(report: &Report) -> Vec<Advice> {
    let (coverage, mut advice) = (&report.coverage, Vec::new());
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
        Reason::Regression if report.recovered_on.is_some() => advice.push(Advice::NothingToChange),
        Reason::Regression | Reason::UnexplainedBreak => {
            let nearest = report.coincides_with.chunk_by(|a, b| a.kind == b.kind);
            advice.extend(nearest.map(|of_kind| Advice::GoBack(of_kind[0].clone())));
            for signal in signals::scored().filter(|signal| !signal.advice.is_empty()) {
                let mut found = report
                    .findings
                    .iter()
                    .filter(|found| found.metric == signal.id);
                let text = Advice::ForSignal(report.wording.fill(signal.advice));
                if found.any(|found| found.is_worse && found.class == Class::ModelSide)
                    && !advice.contains(&text)
                {
                    advice.push(text);
                }
            }
            if report.reason == Reason::UnexplainedBreak {
                advice.push(Advice::OneProjectAtATime);
            } else if !report.is_anonymous {
                advice.push(Advice::Anonymise);
            }
        }
        _ if report
            .inflection
            .as_ref()
            .is_some_and(|at| at.method == Method::Given) =>
        {
            advice.push(Advice::SearchEveryDate)
        }
        _ => advice.push(Advice::TestADate),
    }
    let left_out = coverage.logs.iter().flat_map(|logs| &logs.left_out);
    let much = left_out.filter(|of| of.edit_share >= MUCH_LEFT_OUT);
    advice.extend(much.map(|of| Advice::Include {
        flag: of.flag,
        edit_share: of.edit_share,
    }));
    advice
}
