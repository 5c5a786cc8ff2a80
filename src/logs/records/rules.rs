//! What is looked for in the text of logs. A person can change both parts.

use std::path::PathBuf;

use anyhow::Result;

use super::checks::CheckRules;
use super::paths::{file_key, is_scratch};
use super::shell::Access;
use super::tools::{ToolKind, ToolUse};
use super::{Block, TypedPrompt};
use crate::base::columns::Name;
use crate::base::keys::key;
use crate::logs::text::habits::Shown;
use crate::logs::text::phrases::{Phrases, Speaker};
use crate::logs::text::prompt;
use crate::logs::text::pushback::ReplyEnding;

#[derive(Clone, Debug, Default)]
pub struct RuleFiles {
    pub phrases: Option<PathBuf>,
    pub checks: Option<PathBuf>,
}

pub struct Rules {
    pub phrases: Phrases,
    pub checks: CheckRules,
    /// Nothing is looked for, since only tokens, calls and prompts are added up. Such rows are never stored.
    pub is_for_totals: bool,
}

impl Rules {
    pub fn load(files: &RuleFiles) -> Result<Self> {
        Ok(Self {
            phrases: Phrases::load(files.phrases.as_deref())?,
            checks: CheckRules::load(files.checks.as_deref())?,
            is_for_totals: false,
        })
    }

    fn searched<'a>(&self, text: &'a str) -> &'a str {
        if self.is_for_totals { "" } else { text }
    }

    pub fn reply(&self, text: &str) -> Block {
        let read = self.searched(text);
        Block::Text {
            key: key(text),
            words: count_spaced_words(read),
            shown: Shown::in_text(read),
            ending: ReplyEnding::of(read),
            expects_failure: self.checks.expects_failure(read),
            matches: self.phrases.find(Speaker::Model, read),
        }
    }

    /// A call in `cwd` that names these files, and runs `script` if it is a shell's.
    pub fn call(
        &self,
        key: i64,
        (tool, kind): (Name, ToolKind),
        named: &[(Access, Option<String>)],
        script: Option<&str>,
        cwd: Option<&str>,
    ) -> ToolUse {
        let named = named
            .iter()
            .map(|(access, path)| (*access, path.as_deref()));
        let files = named.clone().map(|(access, path)| {
            let is_aside =
                access == Access::Write && path.is_some_and(|path| is_scratch(path, cwd));
            let access = if is_aside { Access::Scratch } else { access };
            (access, path.map(|path| file_key(cwd, path)))
        });
        let paths = named.filter_map(|(access, path)| Some((access, path?)));
        ToolUse {
            key,
            tool,
            kind,
            files: files.collect(),
            work: self.checks.work(paths, script, cwd),
            shown: Shown::in_command(self.searched(script.unwrap_or_default())),
            lookup_key: None,
            is_scripted: false,
            is_tool_search: false,
        }
    }

    /// Takes in what the model said of its shell command.
    pub fn describe(&self, call: &mut ToolUse, description: &str) {
        call.shown.add(Shown::in_description(description));
        if let Some(check) = &mut call.work.check {
            check.is_meant_to_fail = self.checks.expects_failure(description);
        }
    }

    /// `own` is the part of the text that the person wrote.
    pub fn prompt(&self, key_of_prompt: i64, text: &str, own: &str) -> TypedPrompt {
        let [whole, read] = [text, own].map(|text| self.searched(text));
        let mut reading = prompt::read(read);
        if whole.len() != read.len() {
            reading.words = prompt::count_words(whole);
        }
        TypedPrompt {
            key: key_of_prompt,
            text_key: key(own),
            reading,
            is_plan_mode: false,
            is_from_program: false,
            matches: self.phrases.find(Speaker::Person, read),
        }
    }
}

/// Counting where words start needs no branch, unlike splitting.
fn count_spaced_words(text: &str) -> i32 {
    let bytes = text.as_bytes();
    let starts_word =
        |before: &u8, own: &u8| before.is_ascii_whitespace() & !own.is_ascii_whitespace();
    let pairs = bytes.iter().zip(bytes.iter().skip(1));
    let later = pairs.map(|(before, own)| i32::from(starts_word(before, own)));
    later.sum::<i32>() + i32::from(bytes.first().is_some_and(|first| starts_word(&b' ', first)))
}
