//! The commands that read session logs.

mod agents;
mod agreement;
mod alerts;
mod allowance;
mod anonymous;
mod archive;
mod cases;
mod changes;
mod codex;
mod cost;
mod crowd;
mod errors;
mod explanations;
mod export;
mod finding;
mod first_screen;
mod frozen;
mod limits;
mod log;
mod metrics;
mod pages;
mod plugin;
mod prices;
mod questions;
mod reading;
mod real;
mod responses;
mod rewrites;
mod served_model;
mod setup;
mod signals;
mod speakers;
mod stored_sums;
mod thinking;
mod upgrades;
mod verdicts;
mod work;

use serde_json::Value;

use crate::support::Sandbox;
use log::Log;

/// Writes each log under `logs/`.
fn sandbox_with(logs: &[&Log]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (index, log) in logs.iter().enumerate() {
        sandbox.write(format!("logs/{index}.jsonl"), log.text());
    }
    sandbox
}

/// Runs a command given as one string, and returns its JSON.
#[track_caller]
fn json(sandbox: &Sandbox, command: &str) -> Value {
    sandbox
        .run(command.split(' ').chain(["--json"]))
        .exits(0)
        .json()
}

#[track_caller]
fn totals(logs: &[&Log]) -> Value {
    json(&sandbox_with(logs), "usage logs")["totals"].take()
}

#[track_caller]
fn query(sandbox: &Sandbox, sql: &str) -> Value {
    sandbox.run(["sql", sql, "logs", "--json"]).exits(0).json()["rows"].take()
}

#[track_caller]
fn metric<'a>(report: &'a Value, id: &str) -> &'a Value {
    report["metrics"]
        .as_array()
        .unwrap()
        .iter()
        .find(|metric| metric["id"] == id)
        .unwrap()
}

/// The values of `keys` in each item of `all`.
fn rows(all: &Value, keys: &[&str]) -> Value {
    let row = |item: &Value| Value::from_iter(keys.iter().map(|key| item[key].clone()));
    all.as_array().unwrap().iter().map(row).collect()
}

/// Twenty days of two sessions each, from 2026-03-01. `turn` fills each session, given its day.
fn twenty_days(mut turn: impl FnMut(&mut Log, u32)) -> Sandbox {
    let sandbox = Sandbox::new();
    for (day, session) in (1..=20).flat_map(|day| [(day, 0), (day, 1)]) {
        let mut log = Log::new(&format!("s{day}-{session}"));
        turn(log.on(&format!("2026-03-{day:02}")), day);
        sandbox.write(format!("logs/{day:02}-{session}.jsonl"), log.text());
    }
    sandbox
}
