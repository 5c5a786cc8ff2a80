//! What the prober promises, seen through `coalmine synthetics run`.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use serde_json::{Value, json};

use super::authority::Authority;
use super::server::{Port, Reply, Server, reply};
use super::{column, everything_in, outcomes, probe, run_config};
use crate::support::Sandbox;

pub fn compressed(coding: &str, plain: &[u8]) -> Vec<u8> {
    let (mut packed, level) = (Vec::new(), Compression::fast());
    let mut encoder: Box<dyn Write> = match coding {
        "gzip" => Box::new(GzEncoder::new(&mut packed, level)),
        "deflate" => Box::new(ZlibEncoder::new(&mut packed, level)),
        _ => Box::new(brotli::CompressorWriter::new(&mut packed, 4096, 1, 22)),
    };
    encoder.write_all(plain).unwrap();
    drop(encoder);
    packed
}

fn each(server: &Server, paths: &[&str], keys: Value) -> Value {
    let entry = |path: &&str| {
        let mut entry = keys.clone();
        entry["url"] = server.url(path).into();
        entry
    };
    probe(paths.iter().map(entry).collect())
}

#[test]
fn one_deadline_covers_a_hang_a_dripping_body_and_a_chain_of_redirects() {
    let server = Server::start(|request| match request.target.as_str() {
        "/hang" => Reply::Hang,
        "/drip" => Reply::Drip,
        "/xxxxx" => reply(200, ""),
        path => reply(302, "")
            .with("Location", &format!("{path}x"))
            .after(400),
    });
    let found = each(
        &server,
        &["/hang", "/drip", "/"],
        json!({"timeout_seconds": 1}),
    );
    assert_eq!(outcomes(&found), ["timeout"; 3]);
    assert_eq!(column(&found, "response_ms"), json!([null, null, null]));
}

#[test]
fn time_runs_to_the_last_byte_on_a_fresh_connection() {
    let server = Server::start(|request| match request.target.as_str() {
        "/late" => Reply::LateBody(300),
        _ => reply(200, ""),
    });
    assert!(
        each(&server, &["/late"], json!({}))[0]["response_ms"]
            .as_f64()
            .unwrap()
            >= 300.0
    );
    Sandbox::new()
        .run(["canary", &server.url("/"), "--mode", "http", "--baseline"])
        .exits(0);
    let connections: Vec<_> = server
        .requests()
        .iter()
        .map(|request| request.connection)
        .collect();
    assert_eq!(connections, (0..22).collect::<Vec<_>>());
}

#[test]
fn compressed_bodies_are_decoded_even_of_errors() {
    let server = Server::start(|request| {
        let (body, coding) = match &request.target[1..] {
            "zstd" => (zstd::encode_all(&b"sorry"[..], 0).unwrap(), "zstd"),
            "identity" => (b"sorry".to_vec(), "identity"),
            "lie" => (b"sorry".to_vec(), "gzip"),
            "cut" => (compressed("gzip", b"sorry")[..18].to_vec(), "gzip"),
            coding => (compressed(coding, b"sorry"), coding),
        };
        reply(503, body).with("Content-Encoding", coding)
    });
    let paths = [
        "/gzip",
        "/deflate",
        "/br",
        "/zstd",
        "/identity",
        "/lie",
        "/cut",
    ];
    let found = each(
        &server,
        &paths,
        json!({"expect_status": 503, "expect_regex": "^sorry$"}),
    );
    assert_eq!(
        outcomes(&found),
        ["ok", "ok", "ok", "ok", "ok", "body", "body"]
    );
    assert_eq!(found[0]["body_bytes"], 5);
    assert_eq!(
        outcomes(&each(
            &server,
            &["/gzip"],
            json!({"method": "HEAD", "expect_status": 503})
        )),
        ["ok"]
    );
}

#[test]
fn the_character_set_comes_from_the_mark_then_the_header_then_the_meta_tag() {
    let server = Server::start(|request| match request.target.as_str() {
        "/mark" => {
            reply(200, b"\xff\xfec\0a\0f\0\xe9\0").with("Content-Type", "text/html; charset=latin1")
        }
        "/header" => reply(200, b"<meta charset=utf-8>caf\xe9")
            .with("Content-Type", "text/html; Charset=\"ISO-8859-1\""),
        "/meta" => reply(
            200,
            b"<META http-equiv=content-type content='text/html; charset=latin1'>caf\xe9",
        ),
        "/json" => {
            reply(200, "\"<meta charset=latin1>café\"").with("Content-Type", "application/json")
        }
        _ => reply(200, b"\xff caf\xc3\xa9").with("Content-Type", "text/html; charset=nonsense"),
    });
    let found = each(
        &server,
        &["/mark", "/header", "/meta", "/json", "/lossy"],
        json!({"expect_regex": "café"}),
    );
    assert_eq!(outcomes(&found), ["ok"; 5]);
}

