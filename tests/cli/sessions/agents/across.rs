//! One model through two agents.

use chrono::{TimeZone, Utc};
use serde_json::Value;

use super::json;
use crate::sessions::log::{LONG_PROMPT, text};
use crate::sessions::twenty_days;
use crate::support::Sandbox;

const EDITS: u32 = 8;

fn reads(day: u32, has_fallen: bool) -> u32 {
    (if has_fallen && day > 10 { 8 } else { 40 }) + day % 3
}

/// Claude Code reads far less from the eleventh day on. So does OpenCode, if it `falls`.
fn both_agents(falls: bool) -> Sandbox {
    let sandbox = twenty_days(|log, day| {
        log.user(LONG_PROMPT);
        (0..reads(day, true))
            .for_each(|file| _ = log.call("Read", &format!("/work/shop/{file}.rs")));
        (0..EDITS).for_each(|file| _ = log.call("Edit", &format!("/work/shop/{file}.rs")));
        log.reply(text("Done."));
    });
    for (day, hour) in (1..=20).flat_map(|day| [(day, 12), (day, 13)]) {
        let start = Utc
            .with_ymd_and_hms(2026, 3, day, hour, 0, 0)
            .unwrap()
            .timestamp_millis();
        let prompt = json!({"type": "user", "time": {"created": start}, "text": LONG_PROMPT});
        let calls = (0..reads(day, falls))
            .map(|file| ("read", file))
            .chain((0..EDITS).map(|file| ("edit", file)));
        let responses = (1..).zip(calls).map(|(second, (tool, file))| json!({
            "type": "assistant",
            "time": {"created": start + 1000 * second},
            "model": {"id": "anthropic/claude-opus-4.6", "providerID": "openrouter"},
            "tokens": {"input": 100, "output": 10},
            "content": [{"type": "tool", "name": tool, "state": {"status": "completed", "input": {"path": format!("{file}.rs")}}}],
        }));
        let messages = Value::from_iter([prompt].into_iter().chain(responses));
        let info =
            json!({"id": format!("ses_{day}x{hour}"), "location": {"directory": "/work/shop"}});
        sandbox.write(
            format!("logs/{day}-{hour}.json"),
            json!({"info": info, "messages": messages}).to_string(),
        );
    }
    sandbox
}

fn signal<'a>(all: &'a Value, id: &str) -> Option<&'a Value> {
    all.as_array()
        .unwrap()
        .iter()
        .find(|own| own["signal"] == id)
}

#[test]
fn a_change_says_whether_the_other_agent_shows_it_too() {
    for (falls, answer, words) in [
        (true, "shows", "shows it in OpenCode too"),
        (false, "does_not_show", "points to Claude Code"),
    ] {
        let sandbox = both_agents(falls);
        let report = json(
            &sandbox,
            "report logs --window all --anonymous --render-md r.md",
        );
        let others = &signal(&report["changes"], "read_edit_ratio").unwrap()["other_agents"];
        assert_eq!(
            crate::sessions::rows(others, &["agent", "answer"]),
            json!([["opencode", answer]])
        );
        assert!(
            sandbox.read("r.md").contains(words),
            "{}",
            sandbox.read("r.md")
        );
    }
}

#[test]
fn two_agents_are_compared_on_the_signals_that_both_give() {
    let sandbox = both_agents(false);
    let comparison = json(&sandbox, "compare claude OpenCode logs --since 2026-03-11");
    assert_eq!(comparison["kind"], "agent");
    let reading = signal(&comparison["signals"], "read_edit_ratio").unwrap();
    assert_eq!(
        (&reading["is_different"], &reading["is_worse"]),
        (&json!(true), &json!(false))
    );
    assert!(signal(&comparison["signals"], "one_hour_cache_share").is_none());
    sandbox
        .run(["compare", "claude", "pi", "logs"])
        .fails_with(&["no measured work of pi"]);
}
