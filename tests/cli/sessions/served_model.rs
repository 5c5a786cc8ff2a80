//! Which model answered: what the logs say outright, and what its manner shows.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::codex::rollout::{self, Rollout};
use super::log::{LONG_PROMPT, Log, text, tool_use};
use super::{json, metric, query, rows, sandbox_with, twenty_days};
use crate::support::Sandbox;

const OTHER: &str = "claude-sonnet-4-6";

/// For each response, an `x` if it is a substitute's.
fn substitutes(build: impl FnOnce(&mut Log)) -> String {
    let mut log = Log::new("s");
    build(log.user(LONG_PROMPT));
    let all = query(
        &sandbox_with(&[&log]),
        "select is_substituted from responses",
    );
    let mark = |row: &Value| {
        if row["is_substituted"] == true {
            'x'
        } else {
            '.'
        }
    };
    all.as_array().unwrap().iter().map(mark).collect()
}

fn notice<'a>(log: &'a mut Log, subtype: &str, to: &str) -> &'a mut Log {
    log.line(json!({"type": "system", "subtype": subtype, "fallbackModel": to}))
}

#[test]
fn a_fallback_on_a_turns_first_request_lasts_until_the_model_changes() {
    for subtype in [
        "model_fallback",
        "model_consent_fallback",
        "model_refusal_fallback",
    ] {
        let marks = substitutes(|log| {
            notice(log, subtype, "us.anthropic.claude-sonnet-4-6-v1:0[1m]");
            // The request then names the fallback too.
            log.reply(text("a"))
                .model(OTHER)
                .with(json!({"requestedModel": OTHER}));
            log.user("Next")
                .reply(tool_use("t", "Read", json!({})))
                .model(OTHER);
            log.result("t", None).reply(text("b"));
            log.user("Next").reply(text("c")).model(OTHER);
        });
        assert_eq!(marks, "xx..", "{subtype}");
    }
}

#[test]
fn a_notice_may_follow_its_response_and_a_local_one_or_a_choice_ends_it() {
    let fall_back = |log: &mut Log, scope: &str| {
        log.reply(text("a")).user("Next");
        log.part("m", json!({"type": "fallback"})).model(OTHER);
        notice(log, "model_refusal_fallback", "masked").with(json!({"scope": scope}));
        log.user("Next").reply(text("b")).model(OTHER);
        log.answered("Set model to Sonnet").user("Next");
        log.reply(text("c")).model(OTHER);
    };
    assert_eq!(substitutes(|log| fall_back(log, "session")), ".xx.");
    assert_eq!(substitutes(|log| fall_back(log, "local")), ".x..");
    let unmarked = substitutes(|log| {
        notice(
            log.reply(text("a")).model(OTHER),
            "model_refusal_fallback",
            OTHER,
        );
    });
    assert_eq!(unmarked, "x");
}

#[test]
fn only_a_request_that_plainly_names_another_model_is_a_substitution() {
    let marks = substitutes(|log| {
        for asked in [
            "claude-opus-4-6[1m]",
            "anthropic/claude-opus-4.6",
            "opus",
            "claude-opus-4-6-prod",
            "arn:aws:x",
            OTHER,
        ] {
            log.user("Next")
                .reply(text("a"))
                .with(json!({"requestedModel": asked}));
        }
    });
    assert_eq!(marks, ".....x");
}

#[test]
fn a_substitute_that_was_always_there_is_on_the_first_screen() {
    let sandbox = twenty_days(|log, _| {
        log.user(LONG_PROMPT).reply(text("Done")).model(OTHER);
        log.with(json!({"requestedModel": "claude-opus-4-6"}));
    });
    let wastes = &json(&sandbox, "report logs --window all")["wastes"];
    assert_eq!(
        rows(wastes, &["kind", "count", "names"]),
        json!([["other_model", 40, [OTHER]]])
    );
}

#[test]
fn a_context_window_that_shrinks_under_one_name_is_an_alert_and_fixed_stops_are_only_shown() {
    let logs = Vec::from_iter((1..=12).map(|day| {
        let mut log = Rollout::new(day, day, json!({}));
        let (window, stop) = if day < 8 {
            (353_400, 700)
        } else {
            (258_400, 1034)
        };
        log.event(json!({"type": "task_started", "model_context_window": window}));
        log.say(LONG_PROMPT);
        for thinking in [100, 516, 600, stop] {
            log.respond(thinking);
        }
        log
    }));
    let sandbox = rollout::sandbox_with(&Vec::from_iter(&logs));
    let report = json(&sandbox, "report logs --window all");
    assert_eq!(
        rows(
            &report["changes"],
            &["signal", "since", "before", "after", "raised_on"]
        ),
        json!([[
            "context_window",
            "2026-03-08",
            353_400.0,
            258_400.0,
            "2026-03-10"
        ]])
    );
    assert_eq!(
        metric(&report, "fixed_reasoning_share")["overall"],
        17.0 / 36.0
    );
}

fn turns(log: &mut Log, is_terse: bool) {
    for turn in 0..12 {
        let id = format!(
            "{}-{turn}",
            log.lines.last().map_or(&Value::Null, |line| &line["uuid"])
        );
        let (command, reply) = match is_terse {
            true => ("cd x; echo \"=== a\" | head", "Fixed — a → b; tests pass"),
            false => (
                "make",
                "Here's the result!\n\n## Summary\n- **Fixed:** it ✅",
            ),
        };
        log.user(LONG_PROMPT);
        if !is_terse {
            log.part(&id, text("Let me look:"));
        }
        log.part(&id, tool_use(&id, "Bash", json!({"command": command})));
        log.result(&id, None).reply(text(reply));
    }
}

