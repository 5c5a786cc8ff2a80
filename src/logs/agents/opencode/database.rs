//! OpenCode's SQLite database, in which each session is a log. It is never written to, and only the
//! tables of sessions and messages are read: sign-ins are in it too.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, Result};

use super::message::Session;
use crate::base::home::{data_home, folder_in};
use crate::logs::agents::transcript::Transcript;
use crate::logs::jsonl::Parser;
use crate::logs::jsonl::discover::Found;

pub const VARIABLE: &str = "OPENCODE_DB";
/// As long as OpenCode itself waits for a lock.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub struct Layout {
    sessions: &'static str,
    messages: &'static str,
    /// Gives each message of the session `?1` as an export has it.
    as_exported: &'static str,
}

/// Version 2 copies the sessions of version 1 and leaves its tables. The copies lack some tokens, so both are read.
const LAYOUTS: [Layout; 2] = [
    Layout {
        sessions: "session",
        messages: "message",
        as_exported: r#"
            select '{"info":' || data || ',"parts":[' || coalesce((
                select group_concat(part.data, ',' order by part.id) from part where message_id = message.id
            ), '') || ']}'
            from message where session_id = ?1 order by time_created, id"#,
    },
    Layout {
        sessions: "session_v2",
        messages: "session_message",
        as_exported: r#"
            select '{"type":' || json_quote(type) || ',' || substr(data, 2)
            from session_message where session_id = ?1 order by seq"#,
    },
];

/// Each channel of releases has a database of its own.
pub fn default_files() -> Vec<PathBuf> {
    let folder = data_home().map(|data| data.join("opencode"));
    if let Some(chosen) = folder_in(VARIABLE) {
        return vec![folder.unwrap_or_default().join(chosen)];
    }
    let Some(folder) = folder else {
        return Vec::new();
    };
    let names = fs::read_dir(&folder).into_iter().flatten().flatten();
    let names = names.filter_map(|file| file.file_name().into_string().ok());
    let channels = names.filter(|name| name.starts_with("opencode-") && name.ends_with(".db"));
    let names = std::iter::once("opencode.db".to_owned()).chain(channels);
    names.map(|name| folder.join(name)).collect()
}

/// Starts a transaction, so that all that is read is of one moment. A writer does not wait for it.
fn open(path: &Path) -> Result<Connection> {
    let begin = |name: &Path, flags| {
        let database = Connection::open_with_flags(name, OpenFlags::SQLITE_OPEN_READ_ONLY | flags)?;
        database.busy_timeout(LONGEST_WAIT)?;
        database.execute_batch("begin; select 1 from sqlite_schema limit 0")?;
        Ok(database)
    };
    begin(path, OpenFlags::empty()).or_else(|error| {
        // In a folder that cannot be written to, SQLite cannot make its files of locks. With no
        // write-ahead log beside it, nobody has the database open, and none are needed.
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        let address = url::Url::from_file_path(path).ok();
        let address = address.filter(|_| !Path::new(&log).exists()).ok_or(error)?;
        begin(
            format!("{address}?immutable=1").as_ref(),
            OpenFlags::SQLITE_OPEN_URI,
        )
    })
}

/// There are none in another program's database.
pub fn sessions(file: &Found) -> Result<Vec<Found>> {
    let (database, mut logs) = (open(&file.path)?, Vec::new());
    for Layout {
        sessions, messages, ..
    } in LAYOUTS
    {
        let has = |table, column| database.column_exists(None, table, column);
        if !has(sessions, "project_id")? || !has(messages, "data")? {
            continue;
        }
        let query = format!(
            "select session_id, count(*), max(time_updated) from {messages} group by session_id"
        );
        let mut query = database.prepare(&query)?;
        let listed = query.query_map([], |row| {
            let [messages, updated_ms] =
                [row.get::<_, i64>(1)?, row.get(2)?].map(i64::unsigned_abs);
            Ok(Found {
                entry: Some(format!("{sessions}/{}", row.get::<_, String>(0)?).into()),
                bytes: messages,
                modified_ns: updated_ms.saturating_mul(1_000_000),
                ..file.clone()
            })
        })?;
        logs.extend(listed.collect::<Result<Vec<_>>>()?);
    }
    Ok(logs)
}

/// For an entry that `sessions` listed.
pub fn session_of(entry: &str) -> Option<(&'static Layout, &str)> {
    let (table, id) = entry.split_once('/')?;
    Some((LAYOUTS.iter().find(|layout| layout.sessions == table)?, id))
}

pub fn read(path: &Path, layout: &Layout, id: &str) -> Result<Transcript> {
    let (database, sessions) = (open(path)?, layout.sessions);
    // A subagent's subagent works for the same session as its parent.
    let about = format!(
        "with recursive line (id, parent_id) as (
            select id, parent_id from {sessions} where id = ?1
            union select above.id, above.parent_id from {sessions} as above join line on above.id = line.parent_id
        )
        select json_object(
            'id', ?1, 'directory', directory, 'title', title, 'version', version,
            'parentID', coalesce((select id from line where parent_id is null and id <> ?1), parent_id),
            'permission', json(iif(json_valid(permission), permission, null)),
            'time', json_object('created', time_created)
        )
        from (select 1) left join {sessions} on id = ?1"
    );
    let about: String = database.query_one(&about, [id], |row| row.get(0))?;
    let (mut parser, mut transcript, mut session) =
        (Parser::default(), Transcript::empty(), Session::default());
    // SQLite wrote this JSON.
    let _ = parser.whole(about.as_bytes(), &mut |info| {
        session = Session::open(info, &mut transcript)
    });
    let mut query = database.prepare(layout.as_exported)?;
    let mut rows = query.query([id])?;
    while let Some(row) = rows.next()? {
        let json = row.get_ref(0)?.as_bytes().unwrap_or_default();
        transcript.add_message(|entries| {
            let mut outcome = Ok(());
            parser.whole(json, &mut |message| {
                outcome = session.read(message, entries)
            })?;
            outcome
        });
    }
    Ok(transcript)
}
