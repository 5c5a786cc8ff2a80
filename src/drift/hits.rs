//! The phrases behind the text-based metrics, read back from the logs so that their owner can check them.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use chrono::NaiveDate;

use crate::columns::result_row;
use crate::load::Logs;
use crate::logs::rows::key;
use crate::tables::engine::Engine;
use crate::text::phrases::List;
use crate::text::redact;
use crate::{jsonl, logs};

result_row! {
    pub(crate) struct Hit {
        day: NaiveDate,
        list: String,
        phrase_key: i64,
        source_key: i64,
        line: i64,
        byte_offset: i64,
        hit_key: i64,
        owner_key: i64,
    }
}

pub(crate) struct Hits<'a> {
    /// Oldest first.
    pub all: Vec<Hit>,
    logs: &'a Logs,
    paths: HashMap<i64, &'a Path>,
}

impl<'a> Hits<'a> {
    pub(crate) fn read(engine: &mut Engine, logs: &'a Logs) -> Result<Self> {
        let paths = logs
            .files
            .iter()
            .map(|file| (logs::source_key(file), file.path.as_path()))
            .collect();
        Ok(Self {
            all: engine.rows("phrase_hits")?,
            logs,
            paths,
        })
    }

    pub(crate) fn of(&self, list: List) -> impl DoubleEndedIterator<Item = &Hit> {
        self.all.iter().filter(move |hit| hit.list == list.name())
    }

    /// `None` if an earlier phrase list counted it.
    pub(crate) fn phrase(&self, hit: &Hit) -> Option<&str> {
        self.logs.phrases.phrase(hit.phrase_key)
    }

    /// `None` if only the archive still knows of it.
    pub(crate) fn path(&self, hit: &Hit) -> Option<&Path> {
        self.paths.get(&hit.source_key).copied()
    }

    /// Redacted. `None` if the log is gone, or no longer has the phrase on that line.
    pub(crate) fn excerpt(&self, list: List, hit: &Hit) -> Option<String> {
        let mut texts = Vec::new();
        let mut keep = |line: jsonl::Json| texts.extend(logs::spoken_texts(line));
        jsonl::read_line_at(self.path(hit)?, hit.byte_offset as u64, &mut keep).ok()?;
        texts.iter().find_map(|text| {
            let mut found = self.logs.phrases.find(list.speaker(), text).into_iter();
            let found = found
                .find(|found| logs::hit_key(hit.owner_key, key(text), found) == hit.hit_key)?;
            Some(redact::excerpt(text, found.span))
        })
    }
}
