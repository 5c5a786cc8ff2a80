//! `coalmine history`.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// Thirty days of a record every four hours. `change` may alter each, given its day and hour.
fn month(change: impl Fn(&mut Value, u32, u32)) -> Sandbox {
    let mut lines = String::new();
    for (day, hour) in (1..=30).flat_map(|day| (0..24).step_by(4).map(move |hour| (day, hour))) {
        let timestamp = format!("2026-03-{day:02}T{hour:02}:00:00Z");
        let mut record = json!({"timestamp": timestamp, "probe": "home", "ok": true, "response_ms": 200 + (day * 7 + hour) % 11});
        change(&mut record, day, hour);
        lines += &format!("{record}\n");
    }
    let sandbox = Sandbox::new();
    sandbox.write(".dev/a.jsonl", &lines);
    sandbox.write(".dev/copy/a.jsonl", &lines);
    sandbox
}

fn probe(sandbox: &Sandbox) -> Value {
    let command = "history --window all --json --render-md h.md --render-html h.html";
    sandbox.run(command.split(' ')).exits(0).json()["probes"][0].take()
}

fn slow_down(record: &mut Value, factor: f64) {
    record["response_ms"] = (record["response_ms"].as_f64().unwrap() * factor).into();
}

#[test]
fn a_slowdown_must_matter_and_is_confirmed_by_a_release() {
    for (factor, release, verdict) in [
        (1.1, "v2", "HOLDING"),
        (1.5, "v1", "SUSPECTED REGRESSION"),
        (1.5, "v2", "CONFIRMED REGRESSION"),
        (0.5, "v2", "HOLDING"),
    ] {
        let sandbox = month(|record, day, _| {
            record["release"] = if day > 15 { release } else { "v1" }.into();
            slow_down(record, if day > 15 { factor } else { 1.0 });
        });
        let found = probe(&sandbox);
        assert_eq!(
            (
                &found["verdict"],
                &found["inflection"]["date"],
                &found["records"]
            ),
            (&json!(verdict), &json!("2026-03-16"), &json!(180))
        );
        if let Some(change) = found["releases"][1]["latency_change"]["change"].as_f64() {
            assert!((change + 1.0 - factor).abs() < 0.02, "{change}");
        }
        sandbox
            .run("history --window all --fail-on suspected".split(' '))
            .exits(i32::from(verdict != "HOLDING"));
    }
}

#[test]
fn lost_uptime_is_a_regression() {
    let found = probe(&month(|record, day, hour| {
        record["ok"] = (day <= 20 || hour != 8).into()
    }));
    assert_eq!(
        (&found["verdict"], &found["inflection"]["date"]),
        (&json!("SUSPECTED REGRESSION"), &json!("2026-03-21"))
    );
}

#[test]
fn the_first_screen_gives_the_present_level_and_an_outage_that_has_not_ended() {
    let sandbox = month(|record, day, hour| {
        slow_down(record, if day > 10 { 2.0 } else { 1.0 });
        record["ok"] = (day < 30 || hour < 8).into();
    });
    let found = probe(&sandbox);
    assert_eq!(
        json!([found["state"], found["changes"][0]["since"]]),
        json!(["standing", "2026-03-11"])
    );
    let summary = sandbox
        .run("history --window all".split(' '))
        .stdout
        .replace("\n  ", " ");
    assert!(
        sandbox
            .read("h.md")
            .lines()
            .take(8)
            .any(|line| line.contains("was down"))
    );
    assert!(
        summary.contains("Answers in 410 ms")
            && summary.contains("It was down at the last check, 2026-03-30 20:00 UTC"),
        "{summary}"
    );
}

#[test]
fn uptime_is_weighted_by_time_and_a_long_gap_is_unknown() {
    let sandbox = Sandbox::new();
    let records = [
        ("03-01T00:00", true),
        ("03-01T09:00", false),
        ("03-01T09:30", false),
        ("03-01T10:00", true),
        ("03-01T20:00", false),
        ("06-01T00:00", true),
    ];
    let lines = records.map(|(time, ok)| {
        json!({"timestamp": format!("2026-{time}:00Z"), "probe": "<b>|@x", "ok": ok}).to_string()
    });
    sandbox.write(
        ".dev/a.jsonl",
        lines.join("\n")
            + "\n{\"probe\":\"x\",\"timestamp\":\"2026-03-01T00:00:00Z\",\"ok\":\"maybe\"}",
    );
    let found = probe(&sandbox);
    assert_eq!(
        (&found["uptime"], &found["verdict"]),
        (&json!(0.95), &json!("INCONCLUSIVE"))
    );
    assert_eq!(
        [
            &found["incidents"][0]["minutes"],
            &found["incidents"][1]["ended"]
        ],
        [&json!(60.0), &Value::Null]
    );
    for page in ["h.md", "h.html"].map(|name| sandbox.read(name)) {
        assert!(
            page.contains("1 damaged line") && !page.contains("<b>"),
            "{page}"
        );
    }
}

