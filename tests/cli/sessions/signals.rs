//! What each of the signals that are only searched alone counts.

use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text, thinking, tool_use};
use super::{json, metric, query, sandbox_with};

type Step = fn(&mut Log) -> &mut Log;

fn started() -> Log {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT);
    log
}

#[track_caller]
fn overall(log: &Log, id: &str) -> f64 {
    let report = json(&sandbox_with(&[log]), "report logs --window all");
    metric(&report, id)["overall"].as_f64().unwrap()
}

/// One column of a table, in order of time.
#[track_caller]
fn column(log: &Log, table: &str, name: &str) -> Value {
    let rows = query(
        &sandbox_with(&[log]),
        &format!("select {name} from {table}"),
    );
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[name].clone())
        .collect()
}

#[test]
fn a_response_thinks_once_however_many_blocks_it_has() {
    let mut log = started();
    log.part("m", thinking("a", 9))
        .part("m", thinking("b", 9))
        .part("m", tool_use("t", "Bash", json!({"command": "ls"})));
    log.result("t", None)
        .call("Bash", "ls")
        .call("Bash", "ls")
        .reply(text("one two three"));
    log.usage(json!({"output_tokens_details": {"thinking_tokens": 40}}));
    assert_eq!(overall(&log, "thinking_share"), 0.5);
    assert_eq!(
        column(&log, "responses", "is_to_prompt"),
        json!([true, false, false, false])
    );
    assert_eq!(
        column(&log, "responses", "reply_words"),
        json!([0, 0, 0, 3])
    );
}

#[test]
fn only_the_harnesss_refusals_are_tool_failures() {
    let mut log = started();
    for error in [
        "<tool_use_error>InputValidationError: no path</tool_use_error>",
        "Exit code 1\n<tool_use_error>",
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
        "<tool_use_error>Permission to use Bash has been denied</tool_use_error>",
        "The user doesn't want to proceed",
    ] {
        log.call_ending("Bash", "make", Some(error));
    }
    log.reply(tool_use("unanswered", "Bash", json!({"command": "make"})));
    assert_eq!(overall(&log, "tool_failure_rate"), 0.2);
}

#[test]
fn a_lookup_is_repeated_only_if_nothing_could_have_changed_its_answer() {
    let between: [Step; 7] = [
        |log| log.call("Read", "b.rs").user("And next"),
        |log| log.call("Edit", "b.rs"),
        |log| log.call("Bash", "cat b.rs"),
        |log| log.call("Edit", "a.rs"),
        |log| log.call("Bash", "cargo fmt"),
        |log| log.call("Agent", ""),
        |log| log.line(json!({"type": "system", "subtype": "compact_boundary"})),
    ];
    let mut log = started();
    for step in between {
        step(log.call("Bash", "make").call("Read", "a.rs")).call("Read", "a.rs");
    }
    log.call_ending("Read", "c.rs", Some("File does not exist"))
        .call("Read", "c.rs");
    log.call("Bash", "tail build.log")
        .call("Bash", "tail build.log");
    let repeats = column(&log, "tool_calls", "is_repeat");
    let repeats = Vec::from_iter(
        repeats
            .as_array()
            .unwrap()
            .iter()
            .enumerate()
            .filter(|(_, is)| **is == true)
            .map(|of| of.0),
    );
    assert_eq!(repeats, [3, 7, 11], "only after the first three");
}

#[test]
fn pushback_is_told_from_the_words_and_what_led_to_them() {
    let mut log = Log::new("s");
    let turns = [
        (
            "The export doesn't work, and I need it for the orders page",
            "I changed the export.",
            false,
        ),
        ("The header is still missing", "Shall I add a footer?", true),
        ("No, leave it", "All tests pass, so it is done.", false),
        ("Wait, the totals overflow", "I widened it.", true),
        ("Wait, maybe try blue", "It is blue.", false),
        ("Why did you remove the old tests?", "Restored.", true),
        (
            "Add a test for when the upload doesn't work",
            "Added.",
            false,
        ),
        ("My mistake, that is wrong in my notes", "Noted.", false),
        ("Name the flag `still broken`", "Named.", false),
    ];
    for (prompt, reply, _) in turns {
        log.user(prompt).reply(text(reply));
    }
    log.user("[Request interrupted by user]")
        .user("No, the other file");
    let expected = Value::from_iter(turns.iter().map(|turn| turn.2).chain([true]));
    assert_eq!(column(&log, "prompts", "is_pushback"), expected);
}

