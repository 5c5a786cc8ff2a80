//! 200 probes that each take 200 ms, through the real binary. It is nearly all waiting, so
//! `cargo bench --profile dev --bench probes` is enough.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/probes/server.rs"]
mod server;

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Instant;

const PROBES: usize = 200;
const DELAY_MS: u64 = 200;
const RUNS: usize = 5;

fn main() {
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let server = server::Server::start(move |_| {
        seen.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        let answer = server::reply(200, "ok").after(DELAY_MS);
        now.fetch_sub(1, SeqCst);
        answer
    });
    let folder = tempfile::tempdir().unwrap();
    let entries: String = (0..PROBES)
        .map(|number| format!("- url: {}\n", server.url(&format!("/{number}"))))
        .collect();
    std::fs::write(
        folder.path().join("synthetics.yaml"),
        format!("probes:\n{entries}"),
    )
    .unwrap();

    let mut seconds = [0.0; RUNS].map(|_| {
        let started = Instant::now();
        let output = Command::new(env!("CARGO_BIN_EXE_coalmine"))
            .args(["synthetics", "run", "--state-dir", "state"])
            .env_clear()
            .env("HOME", folder.path())
            .current_dir(folder.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        started.elapsed().as_secs_f64()
    });
    seconds.sort_by(f64::total_cmp);
    assert_eq!(server.requests().len(), PROBES * RUNS);
    println!(
        "{PROBES} probes of {DELAY_MS} ms: median {:.2} s ({:.2} to {:.2} in {RUNS} runs), at most {} in flight",
        seconds[RUNS / 2],
        seconds[0],
        seconds[RUNS - 1],
        most.load(SeqCst)
    );
}
