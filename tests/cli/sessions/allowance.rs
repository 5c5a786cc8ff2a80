//! The allowance, from the status line's readings to a crowd.

use std::io::Write;
use std::process::{Child, Stdio};

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text};
use super::{json, rows};
use crate::support::Sandbox;

/// Twenty days of ten turns of six responses, each of which costs 3 cents. `pace` gives a day's
/// points for each response, and for each pause between turns.
fn account(pace: impl Fn(u32) -> [f64; 2]) -> Sandbox {
    let sandbox = Sandbox::new();
    for day in 1..=20 {
        let (mut log, mut readings, mut used) = (Log::new(&format!("s{day}")), String::new(), 0.0);
        log.on(&format!("2026-03-{day:02}"));
        for step in 0..60 {
            if step % 6 == 0 {
                used += pace(day)[1];
                log.wait(100).user(LONG_PROMPT);
            }
            used += pace(day)[0];
            log.reply(text("Done"))
                .usage(json!({"input_tokens": 1000, "output_tokens": 1000}));
            let time = &log.lines.last().unwrap()["timestamp"];
            let day_start = time
                .as_str()
                .unwrap()
                .parse::<DateTime<Utc>>()
                .unwrap()
                .timestamp()
                / 86_400
                * 86_400;
            let reading = json!({"limit": "five_hour", "used_percent": used.floor(), "resets_at": day_start + 15 * 3600});
            let line = json!({
                "type": "limit_readings", "format_version": 1, "sessionId": format!("s{day}"),
                "timestamp": time, "readings": [reading],
            });
            readings += &format!("{line}\n");
        }
        sandbox.write(format!("logs/{day}.jsonl"), log.text());
        sandbox.write(format!("logs/readings/{day}.jsonl"), readings);
    }
    sandbox
}

fn from_the_twelfth(pace: [f64; 2]) -> Sandbox {
    account(|day| if day < 12 { [0.31, 0.0] } else { pace })
}

fn falls(answer: &Value) -> Value {
    let mut all = answer["changes"].as_array().unwrap().clone();
    all.retain(|change| change["signal"] == "allowance");
    rows(&all.into(), &["part", "since", "class"])
}

#[test]
fn a_cut_is_the_same_change_in_every_command() {
    let sandbox = from_the_twelfth([0.465, 0.0]);
    let limits = json(&sandbox, "limits logs");
    assert_eq!(
        falls(&limits),
        json!([["five_hour", "2026-03-12", "model-side"]])
    );
    let level = |side: &str| limits["changes"][0][side].as_f64().unwrap();
    assert!(
        (level("before") / 9.68 - 1.0).abs() < 0.12 && (level("after") / 6.45 - 1.0).abs() < 0.12,
        "{limits}"
    );
    assert_eq!(
        falls(&json(&sandbox, "report logs --window all --anonymous")),
        falls(&limits)
    );
    assert!(
        sandbox
            .run(["limits", "logs"])
            .stdout
            .starts_with("Your allowance fell")
    );
    let check = sandbox.run(["check", "logs", "--json"]).exits(1).json();
    assert_eq!(rows(&check["alerts"], &["signal"]), json!([["allowance"]]));
    sandbox
        .run("report logs --window all --render-html r.html".split(' '))
        .exits(0);
    assert!(
        sandbox
            .read("r.html")
            .contains("<figcaption>Allowance in five hours")
    );
    assert_eq!(
        json(&sandbox, "limits logs --project shop")["allowances"][0]["missing"],
        "all_work"
    );
}

#[test]
fn use_between_turns_is_named_and_a_fall_that_may_be_the_persons_is_no_alert() {
    let sandbox = from_the_twelfth([0.31, 2.0]);
    let limits = json(&sandbox, "limits logs");
    assert_eq!(
        json!([limits["allowances"][0]["answer"], limits["changes"]]),
        json!(["did_not_fall", []])
    );
    assert!(
        sandbox
            .run(["limits", "logs"])
            .stdout
            .contains("another machine")
    );
    for (pace, kind) in [([0.465, 4.0], "use_elsewhere"), ([1.24, 0.0], "plan")] {
        let sandbox = from_the_twelfth(pace);
        let limits = json(&sandbox, "limits logs");
        assert_eq!(limits["allowances"][0]["answer"], "cannot_tell");
        assert_eq!(limits["changes"][0]["explanations"][0]["kind"], kind);
        sandbox.run(["check", "logs"]).exits(0);
    }
}

/// Its stdin stays open.
fn status_line(sandbox: &Sandbox, input: &str) -> Child {
    // The input is there before the program starts, as a busy machine could delay it otherwise.
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(input.as_bytes()).unwrap();
    let mut command = sandbox.command();
    let child = command
        .arg("statusline")
        .stdin(reader)
        .stdout(Stdio::piped())
        .spawn();
    std::mem::forget(writer);
    child.unwrap()
}

#[test]
fn the_status_line_keeps_each_new_reading_for_the_archive_and_gives_the_pace() {
    let (sandbox, now) = (Sandbox::new(), Utc::now());
    let mut log = Log::new("s0");
    log.defaults = json!({"timestamp": now});
    sandbox.write(
        "home/.claude/projects/shop/s0.jsonl",
        log.user(LONG_PROMPT).reply(text("Done")).text(),
    );
    let totals = json(&sandbox, "usage")["totals"].take();
    let input = |session: u32, used: u32| {
        let window = json!({"used_percentage": used, "resets_at": now.timestamp() + 4 * 3600});
        json!({"session_id": format!("s{session}"), "rate_limits": {"five_hour": window}})
            .to_string()
    };
    let shown = |child: Child| {
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    for nothing in [
        "",
        "{",
        "[]",
        r#"{"rate_limits": {"five_hour": {"resets_at": 1e300}}}"#,
    ] {
        assert_eq!(
            shown(status_line(&sandbox, nothing)),
            "coalmine: not checked yet\n"
        );
    }
    for used in [60, 60, 75] {
        let all =
            Vec::from_iter((0..4).map(|session| status_line(&sandbox, &input(session, used))));
        assert!(
            all.into_iter()
                .map(shown)
                .all(|line| line.contains("5h limit in"))
        );
    }
    assert!(shown(status_line(&sandbox, &input(0, 75))).contains("20 minutes"));
    let folder = sandbox.path("home/.local/share/coalmine/readings");
    let files = std::fs::read_dir(&folder).unwrap().flatten();
    let lines = files.map(|file| sandbox.read(file.path()).lines().count());
    assert_eq!(Vec::from_iter(lines), [2; 4]);

    json(&sandbox, "archive");
    std::fs::remove_dir_all(folder).unwrap();
    assert_eq!(
        rows(
            &json(&sandbox, "limits")["blocks"],
            &["used_share", "responses"]
        ),
        json!([[0.75, 1]])
    );
    assert_eq!(json(&sandbox, "usage")["totals"], totals);
}
