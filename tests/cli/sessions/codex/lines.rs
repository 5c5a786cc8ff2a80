//! How each kind of line in a rollout is counted.

use serde_json::{Value, json};

use super::rollout::{Rollout, id, sandbox_with};
use crate::sessions::log::LONG_PROMPT;
use crate::sessions::query;

const OK: &str = "Process exited with code 0\nOutput:\nProcess exited with code 1";

/// Each row as a list of its values.
#[track_caller]
fn rows(rollouts: &[&Rollout], sql: &str) -> Value {
    let rows = query(&sandbox_with(rollouts), sql);
    let values = |row: &Value| Value::from_iter(row.as_object().unwrap().values().cloned());
    rows.as_array().unwrap().iter().map(values).collect()
}

#[test]
fn a_response_is_a_count_whose_total_moved_or_a_usage_record() {
    let usage = |input, output| json!({"input_tokens": input, "output_tokens": output});
    let mut log = Rollout::started(1);
    log.event(json!({"type": "token_count", "info": null}));
    log.item(json!({"type": "reasoning", "summary": [{"text": "Oh wait"}]}));
    log.event(json!({"type": "agent_message", "message": "Oh wait."}));
    log.item(json!({"type": "message", "role": "assistant", "content": [{"text": "Oh wait."}]}));
    let split = json!({"input_tokens": 100, "cached_input_tokens": 40, "cache_write_input_tokens": 30, "output_tokens": 50, "reasoning_output_tokens": 20});
    log.count(100, split.clone())
        .count(100, split)
        .count(150, usage(0, 0));
    log.count(7, usage(7, 1))
        .count(9000, usage(8, 2))
        .event(json!({"type": "thread_rolled_back"}));
    for _ in 0..2 {
        log.line(
            "token_usage_record",
            json!({"response_id": "a", "usage": usage(9, 3)}),
        );
    }
    log.count(9009, usage(9, 3)).line(
        "token_usage_record",
        json!({"response_id": "b", "usage": usage(10, 4)}),
    );
    log.line("compacted", json!({"replacement_history": [{"type": "message", "role": "assistant", "content": [{"text": "Oh wait"}]}]}));
    let sql = "select input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, thinking_tokens, hidden_thinking_blocks, reasoning_loops from responses";
    let rest = |input, output| json!([input, 0, 0, output, 0, 0, 0]);
    assert_eq!(
        rows(&[&log], sql),
        json!([
            [30, 40, 30, 50, 20, 1, 1],
            rest(7, 1),
            rest(8, 2),
            rest(9, 3),
            rest(10, 4)
        ])
    );
}

#[test]
fn the_first_meta_and_the_latest_settings_describe_and_price_a_response() {
    let mut log = Rollout::new(1, 1, json!({"cwd": "/home/ada/.codex/worktrees/ab12/shop"}));
    let tier = |tier| json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}});
    log.respond(0).line(
        "session_meta",
        json!({"id": id(9), "cwd": "/other", "cli_version": "0.150.0"}),
    );
    log.event(tier("priority"))
        .respond(0)
        .event(tier("default"));
    log.count(1, json!({"input_tokens": 300_000, "output_tokens": 1000}));
    log.line("turn_context", json!({"model": "gpt-5.4-mini-2026-03-17"}))
        .respond(0);
    let row = |model, effort, usd| json!(["~/shop", "0.130.0", model, effort, usd]);
    let mut checkout = Rollout::new(2, 1, json!({"cwd": "/home/ada/shop"}));
    checkout.say(LONG_PROMPT);
    assert_eq!(
        rows(
            &[&log, &checkout],
            "select project, cli_version, model, effort, cost_usd from responses"
        ),
        json!([
            row("gpt-5.4", "high", 0.004),
            row("gpt-5.4", "high", 0.008),
            row("gpt-5.4", "high", 1.5225),
            row("gpt-5.4-mini", "unknown", 0.0012)
        ])
    );
}

