//! A program's debris on a page: stack traces, template markers, missing values and translation keys.
//!
//! The same words are also what articles and questions are about. The two differ in their
//! surroundings: debris lands among words that the page had before, and writing brings new ones.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::marks::{Mark, Marks, mark};
use super::words::{lasting_words, pairs};
use crate::probe::view::{Run, Setting};
use crate::text;

/// The pairs of words on each side of a match that are its surroundings: about a line.
const NEARBY_PAIRS: usize = 15;
/// So many new pairs there are a sentence or a headline.
const SENTENCE_PAIRS: usize = 5;
/// A template's loop repeats its fault, and people seldom write one thing so often.
const REPEATS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::canary) enum Debris {
    Trace,
    Template,
    Value,
    Key,
    Garble,
}

impl Debris {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::Trace => "a stack trace or a runtime's warning",
            Self::Template => "unfilled template markers",
            Self::Value => "missing values, such as undefined or NaN",
            Self::Key => "raw translation keys",
            Self::Garble => "garbled characters or raw markup",
        }
    }
}

/// The sections of `data/debris.txt`, and whether each has an innocent reading too.
const SECTIONS: [(&str, Debris, bool); 7] = [
    ("trace", Debris::Trace, false),
    ("template", Debris::Template, false),
    ("value", Debris::Value, false),
    ("key", Debris::Key, false),
    ("garble", Debris::Garble, false),
    ("doubtful value", Debris::Value, true),
    ("doubtful key", Debris::Key, true),
];

/// A page's runs of text in order, as marks.
#[derive(Clone, Debug, Default)]
pub(super) struct Passages {
    all: Vec<Passage>,
    /// Every pair of words, and the word at each end of a run, next to which a value may go missing.
    wording: Marks,
}

#[derive(Clone, Debug)]
struct Passage {
    /// Of the words that are no debris. Code and traces have none.
    pairs: Vec<Mark>,
    suspect: Option<Suspect>,
}

#[derive(Clone, Debug)]
struct Suspect {
    debris: Debris,
    is_doubtful: bool,
    is_quoted: bool,
    /// Of what matched.
    text: Mark,
    /// Of that and how often it came before, so that more of the same is news.
    sighting: Mark,
}

impl Passages {
    pub(super) fn of(runs: &[Run]) -> Self {
        let (mut all, mut wording, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
        for (run, matches) in runs.iter().zip(matches_by_run(runs)) {
            let lower = run.text.to_lowercase();
            let ends = [lasting_words(&lower).next(), lasting_words(&lower).last()];
            wording.extend(ends.into_iter().flatten().map(mark));
            wording.extend(pairs(&lower).iter().map(mark));

            let suspect = matches.first().map(|found| {
                let matched = run.text[found.place.clone()].replace(char::is_numeric, "");
                let text = mark(matched.trim());
                let times = seen
                    .entry(text)
                    .and_modify(|times| *times += 1)
                    .or_insert(0);
                Suspect {
                    debris: found.debris,
                    is_doubtful: found.is_doubtful,
                    is_quoted: run.setting == Setting::Quoted,
                    text,
                    sighting: mark(format!("{text} {times}")),
                }
            });
            let is_trace = suspect
                .as_ref()
                .is_some_and(|of| of.debris == Debris::Trace);
            let pairs = match is_trace || run.setting == Setting::Quoted {
                true => Vec::new(),
                false => pairs_between(&run.text, matches),
            };
            if suspect.is_some() || !pairs.is_empty() {
                all.push(Passage { pairs, suspect });
            }
        }
        Self {
            all,
            wording: wording.into_iter().collect(),
        }
    }

    fn suspects(&self) -> impl Iterator<Item = &Suspect> {
        self.all.iter().flat_map(|passage| &passage.suspect)
    }

    fn doubtful_count(&self) -> usize {
        self.suspects().filter(|of| of.is_doubtful).count()
    }
}

/// All that any sample of a baseline had. Stored in baselines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Familiar {
    wording: Marks,
    sightings: Marks,
    doubtful_count: usize,
}

