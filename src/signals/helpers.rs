//! The signals that only help to explain the others.

use super::definition::{CONTEXT, Definition, Fraction, ratio};

const fn helper(id: &'static str, fractions: &'static [Fraction]) -> Definition {
    Definition {
        id,
        fractions,
        budget: 0.0,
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

pub(super) const HELPERS: &[Definition] = &[
    helper("responses_per_session", &[ratio!(responses / sessions)]),
    helper("tool_calls_per_prompt", &[ratio!(tool_calls / prompts)]),
    helper("words_per_prompt", &[ratio!(prompt_words / prompts)]),
    Definition {
        includes_subagents: true,
        ..helper("all_threads_read_edit_ratio", &[ratio!(reads / edits)])
    },
    Definition {
        includes_subagents: true,
        ..helper("subagent_reads_per_edit", &[ratio!(subagent_reads / edits)])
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
        "scripted_call_share",
        &[ratio!(scripted_calls / tool_calls)],
        0.2,
        "Tool calls made from inside a script, whose exit codes are seldom logged",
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
        "Tool calls whose outcome is not logged, which the rates of failure leave out",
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
        "searches_per_edit",
        &[ratio!(search_calls & shell_searches / edits)],
    ),
    helper(
        "looks_per_edit",
        &[ratio!(reads & search_calls & shell_searches / edits)],
    ),
    helper(
        "possible_write_share",
        &[ratio!(writes / edits & writes & unknown_calls)],
    ),
];
