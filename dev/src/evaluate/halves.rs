//! `compare` on two random halves of one model's real days, which differ only by what is planted.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::person::{Counted, Person};
use super::plant::Fault;
use super::{Measure, Target, tally};
use coalmine::internals::judge::change::VersionKind;
use coalmine::internals::judge::compare::sides::Sides;
use coalmine::internals::judge::series::cells::Cell;
use coalmine::internals::judge::series::samples::Observed;
use coalmine::internals::signals::THINKING_SHARE;

const NAMES: [&str; 2] = ["a", "b"];

pub fn compared(person: &Person, seeds: Range<u64>) -> Result<Vec<Measure>> {
    let (plain, faulty) = (
        &person.plain,
        person.with_fault(Fault::LessThinking, seeds.start)?,
    );
    let mut used: BTreeMap<&str, BTreeSet<_>> = BTreeMap::new();
    for cell in plain
        .cells()
        .iter()
        .filter(|cell| cell.has_version(VersionKind::Model))
    {
        used.entry(&cell.model).or_default().insert(cell.day);
    }
    let (model, days) = used
        .into_iter()
        .max_by_key(|(_, days)| days.len())
        .unwrap_or_default();
    tally(seeds, |seed| {
        let mut dealt = Vec::from_iter(&days);
        dealt.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let halves: [_; 2] = dealt.split_at(dealt.len() / 2).into();
        let claims = |second: &Counted| {
            let mut history = Observed::default();
            for (side, counted) in [plain, second].into_iter().enumerate() {
                counted.add_to(&mut history, |cell| {
                    let is_kept = cell.model == model && halves[side].contains(&&cell.day);
                    is_kept.then(|| Cell {
                        cli_version: NAMES[side].into(),
                        ..cell.clone()
                    })
                });
            }
            let samples = history.samples();
            let differences = Sides::of_versions(VersionKind::CliVersion, NAMES, &samples.cells)
                .differences(&samples, &person.table);
            Vec::from_iter(
                differences
                    .iter()
                    .filter(|difference| difference.is_different)
                    .map(|difference| difference.signal),
            )
        };
        Ok(vec![
            (
                "a difference claimed",
                Target::AtMost(0.05),
                !claims(plain).is_empty(),
            ),
            (
                "60% less thinking in one half found",
                Target::None,
                claims(&faulty).contains(&THINKING_SHARE),
            ),
        ])
    })
}