impl Familiar {
    pub(super) fn of<'a>(samples: impl Iterator<Item = &'a Passages> + Clone) -> Self {
        let suspects = samples.clone().flat_map(Passages::suspects);
        Self {
            wording: Marks::shared(samples.clone().map(|sample| &sample.wording), 1),
            sightings: suspects.map(|suspect| suspect.sighting).collect(),
            doubtful_count: samples.map(Passages::doubtful_count).max().unwrap_or(0),
        }
    }

    /// The commonest kind of new debris. What has an innocent reading counts only if it `has_displaced`
    /// some of the usual text.
    pub(super) fn debris_in(&self, now: &Passages, has_displaced: bool) -> Option<Debris> {
        let is_new = |pair: &Mark| !self.wording.has(*pair);
        let novelty = Vec::from_iter(now.all.iter().flat_map(|of| &of.pairs).map(is_new));
        let count = |pairs: &[bool]| pairs.iter().filter(|&&is_new| is_new).count();
        let (mut end, mut repeats, mut found) = (0, HashMap::new(), Vec::new());
        for passage in &now.all {
            let start = end;
            end += passage.pairs.len();
            let suspect = passage.suspect.as_ref();
            let Some(suspect) = suspect.filter(|of| !self.sightings.has(of.sighting)) else {
                continue;
            };
            let is_in_a_sentence = count(&novelty[start..end]) * 2 > end - start;
            if is_in_a_sentence || (!has_displaced && (suspect.is_doubtful || suspect.is_quoted)) {
                continue;
            }
            let nearby = start.saturating_sub(NEARBY_PAIRS)..novelty.len().min(end + NEARBY_PAIRS);
            let times = repeats.entry(suspect.text).or_insert(0);
            *times += usize::from(!suspect.is_doubtful && suspect.debris != Debris::Trace);
            if count(&novelty[nearby]) < SENTENCE_PAIRS || *times >= REPEATS {
                found.push(suspect);
            }
        }
        let doubtful = found.iter().filter(|of| of.is_doubtful).count();
        if doubtful.min(now.doubtful_count().saturating_sub(self.doubtful_count)) < REPEATS {
            found.retain(|suspect| !suspect.is_doubtful);
        }
        let mut kinds = BTreeMap::new();
        for suspect in found {
            *kinds.entry(suspect.debris).or_insert(0) += 1;
        }
        let commonest = kinds.into_iter().rev().max_by_key(|&(_, times)| times);
        commonest.map(|(debris, _)| debris)
    }
}

struct Match {
    debris: Debris,
    is_doubtful: bool,
    /// Within its run.
    place: Range<usize>,
}

/// For each run, in the order of `SECTIONS`.
fn matches_by_run(runs: &[Run]) -> Vec<Vec<Match>> {
    static CUES: LazyLock<[Regex; SECTIONS.len()]> =
        LazyLock::new(|| SECTIONS.map(|section| cues(section.0)));
    static NAME: LazyLock<Regex> = LazyLock::new(|| cues("name"));

    let (mut page, mut starts) = (String::new(), Vec::new());
    for run in runs {
        starts.push(page.len());
        page.extend([&run.text, "\n"]);
    }
    let mut by_run = Vec::from_iter(runs.iter().map(|_| Vec::new()));
    for (cues, (_, debris, is_doubtful)) in CUES.iter().zip(SECTIONS) {
        for found in cues.find_iter(&page) {
            if is_doubtful && NAME.is_match(found.as_str()) {
                continue;
            }
            let first = starts.partition_point(|&start| start <= found.start()) - 1;
            for index in (first..runs.len()).take_while(|&index| starts[index] < found.end()) {
                let (run, start) = (&runs[index], starts[index]);
                let place =
                    found.start().saturating_sub(start)..(found.end() - start).min(run.text.len());
                let can_be_debris = match run.setting {
                    Setting::Plain => true,
                    // A runtime makes no links, so that is the title of a question.
                    Setting::Link => debris != Debris::Trace,
                    Setting::Quoted => debris == Debris::Trace,
                    Setting::Data => !is_doubtful,
                };
                if can_be_debris && !run.text[place.clone()].trim().is_empty() {
                    by_run[index].push(Match {
                        debris,
                        is_doubtful,
                        place,
                    });
                }
            }
        }
    }
    by_run
}

fn cues(section: &str) -> Regex {
    let lines = text::sections(include_str!("../../../data/debris.txt"));
    let lines = lines.filter(|line| line.1 == section && !line.2.is_empty());
    let mut pattern = Vec::from_iter(lines.map(|line| format!("(?:{})", line.2))).join("|");
    // Unicode's classes would take a thousand times the memory.
    for (class, ascii) in [
        (r"\w", "[[:word:]]"),
        (r"\d", "[0-9]"),
        (r"\b", r"(?-u:\b)"),
        (r"\B", r"(?-u:\B)"),
    ] {
        pattern = pattern.replace(class, ascii);
    }
    Regex::new(&pattern).unwrap()
}

fn pairs_between(text: &str, mut matches: Vec<Match>) -> Vec<Mark> {
    matches.sort_by_key(|found| found.place.start);
    let (mut done, mut between) = (0, Vec::new());
    for Match { place, .. } in matches {
        between.push(&text[done..place.start.max(done)]);
        done = done.max(place.end);
    }
    between.push(&text[done..]);
    let all = between.iter().flat_map(|text| pairs(&text.to_lowercase()));
    all.map(mark).collect()
}
