//! Finds the tracked phrases in prose. `data/phrases.txt` explains the list format.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::{Context, Result, bail, ensure};
use xxhash_rust::xxh3::xxh3_64;

use super::prose;
pub use super::prose::Speaker;
use crate::base::columns::named_enum;
use crate::base::{files, text};

const BUILT_IN: &str = include_str!("../../../data/phrases.txt");
/// A phrase ends a turn only if it is within this many bytes of the reply's end: a short paragraph.
const ENDING_BYTES: usize = 400;
const NO_BREAK_SPACE: char = '\u{a0}';

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    pub enum List {
        ReasoningLoops = "reasoning_loops",
        AdmittedErrors = "admitted_errors",
        ShortcutWords = "shortcut_words",
        PrematureStops = "premature_stops",
        Frustration = "frustration",
        Words = "words",
    }
}

impl List {
    pub const ALL: [Self; 6] = [
        Self::ReasoningLoops,
        Self::AdmittedErrors,
        Self::ShortcutWords,
        Self::PrematureStops,
        Self::Frustration,
        Self::Words,
    ];

    pub fn speaker(self) -> Speaker {
        match self {
            Self::Frustration | Self::Words => Speaker::Person,
            _ => Speaker::Model,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PhraseMatch {
    pub list: List,
    /// Stands for the phrase where text must not be stored.
    pub phrase_key: i64,
    pub span: Range<usize>,
}

#[derive(Clone)]
struct Rule {
    list: List,
    phrase: String,
    key: i64,
    starts_sentence: bool,
    ends_clause: bool,
    cancels: bool,
}

struct Matcher {
    automaton: AhoCorasick,
    /// One for each of the automaton's patterns.
    rules: Vec<Rule>,
}

pub struct Phrases {
    person: Matcher,
    model: Matcher,
    /// Differs between lists that would count differently.
    pub fingerprint: String,
    /// The same for each list alone, in the order of [`List::ALL`].
    pub list_fingerprints: Vec<u32>,
}

impl Phrases {
    /// The built-in lists, with the sections of `replacements` in place of theirs.
    pub fn load(replacements: Option<&Path>) -> Result<Self> {
        let mut lists = parse(BUILT_IN)?;
        if let Some(path) = replacements {
            let replaced = parse_file(path);
            lists.extend(
                replaced.with_context(|| format!("cannot use --phrases {}", path.display()))?,
            );
        }
        let rules = lists
            .iter()
            .flat_map(|(&list, lines)| lines.iter().map(move |line| Rule::new(list, line)));
        let matcher =
            |speaker| Matcher::new(rules.clone().filter(|rule| rule.list.speaker() == speaker));
        let spelled: Vec<_> = lists
            .iter()
            .map(|(list, lines)| format!("[{}]\n{}", list.name(), lines.join("\n")))
            .collect();
        Ok(Self {
            person: matcher(Speaker::Person)?,
            model: matcher(Speaker::Model)?,
            fingerprint: format!("{:08x}", xxh3_64(spelled.join("\n").as_bytes()) as u32),
            list_fingerprints: spelled
                .iter()
                .map(|list| xxh3_64(list.as_bytes()) as u32)
                .collect(),
        })
    }

    /// The matches in what `speaker` wrote, leaving out code, quotations and pastes.
    pub fn find(&self, speaker: Speaker, text: &str) -> Vec<PhraseMatch> {
        if text.contains(NO_BREAK_SPACE) {
            return self.find_with_plain_spaces(speaker, text);
        }
        let matcher = match speaker {
            Speaker::Person => &self.person,
            Speaker::Model => &self.model,
        };
        // Most text has no candidate at all, and is spared the slower reading.
        if !matcher.automaton.is_match(text) {
            return Vec::new();
        }
        matcher.find(&prose::only(text, speaker))
    }

    fn find_with_plain_spaces(&self, speaker: Speaker, text: &str) -> Vec<PhraseMatch> {
        // Each replacement is one byte shorter, so the spans are moved back to where they were.
        let replaced = text.match_indices(NO_BREAK_SPACE).enumerate();
        let spaces: Vec<_> = replaced.map(|(earlier, (at, _))| at - earlier).collect();
        let original = |at| at + spaces.partition_point(|&space| space < at);
        let mut matches = self.find(speaker, &text.replace(NO_BREAK_SPACE, " "));
        for found in &mut matches {
            found.span = original(found.span.start)..original(found.span.end);
        }
        matches
    }

    /// The phrase behind a key, if it is still on a list.
    pub fn phrase(&self, key: i64) -> Option<&str> {
        let mut rules = self.person.rules.iter().chain(&self.model.rules);
        rules
            .find(|rule| rule.key == key)
            .map(|rule| rule.phrase.as_str())
    }
}

fn parse_file(path: &Path) -> Result<BTreeMap<List, Vec<String>>> {
    let file = files::read_text(path)?;
    ensure!(
        !file.contains(char::REPLACEMENT_CHARACTER),
        "it is not UTF-8"
    );
    parse(&text::with_plain_spaces(&file))
}

fn parse(file: &str) -> Result<BTreeMap<List, Vec<String>>> {
    let mut lists: BTreeMap<List, Vec<String>> = BTreeMap::new();
    for (number, section, line) in text::sections(file) {
        let Some(list) = List::ALL.into_iter().find(|list| list.name() == section) else {
            let names = List::ALL
                .map(|list| format!("[{}]", list.name()))
                .join(", ");
            bail!("line {number}: phrases go one to a line under one of {names}");
        };
        let lines = lists.entry(list).or_default();
        if !line.is_empty() {
            ensure!(
                !Rule::new(list, line).phrase.is_empty(),
                "line {number}: the phrase is empty"
            );
            let words = Vec::from_iter(line.split_whitespace());
            lines.push(words.join(" ").to_lowercase().replace('’', "'"));
        }
    }
    ensure!(
        !lists.is_empty(),
        "it has no section, such as [frustration]"
    );
    for lines in lists.values_mut() {
        lines.sort();
        lines.dedup();
    }
    Ok(lists)
}

impl Rule {
    fn new(list: List, line: &str) -> Self {
        let phrase = line
            .trim_start_matches(['!', '^'])
            .trim_end_matches('$')
            .trim();
        Self {
            list,
            phrase: phrase.to_owned(),
            key: xxh3_64(phrase.as_bytes()) as i64,
            starts_sentence: line.starts_with('^'),
            ends_clause: line.ends_with('$'),
            cancels: line.starts_with('!'),
        }
    }

    fn accepts(&self, text: &str, span: &Range<usize>) -> bool {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let joins_before = self.phrase.starts_with(is_word) && before.ends_with(is_word);
        let joins_after = self.phrase.ends_with(is_word) && after.starts_with(is_word);
        let lead = before.trim_end_matches([' ', '*', '_', '-']);
        let tail = after.trim_start_matches([' ', '*']);
        let is_mid_sentence = !lead.is_empty() && !lead.ends_with(['.', '!', '?', ':', '\n', '—']);
        let is_misplaced = (self.starts_sentence && is_mid_sentence)
            || (self.ends_clause && tail.starts_with(is_word))
            || (self.list == List::PrematureStops && after.trim_end().len() > ENDING_BYTES);
        !(joins_before || joins_after || is_misplaced)
    }
}

impl Matcher {
    fn new(listed: impl Iterator<Item = Rule>) -> Result<Self> {
        let (mut patterns, mut rules) = (Vec::new(), Vec::new());
        for rule in listed {
            // The automaton folds ASCII case only, and people type either apostrophe.
            let mut spellings = vec![rule.phrase.clone(), rule.phrase.replace('\'', "’")];
            if !rule.phrase.is_ascii() {
                let mut chars = rule.phrase.chars();
                let first = chars.next().into_iter().flat_map(char::to_uppercase);
                spellings.extend([first.chain(chars).collect(), rule.phrase.to_uppercase()]);
            }
            spellings.dedup();
            rules.extend(vec![rule; spellings.len()]);
            patterns.extend(spellings);
        }
        let automaton = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::DFA))
            .build(patterns)?;
        Ok(Self { automaton, rules })
    }

    fn find(&self, text: &str) -> Vec<PhraseMatch> {
        let mut found: Vec<_> = self
            .automaton
            .find_overlapping_iter(text)
            .map(|hit| (&self.rules[hit.pattern()], hit.range()))
            .filter(|(rule, span)| rule.accepts(text, span))
            .collect();
        found.sort_by_key(|(rule, span)| (rule.list, span.start, usize::MAX - span.end));

        // Each run of overlapping matches counts once, under its first and longest phrase.
        let mut runs: Vec<(PhraseMatch, bool)> = Vec::new();
        for (rule, span) in found {
            match runs.last_mut() {
                Some((run, cancelled)) if run.list == rule.list && span.start < run.span.end => {
                    run.span.end = run.span.end.max(span.end);
                    *cancelled |= rule.cancels;
                }
                _ => runs.push((
                    PhraseMatch {
                        list: rule.list,
                        phrase_key: rule.key,
                        span,
                    },
                    rule.cancels,
                )),
            }
        }
        runs.into_iter()
            .filter(|(_, cancelled)| !cancelled)
            .map(|(run, _)| run)
            .collect()
    }
}
