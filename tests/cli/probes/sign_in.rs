//! A page behind another host's sign-in, and `--header`.

use super::server::{Server, reply};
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
}
