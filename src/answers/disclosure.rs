//! The border between the store and every answer that may be passed on. All names change here, in
//! the tables, before any figure is worked out. Nothing past it has to know what is private.
//!
//! A gateway, a fork or a plugin can put anything where a name is logged. So in an anonymous answer
//! every column of text is numbered, unless it is known here to be public.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::sync::LazyLock;

use anyhow::Result;
use chrono::NaiveDate;
use polars::prelude::DataFrame;
use regex::Regex;

use crate::base::columns::{Name, set_column, values};
use crate::base::text::is_in;
use crate::logs::agents::{self, PublicNames};
use crate::logs::link::NO_CACHING;
use crate::logs::records::notes::server_of;
use crate::logs::text::redact::redact;
use crate::store::load::Dataset;
use crate::store::pricing::Prices;

const NOT_SHOWN: &str = "(not shown)";
const CUSTOM_MODEL: &str = "custom model";
const SESSION: &str = "session";
/// These columns hold coalmine's own words, and nothing from a log.
const OWN_WORDS: &str = "agent check_result context_band count counted_by kind list metric miss month \
    outcome provider refusal service_tier task tool_kind turn_end unit";

static RELEASE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[0-9]{1,2}\.[0-9]{1,3}\.[0-9]{1,4}(-(alpha|beta)(\.[0-9]{1,3}){1,2})?$").unwrap()
});

/// A dataset whose names are those that an answer may show.
pub struct Disclosed {
    pub dataset: Dataset,
    pub is_anonymous: bool,
    pub timezone: &'static str,
    numbers: Numbers,
}

impl Deref for Disclosed {
    type Target = Dataset;

    fn deref(&self) -> &Dataset {
        &self.dataset
    }
}

impl Disclosed {
    pub fn new(mut dataset: Dataset, is_anonymous: bool) -> Result<Self> {
        let (mut numbers, mut timezone) = (Numbers::default(), dataset.window.zone.name());
        let renamed = match is_anonymous {
            true => anonymous_tables(&dataset, &mut numbers)?,
            false => vec![projects_by_folder(&dataset)?],
        };
        dataset.engine = dataset.engine.with(renamed);
        for wanted in [&mut dataset.filter.project, &mut dataset.filter.model]
            .into_iter()
            .flatten()
        {
            *wanted = if is_anonymous {
                NOT_SHOWN.into()
            } else {
                redact(wanted)
            };
        }
        if let Some((logs, models)) = dataset.logs.as_mut().zip(numbers.0.get(CUSTOM_MODEL)) {
            for (model, alias) in models {
                logs.prices.add_alias(alias, model);
            }
        }
        if is_anonymous {
            // The tables have their local days already.
            (timezone, dataset.window.zone) = (NOT_SHOWN, chrono_tz::UTC);
        }
        Ok(Self {
            dataset,
            is_anonymous,
            timezone,
            numbers,
        })
    }

    /// The id that a session has in the logs, from the one that it has here.
    pub fn logged_session_id<'a>(&'a self, shown: &'a str) -> &'a str {
        let mut all = self.numbers.0.get(SESSION).into_iter().flatten();
        all.find(|(_, alias)| *alias == shown)
            .map_or(shown, |(id, _)| id)
    }
}

/// A project goes by its folder's name, or by its path if another in the window has the same one.
fn projects_by_folder(dataset: &Dataset) -> Result<(&'static str, DataFrame)> {
    fn folder(path: &str) -> &str {
        path.rsplit('/')
            .find(|part| !part.is_empty())
            .unwrap_or(path)
    }
    let table = dataset.logs.as_ref().map_or("sums", |_| "unique_contexts");
    let mut frame = dataset.engine.table(table)?;
    let paths: Vec<Name> = values(&frame, "project")?;
    let mut current = BTreeSet::from_iter(&paths);
    if dataset.logs.is_some() {
        let activity = dataset.engine.table("activity")?;
        let days = values::<NaiveDate>(&activity, "day")?.into_iter();
        let used = days.zip(values::<i64>(&activity, "context_key")?);
        let used = BTreeSet::from_iter(
            used.filter_map(|(day, key)| dataset.window.contains(day).then_some(key)),
        );
        let owners = values::<i64>(&frame, "context_key")?
            .into_iter()
            .zip(&paths);
        current = owners
            .filter_map(|(key, path)| used.contains(&key).then_some(path))
            .collect();
    }
    let mut namesakes = BTreeMap::<&str, usize>::new();
    for path in &current {
        *namesakes.entry(folder(path)).or_default() += 1;
    }
    let shown = |path: &Name| match namesakes.get(folder(path)) {
        Some(1) if current.contains(path) => folder(path).into(),
        _ => path.clone(),
    };
    set_column(
        &mut frame,
        "project",
        Vec::from_iter(paths.iter().map(shown)).iter(),
    )?;
    Ok((table, frame))
}

fn anonymous_tables(
    dataset: &Dataset,
    numbers: &mut Numbers,
) -> Result<Vec<(&'static str, DataFrame)>> {
    // A price file may be private too, so only the built-in one says which models are public.
    let prices = Prices::load(None)?;
    let mut tables = Vec::from_iter(
        dataset
            .engine
            .tables()
            .map(|(name, frame)| (name, frame.clone())),
    );
    tables.sort_by_key(|(name, _)| *name);
    if dataset.logs.is_some() {
        // What the answer covers is numbered first, so that the numbers say nothing of the rest.
        anonymise(&mut dataset.engine.table("descriptions")?, &prices, numbers)?;
    }
    for (_, frame) in &mut tables {
        anonymise(frame, &prices, numbers)?;
    }
    Ok(tables)
}