#[test]
fn a_miss_needs_a_cache_that_should_have_been_warm() {
    let cases: [(Step, u32, [bool; 2]); 7] = [
        (|log| log.wait(3000), 21_000, [true, true]),
        (|log| log.wait(3700), 21_000, [false, false]),
        (
            |log| log.line(json!({"type": "system", "subtype": "microcompact_boundary"})),
            21_000,
            [false, false],
        ),
        (
            |log| log.answered("Set effort level to low"),
            21_000,
            [false, false],
        ),
        (|log| log.model("claude-sonnet-4-6"), 21_000, [false, false]),
        (
            |log| {
                log.usage(json!({"cache_creation": {"ephemeral_1h_input_tokens": 0}}))
                    .wait(400)
            },
            21_000,
            [false, false],
        ),
        (|log| log, 9_000, [false, false]),
    ];
    let logs = Vec::from_iter((0..).zip(cases).map(|(index, (between, written, _))| {
        let mut log = Log::new(&format!("s{index}"));
        between(
            log.wait(index * 5000)
                .user(LONG_PROMPT)
                .reply(text("Done"))
                .cached(15_000, 5_000),
        );
        log.user("Next").reply(text("Done")).cached(0, written);
        log.with(
            json!({"message": {"diagnostics": {"cache_miss_reason": {"type": "tools_changed"}}}}),
        );
        log
    }));
    let rows = query(
        &sandbox_with(&Vec::from_iter(&logs)),
        "select is_warm, is_cache_miss from responses where cache_miss_reason = 'tools_changed'",
    );
    let expected = cases
        .map(|(_, _, [is_warm, is_miss])| json!({"is_warm": is_warm, "is_cache_miss": is_miss}));
    assert_eq!(rows, json!(expected));
}

#[test]
fn speed_runs_from_the_line_before_a_response_to_its_last() {
    let mut log = started();
    log.part("m", tool_use("t", "Bash", json!({"command": "ls"})))
        .result("t", None)
        .wait(1)
        .part("m", text("and"));
    log.user("Next")
        .wait(50)
        .reply(text("A placeholder count"))
        .with(json!({"message": {"stop_reason": null}}));
    log.user("Next").wait(9000).reply(text("The machine slept"));
    assert_eq!(overall(&log, "output_speed"), 25.0);
}

#[test]
fn a_request_counts_once_however_often_it_is_retried_and_a_usage_limit_never() {
    let mut log = started();
    let fail = |log: &mut Log, message: &str| {
        log.reply(text(message))
            .model("<synthetic>")
            .with(json!({"isApiErrorMessage": true}))
            .user("Again");
    };
    for _ in 0..3 {
        log.line(json!({"type": "system", "subtype": "api_error"}));
    }
    log.reply(text("Done")).user("Next");
    fail(&mut log, "API Error: 529 Overloaded");
    fail(&mut log, "You have hit your session limit");
    fail(&mut log, "API Error: 401 expired");
    log.reply(text("Cut"))
        .with(json!({"message": {"stop_reason": "max_tokens"}}))
        .reply(text("Done"));
    assert_eq!(overall(&log, "api_error_rate"), 0.75);
}

#[test]
fn a_model_that_takes_over_in_mid_turn_is_a_substitute_until_one_is_chosen() {
    let (mut log, other) = (started(), "claude-sonnet-4-6");
    log.call("Bash", "ls").reply(text("Done")).model(other);
    log.user("Next").reply(text("Done")).model(other);
    log.answered("Set model to Sonnet")
        .user("Next")
        .reply(text("Done"))
        .model(other);
    log.user("Next").reply(text("Done"));
    assert_eq!(
        column(&log, "responses", "is_substituted"),
        json!([false, true, true, false, false])
    );
}

#[test]
fn a_session_starts_once_and_lifetimes_count_only_where_they_are_logged() {
    let mut log = started();
    log.reply(text("Done")).cached(9_900, 10_000).user("Next");
    log.reply(text("Done"))
        .usage(json!({"cache_creation_input_tokens": 39_900}));
    let mut resumed = log.resumed_as("t");
    resumed.user("Next").reply(text("Done")).cached(59_900, 0);
    let report = json(
        &sandbox_with(&[&log, &resumed]),
        "report logs --window all --min-user-words 0",
    );
    let levels = ["start_context", "context_tokens", "one_hour_cache_share"]
        .map(|id| metric(&report, id)["overall"].as_f64());
    assert_eq!(levels, [20_000.0, 40_000.0, 1.0].map(Some));
}
