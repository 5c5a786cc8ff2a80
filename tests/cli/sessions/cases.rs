//! The inputs in `tests/data/cases`, each of which stands for a kind of fault, and others of their kinds.

use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text};
use super::{json, query, sandbox_with, totals};
use crate::support::Sandbox;

pub fn case(name: &str) -> String {
    format!("{}/tests/data/cases/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn each_case_has_its_right_value() {
    for (name, select, expected) in [
        (
            "teammate-messages",
            "sum(prompts), sum(frustrated_prompts) from sums",
            json!([1, 0]),
        ),
        (
            "local-commands",
            "sum(prompts), max(case when edits > 0 then task end) from sums",
            json!([2, "fix"]),
        ),
        (
            "pasted-content",
            "sum(prompts), sum(frustrated_prompts) from sums",
            json!([1, 0]),
        ),
        (
            "wrapped-commands",
            "sum(reads), sum(blind_edits), sum(checks) from sums",
            json!([1, 0, 1]),
        ),
        ("typed-in-an-editor", "sum(prompts) from sums", json!([1])),
        (
            "fork",
            "sum(prompts), sum(responses), sum(tool_calls), sum(interrupts) from sums",
            json!([2, 2, 1, 1]),
        ),
        (
            "relay",
            "count(*), sum(output_tokens) from responses",
            json!([2, 80]),
        ),
        (
            "hook-denies-edit",
            "sum(settled_edits), sum(failed_edits) from sums",
            json!([1, 0]),
        ),
        (
            "one-escape-four-calls",
            "sum(interrupts) from sessions",
            json!([1]),
        ),
        (
            "powershell",
            "sum(reads), sum(edits), sum(blind_edits) from sums",
            json!([1, 1, 0]),
        ),
        (
            "managed-worktrees",
            "count(distinct project) from sessions",
            json!([1]),
        ),
        (
            "drive-letter",
            "count(distinct project) from sessions",
            json!([1]),
        ),
        (
            "fallback",
            "sum(cost_usd), sum(responses) from sessions",
            json!([1.625, 1]),
        ),
        ("us-inference", "sum(cost_usd) from sessions", json!([0.55])),
        (
            "gateway-guess",
            "count(*), sum(input_tokens), sum(cache_read_tokens) from responses",
            json!([1, 2000, 48000]),
        ),
        (
            "advisor",
            "sum(start_tokens), sum(cache_read_tokens), sum(metered_responses) from sums",
            json!([30002, 50000, 2]),
        ),
        (
            "paused",
            "count(*), sum(output_tokens) from responses",
            json!([1, 21000]),
        ),
        (
            "unmetered",
            "count(*), sum(output_tokens) from responses",
            json!([1, 1000]),
        ),
        (
            "notices",
            "sum(prompts), sum(interrupts), sum(refused_other_calls) from sums",
            json!([1, 0, 0]),
        ),
        ("throttled", "sum(failed_requests) from sums", json!([1])),
        (
            "cowork",
            "count(*), min(project), max(project) from responses",
            json!([2, "~/shop", "~/shop"]),
        ),
        (
            "codex-request",
            "sum(prompts), sum(prompt_words) from sums",
            json!([2, 4]),
        ),
        ("codex-question-reply", "count(*) from prompts", json!([1])),
        (
            "codex-scheduled",
            "min(scope) from sessions",
            json!(["automated"]),
        ),
        ("codex-slow-copy", "count(*) from responses", json!([7])),
        (
            "codex-bedrock",
            "min(model), sum(cost_usd) from responses",
            json!(["gpt-5.4", 0.006875]),
        ),
        (
            "codex-reserve",
            "sum(cost_usd) from responses",
            json!([0.032]),
        ),
        ("codex-flex", "sum(cost_usd) from responses", json!([0.75])),
        (
            "codex-ultrafast",
            "sum(cost_usd) from responses",
            json!([9.0]),
        ),
    ] {
        let (columns, table) = select.split_once(" from ").unwrap();
        let named = columns
            .split(", ")
            .enumerate()
            .map(|(index, column)| format!("{column} as c{index}"));
        let select = format!("{} from {table}", Vec::from_iter(named).join(", "));
        let run = Sandbox::new().run([
            "sql",
            &format!("select {select}"),
            &case(name),
            "--min-user-words",
            "0",
            "--json",
        ]);
        assert!(!run.stderr.contains("warning"), "{name}: {}", run.stderr);
        let row = run.exits(0).json()["rows"][0].take();
        assert_eq!(
            Value::from_iter(row.as_object().unwrap().values().cloned()),
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_failed_check_with_no_time_has_failed() {
    let run = Sandbox::new().run([
        "sql",
        "select ok, response_ms from cycles",
        &case("odd-files/cycle-na.jsonl"),
        "--json",
    ]);
    assert_eq!(
        run.exits(0).json()["rows"],
        json!([{"ok": false, "response_ms": null}, {"ok": true, "response_ms": 100.0}])
    );
}

#[test]
fn a_line_break_in_a_log_starts_no_line_of_ours() {
    for flags in [&[][..], &["--model", "none-such"]] {
        let run = Sandbox::new()
            .run([&["usage", &case("odd-files/newline-model.jsonl")], flags].concat());
        assert!(
            run.stderr.contains("m FORGED LINE") && run.stderr.lines().count() == 1,
            "{}",
            run.stderr
        );
    }
}

#[test]
fn without_a_request_id_a_copy_counts_once_and_a_new_answer_again() {
    let answered = |session: &str, day, id, answer| {
        let mut log = Log::new(session);
        log.on(day)
            .user(LONG_PROMPT)
            .part(id, text(answer))
            .with(json!({"requestId": null}));
        log
    };
    for (id, day, answer, expected) in [
        ("msg_1", "2026-03-02", "Done.", 1),
        ("msg_1", "2026-03-02", "Not yet.", 2),
        ("relay", "2026-03-01", "Done.", 1),
        ("relay", "2026-03-02", "Done.", 2),
    ] {
        let logs = [
            &answered("a", "2026-03-01", id, "Done."),
            &answered("b", day, id, answer),
        ];
        assert_eq!(totals(&logs)["responses"], expected, "{id} {day} {answer}");
    }
}

#[test]
fn whose_session_it_is_and_what_brings_the_rest_back() {
    let [mut app, mut desktop, mut plan, mut program, mut teammate] =
        ["app", "desktop", "plan", "program", "teammate"].map(Log::new);
    app.defaults = json!({"entrypoint": "sdk-ts", "promptSource": "sdk"});
    app.user(format!(
        "<system_instruction>Be brief</system_instruction>{LONG_PROMPT}"
    ))
    .call("Edit", "a")
    .user("thanks");
    desktop.defaults = json!({"entrypoint": "claude-desktop", "promptSource": "sdk"});
    desktop.user(LONG_PROMPT).call("Edit", "a");
    plan.user("Implement the following plan: all of it")
        .call("Edit", "a");
    program.defaults = json!({"entrypoint": "sdk-cli"});
    program.user(LONG_PROMPT).call("Edit", "a");
    teammate
        .user("<scheduled-task name=\"x\">go</scheduled-task>")
        .call("Edit", "a");
    let sandbox = sandbox_with(&[&app, &desktop, &plan, &program, &teammate]);
    assert_eq!(
        query(
            &sandbox,
            "select session_id, prompts from sessions where scope = 'measured'"
        ),
        json!([{"session_id": "app", "prompts": 2}, {"session_id": "desktop", "prompts": 1}, {"session_id": "plan", "prompts": 0}])
    );
    assert_eq!(
        json(&sandbox, "report logs --window all")["coverage"]["logs"]["left_out"],
        json!([{"reason": "automated", "sessions": 2, "session_share": 0.4, "edits": 2, "edit_share": 0.4, "flag": "--include-automated"}])
    );
    let all = json(&sandbox, "report logs --window all --include-automated");
    assert_eq!(
        [&all["coverage"]["sessions"], &all["coverage"]["prompts"]],
        [5, 4]
    );
}

#[test]
fn a_command_is_a_prompt_unless_the_cli_answers_it() {
    let command =
        |name| format!("<command-name>/{name}</command-name><command-args>one two</command-args>");
    let mut log = Log::new("s");
    log.user(command("theme"))
        .user("<local-command-stdout>Done</local-command-stdout>");
    log.user(command("add-dir")).line(json!({"type": "system", "subtype": "local_command", "content": "<local-command-stdout></local-command-stdout>"}));
    log.user(command("review"))
        .reply(text(""))
        .user("<local-command-stdout>Set effort level to low</local-command-stdout>")
        .user(LONG_PROMPT);
    let sums = "select sum(prompts) as prompts, sum(effort_choices) as efforts, sum(model_choices) as models from sums";
    assert_eq!(
        query(&sandbox_with(&[&log]), sums),
        json!([{"prompts": 2, "efforts": 1, "models": 0}])
    );
}

#[test]
fn a_call_that_never_ran_is_neither_a_failure_nor_a_rejection() {
    let rejection = "The user doesn't want to proceed with this tool use.";
    let endings = [
        (Some("user-rejected"), "No", "rejected"),
        (Some("automode-blocked"), rejection, "denied"),
        (Some("automode-unavailable"), "x", "denied"),
        (Some("interrupted"), rejection, "cancelled"),
        (None, "Hook PreToolUse:Edit denied this tool", "denied"),
        (None, "PreToolUse:Edit hook error: [guard.sh]: no", "denied"),
        (None, "Permission to use Edit has been denied.", "denied"),
        (
            None,
            "Permission for this action was denied by the auto mode classifier",
            "denied",
        ),
        (
            None,
            "<tool_use_error>File is in a directory that is denied by your permission settings.",
            "denied",
        ),
        (None, "[Tool call skipped: a message came]", "cancelled"),
        (None, "EACCES: permission denied, open 'a'", "failed"),
        (
            None,
            "Exit code 1\ncommit blocked by pre-commit hook",
            "failed",
        ),
        (
            None,
            "<tool_use_error>String to replace not found in file. String: Cancelled",
            "failed",
        ),
    ];
    let mut log = Log::new("s");
    for (kind, error, _) in endings {
        log.call_ending("Edit", "a", Some(error))
            .with(json!({"toolDenialKind": kind}));
    }
    assert_eq!(
        query(&sandbox_with(&[&log]), "select outcome from tool_calls"),
        json!(endings.map(|ending| json!({"outcome": ending.2})))
    );
}

#[test]
fn a_message_or_a_scratch_file_is_no_whole_file_write() {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT);
    for path in [
        "/tmp/try.py",
        ".git/COMMIT_EDITMSG",
        "commit_msg.txt",
        "tmp/body.txt",
        "src/temp/message.rs",
    ] {
        log.call("Bash", &format!("cat > {path} <<EOF\nx\nEOF"))
            .call("Write", path);
    }
    log.call("Write", "/home/pat/.claude/plans/a.md")
        .call("Edit", "/tmp/try.py");
    assert_eq!(
        query(
            &sandbox_with(&[&log]),
            "select sum(writes) as writes, sum(blind_edits) as blind from sums"
        ),
        json!([{"writes": 2, "blind": 0}])
    );
}

#[test]
fn a_question_or_a_typo_chooses_nothing() {
    let choices = |commands: &[(&str, &str)]| {
        let mut log = Log::new("s");
        log.user(LONG_PROMPT).reply(text("Done"));
        for (name, value) in commands {
            log.user(format!(
                "<command-name>/{name}</command-name><command-args>{value}</command-args>"
            ));
        }
        let select = "select sum(effort_choices + model_choices + speed_choices) as choices, sum(chosen_effort_levels) as levels from sums";
        query(&sandbox_with(&[&log]), select)[0].take()
    };
    assert_eq!(
        choices(&[
            ("effort", "status"),
            ("effort", "hihg"),
            ("model", "opsu"),
            ("fast", "status")
        ]),
        json!({"choices": 0, "levels": 0})
    );
    assert_eq!(
        choices(&[("effort", "XHigh"), ("model", "opus[1m]"), ("fast", "on")]),
        json!({"choices": 3, "levels": 4})
    );
}

#[test]
fn agents_md_holds_instructions_from_the_version_that_loads_it() {
    for (version, is_loaded) in [("2.1.276", 0), ("2.1.277", 1), ("2.2.0", 1)] {
        let mut log = Log::new("s");
        log.defaults = json!({"version": version});
        log.user(LONG_PROMPT).call("Edit", "AGENTS.md");
        assert_eq!(
            query(
                &sandbox_with(&[&log]),
                "select sum(instruction_edits) as edits, sum(blind_edits) as blind from sums"
            ),
            json!([{"edits": is_loaded, "blind": 1 - is_loaded}])
        );
    }
}
