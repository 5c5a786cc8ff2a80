//! The Chromium process, and the DevTools protocol over its pipe.
//!
//! Chromium exits when the pipe closes, so it does not outlive even a coalmine that was killed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use crate::logs::jsonl;

const NAMES: [&str; 5] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    // From here on: no traffic but the page's own.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--disable-breakpad",
    // Updates and account checks have no switch that stops them, so they get nowhere to go.
    // Port 1 is one that Chromium refuses to connect to.
    "--component-updater=url-source=data:,",
    "--gaia-url=http://localhost:1/",
    "--disable-features=Translate,OptimizationHints,MediaRouter,NetworkTimeServiceQuerying,AutofillServerCommunication",
];

/// Chromium reads commands on descriptor 3 and answers on 4. The shell moves our pipes there.
const LAUNCHER: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

/// Generous, since a first start on a busy build machine is slow.
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Chromium {
    process: Child,
    commands: ChildStdin,
    messages: BufReader<ChildStdout>,
    /// Kept here so that a read cut off by a deadline loses nothing.
    partial: Vec<u8>,
    last_id: u64,
    /// The id of the tab that commands go to. While it is null, they go to the browser.
    pub session: Value,
    profile: TempDir,
}

impl Chromium {
    /// Starts `program`, or else the first Chromium or Chrome on the machine that will start.
    /// One that is installed may not: Ubuntu allows a sandbox to Chrome and not to Chromium.
    pub async fn launch(program: Option<&Path>) -> Result<Self> {
        ensure!(cfg!(unix), "browser mode needs Linux or macOS");
        let mut reasons = Vec::new();
        for program in locate(program)? {
            match Self::start(&program).await {
                Ok(chromium) => return Ok(chromium),
                Err(reason) => reasons.push(format!("{reason:#}")),
            }
        }
        bail!("{}", reasons.join("; "))
    }

    async fn start(program: &Path) -> Result<Self> {
        let profile = tempfile::Builder::new()
            .prefix("coalmine-chromium-")
            .tempdir()?;
        let log = profile.path().join("stderr.log");
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", LAUNCHER])
            .arg(program)
            .args(FLAGS)
            .arg(format!("--user-data-dir={}", profile.path().display()))
            // Otherwise it writes in the folder of the user's own browser.
            .env("BREAKPAD_DUMP_LOCATION", profile.path().join("crashes"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(&log)?)
            .kill_on_drop(true);
        #[cfg(unix)]
        {
            // Ctrl-C must reach only us, or the dying browser would look like a failing site.
            command.process_group(0);
            // Chromium will not start as root with its sandbox on. The new folder's owner is us.
            if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata()?) == 0 {
                command.arg("--no-sandbox");
            }
        }
        let mut process = command
            .spawn()
            .context("cannot run /bin/sh to start Chromium")?;
        let mut chromium = Self {
            commands: process.stdin.take().context("no pipe to Chromium")?,
            messages: BufReader::new(process.stdout.take().context("no pipe from Chromium")?),
            process,
            partial: Vec::new(),
            last_id: 0,
            session: Value::Null,
            profile,
        };
        if chromium
            .call("Browser.getVersion", json!({}))
            .await
            .is_err()
        {
            let log = fs::read_to_string(log).unwrap_or_default();
            let fatal = log.lines().find(|line| line.contains("FATAL"));
            let said = fatal.or(log.lines().last()).unwrap_or("it gave no reason");
            bail!("{} did not start: {said}", program.display());
        }
        Ok(chromium)
    }

    /// Returns the id that the reply will carry.
    pub async fn send(&mut self, method: &str, params: Value) -> Result<u64> {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": params });
        if !self.session.is_null() {
            command["sessionId"] = self.session.clone();
        }
        let framed = format!("{command}\0");
        let written = self.commands.write_all(framed.as_bytes()).await;
        written.context("Chromium has exited")?;
        Ok(self.last_id)
    }

    /// The next reply or event.
    pub async fn receive(&mut self) -> Result<Value> {
        self.messages.read_until(0, &mut self.partial).await?;
        let mut bytes = std::mem::take(&mut self.partial);
        ensure!(bytes.pop() == Some(0), "Chromium has exited");
        // Pages can log half of a surrogate pair, which JSON parsers refuse.
        Ok(serde_json::from_slice(&jsonl::repair_text(&bytes)).unwrap_or_default())
    }

    /// Waits for the command's result. Events that arrive meanwhile are dropped.
    pub async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.send(method, params).await?;
        let reply = async {
            loop {
                let message = self.receive().await?;
                if message["id"] == id {
                    return anyhow::Ok(message);
                }
            }
        };
        let mut reply = timeout(REPLY_TIMEOUT, reply)
            .await
            .with_context(|| format!("Chromium did not answer {method}"))??;
        if let Some(problem) = reply["error"]["message"].as_str() {
            bail!("Chromium refused {method}: {problem}");
        }
        Ok(reply["result"].take())
    }

    /// Lets Chromium stop its helpers and finish writing, so that the profile can be removed.
    pub async fn close(mut self) {
        self.session = Value::Null;
        let polite = async {
            let _ = self.send("Browser.close", json!({})).await;
            while self.receive().await.is_ok() {}
            self.process.wait().await
        };
        if timeout(EXIT_TIMEOUT, polite).await.is_err() {
            let _ = self.process.kill().await;
        }
        let _ = self.profile.close();
    }
}

/// The programs to try. Several names are often links to one, which is listed once.
fn locate(program: Option<&Path>) -> Result<Vec<PathBuf>> {
    let path = env::var_os("PATH").unwrap_or_default();
    let names = match program {
        Some(program) if program.is_file() => return Ok(vec![std::path::absolute(program)?]),
        Some(program) => vec![program],
        None => NAMES.map(Path::new).into(),
    };
    let on_path = |name| env::split_paths(&path).map(move |folder| folder.join(name));
    let mut found = Vec::from_iter(names.into_iter().flat_map(on_path));
    let mut targets = HashSet::new();
    found.retain(|file| file.is_file() && targets.insert(file.canonicalize().ok()));
    match program {
        _ if !found.is_empty() => Ok(found),
        Some(program) => bail!(
            "there is no Chromium at {}; check --chromium",
            program.display()
        ),
        None => bail!("no Chromium was found on PATH; install it, or name it with --chromium"),
    }
}
