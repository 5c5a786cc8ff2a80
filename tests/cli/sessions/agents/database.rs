//! OpenCode's database.

use std::fs;

use rusqlite::Connection;

use super::{copy, fixture, json, totals};
use crate::support::Sandbox;

const DATABASE: &str = "home/.local/share/opencode/opencode.db";
const UPGRADED: [i64; 7] = [20, 12, 9, 2311, 1781, 3000, 63_200];

pub fn upgraded(sandbox: &Sandbox) -> Connection {
    let database = Connection::open(sandbox.write(DATABASE, "")).unwrap();
    let tables = fs::read_to_string(fixture("opencode/upgraded.sql")).unwrap();
    database
        .execute_batch(&format!(
            "pragma journal_mode = wal; pragma synchronous = off; {tables}"
        ))
        .unwrap();
    database
}

#[test]
fn both_versions_tables_and_their_exports_count_once_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    drop(upgraded(&sandbox));
    let before = fs::read(sandbox.path(DATABASE)).unwrap();
    assert_eq!(totals(&json(&sandbox, "usage")), UPGRADED);
    copy(&sandbox, "opencode/1.19.5", "exports");
    assert_eq!(
        totals(&json(&sandbox, &format!("usage exports {DATABASE}"))),
        UPGRADED
    );
    assert_eq!(fs::read(sandbox.path(DATABASE)).unwrap(), before);
}

#[test]
fn while_opencode_writes_what_it_has_committed_is_read_and_only_changed_sessions_again() {
    let sandbox = Sandbox::new();
    let writer = upgraded(&sandbox);
    assert_eq!(json(&sandbox, "archive")["parsed_files"], 6);
    let more = "begin immediate;
        update session_message set time_updated = time_updated + 1000000,
            data = json_set(data, '$.tokens.output', (data ->> '$.tokens.output') + 1000)
        where id = (select id from session_message where type = 'assistant' order by time_created desc limit 1)";
    writer.execute_batch(more).unwrap();
    assert_eq!(json(&sandbox, "archive")["parsed_files"], 0);
    writer.execute_batch("commit").unwrap();
    assert_eq!(json(&sandbox, "archive")["parsed_files"], 1);
    let mut expected = UPGRADED;
    expected[4] += 1000;
    assert_eq!(totals(&json(&sandbox, "usage")), expected);
}

#[test]
fn damage_is_named_and_another_programs_database_is_passed_over() {
    let sandbox = Sandbox::new();
    let damage = "update session_message set data = '{cut' where type = 'idle'";
    upgraded(&sandbox).execute_batch(damage).unwrap();
    let other = Connection::open(sandbox.path("home/other.db")).unwrap();
    other
        .execute_batch("create table session (id); create table message (data)")
        .unwrap();
    sandbox.write(
        "home/broken.db",
        [&b"SQLite format 3\0"[..], &[7; 4096]].concat(),
    );
    let run = sandbox.run(["usage", "home", "--json"]).exits(0);
    assert_eq!(totals(&run.json()), UPGRADED);
    for warning in [
        "opencode.db: skipped 1 line(s) cut off",
        "broken.db: not read",
    ] {
        assert!(run.stderr.contains(warning), "{}", run.stderr);
    }
    assert!(!run.stderr.contains("other.db"), "{}", run.stderr);
}
