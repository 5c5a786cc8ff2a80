//! A change of rule, list or release costs no baseline, and leaves no secret behind.

use std::fs;

use serde_json::{Value, json};

use super::frozen::{copy, files_in, frozen};
use super::log::{LONG_PROMPT, Log, text, thinking, tool_use};
use super::{json, metric, rows, twenty_days};
use crate::support::Sandbox;

const PART: &str = "a/parts/00000001/part.json";

/// An earlier release's twelve days, whose logs are gone. On each, every call came with a thought.
fn old_archive() -> Sandbox {
    let sandbox = Sandbox::new();
    copy(&frozen("archive-v2-hooks"), &sandbox, "a");
    sandbox
}

/// The same work as that archive holds.
fn work_on(sandbox: &Sandbox, day: u32, does_think: bool) {
    let mut log = Log::new(&format!("s{day}"));
    log.on(&format!("2026-03-{day}"));
    for turn in 0..12 {
        log.user(LONG_PROMPT);
        let tools = ["Read", "Read", "Read", "Edit", "Write"];
        for (step, tool) in tools
            .iter()
            .take(4 + usize::from(turn % 4 == 0))
            .enumerate()
        {
            let id = format!("{day}-{turn}-{step}");
            let call = tool_use(
                &id,
                tool,
                json!({"file_path": format!("f{turn}-{}", step % 3)}),
            );
            log.reply(call.clone());
            if does_think {
                log.with(json!({"message": {"content": [thinking("", 900), call]}}));
            }
            log.result(&id, None);
        }
        log.reply(text("Done"));
    }
    sandbox.write(format!("logs/{day}.jsonl"), log.text());
}

#[test]
fn a_regression_on_the_day_of_an_upgrade_is_found_and_stands() {
    let sandbox = old_archive();
    // As if the rule for thinking had changed too.
    let mut part: Value = sandbox.read(PART).parse().unwrap();
    for counting in part["countings"].as_array_mut().unwrap() {
        let versions = counting["versions"].as_object_mut().unwrap().values_mut();
        versions
            .filter(|version| **version == 4)
            .for_each(|version| *version = json!(2));
    }
    sandbox.write(PART, part.to_string());
    for days in [13..=17, 18..=31] {
        days.for_each(|day| work_on(&sandbox, day, false));
        let report = json(&sandbox, "report logs --archive a --window all");
        assert_eq!(report["verdict"], "SUSPECTED REGRESSION");
        assert_eq!(
            rows(&report["changes"], &["signal", "since", "state", "after"]),
            json!([["thinking_share", "2026-03-13", "standing", 0.0]])
        );
        sandbox.run("check logs --archive a".split(' ')).exits(1);
    }
}

#[test]
fn a_rule_that_moves_a_count_and_has_no_bridge_is_named_on_the_first_screen() {
    let sandbox = old_archive();
    (13..=20).for_each(|day| work_on(&sandbox, day, true));
    let command = "report logs --archive a --window all";
    let report = json(&sandbox, command);
    assert_eq!(
        (&report["verdict"], &report["changes"]),
        (&json!("HOLDING"), &json!([]))
    );
    assert_eq!(
        rows(
            &report["recording_changes"],
            &["date", "incomparable_signals"]
        ),
        json!([["2026-03-13", ["write_share"]]])
    );
    assert_eq!(metric(&report, "write_share")["mark"], "untested");
    let screen = sandbox.run(command.split(' ')).exits(0).stdout;
    assert!(
        screen.contains("Whole-file writes: counted by another rule since 13 March"),
        "{screen}"
    );
}

#[test]
fn a_frozen_archive_keeps_its_bridges() {
    let sandbox = Sandbox::new();
    copy(&frozen("archive-v2-bridges"), &sandbox, "a");
    let report = json(&sandbox, "report a --window all");
    assert_eq!(report["coverage"]["sessions"], 12);
    assert_eq!(
        rows(
            &report["recording_changes"],
            &["date", "incomparable_signals"]
        ),
        json!([["2026-03-11", []]])
    );
}

