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
use crate::base::text;
use crate::monitors::probe::view::{Run, Setting, View};
use Certainty::{Doubtful, Likely, Sure};

/// The pairs of words on each side of a match that are its surroundings: about a line.
const NEARBY_PAIRS: usize = 15;
/// So many new pairs there are a sentence or a headline.
const SENTENCE_PAIRS: usize = 5;
/// A template's loop repeats its fault, and people seldom write one thing so often.
const REPEATS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Debris {
    Trace,
    Template,
    Value,
    Key,
    Garble,
}

impl Debris {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Trace => "a stack trace or a runtime's warning",
            Self::Template => "unfilled template markers",
            Self::Value => "missing values, such as undefined or NaN",
            Self::Key => "raw translation keys",
            Self::Garble => "garbled characters or raw markup",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Certainty {
    /// It counts whatever is near it.
    Sure,
    Likely,
    /// It has an innocent reading too.
    Doubtful,
}

/// Those of `data/debris.txt`.
const SECTIONS: [(&str, Debris, Certainty); 8] = [
    ("trace", Debris::Trace, Likely),
    ("template", Debris::Template, Likely),
    ("sure value", Debris::Value, Sure),
    ("value", Debris::Value, Likely),
    ("key", Debris::Key, Likely),
    ("garble", Debris::Garble, Likely),
    ("doubtful value", Debris::Value, Doubtful),
    ("doubtful key", Debris::Key, Doubtful),
];

/// A page's text in order, as marks.
#[derive(Clone, Debug, Default)]
pub struct Passages {
    /// Of the words that are no debris. Code and traces have none.
    pairs: Vec<Mark>,
    suspects: Vec<Suspect>,
    /// Every pair of words, and the word at each end of a run, next to which a value may go missing.
    wording: Marks,
}

#[derive(Clone, Debug)]
struct Suspect {
    debris: Debris,
    certainty: Certainty,
    is_quoted: bool,
    /// Its place among the pairs, and that of its run.
    at: usize,
    run: Range<usize>,
    is_first_in_run: bool,
    /// Of what matched.
    text: Mark,
    /// How often that has come so far.
    times: usize,
}

impl Suspect {
    /// It changes each time the count doubles, so that one more row of the same is no news.
    fn sighting(&self, growth: usize) -> Mark {
        mark(format!("{} {}", self.text, (self.times * growth).ilog2()))
    }
}

impl Passages {
    pub fn of(view: &View) -> Self {
        let title = Run {
            text: view.title.clone(),
            ..Run::default()
        };
        let runs = Vec::from_iter([&title].into_iter().chain(&view.runs));
        let (mut page, mut wording, mut seen) = (Self::default(), Vec::new(), HashMap::new());
        for (run, matches) in runs.iter().zip(matches_by_run(&runs)) {
            let lower = run.text.to_lowercase();
            let ends = [lasting_words(&lower).next(), lasting_words(&lower).last()];
            wording.extend(ends.into_iter().flatten().map(mark));
            wording.extend(pairs(&lower).iter().map(mark));
            page.add(run, &matches, &mut seen);
        }
        page.wording = wording.into_iter().collect();
        page
    }

    fn add(&mut self, run: &Run, matches: &[Match], seen: &mut HashMap<Mark, usize>) {
        let is_quoted = run.setting == Setting::Quoted;
        let is_prose = !is_quoted && matches.iter().all(|found| found.debris != Debris::Trace);
        let marks = |text: &str| {
            let all = is_prose.then(|| pairs(&text.to_lowercase()));
            all.into_iter().flatten().map(mark)
        };
        let (start, first, mut done) = (self.pairs.len(), self.suspects.len(), 0);
        for found in matches {
            if found.place.start < done {
                continue;
            }
            self.pairs.extend(marks(&run.text[done..found.place.start]));
            done = found.place.end;
            let text = mark(
                run.text[found.place.clone()]
                    .replace(char::is_numeric, "")
                    .trim(),
            );
            let times = seen.entry(text).or_default();
            *times += 1;
            self.suspects.push(Suspect {
                debris: found.debris,
                certainty: found.certainty,
                is_quoted,
                at: self.pairs.len(),
                run: start..start,
                is_first_in_run: self.suspects.len() == first,
                text,
                times: *times,
            });
        }
        self.pairs.extend(marks(&run.text[done..]));
        for suspect in &mut self.suspects[first..] {
            suspect.run.end = self.pairs.len();
        }
    }

    fn doubtful_count(&self) -> usize {
        self.suspects
            .iter()
            .filter(|of| of.certainty == Doubtful)
            .count()
    }
}

/// All that any sample of a baseline had. Stored in baselines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Familiar {
    wording: Marks,
    sightings: Marks,
    doubtful_count: usize,
}

