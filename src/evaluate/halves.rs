//! `compare` on two random halves of one model's real days, which differ only by what is planted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use polars::prelude::DataFrame;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::plant::Fault;
use super::real::{self, Counted};
use super::{Measure, Target, tally};
use crate::columns::{column, keep_rows, values};
use crate::judge::result::VersionKind;
use crate::judge::samples::Samples;
use crate::judge::side_by_side::Sides;
use crate::judge::work;
use crate::signals::THINKING_SHARE;

const NAMES: [&str; 2] = ["a", "b"];

pub(crate) fn compared(
    logs: &Path,
    plain: &Counted,
    seeds: std::ops::Range<u64>,
) -> Result<Vec<Measure>> {
    let faulty = Counted::with_fault(logs, Fault::LessThinking, seeds.start)?;
    let mut used: BTreeMap<String, BTreeSet<_>> = BTreeMap::new();
    for (model, &day) in values(&plain.rows, "model")?.into_iter().zip(&plain.days) {
        used.entry(model).or_default().insert(day);
    }
    used.remove(crate::judge::arrivals::UNKNOWN);
    let most_used = used.into_iter().max_by_key(|(_, days)| days.len());
    let (model, days) = most_used.unwrap_or_default();
    tally(seeds, |seed| {
        let mut dealt = Vec::from_iter(&days);
        dealt.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let halves: [_; 2] = dealt.split_at(dealt.len() / 2).into();
        let half = |counted: &Counted, side: usize| -> Result<DataFrame> {
            let models = values::<String>(&counted.rows, "model")?;
            let rows = models.iter().zip(&counted.days);
            let is_kept = rows.map(|(own, day)| *own == model && halves[side].contains(&day));
            let mut rows = keep_rows(&counted.rows, is_kept)?;
            let names = vec![NAMES[side].to_owned(); rows.height()];
            rows.with_column(column("cli_version", names.iter())?)?;
            Ok(rows)
        };
        let claims = |second: &Counted| -> Result<Vec<&str>> {
            let tables = real::engine(half(plain, 0)?.vstack(&half(second, 1)?)?, &days)?;
            let cells = work::measured_cells(&tables)?;
            let all_cells = tables.rows("cells")?;
            let samples = Samples::read(&tables, &all_cells)?;
            let sides = Sides::new(VersionKind::CliVersion, NAMES, &cells);
            let differences = sides.differences(&samples, &cells, &BTreeMap::new());
            let claimed = differences.iter().filter(|of| of.is_different);
            Ok(claimed.map(|of| of.signal).collect())
        };
        Ok(vec![
            (
                "a difference claimed",
                Target::AtMost(0.05),
                !claims(plain)?.is_empty(),
            ),
            (
                "60% less thinking in one half found",
                Target::None,
                claims(faulty.as_ref().unwrap_or(plain))?.contains(&THINKING_SHARE),
            ),
        ])
    })
}
