//! `coalmine synthetics run --issues`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use super::github::{API, Fault, GitHub, TOKEN};
use super::server::{Server, reply};
use super::{column, files_ending, git};
use crate::support::{Run, Sandbox};

/// An arm whose site is down until `up` is set.
struct Arm {
    sandbox: Sandbox,
    github: GitHub,
    site: Server,
    up: Arc<AtomicBool>,
}

impl Arm {
    fn new(probes: &[&str], error_page: &str) -> Self {
        let up = Arc::new(AtomicBool::new(false));
        let (is_up, page) = (up.clone(), error_page.to_owned());
        let site = Server::start(move |request| match is_up.load(SeqCst) {
            true => reply(200, ""),
            false => reply(
                500,
                format!(
                    "{} {} {page}",
                    request.target,
                    request.header("authorization").unwrap()
                ),
            ),
        });
        let arm = Self {
            sandbox: Sandbox::new(),
            github: GitHub::start(),
            site,
            up,
        };
        arm.configure("shop", probes);
        arm
    }

    fn configure(&self, slug: &str, probes: &[&str]) {
        let entry = |name| json!({"name": name, "url": self.site.url("/${KEY}"), "headers": {"Authorization": "Bearer hush-literal"}});
        let config = json!({"arm": slug, "probes": Vec::from_iter(probes.iter().map(entry))});
        self.sandbox.write("synthetics.yaml", config.to_string());
    }

    fn run_with(&self, changes: &[(&str, &str)]) -> Run {
        let api = self.github.server.url(&format!("{API}/"));
        let usual = [
            ("GITHUB_API_URL", api.as_str()),
            ("GITHUB_TOKEN", TOKEN),
            ("GITHUB_REPOSITORY", "team/shop"),
            ("KEY", "hush-key"),
        ];
        let mut command = self.sandbox.command();
        command.envs(usual).envs(changes.iter().copied());
        let run = Run::of(command.args(["synthetics", "run", "--issues", "--out", "out.json"]));
        assert!(
            !run.stdout.contains("hush") && !run.stderr.contains("hush"),
            "{run:?}"
        );
        run
    }

    fn run(&self) -> Run {
        self.run_with(&[])
    }

    fn issues(&self) -> Value {
        self.github.repository().issues.clone().into()
    }
}

#[test]
fn three_failing_runs_leave_one_issue_and_recovery_closes_only_that() {
    let arm = Arm::new(&["home"], TOKEN);
    arm.run().exits(1);
    let ours = arm.issues()[0].clone();
    assert_eq!(ours["title"], "[shop] Synthetic probe failing: home");
    assert_eq!(ours["labels"], json!(["arm-synthetic-failure"]));
    // These push ours to the third page.
    for (body, pull_request) in [
        (json!("I saw this too"), json!(null)),
        (json!(null), json!(null)),
        (
            json!(format!("As in:\n{}", ours["body"].as_str().unwrap())),
            json!(null),
        ),
        (ours["body"].clone(), json!({})),
    ] {
        let theirs = json!({"title": ours["title"], "labels": ours["labels"], "body": body, "pull_request": pull_request});
        arm.github.repository().add(theirs);
    }
    let mut expected = arm.issues();
    arm.run().exits(1);
    arm.run().exits(1);
    assert_eq!(arm.issues(), expected);

    arm.up.store(true, SeqCst);
    assert!(
        arm.run()
            .exits(0)
            .stderr
            .contains("Closed issue #1 for home")
    );
    (expected[0]["state"], expected[0]["comments"]) = (json!("closed"), json!(1));
    expected[0]["closed_at"] = arm.issues()[0]["closed_at"].clone();
    assert_eq!(arm.issues(), expected);

    // An outage long after gets a new issue, though the label now exists.
    arm.github.repository().issues[0]["closed_at"] = json!("2020-01-01T00:00:00Z");
    arm.up.store(false, SeqCst);
    assert!(
        arm.run()
            .exits(1)
            .stderr
            .contains("Opened issue #6 for home")
    );
    let sent: String = arm
        .github
        .server
        .requests()
        .into_iter()
        .map(|request| request.body)
        .collect();
    assert!(sent.contains("[redacted]"));
    assert!(!sent.contains("hush"), "{sent}");
}

#[test]
fn a_flapping_probe_has_one_issue_which_opens_and_closes_on_runs_in_a_row() {
    let arm = Arm::new(&["home"], "");
    let mut config: Value = serde_json::from_str(&arm.sandbox.read("synthetics.yaml")).unwrap();
    (config["open_after_failures"], config["close_after_passes"]) = (json!(2), json!(9));
    config["probes"][0]["close_after_passes"] = json!(2);
    arm.sandbox.write("synthetics.yaml", config.to_string());
    let mut seen = String::new();
    for (number, outcome) in "F.F.FF.F..F.FF".chars().enumerate() {
        arm.up.store(outcome == '.', SeqCst);
        arm.run().exits(i32::from(outcome == 'F'));
        seen.push(
            arm.issues()[0]["state"]
                .as_str()
                .map_or('-', |state| state.chars().next().unwrap()),
        );
        // Each run is in a month of its own.
        let folder = arm.sandbox.path(".dev/synthetics");
        let newest = files_ending(&folder, ".jsonl").pop().unwrap();
        std::fs::rename(
            newest,
            folder.join(format!("{}-01-cycles.jsonl", 2000 + number)),
        )
        .unwrap();
    }
    assert_eq!(seen, "-----oooocccco");
    assert_eq!(column(&arm.issues(), "comments"), json!([2]));

    config["open_after_failures"] = json!(0);
    arm.sandbox.write("synthetics.yaml", config.to_string());
    arm.run().fails_with(&["line 1", "open_after_failures"]);
}

