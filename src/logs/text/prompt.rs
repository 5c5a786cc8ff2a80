//! A prompt's length, language and kind of task, from its words alone.

use std::collections::HashMap;
use std::sync::LazyLock;

use foldhash::fast::FixedState;

use super::phrases::Speaker;
use super::{prose, pushback};
use crate::base::columns::named_enum;
use crate::base::text;

/// The sections of `data/vocabulary.txt` that each word is in.
static VOCABULARY: LazyLock<HashMap<&str, Vec<&str>, FixedState>> = LazyLock::new(|| {
    let mut vocabulary: HashMap<_, Vec<_>, _> = HashMap::default();
    for (_, section, line) in text::sections(include_str!("../../../data/vocabulary.txt")) {
        line.split_whitespace()
            .for_each(|word| vocabulary.entry(word).or_default().push(section));
    }
    vocabulary
});

/// People say what they want first; reading on mostly finds pasted material.
const WORDS_READ: usize = 80;
/// The sections that name a task. The first that fits holds.
const VERBS: [(&str, Task); 5] = [
    ("fix_verbs", Task::Fix),
    ("build_verbs", Task::Build),
    ("review_verbs", Task::Review),
    ("ask_verbs", Task::Question),
    ("question_words", Task::Question),
];
const NOUNS: [(&str, Task); 4] = [
    ("fix_nouns", Task::Fix),
    ("review_nouns", Task::Review),
    ("question_nouns", Task::Question),
    ("build_nouns", Task::Build),
];

named_enum! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub enum Task {
        Question = "question",
        Review = "review",
        Fix = "fix",
        Build = "build",
        #[default]
        Other = "other",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PromptTraits {
    pub words: i32,
    /// `None` for "continue" and the like, which carry on with the task at hand.
    pub task: Option<Task>,
    /// `None` when there is too little to tell.
    pub is_english: Option<bool>,
    pub pushback_points: i32,
}

pub fn read(text: &str) -> PromptTraits {
    let prose = prose::only(text, Speaker::Person)
        .to_lowercase()
        .replace('’', "'");
    let clauses = clauses(&prose);
    let words = clauses.concat();
    let length = count_words(text);
    PromptTraits {
        words: length,
        pushback_points: pushback::points(&prose, length),
        task: task(&clauses, &words, prose.contains(['?', '？'])),
        is_english: is_english(&words),
    }
}

pub fn count_words(text: &str) -> i32 {
    // Chinese, Japanese and Thai are written without spaces, at about two characters a word.
    let unspaced = text.chars().filter(|&c| is_unspaced(c)).count();
    (text.split_whitespace().count() + unspaced / 2) as i32
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0e7f}' | '\u{3040}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}')
}

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    sections: &'static [&'static str],
}

impl<'a> Word<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            text,
            sections: VOCABULARY.get(text).map_or(&[], Vec::as_slice),
        }
    }

    fn is_in(&self, section: &str) -> bool {
        self.sections.contains(&section)
    }
}

fn clauses(prose: &str) -> Vec<Vec<Word<'_>>> {
    let mut budget = WORDS_READ;
    let mut clauses = Vec::new();
    for sentence in prose.split(['.', ',', ';', ':', '!', '?', '\n']) {
        let words = sentence.split(|c: char| !c.is_alphabetic() && c != '\'');
        let words: Vec<_> = words
            .filter(|word| !word.is_empty())
            .take(budget)
            .map(Word::new)
            .collect();
        budget -= words.len();
        if !words.is_empty() {
            clauses.push(words);
        }
        if budget == 0 {
            break;
        }
    }
    clauses
}

fn task(clauses: &[Vec<Word>], words: &[Word], has_question_mark: bool) -> Option<Task> {
    if !words.is_empty() && words.iter().all(|word| word.is_in("follow_ups")) {
        return None;
    }
    let mut asked = Vec::new();
    for clause in clauses {
        for part in clause.split(|word| matches!(word.text, "and" | "then")) {
            let Some(verb) = part.iter().find(|word| !word.is_in("lead_ins")) else {
                continue;
            };
            let named = VERBS.iter().find(|(section, _)| verb.is_in(section));
            asked.extend(named.map(|(_, task)| *task));
            // In "how does it read and write files", the rest is still the question.
            if verb.is_in("question_words") {
                break;
            }
        }
    }
    // "Look at this and fix it" is a fix: a request for a change outranks the rest.
    let is_change = |task: &&Task| matches!(task, Task::Fix | Task::Build);
    let stated = asked.iter().find(is_change).or(asked.first()).copied();
    let is_mentioned = |noun: &&(&str, Task)| words.iter().any(|word| word.is_in(noun.0));
    let mentioned = || NOUNS.iter().find(is_mentioned).map(|(_, task)| *task);
    let task = stated.or(has_question_mark.then_some(Task::Question));
    Some(task.or_else(mentioned).unwrap_or_default())
}

/// Another language needs evidence of its own: a terse English prompt has no common words either.
fn is_english(words: &[Word]) -> Option<bool> {
    let count = |section| words.iter().filter(|word| word.is_in(section)).count();
    let letters = || words.iter().flat_map(|word| word.text.chars());
    let non_latin =
        letters().filter(|&c| c > '\u{036f}' && !('\u{1e00}'..='\u{1eff}').contains(&c));
    let (english, other) = (count("english"), count("other_languages"));
    let is_other_script = non_latin.count() * 4 > letters().count();
    if is_other_script || (other > english && other >= 2 && other * 8 >= words.len()) {
        Some(false)
    } else {
        (english > other).then_some(true)
    }
}
