//! Codex as a second agent: finding its logs, choosing between agents, and judging it.

mod lines;
pub mod rollout;

use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text};
use super::{json, metric};
use crate::support::Sandbox;
use rollout::{Rollout, sandbox_with};

fn one_response(order: u32) -> Rollout {
    let mut log = Rollout::started(order);
    log.item(
        json!({"type": "message", "role": "assistant", "content": [{"text": "Oh wait, no."}]}),
    )
    .respond(0);
    log
}

#[test]
fn only_rollouts_are_opened_each_once_and_compressed_ones_too() {
    let (sandbox, [plain, packed]) = (Sandbox::new(), [1, 2].map(one_response));
    let compress = |log: &Rollout| zstd::encode_all(log.text().as_bytes(), 0).unwrap();
    sandbox.write(
        format!("home/.codex/sessions/2026/03/01/{}", plain.name()),
        plain.text(),
    );
    for log in [&plain, &packed] {
        sandbox.write(
            format!("home/.codex/archived_sessions/{}.zst", log.name()),
            compress(log),
        );
    }
    // If any of these were opened, it would count or be named as damaged.
    let mut secret = Log::new("zqzq");
    secret.user(LONG_PROMPT).reply(text("Done"));
    for name in [
        "auth.json",
        "history.jsonl",
        "sessions/index.jsonl",
        "log/tui.jsonl",
    ] {
        sandbox.write(format!("home/.codex/{name}"), secret.text() + "{zqzq");
    }
    for command in [
        "usage --json",
        "usage home/.codex --agent all --json",
        "archive --json",
    ] {
        let run = sandbox.run(command.split(' ')).exits(0);
        let result = run.json();
        assert_eq!(
            result.get("totals").unwrap_or(&result)["responses"],
            2,
            "{command}"
        );
        assert!(
            !run.stderr.contains("warning") && !run.stderr.contains("Claude"),
            "{}",
            run.stderr
        );
    }
    assert_eq!(json(&sandbox, "archive")["files"], 2);
    let hits = json(&sandbox, "hits")["hits"].take();
    assert_eq!(
        Value::from_iter(
            hits.as_array()
                .unwrap()
                .iter()
                .map(|hit| hit["excerpt"].clone())
        ),
        json!(["Oh wait, no.", "Oh wait, no."])
    );
    std::fs::remove_dir_all(sandbox.path("home/.codex")).unwrap();
    assert_eq!(
        json(&sandbox, "usage --by session")["rows"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn with_both_agents_the_default_keeps_its_totals_and_all_adds_up_but_never_pools() {
    let (sandbox, mut claude) = (Sandbox::new(), Log::new("s"));
    claude.user(LONG_PROMPT).reply(text("Done"));
    sandbox.write("logs/rollout-by-name-only.jsonl", claude.text());
    sandbox.write("logs/renamed.jsonl", one_response(1).text());
    let usual = sandbox.run(["usage", "logs", "--json"]).exits(0);
    assert!(usual.stderr.lines().count() == 1 && usual.stderr.contains("--agent codex"));
    sandbox
        .run("archive logs --archive kept".split(' '))
        .exits(0);
    let costs = ["claude", "codex", "all"].map(|agent| {
        json(&sandbox, &format!("usage kept --agent {agent}"))["totals"]["cost_usd"].take()
    });
    assert_eq!(
        json!([usual.json()["totals"]["cost_usd"], costs]),
        json!([0.003, [0.003, 0.004, 0.007]])
    );
    for command in ["report --window all --render-html r.html", "check"] {
        let each = json(&sandbox, &format!("{command} logs --agent all"))["agents"].take();
        assert_eq!([&each[0]["agent"], &each[1]["agent"]], ["claude", "codex"]);
    }
    let page = sandbox.read("r.html");
    assert_eq!(
        (
            page.matches("<h1>").count(),
            page.matches("</main>").count()
        ),
        (2, 1)
    );
    sandbox
        .run("usage logs/renamed.jsonl --agent claude".split(' '))
        .fails_with(&["no Claude Code session logs"]);
}

#[test]
fn halved_reasoning_is_found_and_dated_and_code_mode_is_only_a_change_in_recording() {
    let logs = Vec::from_iter((0..40).map(|order| {
        let day = order / 2 + 1;
        let mut log = Rollout::new(order, day, json!({}));
        log.say(LONG_PROMPT);
        for file in 0..30 {
            let command = format!("cat {file}.rs");
            if day > 7 {
                log.call(
                    "exec",
                    format!("tools.exec_command({{cmd: '{command}'}})"),
                    "Script completed\nOutput:",
                );
            } else {
                log.call(
                    "exec_command",
                    json!({"cmd": command}),
                    format!("Process exited with code {}\nOutput:", file % 2),
                );
            }
            log.item(json!({"type": "reasoning"}))
                .respond((80 + day * 7 % 5) / if day > 12 { 2 } else { 1 });
        }
        log.call(
            "apply_patch",
            "*** Begin Patch\n*** Update File: 0.rs",
            "apply_patch verification failed",
        );
        log
    }));
    let sandbox = sandbox_with(&Vec::from_iter(&logs));
    let report = json(
        &sandbox,
        "report logs --window all --render-md r.md --render-html r.html",
    );
    let changes = report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|of| json!([of["signal"], of["since"], of["class"]]));
    assert_eq!(
        Value::from_iter(changes),
        json!([["thinking_length", "2026-03-13", "model-side"]])
    );
    let mut recorded = report["recording_changes"].as_array().unwrap().iter();
    assert!(recorded.any(|of| of["id"] == "scripted_call_share" && of["date"] == "2026-03-08"));
    let unlogged = metric(&report, "one_hour_cache_share");
    assert_eq!(
        json!([unlogged["overall"], unlogged["caveat"]]),
        json!([null, "not_logged"])
    );
    for page in [
        sandbox.read("r.md"),
        sandbox.read("r.html"),
        report.to_string(),
    ] {
        assert!(!page.to_lowercase().contains("claude"));
    }
}

#[test]
fn each_home_of_a_list_is_read_and_so_is_each_file_of_one_thread() {
    let (sandbox, first) = (Sandbox::new(), one_response(1));
    let mut second = Rollout::new(1, 2, json!({"history_base": {"thread_id": first.id}}));
    second.say(LONG_PROMPT).respond(0);
    for (home, log, order) in [("one", &first, 7), ("home/two", &second, 8)] {
        let name = log
            .name()
            .replace(".jsonl", &format!("_{}.jsonl", rollout::id(order)));
        sandbox.write(format!("{home}/sessions/{name}"), log.text());
    }
    let mut command = sandbox.command();
    let sql = "select sum(responses) as responses, sum(session_starts) as starts from sums";
    command
        .env("CODEX_HOME", "one, ~/two")
        .args(["sql", sql, "--json"]);
    let found = crate::support::Run::of(&mut command).exits(0).json();
    assert_eq!(found["rows"], json!([{"responses": 2, "starts": 1}]));
}
