//! One message. Version 1 has `info` and `parts`, and version 2 one object with a `type` and `content`.

use semver::Version;

use super::tools;
use super::usage::{self, Meter};
use crate::base::text::opens_with_any;
use crate::logs::agents::transcript::{Entry, Opening, Part, Reply, Said, Transcript, provider};
use crate::logs::jsonl::{Damage, Json, Position};
use crate::logs::records::Tokens;
use crate::logs::records::tools::ToolKind;

/// Plugins speak in the person's name, and do not always mark that as synthetic.
const PLUGIN_OPENINGS: [&str; 2] = ["<system-reminder>", "[SYSTEM DIRECTIVE"];
const PLUGIN_MARK: &str = "OMO_INTERNAL_INITIATOR";

#[derive(Default)]
pub struct Session {
    is_subagent: bool,
    version: Option<Version>,
}

impl Session {
    pub fn open(info: Json, transcript: &mut Transcript) -> Self {
        let [id, parent, version, title] = info
            .get_all(["id", "parentID", "version", "title"])
            .map(Json::name);
        let folders = [info.get("directory"), info.get("location").get("directory")];
        // `export --sanitize` puts a mark of each session's own there.
        let folder = folders
            .into_iter()
            .find_map(Json::name)
            .filter(|path| !path.starts_with("[redacted"));
        // `opencode run` has nobody to ask.
        let forbids_questions =
            |rule: Json| rule.get("permission").is("question") && rule.get("action").is("deny");
        let opening = Opening {
            session_id: parent.or(id).map(Into::into),
            cwd: folder.map(Into::into),
            cli_version: version.map(Into::into),
            is_subagent: parent.is_some(),
            is_automated: parent.is_none() && info.get("permission").items().any(forbids_questions),
            is_routed: false,
            instructions: "AGENTS.md",
        };
        let at = info.get("time").get("created").epoch_ms().unwrap_or(0);
        let all = [
            Some(Said::Opened(opening)),
            title.map(|title| Said::Title(title.into())),
        ];
        let all = all
            .into_iter()
            .flatten()
            .map(|said| (Entry { at, said }, Position::default()));
        transcript.entries.extend(all);
        Self {
            is_subagent: parent.is_some(),
            version: version
                .filter(|own| !own.starts_with("0.0.0"))
                .and_then(|own| own.parse().ok()),
        }
    }

    pub fn read(&self, message: Json, entries: &mut Vec<Entry>) -> Result<(), Damage> {
        let (info, kind, parts) = match message.get_all(["info", "parts", "type", "content"]) {
            [info, parts, ..] if info.is_object() => (info, info.get("role"), parts),
            [.., kind, content] => (message, kind, content),
        };
        let at = || {
            info.get("time")
                .get("created")
                .epoch_ms()
                .ok_or(Damage::BadField)
        };
        match kind.str().ok_or(Damage::BadField)? {
            "user" => {
                let at = at()?;
                entries.extend(prompt(info, parts).map(|said| Entry { at, said }));
                Ok(())
            }
            "assistant" | "compaction" => {
                let is_summary = kind.is("compaction") || info.get("summary").is_true();
                self.responses((info, parts), is_summary, at()?, entries)
            }
            _ => Ok(()),
        }
    }

    fn responses(
        &self,
        (info, parts): (Json, Json),
        is_summary: bool,
        at: i64,
        entries: &mut Vec<Entry>,
    ) -> Result<(), Damage> {
        let ends_step = |part: &Json| part.get("type").is("step-finish");
        let parts = Vec::from_iter(parts.items());
        // A message with several steps has only the last one's tokens.
        let steps = match parts.iter().filter(|part| ends_step(part)).count() {
            0 | 1 => vec![(info, &parts[..])],
            _ => parts
                .split_inclusive(ends_step)
                .map(|own| (own[own.len() - 1], own))
                .collect(),
        };
        let (error, is_timed, mut outcome) = (info.get("error"), steps.len() == 1, Ok(()));
        for (step, parts) in steps {
            let mut reply = self.reply(info, step, parts, at);
            reply.ended = reply.ended.filter(|_| is_timed && error.is_null());
            if is_summary {
                (reply.is_aside, reply.works_for) = (true, Some("compaction".into()));
                reply.parts.clear();
            }
            // OpenCode logs a person's own command as a response, which no model was asked for.
            let has_content =
                |part: &Part| !matches!(part, Part::Call(call) if call.kind == ToolKind::Delegate);
            let is_unmetered = info.get("finish").is_present()
                && error.is_null()
                && reply.parts.iter().any(has_content);
            reply.is_unfinished = reply.line.tokens == Tokens::default() && !is_unmetered;
            if reply.line.has_bad_count {
                outcome = Err(Damage::BadTokenCount);
            }
            if !reply.is_unfinished || (!error.is_null() && !reply.parts.is_empty()) {
                let said = Said::Reply(Box::new(reply));
                entries.push(Entry { at, said });
            }
        }
        // Its start is the one time that every copy of a message keeps.
        let ending = ending(error).or(is_summary.then_some(Said::Rewound));
        entries.extend(ending.map(|said| Entry { at, said }));
        outcome
    }

