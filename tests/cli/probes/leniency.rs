//! What curl and browsers accept is a response.

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, KeyPair};
use serde_json::json;

use super::authority::{Authority, serve};
use super::server::{Reply, Server, reply};
use super::{column, outcomes, probe, run_config};
use crate::support::Sandbox;

#[test]
fn an_odd_header_hides_no_status() {
    let server = Server::start(|request| {
        let answer = reply(500, "");
        match request.target.as_str() {
            "/control" => answer.with("Set-Cookie", "a=\u{1}b"),
            "/space" => answer.with("X-Odd ", "1"),
            "/folded" => answer.with("X-Odd", "1,\r\n\t2"),
            _ => (0..500).fold(answer, |answer, at| answer.with(&format!("X-{at}"), "1")),
        }
    });
    let paths = ["/control", "/space", "/folded", "/many"];
    let records = probe(
        paths
            .map(|path| json!({"url": server.url(path)}))
            .into_iter()
            .collect(),
    );
    assert_eq!(column(&records, "http_status"), json!([500, 500, 500, 500]));
}

#[test]
fn a_self_signed_authority_may_serve_under_its_own_name_and_dates() {
    let sandbox = Sandbox::new();
    let (mut given, mut servers) = (String::new(), Vec::new());
    for (names, common_name, year, is_given) in [
        (vec!["127.0.0.1"], "any", 2100, true),
        (vec![], "127.0.0.1", 2100, true),
        (vec!["other.test"], "127.0.0.1", 2100, true),
        (vec![], "other.test", 2100, true),
        (vec!["127.0.0.1"], "any", 2001, true),
        (vec!["127.0.0.1"], "any", 2100, false),
    ] {
        let mut params =
            CertificateParams::new(Vec::from_iter(names.into_iter().map(String::from))).unwrap();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
            .distinguished_name
            .push(DnType::CommonName, common_name);
        params.not_after = rcgen::date_time_ymd(year, 1, 1);
        let key = KeyPair::generate().unwrap();
        let certificate = params.self_signed(&key).unwrap();
        if is_given {
            given += &certificate.pem();
        }
        servers.push(serve(&certificate, &key, |_| reply(200, "")));
    }
    sandbox.write("own.pem", given);
    let probes = Vec::from_iter(servers.iter().map(|server| json!({"url": server.url("/")})));
    let run = run_config(
        &sandbox,
        &json!({"ca_cert": "own.pem", "probes": probes}).to_string(),
        &[],
    );
    assert_eq!(
        outcomes(&run.json()["probes"]),
        ["ok", "ok", "tls", "tls", "tls", "tls"]
    );
}

#[test]
fn tls_may_close_without_a_goodbye_once_the_answer_is_whole() {
    let authority = Authority::new();
    let server = authority.serve_with("127.0.0.1", 2100, |request| {
        Reply::Raw(match request.target.as_str() {
            "/until-closed" => "HTTP/1.0 200 OK\r\n\r\nwhole",
            "/counted" => "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwhole",
            "/short" => "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nwhole",
            "/chunked" => "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nwhole\r\n",
            _ => "HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n\x1f",
        })
    });
    let sandbox = Sandbox::new();
    sandbox.write("own.pem", authority.0.pem());
    let probes = [
        "/until-closed",
        "/counted",
        "/short",
        "/chunked",
        "/compressed",
    ]
    .map(|path| json!({"url": server.url(path)}));
    let config = json!({"ca_cert": "own.pem", "probes": probes}).to_string();
    let run = run_config(&sandbox, &config, &[]);
    assert_eq!(
        outcomes(&run.json()["probes"]),
        ["ok", "ok", "body", "body", "body"]
    );
}
