//! An answer through the archive and its stored sums equals one from the logs, whatever happened in between.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text, thinking};
use super::{json, metric, sandbox_with};
use crate::support::Sandbox;

#[derive(Clone, Copy, Debug)]
enum Step {
    Append,
    /// The project moved, and `cwd` was rewritten in place.
    Relocate,
    /// A turn was taken out of the middle.
    Redact,
    Reword,
    Move,
    /// The archive keeps its rows, so the logs that are compared with keep a copy.
    Delete,
    /// Another session takes a copy of all its lines.
    Resume,
    Rename,
    Zone,
    Prices,
    Phrases,
    Damage,
}

fn steps() -> impl Strategy<Value = Vec<(Step, usize, bool)>> {
    use Step::*;
    let kinds = vec![
        Append, Append, Relocate, Redact, Reword, Move, Delete, Resume, Resume, Rename, Zone,
        Prices, Phrases, Damage,
    ];
    prop::collection::vec(
        (prop::sample::select(kinds), 0..6_usize, any::<bool>()),
        7..12,
    )
}

fn turn(log: &mut Log) {
    log.wait(5 * 3600)
        .user(LONG_PROMPT)
        .call("Read", "/work/shop/a")
        .call("Edit", "a")
        .reply(thinking("", 400))
        .reply(text("Oh wait. Hold on."));
}

fn cache_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.path("a/cache")).into_iter().flatten();
    let mut files = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    files.sort();
    files
}

/// Each file gets one of five faults.
fn damage(files: &[PathBuf], first: usize) {
    for (index, file) in files.iter().enumerate() {
        let mut bytes = fs::read(file).unwrap();
        let middle = bytes.len() / 2;
        match (first + index) % 5 {
            0 => bytes.truncate(middle),
            1 => bytes
                .iter_mut()
                .skip(middle)
                .take(1)
                .for_each(|byte| *byte ^= 1),
            2 => bytes = fs::read(&files[(index + 1) % files.len()]).unwrap_or_default(),
            3 => bytes.clear(),
            _ => {
                fs::remove_file(file).unwrap();
                continue;
            }
        }
        fs::write(file, bytes).unwrap();
    }
}

/// Excerpts are read from the logs themselves, and files are told apart by their times.
fn report(sandbox: &Sandbox, arguments: &str) -> Value {
    let mut report = json(sandbox, &format!("report {arguments} --window all"));
    report["coverage"]["logs"]["files"].take();
    report
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 20, ..Config::default() })]

    #[test]
    fn after_any_changes_the_stored_sums_equal_the_logs(steps in steps()) {
        let sandbox = Sandbox::new();
        let mut logs = Vec::from_iter(["a", "b"].map(|name| (Log::new(name), format!("{name}.jsonl"))));
        let (mut member, mut zone, mut files) = (0, "UTC", [String::new(), String::new()]);
        let opening = [0, 0, 1].map(|log| (Step::Append, log, false));
        let last = opening.len() + steps.len() - 1;
        for (number, (step, choice, is_compared)) in opening.into_iter().chain(steps).enumerate() {
            let index = choice % logs.len();
            let (log, name) = &mut logs[index];
            match step {
                Step::Append => turn(log),
                Step::Relocate => {
                    log.defaults = json!({"cwd": format!("/work/shop{number}")});
                    log.lines.iter_mut().for_each(|line| line["cwd"] = log.defaults["cwd"].clone());
                }
                Step::Redact => log.lines.iter_mut().skip(1).take(2).for_each(|line| *line = json!({})),
                Step::Reword => log.lines[0]["message"]["content"] = format!("Fix it{}", " now".repeat(number)).into(),
                Step::Move => {
                    let old = std::mem::replace(name, format!("{number}/{index}.jsonl"));
                    for folder in ["logs", "kept"] {
                        let _ = fs::remove_file(sandbox.path(folder).join(&old));
                    }
                }
                Step::Resume => {
                    let mut copy = log.resumed_as(&format!("copy{number}"));
                    turn(&mut copy);
                    logs.push((copy, format!("copy{number}.jsonl")));
                }
                Step::Rename => member = number,
                Step::Zone => zone = ["Asia/Kathmandu", "Pacific/Honolulu", "UTC"][choice % 3],
                Step::Prices => {
                    let header = "model,input,output,cache_write_5m,cache_write_1h,cache_read";
                    sandbox.write("prices.csv", format!("{header}\nclaude-opus-4-6,{number},9,1,1,1\n"));
                    files[0] = " --prices prices.csv".into();
                }
                Step::Phrases => {
                    sandbox.write("phrases.txt", format!("[reasoning_loops]\nhold on\nphrase {number}\n"));
                    files[1] = " --phrases phrases.txt".into();
                }
                Step::Damage => damage(&cache_files(&sandbox), choice),
                Step::Delete => {}
            }
            // A deleted log is back at the next step, since only logs that exist can be counted anew.
            for ((log, name), folder) in logs.iter().flat_map(|log| [(log, "logs"), (log, "kept")]) {
                let path = sandbox.path(folder).join(name);
                if !log.lines.is_empty() && fs::read_to_string(&path).ok() != Some(log.text()) {
                    sandbox.write(path, log.text());
                }
            }
            let flags = format!("--member m{member} --timezone {zone}{}", files.concat());
            if matches!(step, Step::Delete) {
                json(&sandbox, &format!("usage logs --archive a {flags}"));
                fs::remove_file(sandbox.path("logs").join(&logs[index].1)).unwrap();
            }
            if is_compared || number == last {
                let stored = report(&sandbox, &format!("logs --archive a {flags}"));
                prop_assert_eq!(stored, report(&sandbox, &format!("kept {flags}")), "after step {}", number);
            } else {
                // This brings only some of the tables up to date.
                json(&sandbox, &format!("usage logs --archive a {flags}"));
            }
        }
    }
}

