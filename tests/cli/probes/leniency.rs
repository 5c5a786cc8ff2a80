//! What curl and browsers accept is a response.

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, KeyPair};
use serde_json::json;

use super::authority::serve;
use super::server::{Server, reply};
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
        servers.push(serve(&certificate, &key));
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
