//! Deploys that answer 200 and are broken, and those that must still pass.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::server::{Reply, reply};
use super::watching::{Watched, alerts};
use super::{column, everything_in, files_ending, records};

const GOODS: &str = "<ul><li>Green tea from the high hills</li><li>Black tea with dried orange peel</li>\
    <li>A clay pot for two cups</li><li>Free delivery on large orders</li></ul>";

fn html(title: &str, body: &str) -> Reply {
    reply(200, format!("<title>{title}</title>{body}")).with("Content-Type", "text/html")
}

fn shop() -> Reply {
    html("Teahouse", &format!("<h1>Fine teas</h1>{GOODS}"))
}

fn maintenance() -> Reply {
    let text = "We are making a few improvements, and thank you for your patience. ".repeat(2);
    html(
        "Teahouse",
        &format!("<h1>Down for maintenance</h1><p>{text}"),
    )
}

fn health(is_connected: &str, load: &str) -> Reply {
    let body = format!(r#"{{"db":{{"connected":{is_connected}}},"load":[{load},{load}]}}"#);
    reply(200, body).with("Content-Type", "application/json")
}

/// `after` is told how many requests came before it since the deploy.
fn deployed(after: impl Fn(usize) -> Reply + Send + Sync + 'static) -> Watched {
    let requests = AtomicUsize::new(0);
    let site = Watched::new("http", move |cycle, _| match cycle {
        0 => shop(),
        _ => after(requests.fetch_add(1, SeqCst)),
    });
    site.with_baseline()
}

#[test]
fn a_maintenance_page_fails_and_no_file_keeps_either_text() {
    let site = deployed(|_| maintenance());
    let report = site.watch(2, "").exits(1).json();
    assert_eq!(alerts(&report), json!([["page_changed", 2, null]]));
    assert_eq!(records(&site.folder())[0]["ok"], false);
    site.watch(2, "--fail-on broken")
        .fails_with(&["does not work"]);
    let stored = everything_in(&site.folder()).to_lowercase();
    for word in ["teahouse", "orange", "patience"] {
        assert!(!stored.contains(word), "{word}");
    }
}

#[test]
fn rotating_text_and_an_ordinary_edit_pass() {
    let requests = AtomicUsize::new(0);
    let site = Watched::new("http", move |cycle, _| {
        let number = requests.fetch_add(1, SeqCst);
        let letter = |place: usize| char::from(b'a' + ((number + 1) * (place + 3) % 26) as u8);
        let quote = Vec::from_iter((0..80).map(|at| format!("{}{}", letter(at), letter(at * at))));
        let goods = GOODS.replace("Green", if cycle == 0 { "Green" } else { "Fresh white" });
        html(
            "Teahouse",
            &format!("<h1>Fine teas</h1>{goods}<q>{}</q>", quote.join(" ")),
        )
    });
    let report = site
        .with_baseline()
        .watch(3, "--fail-on alert")
        .exits(0)
        .json();
    assert_eq!(column(&report["cycles"], "score"), json!([100, 100, 100]));
}

#[test]
fn a_frozen_baseline_still_knows_its_page() {
    let with_text = include_str!("../../frozen/baseline-v1-shown.json");
    let with_wording = include_str!("../../frozen/baseline-v1-wording.json");
    let with_structure = include_str!("../../frozen/baseline-v1-structure.json");
    let debris = || {
        html(
            "Teahouse",
            &format!("<h1>Fine teas</h1>{GOODS}<p>undefined"),
        )
    };
    for (frozen, page, code) in [
        (with_text, shop as fn() -> Reply, 0),
        (with_text, maintenance, 1),
        (with_wording, shop, 0),
        (with_wording, debris, 1),
        (with_structure, || health("true", "1"), 0),
        (with_structure, || health("false", "1"), 1),
        (with_structure, || health("true", "null"), 1),
    ] {
        let site = Watched::new("http", move |_, _| page());
        site.sandbox.write(
            ".dev/canary/20261201T120000.000Z-baseline.json",
            frozen.replace("http://localhost:8080/", &site.url),
        );
        site.watch(2, "").exits(code);
    }
}

#[test]
fn an_answer_that_says_it_is_down_never_passes() {
    let site = Watched::new("http", |_, _| reply(200, r#"{"ok":false}"#)).with_baseline();
    site.watch(2, "").fails_with(&["does not work", "JSON"]);
    site.watch(2, "--expect false").exits(0);
}

#[test]
fn half_the_bytes_pass_only_with_the_same_text_pictures_and_values() {
    let padding = " ".repeat(2000);
    let (text, pictures) = (
        format!("<h1>Fine teas</h1>{GOODS}"),
        "<img src=a.png>".repeat(200),
    );
    let numbers = json!({ "load": vec![1; 200] });
    for (before, after, code) in [
        (format!("<style>{padding}</style>{text}"), text.clone(), 0),
        (format!("{numbers:#}"), numbers.to_string(), 0),
        (format!("{text}{pictures}"), text.clone(), 1),
        (numbers.to_string(), json!({ "load": [] }).to_string(), 1),
    ] {
        let site = Watched::new("http", move |cycle, _| {
            reply(200, if cycle == 0 { &*before } else { &*after })
        });
        site.with_baseline().watch(2, "").exits(code);
    }
}

#[test]
fn a_new_address_passes_only_with_the_same_page() {
    for (path, code) in [("/en/", 0), ("/shop", 0), ("/news", 1)] {
        let site = Watched::new("http", move |cycle, request| {
            match (cycle, &*request.target) {
                (1.., "/") => reply(302, "").with("Location", path),
                (1.., "/news") => html(
                    "Teahouse",
                    &format!(
                        "<h1>Fine teas</h1>{}",
                        GOODS.replace(" tea ", " rain ").replace(" for ", " by ")
                    ),
                ),
                _ => shop(),
            }
        });
        site.with_baseline().watch(2, "").exits(code);
    }
}

#[test]
#[ignore = "needs Chromium; run by .ci/run"]
fn requests_that_the_page_calls_off_cost_nothing_and_failed_prefetches_count_once() {
    let site = Watched::new("browser", |cycle, request| {
        let more = match cycle {
            0 => "",
            1 => "<script>c = new AbortController; fetch('/slow', c); c.abort()</script>",
            2 => "<img src=/slow><script>setTimeout(() => stop(), 100)</script>",
            3 => {
                "<link rel=prefetch href=/a><link rel=prefetch href=/b><link rel=prefetch href=/c>"
            }
            _ => "<link rel=prefetch href=/a.js><link rel=prefetch href=/b.js>",
        };
        match request.target.as_str() {
            "/" => html("Teahouse", &format!("<h1>Fine teas</h1>{GOODS}{more}")),
            "/slow" => Reply::Hang,
            _ => reply(404, ""),
        }
    });
    let report = site.with_baseline().watch(4, "").exits(0).json();
    assert_eq!(
        column(&report["cycles"], "score"),
        json!([100, 100, 90, 80])
    );
}

#[test]
fn what_is_expected_must_be_there() {
    let site = deployed(|_| shop());
    site.watch(2, "--expect DELIVERY --expect-selector ul>li")
        .exits(0);
    for flags in [
        "--expect delivery --expect basket",
        "--expect-selector #basket",
    ] {
        let report = site.watch(2, flags).exits(1).json();
        assert_eq!(alerts(&report), json!([["content_missing", 2, null]]));
    }
    site.watch(2, "--expect-selector ul>>")
        .fails_with(&["--expect-selector"]);
    site.watch(2, "--expect=").fails_with(&["blank"]);
}

#[test]
fn one_failure_in_five_fails_whatever_its_status_and_a_stray_does_not() {
    for failure in [(|| reply(502, "")) as fn() -> Reply, maintenance, || {
        Reply::Raw("")
    }] {
        let site = deployed(move |request| if request % 5 == 4 { failure() } else { shop() });
        assert_eq!(
            alerts(&site.watch(3, "").exits(1).json())[0][0],
            "page_failed"
        );
    }
    let site = deployed(|request| if request == 2 { reply(502, "") } else { shop() });
    let report = site.watch(3, "--immediate").exits(0).json();
    assert_eq!(column(&report["cycles"], "score"), json!([100, 100, 100]));
}

#[test]
fn seven_slow_requests_in_ten_alert_at_a_one_second_interval() {
    let site = deployed(|request| shop().after(if request * 3 % 10 < 3 { 0 } else { 1000 }));
    site.edit_baseline(|baseline| baseline["samples_ms"] = json!([10.0; 21].as_slice()));
    let report = site.run("--json --interval 1 --duration 2").exits(1).json();
    assert_eq!(alerts(&report), json!([["slower", 2, null]]));
}

#[test]
fn an_error_before_and_after_shows_nothing_to_work_unless_it_is_expected() {
    for (status, flags, code, word) in [
        (500, "", 2, "BROKEN"),
        (404, "", 2, "BROKEN"),
        (404, "--expect no", 0, "HEALTHY"),
        (404, "--expect-status 404", 0, "HEALTHY"),
    ] {
        let site = Watched::new("http", move |_, _| reply(status, "No")).with_baseline();
        let report = site.watch(2, flags).exits(code).json();
        assert_eq!(
            (&report["status"], alerts(&report)),
            (&json!(word), json!([]))
        );
    }
}

#[test]
#[cfg(unix)]
fn a_stopped_run_never_passes() {
    for (status, cycles, code) in [(200, 1, 2), (500, 2, 1)] {
        let site = Watched::new("http", move |cycle, _| match cycle {
            0 => shop(),
            _ if cycle > cycles => Reply::Hang,
            _ if status == 200 => shop(),
            _ => reply(status, ""),
        });
        let site = site.with_baseline();
        let mut child = site.spawn("--interval 1ms --duration 10ms --timeout 1h");
        super::wait_until(|| records(&site.folder()).len() == cycles);
        super::watching::press_ctrl_c(&child);
        assert_eq!(child.wait().unwrap().code(), Some(code));
    }
}

#[test]
fn a_rate_limit_is_waited_out_and_is_no_finding() {
    let (requests, refused_at) = (AtomicUsize::new(1), Mutex::new(None::<Instant>));
    let site = Watched::new("http", move |_, _| {
        let mut refused_at = refused_at.lock().unwrap();
        if refused_at.is_some_and(|at| at.elapsed() < Duration::from_secs(1)) {
            return reply(500, "asked too soon");
        }
        if requests.fetch_add(1, SeqCst) % 8 > 0 {
            return shop();
        }
        *refused_at = Some(Instant::now());
        reply(429, "").with("Retry-After", "1")
    });
    let site = site.with_baseline();
    // The next run cannot know of a pause that the last was told of.
    std::thread::sleep(Duration::from_secs(1));
    let report = site.watch(3, "--immediate --fail-on alert").exits(0).json();
    assert_eq!(report["baseline"]["failed_samples"], 0);
    assert_eq!(
        column(&report["cycles"], "failed_samples"),
        json!([0, 0, 0])
    );
    assert_ne!(
        column(&report["cycles"], "throttled_samples"),
        json!([0, 0, 0])
    );

    let site = deployed(|_| reply(429, "").with("Retry-After", "3600"));
    site.watch(3, "").fails_with(&["only 429"]);
    assert_eq!(site.server.requests().len(), 21 + 1);
    deployed(|_| reply(503, "").with("Retry-After", "3600"))
        .watch(2, "")
        .exits(1);
}

#[test]
fn samples_are_spread_over_the_interval() {
    let site = deployed(|_| shop());
    let report = site.run("--json --interval 2 --duration 2").exits(0).json();
    let started = chrono::DateTime::parse_from_rfc3339(report["started"].as_str().unwrap());
    let ended = std::fs::metadata(
        report["records"]
            .as_str()
            .map(|path| site.sandbox.path(path))
            .unwrap(),
    );
    let ended = chrono::DateTime::<chrono::Utc>::from(ended.unwrap().modified().unwrap());
    assert!((ended - started.unwrap().to_utc()).num_milliseconds() > 1500);
}

#[test]
fn several_pages_have_one_report_and_the_gravest_exit_code() {
    let site = Watched::new("http", |cycle, request| match request.target.as_str() {
        "/cart" if cycle > 0 => maintenance(),
        "/down" => reply(500, ""),
        _ => shop(),
    });
    let [cart, down] = ["/cart", "/down"].map(|path| site.server.url(path));
    site.run(&format!("{cart} {down} --baseline")).exits(0);
    let report = site
        .watch(2, &format!("{cart} {down} {cart}"))
        .exits(1)
        .json();
    assert_eq!(column(&report["pages"], "exit_code"), json!([0, 1, 2]));
    assert_eq!(files_ending(&site.folder(), "report.md").len(), 1);
    assert_eq!(site.newest("report.md").matches("## Verdict").count(), 3);
    assert_eq!(
        serde_json::from_str::<Value>(&site.newest("report.json")).unwrap(),
        report
    );
    site.watch(2, &down)
        .fails_with(&["/down: the page does not work"]);
}

/// One bundle before the deploy, and one for each cycle after it.
fn app(bundles: Vec<String>) -> Watched {
    let site = Watched::new("browser", move |cycle, request| {
        match request.target.as_str() {
            "/" => html(
                "Teahouse",
                "<div id=root></div><script src=/app.js></script>",
            ),
            _ => reply(200, bundles[cycle.min(bundles.len() - 1)].clone()),
        }
    });
    site.with_baseline()
}

#[test]
#[ignore = "needs Chromium; run by .ci/run"]
fn an_app_must_render() {
    let render = format!("root.innerHTML = '<h1>Fine teas</h1>{GOODS}';");
    let site = app(vec![
        render.clone(),
        render.clone(),
        format!("setTimeout(() => {{ {render} }}, 600)"),
        format!("root.attachShadow({{mode: 'open'}}).innerHTML = '<h1>Fine teas</h1>{GOODS}'"),
        "root.innerHTML = '<h1>Something went wrong</h1>'".into(),
        format!("{render} root.style.display = 'none'"),
        format!("undefined.map(); {render}"),
        String::new(),
    ]);
    let report = site.watch(7, "").exits(1).json();
    assert_eq!(
        column(&report["cycles"], "score"),
        json!([100, 100, 100, 70, 30, 25, 0])
    );
    assert_eq!(alerts(&report), json!([["content_missing", 6, null]]));
    assert!(!everything_in(&site.folder()).contains("orange"));

    // With no sight of the page before, it is not worse, and still does not work.
    site.edit_baseline(|baseline| baseline["shown"] = Value::Null);
    site.watch(1, "").fails_with(&["it shows nothing"]);
    site.watch(1, "--immediate --expect-selector #root>h1")
        .exits(1);
    site.watch(1, "--expect-selector ul>>")
        .fails_with(&["--expect-selector"]);
}

#[test]
#[ignore = "needs Chromium; run by .ci/run"]
fn a_frame_that_still_shows_hides_no_missing_app() {
    let site = Watched::new("browser", |cycle, _| {
        let (app, cart) = (
            "root.append('Fine teas');",
            "cart.append('Your basket is empty');",
        );
        let script = match cycle {
            0 => format!("{app}{cart}"),
            1 => app.to_owned(),
            2 => format!("{app} undefined.map(); {cart}"),
            _ => cart.to_owned(),
        };
        html(
            "Teahouse",
            &format!("<div id=root></div><p id=cart></p>{GOODS}<script>{script}</script>"),
        )
    });
    let report = site.with_baseline().watch(3, "").exits(0).json();
    assert_eq!(column(&report["cycles"], "score"), json!([100, 65, 30]));
}
