//! A page behind a sign-in or a firewall, and the ways past.

use serde_json::json;

use super::server::{Reply, Request, Server, reply};
use super::watching::Watched;
use super::{everything_in, files_ending};
use crate::support::Run;

fn a_header_gets_past_it(mode: &'static str) {
    let provider = Server::start(|_| {
        reply(200, "<h1>Welcome</h1><input type=password>").with("Content-Type", "text/html")
    });
    let (door, picture) = (provider.url("/start"), provider.url("/logo.png"));
    let site = Watched::new(mode, move |_, request| {
        let has_cookie = request
            .header("cookie")
            .is_some_and(|all| all.contains("sid=hush-1"));
        match request.target.as_str() {
            _ if !has_cookie || request.header("x-preview") != Some("hush-2") => {
                reply(302, "").with("Location", &door)
            }
            "/a.js" => reply(200, "let ready"),
            _ => reply(
                200,
                format!("<h1>Teas</h1><img src={picture}><script src=/a.js></script>"),
            )
            .with("Content-Type", "text/html")
            .with("Set-Cookie", "theme=dark"),
        }
    });
    let run = |flags: &str, session: &str| {
        let mut command = site.command(flags);
        command
            .args(["--header", "Cookie: sid=${SID}"])
            .env("SID", session);
        Run::of(
            command
                .env("SITE_KEY", "hush-2")
                .args(["--header", "X-Preview: ${SITE_KEY}"]),
        )
    };
    let never_seen = [&provider.address.to_string(), "never seen", "--header"];
    let watch = "--interval 1ms --duration 2ms --expect teas";

    run("--baseline", "expired").fails_with(&never_seen);
    assert!(files_ending(&site.folder(), "baseline.json").is_empty());
    run("--baseline", "hush-1").exits(0);
    site.slow_the_baseline();
    run(watch, "hush-1").exits(0);
    run(watch, "expired").fails_with(&never_seen);
    run(watch, " ").fails_with(&["--header", "SID is unset or empty"]);

    assert!(!everything_in(&site.folder()).contains("hush"));
    assert!(
        provider
            .requests()
            .iter()
            .all(|request| request.header("x-preview").is_none())
    );
}

#[test]
fn another_hosts_sign_in_exits_2_until_a_header_gets_past_it() {
    a_header_gets_past_it("http");
}

#[test]
#[ignore = "needs Chromium; run by .ci/run"]
fn so_it_does_in_the_browser() {
    a_header_gets_past_it("browser");
    no_wall_passes("browser");
}

fn html(status: u16, body: &str) -> Reply {
    reply(status, body).with("Content-Type", "text/html")
}

fn teas() -> Reply {
    html(200, "<h1>Teas</h1><p>Green tea from the high hills")
}

fn no_wall_passes(mode: &'static str) {
    type Wall = fn(&Request) -> Reply;
    // With the advice, and the exit code where the baseline saw the page.
    let walls: [(Wall, &str, i32); 8] = [
        (|_| html(401, "Teas"), "--expect-status 401", 1),
        (|_| reply(403, ""), "--expect-status 403", 1),
        (|_| reply(202, ""), "--expect-status 202", 2),
        (
            |_| html(403, "Teas").with("cf-mitigated", "challenge"),
            "bot challenge",
            2,
        ),
        (
            |_| html(200, "Teas").with("cf-mitigated", "challenge"),
            "bot challenge",
            2,
        ),
        (
            |_| html(429, "Teas").with("x-vercel-mitigated", "challenge"),
            "bot challenge",
            2,
        ),
        (
            |_| html(200, "<h1>Teas</h1><p>Please verify you are a human."),
            "bot challenge",
            2,
        ),
        (
            |request| match request.target.as_str() {
                "/" => reply(302, "").with("Location", "/login?next=/"),
                _ => html(200, "<h1>Teas</h1><input type=password>"),
            },
            "sign-in page",
            1,
        ),
    ];
    let site = Watched::new(mode, move |_, request| {
        let chosen = request
            .header("x-wall")
            .and_then(|at| at.parse::<usize>().ok());
        chosen.map_or_else(teas, |at| walls[at].0(request))
    });
    for (at, (_, advice, _)) in walls.iter().enumerate() {
        for flags in ["--baseline", "--duration 0 --expect teas"] {
            site.run(&format!("{flags} --header X-Wall:{at}"))
                .fails_with(&["never seen", "--header", advice]);
        }
    }
    assert!(files_ending(&site.folder(), "baseline.json").is_empty());
    let site = site.with_baseline();
    for (at, (_, _, code)) in walls.iter().enumerate() {
        let run = site.watch(
            1,
            &format!("--immediate --fail-on broken --header X-Wall:{at}"),
        );
        assert_eq!(run.exits(*code).json()["status"], "BROKEN");
    }
}

#[test]
fn a_page_that_was_never_seen_gets_no_baseline_and_never_passes() {
    no_wall_passes("http");
}

#[test]
fn a_wall_is_watched_only_when_its_status_is_expected() {
    for status in [401, 403, 202] {
        let site = Watched::new("http", move |_, request| match request.header("x-key") {
            Some(_) => teas(),
            None => reply(status, ""),
        });
        let meant = format!("--expect-status {status}");
        site.run(&format!("--baseline {meant}")).exits(0);
        site.slow_the_baseline();
        assert_eq!(site.watch(2, &meant).exits(0).json()["score"], 100);
        site.watch(2, &format!("{meant} --header X-Key:open"))
            .exits(1);
        // Without the flag, it is a baseline of a wall, such as earlier releases saved.
        site.watch(2, "").fails_with(&["never seen", &meant]);
        let past = site.watch(2, "--header X-Key:open").exits(0);
        assert!(past.stderr.contains("baseline is itself failing"));
    }
    let site = Watched::new(
        "http",
        |cycle, _| if cycle == 0 { teas() } else { reply(401, "") },
    );
    let site = site.with_baseline();
    site.watch(2, "--expect-status 200,401").exits(1);
    site.watch(2, "--expect-status 500")
        .fails_with(&["2xx or 4xx"]);
}

#[test]
fn an_older_baseline_of_a_challenge_does_not_vouch_for_it() {
    let site = Watched::new("http", |_, _| html(200, "<h1>Are you a robot?</h1>"));
    let meant = ["--baseline", "--expect", "Are you a robot?"];
    Run::of(site.command("").args(meant)).exits(0);
    site.edit_baseline(|baseline| baseline["shown"]["structure"] = json!(null));
    site.watch(2, "").fails_with(&["bot challenge"]);
}
