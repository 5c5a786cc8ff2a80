//! When a file has been seen, and what happens when reading moves out of sight.

use serde_json::json;

use super::log::{LONG_PROMPT, Log, tool_use};
use super::{json, metric, query, sandbox_with, twenty_days};

#[test]
fn a_file_can_be_seen_without_being_read() {
    let mut log = Log::new("s");
    log.user(format!("{LONG_PROMPT}, as in @mentioned.rs."));
    log.line(json!({"type": "attachment", "attachment": {"type": "nested_memory", "path": "/work/shop/lib/CLAUDE.md"}}));
    log.reply(tool_use("one", "Grep", json!({"path": "searched.rs"})))
        .result("one", None);
    log.reply(tool_use("all", "Grep", json!({"path": "."})));
    log.user(json!([{"type": "tool_result", "tool_use_id": "all", "content": format!("x.rs:1:{}\nlib/listed.rs:9:x", "x".repeat(2000))}]));
    log.with(json!({"toolUseResult": {"mode": "content"}}));
    log.call(
        "Bash",
        "egrep x grepped.rs; cat old.rs && mv old.rs new.rs; mv unread.rs moved.rs",
    );
    let seen = [
        "mentioned.rs",
        "CLAUDE.md",
        "lib/CLAUDE.md",
        "searched.rs",
        "lib/listed.rs",
        "grepped.rs",
        "new.rs",
    ];
    for file in seen.into_iter().chain(["moved.rs", "other/CLAUDE.md"]) {
        log.call("Edit", file);
    }
    assert_eq!(
        query(
            &sandbox_with(&[&log]),
            "select blind_edits from tool_calls where edits > 0"
        ),
        json!([0, 0, 0, 0, 0, 0, 0, 1, 1].map(|blind| json!({"blind_edits": blind})))
    );
}

#[test]
fn what_a_session_read_is_seen_in_the_one_that_continues_it() {
    let [mut first, mut continued, mut unrelated] =
        ["first", "continued", "unrelated"].map(Log::new);
    first.user(LONG_PROMPT).call("Read", "b0").call("Read", "a");
    continued
        .on("2026-03-02")
        .user("Implement the following plan: x")
        .call("Edit", "a")
        .call("Edit", "b");
    unrelated
        .on("2026-03-02")
        .user(LONG_PROMPT)
        .call("Edit", "a");
    assert_eq!(
        query(
            &sandbox_with(&[&first, &continued, &unrelated]),
            "select session_id, blind_edits from tool_calls where edits > 0 order by session_id, timestamp"
        ),
        json!(
            [("continued", 0), ("continued", 1), ("unrelated", 1)]
                .map(|(id, blind)| json!({"session_id": id, "blind_edits": blind}))
        )
    );
}

#[test]
fn an_edit_refused_as_unread_is_one_mistake_and_a_denied_one_tried_again_is_one_edit() {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT).call_ending(
        "Edit",
        "a",
        Some("<tool_use_error>File has not been read yet.</tool_use_error>"),
    );
    log.call("Read", "b")
        .call_ending("Edit", "b", Some("Hook PreToolUse:Edit denied this tool"))
        .call("Edit", "b");
    assert_eq!(
        query(
            &sandbox_with(&[&log]),
            "select edits, blind_edits, failed_edits from sums"
        ),
        json!([{"edits": 2, "blind_edits": 1, "failed_edits": 0}])
    );
}

#[test]
fn reading_that_moves_to_an_unknown_tool_is_a_change_in_recording() {
    let sandbox = twenty_days(|log, day| {
        log.user(LONG_PROMPT);
        for file in 0..12 + day * 7 % 3 {
            let id = format!("{}-{file}", log.lines[0]["uuid"]);
            if day > 10 && file > 1 {
                log.reply(tool_use(&id, "mcp__index__fetch", json!({"symbol": file})))
                    .result(&id, None);
            } else {
                log.call("Read", &file.to_string());
            }
        }
        for file in 0..6 {
            log.call("Edit", &file.to_string());
        }
    });
    let report = json(&sandbox, "report logs --window all");
    assert_eq!(
        [&report["verdict"], &report["reason"]],
        ["HOLDING", "recording_changed"]
    );
    assert_eq!(report["findings"], json!([]));
    assert_eq!(
        metric(&report, "blind_edit_rate")["caveat"],
        "moved_to_unknown_tool"
    );
    assert_eq!(report["recording_changes"][0]["id"], "unknown_tool_share");
    assert!(
        report["coverage"]["unattributed_call_share"]
            .as_f64()
            .unwrap()
            > 0.25
    );
}

#[test]
fn the_report_says_when_usage_stops_being_logged() {
    let sandbox = twenty_days(|log, day| {
        log.user(LONG_PROMPT).call("Read", "a");
        if day > 10 {
            log.lines[1]["message"]["usage"] = json!(null);
        }
    });
    let change = json(&sandbox, "report logs --window all")["recording_changes"][0].take();
    assert_eq!(
        [&change["id"], &change["date"]],
        ["unmetered_share", "2026-03-11"]
    );
}

#[test]
fn reading_that_moves_into_searches_scripts_or_a_wrapper_is_no_regression() {
    for (tool, later, verdict) in [
        ("Bash", "rtk cat FILE", "HOLDING"),
        ("Bash", "rg -n -C 40 total FILE", "HOLDING"),
        (
            "Bash",
            "python3 -c \"print(open('FILE').read())\"",
            "HOLDING",
        ),
        ("Bash", "./tools/outline FILE", "HOLDING"),
        ("Grep", "FILE", "HOLDING"),
        ("Bash", "true", "SUSPECTED REGRESSION"),
        ("Bash", "pytest FILE", "SUSPECTED REGRESSION"),
        ("Bash", "python3 main.py", "SUSPECTED REGRESSION"),
    ] {
        let sandbox = twenty_days(|log, day| {
            log.user(LONG_PROMPT);
            for step in 0..40 {
                let file = format!("src/{step}.py");
                match step % 8 {
                    0 => log.call("Grep", "src"),
                    1 => log.call("Read", &file).call("Edit", &file),
                    _ if day > 10 => log.call(tool, &later.replace("FILE", &file)),
                    _ => log.call("Read", &file),
                };
            }
        });
        assert_eq!(
            json(&sandbox, "report logs --window all")["verdict"],
            verdict,
            "{later}"
        );
    }
}
