//! `coalmine canary` in real Chromium.

use serde_json::{Value, json};

use super::server::{Port, Reply, reply};
use super::watching::{Watched, alerts};
use super::{column, files_ending};

fn html(extra: &str) -> Reply {
    let page = format!(
        "<h1>Shop</h1><p>{}</p><img src=/old.png><script>alert('hi'); console.error('old', Math.random())</script>{extra}",
        "Fine goods. ".repeat(30)
    );
    reply(200, page).with("Content-Type", "text/html")
}

fn site(page: fn(usize) -> Reply) -> Watched {
    Watched::new("browser", move |cycle, request| {
        match request.target.as_str() {
            "/" => page(cycle),
            "/login" => html(""),
            "/hang" => Reply::Hang,
            _ => reply(404, ""),
        }
    })
}

#[test]
#[ignore = "needs Chromium; run by .ci/run"]
fn a_new_javascript_error_alerts_once_with_a_screenshot_and_clears() {
    let site = site(|cycle| match cycle {
        2..=4 => html("<script>throw new Error('no cart ' + Date.now())</script>"),
        _ => html(""),
    })
    .with_baseline();
    let report = site.watch(5, "").exits(0).json();
    assert_eq!(
        column(&report["cycles"], "score"),
        json!([100, 95, 95, 95, 100])
    );
    assert_eq!(alerts(&report), json!([["console_error", 3, 5]]));
    let message = report["alerts"][0]["message"].as_str().unwrap();
    assert!(
        message.starts_with("New console error: Uncaught Error: no cart "),
        "{message}"
    );
    assert_eq!(
        column(&report["baseline"]["failed_requests"], "reason"),
        json!(["HTTP 404"])
    );
    let first = &report["cycles"][0];
    let times =
        ["first_byte_ms", "dom_ready_ms", "response_ms"].map(|name| first[name].as_f64().unwrap());
    assert!(times[0] > 0.0 && times.is_sorted(), "{times:?}");
    let pictures = files_ending(&site.folder(), ".png");
    assert_eq!(pictures.len(), 2);
    assert!(
        pictures
            .iter()
            .all(|path| std::fs::read(path).unwrap().starts_with(b"\x89PNG"))
    );

    // A standing alert on a HEALTHY page fails only the strictest gate.
    site.edit_baseline(|baseline| baseline["console_errors"] = json!([]));
    site.watch(1, "--immediate").exits(0);
    site.watch(1, "--immediate --fail-on alert").exits(1);
}

#[test]
#[ignore = "needs Chromium; run by .ci/run"]
fn each_fault_is_seen_for_what_it_is() {
    let site = site(|cycle| match cycle {
        1 => html("<script src=/app.js></script>"),
        2 => html(
            "<script>Promise.reject(new TypeError('late')); console.error('half \\ud83d')</script>",
        ),
        3 => html("<script>location.replace('/login')</script>"),
        4 => reply(500, ""),
        5 => reply(503, "<script>boom()</script>").with("Content-Type", "text/html"),
        6 => reply(401, "who?").with("WWW-Authenticate", "Basic realm=shop"),
        7 => reply(204, ""),
        8 => Reply::Raw(""),
        9 => Reply::Hang,
        10 => html("<script>onload = () => { location = '/hang'; setTimeout(() => location = '/login', 100) }</script>"),
        11 => html("<script>onload = () => { location = '/hang'; setTimeout(() => stop(), 100) }</script>"),
        _ => html(""),
    })
    .with_baseline();
    let report = site.watch(12, "--timeout 15").exits(0).json();
    let cycles = &report["cycles"];
    assert_eq!(
        column(cycles, "score"),
        json!([30, 90, 70, 30, 30, 30, 70, 30, 30, 70, 100, 100])
    );
    assert_eq!(
        column(cycles, "http_status"),
        json!([200, 200, 200, 500, 503, 401, 204, null, null, 200, 200, 200])
    );
    let kinds = column(&column(cycles, "failure"), "kind");
    assert_eq!(
        kinds,
        json!([
            null,
            null,
            null,
            null,
            null,
            null,
            null,
            "connection",
            "timeout",
            null,
            null,
            null
        ])
    );
}

#[test]
#[ignore = "needs Chromium; run by .ci/run"]
fn refusals_and_untrusted_certificates_fail_the_page() {
    let mut site = site(|_| html(""));
    let (closed, tls) = (
        Port::reserve(),
        super::authority::Authority::new().serve("127.0.0.1", 2100),
    );
    for (url, kind) in [(closed.url(), "refused"), (tls.url("/"), "tls")] {
        site.url = url;
        let report = site.watch(2, "").exits(1).json();
        assert_eq!(report["cycles"][1]["failure"]["kind"], kind);
        assert_ne!(report["alerts"][0]["screenshot"], Value::Null);
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Chromium; run by .ci/run"]
fn no_browser_process_outlives_a_run_however_it_ends() {
    use super::{records, wait_until};

    let site = site(|_| html("")).with_baseline();
    let temporary = site.sandbox.path("tmp");
    std::fs::create_dir(&temporary).unwrap();
    // Every process started for this test names the sandbox: its profile, or its crash folder.
    let mark = site.sandbox.path("").to_string_lossy().into_owned();
    let running = || {
        let processes = std::fs::read_dir("/proc").unwrap().flatten();
        let commands =
            processes.filter_map(|process| std::fs::read(process.path().join("cmdline")).ok());
        commands
            .filter(|command| String::from_utf8_lossy(command).contains(&mark))
            .count()
    };
    for ending in ["finished", "interrupted", "killed"] {
        let before = records(&site.folder()).len();
        let flags = if ending == "finished" {
            "--duration 2ms --interval 1ms"
        } else {
            "--duration 1h --interval 1ms"
        };
        let mut command = site.command(flags);
        let mut child = command
            .env("TMPDIR", &temporary)
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        wait_until(|| running() > 1);
        wait_until(|| records(&site.folder()).len() > before);
        match ending {
            "interrupted" => super::watching::press_ctrl_c(&child),
            "killed" => child.kill().unwrap(),
            _ => {}
        }
        let status = child.wait().unwrap();
        wait_until(|| running() == 0);
        if ending != "killed" {
            assert_eq!(
                status.code(),
                Some(if ending == "finished" { 0 } else { 2 })
            );
            assert_eq!(
                files_ending(&temporary, ""),
                Vec::<std::path::PathBuf>::new()
            );
        }
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs Chromium; run by .ci/run"]
fn a_browser_that_does_not_start_is_passed_over() {
    use std::os::unix::fs::PermissionsExt;
    let site = site(|_| html(""));
    site.sandbox.write(
        "bin/chromium",
        "#!/bin/sh\necho 'FATAL: No usable sandbox!' >&2; exit 1",
    );
    let broken = site.sandbox.path("bin/chromium");
    std::fs::set_permissions(&broken, PermissionsExt::from_mode(0o755)).unwrap();
    let run = |path: &str| crate::support::Run::of(site.command("--baseline").env("PATH", path));
    let first = broken.parent().unwrap().display().to_string();
    run(&first).fails_with(&["did not start", "No usable sandbox"]);
    run(&format!("{first}:{}", std::env::var("PATH").unwrap())).exits(0);
}
