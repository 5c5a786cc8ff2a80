//! `coalmine canary` in HTTP mode.

use serde_json::{Value, json};

use super::server::{Port, Reply, reply};
use super::watching::{Watched, alerts};
use super::{column, everything_in, files_ending, records, wait_until};
use crate::support::{Run, Sandbox};

fn page() -> Reply {
    reply(200, "<h1>Shop</h1>")
}

fn failing_in(cycles: &'static [usize], fault: fn() -> Reply) -> Watched {
    Watched::new("http", move |cycle, _| {
        if cycles.contains(&cycle) {
            fault()
        } else {
            page()
        }
    })
    .with_baseline()
}

#[test]
fn one_bad_cycle_never_alerts_not_even_the_last() {
    let report = failing_in(&[2, 4], || reply(500, ""))
        .watch(4, "--fail-on alert")
        .exits(0)
        .json();
    assert_eq!(
        column(&report["cycles"], "score"),
        json!([100, 30, 100, 30])
    );
    assert_eq!(alerts(&report), json!([]));
}

#[test]
fn a_lasting_500_alerts_once_on_its_second_cycle_and_clears() {
    let site = failing_in(&[2, 3, 4], || reply(500, ""));
    let run = site
        .run("--interval 1ms --duration 5ms --release v2")
        .exits(0);
    for line in [
        "Cycle 2/5: BROKEN (30/100) | Status: 500 | Time: ",
        "| Flags: 1\n  FLAG: Page failed: HTTP 500\nCycle 3/5",
        "| Flags: 0\n  ALERT: Page failed: HTTP 500\nCycle 4/5",
        "| Flags: 0 | Active: 1\nCycle 5/5: HEALTHY (100/100) | Status: 200",
        "  CLEAR: Page failed: HTTP 500\n",
    ] {
        assert!(run.stdout.contains(line), "no {line:?} in {}", run.stdout);
    }
    assert!(
        site.newest("report.md")
            .contains("cycle 3: Page failed: HTTP 500. Cleared in cycle 5.")
    );
    let kept = Value::from(records(&site.folder()));
    assert_eq!(
        column(&kept, "ok"),
        json!([true, false, false, false, true])
    );
    assert_eq!(
        (&kept[1]["release"], &kept[1]["failure"]["kind"]),
        (&json!("v2"), &json!("status"))
    );
}

#[test]
fn a_hang_alerts_once_and_clears() {
    let report = failing_in(&[1, 2, 3], || Reply::Hang)
        .watch(4, "--timeout 2")
        .exits(0)
        .json();
    assert_eq!(alerts(&report), json!([["page_failed", 2, 4]]));
    let first = &report["cycles"][0];
    assert_eq!(first["failure"]["kind"], "timeout");
    assert_eq!(
        (&first["http_status"], &first["response_ms"]),
        (&Value::Null, &Value::Null)
    );
}

#[test]
#[cfg(unix)]
fn a_refused_connection_alerts_once_and_clears_and_ctrl_c_reports() {
    let (mut site, port) = (failing_in(&[], page), Port::reserve());
    site.url = port.url();
    site.edit_baseline(|baseline| {
        (baseline["url"], baseline["pages"]) = (json!(site.url), json!([site.url]));
    });
    let mut child = site.spawn("--interval 100ms --duration 1h");
    wait_until(|| records(&site.folder()).len() >= 3);
    let _server = port.serve(None, |_| page());
    wait_until(|| {
        records(&site.folder())
            .iter()
            .any(|record| record["ok"] == true)
    });
    super::watching::press_ctrl_c(&child);
    assert_eq!(child.wait().unwrap().code(), Some(2));

    let report: Value = serde_json::from_str(&site.newest("report.json")).unwrap();
    let recovered = records(&site.folder())
        .iter()
        .position(|record| record["ok"] == true);
    assert_eq!(
        alerts(&report),
        json!([["page_failed", 2, recovered.unwrap() + 1]])
    );
    assert_eq!(report["cycles"][0]["failure"]["kind"], "refused");
    assert!(site.newest("report.md").contains("the run was cut short"));
}

