//! What there is to say about a signal.

use serde::Serialize;

use super::counts::COUNTS;
use crate::logs::text::phrases::List;

/// A further part, or one model's work, is a further chance for noise, and gets this much of the budget.
pub const FURTHER_SHARE: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Area {
    /// Whether what the agent made came out right.
    Work,
    #[default]
    Behaviour,
    Cost,
    Service,
}

impl Area {
    /// Work and behaviour are both the model's doing, so one verdict covers them.
    pub fn judged_as(self) -> Self {
        if self == Self::Work {
            Self::Behaviour
        } else {
            self
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Worse {
    Lower,
    Higher,
    /// Shown for context, and never a finding.
    Neither,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    Plain,
    /// From 0 to 1, and shown as a percentage.
    Share,
    PerThousand,
    Usd,
}

/// A sum of counts over a sum of counts.
#[derive(Debug)]
pub struct Fraction {
    pub numerator: &'static [&'static str],
    pub denominator: &'static [&'static str],
    /// Fractions of one signal in different units are never compared with each other.
    pub unit: &'static str,
    /// Each fraction has a usual rate of its own, and each part a noise of its own.
    pub part: &'static str,
}

macro_rules! ratio {
    ($($top:ident)&+ / $($bottom:ident)&+ $(, in $unit:literal)? $(, for $part:literal)?) => {
        $crate::signals::Fraction {
            numerator: &[$(stringify!($top)),+],
            denominator: &[$(stringify!($bottom)),+],
            unit: concat!($($unit)?),
            part: concat!($($part)?),
        }
    };
}
pub(super) use ratio;

/// Where work can move to and be out of a signal's sight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elsewhere {
    Subagents,
    Searches,
    UnknownReads,
    UnknownEdits,
}

impl Elsewhere {
    /// The signal of the work there, one that such a move shows in, and its twin that counts the moved work too.
    pub fn signals(self) -> [&'static str; 3] {
        match self {
            Self::Subagents => [
                "subagent_reads_per_edit",
                "read_edit_ratio",
                "all_threads_read_edit_ratio",
            ],
            Self::Searches => ["searches_per_edit", "read_edit_ratio", "looks_per_edit"],
            Self::UnknownReads => [
                "unknown_tool_share",
                "read_edit_ratio",
                "possible_read_edit_ratio",
            ],
            Self::UnknownEdits => ["unknown_tool_share", "write_share", "possible_write_share"],
        }
    }
}

/// The bounds that lucemia/claude-session-analyzer published.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Band {
    pub healthy: f64,
    pub concerning: f64,
}

pub(super) const fn band(healthy: f64, concerning: f64) -> Option<Band> {
    Some(Band {
        healthy,
        concerning,
    })
}

#[derive(Debug, Serialize)]
pub struct Definition {
    pub id: &'static str,
    #[serde(skip)]
    pub fractions: &'static [Fraction],
    pub area: Area,
    /// The chance that its own search finds a change in noise. With 0 it is not searched.
    pub budget: f64,
    /// The p-value at which one day's look by `check` raises an alert. With 0 it is not watched.
    /// It is highest where the size that an alert takes already keeps noise out.
    pub look_level: f64,
    pub is_by_model: bool,
    pub is_by_project: bool,
    /// Each part is searched alone, the first with most of the budget.
    pub has_separate_parts: bool,
    /// How much of its counts is one observation: 1 for events, and more for tokens.
    pub grain: f64,
    /// Its spread from day to day and its dispersion, where no table of people's logs can give them.
    #[serde(skip)]
    pub known_noise: Option<[f64; 2]>,
    /// Signals that count the same events, and speak for it when they move too.
    pub is_part_of: &'static [&'static str],
    /// A signal of the person's own habits, and the ratio from which a move in it explains this one.
    pub follows: Option<(&'static str, f64)>,
    pub follows_effort: bool,
    /// It is a number of tokens of context, so the length of contexts is no explanation of it.
    pub is_context_size: bool,
    /// It is the same in every project and on every model.
    pub is_of_account: bool,
    pub includes_subagents: bool,
    /// It is measured only in projects that have checks.
    pub needs_checks: bool,
    #[serde(skip)]
    pub explained_by: &'static [Elsewhere],
    pub label: &'static str,
    pub unit: &'static str,
    /// What its denominator counts.
    pub sample: &'static str,
    /// Its level as a sentence, with `{}` for the figure.
    pub sentence: &'static str,
    pub meaning: &'static str,
    /// What to try when it has got worse.
    pub advice: &'static str,
    /// What a line of release notes that bears on it may hold.
    pub keywords: &'static [&'static str],
    pub scale: Scale,
    pub worse: Worse,
    /// Whether it is part of the health score and the verdict.
    pub is_scored: bool,
    /// The smallest ratio of after to before, either way, that matters.
    pub matters_from: f64,
    /// The ratio from which a change for the worse can be an alert, or a regression by itself.
    pub regresses_from: f64,
    /// The smallest difference between after and before that matters.
    pub least_difference: f64,
    pub band: Option<Band>,
    /// For a share that says how logs are recorded, the smallest move worth listing, and what it is a share of.
    pub listed_from: Option<(f64, &'static str)>,
}

