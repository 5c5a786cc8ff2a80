//! One sample's page, with its text reduced to marks.

use std::sync::LazyLock;

use regex::Regex;

use super::marks::Marks;
use crate::probe::view::View;
use crate::text;

/// A longer heading is a headline, and a page with more of them is no notice.
const NOTICE_HEADING_WORDS: usize = 8;
const NOTICE_HEADINGS: usize = 6;
/// A page of so few words may be only waiting for its data.
const PLACEHOLDER_WORDS: usize = 40;

#[derive(Clone, Debug, Default)]
pub(in crate::canary) struct Shown {
    pub(super) words: usize,
    pub(super) has_media: bool,
    pub(in crate::canary) has_scripts: bool,
    pub(in crate::canary) says_loading: bool,
    pub(super) title: Marks,
    pub(super) heading: Marks,
    /// Neighbouring words. Unrelated texts share many words, and hardly any pairs.
    pub(super) pairs: Marks,
    pub(super) outline: Marks,
    pub(super) filled_mounts: Marks,
    pub(super) empty_mounts: Marks,
    /// What it has of `data/notices.txt`, anywhere and in its title or headings.
    pub(super) notices: Marks,
    pub(super) leading_notices: Marks,
}

impl Shown {
    pub(in crate::canary) fn of(view: &View) -> Self {
        let lower = |texts: &[String]| Vec::from_iter(texts.iter().map(|text| text.to_lowercase()));
        let (texts, headings) = (lower(&view.texts), lower(&view.headings));
        let title = view.title.to_lowercase();
        let word_count = texts.iter().map(|text| words(text).count()).sum();
        let leading = if headings.len() <= NOTICE_HEADINGS {
            NOTICE_HEADINGS
        } else {
            1
        };
        let leading = headings.iter().take(leading);
        let leading = leading.filter(|text| words(text).count() <= NOTICE_HEADING_WORDS);
        let mounts = |is_filled| {
            view.mounts
                .iter()
                .filter(move |of| *of.1 == is_filled)
                .map(|of| of.0)
        };
        Self {
            filled_mounts: mounts(true).collect(),
            empty_mounts: mounts(false).collect(),
            words: word_count,
            has_media: view.has_media,
            has_scripts: view.has_scripts,
            says_loading: word_count <= PLACEHOLDER_WORDS
                && texts
                    .iter()
                    .any(|text| words(text).next() == Some("loading")),
            title: lasting_words(&title).collect(),
            heading: headings
                .iter()
                .take(1)
                .flat_map(|text| lasting_words(text))
                .collect(),
            pairs: texts.iter().flat_map(|text| pairs(text)).collect(),
            outline: view.outline.iter().collect(),
            notices: notices(texts.iter().chain([&title])),
            leading_notices: notices(leading.chain([&title])),
        }
    }

    pub(in crate::canary) fn is_blank(&self) -> bool {
        self.words == 0 && !self.has_media
    }
}

/// Where no spaces are written, each character stands for a word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let unspaced = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]";
        Regex::new(&format!(r"{unspaced}|[\w--{unspaced}]+")).unwrap()
    });
    WORD.find_iter(text).map(|word| word.as_str())
}

/// Times, prices, counts and ids change by themselves.
fn lasting_words(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| !word.contains(char::is_numeric))
}

fn pairs(text: &str) -> Vec<String> {
    let words = Vec::from_iter(lasting_words(text));
    let pairs = words.windows(words.len().clamp(1, 2));
    pairs.map(|pair| pair.join(" ")).collect()
}

fn notices<'a>(texts: impl Iterator<Item = &'a String>) -> Marks {
    static CUES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let lines = text::sections(include_str!("../../../data/notices.txt"));
        let cues = lines.map(|line| line.2).filter(|cue| !cue.is_empty());
        cues.map(|cue| Regex::new(cue).unwrap()).collect()
    });
    let texts = Vec::from_iter(
        texts
            .map(|text| text.trim())
            .filter(|text| !text.is_empty()),
    );
    let found = |cue: &'static Regex| texts.iter().flat_map(|text| cue.find_iter(text));
    CUES.iter()
        .flat_map(found)
        .map(|cue| cue.as_str())
        .collect()
}