impl Familiar {
    pub fn of<'a>(samples: impl Iterator<Item = &'a Passages> + Clone) -> Self {
        let suspects = samples.clone().flat_map(|sample| &sample.suspects);
        Self {
            wording: Marks::shared(samples.clone().map(|sample| &sample.wording), 1),
            sightings: suspects
                .flat_map(|of| [of.sighting(1), of.sighting(2)])
                .collect(),
            doubtful_count: samples.map(Passages::doubtful_count).max().unwrap_or(0),
        }
    }

    /// The commonest kind of new debris. What has an innocent reading counts only in place of some of
    /// the usual text, of which `lost` words or pairs are gone.
    pub fn debris_in(&self, now: &Passages, lost: usize) -> Option<Debris> {
        let mut new_before = vec![0];
        for (at, pair) in now.pairs.iter().enumerate() {
            new_before.push(new_before[at] + usize::from(!self.wording.has(*pair)));
        }
        let new_in =
            |from: usize, to: usize| new_before[to.min(now.pairs.len())] - new_before[from];
        let (mut repeats, mut found) = (HashMap::new(), Vec::new());
        for suspect in &now.suspects {
            let Suspect { at, ref run, .. } = *suspect;
            let is_in_a_sentence = new_in(run.start, run.end) * 2 > run.len();
            if self.sightings.has(suspect.sighting(1))
                || is_in_a_sentence
                || (suspect.is_quoted && lost < NEARBY_PAIRS)
            {
                continue;
            }
            let times = repeats.entry(suspect.text).or_insert(0);
            if suspect.is_first_in_run
                && suspect.certainty == Likely
                && suspect.debris != Debris::Trace
            {
                *times += 1;
            }
            let nearby = new_in(at.saturating_sub(NEARBY_PAIRS), at + NEARBY_PAIRS);
            if nearby < SENTENCE_PAIRS || *times >= REPEATS || suspect.certainty == Sure {
                found.push(suspect);
            }
        }
        let doubtful = found.iter().filter(|of| of.certainty == Doubtful).count();
        let gained = now.doubtful_count().saturating_sub(self.doubtful_count);
        if doubtful.min(gained).min(lost) < REPEATS {
            found.retain(|suspect| suspect.certainty != Doubtful);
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
    certainty: Certainty,
    /// Within its run.
    place: Range<usize>,
}

/// For each run, from its start. Of two that start together, the earlier section comes first.
fn matches_by_run(runs: &[&Run]) -> Vec<Vec<Match>> {
    static CUES: LazyLock<[Regex; SECTIONS.len()]> =
        LazyLock::new(|| SECTIONS.map(|section| cues(section.0)));
    static NAME: LazyLock<Regex> = LazyLock::new(|| cues("name"));

    let (mut page, mut starts) = (String::new(), Vec::new());
    for run in runs {
        starts.push(page.len());
        page.extend([&run.text, "\n"]);
    }
    let mut by_run = Vec::from_iter(runs.iter().map(|_| Vec::new()));
    for (cues, (_, debris, certainty)) in CUES.iter().zip(SECTIONS) {
        for found in cues.find_iter(&page) {
            if certainty == Doubtful && NAME.is_match(found.as_str()) {
                continue;
            }
            let first = starts.partition_point(|&start| start <= found.start()) - 1;
            for index in (first..runs.len()).take_while(|&index| starts[index] < found.end()) {
                let (run, start) = (&runs[index], starts[index]);
                let within = |at: usize| at.saturating_sub(start).min(run.text.len());
                let place = within(found.start())..within(found.end());
                let can_be_debris = match run.setting {
                    Setting::Plain => true,
                    // A runtime makes no links, so that is the title of a question.
                    Setting::Link => debris != Debris::Trace,
                    Setting::Quoted => debris == Debris::Trace,
                    // Data holds markup, templates and keys as a matter of course.
                    Setting::Data => {
                        matches!(debris, Debris::Trace | Debris::Value) && certainty != Doubtful
                    }
                };
                // PHP sets parts of its warning in bold, and someone who quotes one pastes plain text.
                let is_marked_up = debris == Debris::Trace
                    && run.setting == Setting::Plain
                    && place.len() < found.as_str().trim().len();
                if can_be_debris && !run.text[place.clone()].trim().is_empty() {
                    by_run[index].push(Match {
                        debris,
                        certainty: if is_marked_up { Sure } else { certainty },
                        place,
                    });
                }
            }
        }
    }
    for matches in &mut by_run {
        matches.sort_by_key(|found| found.place.start);
    }
    by_run
}

fn cues(section: &str) -> Regex {
    let lines = text::sections(include_str!("../../../../data/debris.txt"));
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
