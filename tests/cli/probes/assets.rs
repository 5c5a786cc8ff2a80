//! What a page is served as, and its scripts and stylesheets, in both modes.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;

use super::server::{Reply, Server, reply};
use super::watching::{Watched, alerts};
use super::{column, records};

fn typed(content_type: &str, body: &str) -> Reply {
    reply(200, body).with("Content-Type", content_type)
}

fn each_fault_breaks_the_page(mode: &'static str) {
    let site = Watched::new(mode, |cycle, request| {
        let page = "<!doctype html><link rel=stylesheet href=a.css><h1>Fine teas</h1>\
            <script src=/a.js></script><script src=/long-gone.js></script>";
        match (cycle, request.target.as_str()) {
            (5, "/") => typed("text/plain", page),
            (6, "/a.css") | (7, "/new.css") => typed("text/css", ""),
            (7, "/") => typed(
                "Text/HTML; charset=utf-8",
                &format!("{page}<link rel=stylesheet href=new.css>"),
            ),
            (1, "/a.js") | (2, "/a.css") | (_, "/long-gone.js") => reply(404, ""),
            (3, "/a.js") | (_, "/") => typed("text/html", page),
            (4, "/a.css") => typed("text/plain", "h1 { color: teal }"),
            (_, "/a.css") => typed("text/css", "h1 { color: teal }"),
            _ => typed("application/javascript", "let ready = true"),
        }
    })
    .with_baseline();
    let report = site.watch(7, "").exits(0).json();
    let mut expected = vec!["BROKEN"; 6];
    expected.push("HEALTHY");
    assert_eq!(column(&report["cycles"], "status"), json!(expected));
    let why = records(&site.folder()).into_iter().take(6);
    let why = why.map(|record| record["failure"]["message"].as_str().unwrap().to_owned());
    for (message, ending) in why.zip([
        "/a.js (HTTP 404)",
        "/a.css (HTTP 404)",
        "/a.js (answered with text/html)",
        "/a.css (answered with text/plain)",
        "it is served as text/plain, was text/html",
        "/a.css (it is empty)",
    ]) {
        assert!(message.ends_with(ending), "{message}");
    }
}

#[test]
fn a_broken_asset_or_another_content_type_breaks_the_page() {
    each_fault_breaks_the_page("http");
}

#[test]
#[ignore = "needs Chromium; run by .ci/run"]
fn so_it_does_in_the_browser() {
    each_fault_breaks_the_page("browser");
}

#[test]
fn assets_are_fetched_once_a_cycle_and_from_no_other_origin() {
    let other = Server::start(|_| reply(404, ""));
    let elsewhere = other.url("/cdn.js");
    let site = Watched::new("http", move |cycle, request| match request.target.as_str() {
        "/" => typed(
            "text/html",
            &format!(
                "<base href=/static/><h1>Teas</h1><script src=a.js></script><script src=a.js></script>\
                 <script src={elsewhere}></script><script src=moved.js></script>\
                 <script type=text/plain src=consent.js></script><template><script src=later.js></script></template>"
            ),
        ).with("Set-Cookie", "visit=1"),
        _ if request.header("cookie").is_none() => reply(403, ""),
        "/static/moved.js" => reply(302, "").with("Location", &elsewhere),
        "/static/a.js" if cycle == 0 => reply(200, "let ready"),
        _ => reply(404, ""),
    })
    .with_baseline();
    let report = site.watch(2, "--fail-on broken").exits(1).json();
    assert_eq!(alerts(&report)[0], json!(["failed_request", 2, null]));
    let mut asked = Vec::from_iter(
        site.server
            .requests()
            .into_iter()
            .map(|request| request.target),
    );
    asked.retain(|target| target != "/");
    asked.sort();
    assert_eq!(
        asked,
        [["/static/a.js"; 3], ["/static/moved.js"; 3]].concat()
    );
    assert!(other.requests().is_empty());
}

#[test]
fn every_watch_of_an_empty_shell_says_how_little_it_checked() {
    for (script, checked) in [
        (
            "<script>render()</script>",
            "Nothing in it could be checked",
        ),
        (
            "<script src=/a.js></script>",
            "Only its scripts and stylesheets were checked",
        ),
    ] {
        let site = Watched::new("http", move |_, request| match request.target.as_str() {
            "/" => typed(
                "text/html",
                &format!("<nav>Home</nav><div id=root></div>{script}"),
            ),
            _ => reply(200, "render()"),
        });
        let report = site.with_baseline().watch(2, "").exits(0).json();
        let [warning] = &report["warnings"].as_array().unwrap()[..] else {
            panic!("{}", report["warnings"]);
        };
        assert!(warning.as_str().unwrap().contains(checked), "{warning}");
    }
}

#[test]
fn a_dropped_request_for_an_asset_is_tried_again() {
    let is_dropped = AtomicBool::new(true);
    let site = Watched::new("http", move |cycle, request| {
        match request.target.as_str() {
            "/" => typed("text/html", "<h1>Teas</h1><script src=/a.js></script>"),
            _ if cycle > 0 && is_dropped.fetch_not(SeqCst) => reply(503, ""),
            _ => reply(200, "let ready"),
        }
    });
    let report = site.with_baseline().watch(2, "").exits(0).json();
    assert_eq!(column(&report["cycles"], "score"), json!([100, 100]));
}