#[test]
fn each_probe_and_arm_has_its_own_issue() {
    let arm = Arm::new(&["api", "api-v2"], "");
    arm.run().exits(1);
    arm.configure("blog", &["api"]);
    arm.run().exits(1);
    arm.configure("shop", &["api"]);
    arm.up.store(true, SeqCst);
    assert!(
        arm.run()
            .exits(0)
            .stderr
            .contains("Issue #2 is for a probe that this config no longer has")
    );
    assert_eq!(
        column(&arm.issues(), "state"),
        json!(["closed", "open", "open"])
    );
}

#[test]
fn a_response_stays_text_and_everything_fits_the_limits() {
    let page = format!(
        "``\n\n@team #1 [a](http://h.test) <img> {}",
        "x".repeat(100_000)
    );
    let arm = Arm::new(&[&"`".repeat(70_000)], &page);
    arm.run().exits(1);
    let issues = arm.issues();
    let last = issues[0]["body"].as_str().unwrap().lines().last().unwrap();
    let start = "- Start of the response: ``` /[redacted] [redacted] `` @team #1 [a](http://h.test) <img> xxx";
    assert!(
        last.starts_with(start) && last.ends_with("x… ```"),
        "{last}"
    );
}

#[test]
fn rate_limits_are_waited_out_unless_they_are_long() {
    let arm = Arm::new(&["home"], "");
    arm.github.repository().faults = vec![
        ("GET", Fault::RateLimit(403, 1)),
        ("POST /issues", Fault::RateLimit(429, 2)),
    ];
    arm.run().exits(1);
    assert_eq!(column(&arm.issues(), "number"), json!([1]));

    arm.configure("shop", &["a", "b"]);
    arm.github.repository().faults = vec![("POST /issues", Fault::RateLimit(403, 3600))];
    arm.run().fails_with(&["rate limited for 1h"]);
    assert!(!arm.github.repository().asked_too_soon);
}

#[test]
fn a_500_exits_2_and_never_makes_a_second_issue() {
    let arm = Arm::new(&["a", "b"], "");
    arm.github.repository().faults = vec![
        ("GET", Fault::Error),
        ("GET", Fault::Error),
        ("GET", Fault::Error),
    ];
    arm.run().fails_with(&["cannot list", "HTTP 500"]);
    assert_eq!(arm.issues(), json!([]));

    arm.github.repository().faults = vec![
        ("GET", Fault::Error),
        ("POST /issues", Fault::ErrorAfterwards),
    ];
    arm.run().fails_with(&["a: POST", "HTTP 500"]);
    assert!(arm.sandbox.read("out.json").contains("\"exit_code\": 2"));
    assert_eq!(
        arm.sandbox.run(["synthetics", "digest", "--json"]).json()["failing"],
        2
    );
    arm.run().exits(1);
    assert_eq!(column(&arm.issues(), "number"), json!([1, 2]));
}

#[test]
fn the_repository_and_token_have_fallbacks_and_clear_errors() {
    let arm = Arm::new(&["home"], "");
    arm.run_with(&[("GITHUB_TOKEN", "")])
        .fails_with(&["GITHUB_TOKEN or GH_TOKEN"]);
    arm.run_with(&[("GITHUB_REPOSITORY", "")])
        .fails_with(&["GITHUB_REPOSITORY"]);
    arm.run_with(&[("GITHUB_REPOSITORY", "team/..")])
        .fails_with(&["owner/name"]);
    assert_eq!(arm.site.requests().len(), 0);
    arm.run_with(&[("GITHUB_TOKEN", "hush-wrong")])
        .fails_with(&["HTTP 401", "check the token"]);

    assert!(git(&arm.sandbox.path(""), "init"));
    assert!(git(
        &arm.sandbox.path(""),
        "remote add origin git@host.test:team/shop.git"
    ));
    arm.run_with(&[
        ("GITHUB_REPOSITORY", ""),
        ("GITHUB_TOKEN", ""),
        ("GH_TOKEN", TOKEN),
    ])
    .exits(1);
    assert_eq!(column(&arm.issues(), "number"), json!([1]));
}

#[test]
fn a_strangers_copy_of_the_marker_hides_no_outage() {
    for account in ["", "maintainer", "deployer[bot]"] {
        let arm = Arm::new(&["home"], "");
        arm.github.repository().account = account;
        arm.run_with(&[]).exits(1);
        let original = arm.github.repository().issues.remove(0);
        for login in ["stranger", "mirror[bot]"] {
            let copy = json!({"body": original["body"], "user": {"login": login}});
            arm.github.repository().add(copy);
        }
        arm.github.repository().issues[1]["state"] = json!("closed");
        let states = || column(&json!(arm.github.repository().issues), "state");
        for _ in 0..2 {
            arm.run_with(&[]).exits(1);
            assert_eq!(states(), json!(["open", "closed", "open"]), "{account}");
        }
        arm.up.store(true, SeqCst);
        arm.run_with(&[]).exits(0);
        assert_eq!(states(), json!(["open", "closed", "closed"]), "{account}");
    }
}