#[test]
fn a_body_over_the_cap_fails_and_is_never_cut() {
    const CAP: usize = 16 << 20;
    let bomb = compressed("gzip", &vec![b'a'; CAP + 1]);
    let server = Server::start(move |request| match request.target.as_str() {
        "/at" => reply(200, vec![b'a'; CAP]),
        "/over" => reply(200, vec![b'a'; CAP + 1]),
        _ => reply(200, bomb.clone()).with("Content-Encoding", "gzip"),
    });
    let found = each(&server, &["/at", "/over", "/bomb"], json!({}));
    assert_eq!(found[0]["body_bytes"], CAP);
    let too_large = "the body is over the limit of 16 MiB";
    assert_eq!(
        column(&column(&found, "failure"), "message"),
        json!([null, too_large, too_large])
    );
}

#[test]
fn redirects_are_followed_to_a_limit_with_each_probes_own_cookies() {
    let server =
        Server::start(
            |request| match (request.target.as_str(), request.header("cookie")) {
                ("/login", None) => reply(302, "")
                    .with("Set-Cookie", "seen=1")
                    .with("Location", "inside"),
                ("/inside", Some("seen=1")) => reply(200, ""),
                ("/loop", _) => reply(301, "").with("Location", "/loop"),
                ("/odd", _) => reply(302, "").with("Location", "file:///etc/hosts"),
                _ => reply(403, ""),
            },
        );
    let found = each(&server, &["/login", "/loop", "/odd"], json!({}));
    assert_eq!(outcomes(&found), ["ok", "status", "status"]);
    assert_eq!(
        server
            .requests()
            .iter()
            .filter(|request| request.target == "/loop")
            .count(),
        11
    );
    let again = Sandbox::new().run([
        "canary",
        &server.url("/login"),
        "--mode",
        "http",
        "--baseline",
        "--json",
    ]);
    assert_eq!(again.json()["failed_samples"], 0);
    assert_eq!(again.json()["http_status"], 200);

    for (expected, outcome) in [
        (json!(302), "ok"),
        (json!([200, 302]), "ok"),
        (json!(301), "status"),
    ] {
        let found = each(&server, &["/login"], json!({"expect_status": expected}));
        assert_eq!(
            (outcomes(&found)[0], &found[0]["http_status"]),
            (outcome, &json!(302))
        );
    }
}

#[test]
fn a_redirect_keeps_or_drops_the_method_as_browsers_do() {
    let server = Server::start(|request| match request.target[1..].parse() {
        Ok(status) => reply(status, "").with("Location", "/echo"),
        Err(_) => reply(200, format!("{} {}", request.method, request.body)),
    });
    let post = |paths, echo| {
        each(
            &server,
            paths,
            json!({"method": "post", "body": "hi", "expect_regex": echo}),
        )
    };
    assert_eq!(
        outcomes(&post(&["/301", "/302", "/303"], "^GET $")),
        ["ok"; 3]
    );
    assert_eq!(outcomes(&post(&["/307", "/308"], "^POST hi$")), ["ok"; 2]);
}

#[test]
fn no_configured_header_crosses_to_another_origin() {
    let elsewhere = Server::start(|_| reply(200, ""));
    let away = elsewhere.url("/");
    let home = Server::start(move |request| {
        reply(302, "").with(
            "Location",
            if request.target == "/" {
                "/next"
            } else {
                &away
            },
        )
    });
    let url = format!("http://me:pw@{}/", home.address);
    assert_eq!(
        outcomes(&probe(
            json!([{"url": url, "headers": {"X-Tenant": "7", "Cookie": "a=b"}}])
        )),
        ["ok"]
    );
    let seen = |server: &Server| {
        let last = server.requests().pop().unwrap();
        ["x-tenant", "cookie", "authorization"].map(|name| last.header(name).is_some())
    };
    assert_eq!((seen(&home), seen(&elsewhere)), ([true; 3], [false; 3]));
}