#[test]
fn a_frozen_archive_keeps_its_kinds_of_refusal() {
    let sandbox = Sandbox::new();
    copy(&frozen("archive-v2-refusals"), &sandbox, "a");
    let error = &json(&sandbox, "sessions a")["sessions"][0]["error"];
    assert_eq!(
        json!([error["kind"], error["calls"], error["refused_calls"]]),
        json!(["stale_file", 2, 3])
    );
}

#[test]
fn a_new_list_is_bridged_where_logs_remain_and_the_bridge_outlasts_them() {
    // The new list finds three times as much. From the fifteenth there is four times as much to find.
    let sandbox = twenty_days(|log, day| {
        log.user(LONG_PROMPT);
        for call in 0..30 {
            log.call("Read", &format!("f{call}"));
            if day >= 15 || call % 4 == 0 {
                log.reply(text("Oh wait. Hold on. Hold on."));
            }
        }
    });
    sandbox.write("old.txt", "[reasoning_loops]\noh wait\n");
    sandbox.write("new.txt", "[reasoning_loops]\noh wait\nhold on\n");
    let keys = ["signal", "since", "before", "after"];
    let changes = |from: &str| {
        let report = json(
            &sandbox,
            &format!("report {from} --window all --phrases new.txt"),
        );
        rows(&report["changes"], &keys)[0].clone()
    };
    let whole = changes("logs");
    assert_eq!(
        whole,
        json!(["reasoning_loops", "2026-03-15", 800.0, 3000.0])
    );

    json(&sandbox, "archive logs --archive a --phrases old.txt");
    let delete = |day: u32| {
        let names = [0, 1].map(|session| format!("logs/{day:02}-{session}.jsonl"));
        names
            .iter()
            .for_each(|name| fs::remove_file(sandbox.path(name)).unwrap());
    };
    (1..=13).for_each(delete);
    assert_eq!(changes("logs --archive a"), whole);
    // Enough updates for a merge, which drops the first reading.
    for day in 14..=19 {
        delete(day);
        sandbox.write(format!("logs/other-{day}.jsonl"), "{}");
        json(&sandbox, "archive logs --archive a --phrases new.txt");
    }
    assert_eq!(fs::read_dir(sandbox.path("a/parts")).unwrap().count(), 1);
    json(&sandbox, "export a --out sums");
    assert_eq!(
        [changes("a"), changes("--aggregates sums")],
        [whole.clone(), whole]
    );
}

