//! A site that changes from one canary cycle to the next, without depending on the clock.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::server::{Reply, Request, Server};
use super::{files_ending, records};
use crate::support::{Run, Sandbox};

pub struct Watched {
    pub sandbox: Sandbox,
    pub server: Server,
    pub url: String,
    mode: &'static str,
}

impl Watched {
    /// `site` is told which cycle is asking, going by the records so far. The baseline is cycle 0.
    pub fn new(
        mode: &'static str,
        site: impl Fn(usize, &Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let sandbox = Sandbox::new();
        let folder = sandbox.path(".dev/canary");
        let server = Server::start(move |request| {
            site(
                files_ending(&folder, ".jsonl").len() + records(&folder).len(),
                request,
            )
        });
        Self {
            sandbox,
            url: server.url("/"),
            server,
            mode,
        }
    }

    pub fn folder(&self) -> PathBuf {
        self.sandbox.path(".dev/canary")
    }

    pub fn command(&self, flags: &str) -> Command {
        let mut command = self.sandbox.command();
        command
            .args(["canary", &self.url, "--mode", self.mode])
            .args(flags.split_whitespace());
        command
    }

    pub fn run(&self, flags: &str) -> Run {
        Run::of(&mut self.command(flags))
    }

    /// Runs that many cycles back to back, as JSON.
    pub fn watch(&self, cycles: usize, flags: &str) -> Run {
        self.run(&format!(
            "--json --interval 1ms --duration {cycles}ms {flags}"
        ))
    }

    pub fn spawn(&self, flags: &str) -> Child {
        self.command(flags)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    }

    pub fn with_baseline(self) -> Self {
        self.run("--baseline").exits(0);
        self.slow_the_baseline();
        self
    }

    /// So that no busy machine can seem slower.
    pub fn slow_the_baseline(&self) {
        self.edit_baseline(|baseline| baseline["samples_ms"] = json!([60_000.0; 21].as_slice()));
    }

    pub fn edit_baseline(&self, edit: impl FnOnce(&mut Value)) {
        let mut baseline = serde_json::from_str(&self.newest("baseline.json")).unwrap();
        edit(&mut baseline);
        let path = files_ending(&self.folder(), "baseline.json").pop().unwrap();
        fs::write(path, baseline.to_string()).unwrap();
    }

    pub fn newest(&self, ending: &str) -> String {
        fs::read_to_string(files_ending(&self.folder(), ending).pop().unwrap()).unwrap()
    }
}

#[cfg(unix)]
pub fn press_ctrl_c(child: &Child) {
    let sent = Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status();
    assert!(sent.unwrap().success());
}

/// Each alert's kind, cycle, and the cycle in which it cleared.
pub fn alerts(report: &Value) -> Value {
    let alerts = report["alerts"].as_array().unwrap().iter();
    alerts
        .map(|alert| json!([alert["kind"], alert["cycle"], alert["cleared_cycle"]]))
        .collect()
}
