//! A whole chat, from one document or from lines. A later line replaces the message with its id.
//! What was rewound or compressed away was still done and paid for, so it stays.

use std::io;

use super::folders;
use super::message::{self, Message};
use crate::base::keys::KeyMap;
use crate::logs::agents::transcript::{self, Entry, Opening, Said, Transcript};
use crate::logs::jsonl::discover::Found;
use crate::logs::jsonl::{self, Damage, Json, Position};

/// A history is written out again within this time, and no model answers as fast.
const COPYING_MS: i64 = 100;

pub fn read(log: &Found) -> io::Result<Transcript> {
    let mut chat = Transcript::empty();
    if log.listed_by.is_some() {
        jsonl::read_document(&log.path, &mut |document| {
            chat.add_message(|found| about(document, found));
            for logged in document.get("messages").items() {
                chat.add_message(|found| message::read(logged, found));
            }
        })?;
    } else {
        chat = transcript::of_lines(log, line)?;
    }
    let mut entries = Vec::new();
    for (message, position) in without_copies(latest(chat.entries)) {
        let at = message.at;
        entries.extend(
            message
                .said
                .into_iter()
                .map(|said| (Entry { at, said }, position)),
        );
    }
    for (entry, _) in &mut entries {
        if let Said::Opened(opening) = &mut entry.said {
            opening.cwd = folders::working_directory(&log.path).or(opening.cwd.take());
            let parent = folders::parent_session(&log.path).filter(|_| opening.is_subagent);
            opening.session_id = parent.or(opening.session_id.take());
        }
    }
    Ok(Transcript {
        entries,
        tally: chat.tally,
    })
}

fn line(json: Json, found: &mut Vec<Message>) -> Result<(), Damage> {
    let [id, set, rewind] = json.get_all(["id", "$set", "$rewindTo"]);
    if id.is_present() {
        return message::read(json, found);
    }
    if rewind.is_present() {
        found.push(Message::untimed(Said::Rewound));
    }
    // The messages in a `$set` repeat the history, with or without their ids.
    about(if set.is_object() { set } else { json }, found)?;
    json.get("messages")
        .items()
        .try_for_each(|logged| message::read(logged, found))
}

fn about(chat: Json, found: &mut Vec<Message>) -> Result<(), Damage> {
    if chat.get("projectHash").is_present() {
        let folder = chat.get("directories").items().find_map(Json::name);
        found.push(Message::untimed(Said::Opened(Opening {
            session_id: chat.get("sessionId").name().map(Into::into),
            cwd: folder.map(Into::into),
            is_subagent: chat.get("kind").is("subagent"),
            is_routed: true,
            instructions: "GEMINI.md",
            ..Opening::default()
        })));
    }
    let title = chat.get("summary").name();
    found.extend(title.map(|title| Message::untimed(Said::Title(title.into()))));
    Ok(())
}

/// Each message as it was last written, in the place where it was first written.
fn latest(logged: Vec<(Message, Position)>) -> Vec<(Message, Position)> {
    let (mut messages, mut places) = (
        Vec::<(Message, Position)>::new(),
        KeyMap::<usize>::default(),
    );
    for (mut message, position) in logged {
        match message
            .id
            .map(|id| *places.entry(id).or_insert(messages.len()))
        {
            Some(place) if place < messages.len() => {
                if !message.is_made_up {
                    messages[place].0 = message;
                }
            }
            _ => {
                if message.at == 0 {
                    message.at = messages.last().map_or(0, |(before, _)| before.at);
                }
                messages.push((message, position));
            }
        }
    }
    messages
}

/// After a compression the kept turns are written again, with new ids and no model.
fn without_copies(mut messages: Vec<(Message, Position)>) -> Vec<(Message, Position)> {
    let mut made_up_at = None;
    for (message, _) in messages.iter_mut().rev() {
        if message.is_made_up {
            made_up_at = Some(message.at);
        } else if made_up_at.is_some_and(|at| at - message.at <= COPYING_MS) {
            message
                .said
                .retain(|said| !matches!(said, Said::Prompt { .. }));
        }
    }
    messages
}
