//! `setup`: what is loaded, what is used, and what that costs.

use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text, tool_use};
use super::{json, rows, sandbox_with, twenty_days};

pub fn attach(log: &mut Log, attachment: Value) -> &mut Log {
    log.line(json!({"type": "attachment", "attachment": attachment}))
}

/// Each tool's line takes 40 characters, which is 10 tokens.
pub fn offer(log: &mut Log, server: &str, tools: usize) {
    let names = Vec::from_iter((0..tools).map(|tool| format!("mcp__{server}__tool{tool}")));
    let lines = vec!["x".repeat(39); tools];
    attach(
        log,
        json!({"type": "deferred_tools_delta", "addedNames": names, "addedLines": lines}),
    );
}

fn busy_session() -> Log {
    let mut log = Log::new("s");
    offer(&mut log, "acme_mail", 100);
    offer(&mut log, "tracker", 10);
    attach(
        &mut log,
        json!({"type": "mcp_instructions_delta", "addedNames": ["acme.mail"], "addedBlocks": ["x".repeat(400)]}),
    );
    let skills = format!(
        "- acme:deploy: {}\n- see below, as prose\n- lint: Lints",
        "x".repeat(40)
    );
    attach(
        &mut log,
        json!({"type": "skill_listing", "content": skills}),
    );
    let command = "TOKEN=hunter2 bash /home/ada/acme-lint.sh --key hunter2";
    attach(
        &mut log,
        json!({"type": "hook_success", "hookName": "PostToolUse:Edit", "command": command, "durationMs": 1500}),
    );
    attach(
        &mut log,
        json!({"type": "hook_additional_context", "hookEvent": "PostToolUse", "content": ["x".repeat(80)]}),
    );
    log.user(LONG_PROMPT)
        .call("mcp__tracker__tool1", "")
        .cached(0, 0);
    log.reply(tool_use("t", "Skill", json!({"skill": "lint"})))
        .cached(9000, 0);
    log.user("<command-name>/lint</command-name>")
        .user("<command-name>/clear</command-name>");
    log.reply(text("Done")).cached(9000, 0);
    attach(
        &mut log,
        json!({"type": "hook_success", "hookEvent": "Stop", "command": "notify", "durationMs": 60_000}),
    );
    log.line(json!({"type": "system", "subtype": "stop_hook_summary", "hookInfos": [{"command": "notify", "durationMs": 60_000}]}));
    log
}

#[test]
fn each_thing_is_counted_once_with_its_size_and_also_from_the_archive() {
    let log = busy_session();
    let sandbox = sandbox_with(&[&log, &log.resumed_as("copy")]);
    let setup = json(&sandbox, "setup logs");
    assert_eq!(
        rows(&setup["mcp_servers"], &["name", "uses", "tokens"]),
        json!([["acme_mail", 0, 1100.0], ["tracker", 1, 100.0]])
    );
    assert_eq!(
        rows(&setup["skills"], &["name", "uses"]),
        json!([["acme:deploy", 0], ["lint", 2]])
    );
    assert_eq!(
        rows(&setup["hooks"], &["name", "uses", "seconds", "tokens"]),
        json!([
            ["Stop notify", 1, 60.0, 0.0],
            ["PostToolUse acme-lint.sh", 1, 1.5, 20.0]
        ])
    );
    assert_eq!(
        rows(&setup["remove_first"], &["name"]),
        json!([["acme_mail"], ["acme:deploy"]])
    );
    // Sent once at $5 a million and read twice at $0.50, on the only day, so 30 times a month.
    let usd = setup["mcp_servers"][0]["usd_per_month"].as_f64().unwrap();
    assert!((usd - 1100.0 * 6e-6 * 30.0).abs() < 1e-9, "{usd}");

    json(&sandbox, "archive logs --archive a");
    assert_eq!(json(&sandbox, "setup a"), setup);
    for flags in ["", " --json"] {
        let printed = |more: &str| {
            sandbox
                .run(format!("setup a{flags}{more}").split(' '))
                .exits(0)
                .stdout
        };
        assert!(printed("").contains("acme_mail") && !printed("").contains("hunter2"));
        assert!(!printed(" --anonymous").contains("acme"));
    }
}

#[test]
fn what_older_versions_do_not_log_is_not_zero() {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT).call("mcp__tracker__find", "");
    let sandbox = sandbox_with(&[&log]);
    let setup = json(&sandbox, "setup logs");
    assert_eq!(
        rows(&setup["mcp_servers"], &["name", "uses", "tokens"]),
        json!([["tracker", 1, null]])
    );
    assert!(
        sandbox
            .run(["setup", "logs"])
            .stdout
            .contains("No list of what a session loads was found")
    );
}

#[test]
fn changes_have_their_dates() {
    let sandbox = twenty_days(|log, day| {
        offer(log, "always", 1);
        offer(log, if day < 8 { "old" } else { "new" }, 1);
        log.user(LONG_PROMPT).call(
            "Edit",
            if day == 15 {
                "/work/shop/CLAUDE.md"
            } else {
                "a.md"
            },
        );
    });
    assert_eq!(
        rows(
            &json(&sandbox, "setup logs")["changes"],
            &["day", "change", "name"]
        ),
        json!([
            ["2026-03-08", "added", "new"],
            ["2026-03-08", "removed", "old"],
            ["2026-03-15", "edited", "CLAUDE.md"]
        ])
    );
}
