//! The signals that are not made of the counts in `sums`.

use super::definition::{Area, CONTEXT, Definition, SHARE, Scale, Worse, ratio};

/// The scored signals as one series. Its level is an index, with 1 for the usual.
pub static HEALTH: Definition = Definition {
    id: "health_score",
    budget: 0.01,
    look_level: 0.0002,
    label: "Combined habits",
    unit: "of the usual",
    sentence: "Its habits together score {} of their usual",
    meaning: "Thinking, reading, editing and corrections as one figure, which shows many small moves at once.",
    advice: "Set the effort level yourself with {effort}.",
    worse: Worse::Lower,
    regresses_from: 1.3,
    is_scored: false,
    ..SHARE
};

/// It is found in all the habits together. Its level is of the three that moved most: the share of
/// their occasions that are in the new manner.
pub static STYLE: Definition = Definition {
    id: "style",
    budget: 0.01,
    look_level: 0.0004,
    known_noise: Some([0.2, 1.0]),
    matters_from: 1.0,
    is_by_model: true,
    label: "Manner",
    sample: "occasions",
    keywords: &[
        "system prompt",
        "output style",
        "concise",
        "format",
        "bash tool",
    ],
    unit: "of the time in the new manner, over its three habits",
    meaning: "Its ways of writing and of using the shell, under one model’s name. A new prompt, new work or another model can change them, and that says nothing of quality.",
    advice: "If you changed no instructions or output style, read a few recent replies beside older ones.",
    scale: Scale::Share,
    ..CONTEXT
};

/// Cost is no count, so this is in no table and is only compared.
pub static PROMPT_COST: Definition = Definition {
    id: "cost_per_prompt",
    fractions: &[ratio!(cost_usd / prompts)],
    area: Area::Cost,
    label: "Cost of a prompt",
    unit: "USD, without subagents",
    worse: Worse::Higher,
    ..CONTEXT
};

/// A probe's signals are only scanned, since the canary and synthetics raise their own alerts.
const OF_PROBE: Definition = Definition {
    area: Area::Service,
    budget: 0.05,
    worse: Worse::Higher,
    regresses_from: 1.2,
    is_of_account: true,
    look_level: 0.0,
    ..CONTEXT
};

pub static LATENCY: Definition = Definition {
    id: "latency",
    fractions: &[ratio!(milliseconds / checks)],
    label: "Latency",
    sample: "checks",
    unit: "ms",
    sentence: "Answers in {} ms",
    ..OF_PROBE
};

pub static DOWNTIME: Definition = Definition {
    id: "downtime",
    fractions: &[ratio!(failed_checks / checks)],
    label: "Downtime",
    sample: "checks",
    unit: "of the time",
    sentence: "Is down {} of the time",
    scale: Scale::Share,
    least_difference: 0.01,
    ..OF_PROBE
};
