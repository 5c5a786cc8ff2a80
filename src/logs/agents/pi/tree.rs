//! A log's lines form a tree. The work on every branch was done and paid for, so all of it counts,
//! in the order in which it was written.

use super::line::Line;
use crate::base::keys::KeyMap;
use crate::logs::agents::transcript::{Entry, Said};
use crate::logs::jsonl::Position;

/// What a branch has chosen by one of its lines.
#[derive(Clone, Default)]
struct Chosen {
    model: Option<String>,
    effort: Option<String>,
}

pub fn entries(lines: Vec<(Line, Position)>) -> Vec<(Entry, Position)> {
    let mut entries: Vec<(Entry, Position)> = Vec::new();
    let (mut by_line, mut chosen) = (KeyMap::<Chosen>::default(), Chosen::default());
    let (mut leaf, mut latest_reply) = (None, None::<usize>);
    for (line, position) in lines {
        let (at, mut all) = (line.at, line.said);
        if leaf.is_some() && line.id.is_some() && line.parent != leaf {
            all.insert(0, Said::Rewound);
            chosen = line
                .parent
                .and_then(|id| by_line.get(&id))
                .cloned()
                .unwrap_or(chosen);
        }
        chosen.model = line.model.or(chosen.model);
        chosen.effort = line.effort.or(chosen.effort);
        if let Some((answer, index)) = line.answer.zip(latest_reply)
            && let (
                Entry {
                    said: Said::Reply(reply),
                    ..
                },
                _,
            ) = &mut entries[index]
        {
            answer.settle(reply, at);
        }
        for mut said in all {
            if let Said::Reply(reply) = &mut said {
                if reply.model.is_empty() {
                    reply.model = chosen.model.clone().unwrap_or_default();
                }
                if !reply.is_aside {
                    reply.effort = reply.effort.take().or(chosen.effort.clone());
                    (chosen.model, latest_reply) = (Some(reply.model.clone()), Some(entries.len()));
                }
            }
            entries.push((Entry { at, said }, position));
        }
        by_line.extend(line.id.map(|id| (id, chosen.clone())));
        leaf = line.id;
    }
    entries
}
