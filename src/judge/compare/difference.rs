//! How signals differ between two sides, like for like.

use std::collections::BTreeSet;

use serde::Serialize;

use super::basis::Basis;
use crate::judge::change::Estimate;
use crate::judge::series::cells::Side;
use crate::judge::series::samples::{self, Sample};
use crate::judge::series::track::Track;
use crate::judge::stats::effect::{Effect, SIGNIFICANT};
use crate::signals::{Area, SIGNATURE_UNIT, Scale, Worse};

const FALSE_DISCOVERY_RATE: f64 = 0.10;

/// What tells the two sides apart. The person, the project and the kind of task are always held equal.
#[derive(Clone, Copy)]
pub enum Contrast<'a> {
    /// The date of a change, which a new model may be behind. The work in the set has no like.
    Change(&'a BTreeSet<i64>),
    Model,
    /// The model is held equal, and the agents' counts are taken to mean the same.
    Agent,
    /// Anything else, so the model is held equal too.
    Other,
}

/// What it takes to claim a difference.
#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    /// Any signal may differ, so each gets a share of one level.
    Open,
    /// A change has pointed at these sides already.
    Suspected,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub signal: &'static str,
    pub label: &'static str,
    pub area: Area,
    pub unit: &'static str,
    pub scale: Scale,
    pub a: Option<f64>,
    pub b: Option<f64>,
    /// B against A, like for like. `None` where there is too little to compare.
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
    /// Still clear once every signal's test is allowed for, and large enough to matter.
    pub is_different: bool,
    /// Whether B is clearly the worse.
    pub is_worse: bool,
    /// The effort level moves it, and differs between the sides too. So neither is called worse.
    pub follows_effort: bool,
}

/// The part of `track` that can be compared.
pub fn on_one_basis<'a>(track: &Track<'a>, side: Side, contrast: Contrast) -> Track<'a> {
    let basis = |sample: &Sample<'a>| {
        let mut basis = Basis::of(sample);
        basis
            .model
            .take_if(|_| !matches!(contrast, Contrast::Change(_)));
        basis
    };
    // A signature's length means something else on each model.
    let is_comparable = |sample: &Sample| {
        !matches!(contrast, Contrast::Model) || sample.fraction.unit != SIGNATURE_UNIT
    };
    let all = track.samples().filter(is_comparable);
    let best = Basis::best(all.map(|sample| (sample, basis(&sample), side(sample.cell))));
    track.keeping(|sample| Some(basis(sample)) == best)
}

/// Each of `tracks` is [`on_one_basis`]. They are one family of tests.
pub fn between(
    tracks: &[Track],
    side: Side,
    contrast: Contrast,
    question: Question,
) -> Vec<Difference> {
    let effects = Vec::from_iter(tracks.iter().map(|track| effect(track, side, contrast)));
    let tests = effects.iter().flatten().count() as f64;
    let is_sure = |estimate: &Estimate| match question {
        Question::Open => estimate.p_value < SIGNIFICANT / tests,
        Question::Suspected => {
            estimate.p_value < SIGNIFICANT && estimate.q_value < FALSE_DISCOVERY_RATE
        }
    };
    let describe = |(track, estimate): (&Track, Option<Estimate>)| {
        let signal = track.signal;
        let [a, b] = [false, true].map(|is_second| {
            let own = track
                .samples()
                .filter(|own| side(own.cell) == Some(is_second));
            Some(signal.scaled(samples::rate(own)?))
        });
        let clear = estimate.filter(|estimate| is_sure(estimate) && estimate.matters(signal));
        let is_context = signal.worse == Worse::Neither && signal.budget == 0.0;
        Difference {
            signal: signal.id,
            label: signal.label,
            area: signal.area,
            unit: signal.unit,
            scale: signal.scale,
            a,
            b,
            estimate,
            is_different: clear.is_some() && !is_context,
            is_worse: clear.is_some_and(|clear| signal.is_worse(clear.change)),
            follows_effort: false,
        }
    };
    let each = tracks.iter().zip(Estimate::all(&effects));
    each.map(describe).collect()
}

fn effect(track: &Track, side: Side, contrast: Contrast) -> Option<Effect> {
    let has_like = |work| !matches!(contrast, Contrast::Change(unlike) if unlike.contains(&work));
    track.effect(
        &|cell| side(cell).filter(|_| has_like(cell.work)),
        |entry| {
            let cell = entry.sample.cell;
            let model =
                matches!(contrast, Contrast::Agent | Contrast::Other).then_some(&cell.model);
            // A basis is one agent's.
            let basis = match contrast {
                Contrast::Agent => (None, entry.sample.fraction.numerator),
                _ => (Some(entry.basis), &[][..]),
            };
            (basis, cell.work, model)
        },
    )
}
