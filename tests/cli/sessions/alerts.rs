//! `check`, its deliveries, and the status line.

use serde_json::{Value, json};

use super::changes::{thinks_less_on, work};
use super::twenty_days;
use crate::support::Sandbox;

pub const STATE: &str = "home/.local/share/coalmine/check/state.json";

#[track_caller]
fn check(sandbox: &Sandbox, flags: &str, code: i32) -> Value {
    sandbox
        .run(format!("check logs --json{flags}").split(' '))
        .exits(code)
        .json()
}

fn dates(result: &Value) -> Value {
    let alerts = result["alerts"].as_array().unwrap().iter();
    alerts
        .map(|of| json!([of["signal"], of["since"], of["raised_on"], of["cleared_on"]]))
        .collect()
}

fn status(sandbox: &Sandbox) -> String {
    sandbox.run(["statusline"]).exits(0).stdout
}

#[test]
fn daily_runs_give_the_alerts_of_one_run_and_each_is_delivered_once() {
    let sandbox = twenty_days(thinks_less_on(10..=14));
    assert_eq!(status(&sandbox), "coalmine: not checked yet\n");
    assert_eq!(check(&sandbox, " --until 2026-03-04", 0)["days_needed"], 2);
    assert_eq!(status(&sandbox), "learning, 2 days to go\n");
    let daily = |day: u32, command: &str| {
        sandbox.run([
            "check",
            "logs",
            "--json",
            "--until",
            &format!("2026-03-{day}"),
            "--exec",
            command,
        ])
    };
    daily(10, "cat >> sent").exits(0);
    let raised = daily(12, "exit 3").exits(1);
    assert!(raised.stderr.contains("try again"));
    assert_eq!(status(&sandbox), "thinking −73% since 10 Mar\n");
    for (day, code) in [(13, 1), (16, 1), (17, 0), (20, 0)] {
        let alert = daily(day, "cat >> sent; echo noise").exits(code).json()["alerts"][0].take();
        assert_eq!(alert["after"], raised.json()["alerts"][0]["after"]);
    }
    assert_eq!(
        dates(&check(&sandbox, "", 0)),
        json!([["thinking_share", "2026-03-10", "2026-03-12", "2026-03-17"]])
    );
    let events = Value::from_iter(
        sandbox
            .read("sent")
            .lines()
            .map(|line| line.parse::<Value>().unwrap()["event"].take()),
    );
    assert_eq!(
        (events, status(&sandbox)),
        (json!(["alert", "recovery"]), "no alert\n".into())
    );
}

#[test]
fn a_lasting_change_stands_until_it_is_accepted() {
    let sandbox = twenty_days(|log, day| {
        log.defaults = json!({"cwd": if day > 11 { "/work/new" } else { "/work/shop" }});
        thinks_less_on(8..=20)(log, day);
    });
    assert_eq!(
        dates(&check(&sandbox, "", 1)),
        json!([["thinking_share", "2026-03-08", "2026-03-10", null]])
    );
    sandbox
        .run("check logs --accept output_speed".split(' '))
        .fails_with(&["thinking_share"]);
    check(&sandbox, " --until 2026-03-15 --accept thinking_share", 0);
    assert_eq!(
        dates(&check(&sandbox, "", 0)),
        json!([["thinking_share", "2026-03-08", "2026-03-10", "2026-03-15"]])
    );
}

#[test]
fn a_new_project_a_chosen_model_or_a_chosen_effort_raises_nothing() {
    for (later, answer, code) in [
        (json!({"cwd": "/work/new"}), "", 0),
        (
            json!({"message": {"model": "claude-sonnet-4-6"}}),
            "Set model to Sonnet",
            0,
        ),
        (json!({"effort": "low"}), "Set effort level to low", 0),
        (json!({}), "Set effort level to low", 0),
        (json!({"effort": "low"}), "", 1),
    ] {
        let sandbox = twenty_days(|log, day| {
            let earlier = if later["effort"].is_null() {
                json!({})
            } else {
                json!({"effort": "high"})
            };
            log.defaults = if day > 10 { later.clone() } else { earlier };
            if day == 11 {
                log.answered(answer);
            }
            thinks_less_on(11..=20)(log, day);
        });
        check(&sandbox, "", code);
    }
}

#[cfg(unix)]
#[test]
fn runs_at_once_and_a_kill_repeat_no_alert() {
    let sandbox = twenty_days(|log, day| work(log, day, 14, day <= 10));
    let start = |command: &str| {
        sandbox
            .command()
            .args(["check", "logs", "--quiet", "--exec", command])
            .spawn()
            .unwrap()
    };
    // The command kills the run that started it, and then does its job.
    let mut killed =
        start("while [ ! -s pid ]; do sleep 0.05; done; kill -9 $(cat pid); sleep 1; cat >> sent");
    sandbox.write("pid", killed.id().to_string());
    assert_eq!(killed.wait().unwrap().code(), None);
    for mut run in [(); 3].map(|()| start("cat >> sent")) {
        assert_eq!(run.wait().unwrap().code(), Some(1));
    }
    assert_eq!(sandbox.read("sent").lines().count(), 1);
}

#[test]
fn a_frozen_version_1_state_opens_whole_and_says_that_it_is_stale() {
    let sandbox = Sandbox::new();
    let frozen = include_str!("../../frozen/check-state-v1.json");
    sandbox.write(STATE, frozen);
    assert!(status(&sandbox).starts_with("thinking −73% since 10 Mar (stale: checked "));
    assert!(
        sandbox
            .run(["notice"])
            .exits(0)
            .stdout
            .contains("Thinks on 19% of responses, down from 71%")
    );
    let shown = frozen.replace("\"is_shown\": false", "\"is_shown\": true");
    assert_eq!(
        sandbox.read(STATE).parse::<Value>().unwrap(),
        shown.parse::<Value>().unwrap()
    );
}

#[test]
fn a_damaged_or_newer_state_is_left_alone_and_never_fails_the_status_line() {
    let sandbox = twenty_days(|log, day| work(log, day, 14, true));
    for (state, words) in [
        ("{\"sche", "damaged"),
        ("{\"schema_version\": 2}", "upgrade"),
    ] {
        sandbox.write(STATE, state);
        sandbox.run(["check", "logs"]).fails_with(&[words]);
        assert_eq!(
            (&*status(&sandbox), &*sandbox.read(STATE)),
            ("coalmine: run `coalmine check`\n", state)
        );
    }
}