fn terse_on(days: RangeInclusive<u32>) -> Sandbox {
    twenty_days(|log, day| turns(log, days.contains(&day)))
}

fn of_style(report: &Value) -> Value {
    let all = report["changes"].as_array().unwrap().iter();
    all.filter(|change| change["signal"] == "style")
        .cloned()
        .collect()
}

#[test]
fn a_new_manner_is_a_change_and_an_alert_but_no_regression() {
    let sandbox = terse_on(14..=20);
    sandbox.run(["export", "logs", "--out", "tables"]).exits(0);
    for source in ["logs", "logs --split 2026-03-14", "--aggregates tables"] {
        let report = json(
            &sandbox,
            &format!("report {source} --window all --fail-on change"),
        );
        let changes = of_style(&report);
        assert_eq!(
            rows(&changes, &["since", "state", "is_worse", "resembles"]),
            json!([["2026-03-14", "standing", false, null]]),
            "{source}"
        );
        for habit in changes[0]["habits"]
            .as_array()
            .map(|all| &all[..3])
            .unwrap()
        {
            assert_eq!(
                habit["before"].as_f64(),
                habit["after"].as_f64().map(|after| 1.0 - after)
            );
        }
        assert!(!report["verdict"].to_string().contains("REGRESSION"));
    }
    for command in [
        "report logs --window all --render-html r.html",
        "report logs --window all --brief",
    ] {
        let said = sandbox.run(command.split(' ')).exits(0).stdout;
        assert!(said.contains("manner changed"), "{said}");
    }
    assert!(
        sandbox
            .run(["check", "logs"])
            .exits(1)
            .stdout
            .starts_with("CHANGED")
    );
    assert!(
        sandbox
            .run(["statusline"])
            .stdout
            .starts_with("manner changed since 14 Mar")
    );
    sandbox.run(["check", "logs", "--accept", "style"]).exits(0);
}

#[test]
fn a_return_to_the_old_manner_ends_the_change_and_a_quiet_report_says_what_would_have_shown() {
    let changes = of_style(&json(&terse_on(8..=13), "report logs --window all"));
    assert_eq!(
        rows(&changes, &["since", "recovered_on"]),
        json!([["2026-03-08", "2026-03-14"]])
    );
    let quiet = json(&terse_on(0..=0), "report logs --window all");
    assert_eq!(of_style(&quiet), json!([]));
    assert!(quiet["style"]["switch_would_show"].as_f64() > Some(0.5));
}

#[test]
fn a_named_model_has_its_own_manner_which_later_days_can_resemble() {
    let sandbox = twenty_days(|log, day| {
        log.defaults = if day <= 6 {
            json!({"message": {"model": "zq-private"}})
        } else {
            json!({})
        };
        turns(log, day <= 6 || day >= 16);
    });
    for (flag, name) in [("", "zq-private"), (" --anonymous", "custom model 1")] {
        let changes = of_style(&json(&sandbox, &format!("report logs --window all{flag}")));
        assert_eq!(
            rows(&changes, &["since", "resembles"]),
            json!([["2026-03-16", name]])
        );
    }
}

#[test]
fn a_new_output_style_or_project_explains_it() {
    for kind in ["output_style", "work"] {
        let sandbox = twenty_days(|log, day| {
            if day >= 14 && kind == "work" {
                log.defaults = json!({"cwd": "/work/other"});
            } else if day >= 14 {
                log.line(json!({"type": "attachment", "attachment": {"type": "output_style", "style": "Terse"}}));
            }
            turns(log, day >= 14);
        });
        let changes = of_style(&json(&sandbox, "report logs --window all"));
        assert_eq!(changes[0]["explanations"][0]["kind"], kind);
    }
}

#[test]
fn a_crowd_sees_a_new_manner_that_reaches_some_people_on_different_days() {
    let crowd = Sandbox::new();
    for (person, since) in [8, 9, 11, 12, 14, 15, 21, 21].into_iter().enumerate() {
        let own = terse_on(since..=20);
        own.run(["share", "logs", "--out", "me.csv"]).exits(0);
        crowd.write(format!("people/{person}.csv"), own.read("me.csv"));
    }
    let report = json(
        &crowd,
        "crowd people --window all --render-html c.html --render-md c.md",
    );
    assert_eq!(
        rows(
            &of_style(&report),
            &["earliest", "latest", "people_moved", "people"]
        ),
        json!([["2026-03-08", "2026-03-15", 6, 8]])
    );
    assert!(!report["verdict"].to_string().contains("REGRESSION"));
}

#[test]
fn one_long_session_in_another_manner_is_no_change() {
    let (sandbox, mut long) = (twenty_days(|log, _| turns(log, false)), Log::new("long"));
    for day in 21..=25 {
        turns(long.on(&format!("2026-03-{day}")), true);
    }
    sandbox.write("logs/long.jsonl", long.text());
    assert_eq!(
        of_style(&json(&sandbox, "report logs --window all")),
        json!([])
    );
}
