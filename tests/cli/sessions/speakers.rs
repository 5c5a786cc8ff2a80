//! Which `user` lines are a person, and how a tool call ended.

use serde_json::json;

use super::log::{LONG_PROMPT, Log, text, tool_use};
use super::{json, metric, query, sandbox_with, totals};

const REJECTION: &str = "The user doesn't want to proceed with this tool use.";
const INTERRUPT: &str = "[Request interrupted by user]";

#[test]
fn the_harness_is_not_a_person() {
    let mut log = Log::new("s");
    for opening in [
        "<local-command-stdout>",
        "<bash-input>",
        "<bash-stdout>",
        "<task-notification>",
        "Caveat: The messages below",
        "This session is being continued",
        "Implement the following plan:",
        "Operation stopped by hook",
        "Stop hook feedback",
        INTERRUPT,
    ] {
        log.user(format!("{opening} and more"));
    }
    for patch in [
        json!({"isMeta": true}),
        json!({"isCompactSummary": true}),
        json!({"isSidechain": true}),
        json!({"origin": {"kind": "task-notification"}, "promptSource": "typed"}),
        json!({"promptSource": "sdk"}),
        json!({"promptSource": "system"}),
        json!({"entrypoint": "sdk-py"}),
    ] {
        log.user("hello there").with(patch);
    }
    log.user("<system-reminder>be brief</system-reminder>")
        .user("<command-name>/clear</command-name><command-args></command-args>");
    log.line(json!({"type": "queue-operation", "content": "hello"}));
    log.line(json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "task-notification", "prompt": "x"}}));
    log.call("Read", "a.rs");
    assert_eq!(totals(&[&log])["prompts"], 0);
}

#[test]
fn a_prompt_is_what_the_person_typed() {
    let mut log = Log::new("s");
    log.user("one")
        .with(json!({"origin": {"kind": "human"}, "promptSource": "sdk"}));
    log.user(json!([
        text("<ide_opened_file>a b c</ide_opened_file>"),
        text("one two<system-reminder>x y</system-reminder>")
    ]));
    log.user("<command-message>go</command-message>\n<command-args>one two three</command-args>");
    log.line(json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "one two three four"}}));
    log.user(format!("why {INTERRUPT}"));
    let rows = query(&sandbox_with(&[&log]), "select words from prompts");
    assert_eq!(
        rows,
        json!([1, 2, 3, 4, 5].map(|words| json!({"words": words})))
    );
}

#[test]
fn calls_end_in_different_ways_and_one_act_is_one_interrupt() {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT)
        .call_ending("Edit", "a", Some("String to replace not found"));
    log.call_ending(
        "Edit",
        "a",
        Some(&format!("{REJECTION} the user said:\nwtf, not that file")),
    );
    log.user(json!([text("[Request interrupted by user for tool use]")]));
    log.call_ending("ExitPlanMode", "", Some(REJECTION));
    log.call_ending(
        "Edit",
        "a",
        Some("<tool_use_error>Sibling tool call errored</tool_use_error>"),
    );
    log.user(INTERRUPT)
        .with(json!({"interruptedByShutdown": true}));
    log.reply(tool_use("open", "Edit", json!({})))
        .user(INTERRUPT);
    let sandbox = sandbox_with(&[&log]);
    let outcomes = ["failed", "rejected", "declined", "cancelled", "unknown"]
        .map(|outcome| json!({"outcome": outcome}));
    assert_eq!(
        query(&sandbox, "select outcome from tool_calls"),
        json!(outcomes)
    );

    let report = json(&sandbox, "report logs --window all");
    assert_eq!(metric(&report, "interrupts")["overall"], 400.0);
    assert_eq!(metric(&report, "edit_failure_rate")["overall"], 1.0);
    assert_eq!(metric(&report, "frustration_rate")["overall"], 1.0);
    assert_eq!(report["coverage"]["prompts"], 1);
}

#[test]
fn short_automated_and_subagent_work_counts_for_cost_and_not_for_behaviour() {
    let [mut measured, mut short, mut automated] = ["measured", "short", "automated"].map(Log::new);
    measured
        .user(LONG_PROMPT)
        .call("Read", "a")
        .call("Edit", "a");
    measured.defaults = json!({"isSidechain": true});
    measured.call("Read", "b");
    short.user("hi").call("Read", "a").call("Read", "b");
    automated.defaults = json!({"entrypoint": "sdk-cli"});
    automated.user(LONG_PROMPT).call("Edit", "a");
    let sandbox = sandbox_with(&[&measured, &short, &automated]);
    for (flags, ratio) in [
        ("", 1.0),
        (" --include-agents", 2.0),
        (" --min-user-words 0", 3.0),
    ] {
        let report = json(&sandbox, &format!("report logs --window all{flags}"));
        assert_eq!(
            metric(&report, "read_edit_ratio")["overall"],
            ratio,
            "{flags}"
        );
        assert_eq!(report["coverage"]["logs"]["totals"]["cost_usd"], 0.018);
    }
}

#[test]
fn the_kind_of_task_comes_from_the_prompt_and_plan_mode() {
    let mut log = Log::new("s");
    log.user("How does the cache work?")
        .call("Edit", "a")
        .user("continue")
        .call("Edit", "a");
    log.user("Add a cache")
        .with(json!({"permissionMode": "plan"}))
        .call("ExitPlanMode", "")
        .call("Read", "a");
    let tasks = ["question", "question", "review", "build"].map(|task| json!({"task": task}));
    assert_eq!(
        query(&sandbox_with(&[&log]), "select task from tool_calls"),
        json!(tasks)
    );
}

#[test]
fn the_harnesss_notice_in_place_of_a_result_is_no_failure_even_unmarked() {
    let mut log = Log::new("s");
    for notice in [
        "did not complete",
        "not run",
        "not completed",
        "stopped while running",
    ] {
        let notice = format!("[Tool call {notice}: the turn ended.]");
        log.call_ending("Bash", "make", Some(&notice));
        log.call_ending("Bash", "make", Some(&notice));
        log.lines.last_mut().unwrap()["message"]["content"][0]["is_error"] = false.into();
        log.with(json!({"toolUseResult": {"stdout": "x".repeat(2000)}}));
    }
    log.user("[This turn was stopped before it finished.]");
    let sandbox = sandbox_with(&[&log]);
    assert_eq!(
        query(&sandbox, "select distinct outcome from tool_calls"),
        json!([{"outcome": "cancelled"}])
    );
    assert_eq!(query(&sandbox, "select * from prompts"), json!([]));
}
