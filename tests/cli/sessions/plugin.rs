//! The Claude Code plugin: its files, and its hooks as Claude Code runs them.
#![cfg(unix)]

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::alerts::at_home;
use super::changes::thinks_less_on;
use super::twenty_days;
use crate::support::{Run, Sandbox};

fn file(path: &str) -> Value {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path))
        .unwrap()
        .parse()
        .unwrap()
}

fn hooks() -> Vec<Value> {
    file("hooks/hooks.json")["hooks"]["SessionStart"][0]["hooks"]
        .as_array()
        .unwrap()
        .clone()
}

/// What each hook prints as a session starts, with only `programs` on the `PATH`.
fn start_session(sandbox: &Sandbox, programs: &Path) -> Vec<String> {
    let input = json!({"session_id": "s", "transcript_path": "t.jsonl", "cwd": "/work/shop", "hook_event_name": "SessionStart"});
    let input = sandbox.write("input.json", input.to_string());
    let run = |hook: &Value| {
        let (mut shell, own) = (Command::new("/bin/sh"), sandbox.command());
        shell
            .env_clear()
            .envs(
                own.get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            )
            .env("PATH", programs);
        Run::of(
            shell
                .args(["-c", hook["command"].as_str().unwrap()])
                .stdin(File::open(&input).unwrap()),
        )
        .exits(0)
        .stdout
    };
    hooks().iter().map(run).collect()
}

#[test]
fn the_manifests_agree_and_only_the_quick_hook_is_waited_for() {
    let (plugin, market) = (
        file(".claude-plugin/plugin.json"),
        file(".claude-plugin/marketplace.json"),
    );
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(
        [
            &market["plugins"][0]["name"],
            &market["plugins"][0]["source"]
        ],
        [&plugin["name"], &json!("./")]
    );
    assert!(market["name"].is_string() && market["owner"]["name"].is_string());
    for hook in hooks() {
        assert!(hook["type"] == "command" && hook["timeout"].is_u64());
        assert_eq!(
            hook["async"] == true,
            hook["command"].as_str().unwrap().contains("coalmine check")
        );
    }
}

#[test]
fn a_new_alert_is_shown_once_and_only_to_the_person() {
    let sandbox = at_home(twenty_days(thinks_less_on(10..=20)));
    let message = |printed: &[String]| {
        let only: serde_json::Map<_, _> = serde_json::from_str(&printed[0]).unwrap();
        assert_eq!((only.len(), &*printed[1]), (1, ""));
        only["systemMessage"].as_str().unwrap().to_owned()
    };
    assert!(message(&start_session(&sandbox, &sandbox.path("none"))).contains("install"));

    let programs = Path::new(env!("CARGO_BIN_EXE_coalmine")).parent().unwrap();
    assert_eq!(start_session(&sandbox, programs), ["", ""]);
    assert!(
        sandbox
            .path("home/.local/share/coalmine/archive/archive.json")
            .exists()
    );
    assert!(message(&start_session(&sandbox, programs)).contains("Thinks on 20% of responses"));
    assert_eq!(start_session(&sandbox, programs), ["", ""]);
}
