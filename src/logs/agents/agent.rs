//! What coalmine needs to know of a coding agent. Nothing past this trait knows one from another.

use std::io;
use std::path::PathBuf;

use serde::Serialize;

use crate::base::text::is_in;
use crate::logs::jsonl::discover::Found;
use crate::logs::jsonl::{Json, Position, Tally};
use crate::logs::records::rules::Rules;
use crate::logs::records::{Conventions, LogFile, Record};

pub trait Agent: Reader + Sync {
    /// The value of the `agent` column.
    fn id(&self) -> &'static str;

    fn wording(&self) -> Wording;

    fn conventions(&self) -> Conventions;

    fn default_logs(&self) -> Vec<PathBuf>;

    /// Takes out of `files` those that must not be opened, or only repeat another.
    fn pass_over(&self, _files: &mut Vec<Found>) {}

    /// The logs in a file that is not JSON Lines. There are none unless the file is this agent's.
    /// `opening` is its first bytes.
    fn list(&self, _file: &Found, _opening: &[u8]) -> io::Result<Vec<Found>> {
        Ok(Vec::new())
    }

    /// `None` unless `record` shows that the log is this agent's. Where a log has no record to go
    /// by, as one that it listed has not, `record` is empty.
    fn recognise(&self, log: &Found, record: Json) -> Option<LogFile>;

    /// Whether its name says that it is that session's log.
    fn is_named_after(&self, log: &Found, session_id: &str) -> bool {
        let stem = log.path.file_stem().and_then(|stem| stem.to_str());
        let name = log.entry.as_deref().or(stem);
        name.is_some_and(|name| name.ends_with(session_id))
    }

    /// Where its release notes may be, for logs in `roots`.
    fn changelogs(&self, _roots: &[PathBuf]) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The counts that its logs give beyond [`COMMON_COUNTS`], with spaces between them. Any other
    /// is "not counted".
    fn counts(&self) -> &'static str;

    fn gives(&self, count: &str) -> bool {
        is_in(COMMON_COUNTS, count) || is_in(self.counts(), count)
    }

    /// The same for every spelling of one of its models. `name` is in lower case.
    fn model_key(&self, _name: &str) -> Option<String> {
        None
    }

    fn public_names(&self) -> PublicNames;

    /// Whether nobody would read what a hook of its prints now. `input` is what the hook was given.
    fn is_unattended(&self, _input: Option<&serde_json::Value>) -> bool {
        false
    }
}

/// What can be had from one of an agent's logs. Only records are kept, so a text is read again.
pub trait Reader {
    /// Hands over the log's records in order. `progress` gets bytes as they are read.
    fn read(
        &self,
        log: &Found,
        rules: &Rules,
        progress: &(dyn Fn(u64) + Sync),
        consume: &mut (dyn FnMut(Record, Position) + Send),
    ) -> io::Result<Tally>;

    /// The texts in which phrases were looked for, each after its locator, as in [`Position`].
    fn texts_at(&self, log: &Found, locators: &[u64]) -> io::Result<Vec<(u64, String)>>;

    fn title(&self, log: &Found) -> io::Result<Option<String>>;

    /// The ids by which a model's maker knows the requests.
    fn request_ids(&self, log: &Found) -> io::Result<Vec<String>>;
}

/// Those that every agent's logs give.
pub const COMMON_COUNTS: &str = "\
    sessions responses unfinished_responses input_tokens output_tokens cache_write_tokens \
    cache_read_tokens thinking_blocks hidden_thinking_blocks token_counted_thoughts \
    thinking_tokens reasoning_loops admitted_errors shortcut_words premature_stops tool_calls \
    reads edits writes blind_edits shell_reads search_calls task_calls agent_calls settled_edits \
    failed_edits rejections prompts prompt_words frustrated_prompts interrupts api_errors \
    subagent_reads unknown_calls unanswered_calls unmetered_responses answered_changes \
    refused_changes answered_other_calls refused_other_calls read_lookups repeated_reads \
    search_lookups repeated_searches pushback_prompts failed_requests opening_responses \
    opening_thoughts direct_responses direct_thoughts closing_responses closing_thoughts \
    loop_responses loop_thoughts warm_prompt_requests prompt_cache_misses warm_loop_requests \
    loop_cache_misses session_starts start_tokens metered_responses replies reply_words \
    short_output_tokens short_output_pace medium_output_tokens medium_output_pace \
    long_output_tokens long_output_pace longest_output_tokens longest_output_pace checks \
    failed_checks first_checks failed_first_checks editing_turns unverified_turns source_edits \
    edited_files shell_searches";

/// The names that an agent's makers have published, with spaces between them. Any other may be private.
#[derive(Clone, Copy, Default)]
pub struct PublicNames {
    pub tools: &'static str,
    pub plans: &'static str,
    pub efforts: &'static str,
    pub cache_miss_reasons: &'static str,
    pub hook_events: &'static str,
    /// Its own commands, which are logged as skills are.
    pub commands: &'static str,
}

/// The agent's own words for things.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Wording {
    pub name: &'static str,
    /// The environment variable that moves its logs.
    pub folder_variable: &'static str,
    /// Why its logs need an archive, to follow "since".
    pub retention: &'static str,
    /// The command that takes a session up again, to go before its id.
    pub resume: &'static str,
    /// A line for each `{placeholder}` in the table of signals and in the templates, with its text.
    #[serde(skip)]
    pub terms: &'static str,
}

impl Wording {
    pub fn fill(&self, text: &str) -> String {
        let terms = self.terms.lines().filter(|line| line.starts_with('{'));
        let terms = terms.filter_map(|line| line.split_once(' '));
        terms.fold(text.into(), |text, (name, term)| text.replace(name, term))
    }
}