#[test]
fn a_threefold_slowdown_alerts_once_and_clears() {
    let site = Watched::new("http", |cycle, _| match cycle {
        0 => page().after(300),
        1..=3 => page().after(900),
        _ => page(),
    });
    let report = site.watch(4, "").exits(0).json();
    assert_eq!(alerts(&report), json!([["slower", 2, 4]]));
}

#[test]
fn degraded_turning_broken_alerts_again() {
    let site = Watched::new("http", |cycle, _| match cycle {
        0 => page(),
        1..=3 => reply(200, "ok"),
        _ => reply(503, ""),
    });
    let report = site
        .with_baseline()
        .watch(6, "--fail-on broken")
        .exits(1)
        .json();
    assert_eq!(
        column(&report["cycles"], "score"),
        json!([70, 70, 70, 30, 30, 30])
    );
    assert_eq!(
        alerts(&report),
        json!([["page_changed", 2, null], ["page_failed", 5, null]])
    );
}

#[test]
fn the_exit_code_follows_fail_on_and_immediate() {
    let shrunk = Watched::new(
        "http",
        |cycle, _| if cycle == 0 { page() } else { reply(200, "") },
    )
    .with_baseline();
    shrunk.watch(2, "").exits(1);
    shrunk.watch(2, "--fail-on broken").exits(0);
    assert!(
        shrunk
            .watch(1, "")
            .exits(0)
            .stderr
            .contains("One cycle cannot confirm")
    );
    shrunk.watch(1, "--immediate").exits(1);
}

#[test]
fn a_killed_run_keeps_its_finished_cycles() {
    let site = failing_in(&[3], || Reply::Hang);
    let mut child = site.spawn("--interval 1ms --duration 1h --timeout 1h");
    wait_until(|| records(&site.folder()).len() == 2);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(
        column(&records(&site.folder()).into(), "score"),
        json!([100, 100])
    );
}

#[test]
fn cycles_are_duration_over_interval_and_at_least_one() {
    let site = failing_in(&[], page);
    for (flags, cycles) in [
        ("--duration 0.35 --interval 100ms", 3),
        ("--duration 0", 1),
        ("--duration 1", 1),
    ] {
        let report = site.run(&format!("--json {flags}")).exits(0).json();
        assert_eq!(report["cycles"].as_array().unwrap().len(), cycles);
    }
}

#[test]
fn no_cycle_starts_before_it_is_due() {
    let report = failing_in(&[], page)
        .run("--json --interval 300ms --duration 900ms")
        .exits(0)
        .json();
    let time = |at: &Value| chrono::DateTime::parse_from_rfc3339(at.as_str().unwrap()).unwrap();
    let third = time(&report["cycles"][2]["timestamp"]) - time(&report["started"]);
    assert!(third.num_milliseconds() >= 600, "{third}");
}

#[test]
fn the_newest_baseline_of_the_same_url_and_mode_is_used() {
    let mut site = failing_in(&[], page);
    site.run("--baseline --release wanted").exits(0);
    site.run("--baseline --release other-mode").exits(0);
    site.edit_baseline(|baseline| baseline["mode"] = json!("browser"));
    site.url = site.server.url("/other");
    let first = site.watch(1, "--release other-url").exits(0);
    assert!(first.stderr.contains("There was no baseline of this URL"));
    site.url = site.server.url("/");
    assert_eq!(
        site.watch(1, "").exits(0).json()["baseline"]["release"],
        "wanted"
    );
}

#[test]
fn a_failing_baseline_is_called_out_and_not_recorded_as_up() {
    let site = Watched::new("http", |_, _| reply(500, "")).with_baseline();
    assert!(
        site.watch(2, "")
            .exits(2)
            .stderr
            .contains("baseline is itself failing (HTTP 500)")
    );
    assert!(
        site.newest("report.md")
            .contains("Nothing was shown to work")
    );
    assert_eq!(records(&site.folder())[0]["ok"], false);
}

