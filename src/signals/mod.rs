//! The table of signals: how each is made from counts, judged and worded.

mod definition;

pub(crate) use definition::{Definition, Elsewhere, Fraction, Scale, Worse};

macro_rules! ratio {
    ($($top:ident)&+ / $($bottom:ident)&+ $(, $unit:literal)?) => {
        Fraction {
            numerator: &[$(stringify!($top)),+],
            denominator: &[$(stringify!($bottom)),+],
            unit: concat!($($unit)?),
        }
    };
}

const SCORED: Definition = Definition {
    id: "",
    fractions: &[],
    is_by_model: false,
    includes_subagents: false,
    explained_by: &[],
    label: "",
    unit: "per 1K tool calls",
    meaning: "",
    advice: "",
    scale: Scale::PerThousand,
    worse: Worse::Higher,
    is_scored: true,
    matters_from: 1.2,
    band: None,
    listed_from: None,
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
const READ_FIRST: &str =
    "Ask in {instructions} for a file and its callers to be read before it is edited.";

/// Those that a report lists.
pub(crate) const METRICS: &[Definition] = &[
    Definition {
        id: READ_EDIT_RATIO,
        fractions: &[ratio!(reads / edits)],
        advice: READ_FIRST,
        explained_by: &[Elsewhere::Subagents, Elsewhere::UnknownReads],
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
        fractions: &[ratio!(writes / edits & writes)],
        explained_by: &[Elsewhere::UnknownEdits],
        label: "Whole-file writes",
        unit: "of edits and writes",
        meaning: "How often it writes a whole file and does not edit a part.",
        band: Some((0.05, 0.10)),
        ..SHARE
    },
    Definition {
        id: "reasoning_loops",
        fractions: &[ratio!(reasoning_loops / tool_calls)],
        label: "Reasoning loops",
        meaning: "Self-corrections in its replies, such as “oh wait” or “let me try again”.",
        band: Some((10.0, 20.0)),
        ..SCORED
    },
    Definition {
        id: FRUSTRATION_RATE,
        fractions: &[ratio!(frustrated_prompts / prompts)],
        label: "Frustration",
        unit: "of prompts",
        meaning: "Prompts with a clear sign of frustration, such as “I already told you”.",
        band: Some((0.06, 0.10)),
        ..SHARE
    },
    Definition {
        id: THINKING_LENGTH,
        fractions: &[
            ratio!(thinking_tokens / token_counted_thoughts, "thinking tokens"),
            ratio!(signature_chars / signed_thoughts, "signature characters"),
        ],
        is_by_model: true,
        advice: "Raise the effort level, since the model thinks less than it did.",
        label: "Thinking depth",
        unit: "per thinking block",
        meaning: "Thinking tokens where they are logged, else signature length, within one model.",
        scale: Scale::Plain,
        worse: Worse::Lower,
        ..SCORED
    },
    Definition {
        id: "blind_edit_rate",
        fractions: &[ratio!(blind_edits / edits)],
        advice: READ_FIRST,
        explained_by: &[Elsewhere::UnknownReads],
        label: "Blind edits",
        unit: "of edits",
        meaning: "Edits to a file that it had not read or written earlier in the session.",
        ..SHARE
    },
    Definition {
        id: "edit_failure_rate",
        fractions: &[ratio!(failed_edits / settled_edits)],
        label: "Failed edits",
        unit: "of edits",
        meaning: "Calls to an edit tool that returned an error. Rejected edits are left out.",
        ..SHARE
    },
    Definition {
        id: "interrupts",
        fractions: &[ratio!(interrupts & rejections / tool_calls)],
        label: "Interrupts",
        meaning: "Times you stopped it or rejected a tool call.",
        ..SCORED
    },
    Definition {
        id: "admitted_errors",
        fractions: &[ratio!(admitted_errors / tool_calls)],
        label: "Admitted errors",
        meaning: "Concessions in its replies, such as “you’re right” or “my mistake”.",
        ..SCORED
    },
    Definition {
        id: "premature_stops",
        fractions: &[ratio!(premature_stops / prompts)],
        label: "Premature stops",
        unit: "of turns",
        meaning: "Turns that end by giving up, dodging or asking leave to go on.",
        ..SHARE
    },
    Definition {
        id: "shortcut_words",
        fractions: &[ratio!(shortcut_words / tool_calls)],
        label: "Shortcut words",
        meaning: "Words for the easy way in its replies, such as “simplest” or “workaround”.",
        ..SCORED
    },
    Definition {
        id: "cache_hit_rate",
        fractions: &[ratio!(
            cache_read_tokens / input_tokens & cache_write_tokens & cache_read_tokens
        )],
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
        fractions: &[ratio!(hidden_thinking_blocks / thinking_blocks)],
        listed_from: Some((0.4, "Thinking blocks logged without their text")),
        label: "Hidden thinking",
        unit: "of thinking blocks",
        meaning: "Thinking blocks logged without their text. That is a display setting, not less thinking.",
        scale: Scale::Share,
        ..CONTEXT
    },
    Definition {
        id: "api_turns_per_prompt",
        fractions: &[ratio!(responses / prompts)],
        label: "API turns",
        unit: "responses per prompt",
        meaning: "How many responses it takes to finish a turn.",
        ..CONTEXT
    },
    Definition {
        id: "tokens_per_prompt",
        fractions: &[ratio!(
            input_tokens & cache_write_tokens & cache_read_tokens & output_tokens / prompts
        )],
        label: "Tokens",
        unit: "per prompt",
        meaning: "Input, output and cache tokens for each prompt.",
        ..CONTEXT
    },
];

const fn helper(id: &'static str, fractions: &'static [Fraction]) -> Definition {
    Definition {
        id,
        fractions,
        ..CONTEXT
    }
}

const fn recorded(
    id: &'static str,
    fractions: &'static [Fraction],
    listed_from: f64,
    label: &'static str,
) -> Definition {
    Definition {
        listed_from: Some((listed_from, label)),
        ..helper(id, fractions)
    }
}

/// Those that only help to explain the others.
const HELPERS: &[Definition] = &[
    helper(
        "one_hour_cache_share",
        &[ratio!(cache_write_1h_tokens / cache_write_tokens)],
    ),
    helper("tool_calls_per_prompt", &[ratio!(tool_calls / prompts)]),
    helper("words_per_prompt", &[ratio!(prompt_words / prompts)]),
    Definition {
        includes_subagents: true,
        ..helper("all_threads_read_edit_ratio", &[ratio!(reads / edits)])
    },
    recorded(
        "unfinished_output_share",
        &[ratio!(unfinished_responses / responses)],
        0.25,
        "Responses whose output count may be a placeholder",
    ),
    recorded(
        "shell_read_share",
        &[ratio!(shell_reads / reads)],
        0.08,
        "File reads made through {shell}",
    ),
    recorded(
        "search_tool_share",
        &[ratio!(search_calls / tool_calls)],
        0.05,
        "Tool calls that are {search}",
    ),
    Definition {
        includes_subagents: true,
        ..recorded(
            "subagent_read_share",
            &[ratio!(subagent_reads / reads)],
            0.15,
            "File reads made by subagents",
        )
    },
    recorded(
        "agent_tool_share",
        &[ratio!(agent_calls / task_calls & agent_calls)],
        0.5,
        "Delegations logged as {delegate} and not as {old_delegate}",
    ),
    recorded(
        "unknown_tool_share",
        &[ratio!(unknown_calls / tool_calls)],
        0.05,
        "Calls of tools that coalmine does not know, which may read or edit unseen",
    ),
    recorded(
        "denied_call_share",
        &[ratio!(denied_calls / tool_calls)],
        0.02,
        "Tool calls that a hook or a permission rule denied",
    ),
    recorded(
        "unanswered_call_share",
        &[ratio!(unanswered_calls / tool_calls)],
        0.2,
        "Tool calls logged without a result, which the rates of failure need",
    ),
    recorded(
        "unmetered_share",
        &[ratio!(unmetered_responses / responses)],
        0.2,
        "Responses logged without their usage, which cost and the cache signals need",
    ),
    recorded(
        "unmeasured_thinking_share",
        &[ratio!(unmeasured_thoughts / thinking_blocks)],
        0.3,
        "Thinking blocks logged with neither signature nor tokens, which thinking depth needs",
    ),
    helper(
        "possible_read_edit_ratio",
        &[ratio!(reads & unknown_calls / edits)],
    ),
    helper(
        "possible_write_share",
        &[ratio!(writes / edits & writes & unknown_calls)],
    ),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Definition> {
    METRICS.iter().chain(HELPERS)
}

pub(crate) fn scored() -> impl Iterator<Item = &'static Definition> {
    METRICS.iter().filter(|metric| metric.is_scored)
}

#[cfg(test)]
mod tests {
    use crate::counts::COUNTS;

    #[test]
    fn every_term_is_a_count() {
        for fraction in super::all().flat_map(|signal| signal.fractions) {
            for term in [fraction.numerator, fraction.denominator].concat() {
                assert!(COUNTS.iter().any(|count| count.id == term), "{term}");
            }
        }
    }
}
