//! What coalmine needs to know of a coding agent. Nothing past this trait knows one from another.

use std::io;
use std::path::PathBuf;

use serde::Serialize;

use crate::logs::jsonl::discover::Found;
use crate::logs::jsonl::{Json, Position, Tally};
use crate::logs::records::rules::Rules;
use crate::logs::records::{Conventions, LogFile, Record};

pub trait Agent: Sync {
    /// The value of the `agent` column.
    fn id(&self) -> &'static str;

    fn wording(&self) -> Wording;

    fn conventions(&self) -> Conventions;

    fn default_logs(&self) -> Vec<PathBuf>;

    /// Takes out of `files` those that must not be opened, or only repeat another.
    fn pass_over(&self, _files: &mut Vec<Found>) {}

    /// Where its release notes may be, for logs in `roots`.
    fn changelogs(&self, roots: &[PathBuf]) -> Vec<PathBuf>;

    /// `None` unless the file is one of this agent's logs.
    fn recognise(&self, file: &Found) -> Option<LogFile>;

    /// Hands over the file's records in order. `progress` gets bytes as they are read.
    fn read(
        &self,
        file: &Found,
        rules: &Rules,
        progress: &(dyn Fn(u64) + Sync),
        consume: &mut (dyn FnMut(Record, Position) + Send),
    ) -> io::Result<Tally>;

    /// The texts on a line in which phrases were looked for.
    fn spoken_texts(&self, line: Json) -> Vec<String>;

    /// The id by which the agent's maker knows the request that a line is of.
    fn request_id<'a>(&self, line: Json<'a>) -> Option<&'a str>;

    /// The title that a line gives its session, after its precedence over other kinds of title.
    fn title<'a>(&self, line: Json<'a>) -> Option<(usize, &'a str)>;

    /// The counts that its logs give, with spaces between them. Any other is "not counted".
    fn counts(&self) -> &'static str;

    fn gives(&self, count: &str) -> bool {
        self.counts().split(' ').any(|given| given == count)
    }

    /// The same for every spelling of one of its models. `name` is in lower case.
    fn model_key(&self, name: &str) -> Option<String>;

    fn public_names(&self) -> PublicNames;

    /// Whether nobody would read what a hook of its prints now. `input` is what the hook was given.
    fn is_unattended(&self, _input: Option<&serde_json::Value>) -> bool {
        false
    }
}

/// The names that an agent's makers have published, with spaces between them. Any other may be private.
#[derive(Clone, Copy)]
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
