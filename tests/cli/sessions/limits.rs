//! `limits`: windows, hits and stops.

use serde_json::{Value, json};

use super::codex::rollout::{self, Rollout};
use super::log::{LONG_PROMPT, Log, text};
use super::{json, rows, sandbox_with};

fn refuse(log: &mut Log, words: &str) {
    log.reply(text(words)).with(json!({"isApiErrorMessage": true, "error": "rate_limit", "message": {"model": "<synthetic>"}}));
}

#[test]
fn a_block_starts_on_the_hour_and_a_hit_shows_what_had_used_it() {
    let mut log = Log::new("s");
    log.wait(1800).user(LONG_PROMPT).reply(text("One"));
    log.reply(text("Aside")).with(json!({"isSidechain": true}));
    refuse(&mut log, "You've hit your session limit · resets 3pm");
    refuse(
        &mut log,
        "API Error: Server is temporarily limiting requests (not your usage limit)",
    );
    log.wait(4 * 3600)
        .reply(text("Two"))
        .wait(3600)
        .reply(text("Three"));
    let sandbox = sandbox_with(&[&log, &log.resumed_as("copy")]);
    let limits = json(&sandbox, "limits logs");
    assert_eq!(
        rows(&limits["blocks"], &["start", "end", "responses", "hits"]),
        json!([
            ["2026-03-01T10:00:00Z", "2026-03-01T15:00:00Z", 3, 1],
            ["2026-03-01T15:00:00Z", "2026-03-01T20:00:00Z", 1, 0]
        ])
    );
    assert_eq!(
        rows(&limits["hits"], &["timestamp", "limit"]),
        json!([["2026-03-01T10:30:04Z", "five_hour"]])
    );
    let used = &limits["hits"][0]["used"];
    assert_eq!(
        json!([
            used["cost_usd"],
            used["subagent_usd"],
            used["by_project"][0]["name"]
        ]),
        json!([0.006, 0.003, "shop"])
    );

    json(&sandbox, "archive logs --archive a");
    assert_eq!(json(&sandbox, "limits a"), limits);
    let anonymous = sandbox
        .run("limits a --anonymous --timezone Asia/Tokyo".split(' '))
        .exits(0)
        .stdout;
    assert!(
        anonymous.contains("stopped you 1 time")
            && !anonymous.contains("shop")
            && !anonymous.contains("Tokyo")
    );
}

#[test]
fn a_week_in_which_the_clocks_change_is_one_week() {
    let mut log = Log::new("s");
    for day in ["2025-10-21", "2025-10-26", "2025-10-27"] {
        log.on(day).reply(text(day));
    }
    let limits = json(
        &sandbox_with(&[&log]),
        "limits logs --timezone Europe/Berlin",
    );
    assert_eq!(
        rows(&limits["weeks"], &["start", "responses"]),
        json!([["2025-10-19T22:00:00Z", 2], ["2025-10-26T23:00:00Z", 1]])
    );
}

#[test]
fn codex_gives_its_own_windows_and_a_full_one_is_one_hit() {
    let mut log = Rollout::started(0);
    // 2026-03-01T12:34:00Z
    let resets_at = 1_772_368_440;
    for used in [40, 100, 100] {
        let window = json!({"used_percent": used, "window_minutes": 300, "resets_at": resets_at});
        log.respond(10)
            .event(json!({"type": "token_count", "rate_limits": {"primary": window}}));
    }
    let limits = json(&rollout::sandbox_with(&[&log]), "limits logs");
    assert_eq!(
        rows(
            &limits["blocks"],
            &["start", "end", "is_logged", "used_share", "hits"]
        ),
        json!([["2026-03-01T07:34:00Z", "2026-03-01T12:34:00Z", true, 1.0, 1]])
    );
}

fn case(name: &str) -> Value {
    json(
        &sandbox_with(&[]),
        &format!("limits {}", super::cases::case(name)),
    )
}

#[test]
fn windows_are_those_that_the_logs_state() {
    let limits = case("block-end");
    assert_eq!(
        rows(&limits["blocks"], &["end", "responses"]),
        json!([["2026-09-14T11:20:00Z", 2], ["2026-09-14T16:30:00Z", 1]])
    );
    assert_eq!(limits["hits"][0]["used"]["by_session"][0]["name"], "a");
    for (name, weeks) in [
        ("codex-early-reset", json!([[0.9, 2], [0.12, 3]])),
        ("codex-second-bucket", json!([[0.4, 2]])),
    ] {
        let limits = case(name);
        assert_eq!(rows(&limits["weeks"], &["used_share", "responses"]), weeks);
        assert_eq!(limits["blocks"], json!([]));
    }
}

#[test]
fn a_refusal_gives_its_window_in_any_wording() {
    // It comes on Sunday 2026-03-01, at 10:00 UTC.
    for (words, limit, since) in [
        (
            "hit your limit · resets 1:30pm (Europe/Berlin)",
            "five_hour",
            "03-01T07:30",
        ),
        (
            "hit your session limit · resets 12am (Pacific/Auckland)",
            "five_hour",
            "03-01T06:00",
        ),
        (
            "Claude AI usage limit reached|1772366400",
            "five_hour",
            "03-01T07:00",
        ),
        (
            "You're out of extra usage · resets 12pm (UTC)",
            "extra_usage",
            "03-01T07:00",
        ),
        ("hit your limit · resets 9am (UTC)", "weekly", "02-23T09:00"),
        (
            "hit your limit · resets Mar 4 at 3pm (America/New_York)",
            "weekly",
            "02-25T20:00",
        ),
        (
            "hit your Opus limit · resets Tue 8am (UTC)",
            "weekly",
            "02-24T08:00",
        ),
    ] {
        let mut log = Log::new("s");
        log.user(LONG_PROMPT)
            .reply(text("Fast"))
            .usage(json!({"speed": "fast"}));
        refuse(log.reply(text("Standard")), words);
        let hit = &json(&sandbox_with(&[&log]), "limits logs")["hits"][0];
        assert_eq!(
            json!([hit["limit"], hit["since"], hit["used"]["responses"]]),
            json!([limit, format!("2026-{since}:00Z"), 1]),
            "{words}"
        );
    }
}

#[test]
fn work_on_credits_is_no_stop_and_a_refusal_is_of_the_full_window() {
    let mut log = Rollout::started(0);
    let window = |used, minutes| json!({"used_percent": used, "window_minutes": minutes, "resets_at": 1_772_368_440});
    let limits = json!({"primary": window(30, 300), "secondary": window(100, 10_080)});
    log.respond(0)
        .event(json!({"type": "token_count", "rate_limits": limits}));
    for _ in 0..200 {
        log.wait();
    }
    let limits = json(&rollout::sandbox_with(&[log.respond(0)]), "limits logs");
    assert_eq!(json!([limits["hits"], limits["stops"]]), json!([[], []]));

    log.event(
        json!({"type": "task_complete", "error": {"codex_error_info": "usage_limit_exceeded"}}),
    );
    let limits = json(&rollout::sandbox_with(&[&log]), "limits logs");
    assert_eq!(
        rows(&limits["hits"], &["limit", "is_refusal"]),
        json!([["weekly", true]])
    );
}
