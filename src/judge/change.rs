//! A change, as plain data: what moved, when, what became of it, and whose side it is on.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::judge::explanation::Explanation;
use crate::judge::series::cells::Cell;
pub use crate::judge::series::version::{VersionChange, VersionKind};
use crate::judge::stats::effect::Effect;
use crate::judge::stats::false_discovery_rates;
use crate::logs::text::habits::Among;
use crate::signals::{self, Area, Definition, Fraction, Worse};

/// A relative change, where −0.25 is a quarter less, with its 95% interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    pub change: f64,
    pub low: f64,
    pub high: f64,
    pub p_value: f64,
    /// The p-value, corrected for testing every metric.
    pub q_value: f64,
}

impl Estimate {
    pub fn matters(&self, signal: &Definition) -> bool {
        self.change.ln_1p().abs() >= signal.matters_from.ln()
    }

    /// For a family of tests, corrected together.
    pub fn all(effects: &[Option<Effect>]) -> Vec<Option<Self>> {
        let p_values = Vec::from_iter(effects.iter().map(|effect| Some((*effect)?.p_value)));
        let estimate = |(effect, q_value): (&Option<Effect>, Option<f64>)| {
            let Effect {
                log_ratio,
                margin,
                p_value,
            } = (*effect)?;
            Some(Self {
                change: log_ratio.exp_m1(),
                low: (log_ratio - margin).exp_m1(),
                // JSON has no infinity.
                high: (log_ratio + margin).exp_m1().min(f64::MAX),
                p_value,
                q_value: q_value?,
            })
        };
        effects
            .iter()
            .zip(false_discovery_rates(&p_values))
            .map(estimate)
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Caveat {
    NotEnglish,
    /// This agent's logs do not hold it.
    NotLogged,
    /// The two sides differ in model, unit, parser or phrase list.
    CountedDifferently,
    MovedToSubagents,
    MovedToSearches,
    MovedToUnknownTool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    ModelSide,
    #[default]
    Ambiguous,
    UserSide,
}

/// Why a change has its class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    HoldsLikeForLike,
    GoneLikeForLike,
    MostlyMix,
    UnclearLikeForLike,
    #[default]
    NoSharedWork,
    PromptsChanged,
    SessionsChanged,
    /// The person changed the effort level.
    OwnEffort,
    /// One of its explanations is on the person's side.
    Explained,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// The latest days of that work still show it.
    #[default]
    Standing,
    /// The same work was seen back near its old level.
    Recovered,
    /// That work is no longer done, and was still changed when it was last seen.
    LeftBehind,
}

/// The last days on which a change was seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LatestDays {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub model: Option<String>,
    /// What their work would have given at the earlier rates, and what it gave.
    pub before: f64,
    pub after: f64,
}

/// One of the habits that moved most in a change of `style`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MovedHabit {
    pub id: String,
    pub label: String,
    pub among: Among,
    /// Shares of its occasions.
    pub before: f64,
    pub after: f64,
}

/// How much something should worry a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Red,
    Yellow,
    Green,
    /// It has passed or is only context, or even a large change could have been missed.
    Untested,
}

