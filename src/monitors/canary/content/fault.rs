//! What can be wrong with a page that answers. No message quotes the page.

use super::debris::Debris;
use super::wall::Wall;

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// What `--expect` or `--expect-selector` named, or the main content of a frame that still shows.
    Missing(String),
    Blank,
    Debris(Debris),
    /// The content type now, and the usual one.
    Retyped(String, String),
    /// Its JSON says that the service, or a part of it, is failing.
    Unwell,
    Nulled,
    CutOff,
    Unseen(Wall),
    /// A maintenance or error page, with the share of the usual text that is left.
    Notice(f64),
    /// The words now, and the fewest that were usual.
    Shrunk(usize, usize),
    /// Another page, with the share of the usual text that is left.
    Replaced(f64),
}

impl Fault {
    /// Whether one sample with it has failed. Less or other text may be a variant that the baseline did not meet.
    pub fn is_failure(&self) -> bool {
        !matches!(self, Self::Shrunk(..) | Self::Replaced(_))
    }

    pub fn describe(&self) -> String {
        let with = |kept: &f64| format!("with {:.0}% of its usual text", kept * 100.0);
        match self {
            Self::Missing(what) => format!("it lacks {what}"),
            Self::Blank => "it shows nothing".to_owned(),
            Self::Debris(debris) => format!("it shows {}", debris.describe()),
            Self::Retyped(now, usual) => format!("it is served as {now}, was {usual}"),
            Self::Unwell => "its JSON reports an error or a failing check".to_owned(),
            Self::Nulled => "its JSON has null in place of its usual values".to_owned(),
            Self::CutOff => "it is cut off before its end".to_owned(),
            Self::Unseen(wall) => wall.describe(),
            Self::Notice(kept) => {
                format!("it reads as a maintenance or error page, {}", with(kept))
            }
            Self::Shrunk(now, usual) => format!("it shows {now} words, showed {usual}"),
            Self::Replaced(kept) => format!("it is another page, {}", with(kept)),
        }
    }
}
