//! The signals that are only searched alone. Real incidents have each moved one of these.

use super::definition::{Area, CONTEXT, Definition, SHARE, Scale, Worse, ratio};
use super::ids::THINKING_SHARE;

const RATE: Definition = Definition {
    is_scored: false,
    budget: 0.002,
    ..SHARE
};
const AMOUNT: Definition = Definition {
    scale: Scale::Plain,
    area: Area::Cost,
    regresses_from: 1.3,
    is_context_size: true,
    ..RATE
};

pub(super) const SEARCHED: &[Definition] = &[
    Definition {
        id: THINKING_SHARE,
        fractions: &[
            ratio!(opening_thoughts / opening_responses, for "after a prompt"),
            ratio!(direct_thoughts / direct_responses, for "after a prompt"),
            ratio!(loop_thoughts / loop_responses, for "in the tool loop"),
            ratio!(closing_thoughts / closing_responses, for "in the tool loop"),
        ],
        budget: 0.023,
        look_level: 0.0016,
        is_by_model: true,
        follows_effort: true,
        is_scored: true,
        label: "Thinking",
        sample: "responses",
        keywords: &["think", "effort", "reasoning"],
        unit: "of responses",
        sentence: "Thinks on {} of responses",
        meaning: "Responses that think before they answer, within one model.",
        advice: "Check that thinking is on, and set the effort level yourself with {effort}.",
        worse: Worse::Lower,
        ..RATE
    },
    Definition {
        id: "tool_failure_rate",
        fractions: &[
            ratio!(refused_changes / answered_changes),
            ratio!(refused_other_calls / answered_other_calls),
        ],
        budget: 0.004,
        look_level: 0.0002,
        label: "Refused calls",
        keywords: &[
            "tool call",
            "tool input",
            "validation",
            "edit tool",
            "read tool",
            "write tool",
            "been read",
        ],
        unit: "of tool calls",
        sentence: "{} of its tool calls are refused as mistakes",
        meaning: "Calls that could not run as the model made them. A failed command or a denial is not one.",
        advice: "`coalmine sessions` names the tool and the kind of mistake.",
        ..RATE
    },
    Definition {
        id: "repeat_rate",
        fractions: &[
            ratio!(repeated_reads / read_lookups),
            ratio!(repeated_searches / search_lookups),
        ],
        budget: 0.001,
        label: "Repeated lookups",
        sample: "reads and searches",
        keywords: &["compact", "context", "thinking", "re-read"],
        unit: "of reads and searches",
        sentence: "Repeats {} of its reads and searches",
        meaning: "Reads and searches made again with nothing changed in between, as by a model that forgets.",
        advice: "Start a new session for each task, so that it has less to remember.",
        ..RATE
    },
    Definition {
        id: "pushback_rate",
        fractions: &[ratio!(pushback_prompts / prompts)],
        follows: Some(("words_per_prompt", 2.0)),
        label: "Pushback",
        sample: "prompts",
        unit: "of prompts",
        sentence: "You push back in {} of prompts",
        meaning: "Prompts that say that the last work or claim was wrong, missing or unwanted.",
        advice: "`coalmine sessions --by pushback_rate` shows where. Put a correction that you keep making in {instructions}.",
        ..RATE
    },
    Definition {
        id: "reply_length",
        fractions: &[ratio!(reply_words / replies)],
        budget: 0.004,
        is_by_model: true,
        label: "Reply length",
        sample: "replies",
        keywords: &["system prompt", "concise", "verbos", "output style"],
        unit: "words",
        sentence: "Ends a turn with {} words",
        meaning: "Words in a turn’s last reply, within one model.",
        ..CONTEXT
    },
    Definition {
        id: "cache_miss_rate",
        fractions: &[
            ratio!(prompt_cache_misses / warm_prompt_requests, for "after a prompt"),
            ratio!(loop_cache_misses / warm_loop_requests, for "in the tool loop"),
        ],
        area: Area::Cost,
        budget: 0.016,
        look_level: 0.0002,
        has_separate_parts: true,
        label: "Cache misses",
        sample: "requests",
        keywords: &["cach"],
        unit: "of requests",
        sentence: "Pays again for cached context on {} of requests",
        meaning: "Requests that paid again for over half of their context, though it should still have been in the cache. Those after a long pause are left out.",
        advice: "{keep_cache}",
        ..RATE
    },
    Definition {
        id: "one_hour_cache_share",
        fractions: &[ratio!(cache_write_1h_tokens / known_lifetime_tokens)],
        area: Area::Cost,
        budget: 0.004,
        look_level: 0.0002,
        regresses_from: 1.3,
        grain: 3000.0,
        is_of_account: true,
        label: "One-hour cache",
        sample: "tokens written",
        keywords: &["cach", "ttl"],
        unit: "of cache writes",
        sentence: "Keeps {} of cache writes for an hour",
        meaning: "The rest last five minutes, so a longer pause pays for the whole context again.",
        advice: "{longer_cache}",
        worse: Worse::Lower,
        ..RATE
    },
    Definition {
        id: "start_context",
        fractions: &[ratio!(start_tokens / session_starts)],
        is_by_project: true,
        label: "Starting context",
        sample: "sessions",
        keywords: &[
            "system prompt",
            "tool description",
            "tool search",
            "token usage",
            "context usage",
            "skill list",
        ],
        unit: "tokens",
        sentence: "Starts a session with {} tokens",
        meaning: "Input of a session’s first request, within one project: instructions, tools and your prompt.",
        advice: "{trim_start}",
        ..AMOUNT
    },
    Definition {
        id: "context_tokens",
        fractions: &[ratio!(
            input_tokens & cache_write_tokens & cache_read_tokens / metered_responses
        )],
        budget: 0.001,
        follows: Some(("responses_per_session", 1.3)),
        label: "Context",
        sample: "responses",
        keywords: &["compact", "context window", "1m context"],
        unit: "tokens per response",
        sentence: "Sends {} tokens with each request",
        meaning: "Input and cache tokens for each response.",
        advice: "Use {clear} between tasks, or {compact} sooner.",
        ..AMOUNT
    },
    Definition {
        id: "output_speed",
        fractions: &[
            ratio!(short_output_pace / short_output_tokens),
            ratio!(medium_output_pace / medium_output_tokens),
            ratio!(long_output_pace / long_output_tokens),
            ratio!(longest_output_pace / longest_output_tokens),
            ratio!(fast_output_pace / fast_output_tokens),
        ],
        area: Area::Service,
        budget: 0.01,
        look_level: 0.005,
        regresses_from: 1.3,
        is_by_model: true,
        grain: 40.0,
        label: "Output speed",
        sample: "output tokens",
        keywords: &["stream", "latency", "slow", "faster", "speed"],
        unit: "tokens a second",
        sentence: "Writes {} tokens a second",
        meaning: "From the line before a response to its last, within one model, speed tier and size.",
        advice: "Check your network, any proxy and the provider’s status page.",
        scale: Scale::Plain,
        worse: Worse::Lower,
        ..RATE
    },
    Definition {
        id: "api_error_rate",
        fractions: &[ratio!(
            failed_requests & retried_requests & cut_off_responses / responses & failed_requests
        )],
        area: Area::Service,
        label: "API errors",
        sample: "requests",
        keywords: &[
            "retry",
            "retries",
            "timeout",
            "overload",
            "api error",
            "token limit",
        ],
        unit: "of requests",
        sentence: "{} of requests fail, are retried or are cut off",
        meaning: "Requests that failed, were retried or stopped at the token limit. Usage limits and logins are left out.",
        advice: "Check your network, any proxy and the provider’s status page.",
        ..RATE
    },
    Definition {
        id: "model_substitution",
        fractions: &[ratio!(substituted_responses / responses)],
        area: Area::Service,
        label: "Model substitution",
        sample: "responses",
        keywords: &["fallback", "fall back", "falls back", "default model"],
        unit: "of responses",
        sentence: "{} of responses come from a model that you did not choose",
        meaning: "Responses from a fallback, from another model than the request named, or from one that took over in the middle of a turn.",
        advice: "See in {model} which one is chosen, and in your settings whether they name a fallback.",
        ..RATE
    },
    Definition {
        id: "context_window",
        fractions: &[ratio!(window_tokens / windowed_responses)],
        area: Area::Service,
        budget: 0.001,
        // It is a setting, so it has next to no noise.
        known_noise: Some([0.01, 0.0]),
        matters_from: 1.03,
        regresses_from: 1.03,
        is_by_model: true,
        label: "Context window",
        sample: "responses",
        keywords: &["context window"],
        unit: "tokens",
        sentence: "Has a context window of {} tokens",
        meaning: "The most that a request can hold, as the logs state it, within one model.",
        advice: "See whether your settings name a context window.",
        worse: Worse::Lower,
        ..AMOUNT
    },
    Definition {
        id: "fixed_reasoning_share",
        fractions: &[ratio!(stopped_thoughts / long_thoughts)],
        budget: 0.0,
        is_by_model: true,
        label: "Reasoning that stops at a fixed count",
        sample: "long thoughts",
        unit: "of thoughts that reach 516 tokens",
        sentence: "Stops {} of its long thoughts at a fixed count",
        meaning: "Thoughts of exactly 516, 1,034 or 1,552 tokens. That they do harm is not shown.",
        scale: Scale::Share,
        ..CONTEXT
    },
];
