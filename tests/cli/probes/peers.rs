//! Agreement with other people's tools and files.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::authority::Authority;
use super::init::init;
use super::prober::compressed;
use super::server::{Port, Reply, Request, Server, reply};
use super::{column, git, run_config, wait_until};
use crate::support::{Run, Sandbox, bare};

#[test]
#[ignore = "needs actionlint; run by .ci/run"]
fn every_kind_of_workflow_passes_actionlint() {
    let checksum = "0".repeat(64);
    for flags in [
        "",
        "--source https://host.test/c.git --rev v0.1.0",
        &format!("--source https://host.test/c --sha256 {checksum}"),
    ] {
        let sandbox = Sandbox::new();
        assert!(git(&sandbox.path(""), "init"));
        sandbox.write("synthetics.yaml", "schedule: 5/15 8-18 * * MON-FRI\nprobes:\n- url: ${SITE}/${GITHUB_SHA}?t=${GITHUB_TOKEN}");
        init(&sandbox, flags).exits(0);
        sandbox
            .run(
                ["crowd", ".", "--init"]
                    .into_iter()
                    .chain(flags.split_whitespace()),
            )
            .exits(0);
        Run::of(Command::new("actionlint").current_dir(sandbox.path(""))).exits(0);
    }
}

#[test]
#[ignore = "needs the arm-synthetics description in ARM_SYNTHETICS; run by .ci/run"]
fn the_example_config_of_arm_synthetics_runs_with_only_its_host_changed() {
    let description = std::fs::read_to_string(std::env::var("ARM_SYNTHETICS").unwrap()).unwrap();
    let example = description
        .split("```yaml\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let title = example.split('\'').nth(1).unwrap().to_owned();
    let server = Server::start(move |request| {
        reply(
            200,
            if request.target == "/" {
                &title
            } else {
                r#"{"ok":true}"#
            },
        )
    });
    let config = regex::Regex::new("https?://[^/]+")
        .unwrap()
        .replace_all(example, server.url(""));
    let run = run_config(&Sandbox::new(), &config, &[]).exits(0);
    assert_eq!(
        column(&run.json()["probes"], "probe"),
        json!(["site-home", "api-chat-health"])
    );
}

fn site(request: &Request) -> Reply {
    match &request.target[1..] {
        "moved" => reply(301, "").with("Location", "/200"),
        "moved-badly" => reply(302, "").with("Location", "/404"),
        "loop" => reply(302, "").with("Location", "/loop"),
        "cookie" if request.header("cookie").is_none() => reply(302, "")
            .with("Set-Cookie", "a=b")
            .with("Location", "/cookie"),
        "gzip" => reply(200, compressed("gzip", b"all well")).with("Content-Encoding", "gzip"),
        "bad-gzip" => reply(200, "all well").with("Content-Encoding", "gzip"),
        "hang" => Reply::Hang,
        "drip" => Reply::Drip,
        "closed" => Reply::Raw(""),
        "cut" => Reply::Raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nall well"),
        "private" if request.header("x-key") != Some("k") || request.body != "b" => reply(403, ""),
        other => reply(
            other.parse().unwrap_or(200),
            if other == "204" { "" } else { "all well" },
        ),
    }
}

struct Stopped(Child);

impl Drop for Stopped {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
#[ignore = "needs blackbox_exporter; run by .ci/run"]
fn pass_and_fail_agree_with_blackbox_exporter() {
    let (sandbox, server, authority, closed) = (
        Sandbox::new(),
        Server::start(site),
        Authority::new(),
        Port::reserve(),
    );
    let ca = sandbox.write("ca.pem", authority.0.pem());
    // Each check, in our words and in the exporter's.
    let checks = [
        (json!({}), json!({})),
        (
            json!({"expect_status": 200}),
            json!({"valid_status_codes": [200]}),
        ),
        (
            json!({"expect_status": [204, 404]}),
            json!({"valid_status_codes": [204, 404]}),
        ),
        (
            json!({"expect_status": 301}),
            json!({"valid_status_codes": [301], "no_follow_redirects": true}),
        ),
        (
            json!({"expect_regex": "(?i)^ALL w.l+$"}),
            json!({"fail_if_body_not_matches_regexp": ["(?i)^ALL w.l+$"]}),
        ),
        (
            json!({"expect_regex": "unwell"}),
            json!({"fail_if_body_not_matches_regexp": ["unwell"]}),
        ),
        (
            json!({"method": "POST", "headers": {"X-Key": "k"}, "body": "b"}),
            json!({"method": "POST", "headers": {"X-Key": "k"}, "body": "b"}),
        ),
    ];
    let paths = "200 204 401 404 500 503 moved moved-badly loop cookie gzip bad-gzip hang drip closed cut private";
    let mut urls: Vec<_> = paths
        .split(' ')
        .map(|path| server.url(&format!("/{path}")))
        .collect();
    urls.push(closed.url());
    urls.extend(
        [
            ("127.0.0.1", 2100),
            ("127.0.0.1", 2020),
            ("other.test", 2100),
        ]
        .map(|(name, year)| authority.serve(name, year).url("/")),
    );
    urls.push(Authority::new().serve("127.0.0.1", 2100).url("/"));

    let (mut probes, mut modules) = (Vec::new(), json!({}));
    for (ours, theirs) in &checks {
        for url in &urls {
            let (mut ours, mut theirs) = (ours.clone(), theirs.clone());
            (ours["url"], ours["timeout_seconds"]) = (json!(url), json!(4));
            (theirs["tls_config"], theirs["preferred_ip_protocol"]) =
                (json!({"ca_file": ca}), json!("ip4"));
            // The exporter decompresses only when told to.
            if url.ends_with("gzip") {
                theirs["compression"] = json!("gzip");
            }
            modules[format!("m{}", probes.len())] =
                json!({"prober": "http", "timeout": "4s", "http": theirs});
            probes.push(ours);
        }
    }
    let config = json!({"ca_cert": "ca.pem", "probes": probes}).to_string();
    let ours = column(
        &run_config(&sandbox, &config, &[]).exits(1).json()["probes"],
        "ok",
    );

    let address = Port::reserve()
        .url()
        .replace("http://", "")
        .replace('/', "");
    let mut exporter = bare("prometheus-blackbox-exporter");
    exporter.stderr(Stdio::null());
    exporter
        .arg("--config.file")
        .arg(sandbox.write("blackbox.yml", json!({"modules": modules}).to_string()));
    let _exporter = Stopped(
        exporter
            .args(["--web.listen-address", &address])
            .spawn()
            .unwrap(),
    );
    wait_until(|| TcpStream::connect(&address).is_ok());
    let passes = |number: usize, probe: &Value| {
        let (mut stream, mut metrics) = (TcpStream::connect(&address).unwrap(), String::new());
        write!(
            stream,
            "GET /probe?module=m{number}&target={} HTTP/1.0\r\n\r\n",
            probe["url"].as_str().unwrap()
        )
        .unwrap();
        stream.read_to_string(&mut metrics).unwrap();
        metrics
            .split_once("\nprobe_success ")
            .unwrap()
            .1
            .starts_with('1')
    };
    let theirs: Vec<bool> = std::thread::scope(|scope| {
        let asked: Vec<_> = probes
            .iter()
            .enumerate()
            .map(|(number, probe)| scope.spawn(move || passes(number, probe)))
            .collect();
        asked
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    let differing: Vec<_> = (0..probes.len())
        .filter(|&at| ours[at] != theirs[at])
        .map(|at| format!("{} {}", ours[at], probes[at]))
        .collect();
    assert_eq!(differing, Vec::<String>::new());
    let passing = theirs.iter().filter(|&&passed| passed).count();
    println!("{} cases agree, {passing} of them passing", probes.len());
    assert!(passing > 20);
}
