//! Whether a page still shows what it showed in nearly every sample of the baseline.
//! Text that rotated within the baseline is thereby left out.

use serde::{Deserialize, Serialize};

use super::debris::{Debris, Familiar};
use super::fault::Fault;
use super::health::UsualHealth;
use super::marks::Marks;
use super::nulls::UsualColumns;
use super::shown::Shown;
use crate::monitors::probe::ending::SourceEnding;

/// A page with fewer steady pairs of words than this is changed whole by an ordinary edit.
const TELLING_PAIRS: usize = 8;
const TELLING_LOSS_WORDS: usize = 4;
/// The most new pairs in a notice. Content that rotated in has more.
const NOTICE_PAIRS: f64 = 60.0;
/// The most in a stand-in such as "Failed to load".
const PLACEHOLDER_PAIRS: f64 = 5.0;
/// With this share of what it usually shows, it is the same page after an edit.
const SAME_PAGE: f64 = 0.75;

/// Stored in baselines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Usual {
    /// The fewest in a sample, leaving out the lowest tenth of them.
    words: usize,
    has_media: bool,
    title: Marks,
    heading: Marks,
    /// A sample of the `steady_pairs`.
    pairs: Marks,
    steady_pairs: usize,
    outline: Marks,
    #[serde(default)]
    filled_mounts: Marks,
    notices: Marks,
    leading_notices: Marks,
    /// Older files lack these three.
    main: Option<MainContent>,
    familiar: Option<Familiar>,
    structure: Option<Structure>,
}

/// What the words alone do not tell.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Structure {
    /// The worst in a sample, leaving out the worst tenth of them.
    ending: SourceEnding,
    last_words: Marks,
    items: usize,
    health: UsualHealth,
    columns: UsualColumns,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct MainContent {
    words: usize,
    pairs: Marks,
}

impl Usual {
    pub fn of(samples: &[&Shown]) -> Option<Self> {
        let strays = samples.len() / 10;
        let fewest = |count: fn(&Shown) -> usize| {
            let mut counts = Vec::from_iter(samples.iter().copied().map(count));
            counts.sort_unstable();
            counts.get(strays).copied()
        };
        let shared = |pick: fn(&Shown) -> &Marks, fewest| {
            Marks::shared(samples.iter().copied().map(pick), fewest)
        };
        let most = samples.len() - strays;
        let pairs = shared(|shown| &shown.pairs, most);
        let mut endings = Vec::from_iter(samples.iter().map(|shown| shown.ending));
        endings.sort_unstable();
        Some(Self {
            words: fewest(|shown| shown.words)?,
            has_media: samples.iter().filter(|shown| shown.has_media).count() >= most,
            title: shared(|shown| &shown.title, most).sampled(),
            heading: shared(|shown| &shown.heading, most).sampled(),
            steady_pairs: pairs.len(),
            pairs: pairs.sampled(),
            outline: shared(|shown| &shown.outline, most).sampled(),
            filled_mounts: shared(|shown| &shown.filled_mounts, most),
            notices: shared(|shown| &shown.notices.all, 1),
            leading_notices: shared(|shown| &shown.leading_notices.all, 1),
            main: Some(MainContent {
                words: fewest(|shown| shown.main_words)?,
                pairs: shared(|shown| &shown.main_pairs, most).sampled(),
            }),
            familiar: Some(Familiar::of(samples.iter().map(|shown| &shown.passages))),
            structure: Some(Structure {
                ending: *endings.iter().nth_back(strays)?,
                last_words: shared(|shown| &shown.last_words, 1),
                items: fewest(|shown| shown.items)?,
                health: UsualHealth::of(samples.iter().map(|shown| &shown.health)),
                columns: UsualColumns::of(samples.iter().map(|shown| &shown.columns)),
            }),
        })
    }

    pub fn knows_debris(&self) -> bool {
        self.familiar.is_some()
    }

    pub fn knows_structure(&self) -> bool {
        self.structure.is_some()
    }

    pub fn fault(&self, now: &Shown) -> Option<Fault> {
        let (kept, structure) = (self.pairs.share_in(&now.pairs), self.structure.as_ref());
        if structure.is_some_and(|usual| usual.health.is_worse(&now.health)) {
            Some(Fault::Unwell)
        } else if structure.is_some_and(|usual| usual.columns.is_nulled(&now.columns)) {
            Some(Fault::Nulled)
        } else if now.is_blank() {
            (self.words > 0 || self.has_media).then_some(Fault::Blank)
        } else if self.filled_mounts.share_in(&now.empty_mounts) > Some(0.0) {
            Some(Fault::Missing("its main content".to_owned()))
        } else if let Some(debris) = self.debris(now, kept) {
            Some(Fault::Debris(debris))
        } else if self.is_notice(now, kept) {
            Some(Fault::Notice(kept.unwrap_or(0.0)))
        } else if structure.is_some_and(|usual| self.is_cut_off(usual, now)) {
            Some(Fault::CutOff)
        } else if let Some((now, usual)) = self.shrinkage(now) {
            Some(Fault::Shrunk(now, usual))
        } else {
            kept.filter(|&kept| self.is_replaced(now, kept))
                .map(Fault::Replaced)
        }
    }

