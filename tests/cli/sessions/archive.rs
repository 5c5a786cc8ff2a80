//! The archive outlives the logs, and never counts anything twice.

use std::fs;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text, thinking, tool_use};
use super::verdicts::session;
use super::{json, sandbox_with, twenty_days};
use crate::support::Sandbox;

fn regression() -> Sandbox {
    twenty_days(|log, day| session(log, day, day > 10))
}

fn delete_days(sandbox: &Sandbox, days: std::ops::RangeInclusive<u32>) {
    for (day, session) in days.flat_map(|day| [(day, 0), (day, 1)]) {
        fs::remove_file(sandbox.path(format!("logs/{day:02}-{session}.jsonl"))).unwrap();
    }
}

fn report_without_excerpts(sandbox: &Sandbox, flags: &str) -> Value {
    let mut report = json(sandbox, &format!("report --window all {flags}"));
    report["appendices"]["phrases"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|list| list["excerpts"] = Value::Null);
    report
}

fn responses(sandbox: &Sandbox, flags: &str) -> Value {
    json(sandbox, &format!("usage {flags}"))["totals"]["responses"].take()
}

#[test]
fn the_report_is_the_same_after_the_logs_are_deleted() {
    let sandbox = regression();
    let fresh = report_without_excerpts(&sandbox, "logs");
    assert_eq!(
        json(&sandbox, "archive logs --archive a")["parsed_files"],
        40
    );
    assert_eq!(
        json(&sandbox, "archive logs --archive a")["parsed_files"],
        0
    );
    delete_days(&sandbox, 1..=10);
    assert_eq!(report_without_excerpts(&sandbox, "logs --archive a"), fresh);
    fs::remove_dir_all(sandbox.path("logs")).unwrap();
    for flags in ["logs --archive a", "--archive a", "a"] {
        assert_eq!(report_without_excerpts(&sandbox, flags), fresh, "{flags}");
    }
}

#[test]
fn with_no_path_the_archive_is_kept_unasked_and_the_first_run_says_so() {
    let sandbox = Sandbox::new();
    let log = sandbox.write(
        "home/.claude/projects/p/s.jsonl",
        Log::new("s").reply(text("Hi")).text(),
    );
    assert!(
        sandbox
            .run(["usage"])
            .exits(0)
            .stderr
            .contains("Started an archive")
    );
    fs::remove_file(log).unwrap();
    assert_eq!(sandbox.run(["usage"]).exits(0).stderr, "");
    sandbox
        .run(["usage", "--no-archive"])
        .fails_with(&["no Claude Code session logs"]);
    #[cfg(unix)]
    for (path, mode) in [("", 0o700), ("parts/00000001/responses.parquet", 0o600)] {
        let found = sandbox
            .path("home/.local/share/coalmine/archive")
            .join(path)
            .metadata()
            .unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&found) & 0o777, mode);
    }
}

#[test]
fn a_new_phrase_list_recounts_the_logs_that_are_left_and_makes_no_finding() {
    let sandbox = twenty_days(|log, day| {
        session(log, day, false);
        log.reply(text("Done. Done. Done. Done."));
    });
    json(&sandbox, "archive logs --archive a");
    delete_days(&sandbox, 1..=10);
    sandbox.write(
        "phrases.txt",
        "[reasoning_loops]\ndone\n[admitted_errors]\ndone\n[frustration]\norders\n",
    );
    for split in ["", " --split 2026-03-11", " --split 2026-03-08"] {
        let report = json(
            &sandbox,
            &format!("report logs --window all --archive a --phrases phrases.txt{split}"),
        );
        assert_eq!(
            (&report["verdict"], &report["findings"]),
            (&json!("HOLDING"), &json!([]))
        );
        assert_eq!(report["recording_changes"][0]["date"], "2026-03-11");
    }
    let report = json(&sandbox, "report a --window all --split 2026-03-11");
    let caveat = |id| super::metric(&report, id)["caveat"].clone();
    // The old list found none of those, so there is no ratio to scale by.
    assert_eq!(caveat("admitted_errors"), "counted_differently");
    assert_eq!(
        ["reasoning_loops", "shortcut_words", "read_edit_ratio"].map(caveat),
        [Value::Null, Value::Null, Value::Null]
    );
}

