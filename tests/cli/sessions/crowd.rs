//! `share`, `crowd`, `report --crowd`, and a team's page.

use chrono::{Days, NaiveDate};
use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text, thinking};
use super::{json, rows, twenty_days};
use crate::support::Sandbox;

const HEADER: &str = "format_version,id,shared_on,day,agent,model,cli_version,effort,provider,counting,loop_responses,loop_thoughts";

/// Forty days from 1 March, on each of which `thoughts` of `size` hundred responses think.
fn shared(id: &str, size: u64, thoughts: impl Fn(u64) -> u64) -> String {
    let row = |day: u64| {
        let date = NaiveDate::from_ymd_opt(2026, 3, 1).unwrap() + Days::new(day);
        let (version, thoughts) = (
            if day < 10 { 50 } else { 60 },
            (thoughts(day) + day % 3) * size,
        );
        format!(
            "\n1,{id},2026-05-01,{date},claude,claude-opus-4-6,2.1.{version},high,first_party,1,{},{thoughts}",
            100 * size
        )
    };
    HEADER.to_owned() + &String::from_iter((0..40).map(row))
}

fn falls(day: u64) -> u64 {
    if day < 10 { 60 } else { 35 }
}

fn add_people(sandbox: &Sandbox, count: usize, thoughts: fn(u64) -> u64) {
    for person in 0..count {
        sandbox.write(
            format!("people/{person}.csv"),
            shared(&format!("p{person}"), 2, thoughts),
        );
    }
}

fn crowd(sandbox: &Sandbox) -> Value {
    json(sandbox, "crowd people --window all")
}

/// Twenty days of logs, which think less from the eleventh if `has_fall`.
fn person(has_fall: bool) -> Sandbox {
    twenty_days(|log, day| {
        log.defaults = json!({"cwd": "/work/zqacme", "effort": "zqacme"});
        for turn in 0..20 {
            let thinks = turn < if has_fall && day > 10 { 4 } else { 16 };
            log.user(LONG_PROMPT).reply(if thinks {
                thinking("", 900)
            } else {
                text("Done")
            });
        }
        log.reply(text("")).model("gpt-5-zqacme");
    })
}

#[test]
fn a_shared_file_has_counts_under_a_lasting_id_and_no_private_name() {
    let sandbox = person(false);
    let [first, second] = [0, 1].map(|_| json(&sandbox, "share logs --out people/me.csv"));
    assert_eq!(first["id"], second["id"]);
    assert_ne!(
        first["id"],
        json(&person(false), "share logs --out me.csv")["id"]
    );
    let file = sandbox.read("people/me.csv");
    assert!(
        !file.contains("zqacme") && !file.contains(':') && file.contains("claude-opus-4-6"),
        "{file}"
    );
    let mut reader = csv::Reader::from_reader(file.as_bytes());
    let place = reader
        .headers()
        .unwrap()
        .iter()
        .position(|name| name == "responses")
        .unwrap();
    let responses = reader
        .records()
        .map(|row| row.unwrap()[place].parse::<u32>().unwrap());
    assert_eq!(responses.sum::<u32>(), 40 * 21);
    let alone = crowd(&sandbox);
    assert_eq!(
        (&alone["verdict"], &alone["people"]),
        (&json!("INCONCLUSIVE"), &json!(1))
    );
}

#[test]
fn a_fall_that_reaches_a_third_on_days_of_their_own_is_found_and_followed() {
    for (end, state) in [(40, "standing"), (30, "recovered")] {
        let sandbox = Sandbox::new();
        for person in 0..15 {
            let is_low = |day| person < 5 && (12 + 2 * person..end).contains(&day);
            let file = shared(
                &format!("p{person}"),
                2,
                |day| if is_low(day) { 20 } else { 60 },
            );
            sandbox.write(format!("people/{person}.csv"), file);
        }
        let keys = [
            "is_scattered",
            "people_moved",
            "people",
            "earliest",
            "since",
            "state",
        ];
        assert_eq!(
            rows(&crowd(&sandbox)["changes"], &keys),
            json!([[true, 5, 15, "2026-03-13", "2026-03-17", state]])
        );
    }
}

