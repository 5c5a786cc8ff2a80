//! What there is to say about a signal.

use serde::Serialize;

use crate::counts::COUNTS;
use crate::text::phrases::List;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Worse {
    Lower,
    Higher,
    /// Shown for context, and never a finding.
    Neither,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scale {
    Plain,
    /// From 0 to 1, and shown as a percentage.
    Share,
    PerThousand,
}

/// A sum of counts over a sum of counts.
#[derive(Debug)]
pub(crate) struct Fraction {
    pub numerator: &'static [&'static str],
    pub denominator: &'static [&'static str],
    /// Fractions of one signal in different units are never compared with each other.
    pub unit: &'static str,
}

/// Where work can move to and be out of a signal's sight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Elsewhere {
    Subagents,
    UnknownReads,
    UnknownEdits,
}

impl Elsewhere {
    /// The signal that such a move shows in, and its twin that counts the moved work too.
    pub(crate) fn twins(self) -> [&'static str; 2] {
        match self {
            Self::Subagents => ["read_edit_ratio", "all_threads_read_edit_ratio"],
            Self::UnknownReads => ["read_edit_ratio", "possible_read_edit_ratio"],
            Self::UnknownEdits => ["write_share", "possible_write_share"],
        }
    }
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub id: &'static str,
    pub fractions: &'static [Fraction],
    pub is_by_model: bool,
    pub includes_subagents: bool,
    pub explained_by: &'static [Elsewhere],
    pub label: &'static str,
    pub unit: &'static str,
    pub meaning: &'static str,
    /// What to try when it has got worse.
    pub advice: &'static str,
    pub scale: Scale,
    pub worse: Worse,
    /// Whether it is part of the health score and the verdict.
    pub is_scored: bool,
    /// The smallest ratio of after to before, either way, that matters.
    pub matters_from: f64,
    /// The healthy and the concerning bound published by lucemia/claude-session-analyzer.
    pub band: Option<(f64, f64)>,
    /// For a share that says how logs are recorded, the smallest move worth listing, and what it is a share of.
    pub listed_from: Option<(f64, &'static str)>,
}

impl Definition {
    /// The English phrase list that it counts.
    pub(crate) fn phrases(&self) -> Option<List> {
        let counted = self.fractions.first()?.numerator;
        COUNTS
            .iter()
            .find(|count| counted.contains(&count.id))?
            .phrases
    }

    pub(crate) fn scaled(&self, rate: f64) -> f64 {
        if self.scale == Scale::PerThousand {
            rate * 1000.0
        } else {
            rate
        }
    }

    /// 1 if more is better, −1 if more is worse.
    pub(crate) fn direction(&self) -> f64 {
        if self.worse == Worse::Higher {
            -1.0
        } else {
            1.0
        }
    }
}
