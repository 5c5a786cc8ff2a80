//! What earlier releases stored opens whole.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::json;
use crate::support::Sandbox;

pub fn frozen(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/frozen")
        .join(name)
}

pub fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (
                file.path().strip_prefix(folder).unwrap().into(),
                fs::read(file.path()).unwrap(),
            )
        })
        .collect()
}

pub fn copy(from: &Path, sandbox: &Sandbox, to: &str) {
    for (path, bytes) in files_in(from) {
        sandbox.write(Path::new(to).join(path), bytes);
    }
}

fn rows(sandbox: &Sandbox, flags: &str) -> Value {
    let tables = [
        "responses",
        "tool_calls",
        "prompts",
        "events",
        "sums",
        "count_versions",
    ];
    let read = |table| {
        let query = format!("select * from {table}");
        sandbox
            .run(
                ["sql", &query, "--json"]
                    .into_iter()
                    .chain(flags.split(' ')),
            )
            .exits(0)
            .json()
    };
    tables.map(read).into()
}

#[test]
fn a_frozen_version_1_archive_opens_whole_and_knows_its_rows_again() {
    let [archive, log] = ["archive-v1", "archive-v1-source.jsonl"]
        .map(|name| frozen(name).to_string_lossy().into_owned());
    let expected = json!({
        "responses": 3, "tool_calls": 2, "prompts": 1, "input_tokens": 300, "output_tokens": 300,
        "cache_write_tokens": 1000, "cache_read_tokens": 2000, "cost_usd": 0.01625, "cost_complete": true,
    });
    // Read beside its own log, it counts nothing twice: the keys have not changed.
    for paths in [&[&*archive][..], &[&archive, &log]] {
        let report = Sandbox::new()
            .run([&["report", "--window", "all", "--json"], paths].concat())
            .exits(0)
            .json();
        assert_eq!(report["coverage"]["logs"]["totals"], expected);
        for (id, value) in [
            ("blind_edit_rate", 1.0),
            ("reasoning_loops", 500.0),
            ("interrupts", 500.0),
            ("thinking_length", 8.0),
        ] {
            assert_eq!(super::metric(&report, id)["overall"], value, "{id}");
        }
    }
}

#[test]
fn a_frozen_version_2_archive_opens_whole() {
    let sandbox = Sandbox::new();
    copy(&frozen("archive-v2"), &sandbox, "a");
    let totals = json!({
        "responses": 3, "tool_calls": 2, "prompts": 1, "input_tokens": 300, "output_tokens": 300,
        "cache_write_tokens": 1000, "cache_read_tokens": 2000, "cost_usd": 0.01625, "cost_complete": true,
    });
    let report = json(&sandbox, "report a --window all");
    assert_eq!(report["coverage"]["logs"]["totals"], totals);
    for (id, value) in [
        ("blind_edit_rate", 1.0),
        ("thinking_length", 8.0),
        ("thinking_share", 1.0 / 3.0),
    ] {
        assert_eq!(super::metric(&report, id)["overall"], value, "{id}");
    }
}

#[test]
fn a_teammates_old_archive_is_read_in_place_and_ones_own_is_migrated() {
    let sandbox = Sandbox::new();
    copy(&frozen("archive-v1"), &sandbox, "team/a");
    let before = rows(&sandbox, "team");
    assert_eq!(
        files_in(&sandbox.path("team/a")),
        files_in(&frozen("archive-v1"))
    );
    assert_eq!(rows(&sandbox, "--archive team/a"), before);
    assert!(
        sandbox
            .read("team/a/archive.json")
            .contains("\"format_version\": 2")
    );
    assert!(!sandbox.path("team/a/parts/00000001").exists());
    assert_eq!(rows(&sandbox, "team"), before);
}

#[test]
fn a_migration_that_was_killed_at_any_step_loses_nothing() {
    let sandbox = Sandbox::new();
    let (old, new) = (
        frozen("archive-v1/parts/00000001"),
        sandbox.path("done/parts/00000001.2"),
    );
    copy(&frozen("archive-v1"), &sandbox, "done");
    let whole = rows(&sandbox, "--archive done");
    let steps: [&[(&Path, &str)]; 4] = [
        &[(&old, "parts/00000001")],
        &[(&old, "parts/00000001"), (&new, "scratch/parts")],
        &[(&old, "parts/00000001"), (&new, "parts/00000001.2")],
        &[(&old, "scratch/parts"), (&new, "parts/00000001.2")],
    ];
    for (step, left_behind) in steps.into_iter().enumerate() {
        sandbox.write(
            format!("{step}/archive.json"),
            sandbox.read("done/archive.json"),
        );
        for (from, to) in left_behind {
            copy(from, &sandbox, &format!("{step}/{to}"));
        }
        for flags in [step.to_string(), format!("--archive {step}")] {
            assert_eq!(rows(&sandbox, &flags), whole, "{flags}");
        }
        assert_eq!(
            fs::read_dir(sandbox.path(format!("{step}/parts")))
                .unwrap()
                .count(),
            1
        );
    }
}

#[test]
fn frozen_version_1_sums_give_the_metrics_of_their_archive() {
    let sandbox = Sandbox::new();
    copy(&frozen("archive-v1"), &sandbox, "a");
    copy(&frozen("sums-v1"), &sandbox, "sums");
    let [archived, summed] = ["a", "--aggregates sums"]
        .map(|from| json(&sandbox, &format!("report {from} --window all")));
    assert_eq!(summed["metrics"], archived["metrics"]);
    assert_eq!(super::metric(&summed, "reasoning_loops")["overall"], 500.0);
}
