//! `coalmine synthetics init`.

use serde_json::Value;

use super::git;
use super::server::{Server, reply};
use crate::support::{Run, Sandbox};

pub const WORKFLOW: &str = ".github/workflows/arm-synthetics.yml";

pub fn init(sandbox: &Sandbox, flags: &str) -> Run {
    sandbox.run(
        ["synthetics", "init"]
            .into_iter()
            .chain(flags.split_whitespace()),
    )
}

#[test]
fn a_new_arm_runs_and_leaves_git_only_its_three_files() {
    let (sandbox, server) = (Sandbox::new(), Server::start(|_| reply(200, "")));
    assert!(git(&sandbox.path(""), "init"));
    sandbox.write(".gitignore", "target");
    init(
        &sandbox,
        &format!(
            "--arm yes --url {} --source https://host.test/coalmine --rev 1e10",
            server.url("/#a")
        ),
    )
    .exits(0);
    assert_eq!(
        sandbox.run(["synthetics", "run", "--json"]).exits(0).json()["probes"][0]["arm"],
        "yes"
    );
    assert_eq!(
        sandbox.read(".gitignore"),
        "target\n.dev/synthetics/\nsynthetics-state/\n"
    );
    assert!(git(&sandbox.path(""), "check-ignore .dev/synthetics"));
    assert!(git(
        &sandbox.path(""),
        "check-ignore home/.claude/synthetics-state"
    ));

    let workflow: Value = serde_saphyr::from_str(&sandbox.read(WORKFLOW)).unwrap();
    assert_eq!(workflow["on"]["schedule"][0]["cron"], "0 */6 * * *");
    assert_eq!(
        workflow["permissions"],
        serde_json::json!({"contents": "read", "issues": "write"})
    );
    assert_eq!(workflow["env"]["COALMINE_PIN"], "1e10");
}

#[test]
fn a_second_init_changes_only_the_cron_unless_forced() {
    let (sandbox, server) = (Sandbox::new(), Server::start(|_| reply(200, "")));
    assert!(
        init(&sandbox, "")
            .exits(0)
            .stderr
            .contains("COALMINE_SOURCE")
    );
    let edited = sandbox.read(WORKFLOW) + "# mine\n";
    sandbox.write(WORKFLOW, &edited);
    let config = format!(
        "schedule: '*/30 * * * *'\nprobes:\n- url: {}\n",
        server.url("/${PAGE}")
    );
    sandbox.write("synthetics.yaml", &config);
    let run = || {
        Run::of(
            sandbox
                .command()
                .env("PAGE", "p")
                .args(["synthetics", "run"]),
        )
        .exits(0)
        .stderr
    };
    assert!(run().contains("does not run on the schedule"));

    assert!(
        init(&sandbox, "")
            .exits(0)
            .stderr
            .contains("does not pass PAGE")
    );
    assert_eq!(
        sandbox.read(WORKFLOW),
        edited.replace("0 */6 * * *", "*/30 * * * *")
    );
    assert_eq!(run(), "");
    init(&sandbox, "--force --arm other").fails_with(&["never overwritten"]);

    init(&sandbox, "--force").exits(0);
    let replaced = sandbox.read(WORKFLOW);
    assert!(replaced.contains("PAGE: ${{ secrets.PAGE }}") && !replaced.contains("# mine"));
    assert_eq!(sandbox.read("synthetics.yaml"), config);
    assert_eq!(sandbox.read(".gitignore").lines().count(), 2);
}

#[test]
fn bad_flags_write_nothing() {
    let sandbox = Sandbox::new();
    for (flags, words) in [
        ("--source https://host.test/c", "--rev"),
        ("--rev v1", "--source"),
        ("--source https://host.test/c --rev main", "commit or a tag"),
        ("--source https://me:pw@host.test/c --rev v1", "credentials"),
        ("--source https://host.test/c --sha256 abc", "64 hex"),
        ("--url host.test", "http://"),
        ("--schedule hourly", "five fields"),
    ] {
        init(&sandbox, flags).fails_with(&[words]);
    }
    sandbox
        .run(["synthetics", "init", "--schedule", "* * * * *"])
        .fails_with(&["5 minutes"]);
    assert_eq!(super::everything_in(&sandbox.path("")), "");
}

#[test]
#[cfg(target_os = "linux")]
fn the_workflow_installs_what_a_release_packs_or_a_bare_program() {
    let sandbox = Sandbox::new();
    let step = |workflow: &str, job: &str, name: &str| {
        let workflow: Value = serde_saphyr::from_str(workflow).unwrap();
        let mut steps = workflow["jobs"][job]["steps"].as_array().unwrap().iter();
        let script = steps.find(|step| step["name"] == name).unwrap()["run"].as_str();
        let mut shell = crate::support::bare("bash");
        shell
            .current_dir(sandbox.path(""))
            .args(["-ec", script.unwrap()]);
        shell
    };
    for name in ["README.md", "LICENSE", "coalmine"] {
        sandbox.write(name, format!("#!/bin/sh\necho {name} ran"));
    }
    let release = std::fs::read_to_string(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/.github/workflows/release.yml"
    ));
    let names = [
        ("NAME", "coalmine-v1-x86_64-unknown-linux-gnu"),
        ("BINARY", "coalmine"),
    ];
    Run::of(step(&release.unwrap(), "build", "Pack").envs(names)).exits(0);

    for file in [&format!("{}.tar.gz", names[0].1), "coalmine"] {
        let bytes = std::fs::read(sandbox.path(file)).unwrap();
        let digest = ring::digest::digest(&ring::digest::SHA256, &bytes);
        let right: String = digest
            .as_ref()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let server = Server::start(move |_| reply(200, bytes.clone()));
        let url = server.url("/download");
        init(
            &sandbox,
            &format!("--force --source {url} --sha256 {right}"),
        )
        .exits(0);
        for (pin, code) in [("0".repeat(64), 1), (right, 0)] {
            let mut install = step(&sandbox.read(WORKFLOW), "probe", "Download coalmine");
            install.env("RUNNER_TEMP", sandbox.path("runner"));
            let run = Run::of(install.envs([("COALMINE_SOURCE", &url), ("COALMINE_PIN", &pin)]));
            assert_eq!(run.exits(code).stdout.contains("coalmine ran"), code == 0);
        }
    }
}