#[test]
fn a_read_in_another_session_changes_stored_sums_that_share_no_row_with_it() {
    let mut later = Log::new("later");
    later
        .wait(3600)
        .user("This session is being continued from a previous conversation.");
    later
        .with(json!({"isCompactSummary": true}))
        .user(LONG_PROMPT)
        .call("Edit", "a");
    let sandbox = sandbox_with(&[&later]);
    let blind =
        || metric(&report(&sandbox, "logs --archive a"), "blind_edit_rate")["overall"].clone();
    assert_eq!(blind(), 1.0);
    let read = Log::new("earlier").call("Read", "a").text();
    sandbox.write("logs/earlier.jsonl", &read);
    assert_eq!(blind(), 0.0);
    sandbox.write("logs/earlier.jsonl", read.replace("\"a\"", "\"other\""));
    assert_eq!(blind(), 1.0);
}

#[test]
fn sums_are_written_only_when_something_changed_and_a_kill_or_a_blocked_cache_changes_no_answer() {
    let mut log = Log::new("a");
    turn(&mut log);
    let sandbox = sandbox_with(&[&log]);
    let written = || {
        let times = cache_files(&sandbox).into_iter();
        Vec::from_iter(times.map(|file| file.metadata().unwrap().modified().unwrap()))
    };
    let (first, before) = (report(&sandbox, "logs --archive a"), written());
    assert!(!before.is_empty());
    assert_eq!(
        (report(&sandbox, "logs --archive a"), written()),
        (first, before)
    );

    let is_as_logged = || json(&sandbox, "usage logs --archive a") == json(&sandbox, "usage logs");
    for round in 0..8 {
        turn(&mut log);
        sandbox.write("logs/0.jsonl", log.text());
        let mut command = sandbox.command();
        let mut victim = command
            .args("check logs --archive a --quiet".split(' '))
            .spawn()
            .unwrap();
        std::thread::sleep(Duration::from_millis(50 * round));
        victim.kill().unwrap();
        victim.wait().unwrap();
        assert!(is_as_logged(), "round {round}");
    }
    fs::remove_dir_all(sandbox.path("a/cache")).unwrap();
    sandbox.write("a/cache", "a file in the folder's place");
    assert!(is_as_logged());
}

#[test]
fn totals_are_the_same_with_an_archive_for_which_every_line_is_read_whole() {
    let (sandbox, cases) = (
        Sandbox::new(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/cases"),
    );
    let usage = |flags: &[&str]| {
        let command = [
            "usage", cases, "--agent", "all", "--by", "session", "--json",
        ];
        sandbox.run(command.iter().chain(flags)).exits(0).json()
    };
    let skimmed = usage(&[]);
    assert!(skimmed["totals"]["tool_calls"].as_i64() > Some(0));
    assert_eq!(skimmed, usage(&["--archive", "a"]));
}
