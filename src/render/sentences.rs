//! A change in words. The report, `check`, the notice and `history` all say it this way.

use chrono::{Datelike, NaiveDate};
use serde::Serialize;

use super::numbers::{self, name};
use crate::answers::gist::Gist;
use crate::signals::{self, Definition};

/// From this ratio, a multiple is easier to read than a percentage.
const MULTIPLE_FROM: f64 = 3.0;

/// It has no full stop. A page sets `lead` in bold.
#[derive(Clone, Serialize)]
pub(super) struct Sentence {
    pub lead: String,
    pub rest: String,
}

/// Dates in the year of `today` are given without it.
pub(super) fn of(gist: &Gist, today: NaiveDate) -> Sentence {
    let Some(signal) = signals::find(&gist.signal) else {
        return Sentence {
            lead: gist.signal.clone(),
            rest: format!(" changed {}", when(gist, today)),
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
                start(gist, today)
            ),
        };
    }
    let mut sentence = moved(
        signal,
        gist.part.as_deref(),
        [before, after],
        &when(gist, today),
    );
    sentence.rest += &whose(gist.model.as_deref(), gist.member.as_deref());
    sentence.rest += &ending(gist, signal, today);
    sentence
}

/// As "on 28 March", or across a gap "between 13 and 28 March".
pub(super) fn when(gist: &Gist, today: NaiveDate) -> String {
    let since = numbers::day(gist.since, today);
    match gist.gap_since {
        None => format!("on {since}"),
        Some(first) if first.with_day(1) == gist.since.with_day(1) => {
            format!("between {} and {since}", first.day())
        }
        Some(first) => format!("between {} and {since}", numbers::day(first, today)),
    }
}

/// What follows "since" or "from".
pub(super) fn start(gist: &Gist, today: NaiveDate) -> String {
    match gist.gap_since {
        None => numbers::day(gist.since, today),
        Some(_) => format!("some time {}", when(gist, today)),
    }
}

/// As "rose by 35% on 3 March". A signal's second step gives no levels, since they are of other
/// work than those of its first, and would seem to contradict them.
pub(super) fn in_short(gist: &Gist, today: NaiveDate) -> String {
    let size = match gist.levels() {
        [0.0, _] => "rose from none".into(),
        [_, 0.0] => "fell to none".into(),
        [before, after] if after >= MULTIPLE_FROM * before => {
            format!("rose {}-fold", numbers::count(after / before))
        }
        [before, after] => {
            let share = numbers::percent(Some((after / before - 1.0).abs()), Some(0));
            format!(
                "{} by {share}",
                if after > before { "rose" } else { "fell" }
            )
        }
    };
    let signal = signals::find(&gist.signal).filter(|_| gist.until.is_some());
    format!(
        "{size} {}{}{}",
        when(gist, today),
        whose(gist.model.as_deref(), None),
        signal.map_or(String::new(), |signal| ending(gist, signal, today))
    )
}

/// What became of a change that does not give today's level.
fn ending(gist: &Gist, signal: &Definition, today: NaiveDate) -> String {
    let ([before, after], day) = (gist.levels(), |day| numbers::day(day, today));
    let latest_model = gist.latest_days.as_ref().and_then(|of| of.model.as_deref());
    let still = if after > before { "high" } else { "low" };
    match (gist.recovered_on, gist.until, latest_model) {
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
    }
}

/// In the past tense, with nothing said of today.
pub(super) fn moved(
    signal: &Definition,
    part: Option<&str>,
    [before, after]: [f64; 2],
    when: &str,
) -> Sentence {
    let [from, to] = [before, after].map(|level| numbers::level(level, signal.scale));
    Sentence {
        lead: format!(
            "{} {} from {from} to {to}",
            signal.label,
            if after > before { "rose" } else { "fell" }
        ),
        rest: format!(" {} {when}", numbers::unit(signal, part)),
    }
}

pub(super) fn whose(model: Option<&str>, member: Option<&str>) -> String {
    let named = [("on", model), ("for", member)].into_iter();
    named
        .filter_map(|(word, of)| Some(format!(", {word} {}", name(of?))))
        .collect()
}