    /// It shows what it usually does, so that its size and its address say nothing more.
    pub fn is_same_page(&self, now: &Shown) -> bool {
        let is_kept = |share: f64| share >= SAME_PAGE;
        let has_most = |now: usize, usual: usize| now as f64 >= SAME_PAGE * usual as f64;
        let items = self.structure.as_ref().map_or(0, |usual| usual.items);
        // A shell proves nothing, since every address of an app has the same one.
        !now.is_shell()
            && self.pairs.share_in(&now.pairs).map_or(items > 0, is_kept)
            && self.main_kept(now).is_none_or(is_kept)
            && has_most(now.words, self.words)
            && has_most(now.items, items)
    }

    /// A minifier drops end tags too, and a slip leaves an element open, but neither loses the last words.
    fn is_cut_off(&self, usual: &Structure, now: &Shown) -> bool {
        let has_lost_end =
            now.words < self.words && now.last_words.has_more_than(&usual.last_words);
        now.ending > usual.ending
            && match now.ending {
                SourceEnding::Severed => true,
                SourceEnding::Unclosed => {
                    has_lost_end || (now.words as f64) < SAME_PAGE * self.words as f64
                }
                SourceEnding::Implied | SourceEnding::Closed => {
                    has_lost_end && self.has_lost_its_tail(now)
                }
            }
    }

    /// A tenth of its words are gone, and it is no other page.
    fn has_lost_its_tail(&self, now: &Shown) -> bool {
        let is_kept =
            |usual: &Marks, now| usual.share_in(now).is_none_or(|share| share >= SAME_PAGE);
        now.words * 10 <= self.words * 9
            && is_kept(&self.title, &now.title)
            && is_kept(&self.heading, &now.heading)
    }

    /// Some of the usual text is gone, with nothing in its place. Alone, that may be an edit.
    pub fn has_only_lost(&self, now: &Shown) -> bool {
        let is_lost = |kept| kept < 0.95 && self.fresh_pairs(now, kept) <= PLACEHOLDER_PAIRS;
        now.words < self.words && self.pairs.share_in(&now.pairs).is_some_and(is_lost)
    }

    fn main_kept(&self, now: &Shown) -> Option<f64> {
        self.main.as_ref()?.pairs.share_in(&now.main_pairs)
    }

    fn lost_pairs(&self, kept: f64) -> f64 {
        (1.0 - kept) * self.steady_pairs as f64
    }

    fn fresh_pairs(&self, now: &Shown, kept: f64) -> f64 {
        now.pairs.len() as f64 - kept * self.steady_pairs as f64
    }

    fn debris(&self, now: &Shown, kept: Option<f64>) -> Option<Debris> {
        let lost = self.lost_pairs(kept.unwrap_or(1.0)).round() as usize;
        let lost = lost.max(self.words.saturating_sub(now.words));
        self.familiar.as_ref()?.debris_in(&now.passages, lost)
    }

    /// The words now and the usual number, if the page or its main content has lost most of them.
    fn shrinkage(&self, now: &Shown) -> Option<(usize, usize)> {
        let is_under = |share: usize, now: usize, usual: usize| {
            now * share < usual && (now == 0 || usual - now >= TELLING_LOSS_WORDS)
        };
        let main = self.main.as_ref();
        let is_hollow = main.is_some_and(|main| {
            // The words may only have moved into a header.
            is_under(4, now.main_words, main.words) && now.words + main.words / 2 <= self.words
        });
        (is_hollow || is_under(2, now.words, self.words)).then_some((now.words, self.words))
    }

    /// A notice takes the place of the content. A banner or a teaser leaves most of it standing.
    fn is_notice(&self, now: &Shown, kept: Option<f64>) -> bool {
        let leads = now.leading_notices.all.has_more_than(&self.leading_notices);
        let Some(kept) = kept else {
            return leads;
        };
        let fresh = self.fresh_pairs(now, kept);
        let is_short = fresh <= NOTICE_PAIRS;
        if self.main_kept(now).unwrap_or(kept) < 0.5 {
            return is_short && (leads || now.notices.all.has_more_than(&self.notices));
        }
        let fails_in_heading = (now.leading_notices.failures).has_more_than(&self.leading_notices);
        let fails = now.notices.failures.has_more_than(&self.notices);
        // An error message is much shorter than what it replaces. A news story about an error is not.
        let is_stand_in = is_short && fresh <= PLACEHOLDER_PAIRS.max(self.lost_pairs(kept) / 2.0);
        is_stand_in && ((fails_in_heading && kept <= 0.9) || (fails && kept <= 0.8))
    }

    /// Under the same title, heading and outline, even all-new text is only today's content.
    fn is_replaced(&self, now: &Shown, kept: f64) -> bool {
        let is_lost = |usual: &Marks, now| usual.share_in(now).map(|share| share < 0.5);
        let signs = [
            is_lost(&self.title, &now.title),
            is_lost(&self.heading, &now.heading),
            is_lost(&self.outline, &now.outline),
        ];
        let lost = signs.iter().filter(|&&sign| sign == Some(true)).count();
        if self.steady_pairs < TELLING_PAIRS {
            return kept < 0.1 && lost >= 2;
        }
        let has_no_frame = signs == [None; 3];
        (kept < 0.1 && (lost >= 1 || has_no_frame))
            || (kept < 0.25 && lost >= 2)
            || (kept < 0.6 && lost == 3)
    }
}
