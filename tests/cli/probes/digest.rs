//! Count files and `coalmine synthetics digest`.

use serde_json::{Value, json};

use super::server::{Server, reply};
use super::{everything_in, files_ending, git};
use crate::support::Sandbox;

const STATE: &str = "home/.claude/synthetics-state";

fn run_arm(sandbox: &Sandbox, folder: &str, slug: &str, server: &Server, paths: &[&str]) {
    let probes: Vec<_> = paths
        .iter()
        .map(|path| json!({"name": format!("zebra{path}"), "url": server.url(path)}))
        .collect();
    let config = sandbox.write(
        format!("{folder}/synthetics.yaml"),
        json!({"arm": slug, "probes": probes}).to_string(),
    );
    sandbox
        .run(["synthetics", "run", "--config", config.to_str().unwrap()])
        .exits(1);
}

fn site() -> Server {
    Server::start(|request| {
        reply(
            if request.target == "/up" { 200 } else { 500 },
            "zebra response",
        )
    })
}

#[test]
fn only_counts_and_a_time_leave_an_arm() {
    let (sandbox, server) = (Sandbox::new(), site());
    for _ in 0..2 {
        run_arm(
            &sandbox,
            "zebra-a",
            "zebra-slug",
            &server,
            &["/up", "/zebra1", "/zebra2"],
        );
        run_arm(&sandbox, "zebra-b", "zebra-slug", &server, &["/zebra3"]);
    }
    let text = sandbox.run(["synthetics", "digest"]).exits(0);
    assert_eq!(
        text.stdout,
        "3 synthetics failing across all arms today (4 probes in 2 arms)\n"
    );
    let document = sandbox.run(["synthetics", "digest", "--json"]).exits(0);
    let all = [
        text.stdout,
        text.stderr,
        document.stdout,
        document.stderr,
        everything_in(&sandbox.path("home")),
    ]
    .concat();
    assert!(
        !["zebra", "127.0.0.1", "http"]
            .iter()
            .any(|word| all.contains(word)),
        "{all}"
    );
    for path in files_ending(&sandbox.path(STATE), "") {
        let counts: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        assert_eq!(
            Vec::from_iter(counts.as_object().unwrap().keys()),
            ["schema_version", "timestamp", "probes", "failing"]
        );
    }
}

#[test]
fn two_clones_of_one_arm_count_once() {
    let (sandbox, server) = (Sandbox::new(), site());
    for (folder, remote) in [
        ("laptop", "git@host.test:Team/shop.git"),
        ("ci", "https://host.test/team/shop"),
    ] {
        assert!(git(&sandbox.path(""), &format!("init {folder}")));
        assert!(git(
            &sandbox.path(folder),
            &format!("remote add origin {remote}")
        ));
        run_arm(&sandbox, folder, "shop", &server, &["/down"]);
    }
    assert_eq!(
        sandbox.run(["synthetics", "digest", "--json"]).json()["arms"],
        1
    );
}

#[test]
fn stale_and_unreadable_files_are_counted_apart() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .run(["synthetics", "digest"])
            .exits(0)
            .stdout
            .starts_with("No arm has reported today.")
    );
    let frozen = include_str!("../../frozen/counts-v1.json");
    let at = |time: &str| frozen.replace("2026-05-01T18:00:00.125Z", time);
    let fresh = at(&chrono::Utc::now().to_rfc3339());
    let contents = [
        fresh.clone(),
        at("2001-01-01T00:00:00Z"),
        at("2999-01-01T00:00:00Z"),
        fresh.replace("\"schema_version\":1", "\"schema_version\":2"),
        fresh.replace("\"failing\":2", "\"failing\":\"zebra\""),
    ];
    for (number, text) in contents.iter().enumerate() {
        sandbox.write(format!("state/{number:032}.json"), text);
    }
    sandbox.write("state/zebra.json", &fresh);
    let run = sandbox
        .run(["synthetics", "digest", "--state-dir", "state", "--json"])
        .exits(0);
    let totals = [
        "failing",
        "probes",
        "arms",
        "stale_arms",
        "unreadable_files",
    ]
    .map(|key| run.json()[key].clone());
    assert_eq!(totals, [2, 5, 1, 2, 3]);
    assert!(
        run.stderr.contains("upgrade coalmine") && !run.stderr.contains("zebra"),
        "{}",
        run.stderr
    );
}
