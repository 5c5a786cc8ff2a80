//! A change that many people have in common, as plain data.

use serde::Serialize;

use crate::judge::change::Change;
use crate::judge::crowd::panel::OwnShift;
use crate::signals::Definition;

#[derive(Clone, Debug, Serialize)]
pub struct SharedChange {
    /// Its levels are the median person's. It has a model if it shows only when that one's work is taken alone.
    #[serde(flatten)]
    pub change: Change,
    #[serde(flatten)]
    pub turnout: Turnout,
    /// Only some people changed, each on a day from `earliest` to `latest`. Its levels are of them alone.
    pub is_scattered: bool,
    /// For such a change, how many of them chance alone would give.
    pub moved_by_chance: Option<f64>,
    pub models: Vec<Affected>,
    pub plans: Vec<Affected>,
    pub cli_versions: Vec<Affected>,
    pub members: Vec<OwnLevels>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Turnout {
    /// Those who had data on both sides.
    pub people: usize,
    pub people_moved: usize,
}

impl Turnout {
    pub fn of(shifts: &[OwnShift], signal: &Definition, sign: f64) -> Self {
        Self {
            people: shifts.len(),
            people_moved: shifts
                .iter()
                .filter(|shift| shift.has_moved(signal, sign))
                .count(),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Affected {
    pub name: String,
    #[serde(flatten)]
    pub turnout: Turnout,
    /// The median person's, where −0.25 is a quarter less.
    pub change: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct OwnLevels {
    pub member: String,
    pub before: f64,
    pub after: f64,
    pub has_moved: bool,
}