/// One signal that moved, at its own date.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Change {
    pub signal: &'static str,
    pub area: Area,
    /// The one that most of the changed work was on.
    pub model: Option<String>,
    /// It was left behind because its last model was not used again.
    pub is_model_dropped: bool,
    /// It stands, and a later change of the same signal gives the present level.
    pub is_overtaken: bool,
    /// The person whose work it is, in a team.
    pub member: Option<String>,
    /// The part of the signal, or the unit that it was measured in, where it has several.
    pub part: Option<&'static str>,
    /// Only for `allowance`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    pub state: State,
    pub since: NaiveDate,
    /// The first day of a gap in that work that ended on `since`. It may have begun on any day of it.
    pub gap_since: Option<NaiveDate>,
    /// The last changed day, or `None` while it stands.
    pub until: Option<NaiveDate>,
    pub recovered_on: Option<NaiveDate>,
    /// A 95% interval for `since`.
    pub earliest: NaiveDate,
    pub latest: NaiveDate,
    /// What the work since then would have given at the earlier rates.
    pub before: f64,
    pub after: f64,
    pub latest_days: LatestDays,
    /// Never for a signal that is context.
    pub is_worse: bool,
    pub class: Class,
    pub evidence: Evidence,
    pub p_value: f64,
    pub like_for_like: Option<Estimate>,
    /// It is enough for a regression verdict by itself.
    pub is_regression: bool,
    /// `check` has raised it, and the search has not passed it yet.
    pub is_early: bool,
    /// It is doubtful, and the search passed it only with the last day. It does not move the verdict yet.
    pub is_first_seen: bool,
    /// The days on which `check` raises it and sees its end.
    pub raised_on: Option<NaiveDate>,
    pub cleared_on: Option<NaiveDate>,
    /// Its p-value as a share of what its search was allowed.
    #[serde(skip)]
    pub budget_used: f64,
    /// It shows with every model and person taken together.
    #[serde(skip)]
    pub is_pooled: bool,
    /// Set if only the recording changed.
    #[serde(skip)]
    pub caveat: Option<Caveat>,
    /// The signal of another change that counts the same events.
    pub same_evidence_as: Option<&'static str>,
    pub coincides_with: Vec<VersionChange>,
    /// How many arrived within the interval of its date. A crowd lists its own instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cli_versions: Option<usize>,
    /// The best first.
    pub explanations: Vec<Explanation>,
    /// The first and last day that `before` and `after` are of.
    pub compared: [NaiveDate; 2],
    pub days: Vec<DayValue>,
    /// These two are only for `style`. The model is another that the person has used.
    pub habits: Vec<MovedHabit>,
    pub resembles: Option<String>,
}

impl Change {
    pub fn is_standing_for_worse(&self) -> bool {
        self.is_worse && self.state == State::Standing
    }

    /// Whether its date may lie from `earliest` to `latest`.
    pub fn may_begin_within(&self, earliest: NaiveDate, latest: NaiveDate) -> bool {
        self.earliest <= latest && earliest <= self.latest
    }

    pub fn definition(&self) -> &'static Definition {
        signals::find(self.signal).unwrap_or(&signals::HEALTH)
    }

    /// Whether it is about that fraction of its signal.
    pub fn is_about(&self, fraction: &Fraction) -> bool {
        self.part
            .is_none_or(|part| part == fraction.part || part == fraction.unit)
    }

    pub fn is_of_style(&self) -> bool {
        self.signal == signals::STYLE.id
    }

    /// A change of manner is not worse, but is as much worth reporting.
    pub fn is_of_concern(&self) -> bool {
        self.is_worse || self.is_of_style()
    }

    pub fn is_better(&self) -> bool {
        !self.is_worse && self.definition().worse != Worse::Neither
    }

    /// Whether it was still there on `day`, or began later.
    pub fn lasted_until(&self, day: NaiveDate) -> bool {
        self.until.is_none_or(|until| until >= day)
    }

    /// `Some(true)` for a changed day, `Some(false)` for one before it, and `None` if it is not compared.
    pub fn side_of_day(&self, day: NaiveDate) -> Option<bool> {
        let is_compared = (self.compared[0]..=self.compared[1]).contains(&day);
        is_compared.then_some(day >= self.since)
    }

    pub fn side(&self, cell: &Cell) -> Option<bool> {
        self.side_of_day(cell.day)
            .filter(|_| self.member.as_ref().is_none_or(|own| *own == cell.member))
    }

    pub fn mark(&self) -> Mark {
        let is_of_model = self.area.judged_as() == Area::Behaviour || self.is_regression;
        match self.class {
            _ if self.state != State::Standing => Mark::Untested,
            _ if self.is_better() => Mark::Green,
            _ if self.is_of_style() => Mark::Yellow,
            _ if !self.is_worse => Mark::Untested,
            Class::ModelSide if is_of_model => Mark::Red,
            _ => Mark::Yellow,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct DayValue {
    pub day: NaiveDate,
    pub value: f64,
    /// Only in a crowd.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub people: Option<usize>,
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn march(day: u32) -> NaiveDate {
        NaiveDate::from_ymd_opt(2026, 3, day).unwrap()
    }

    /// A sure regression by half, which stands.
    pub fn fall(signal: &'static str, day: u32) -> Change {
        Change {
            signal,
            since: march(day),
            earliest: march(day),
            latest: march(day),
            before: 2.0,
            after: 1.0,
            is_worse: true,
            is_regression: true,
            class: Class::ModelSide,
            ..Change::default()
        }
    }
}
