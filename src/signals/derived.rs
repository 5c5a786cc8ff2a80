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

/// What 100% of a usage limit buys. Cents for a percentage point are dollars for a hundred.
pub static ALLOWANCE: Definition = Definition {
    id: "allowance",
    fractions: &[
        ratio!(five_hour_cents / five_hour_points, for "five_hour"),
        ratio!(weekly_cents / weekly_points, for "weekly"),
        ratio!(monthly_cents / monthly_points, for "monthly"),
    ],
    area: Area::Cost,
    budget: 0.03,
    look_level: 0.002,
    has_separate_parts: true,
    is_by_model: true,
    is_by_project: true,
    // Days of real, nearly whole logs lie 8% to 18% apart. Rounding adds about as much variance as
    // the share of the work that is outside runs.
    known_noise: Some([0.15, 0.3]),
    matters_from: 1.15,
    regresses_from: 1.2,
    label: "Allowance",
    sample: "percentage points",
    unit: "of use",
    sentence: "Your limit allows {} of use",
    meaning: "What 100% of a usage limit buys at list prices, within one plan and model, from how fast it fills during turns.",
    advice: "`coalmine limits` has the evidence. If your plan is as it was and nothing else uses the account, tell the maker.",
    scale: Scale::Usd,
    worse: Worse::Lower,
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
