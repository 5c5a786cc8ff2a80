//! The phrases behind the text-based metrics, read back from the logs so that their owner can check them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use crate::base::columns::result_row;
use crate::base::keys::key;
use crate::logs::agents;
use crate::logs::jsonl::discover::Found;
use crate::logs::link::hit_key;
use crate::logs::text::phrases::List;
use crate::logs::text::redact;
use crate::signals;
use crate::store::load::{Dataset, Logs};
use crate::store::rows::source::source_key;
use crate::store::tables::engine::Engine;

result_row! {
    pub struct Hit {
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

/// Each after its locator.
type Texts = Vec<(u64, String)>;

pub struct Hits<'a> {
    /// Oldest first.
    pub all: Vec<Hit>,
    logs: &'a Logs,
    files: HashMap<i64, &'a Found>,
    /// By log, for those that have been quoted.
    texts: RefCell<HashMap<i64, Texts>>,
}

impl<'a> Hits<'a> {
    pub fn read(engine: &Engine, logs: &'a Logs) -> Result<Self> {
        let files = logs
            .files
            .iter()
            .map(|file| (source_key(file), file))
            .collect();
        Ok(Self {
            all: engine.rows("phrase_hits")?,
            logs,
            files,
            texts: RefCell::default(),
        })
    }

    pub fn of(&self, list: List) -> impl DoubleEndedIterator<Item = &Hit> {
        self.all.iter().filter(move |hit| hit.list == list.name())
    }

    /// `None` if an earlier phrase list counted it.
    pub fn phrase(&self, hit: &Hit) -> Option<&str> {
        self.logs.rules.phrases.phrase(hit.phrase_key)
    }

    /// `None` if only the archive still knows of it.
    pub fn path(&self, hit: &Hit) -> Option<&Path> {
        Some(&self.files.get(&hit.source_key)?.path)
    }

    /// Redacted. `None` if the log is gone, or no longer has the phrase on that line.
    pub fn excerpt(&self, list: List, hit: &Hit) -> Option<String> {
        let mut texts = self.texts.borrow_mut();
        let texts = texts
            .entry(hit.source_key)
            .or_insert_with(|| self.texts_in(hit.source_key).unwrap_or_default());
        let mut own = texts.iter().filter(|(at, _)| *at == hit.byte_offset as u64);
        own.find_map(|(_, text)| {
            let mut found = self
                .logs
                .rules
                .phrases
                .find(list.speaker(), text)
                .into_iter();
            let found =
                found.find(|found| hit_key(hit.owner_key, key(text), found) == hit.hit_key)?;
            Some(redact::excerpt(text, found.span))
        })
    }

    /// Those of all its hits at once, since some logs can only be read whole.
    fn texts_in(&self, source_key: i64) -> Option<Texts> {
        let log = self.files.get(&source_key)?;
        let own = self.all.iter().filter(|hit| hit.source_key == source_key);
        let locators = BTreeSet::from_iter(own.map(|hit| hit.byte_offset as u64));
        let (agent, _) = agents::recognise(log).ok()??;
        agent.texts_at(log, &Vec::from_iter(locators)).ok()
    }
}

#[derive(Serialize)]
pub struct Place {
    metric: &'static str,
    day: NaiveDate,
    phrase: Option<String>,
    /// `None` once the log has been deleted.
    path: Option<String>,
    line: i64,
    excerpt: Option<String>,
}

/// Where each phrase of `metric`, or of every metric, was counted.
pub fn places(dataset: &Dataset, metric: Option<&str>) -> Result<Vec<Place>> {
    let Some(logs) = &dataset.logs else {
        return Ok(Vec::new());
    };
    let hits = &Hits::read(&dataset.engine, logs)?;
    let wanted = signals::metrics().filter(|signal| metric.is_none_or(|id| id == signal.id));
    let lists = wanted.filter_map(|signal| Some((signal.id, signal.phrases()?)));
    let places = lists.flat_map(|(metric, list)| {
        hits.of(list).map(move |hit| Place {
            metric,
            day: hit.day,
            phrase: hits.phrase(hit).map(Into::into),
            path: hits.path(hit).map(|path| path.to_string_lossy().into()),
            line: hit.line,
            excerpt: hits.excerpt(list, hit),
        })
    });
    Ok(places.collect())
}
