//! Each metric on a small log, against values worked out by hand.

use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text, thinking};
use super::{json, metric, sandbox_with, twenty_days};

/// Two turns with 10 tool calls and 15 responses.
fn worked_example() -> Log {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT)
        .reply(thinking("Let me think", 300))
        .reply(thinking("", 500));
    log.call("Read", "/work/shop/a.rs")
        .call("Bash", "cd lib && cat b.rs c.rs")
        .call("Bash", "cargo test | head");
    log.reply(text(
        "Oh wait, that is `oh wait` again. You're right. The simplest workaround is this.",
    ));
    log.call("Edit", "a.rs")
        .call_ending("Edit", "/work/shop/lib/b.rs", Some("not found"))
        .call("Edit", "never-read.rs");
    log.call("Write", "new.rs")
        .call("Bash", "sed -i s/a/b/ new.rs");
    log.reply(text("Half is done. Should I continue?"));
    log.user("wtf, I told you to finish")
        .reply(json!({"type": "redacted_thinking", "data": "x"}));
    log.usage(json!({"cache_read_input_tokens": 6000, "cache_creation_input_tokens": 500}));
    log.call("Grep", "")
        .call("Read", "a.rs")
        .user("[Request interrupted by user]");
    log
}

#[test]
fn every_metric_matches_the_worked_example() {
    let mut later = Log::new("later");
    later
        .on("2026-03-02")
        .user(LONG_PROMPT)
        .call("Read", "a.rs");
    let report = json(
        &sandbox_with(&[&worked_example(), &later]),
        "report logs --window all --split 2026-03-02",
    );
    let expected = [
        ("read_edit_ratio", 4.0 / 4.0),
        ("write_share", 1.0 / 5.0),
        ("reasoning_loops", 100.0),
        ("frustration_rate", 1.0 / 2.0),
        ("thinking_redaction_rate", 2.0 / 3.0),
        ("thinking_length", 400.0),
        ("api_turns_per_prompt", 15.0 / 2.0),
        ("tokens_per_prompt", (15.0 * 200.0 + 6500.0) / 2.0),
        ("blind_edit_rate", 1.0 / 4.0),
        ("edit_failure_rate", 1.0 / 3.0),
        ("interrupts", 100.0),
        ("admitted_errors", 100.0),
        ("premature_stops", 1.0 / 2.0),
        ("shortcut_words", 200.0),
        ("cache_hit_rate", 6000.0 / 8000.0),
        ("edits_per_file", 4.0 / 3.0),
    ];
    // `signals.rs` has twelve that are only searched alone, `served_model.rs` two, and `work.rs` the two of checks.
    assert_eq!(
        report["metrics"].as_array().unwrap().len(),
        expected.len() + 16
    );
    for (id, value) in expected {
        assert_eq!(metric(&report, id)["before"], value, "{id}");
    }
    assert_eq!(metric(&report, "read_edit_ratio")["after"], Value::Null);
}

#[test]
fn a_file_that_a_subagent_read_is_not_edited_blind() {
    let mut subagent = Log::new("s");
    subagent.on("2026-02-28").call("Read", "never-read.rs");
    let sandbox = sandbox_with(&[&worked_example()]);
    sandbox.write("logs/agent-1.jsonl", subagent.text());
    assert_eq!(
        metric(
            &json(&sandbox, "report logs --window all"),
            "blind_edit_rate"
        )["overall"],
        0.0
    );
}

#[test]
fn other_ways_of_reading_a_file_keep_an_edit_from_being_blind() {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT)
        .call("mcp__files__read_file", "a")
        .call("Bash", "rg -C20 x b")
        .call("Bash", "cat \"$f\"");
    for file in ["a", "b", "c", "d"] {
        log.call("Edit", file);
    }
    let report = json(&sandbox_with(&[&log]), "report logs --window all");
    assert_eq!(
        [
            &metric(&report, "blind_edit_rate")["overall"],
            &metric(&report, "read_edit_ratio")["overall"]
        ],
        [0.25, 0.5]
    );
}

#[test]
fn thinking_depth_is_never_compared_across_models_or_units() {
    let changes = [
        json!({"model": "claude-haiku-4-5"}),
        json!({"usage": {"output_tokens_details": {"thinking_tokens": 50}}}),
    ];
    for change in changes {
        let sandbox = twenty_days(|log, day| {
            log.user(LONG_PROMPT)
                .reply(thinking("", if day > 10 { 100 } else { 900 }));
            if day > 10 {
                log.with(json!({"message": change}));
            }
        });
        let report = json(&sandbox, "report logs --window all --split 2026-03-11");
        assert_eq!(
            metric(&report, "thinking_length")["caveat"],
            "counted_differently"
        );
        assert_eq!(report["findings"], json!([]));
    }
}

#[test]
fn phrase_metrics_are_not_measurable_when_most_prompts_are_not_english() {
    let mut log = Log::new("s");
    log.user("Por favor, añade una página con todos los pedidos que están abiertos")
        .call("Read", "a")
        .user("ok");
    log.user(LONG_PROMPT).call("Read", "a");
    let report = json(&sandbox_with(&[&log]), "report logs --window all");
    let frustration = metric(&report, "frustration_rate");
    assert_eq!(
        (&frustration["overall"], &frustration["caveat"]),
        (&Value::Null, &json!("not_english"))
    );
}

#[test]
fn a_users_phrase_list_replaces_the_one_of_its_name_and_hits_give_the_line() {
    let sandbox = sandbox_with(&[&worked_example()]);
    sandbox.write("phrases.txt", "[shortcut_words]\nAgain\n");
    let hits = json(
        &sandbox,
        "hits logs --phrases phrases.txt --metric shortcut_words",
    )["hits"]
        .take();
    assert_eq!(hits.as_array().unwrap().len(), 1);
    assert_eq!(
        (&hits[0]["phrase"], &hits[0]["line"]),
        (&json!("again"), &json!(10))
    );
    assert!(
        hits[0]["excerpt"]
            .as_str()
            .unwrap()
            .starts_with("Oh wait, that is")
    );
    let report = json(&sandbox, "report logs --window all --phrases phrases.txt");
    assert_eq!(
        [
            &metric(&report, "shortcut_words")["overall"],
            &metric(&report, "reasoning_loops")["overall"]
        ],
        [100.0, 100.0]
    );
}
