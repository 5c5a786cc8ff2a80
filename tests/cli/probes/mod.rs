//! The canary and synthetics, against servers that the tests start on loopback.

mod assets;
mod authority;
mod browser;
mod canary;
mod config;
mod digest;
mod gate;
mod github;
mod init;
mod issues;
mod leniency;
mod peers;
mod prober;
mod server;
mod synthetics;
mod walls;
mod watching;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Run, Sandbox, bare};

/// Writes `config` as the sandbox's synthetics.yaml, and runs it as JSON.
fn run_config(sandbox: &Sandbox, config: &str, environment: &[(&str, &str)]) -> Run {
    sandbox.write("synthetics.yaml", config);
    Run::of(sandbox.command().envs(environment.iter().copied()).args([
        "synthetics",
        "run",
        "--json",
    ]))
}

/// Runs these probes, and gives their records. JSON is YAML too.
fn probe(probes: Value) -> Value {
    let config = serde_json::json!({ "probes": probes }).to_string();
    run_config(&Sandbox::new(), &config, &[]).json()["probes"].take()
}

/// For each record, "ok" or the kind of its failure.
fn outcomes(records: &Value) -> Vec<&str> {
    let records = records.as_array().unwrap().iter();
    records
        .map(|record| record["failure"]["kind"].as_str().unwrap_or("ok"))
        .collect()
}

fn git(folder: &Path, arguments: &str) -> bool {
    bare("git")
        .current_dir(folder)
        .args(arguments.split(' '))
        .output()
        .unwrap()
        .status
        .success()
}

/// The files directly in `folder` whose names end in `ending`, in order.
fn files_ending(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.to_string_lossy().ends_with(ending));
    paths.sort();
    paths
}

/// The whole lines of every record file in `folder`.
fn records(folder: &Path) -> Vec<Value> {
    let files = files_ending(folder, ".jsonl").into_iter();
    let text: String = files
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    let lines = text
        .split_inclusive('\n')
        .filter(|line| line.ends_with('\n'));
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The name and contents of every file below `folder`.
fn everything_in(folder: &Path) -> String {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            let contents = std::fs::read(file.path()).unwrap();
            format!(
                "{:?}\n{}\n",
                file.file_name(),
                String::from_utf8_lossy(&contents)
            )
        })
        .collect()
}

/// One field of each item of a JSON array.
fn column(items: &Value, field: &str) -> Value {
    items
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

/// The limit only stops a broken test from hanging.
#[track_caller]
fn wait_until(mut done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !done() {
        assert!(
            started.elapsed() < Duration::from_secs(180),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}
