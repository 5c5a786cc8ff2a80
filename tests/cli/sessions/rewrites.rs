//! An archive under a new name, and a window of a long one.

use serde_json::{Value, json};

use super::json;
use super::log::{LONG_PROMPT, Log, text};
use crate::support::Sandbox;

fn turn(log: &mut Log) {
    log.user(LONG_PROMPT)
        .call("Read", "/work/shop/a")
        .call("Edit", "a")
        .reply(text("Oh wait."));
}

#[test]
fn a_new_name_carries_all_of_an_archives_rows_and_those_of_its_copies() {
    let sandbox = Sandbox::new();
    let members = |from: &str| -> Value {
        sandbox
            .run([
                "sql",
                "select distinct member from sessions",
                from,
                "--json",
            ])
            .exits(0)
            .json()["rows"]
            .take()
    };
    sandbox.write("logs/0.jsonl", Log::new("old").reply(text("")).text());
    for copy in ["team/own", "team/copy"] {
        json(
            &sandbox,
            &format!("archive logs --archive {copy} --member ann"),
        );
    }
    sandbox.write("logs/0.jsonl", Log::new("new").reply(text("")).text());
    json(&sandbox, "archive logs --archive team/own --member bo");
    assert_eq!(members("team"), json!([{"member": "bo"}]));
    json(&sandbox, "archive team/own --member cy");
    assert_eq!(members("team/own"), json!([{"member": "cy"}]));
}

#[test]
fn a_window_of_an_archive_still_sees_what_lies_outside_it() {
    let sandbox = Sandbox::new();
    let on = |log: &mut Log, from: usize, day: &str| {
        for line in &mut log.lines[from..] {
            line["timestamp"] =
                format!("{day}{}", &line["timestamp"].as_str().unwrap()[10..]).into();
        }
    };
    let [mut old, mut long, mut other] = ["old", "long", "other"].map(Log::new);
    for (log, day) in [
        (&mut old, "2025-01-01"),
        (&mut long, "2025-02-01"),
        (&mut other, "2025-03-01"),
    ] {
        turn(log);
        on(log, 0, day);
    }
    // Its words and its read are long before the window, and its edit within it.
    let before = long.lines.len();
    long.user("Again").call("Edit", "a");
    on(&mut long, before, "2026-03-02");
    // A copy of an old session's lines, with new times.
    let mut copy = Log::new("copy");
    copy.lines.clone_from(&old.lines);
    copy.lines
        .iter_mut()
        .for_each(|line| line["sessionId"] = "copy".into());
    turn(&mut copy);
    on(&mut copy, 0, "2026-03-03");
    for (name, log) in [
        ("old", old),
        ("long", long),
        ("other", other),
        ("copy", copy),
    ] {
        sandbox.write(format!("logs/{name}.jsonl"), log.text());
    }
    json(&sandbox, "archive logs --archive a --member m");
    let [archived, fresh] = ["logs --archive a", "logs --member m"]
        .map(|from| json(&sandbox, &format!("report {from} --since 2026-03-01")));
    assert_eq!(archived, fresh);
    assert_eq!(archived["coverage"]["prompts"], 2, "one of each session");
    let alone = json(&sandbox, "report a --since 2026-03-01");
    for key in ["coverage", "metrics"] {
        assert!(!fresh[key].is_null() && alone[key] == fresh[key], "{key}");
    }
    for from in ["logs --archive a", "a"] {
        sandbox
            .run(format!("report {from} --since 2025-06-01 --until 2025-07-01").split(' '))
            .fails_with(&["2025-01-01 to 2026-03-03"]);
    }
}