#[test]
fn each_day_gets_the_part_of_a_state_that_falls_within_it() {
    let sandbox = Sandbox::new();
    let records = [
        ("06T23", true),
        ("07T01", false),
        ("07T09", true),
        ("07T23", true),
        ("08T18", false),
        ("10T06", true),
        ("11T12", true),
    ];
    let lines = records.map(|(time, ok)| {
        json!({"timestamp": format!("2026-03-{time}:00:00Z"), "probe": "x", "ok": ok}).to_string()
    });
    sandbox.write(".dev/a.jsonl", lines.join("\n"));
    // New York's 8 March has 23 hours.
    for (zone, hours_up, hours_known) in [
        ("UTC", [1, 16, 18, 0, 18, 12], [1, 24, 24, 24, 24, 12]),
        (
            "America/New_York",
            [2, 20, 13, 0, 22, 8],
            [6, 24, 23, 24, 24, 8],
        ),
    ] {
        let run = sandbox.run(["history", "--window", "all", "--json", "--timezone", zone]);
        let found = run.exits(0).json()["probes"][0].take();
        let days = found["days"].as_array().unwrap().iter();
        let shares = hours_up.iter().zip(hours_known);
        assert_eq!(
            Vec::from_iter(days.map(|day| day["uptime"].as_f64().unwrap())),
            Vec::from_iter(shares.map(|(&up, known)| f64::from(up) / f64::from(known)))
        );
        assert_eq!(found["days"][3]["records"], 0);
        assert_eq!(found["latest"]["uptime"], 65.0 / 109.0);
    }
}

#[test]
fn a_split_needs_one_probe_on_both_sides_however_many_records_there_are() {
    // So many fill a batch, which leaves `home` to the next.
    for others in [2, 100_000] {
        let sandbox = month(|_, _, _| {});
        let lines = (0..others).map(|at| {
            let time = format!(
                "2026-04-05T00:{:02}:{:02}.{:02}Z",
                at / 6000,
                at / 100 % 60,
                at % 100
            );
            format!("{{\"timestamp\":\"{time}\",\"probe\":\"api\",\"ok\":true}}\n")
        });
        sandbox.write(".dev/api.jsonl", String::from_iter(lines));
        let split = |date| sandbox.run(["history", "--window", "all", "--json", "--split", date]);
        let probes = split("2026-03-16").exits(0).json()["probes"].take();
        assert_eq!(probes[0]["verdict"], "INCONCLUSIVE");
        assert_eq!(probes[1]["inflection"]["date"], "2026-03-16");
        split("2026-04-02").fails_with(&["both sides", "2026-03-01 to 2026-04-05"]);
    }
}

#[test]
fn arms_are_kept_apart_and_what_cannot_be_read_is_named() {
    let sandbox =
        month(|record, day, _| record["arm"] = if day > 10 { "shop" } else { "blog" }.into());
    sandbox
        .run(["history", "--window", "all"])
        .fails_with(&["blog, shop", "--arm"]);
    assert_eq!(
        sandbox
            .run("history --window all --arm blog --json".split(' '))
            .exits(0)
            .json()["probes"][0]["records"],
        60
    );
    sandbox
        .run(["history", "--until", "2020-01-01"])
        .fails_with(&["cover 2026-03-01 to 2026-03-30"]);
    Sandbox::new()
        .run(["history"])
        .fails_with(&["no cycle records in .dev"]);
    sandbox.write(
        ".dev/new.jsonl",
        r#"{"schema_version":2,"source":"canary","probe":"x"}"#,
    );
    sandbox
        .run(["history"])
        .fails_with(&["new.jsonl", "Upgrade"]);
}

#[test]
fn frozen_version_1_records_are_read_whole_and_reach_sql() {
    let sandbox = Sandbox::new();
    sandbox.write("records/a.jsonl", include_str!("../frozen/cycles-v1.jsonl"));
    let run = sandbox
        .run([
            "sql",
            "select count(*) as n from cycles",
            "records",
            "--json",
        ])
        .exits(0);
    assert_eq!(
        (run.json()["rows"].take(), &*run.stderr),
        (json!([{"n": 3}]), "")
    );
}