#[test]
fn a_frozen_baseline_loads_and_a_damaged_or_newer_one_is_refused() {
    let site = Watched::new("http", |_, _| page());
    let frozen =
        include_str!("../../frozen/baseline-v1.json").replace("http://localhost:8080/", &site.url);
    let name = ".dev/canary/20260501T120000.000Z-baseline.json";
    for (contents, advice) in [
        (frozen[..frozen.len() / 2].to_owned(), "damaged"),
        (String::new(), "damaged"),
        (frozen.replace("231.5", "-1"), "damaged"),
        (
            frozen.replace("\"schema_version\": 1", "\"schema_version\": 2"),
            "upgrade coalmine",
        ),
    ] {
        site.sandbox.write(name, contents);
        site.watch(1, "")
            .fails_with(&["20260501T120000.000Z-baseline.json", advice, "--baseline"]);
    }
    site.sandbox.write(name, frozen);
    let run = site.watch(1, "").exits(0);
    assert!(
        run.stderr
            .contains("Baseline: HTTP 200 in 0.240s, captured "),
        "{}",
        run.stderr
    );
}

#[test]
fn records_keep_every_field_of_the_frozen_format() {
    let site = failing_in(&[], page);
    site.watch(1, "--release v1").exits(0);
    let frozen = include_str!("../../frozen/cycles-v1.jsonl")
        .lines()
        .next()
        .unwrap();
    let shape = |record: &Value| -> Vec<_> {
        let fields = record.as_object().unwrap().iter();
        fields
            .map(|(name, value)| (name.clone(), std::mem::discriminant(value)))
            .collect()
    };
    assert_eq!(
        shape(&records(&site.folder())[0]),
        shape(&serde_json::from_str(frozen).unwrap())
    );
}

#[test]
fn bad_arguments_get_a_clear_error_and_leave_no_files() {
    let (sandbox, port) = (Sandbox::new(), Port::reserve());
    sandbox
        .run(["canary"])
        .fails_with(&["no URL", "coalmine canary URL"]);
    sandbox
        .run(["canary", "localhost:80"])
        .fails_with(&["http:// or https://"]);
    sandbox
        .run(["canary", "http://"])
        .fails_with(&["not valid"]);
    for (flag, value) in [
        ("--duration", "soon"),
        ("--duration", "-5"),
        ("--interval", "0"),
        ("--timeout", "1e99"),
    ] {
        sandbox
            .run(["canary", &port.url(), flag, value])
            .fails_with(&[flag, value, "ms"]);
    }
    assert!(!sandbox.path(".dev").exists());
}

#[test]
fn without_chromium_auto_says_so_and_browser_mode_is_an_error() {
    let site = Watched::new("http", |_, _| page());
    let run = |mode| {
        let mut command = site.sandbox.command();
        Run::of(command.env("PATH", "").args([
            "canary",
            &site.url,
            "--baseline",
            "--json",
            "--mode",
            mode,
        ]))
    };
    let auto = run("auto").exits(0);
    assert!(auto.stderr.contains("Using HTTP mode"));
    assert_eq!(auto.json()["mode"], "http");
    run("browser").fails_with(&["--chromium"]);
}

#[test]
fn credentials_are_sent_but_never_shown_or_stored() {
    let mut site = Watched::new("http", |cycle, request| {
        match (cycle, request.target.as_str()) {
            (1.., target) if !target.starts_with("/to") => {
                reply(302, "").with("Location", "/to/hunter2/tok-9z|x")
            }
            (1.., _) => reply(200, "<h1>Moved</h1>"),
            _ => page(),
        }
    });
    site.url = format!("http://alice:hunter2@{}/?token=tok-9z", site.server.address);
    let run = site.watch(2, "").exits(1);
    assert_eq!(
        site.server.requests()[0].header("authorization"),
        Some("Basic YWxpY2U6aHVudGVyMg==")
    );
    let all = run.stdout + &run.stderr + &everything_in(&site.folder());
    assert!(
        !all.contains("hunter2") && !all.contains("tok-9z") && !all.contains("alice"),
        "{all}"
    );
    assert!(
        site.newest("report.md")
            .contains(r"/to/\[redacted\]/\[redacted\]\|x")
    );
    assert_eq!(files_ending(&site.folder(), ".png").len(), 0);
}