#[test]
fn a_change_in_who_is_working_is_not_drift() {
    let sandbox = twenty_days(|log, day| (0..3).for_each(|_| session(log, day, day > 10)));
    fs::create_dir(sandbox.path("first")).unwrap();
    for name in (1..=10).flat_map(|day| [0, 1].map(|session| format!("{day:02}-{session}.jsonl"))) {
        fs::rename(
            sandbox.path("logs").join(&name),
            sandbox.path("first").join(&name),
        )
        .unwrap();
    }
    for command in [
        "first --archive team/a --member one",
        "first --archive team/copy --member one",
        "logs --archive team/b",
    ] {
        json(&sandbox, &format!("archive {command}"));
    }
    let report = json(&sandbox, "report team --window all");
    assert_eq!(report["verdict"], "HOLDING");
    assert_eq!(
        [
            &report["coverage"]["people"],
            &report["coverage"]["sessions"]
        ],
        [2, 40]
    );
    assert_eq!(
        responses(&sandbox, "--archive team/a --archive team/b"),
        responses(&sandbox, "first logs")
    );
}

#[test]
fn a_damaged_part_is_named_and_set_aside_and_a_newer_format_is_refused() {
    let sandbox = sandbox_with(&[Log::new("s").reply(text("Hi"))]);
    json(&sandbox, "archive logs --archive a");
    let part = sandbox.path("a/parts/00000001/responses.parquet");
    let mut bytes = fs::read(&part).unwrap();
    bytes[40] ^= 1;
    fs::write(&part, bytes).unwrap();
    let run = sandbox
        .run("usage logs --archive a --json".split(' '))
        .exits(0);
    assert!(
        run.stderr
            .contains("00000001 is damaged: responses.parquet"),
        "{}",
        run.stderr
    );
    assert_eq!(run.json()["totals"]["responses"], 1);
    assert_eq!(fs::read_dir(sandbox.path("a/damaged")).unwrap().count(), 1);

    sandbox.write("a/archive.json", r#"{"format_version": 3}"#);
    sandbox
        .run("usage logs --archive a".split(' '))
        .fails_with(&["format 3", "Upgrade"]);
    assert_eq!(sandbox.read("a/archive.json"), r#"{"format_version": 3}"#);
}

#[test]
fn kills_and_runs_at_the_same_time_lose_nothing() {
    let sandbox = Sandbox::new();
    let start = || {
        sandbox
            .command()
            .args("archive logs --archive a --quiet".split(' '))
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    for round in 0..20 {
        let log = sandbox.write(
            format!("logs/{round}.jsonl"),
            Log::new(&round.to_string()).reply(text("Hi")).text(),
        );
        let mut victim = start();
        std::thread::sleep(Duration::from_millis(round * 7));
        victim.kill().unwrap();
        victim.wait().unwrap();
        for mut survivor in [start(), start()] {
            assert!(survivor.wait().unwrap().success());
        }
        fs::remove_file(log).unwrap();
    }
    let run = sandbox.run(["usage", "a", "--json"]).exits(0);
    assert_eq!(
        (run.json()["totals"]["responses"].take(), &*run.stderr),
        (json!(20), "")
    );
    // A merge that a kill cut short is made up by the next run that adds something.
    sandbox.write("logs/last.jsonl", Log::new("last").reply(text("Hi")).text());
    assert!(start().wait().unwrap().success());
    assert!(fs::read_dir(sandbox.path("a/parts")).unwrap().count() < 10);
}

#[cfg(unix)]
#[test]
fn a_disk_that_takes_no_more_loses_nothing_and_the_report_still_runs() {
    let sandbox = sandbox_with(&[Log::new("old").reply(text("Hi"))]);
    json(&sandbox, "archive logs --archive a");
    sandbox.write("logs/0.jsonl", Log::new("new").reply(text("Hi")).text());
    let with_no_room = |arguments: &str| {
        let (plain, mut shell) = (sandbox.command(), std::process::Command::new("sh"));
        shell
            .env_clear()
            .envs(
                plain
                    .get_envs()
                    .filter_map(|(key, value)| Some((key, value?))),
            )
            .current_dir(sandbox.path(""));
        crate::support::Run::of(
            shell
                .arg("-c")
                .arg(format!(
                    "trap '' XFSZ; ulimit -f 1; exec \"$0\" {arguments}"
                ))
                .arg(plain.get_program()),
        )
    };
    with_no_room("archive logs --archive a")
        .fails_with(&["cannot update the archive", "keeps all it had"]);
    assert_eq!(
        with_no_room("usage logs --archive a --json")
            .exits(0)
            .json()["totals"]["responses"],
        2
    );
    assert_eq!(
        [
            responses(&sandbox, "a"),
            responses(&sandbox, "logs --archive a")
        ],
        [1, 2]
    );
}

#[derive(Clone, Debug)]
enum Step {
    /// Some more bytes of a session reach the disk, which may end in mid-line.
    Grow(usize, usize),
    Resume(usize),
    Shrink(usize),
    Move(usize),
    Delete(usize),
}

fn whole_session(name: &str) -> Log {
    let mut log = Log::new(name);
    for turn in 0..2 {
        let id = format!("{name}{turn}");
        log.user(LONG_PROMPT)
            .part(&id, thinking("hm", 9))
            .usage(json!({"output_tokens": 1}));
        log.part(&id, text("Oh wait. Should I continue?"))
            .part(&id, tool_use(&id, "Edit", json!({"file_path": "a"})));
        log.result(&id, Some("failed"))
            .call("Read", "a")
            .reply(text("Should I continue?"));
    }
    log
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (0..2_usize, 400..3000_usize).prop_map(|(log, bytes)| Step::Grow(log, bytes)),
        1 => (0..2_usize).prop_map(Step::Resume),
        1 => (0..2_usize).prop_map(Step::Shrink),
        1 => (0..2_usize).prop_map(Step::Move),
        1 => (0..2_usize).prop_map(Step::Delete),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 30, ..Config::default() })]

    #[test]
    fn any_sequence_of_changes_equals_one_fresh_scan(steps in prop::collection::vec(step(), 1..12)) {
        let sandbox = Sandbox::new();
        let sessions = ["a", "b"].map(|name| whole_session(name).text());
        let (mut written, mut places) = ([0; 2], ["logs/a.jsonl".to_owned(), "logs/b.jsonl".to_owned()]);
        for (number, step) in [Step::Grow(0, 1500)].into_iter().chain(steps).enumerate() {
            let (Step::Grow(log, _) | Step::Resume(log) | Step::Shrink(log) | Step::Move(log) | Step::Delete(log)) = step;
            if let Step::Grow(_, bytes) = step {
                written[log] = sessions[log].len().min(written[log] + bytes);
            }
            let so_far = &sessions[log][..written[log]];
            sandbox.write(format!("kept/{log}.jsonl"), so_far);
            sandbox.write(&places[log], so_far);
            match step {
                Step::Grow(..) => {}
                Step::Resume(_) => {
                    let copy = so_far.replace("\"sessionId\":\"", &format!("\"sessionId\":\"z{number}"));
                    sandbox.write(format!("logs/resumed{number}.jsonl"), &copy);
                    sandbox.write(format!("kept/resumed{number}.jsonl"), &copy);
                }
                Step::Shrink(_) => drop(sandbox.write(&places[log], &so_far[..so_far.len() / 2])),
                Step::Move(_) => {
                    let old = std::mem::replace(&mut places[log], format!("logs/moved{number}.jsonl"));
                    fs::rename(sandbox.path(old), sandbox.path(&places[log])).unwrap();
                }
                Step::Delete(_) => fs::remove_file(sandbox.path(&places[log])).unwrap(),
            }
            sandbox.run("archive logs --archive a --quiet --member m".split(' ')).exits(0);
        }
        let sums = |path| sandbox.run(["sql", "select * from sums order by model, task", path, "--member", "m", "--json"]).exits(0).json();
        prop_assert_eq!(sums("a"), sums("kept"));
    }
}
