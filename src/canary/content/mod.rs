//! Whether a page still shows what it showed in nearly every sample of the baseline.
//! Text that rotated within the baseline is thereby left out, and no message quotes the page.

mod expected;
mod marks;
mod shown;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub(crate) use expected::Expected;
use marks::Marks;
pub(super) use shown::Shown;

/// A page with fewer steady pairs of words than this is changed whole by an ordinary edit.
const TELLING_PAIRS: usize = 8;
const TELLING_LOSS_WORDS: usize = 4;
/// A notice says little. Text that only rotated in says more.
const NOTICE_PAIRS: f64 = 60.0;
const PLACEHOLDER_PAIRS: f64 = 5.0;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Fault {
    /// What `--expect` or `--expect-selector` named, or the app within a frame that still shows.
    Missing(String),
    Blank,
    /// A maintenance or error page, with the share of the usual text that is left.
    Notice(f64),
    /// The words now, and the fewest that were usual.
    Shrunk(usize, usize),
    /// Another page, with the share of the usual text that is left.
    Replaced(f64),
}

impl Fault {
    /// One sample with it has failed. The others may be a variant that the baseline did not meet.
    pub(super) fn is_failure(&self) -> bool {
        matches!(self, Self::Missing(_) | Self::Blank | Self::Notice(_))
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Self::Missing(what) => format!("it lacks {what}"),
            Self::Blank => "it shows nothing".to_owned(),
            Self::Notice(kept) => format!(
                "it reads as a maintenance or error page, with {:.0}% of its usual text",
                kept * 100.0
            ),
            Self::Shrunk(now, usual) => format!("it shows {now} words, showed {usual}"),
            Self::Replaced(kept) => format!(
                "it is another page, with {:.0}% of its usual text",
                kept * 100.0
            ),
        }
    }
}

/// Stored in baselines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Usual {
    /// But for the tenth of samples with fewest.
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
}

impl Usual {
    pub(super) fn of(samples: &[&Shown]) -> Option<Self> {
        let strays = samples.len() / 10;
        let mut words = Vec::from_iter(samples.iter().map(|shown| shown.words));
        words.sort_unstable();
        let shared = |pick: fn(&Shown) -> &Marks, fewest| {
            Marks::shared(samples.iter().copied().map(pick), fewest)
        };
        let most = samples.len() - strays;
        let pairs = shared(|shown| &shown.pairs, most);
        Some(Self {
            words: *words.get(strays)?,
            has_media: samples.iter().filter(|shown| shown.has_media).count() >= most,

            title: shared(|shown| &shown.title, most).sampled(),
            heading: shared(|shown| &shown.heading, most).sampled(),
            steady_pairs: pairs.len(),
            pairs: pairs.sampled(),
            outline: shared(|shown| &shown.outline, most).sampled(),
            filled_mounts: shared(|shown| &shown.filled_mounts, most),
            notices: shared(|shown| &shown.notices, 1),
            leading_notices: shared(|shown| &shown.leading_notices, 1),
        })
    }

    pub(super) fn fault(&self, now: &Shown) -> Option<Fault> {
        let kept = self.pairs.share_in(&now.pairs);
        if now.is_blank() {
            (self.words > 0 || self.has_media).then_some(Fault::Blank)
        } else if self.filled_mounts.share_in(&now.empty_mounts) > Some(0.0) {
            Some(Fault::Missing("all that its app rendered".to_owned()))
        } else if self.is_notice(now, kept) {
            Some(Fault::Notice(kept.unwrap_or(0.0)))
        } else if now.words * 2 < self.words
            && (now.words == 0 || self.words - now.words >= TELLING_LOSS_WORDS)
        {
            Some(Fault::Shrunk(now.words, self.words))
        } else {
            kept.filter(|&kept| self.is_replaced(now, kept))
                .map(Fault::Replaced)
        }
    }

    /// Some of the usual text is gone, with nothing in its place. Alone, that may be an edit.
    pub(super) fn has_only_lost(&self, now: &Shown) -> bool {
        let kept = self.pairs.share_in(&now.pairs);
        kept.is_some_and(|kept| {
            kept < 0.95
                && now.words < self.words
                && self.fresh_pairs(now, kept) <= PLACEHOLDER_PAIRS
        })
    }

    fn fresh_pairs(&self, now: &Shown, kept: f64) -> f64 {
        now.pairs.len() as f64 - kept * self.steady_pairs as f64
    }

    /// A banner that announces maintenance takes nothing away, and is none.
    fn is_notice(&self, now: &Shown, kept: Option<f64>) -> bool {
        let leads = now.leading_notices.has_more_than(&self.leading_notices);
        let Some(kept) = kept else {
            return leads;
        };
        let fresh = self.fresh_pairs(now, kept);
        (leads && kept <= 0.9)
            || (now.notices.has_more_than(&self.notices) && kept <= 0.8 && fresh <= NOTICE_PAIRS)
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
