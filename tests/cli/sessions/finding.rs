//! Finding logs, reading damaged ones, and choosing days and projects.

use serde_json::json;

use super::log::{Log, text};
use super::{json, query, sandbox_with};
use crate::support::{Run, Sandbox};

fn one_response(session: &str) -> String {
    Log::new(session).reply(text("Hi")).text()
}

#[test]
fn claude_config_dir_replaces_both_default_folders() {
    let sandbox = Sandbox::new();
    for (index, folder) in [".claude", ".config/claude", "one", "two", "two"]
        .into_iter()
        .enumerate()
    {
        sandbox.write(
            format!("home/{folder}/projects/p/deep/{index}.jsonl"),
            one_response(&index.to_string()),
        );
    }
    let responses = |variable: &str| {
        let mut command = sandbox.command();
        command
            .env("CLAUDE_CONFIG_DIR", variable)
            .args(["usage", "--json", "--no-archive"]);
        Run::of(&mut command).exits(0).json()["totals"]["responses"].take()
    };
    assert_eq!(responses(""), 2);
    assert_eq!(responses("~/one, home/two/projects"), 3);
}

#[cfg(unix)]
#[test]
fn links_are_followed_once_and_a_dangling_one_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("elsewhere/a.jsonl", one_response("s") + "{\"cut");
    sandbox.write(
        "logs/notes.jsonl",
        "{\"type\":\"user\",\"name\":\"x\"}\n{\"cut",
    );
    for (target, link) in [
        ("elsewhere", "logs/one"),
        ("elsewhere/a.jsonl", "logs/b.jsonl"),
        ("logs", "logs/loop"),
        ("gone", "logs/gone.jsonl"),
    ] {
        std::os::unix::fs::symlink(sandbox.path(target), sandbox.path(link)).unwrap();
    }
    let run = sandbox.run(["usage", "logs", "--json"]).exits(0);
    let usage = run.json();
    assert_eq!(
        [
            &usage["totals"]["responses"],
            &usage["skipped_lines"],
            &usage["skipped_files"]
        ],
        [1, 1, 1]
    );
    assert!(
        run.stderr.contains("gone.jsonl: not read") && run.stderr.contains("first at line 2"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_subagent_is_known_by_its_flag_its_file_or_its_folder_and_keeps_the_sessions_project() {
    let mut main = Log::new("s");
    main.reply(text(""))
        .with(json!({"cwd": "/work/shop/.worktrees/x"}));
    main.reply(text(""))
        .with(json!({"isSidechain": true, "cwd": "/work/shop/lib"}));
    let sandbox = sandbox_with(&[&main]);
    for path in ["logs/agent-1.jsonl", "logs/s/subagents/deep/2.jsonl"] {
        sandbox.write(
            path,
            Log::new("s")
                .part(path, text(""))
                .with(json!({"cwd": "/tmp"}))
                .text(),
        );
    }
    let rows = query(
        &sandbox,
        "select project, sum(subagent_responses) as n from sessions group by project",
    );
    assert_eq!(rows, json!([{"project": "/work/shop", "n": 3}]));
}

#[test]
fn days_are_local_and_both_ends_of_a_window_are_inclusive() {
    let mut log = Log::new("s");
    for time in [
        "2026-03-01T23:30:00-05:00",
        "2026-03-08T04:59:59Z",
        "2026-03-09T04:00:00.5Z",
    ] {
        log.reply(text("")).with(json!({"timestamp": time}));
    }
    log.reply(text("")).with(json!({"timestamp": "yesterday"}));
    let sandbox = sandbox_with(&[&log]);
    let days = |flags: &str| {
        let usage = json(&sandbox, &format!("usage logs {flags}"));
        assert_eq!(usage["skipped_lines"], 1);
        usage["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["key"].as_str().unwrap()[5..].to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        days("--timezone America/New_York"),
        ["03-01", "03-07", "03-09"]
    );
    assert_eq!(
        days("--since 20260302 --until 2026-03-08"),
        ["03-02", "03-08"]
    );
    assert_eq!(days("--window 1w --until 2026-03-08"), ["03-02", "03-08"]);
    assert_eq!(days("--window 6d --until 2026-03-08"), ["03-08"]);
    assert_eq!(days("--by week"), ["03-02", "03-09"]);
}

#[test]
fn a_filter_prefers_an_exact_name_to_a_part_of_one() {
    let logs = [
        ("/work/shop", "claude-opus-4-20250514"),
        ("/work/shop-admin", "claude-opus-4-6"),
    ]
    .map(|(cwd, model)| {
        let mut log = Log::new(cwd);
        log.reply(text(""))
            .with(json!({"cwd": cwd, "message": {"model": model}}));
        log
    });
    let sandbox = sandbox_with(&[&logs[0], &logs[1]]);
    for (flag, responses) in [
        ("--project shop", 1),
        ("--project /work/shop/", 1),
        ("--project SHO", 2),
        ("--model claude-opus-4", 1),
        ("--model opus", 2),
    ] {
        assert_eq!(
            json(&sandbox, &format!("usage logs {flag}"))["totals"]["responses"],
            responses,
            "{flag}"
        );
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/a.jsonl", one_response("s"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(sandbox.command().args(["usage", "logs"]).stdout(writer)).exits(0);
    assert_eq!(run.stderr, "");
}

#[test]
fn cowork_tasks_are_found_unasked_and_their_other_files_are_left_alone() {
    let sandbox = Sandbox::new();
    let tasks = "home/.config/Claude/local-agent-mode-sessions/org/account";
    for task in ["local_a", "local_b", "local_c"] {
        sandbox.write(
            format!("{tasks}/{task}/.claude/projects/p/s.jsonl"),
            one_response(task),
        );
        sandbox.write(format!("{tasks}/{task}/outputs/data.jsonl"), "{cut");
    }
    sandbox.write(
        format!("{tasks}/local_a.json"),
        r#"{"userSelectedFolders": ["/work/site"]}"#,
    );
    sandbox.write(
        format!("{tasks}/local_b.json"),
        r#"{"userSelectedFolders": []}"#,
    );
    let mut command = sandbox.command();
    command.env_remove("CLAUDE_CONFIG_DIR");
    let run =
        Run::of(command.args(["usage", "--by", "project", "--json", "--no-archive"])).exits(0);
    assert_eq!(run.stderr, "");
    let mut found = super::rows(&run.json()["rows"], &["key", "responses"]);
    found
        .as_array_mut()
        .unwrap()
        .sort_by_key(ToString::to_string);
    assert_eq!(found, json!([["/work/site", 1], ["Cowork", 2]]));
}

#[test]
fn archives_are_found_at_any_depth_and_beside_logs_and_their_owners_are_named() {
    let sandbox = Sandbox::new();
    for (member, folder) in [("ada", "team/ada"), ("bob", "team/bob/2026/archive")] {
        sandbox.write("one.jsonl", one_response(member));
        sandbox
            .run([
                "archive",
                "one.jsonl",
                "--archive",
                folder,
                "--member",
                member,
            ])
            .exits(0);
    }
    sandbox.write("team/notes/archive.json", "[]");
    let read = |flags: &str| {
        let run = sandbox
            .run(format!("usage {flags} --json").split(' '))
            .exits(0);
        (run.json()["totals"]["responses"].take(), run.stderr)
    };
    let both = (
        json!(2),
        "Read the history of 2 people: ada, bob.\n".to_owned(),
    );
    assert_eq!(read("team"), both);
    assert_eq!(read("--archive team/ada --archive team/bob"), both);
    sandbox.write("team/cy/s.jsonl", one_response("cy"));
    let (responses, said) = read("team --member cy");
    assert!(responses == 3 && said.contains("ada, bob, cy"), "{said}");
}
