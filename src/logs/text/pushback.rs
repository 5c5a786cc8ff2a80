//! Whether a prompt says that the last work or claim was wrong, missing or unwanted. Most real
//! complaints are polite, so weak cues in `data/pushback.txt` add up, with what led to the prompt.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexSet, RegexSetBuilder};

use crate::base::text;

/// People object first, and explain afterwards.
const WORDS_READ: usize = 60;
/// A longer prompt meets weak cues by chance.
const LONG_PROMPT_WORDS: i32 = 80;
const ENOUGH_POINTS: i32 = 3;
/// About a closing paragraph.
const ENDING_BYTES: usize = 600;

static CUES: LazyLock<(Vec<i32>, RegexSet)> = LazyLock::new(|| {
    let lines = text::sections(include_str!("../../../data/pushback.txt"));
    let cues = lines.filter(|line| !line.2.is_empty());
    let (points, patterns): (_, Vec<_>) = cues
        .map(|(_, points, cue)| (points.parse::<i32>().unwrap(), cue))
        .unzip();
    let set = RegexSetBuilder::new(patterns).unicode(false).build();
    (points, set.unwrap())
});
static SUCCESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i-u)\b(fixed|done|works|working|pass|passes|passing|should now|resolved|complete)\b",
    )
    .unwrap()
});

/// How a reply leaves things.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ReplyEnding {
    ClaimsSuccess,
    /// A "no" is then only an answer.
    Asks,
    #[default]
    Plain,
}

impl ReplyEnding {
    pub fn of(reply: &str) -> Self {
        let reply = reply.trim_end().as_bytes();
        if reply.ends_with(b"?") {
            Self::Asks
        } else if SUCCESS.is_match(&reply[reply.len().saturating_sub(ENDING_BYTES)..]) {
            Self::ClaimsSuccess
        } else {
            Self::Plain
        }
    }
}

/// What the words alone score. `prose` is in lower case, and `words` is the whole prompt's length.
pub fn points(prose: &str, words: i32) -> i32 {
    let lines = prose
        .trim()
        .split('\n')
        .flat_map(|line| line.split_whitespace().chain(["\n"]));
    let opening = Vec::from_iter(lines.take(WORDS_READ)).join(" ");
    let opening = opening.replace(" \n", ".").replace('\'', "");
    let (points, cues) = &*CUES;
    let found = cues.matches(opening.as_bytes()).into_iter();
    found.map(|cue| points[cue]).sum::<i32>() - i32::from(words > LONG_PROMPT_WORDS)
}

pub fn is_pushback(points: i32, last_reply: ReplyEnding, was_stopped: bool) -> bool {
    let for_reply = match last_reply {
        ReplyEnding::ClaimsSuccess => 1,
        ReplyEnding::Asks => -1,
        ReplyEnding::Plain => 0,
    };
    points + for_reply + i32::from(was_stopped) >= ENOUGH_POINTS
}
