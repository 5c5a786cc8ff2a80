//! Reading `synthetics.yaml`.

use serde_json::json;

use super::authority::Authority;
use super::server::{Server, reply};
use super::{column, run_config};
use crate::support::Sandbox;

#[test]
fn each_mistake_names_its_line_and_no_request_is_made() {
    let (server, sandbox) = (Server::start(|_| reply(200, "")), Sandbox::new());
    let url = server.url("/");
    let start = format!("probes:\n  - name: first\n    url: {url}\n  - url: {url}\n");
    for (fifth_line, words) in [
        ("    expect_stauts: 200", "expect_stauts"),
        ("    expect_status: ok", "not an HTTP status"),
        ("    expect_status: [200, 2000]", "2000"),
        ("    expect_status: []", "empty"),
        ("    expect_regex: '(open'", "not a regular expression"),
        ("    expect_json_path: '$[?'", "not a JSON path"),
        ("    expect_json_value: 1", "add expect_json_path"),
        ("    timeout_seconds: 0", "timeout_seconds"),
        ("    timeout_seconds: 1,5", "timeout_seconds"),
        ("    retries: -1", "whole number"),
        ("    body: {a: 1}", "single quotes"),
        ("    method:\u{a0}GET", "no-break space"),
        ("    method: GTE", "GET"),
        ("    name: first", "already used on line 2"),
        ("    url: http://localhost/", "url"),
        ("    body: ${NOT_SET}", "NOT_SET"),
        ("    body: ${EMPTY}", "EMPTY"),
        ("    headers: {'a b': c}", "header's name"),
        ("    headers: {a: \"b\\nc\"}", "one line"),
        ("  - url: localhost/health", "http://"),
        ("  - name: no-url", "url"),
        (
            "  - {url: 'http://localhost/', method: HEAD, expect_regex: a}",
            "use GET",
        ),
        ("schedule: every hour", "five fields"),
        ("shedule: 0 * * * *", "shedule"),
    ] {
        println!("{fifth_line}");
        run_config(
            &sandbox,
            &format!("{start}{fifth_line}\n"),
            &[("EMPTY", "")],
        )
        .fails_with(&["synthetics.yaml, line 5", words]);
    }
    for empty in ["", "# nothing\n", "probes: []", "probes:", "arm: a"] {
        run_config(&sandbox, empty, &[]).fails_with(&["synthetics.yaml, line 1", "probes"]);
    }
    run_config(&sandbox, &format!("{start}---\n{start}"), &[]).fails_with(&["synthetics.yaml"]);
    sandbox
        .run(["synthetics", "run", "--config", "other.yaml"])
        .fails_with(&["other.yaml", "init"]);
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn an_error_does_not_quote_a_password() {
    for config in [
        "probes:\n  - url: http://me:hush@localhost:port/",
        "probes:\n  - url: http://me:hush@localhost/\n    wrong: 1",
        "probes:\n  - http://me:hush@localhost/",
        "probes:\n  - url: http://localhost/\n    headers: Bearer hush",
    ] {
        let run = run_config(&Sandbox::new(), config, &[]).exits(2);
        assert!(!run.stderr.contains("hush"), "{}", run.stderr);
    }
}

#[test]
fn files_from_windows_editors_and_yaml_anchors_are_read() {
    let (server, sandbox) = (Server::start(|_| reply(200, "café")), Sandbox::new());
    let text = format!(
        "probes:\r\n  - &base\r\n    name: 404\r\n    url: {}\r\n    expect_regex: café\r\n    expect_status: '200'\r\n  - <<: *base\r\n    name: no\r\n",
        server.url("/")
    );
    let marked = format!("\u{feff}{text}");
    for bytes in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        sandbox.write("synthetics.yaml", bytes);
        let found = sandbox.run(["synthetics", "run", "--json"]).exits(0).json();
        assert_eq!(column(&found["probes"], "probe"), json!(["404", "no"]));
    }
    sandbox.write(
        "synthetics.yaml",
        text.chars().map(|c| c as u8).collect::<Vec<_>>(),
    );
    sandbox
        .run(["synthetics", "run"])
        .fails_with(&["line 5", "UTF-8"]);
}

#[test]
fn a_check_that_became_a_comment_is_pointed_out() {
    let server = Server::start(|_| reply(200, ""));
    let config = format!(
        "probes:\n  - url: {}\n    expect_regex: #main\n",
        server.url("/")
    );
    assert!(
        run_config(&Sandbox::new(), &config, &[])
            .exits(0)
            .stderr
            .contains("expect_regex is blank")
    );
}

#[test]
fn a_frozen_config_with_every_key_still_runs() {
    let site = Server::start(|_| reply(200, r#"{"ok": true, "version": 1}"#));
    let (authority, sandbox) = (Authority::new(), Sandbox::new());
    let secure = authority.serve("127.0.0.1", 2100);
    sandbox.write("own.pem", authority.0.pem());
    let (site_url, secure_url) = (site.url(""), secure.url(""));
    let environment = [
        ("SITE", &*site_url),
        ("SECURE_SITE", &secure_url),
        ("API_TOKEN", "hush"),
    ];
    let config = include_str!("../../frozen/synthetics-v1.yaml");
    assert_eq!(
        run_config(&sandbox, config, &environment).exits(0).json()["total"],
        3
    );
    let sent = site
        .requests()
        .into_iter()
        .find(|request| request.method == "POST")
        .unwrap();
    assert_eq!(
        (
            sent.header("authorization"),
            sent.header("user-agent"),
            &*sent.body
        ),
        (Some("Bearer hush"), Some("synthetics"), r#"{"deep": true}"#)
    );
}