#[test]
fn certificates_are_verified_against_a_private_authority_and_their_expiry_recorded() {
    let (authority, sandbox) = (Authority::new(), Sandbox::new());
    sandbox.write("ca.pem", authority.0.pem());
    let (good, plain) = (
        authority.serve("127.0.0.1", 2100),
        Server::start(|_| reply(200, "")),
    );
    let probes = json!([
        {"url": good.url("/"), "expect_cert_days": 14},
        {"url": good.url("/"), "expect_cert_days": 40_000},
        {"url": authority.serve("127.0.0.1", 2020).url("/")},
        {"url": authority.serve("other.test", 2100).url("/")},
        {"url": Authority::new().serve("127.0.0.1", 2100).url("/")},
        {"url": plain.url("/"), "expect_cert_days": 14},
    ]);
    let config = json!({"ca_cert": "ca.pem", "probes": probes}).to_string();
    let found = &run_config(&sandbox, &config, &[]).exits(1).json()["probes"];
    assert_eq!(outcomes(found), ["ok", "tls", "tls", "tls", "tls", "tls"]);
    assert_eq!(found[0]["certificate_expires"], "2100-01-01T00:00:00Z");

    let canary = sandbox.run([
        "canary",
        &good.url("/"),
        "--ca-cert",
        "ca.pem",
        "--baseline",
        "--json",
    ]);
    assert_eq!(
        canary.exits(0).json()["certificate_expires"],
        "2100-01-01T00:00:00Z"
    );
    sandbox.write("ca.pem", "not a certificate");
    run_config(&sandbox, &config, &[]).fails_with(&["ca.pem", "PEM"]);
}

#[test]
fn proxy_variables_and_no_proxy_are_honoured() {
    let (site, proxy) = (
        Server::start(|_| reply(200, "")),
        Server::start(|_| reply(203, "")),
    );
    let config = format!("probes: [{{url: '{}'}}]", site.url("/"));
    let status = |environment: &[_]| {
        run_config(&Sandbox::new(), &config, environment).json()["probes"][0]["http_status"].clone()
    };
    let through = proxy.url("");
    assert_eq!(status(&[("http_proxy", &through)]), 203);
    assert_eq!(
        status(&[("HTTP_PROXY", &through), ("NO_PROXY", "127.0.0.1")]),
        200
    );
    assert_eq!(proxy.requests()[0].target, site.url("/"));
}

#[test]
fn a_failure_has_a_kind_and_what_is_missing_is_null() {
    let server = Server::start(|request| match request.target.as_str() {
        "/closed" => Reply::Raw(""),
        "/cut" => Reply::Raw("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"),
        _ => reply(500, ""),
    });
    let closed = Port::reserve();
    // A label this long is refused by the resolver itself, so no query leaves the machine.
    let unresolvable = format!("http://{}.invalid/", "a".repeat(70));
    let urls = [
        unresolvable,
        closed.url(),
        server.url("/closed"),
        server.url("/cut"),
        server.url("/"),
    ];
    let found = probe(urls.iter().map(|url| json!({"url": url})).collect());
    assert_eq!(
        outcomes(&found),
        ["dns", "refused", "connection", "body", "status"]
    );
    assert_eq!(
        column(&found, "http_status"),
        json!([null, null, null, 200, 500])
    );
    assert_eq!(
        column(&found, "body_bytes"),
        json!([null, null, null, null, 0])
    );
}

#[test]
fn secrets_are_sent_but_appear_in_no_output_or_record() {
    let server = Server::start(|request| {
        let headers = ["authorization", "x-api-key", "x-team"].map(|name| request.header(name));
        reply(
            200,
            json!({"echo": [request.target, request.body, headers]}).to_string(),
        )
    });
    let config = format!(
        "probes:
  - url: http://me:hush-1@{}/?q=${{QUERY}}&token=hush-2
    method: POST
    headers: {{X-Api-Key: hush-3, X-Team: '${{TEAM}}'}}
    body: 'pin=${{PIN}}'
    expect_json_path: echo
    expect_json_value: 1",
        server.address
    );
    let sandbox = Sandbox::new();
    let run = run_config(
        &sandbox,
        &config,
        &[("QUERY", "hush 4"), ("TEAM", "hush\"5"), ("PIN", "hush-6")],
    )
    .exits(1);
    let sent = &server.requests()[0];
    assert_eq!(
        (sent.target.as_str(), sent.body.as_str()),
        ("/?q=hush%204&token=hush-2", "pin=hush-6")
    );
    let all = run.stdout + &run.stderr + &everything_in(&sandbox.path(".dev"));
    assert!(all.contains("pin=[redacted]"), "{all}");
    assert!(
        !all.contains("hush") && !all.contains("bWU6aHVzaC0x"),
        "{all}"
    );
}

#[test]
fn a_right_answer_can_be_too_slow() {
    let server = Server::start(|_| reply(200, "").after(60));
    let limited = |limit: Value| json!({"url": server.url("/"), "expect_max_ms": limit});
    let records = probe(json!([limited(json!(50)), limited(json!("10m"))]));
    assert_eq!(outcomes(&records), ["slow", "ok"]);
}