#[test]
fn a_shared_change_has_its_people_models_and_versions_and_its_end() {
    let sandbox = Sandbox::new();
    add_people(
        &sandbox,
        11,
        |day| if (10..28).contains(&day) { 25 } else { 60 },
    );
    sandbox.write("people/steady.csv", shared("steady", 2, |_| 60));
    let report = crowd(&sandbox);
    assert_eq!(report["verdict"], "SUSPECTED REGRESSION");
    assert_eq!(
        rows(
            &report["changes"],
            &["signal", "since", "recovered_on", "people", "people_moved"]
        ),
        json!([["thinking_share", "2026-03-11", "2026-03-29", 12, 11]])
    );
    let named = |key| rows(&report["changes"][0][key], &["name", "people_moved"]);
    assert_eq!(
        [named("models"), named("cli_versions")],
        [json!([["claude-opus-4-6", 11]]), json!([["2.1.60", 11]])]
    );
    assert_eq!(
        rows(&report["incidents"], &["what"]),
        json!([["a lower default effort"]])
    );
    let run = sandbox.run(
        "crowd people --window all --render-md a.md --render-html a.html --fail-on suspected"
            .split(' '),
    );
    for page in [
        run.exits(0).stdout,
        sandbox.read("a.md"),
        sandbox.read("a.html"),
    ] {
        let words = Vec::from_iter(page.split_whitespace()).join(" ");
        assert!(
            words.contains("11 of 12 people moved") && !words.contains("steady"),
            "{page}"
        );
    }
}

#[test]
fn one_made_up_file_of_any_size_makes_no_change_and_hides_none() {
    for size in [1, 1_000_000_000] {
        let sandbox = Sandbox::new();
        add_people(&sandbox, 11, |_| 60);
        sandbox.write(
            "people/x.csv",
            shared("x", size, |day| if day < 10 { 95 } else { 1 }),
        );
        assert_eq!(crowd(&sandbox)["changes"], json!([]));
        add_people(&sandbox, 11, falls);
        sandbox.write(
            "people/x.csv",
            shared("x", size, |day| if day < 10 { 1 } else { 95 }),
        );
        assert_eq!(
            rows(&crowd(&sandbox)["changes"], &["since", "people_moved"]),
            json!([["2026-03-11", 11]])
        );
    }
}

#[test]
fn a_bad_file_is_named_and_left_out_and_a_newer_one_replaces_the_older() {
    let sandbox = Sandbox::new();
    add_people(&sandbox, 6, falls);
    let newer = shared("p0", 2, |_| 60)
        .replace("2026-05-01", "2026-05-02")
        .replace(',', ";")
        .replace('\n', "\r\n\r\n");
    sandbox.write(
        "people/deeper/0.CSV",
        format!("\u{feff}My counts\r\n{newer}"),
    );
    sandbox.run(["crowd", "people", "--check"]).exits(0);
    let good = shared("bad", 1, falls);
    let bad = [
        (good.replace("\n1,", "\n2,"), "format 2"),
        (
            good.replace(",100,", ",-1,"),
            "line 2: loop_responses is no count",
        ),
        (good.replace("2026-03-05", "2126-03-05"), "line 6: day"),
        (good.replace("2026-03-05", "2026-03-04"), "twice"),
        (good.replace(",claude,", ",<b>,"), "agent"),
        ("a,b".into(), "no file of `coalmine share`"),
    ];
    for (index, (contents, _)) in bad.iter().enumerate() {
        sandbox.write(format!("people/bad{index}.csv"), contents);
    }
    let said = sandbox.run(["crowd", "people", "--check"]).exits(1).stderr;
    for (index, ((_, cause), line)) in bad.iter().zip(said.lines()).enumerate() {
        assert!(
            line.contains(&format!("bad{index}.csv")) && line.contains(cause),
            "{line}"
        );
    }
    let report = crowd(&sandbox);
    assert_eq!(
        (
            report["bad_files"].as_array().unwrap().len(),
            &report["replaced_files"]
        ),
        (bad.len(), &json!(1))
    );
    assert_eq!(
        rows(&report["changes"], &["people", "people_moved"]),
        json!([[6, 5]])
    );
}

#[test]
fn a_report_says_whether_others_saw_it_and_what_they_saw_on_a_short_historys_days() {
    let sandbox = person(true);
    add_people(&sandbox, 9, falls);
    sandbox.write("people/steady.csv", shared("steady", 2, |_| 60));
    json(&sandbox, "share logs --out people/me.csv");
    let said = |flags: &str| {
        let run = sandbox
            .run(format!("report logs --crowd people {flags}").split(' '))
            .exits(0);
        Vec::from_iter(run.stdout.split_whitespace()).join(" ")
    };
    let whole = said("--window all");
    assert!(
        whole.contains("So did 9 of 10 others on this model.")
            && whole.contains("a lower default effort"),
        "{whole}"
    );
    let short = said("--split 2026-03-19 --since 2026-03-18");
    assert!(
        short.contains("too little") && short.contains("Thinking fell from"),
        "{short}"
    );
}

