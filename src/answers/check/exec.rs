//! Hands each new alert, and its end, to the person's command, once.
//!
//! The shell that runs the command leaves a receipt, and holds a lock on its input while it lives.
//! So even when coalmine is killed in between, the next run knows whether the command got it.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use crate::answers::check::alert::Alert;
use crate::answers::check::state::{self, CheckState, Known};
use crate::base::files;
use crate::judge::change::State;

const TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Alert,
    Recovery,
    LeftBehind,
}

fn pending(alert: &Alert, known: &Known) -> Option<Event> {
    match alert.gist.state {
        _ if !known.is_alert_sent => Some(Event::Alert),
        _ if alert.is_accepted || known.is_recovery_sent => None,
        State::Standing => None,
        State::Recovered => Some(Event::Recovery),
        State::LeftBehind => Some(Event::LeftBehind),
    }
}

/// Sends what the watch at `key` has not sent of `alerts`, in order, and stops at the first failure.
pub fn deliver(
    folder: &Path,
    key: &str,
    alerts: &[(usize, &Alert)],
    command: &str,
    payload: impl Fn(Event, &Alert) -> Result<String>,
) -> Result<()> {
    let _one_sender = state::lock(folder, "exec.lock")?;
    loop {
        let state = CheckState::read(folder)?;
        let known = state.watches.get(key).map_or(&[][..], |watch| &watch.known);
        let due = alerts.iter().filter_map(|&(id, alert)| {
            let event = pending(alert, known.get(id)?)?;
            let day = alert.cleared_on.filter(|_| event != Event::Alert);
            Some((day.unwrap_or(alert.raised_on), id, alert, event))
        });
        let Some((_, id, alert, event)) = due.min_by_key(|&(day, id, ..)| (day, id)) else {
            return Ok(());
        };
        let input = folder
            .join("outbox")
            .join(format!("{key}-{id}-{event:?}.json"));
        let receipt = input.with_extension("sent");
        if let Ok(earlier) = File::open(&input) {
            wait_for(TIMEOUT, || {
                Ok(receipt.exists() || earlier.try_lock().is_ok())
            })
            .context("an earlier run of it is still going")?;
        }
        if !receipt.exists() {
            files::write(&input, payload(event, alert)? + "\n")?;
            // At a terminal it may be waiting for a password, and the person can stop it.
            let is_attended = cfg!(unix) && File::open("/dev/tty").is_ok();
            run(command, &input, &receipt, (!is_attended).then_some(TIMEOUT))?;
        }
        CheckState::update(folder, |state| {
            if let Some(known) = state
                .watches
                .get_mut(key)
                .and_then(|watch| watch.known.get_mut(id))
            {
                *if event == Event::Alert {
                    &mut known.is_alert_sent
                } else {
                    &mut known.is_recovery_sent
                } = true;
            }
        })?;
        // Left behind, they are never looked at again.
        let _ = fs::remove_file(input).and(fs::remove_file(receipt));
    }
}

fn wait_for(timeout: Duration, mut is_done: impl FnMut() -> io::Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !is_done()? {
        ensure!(
            started.elapsed() < timeout,
            "it took more than {} seconds",
            timeout.as_secs()
        );
        std::thread::sleep(POLL);
    }
    Ok(())
}

fn run(command: &str, input: &Path, receipt: &Path, timeout: Option<Duration>) -> Result<()> {
    let stdin = File::open(input)?;
    stdin.lock_shared()?;
    // Standard output is kept for coalmine's own result.
    let mut child = shell(command, receipt, timeout.is_some())
        .stdin(stdin)
        .stdout(io::stderr())
        .spawn()?;
    if let Some(timeout) = timeout
        && let Err(late) = wait_for(timeout, || Ok(child.try_wait()?.is_some()))
    {
        // Whatever lived on would deliver it, and so would the next run.
        kill_with_descendants(&child)?;
        child.wait()?;
        return Err(late);
    }
    match child.wait()? {
        status if status.success() => Ok(fs::write(receipt, "")?),
        status => bail!("it ended with {status}"),
    }
}

#[cfg(unix)]
fn shell(command: &str, receipt: &Path, may_be_killed: bool) -> Command {
    use std::os::unix::process::CommandExt;
    let mut shell = Command::new("sh");
    shell
        .args(["-c", r#"sh -c "$1" && : > "$2""#, "sh", command])
        .arg(receipt);
    if may_be_killed {
        shell.process_group(0);
    }
    shell
}

#[cfg(unix)]
fn kill_with_descendants(shell: &Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process_group};
    Ok(kill_process_group(Pid::from_child(shell), Signal::KILL)?)
}

#[cfg(windows)]
fn shell(command: &str, _receipt: &Path, _may_be_killed: bool) -> Command {
    use std::os::windows::process::CommandExt;
    let mut shell = Command::new("cmd");
    // With /S, only the outer quotes are taken off.
    shell
        .args(["/D", "/S", "/C"])
        .raw_arg(format!("\"{command}\""));
    shell
}

#[cfg(windows)]
fn kill_with_descendants(shell: &Child) -> io::Result<()> {
    let arguments = ["/T", "/F", "/PID", &shell.id().to_string()];
    Command::new("taskkill").args(arguments).output().map(drop)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_a_command_outlives_its_time() {
        let folder = tempfile::tempdir().unwrap();
        let [input, receipt] = ["input", "receipt"].map(|name| folder.path().join(name));
        fs::write(&input, "{}").unwrap();
        let late = run(
            "sleep 600 | cat",
            &input,
            &receipt,
            Some(Duration::from_millis(200)),
        );
        assert!(late.unwrap_err().to_string().contains("took more than"));
        // `sleep` has the input, and with it the lock, for as long as it lives.
        let input = File::open(input).unwrap();
        wait_for(TIMEOUT, || Ok(input.try_lock().is_ok())).unwrap();
        assert!(!receipt.exists());
    }
}