#[test]
fn a_copy_of_the_parent_counts_for_nothing_but_what_it_read() {
    let spawned = json!({"source": {"subagent": {"thread_spawn": {"parent_thread_id": id(1)}}}});
    let review = json!({"source": {"subagent": "review"}, "parent_thread_id": id(1)});
    let starts = [
        (json!({"forked_from_id": id(1)}), id(2), id(5)),
        (spawned, id(2), id(6)),
        (review, "1".into(), "2".into()),
        (
            json!({"forked_from_id": id(1), "history_base": {}}),
            id(2),
            id(8),
        ),
        (json!({}), "external-import-turn-1".into(), id(9)),
    ];
    let logs = Vec::from_iter(
        (5..)
            .zip(starts)
            .map(|(order, (meta, copied_turn, own_turn))| {
                let mut log = Rollout::new(order, order, meta);
                log.turn(&copied_turn).say("Copied").call(
                    "exec_command",
                    json!({"cmd": "cat a.rs"}),
                    OK,
                );
                log.wait()
                    .turn(&own_turn)
                    .say(LONG_PROMPT)
                    .count(1000, json!({"input_tokens": 1000}));
                log.call(
                    "apply_patch",
                    "*** Begin Patch\n*** Update File: a.rs",
                    "Exit code: 0\nOutput:",
                );
                log.event(json!({"type": "turn_aborted", "reason": "interrupted"}));
                log
            }),
    );
    let logs = Vec::from_iter(&logs);
    assert_eq!(
        rows(
            &logs,
            "select session_id, responses, subagent_responses, prompts, interrupts, reads from sessions"
        ),
        json!([
            [id(5), 1, 0, 1, 1, 0],
            [id(1), 2, 2, 0, 0, 0],
            [id(8), 2, 0, 2, 1, 1],
            [id(9), 1, 0, 1, 1, 0]
        ])
    );
    assert_eq!(
        rows(&logs, "select sum(blind_edits) as blind from tool_calls"),
        json!([[0]])
    );
}

#[test]
fn only_what_a_person_typed_is_a_prompt_and_one_stop_is_one() {
    let mut log = Rollout::started(1);
    for text in [
        "<heartbeat>",
        "PLEASE IMPLEMENT THIS PLAN: a",
        "Implement the plan.",
        " ",
        "# Files\n## My request for Codex:\ntwo words",
    ] {
        log.say(text).respond(0);
    }
    log.item(json!({"type": "message", "role": "developer", "content": [{"text": "Injected"}]}));
    log.event(json!({"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": "three more words"}]}}));
    for output in [
        "aborted by user after 2s",
        "exec command rejected by user",
        "exec_command failed: Rejected(\"rejected by user\")",
    ] {
        log.call("exec_command", json!({"cmd": "make"}), output)
            .event(json!({"type": "turn_aborted", "reason": "interrupted"}));
    }
    log.event(json!({"type": "turn_aborted", "reason": "replaced"}))
        .event(json!({"type": "task_complete", "error": {"message": "stream closed"}}));
    let mut automated = Rollout::new(
        2,
        2,
        json!({"source": "exec", "originator": "codex_cli_rs"}),
    );
    automated.say(LONG_PROMPT).respond(0);
    let logs = [&log, &automated];
    assert_eq!(
        rows(&logs, "select words from prompts"),
        json!([[12], [2], [3]])
    );
    assert_eq!(
        rows(&logs, "select kind from events"),
        json!([["interrupt"], ["api_error"]])
    );
    assert_eq!(
        rows(&logs, "select scope, interrupts from sessions"),
        json!([["measured", 3], ["automated", 0]])
    );
}

const CALLS: &str = "select tool, outcome, reads, edits, writes, blind_edits from tool_calls";