pub(super) const SCORED: Definition = Definition {
    id: "",
    fractions: &[],
    area: Area::Behaviour,
    budget: 0.001,
    look_level: 0.00002,
    is_by_model: false,
    is_by_project: false,
    has_separate_parts: false,
    grain: 1.0,
    known_noise: None,
    is_part_of: &[],
    follows: None,
    follows_effort: false,
    is_context_size: false,
    is_of_account: false,
    sentence: "",
    includes_subagents: false,
    needs_checks: false,
    explained_by: &[],
    label: "",
    unit: "per 1,000 tool calls",
    sample: "tool calls",
    meaning: "",
    keywords: &["system prompt", "default effort", "default model"],
    advice: "",
    scale: Scale::PerThousand,
    worse: Worse::Higher,
    is_scored: true,
    matters_from: 1.2,
    regresses_from: 1.5,
    least_difference: 0.0,
    band: None,
    listed_from: None,
};
pub(super) const SHARE: Definition = Definition {
    scale: Scale::Share,
    ..SCORED
};
pub(super) const CONTEXT: Definition = Definition {
    scale: Scale::Plain,
    worse: Worse::Neither,
    is_scored: false,
    ..SCORED
};

impl Definition {
    /// The English phrase list that it counts.
    pub fn phrases(&self) -> Option<List> {
        let counted = self.fractions.first()?.numerator;
        COUNTS
            .iter()
            .find(|count| counted.contains(&count.id))?
            .phrases
    }

    /// Whether logs with the counts for which `gives` holds can measure it.
    pub fn is_given(&self, gives: impl Fn(&str) -> bool) -> bool {
        self.fractions.iter().any(|fraction| {
            fraction
                .numerator
                .iter()
                .chain(fraction.denominator)
                .all(|count| gives(count))
        })
    }

    pub fn needs_english(&self) -> bool {
        self.phrases().is_some()
            || self
                .fractions
                .iter()
                .any(|fraction| fraction.numerator == ["pushback_prompts"])
    }

    /// Whether `check` tests it.
    pub fn is_watched(&self) -> bool {
        self.worse != Worse::Neither && self.look_level > 0.0
    }

    pub fn is_worse(&self, log_ratio: f64) -> bool {
        self.worse != Worse::Neither && log_ratio * self.direction() < 0.0
    }

    pub fn scaled(&self, rate: f64) -> f64 {
        if self.scale == Scale::PerThousand {
            rate * 1000.0
        } else {
            rate
        }
    }

    /// The name of the series that `fraction` is searched in. It is empty if the signal has one only.
    pub fn part_of(&self, fraction: &Fraction) -> &'static str {
        if self.has_separate_parts {
            fraction.part
        } else {
            fraction.unit
        }
    }

    /// The name of each series that is searched, with its budget.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let parts = self
            .fractions
            .chunk_by(|a, b| self.part_of(a) == self.part_of(b));
        parts.enumerate().map(|(index, part)| {
            let is_further = index > 0 && self.has_separate_parts;
            let share = if is_further { FURTHER_SHARE } else { 1.0 };
            (self.part_of(&part[0]), self.budget * share)
        })
    }

    /// The relative change for the worse whose log ratio has this size.
    pub fn worsened_by(&self, size: f64) -> f64 {
        (-self.direction() * size).exp_m1()
    }

    /// 1 if more is better, −1 if more is worse.
    pub fn direction(&self) -> f64 {
        if self.worse == Worse::Higher {
            -1.0
        } else {
            1.0
        }
    }
}