#[test]
fn a_team_is_named_on_its_page_in_its_alerts_and_in_its_usage() {
    let team = Sandbox::new();
    for (member, has_fall) in [("ada", true), ("bob", false)] {
        let own = person(has_fall);
        for entry in std::fs::read_dir(own.path("logs")).unwrap().flatten() {
            let log = std::fs::read_to_string(entry.path()).unwrap();
            let log = log
                .replace("-s", &format!("-{member}"))
                .replace("\"s1", &format!("\"{member}1"));
            let log = (2..10).fold(log, |log, digit| {
                log.replace(&format!("\"s{digit}"), &format!("\"{member}{digit}"))
            });
            team.write(std::path::Path::new(member).join(entry.file_name()), log);
        }
        team.run([
            "archive",
            member,
            "--archive",
            &format!("team/{member}"),
            "--member",
            member,
        ])
        .exits(0);
    }
    let usage = json(&team, "usage team --by member");
    assert_eq!(
        rows(&usage["rows"], &["key", "responses"]),
        json!([["ada", 840], ["bob", 840]])
    );
    let checked = team.run(["check", "team", "--json"]).exits(1).json();
    assert_eq!(checked["alerts"][0]["member"], "ada");
    let week = json(
        &team,
        "crowd team --window 7d --until 2026-03-20 --render-md week.md",
    );
    assert_eq!(
        rows(&week["members"], &["member", "verdict", "active_days"]),
        json!([["ada", "SUSPECTED REGRESSION", 7], ["bob", "HOLDING", 7]])
    );
    assert_eq!(week["baseline_from"], "2026-03-01");
    assert!(team.read("week.md").contains("## Who saw what"));
}

#[test]
fn the_first_format_of_a_shared_file_and_of_its_id_still_reads() {
    let (sandbox, frozen) = (
        Sandbox::new(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/share-v1"),
    );
    let report = sandbox
        .run(["crowd", frozen, "--window", "all", "--json"])
        .exits(0)
        .json();
    assert_eq!(
        (&report["people"], &report["bad_files"]),
        (&json!(1), &json!([]))
    );
    let stored = std::fs::read_to_string(format!("{frozen}/share.json")).unwrap();
    sandbox.write("home/.local/share/coalmine/share.json", &stored);
    sandbox.write(
        "logs/a.jsonl",
        Log::new("s").user(LONG_PROMPT).reply(text("")).text(),
    );
    assert_eq!(
        json(&sandbox, "share logs --out me.csv")["id"],
        stored.parse::<Value>().unwrap()["id"]
    );
}

#[test]
fn a_file_from_a_later_release_gives_the_rows_that_are_known() {
    let sandbox = Sandbox::new();
    add_people(&sandbox, 6, falls);
    let mut expected = crowd(&sandbox);
    let unknown = |id: &str| format!("\n1,{id},2026-05-01,2024-12-01,later,g,1,,,v2,0.5,1");
    for id in ["p0", "p1"] {
        let known = shared(id, 2, falls);
        let with_new_count = (known + &unknown(id)).replace('\n', ",7\n") + ",7";
        sandbox.write(
            format!("people/{}.csv", &id[1..]),
            with_new_count.replacen(",7\n", ",new_count\n", 1),
        );
    }
    sandbox.write("people/only.csv", HEADER.to_owned() + &unknown("only"));
    expected["unknown_agent_rows"] = 3.into();
    assert_eq!(crowd(&sandbox), expected);
    let checked = sandbox.run(["crowd", "people", "--check"]).exits(0);
    assert_eq!(checked.stdout, "Good files: 7. Bad files: 0.\n");
    assert!(
        checked.stderr.lines().count() == 1
            && checked.stderr.contains("(later) are left out, 3 in all"),
        "{}",
        checked.stderr
    );
}

#[test]
fn the_workflow_needs_nothing_that_a_forks_pull_request_is_denied() {
    let sandbox = Sandbox::new();
    sandbox.run(["crowd", ".", "--init"]).exits(0);
    let workflow = sandbox.read(".github/workflows/crowd.yml");
    let (check, publish) = workflow.split_once("\n  publish:").unwrap();
    assert!(check.contains("\n  pull_request:\n") && check.contains("persist-credentials: false"));
    for denied in ["pull_request_target", "vars.", "secrets.", ": write"] {
        assert!(!check.contains(denied), "{denied}");
    }
    assert!(publish.starts_with("\n    if: github.event_name != 'pull_request'\n"));
}