#[test]
fn each_call_has_its_files_and_its_outcome_through_any_polls() {
    let mut log = Rollout::started(1);
    log.call(
        "exec_command",
        json!({"cmd": "nl -ba a.rs | sed -n '1,9p'", "workdir": "/work/shop/src"}),
        OK,
    );
    log.call(
        "shell_command",
        json!({"command": "sed -n '1,220p' b.rs"}),
        json!([{"text": "Exit code: 2\nOutput:\n"}]),
    );
    log.call(
        "shell",
        json!({"command": ["bash", "-lc", "cat c.rs"]}),
        r#"{"output":"","metadata":{"exit_code":1}}"#,
    );
    log.call(
        "exec_command",
        json!({"cmd": "make"}),
        "Process running with session ID 7\nOutput:",
    );
    log.call(
        "write_stdin",
        json!({"session_id": 7}),
        "Process running with session ID 7\nOutput:",
    );
    log.call(
        "write_stdin",
        json!({"session_id": 7}),
        "Process exited with code 3\nOutput:",
    );
    log.event(json!({"type": "exec_command_end"})).call(
        "exec_command",
        json!({"cmd": "make"}),
        "exec_command failed: no shell",
    );
    let patch = "*** Begin Patch\n*** Update File: src/a.rs\n*** Move to: d.rs\n*** Update File: src/a.rs\n*** Add File: e.rs\n*** Delete File: f.rs";
    log.call("apply_patch", patch, "Exit code: 0\nOutput:");
    let patch =
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: d.rs\n*** Update File: g.rs\nEOF";
    log.call(
        "exec_command",
        json!({"cmd": patch}),
        "apply_patch verification failed: no such line",
    );
    log.item(json!({"type": "web_search_call", "status": "completed"}));
    log.item(
        json!({"type": "local_shell_call", "call_id": "l", "action": {"command": ["cat", "h.rs"]}}),
    );
    let expected = json!([
        ["exec_command", "ok", 1, 0, 0, 0],
        ["shell_command", "failed", 1, 0, 0, 0],
        ["shell", "failed", 1, 0, 0, 0],
        ["exec_command", "failed", 0, 0, 0, 0],
        ["exec_command", "failed", 0, 0, 0, 0],
        ["apply_patch", "ok", 0, 1, 1, 0],
        ["exec_command", "failed", 0, 2, 0, 1],
        ["web_search", "ok", 0, 0, 0, 0],
        ["local_shell", "unknown", 1, 0, 0, 0],
    ]);
    assert_eq!(rows(&[&log], CALLS), expected);
    assert_eq!(
        rows(
            &[&log],
            "select sum(failed_edits) as failed, sum(refused_changes) as refused from sums"
        ),
        json!([[2, 1]])
    );
}

#[test]
fn code_mode_is_scanned_for_the_calls_that_it_makes() {
    let patch =
        r#"const p = "*** Begin Patch\n*** Update File: a.rs\n"; await tools.apply_patch(p);"#;
    let mut log = Rollout::started(1);
    log.call("exec", "text('tools.x()')", "Script completed\nOutput:");
    log.call(
        "exec",
        "tools.exec_command({cmd: 'cat a.rs'}); tools.write_stdin({})",
        "Script completed\nOutput:",
    );
    log.call(
        "exec",
        "tools.exec_command({cmd: make})",
        "Script completed\nOutput:\n{\"exit_code\":2}",
    );
    log.call("exec", patch, "Script running with cell ID 4\nOutput:")
        .call("wait", json!({"cell_id": "4"}), "Script completed\nOutput:");
    log.call(
        "exec",
        format!("{patch} tools.exec_command({{cmd: 'make'}})"),
        "Script failed\nOutput:",
    );
    log.call("exec", "tools.exec_command({cmd: 'ls'})", Value::Null);
    log.event(json!({"type": "item_completed", "item": {"type": "CommandExecution", "command": ["sh", "-lc", "ls"], "exit_code": 0}}));
    let expected = json!([
        ["exec", "unknown", 0, 0, 0, 0],
        ["exec_command", "unknown", 1, 0, 0, 0],
        ["exec_command", "failed", 0, 0, 0, 0],
        ["apply_patch", "ok", 0, 1, 0, 0],
        ["apply_patch", "ok", 0, 1, 0, 0],
        ["exec_command", "failed", 0, 0, 0, 0],
        ["exec_command", "ok", 0, 0, 0, 0],
    ]);
    assert_eq!(
        rows(&[&log], &format!("{CALLS} order by timestamp, tool")),
        expected
    );
}

#[test]
fn a_tier_that_is_first_logged_at_the_second_turn_held_for_the_first() {
    for (turns_before, expected) in [
        (1, json!([["flex"], ["flex"]])),
        (2, json!([["standard"], ["standard"], ["flex"]])),
    ] {
        let mut log = Rollout::new(1, 1, json!({}));
        for turn in 0..=turns_before {
            if turn == turns_before {
                log.event(json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": "flex"}}));
            }
            log.turn(&id(turn + 1)).say("Go").respond(0);
        }
        assert_eq!(
            rows(&[&log], "select service_tier from responses"),
            expected
        );
    }
}

#[test]
fn efforts_past_max_rank_above_it() {
    let mut log = Rollout::started(1);
    for effort in ["max", "ultra", "persistent"] {
        log.line("turn_context", json!({"effort": effort}))
            .respond(0);
    }
    // The thread opens at "high", which is 3.
    let sum = rows(
        &[&log],
        "select sum(chosen_effort_levels) as levels from sums",
    );
    assert_eq!(sum, json!([[3 + 5 + 6 + 7]]));
}
