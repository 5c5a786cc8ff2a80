//! Every way to ask for the impossible says what to do instead.

use super::log::{LONG_PROMPT, Log, text};
use super::sandbox_with;

#[test]
fn bad_input_names_its_cause_and_the_fix() {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT)
        .reply(text("Hi"))
        .on("2026-03-04")
        .reply(text("Hi"));
    let sandbox = sandbox_with(&[&log]);
    sandbox.write("other/events.jsonl", "{\"event\":\"click\"}\n");
    sandbox.write("wide/a.jsonl", b"\xff\xfe{\0}\0");
    sandbox.write("bad.txt", "[frustration]\nugh\n[anger]\n");
    sandbox.write("bad.csv", "model,input\nx,1\n");
    for (command, words) in [
        (
            "report",
            &[
                "no Claude Code session logs",
                "CLAUDE_CONFIG_DIR",
                "coalmine demo",
            ][..],
        ),
        ("report missing", &["cannot read missing"]),
        ("report other", &["events.jsonl"]),
        ("report wide", &["UTF-16"]),
        (
            "report logs --since 2026-04-01",
            &["cover 2026-03-01 to 2026-03-04", "--window all"],
        ),
        ("report logs --since 01/02/2026", &["--since", "2026-05-01"]),
        (
            "report logs --since 2026-03-04 --until 2026-03-01",
            &["--since 2026-03-04 is after"],
        ),
        ("report logs --window 0d", &["--window", "30d"]),
        (
            "report logs --timezone Mars/Base",
            &["Mars/Base", "Europe/Berlin"],
        ),
        (
            "report logs --window all --split 2027-01-01",
            &["--split", "2026-03-04"],
        ),
        (
            "usage logs --project nope",
            &["--project nope", "/work/shop"],
        ),
        (
            "usage logs --phrases bad.txt",
            &["bad.txt", "line 3", "[frustration]"],
        ),
        ("usage logs --prices bad.csv", &["bad.csv", "output"]),
        (
            "report --aggregates logs",
            &["--aggregates", "sums.parquet"],
        ),
        ("archive logs", &["--archive DIR"]),
        ("archive logs --archive other", &["holds other files"]),
        ("sql select logs", &["the query failed", "responses"]),
    ] {
        sandbox.run(command.split(' ')).fails_with(words);
    }
    assert!(!sandbox.path("home/.local").exists());
}

#[test]
fn thin_data_gives_a_short_honest_report() {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT).call("Read", "a");
    let mut unmeasured = Log::new("t");
    unmeasured.reply(text("Hi"));
    for (log, needs) in [
        (log, "needs 5 more active days"),
        (unmeasured, "needs 6 more active days"),
    ] {
        let sandbox = sandbox_with(&[&log]);
        let run = sandbox.run("report logs --window all --render-md r.md --render-html r.html --fail-on suspected".split(' ')).exits(0);
        assert!(run.stdout.starts_with("INCONCLUSIVE"), "{}", run.stdout);
        for page in [sandbox.read("r.md"), sandbox.read("r.html")] {
            assert!(
                page.contains(needs) && !page.contains("NaN") && !page.contains("−100%"),
                "{page}"
            );
        }
        assert!(sandbox.read("r.md").lines().count() < 50);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn under_a_limit_on_memory_it_works_or_says_so() {
    let mut log = super::log::Log::new("s");
    log.user(super::log::LONG_PROMPT).call("Read", "a");
    let sandbox = super::sandbox_with(&[&log]);
    let limited = |limit: &str| {
        let (usual, mut shell) = (sandbox.command(), crate::support::bare("sh"));
        let variables = usual
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?)));
        let script = format!(r#"ulimit {limit} && exec "$0" report logs --window all"#);
        shell
            .envs(variables)
            .current_dir(sandbox.path(""))
            .args(["-c", &script]);
        crate::support::Run::of(shell.arg(usual.get_program()))
    };
    limited("-v 1000000").exits(0);
    limited("-d 30000").fails_with(&["memory", "ulimit"]);
}
