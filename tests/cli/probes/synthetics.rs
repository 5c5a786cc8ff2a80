//! `coalmine synthetics run`: checks, order, records and the summary.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use super::server::{Server, reply};
use super::{column, files_ending, outcomes, probe, records, wait_until};
use crate::support::Sandbox;

#[test]
fn lines_are_in_file_order_and_records_go_beside_the_config() {
    let server = Server::start(|request| match request.target.as_str() {
        "/slow" => reply(200, "").after(300),
        _ => reply(500, ""),
    });
    let sandbox = Sandbox::new();
    let (slow, down) = (server.url("/slow"), server.url("/down"));
    let config = format!(
        "probes:\n- {{name: \"slow\\e[2J\", url: '{slow}', user_agent: mine}}\n- url: {down}\n"
    );
    sandbox.write("shop/synthetics.yaml", config);
    let run = || {
        sandbox
            .run(
                "synthetics run --config shop/synthetics.yaml --out out.json --release v3"
                    .split(' '),
            )
            .exits(1)
    };

    let stdout = run().stdout;
    let (failure, lines) = (
        format!("{down}: status: got 500, expected under 400"),
        Vec::from_iter(stdout.lines()),
    );
    assert!(
        lines[0].starts_with("PASS slow\u{fffd}[2J: HTTP 200 in "),
        "{stdout}"
    );
    assert_eq!(
        lines[1..],
        [&format!("FAIL {failure}"), "1 passed, 1 failed"]
    );
    let out: Value = serde_json::from_str(&sandbox.read("out.json")).unwrap();
    assert_eq!(
        out,
        json!({"total": 2, "passed": [out["passed"][0]], "failed": [failure], "exit_code": 1})
    );
    assert!(
        server
            .requests()
            .iter()
            .any(|request| request.header("user-agent") == Some("mine"))
    );

    let folder = sandbox.path("shop/.dev/synthetics");
    let first = &records(&folder)[0];
    assert_eq!(
        json!([first["source"], first["arm"], first["release"]]),
        json!(["synthetics", "shop", "v3"])
    );

    // Half a line from a full disk does not take the next record with it.
    std::fs::write(&files_ending(&folder, ".jsonl")[0], "{\"timest").unwrap();
    run();
    let kept = super::everything_in(&folder);
    assert_eq!(
        kept.lines()
            .filter(|line| line.starts_with("{\"timestamp\""))
            .count(),
        2
    );
}

#[test]
fn json_checks_are_typed_and_missing_is_not_null() {
    let document = r#"{"ok": true, "n": 5.0, "none": null, "a-b": 0, "up": [true, false]}"#;
    let server = Server::start(move |request| {
        reply(
            200,
            if request.target == "/" {
                document
            } else {
                "<html>"
            },
        )
    });
    let cases = [
        ("ok", None, "ok"),
        ("$.ok", Some(json!(true)), "ok"),
        ("$.ok", Some(json!(1)), "body"),
        ("$.ok", Some(json!("true")), "body"),
        ("$.n", Some(json!(5)), "ok"),
        ("$.none", Some(json!(null)), "ok"),
        ("$.none", None, "body"),
        ("$.ok", Some(json!(null)), "body"),
        ("$.gone", Some(json!(null)), "body"),
        ("$.a-b", None, "body"),
        ("$.a-b", Some(json!(0)), "ok"),
        ("$.up[*]", None, "body"),
        ("$.up[1]", Some(json!(false)), "ok"),
    ];
    let entries = cases.iter().map(|(path, value, _)| match value {
        Some(value) => {
            json!({"url": server.url("/"), "expect_json_path": path, "expect_json_value": value})
        }
        None => json!({"url": server.url("/"), "expect_json_path": path}),
    });
    assert_eq!(
        outcomes(&probe(entries.collect())),
        cases.map(|case| case.2)
    );
    assert_eq!(
        outcomes(&probe(
            json!([{"url": server.url("/page"), "expect_json_path": "$"}])
        )),
        ["body"]
    );
}

#[test]
fn patterns_written_for_python_keep_their_meaning() {
    let server = Server::start(|_| reply(200, "All OK\n"));
    let patterns = [
        "^All OK$",
        "(?i)all (?P<state>ok)",
        "(?s)^(?!.*Error)",
        r"OK\Z",
        r#"{"a": {}}|OK"#,
        r"\<b\>|All\ OK",
        "(?<!All )OK",
    ];
    let found = probe(
        patterns
            .iter()
            .map(|pattern| json!({"url": server.url("/"), "expect_regex": pattern}))
            .collect(),
    );
    assert_eq!(
        outcomes(&found),
        ["ok", "ok", "ok", "ok", "ok", "ok", "body"]
    );
}

#[test]
fn an_accent_matches_whether_it_is_one_character_or_two() {
    let server = Server::start(|_| reply(200, "caf\u{e9} the\u{301}"));
    let found = probe(json!([{"url": server.url("/"), "expect_regex": "cafe\u{301} th\u{e9}"}]));
    assert_eq!(outcomes(&found), ["ok"]);
}

#[test]
fn retries_end_at_the_first_pass() {
    let calls = AtomicUsize::new(0);
    let server = Server::start(move |request| {
        let passes = request.target == "/flaky" && calls.fetch_add(1, SeqCst) > 0;
        reply(if passes { 200 } else { 502 }, "")
    });
    let found = probe(
        json!([{"url": server.url("/flaky"), "retries": 5}, {"url": server.url("/"), "retries": 2}]),
    );
    assert_eq!(outcomes(&found), ["ok", "status"]);
    assert_eq!(
        (column(&found, "samples"), column(&found, "failed_samples")),
        (json!([2, 3]), json!([1, 3]))
    );
}

#[test]
fn as_many_probes_are_in_flight_as_allowed_and_no_more() {
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let server = Server::start(move |_| {
        seen.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        wait_until(|| seen.load(SeqCst) >= 3);
        let answer = reply(200, "").after(50);
        now.fetch_sub(1, SeqCst);
        answer
    });
    let sandbox = Sandbox::new();
    sandbox.write(
        "synthetics.yaml",
        "probes:\n".to_owned() + &format!("- url: {}\n", server.url("/")).repeat(12),
    );
    sandbox
        .run(["synthetics", "run", "--concurrency", "3"])
        .exits(0);
    assert_eq!(most.load(SeqCst), 3);
}