fn anonymise(frame: &mut DataFrame, prices: &Prices, numbers: &mut Numbers) -> Result<()> {
    for (name, kind) in frame.schema().clone().iter() {
        if name == "source_key" {
            // With no log to look in, nothing can be quoted.
            set_column(frame, name, vec![0_i64; frame.height()].iter())?;
        }
        if !kind.is_string() || is_in(OWN_WORDS, name) {
            continue;
        }
        let logged: Vec<Option<Name>> = values(frame, name)?;
        // A note's kind says what it is the name of.
        let kinds: Vec<Name> = match name.as_str() {
            "note_name" => values(frame, "kind")?,
            name => vec![name.into(); logged.len()],
        };
        let rows = || {
            kinds
                .iter()
                .zip(&logged)
                .map(|(kind, text)| Some((kind, text.as_ref()?)))
        };
        let aliases = BTreeSet::from_iter(rows().flatten())
            .into_iter()
            .map(|(kind, text)| ((kind, text), Name::from(alias(kind, text, prices, numbers))));
        let aliases = BTreeMap::from_iter(aliases);
        let shown = Vec::from_iter(rows().map(|row| Some(aliases[&row?].clone())));
        set_column(frame, name, shown.iter())?;
    }
    Ok(())
}

/// What stands for `name`, which is of a column or of a kind of note.
fn alias(kind: &str, name: &str, prices: &Prices, numbers: &mut Numbers) -> String {
    let is_listed = |name, list: fn(PublicNames) -> &'static str| {
        agents::ALL
            .iter()
            .any(|agent| is_in(list(agent.public_names()), name))
    };
    let (noun, is_public) = match kind {
        _ if matches!(name, "" | "unknown") && kind != "member" => return name.into(),
        "model" => match prices.find(name) {
            Some(known) => return known.name.clone(),
            None => (CUSTOM_MODEL, false),
        },
        "cli_version" => ("custom version", RELEASE.is_match(name)),
        "effort" => ("custom effort", is_listed(name, |names| names.efforts)),
        "note_plan" | "plan" => ("custom plan", is_listed(name, |names| names.plans)),
        "cache_miss_reason" => {
            let is_known = is_listed(name, |names| names.cache_miss_reasons);
            ("other reason", is_known || name == NO_CACHING)
        }
        "tool" => match server_of(name) {
            Some(server) => return format!("mcp__{}", numbers.of("server", server)),
            None => ("other tool", is_listed(name, |names| names.tools)),
        },
        "hook_run" | "hook_summary" | "hook_context" => {
            let (event, program) = name.split_once(' ').unzip();
            let event = Some(event.unwrap_or(name))
                .filter(|event| is_listed(event, |names| names.hook_events));
            let program = program.map(|program| numbers.of("program", program));
            return Vec::from_iter(
                [event.unwrap_or("Hook")]
                    .into_iter()
                    .chain(program.as_deref()),
            )
            .join(" ");
        }
        "skill" | "skill_offer" | "skill_use" => ("skill", is_listed(name, |names| names.commands)),
        "server_tools" | "server_instructions" => ("server", false),
        "subagent_offer" => ("subagent", false),
        "instructions_load" | "instructions_edit" => ("file", false),
        // The readers name these themselves.
        "limit_hit" | "limit_reading" => return name.into(),
        "member" => ("person", false),
        "session_id" => (SESSION, false),
        other => (other, false),
    };
    if is_public {
        name.into()
    } else {
        numbers.of(noun, name)
    }
}

/// For each noun, the alias of each private name. One name has one alias in every table.
#[derive(Default)]
struct Numbers(BTreeMap<String, BTreeMap<String, String>>);

impl Numbers {
    fn of(&mut self, noun: &str, name: &str) -> String {
        let known = self.0.entry(noun.into()).or_default();
        let next = format!("{noun} {}", known.len() + 1);
        known.entry(name.into()).or_insert(next).clone()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::columns::column;

    const KINDS: &str = "model cli_version effort cache_miss_reason tool skill subagent member project \
        session_id hook_run hook_context skill_use server_tools instructions_edit a_column_of_a_later_release";

    proptest! {
        #![proptest_config(crate::base::testing::seeded(300))]

        #[test]
        fn a_private_word_is_gone_from_any_column_whatever_is_around_it(
            kind in prop::sample::select(Vec::from_iter(KINDS.split_whitespace())),
            around in "(claude-opus-4-6|2\\.1\\.50|high|Bash|Stop|mcp__mail|clear|)[-_./+ ]{0,2}",
            is_first: bool,
        ) {
            let name = if is_first { format!("zqacme{around}") } else { format!("{around}zqacme") };
            let mut frame = DataFrame::new(1, vec![column(kind, [name].iter()).unwrap()]).unwrap();
            anonymise(&mut frame, &Prices::load(None).unwrap(), &mut Numbers::default()).unwrap();
            prop_assert!(!values::<String>(&frame, kind).unwrap()[0].contains("zqacme"));
        }
    }
}
