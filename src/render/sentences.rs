//! A change in words. The report, `check`, the notice and `history` all say it this way.

use chrono::NaiveDate;
use serde::Serialize;

use super::numbers::{self, name};
use crate::report::gist::Gist;
use crate::signals::{self, Definition};

/// It has no full stop. A page sets `lead` in bold.
#[derive(Clone, Serialize)]
pub(super) struct Sentence {
    pub lead: String,
    pub rest: String,
}

/// Dates in the year of `today` are given without it.
pub(super) fn of(gist: &Gist, today: NaiveDate) -> Sentence {
    let day = |day| numbers::day(day, today);
    let Some(signal) = signals::find(&gist.signal) else {
        return Sentence {
            lead: gist.signal.clone(),
            rest: format!(" changed on {}", day(gist.since)),
        };
    };
    let [before, after] = gist.levels();
    let latest_model = gist
        .latest_days
        .as_ref()
        .and_then(|days| days.model.as_deref());
    if gist.is_present() {
        let direction = if after > before { "up" } else { "down" };
        let usual = numbers::level(before, signal.scale);
        let mut whose = whose(latest_model, gist.member.as_deref());
        // The latest model may not have been there when it began.
        if gist.model.as_deref() != latest_model {
            whose = whose.replacen(", on ", ", lately on ", 1);
        }
        return Sentence {
            lead: numbers::sentence(signal, after, gist.part.as_deref()),
            rest: format!(
                ", {direction} from {usual}, since {}{whose}",
                day(gist.since)
            ),
        };
    }
    let mut sentence = moved(
        signal,
        gist.part.as_deref(),
        [before, after],
        &day(gist.since),
    );
    sentence.rest += &whose(gist.model.as_deref(), gist.member.as_deref());
    let still = if after > before { "high" } else { "low" };
    sentence.rest += &match (gist.recovered_on, gist.until, latest_model) {
        (Some(on), ..) if signal.is_worse(after - before) => {
            format!(", and had recovered by {}", day(on))
        }
        (Some(on), ..) => format!(", and was back by {}", day(on)),
        (_, Some(until), Some(model)) if gist.is_model_dropped => {
            let it = if gist.model.as_deref() == Some(model) {
                "it".into()
            } else {
                name(model)
            };
            format!(". Still {still} when you last used {it}, on {}", day(until))
        }
        (_, Some(until), _) => format!(
            ". Last seen {still} on {}, with too little of that work since to say more",
            day(until)
        ),
        _ => ", and has not come back".into(),
    };
    sentence
}

/// In the past tense, with nothing said of today.
pub(super) fn moved(
    signal: &Definition,
    part: Option<&str>,
    [before, after]: [f64; 2],
    day: &str,
) -> Sentence {
    let [from, to] = [before, after].map(|level| numbers::level(level, signal.scale));
    Sentence {
        lead: format!(
            "{} {} from {from} to {to}",
            signal.label,
            if after > before { "rose" } else { "fell" }
        ),
        rest: format!(" {} on {day}", numbers::unit(signal, part)),
    }
}

pub(super) fn whose(model: Option<&str>, member: Option<&str>) -> String {
    let named = [("on", model), ("for", member)].into_iter();
    named
        .filter_map(|(word, of)| Some(format!(", {word} {}", name(of?))))
        .collect()
}
