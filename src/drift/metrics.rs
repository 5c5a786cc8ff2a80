//! What each metric is called and how it is judged. `queries/observations.sql` defines its value.

use serde::Serialize;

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

#[derive(Debug)]
pub(crate) struct Definition {
    pub id: &'static str,
    pub label: &'static str,
    pub unit: &'static str,
    pub meaning: &'static str,
    pub scale: Scale,
    pub worse: Worse,
    /// Whether it is part of the health score and the verdict.
    pub is_scored: bool,
    /// The smallest ratio of after to before, either way, that matters.
    pub matters_from: f64,
    /// The healthy and the concerning bound published by lucemia/claude-session-analyzer.
    pub band: Option<(f64, f64)>,
    /// The English phrase list that it counts.
    pub phrases: Option<List>,
}

const SCORED: Definition = Definition {
    id: "",
    label: "",
    unit: "per 1K tool calls",
    meaning: "",
    scale: Scale::PerThousand,
    worse: Worse::Higher,
    is_scored: true,
    matters_from: 1.2,
    band: None,
    phrases: None,
};
const SHARE: Definition = Definition {
    scale: Scale::Share,
    ..SCORED
};
const CONTEXT: Definition = Definition {
    scale: Scale::Plain,
    worse: Worse::Neither,
    is_scored: false,
    ..SCORED
};

pub(crate) const READ_EDIT_RATIO: &str = "read_edit_ratio";
pub(crate) const FRUSTRATION_RATE: &str = "frustration_rate";
pub(crate) const THINKING_LENGTH: &str = "thinking_length";
pub(crate) const THINKING_REDACTION_RATE: &str = "thinking_redaction_rate";

pub(crate) const METRICS: &[Definition] = &[
    Definition {
        id: READ_EDIT_RATIO,
        label: "Read:Edit",
        unit: "file reads per edit",
        meaning: "How much the model reads for each edit it makes, through any tool.",
        scale: Scale::Plain,
        worse: Worse::Lower,
        band: Some((6.0, 2.0)),
        ..SCORED
    },
    Definition {
        id: "write_share",
        label: "Whole-file writes",
        unit: "of edits and writes",
        meaning: "How often it writes a whole file and does not edit a part.",
        band: Some((0.05, 0.10)),
        ..SHARE
    },
    Definition {
        id: "reasoning_loops",
        label: "Reasoning loops",
        meaning: "Self-corrections in its replies, such as “oh wait” or “let me try again”.",
        band: Some((10.0, 20.0)),
        phrases: Some(List::ReasoningLoops),
        ..SCORED
    },
    Definition {
        id: FRUSTRATION_RATE,
        label: "Frustration",
        unit: "of prompts",
        meaning: "Prompts with a clear sign of frustration, such as “I already told you”.",
        band: Some((0.06, 0.10)),
        phrases: Some(List::Frustration),
        ..SHARE
    },
    Definition {
        id: THINKING_LENGTH,
        label: "Thinking depth",
        unit: "per thinking block",
        meaning: "Thinking tokens where they are logged, else signature length, within one model.",
        scale: Scale::Plain,
        worse: Worse::Lower,
        ..SCORED
    },
    Definition {
        id: "blind_edit_rate",
        label: "Blind edits",
        unit: "of edits",
        meaning: "Edits to a file that it had not read or written earlier in the session.",
        ..SHARE
    },
    Definition {
        id: "edit_failure_rate",
        label: "Failed edits",
        unit: "of edits",
        meaning: "Calls to an edit tool that returned an error. Rejected edits are left out.",
        ..SHARE
    },
    Definition {
        id: "interrupts",
        label: "Interrupts",
        meaning: "Times you stopped it or rejected a tool call.",
        ..SCORED
    },
    Definition {
        id: "admitted_errors",
        label: "Admitted errors",
        meaning: "Concessions in its replies, such as “you’re right” or “my mistake”.",
        phrases: Some(List::AdmittedErrors),
        ..SCORED
    },
    Definition {
        id: "premature_stops",
        label: "Premature stops",
        unit: "of turns",
        meaning: "Turns that end by giving up, dodging or asking leave to go on.",
        phrases: Some(List::PrematureStops),
        ..SHARE
    },
    Definition {
        id: "shortcut_words",
        label: "Shortcut words",
        meaning: "Words for the easy way in its replies, such as “simplest” or “workaround”.",
        phrases: Some(List::ShortcutWords),
        ..SCORED
    },
    Definition {
        id: "cache_hit_rate",
        label: "Cache hits",
        unit: "of input tokens",
        meaning: "Input that was read from the prompt cache. It bears on cost, not on the verdict.",
        worse: Worse::Lower,
        is_scored: false,
        // From 95% to 90% doubles the input that is paid for in full.
        matters_from: 1.05,
        ..SHARE
    },
    Definition {
        id: THINKING_REDACTION_RATE,
        label: "Hidden thinking",
        unit: "of thinking blocks",
        meaning: "Thinking blocks logged without their text. That is a display setting, not less thinking.",
        scale: Scale::Share,
        ..CONTEXT
    },
    Definition {
        id: "api_turns_per_prompt",
        label: "API turns",
        unit: "responses per prompt",
        meaning: "How many responses it takes to finish a turn.",
        ..CONTEXT
    },
    Definition {
        id: "tokens_per_prompt",
        label: "Tokens",
        unit: "per prompt",
        meaning: "Input, output and cache tokens for each prompt.",
        ..CONTEXT
    },
];

impl Definition {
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

pub(crate) fn scored() -> impl Iterator<Item = &'static Definition> {
    METRICS.iter().filter(|metric| metric.is_scored)
}
