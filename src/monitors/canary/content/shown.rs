//! One sample's page, with its text reduced to marks.

use std::sync::LazyLock;

use regex::Regex;

use super::debris::Passages;
use super::health::JsonHealth;
use super::marks::{Marks, mark};
use super::nulls::Columns;
use super::words::{lasting_words, pairs, words};
use crate::base::text;
use crate::monitors::probe::ending::SourceEnding;
use crate::monitors::probe::view::View;

/// A longer heading is a headline, and a page with more of them is no notice.
const NOTICE_HEADING_WORDS: usize = 8;
const NOTICE_HEADINGS: usize = 6;
/// A page of so few words may be only waiting for its data.
const PLACEHOLDER_WORDS: usize = 40;

#[derive(Clone, Debug, Default)]
pub struct Shown {
    pub words: usize,
    pub has_media: bool,
    pub has_scripts: bool,
    pub says_loading: bool,
    pub title: Marks,
    pub heading: Marks,
    pub pairs: Marks,
    /// Without the menus, header and footer.
    pub main_words: usize,
    pub main_pairs: Marks,
    pub passages: Passages,
    pub outline: Marks,
    pub filled_mounts: Marks,
    pub empty_mounts: Marks,
    /// What it has of `data/notices.txt`, anywhere and in its title or headings.
    pub notices: Notices,
    pub leading_notices: Notices,
    pub ending: SourceEnding,
    pub last_words: Marks,
    /// What has no words: pictures, and the values of JSON.
    pub items: usize,
    pub health: JsonHealth,
    pub columns: Columns,
}

#[derive(Clone, Debug, Default)]
pub struct Notices {
    pub all: Marks,
    /// Without the announcements, which a working page makes too.
    pub failures: Marks,
}

impl Shown {
    pub fn of(view: &View) -> Self {
        let texts = Vec::from_iter(view.runs.iter().map(|run| run.text.to_lowercase()));
        let main = texts
            .iter()
            .zip(&view.runs)
            .filter_map(|(text, run)| (!run.is_in_frame).then_some(text));
        let headings = Vec::from_iter(view.headings.iter().map(|text| text.to_lowercase()));
        let title = view.title.to_lowercase();
        let word_count = texts.iter().map(|text| words(text).count()).sum();
        let has_few = headings.len() <= NOTICE_HEADINGS;
        let leading = headings
            .iter()
            .take(if has_few { NOTICE_HEADINGS } else { 1 });
        let leading = leading.filter(|text| words(text).count() <= NOTICE_HEADING_WORDS);
        let mounts = |wanted| {
            let mounts = view.mounts.iter();
            Marks::of(mounts.filter_map(|(name, &is_filled)| (is_filled == wanted).then_some(name)))
        };
        let columns = view.json.as_ref().map(Columns::of).unwrap_or_default();
        let last = texts
            .iter()
            .map(|text| pairs(text))
            .rfind(|pairs| !pairs.is_empty());
        let is_loading = |text: &String| words(text).next() == Some("loading");
        Self {
            ending: view.ending,
            last_words: Marks::of(last.map(|pairs| pairs.join(" "))),
            items: view.pictures + columns.scalars(),
            health: view.json.as_ref().map(JsonHealth::of).unwrap_or_default(),
            columns,
            filled_mounts: mounts(true),
            empty_mounts: mounts(false),
            words: word_count,
            has_media: view.has_media,
            has_scripts: view.has_scripts,
            says_loading: word_count <= PLACEHOLDER_WORDS && texts.iter().any(is_loading),
            title: Marks::of(lasting_words(&title)),
            heading: Marks::of(headings.iter().take(1).flat_map(|text| lasting_words(text))),
            pairs: Marks::of(texts.iter().flat_map(|text| pairs(text))),
            main_words: main.clone().map(|text| words(text).count()).sum(),
            main_pairs: Marks::of(main.flat_map(|text| pairs(text))),
            passages: Passages::of(view),
            outline: Marks::of(&view.outline),
            notices: notices(texts.iter().chain([&title])),
            leading_notices: notices(leading.chain([&title])),
        }
    }

    pub fn is_blank(&self) -> bool {
        self.words == 0 && !self.has_media
    }

    /// As served, it leaves its main content to its scripts.
    pub fn is_shell(&self) -> bool {
        let has_empty_mount = self.empty_mounts.len() > 0 && self.main_words <= PLACEHOLDER_WORDS;
        self.has_scripts && (self.is_blank() || self.says_loading || has_empty_mount)
    }
}

fn notices<'a>(texts: impl Iterator<Item = &'a String>) -> Notices {
    static CUES: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
        let lines = text::sections(include_str!("../../../../data/notices.txt"));
        let cues = lines.filter(|(_, _, cue)| !cue.is_empty());
        Vec::from_iter(cues.map(|(_, section, cue)| (section, Regex::new(cue).unwrap())))
    });
    let mut notices = Notices::default();
    for text in texts {
        for (section, cue) in CUES.iter() {
            for found in cue.find_iter(text.trim()).map(|found| mark(found.as_str())) {
                notices.all.insert(found);
                if *section == "failure" {
                    notices.failures.insert(found);
                }
            }
        }
    }
    notices
}