#[test]
fn a_password_that_was_stored_as_a_hooks_name_is_scrubbed() {
    let sandbox = old_archive();
    let stored = |folder: &str| {
        let files = files_in(&sandbox.path(folder)).into_keys();
        Vec::from_iter(files.map(|path| path.to_string_lossy().replace('\\', "/")))
    };
    sandbox.write("a/cache/0.context_notes", "PostToolUse hunter2");
    let before = stored("a");
    let safe = json!([["PostToolUse", 12], ["PostToolUse lint.sh", 12]]);
    let hooks = |from: &str| {
        rows(
            &json(&sandbox, &format!("setup {from} --window all"))["hooks"],
            &["name", "uses"],
        )
    };
    assert_eq!((hooks("a"), stored("a")), (safe.clone(), before));

    assert_eq!(hooks("--archive a"), safe);
    let is_old =
        |path: &String| path.starts_with("parts/00000001/") || path.starts_with("cache/0.");
    assert!(!stored("a").iter().any(is_old));
    // A part that says that it is safe is shown as it is stored.
    assert!(
        sandbox
            .read("a/parts/00000001.2/part.json")
            .contains(r#""has_safe_hook_names":true"#)
    );
    assert_eq!(hooks("a"), safe);
}

#[test]
fn a_hook_that_gets_its_name_back_is_no_change_in_the_set_up() {
    let sandbox = old_archive();
    for day in 13..=16 {
        let mut log = Log::new(&format!("s{day}"));
        log.on(&format!("2026-03-{day}"));
        for command in ["PGPASSWORD='hunter2' psql", "./hooks/lint.sh"] {
            let run =
                json!({"type": "hook_success", "hookEvent": "PostToolUse", "command": command});
            log.line(json!({"type": "attachment", "attachment": run}));
        }
        sandbox.write(
            format!("logs/{day}.jsonl"),
            log.user(LONG_PROMPT).reply(text("")).text(),
        );
    }
    let setup = json(&sandbox, "setup logs --archive a --window all");
    assert!(setup["hooks"].to_string().contains("PostToolUse psql"));
    assert_eq!(setup["changes"], json!([]));
}

#[test]
fn a_moved_project_takes_along_a_line_that_is_stamped_before_the_first() {
    let sandbox = Sandbox::new();
    for project in ["/work/a-shop", "/work/b-shop"] {
        let mut log = Log::new("s");
        log.defaults = json!({"cwd": project});
        log.user("<local-command-caveat>").wait(-5);
        log.user("<command-name>/clear</command-name>").wait(5);
        log.user(LONG_PROMPT).reply(text("Done"));
        // A change of size shows even where times are coarse.
        sandbox.write(
            "logs/s.jsonl",
            log.text() + &"\n".repeat(usize::from(project.contains('b'))),
        );
        let usage = json(&sandbox, "usage logs --archive a --by project");
        assert_eq!(rows(&usage["rows"], &["key"]), json!([[project]]));
    }
}

#[test]
fn frozen_habits_still_show_their_change_of_manner() {
    let sandbox = Sandbox::new();
    copy(&frozen("archive-v2-habits"), &sandbox, "a");
    copy(&frozen("sums-v2-habits"), &sandbox, "sums");
    for source in ["a", "--aggregates sums"] {
        let report = json(&sandbox, &format!("report {source} --window all"));
        let changes = rows(&report["changes"], &["signal", "since"]);
        assert!(
            changes
                .as_array()
                .unwrap()
                .contains(&json!(["style", "2026-03-06"])),
            "{changes}"
        );
    }
    let shared = std::fs::read_to_string(frozen("share-v1-habits.csv")).unwrap();
    for person in 0..6 {
        let id = shared.lines().nth(1).unwrap().split(',').nth(1).unwrap();
        sandbox.write(
            format!("people/{person}.csv"),
            shared.replace(id, &format!("p{person}")),
        );
    }
    let crowd = json(&sandbox, "crowd people --window all");
    assert_eq!(
        rows(&crowd["changes"], &["signal", "people_moved"]),
        json!([["style", 6]])
    );
}

#[test]
fn frozen_readings_still_show_their_cut_and_a_crowd_finds_it_on_its_plan() {
    let sandbox = Sandbox::new();
    copy(&frozen("archive-v2-limits"), &sandbox, "a");
    let changes = &json(&sandbox, "limits a")["changes"];
    assert_eq!(
        rows(changes, &["part", "since", "plan"])[1],
        json!(["five_hour", "2026-04-18", "pro"])
    );

    let mut log = Log::new("frozen");
    sandbox.write(
        "logs/log.jsonl",
        log.on("2027-01-01").reply(text("Done")).text(),
    );
    sandbox.write(
        "logs/readings.jsonl",
        std::fs::read(frozen("readings-v1.jsonl")).unwrap(),
    );
    assert_eq!(
        rows(&json(&sandbox, "limits logs")["weeks"], &["used_share"]),
        json!([[0.41]])
    );

    let shared = fs::read_to_string(frozen("share-v1-plans.csv")).unwrap();
    let id = shared.lines().nth(1).unwrap().split(',').nth(1).unwrap();
    for person in 0..6 {
        sandbox.write(
            format!("people/{person}.csv"),
            shared.replace(id, &format!("p{person}")),
        );
    }
    let crowd = json(&sandbox, "crowd people --window all");
    let mut changes = crowd["changes"].as_array().unwrap().iter();
    let change = changes.find(|own| own["signal"] == "allowance").unwrap();
    let plans = rows(&change["plans"], &["name", "people_moved"]);
    assert!(
        plans.as_array().unwrap().contains(&json!(["pro", 6])),
        "{change}"
    );
}
