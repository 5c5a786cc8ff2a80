//! The JSON that `opencode export` prints for one session, in a file or on a line of its own.

use std::io;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::message::Session;
use crate::logs::agents::transcript::Transcript;
use crate::logs::jsonl::discover::Found;
use crate::logs::jsonl::{self, Json};

/// It is named after its session, whatever the file is called.
pub fn listed(file: &Found, opening: &[u8]) -> Option<Found> {
    static OPENING: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let patterns = [
            r#"\{\s*"info"\s*:\s*\{"#,
            r#""id"\s*:\s*"(ses_[0-9A-Za-z]+)""#,
        ];
        patterns.map(|pattern| Regex::new(&format!("(?-u){pattern}")).unwrap())
    });
    let [info, id] = &*OPENING;
    let id = id.captures(&opening[info.find(opening)?.end()..]);
    let is_export = id.is_some() || memchr::memmem::find(opening, b"\"created\"").is_some();
    is_export.then(|| Found {
        entry: id.map(|found| String::from_utf8_lossy(&found[1]).into()),
        ..file.clone()
    })
}

pub fn is_export(record: Json) -> bool {
    record.get("info").get("time").is_object() && record.get("messages").is_present()
}

pub fn read(log: &Found) -> io::Result<Transcript> {
    let mut transcript = Transcript::empty();
    let mut add = |export: Json| {
        // The server's API gives a session's messages with nothing around them.
        if export.get("parts").is_present() {
            return transcript.add_message(|entries| Session::default().read(export, entries));
        }
        let session = Session::open(export.get("info"), &mut transcript);
        for message in export.get("messages").items() {
            transcript.add_message(|entries| session.read(message, entries));
        }
    };
    match log.listed_by {
        Some(_) => jsonl::read_document(&log.path, &mut add)?,
        None => jsonl::read_all(&log.path, &mut add)?,
    }
    Ok(transcript)
}