    fn reply(&self, info: Json, step: Json, parts: &[Json], at: i64) -> Reply {
        let chosen = |own, inner| info.get(own).name().or(info.get("model").get(inner).name());
        let model = chosen("modelID", "id").unwrap_or_default();
        let meter = Meter {
            version: self.version.as_ref(),
            created: at,
            model,
            provider: chosen("providerID", "providerID").unwrap_or_default(),
        };
        let mut line = usage::read(step, &meter);
        line.provider = provider(meter.provider);
        line.is_cut_off = step.get("finish").is("length") || step.get("reason").is("length");
        let agent = info.get("agent").name().or(info.get("mode").name());
        let streamed = info.get("time").get("streamed").epoch_ms();
        Reply {
            line,
            model: model.into(),
            effort: chosen("variant", "variant")
                .filter(|name| *name != "default")
                .map(Into::into),
            works_for: agent.filter(|_| self.is_subagent).map(Into::into),
            sent: Some(at),
            ended: streamed.or_else(|| last_word(parts)),
            parts: parts
                .iter()
                .filter_map(|part| read_part(*part, model))
                .collect(),
            ..Reply::default()
        }
    }
}

fn prompt(info: Json, parts: Json) -> impl Iterator<Item = Said> {
    let is_typed = |part: &Json| {
        part.get("type").is("text")
            && !part.get("synthetic").is_true()
            && !part.get("ignored").is_true()
    };
    let typed = parts.items().filter(is_typed).chain([info]);
    let typed = typed.filter_map(|part| part.get("text").str());
    let is_own = |text: &&str| {
        !opens_with_any(text.trim_start(), &PLUGIN_OPENINGS) && !text.contains(PLUGIN_MARK)
    };
    let text = Vec::from_iter(typed.filter(is_own)).join("\n");
    let attached = parts.items().chain(info.get("files").items());
    let shown = attached.filter_map(|file| {
        let address = file.get("url").str().or(file.get("uri").str())?;
        let path = address.strip_prefix("file://")?.split('?').next()?;
        let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        Some(Said::Shown(path.into_owned()))
    });
    let shown = Vec::from_iter(shown).into_iter();
    shown.chain(Said::prompt(&text, info.get("agent").is("plan")))
}

fn read_part(part: Json, model: &str) -> Option<Part> {
    let text = part.get("text").text();
    match part.get("type").str()? {
        "text" if !part.get("synthetic").is_true() => Some(Part::Text(text.into())),
        "reasoning" => {
            let native = part.get_all(["metadata", "native"]).into_iter();
            let mut places =
                native.flat_map(|own| own.fields().map(|(_, inner)| inner).chain([own]));
            let signature = places.find_map(|place| place.get("signature").str());
            Some(Part::thinking(model, text, signature.unwrap_or_default()))
        }
        "tool" => Some(Part::Call(tools::read(part).into())),
        _ => None,
    }
}

/// When the model stopped writing, in version 1. A message's own end is after its tools have run.
fn last_word(parts: &[Json]) -> Option<i64> {
    let mut last = None;
    for part in parts {
        // Some releases move the start of these each time that they report progress.
        if matches!(part.get("tool").text(), "bash" | "task") {
            return None;
        }
        let times = [
            part.get("time").get("end"),
            part.get("state").get("time").get("start"),
        ];
        last = last.max(times.into_iter().find_map(Json::epoch_ms));
    }
    last
}

fn ending(error: Json) -> Option<Said> {
    let [name, kind, data] = error.get_all(["name", "type", "data"]);
    if name.is("MessageAbortedError") || kind.is("aborted") {
        return Some(Said::Interrupt);
    }
    let about = if data.is_object() { data } else { error };
    let status = about
        .get_all(["statusCode", "status"])
        .into_iter()
        .find_map(Json::number);
    error
        .is_object()
        .then(|| Said::failure(status, about.get("message").text()))
}
