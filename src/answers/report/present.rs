//! What a report says of the present besides its changes: wastes, the last change of model, and the error that repeats.

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use crate::answers::compare::{self, Comparison, Wanted};
use crate::answers::cost::month::{Month, MonthlyBill, month_to};
use crate::answers::cost::wastes::{self, Waste};
use crate::answers::refusals::{Refused, RepeatedError};
use crate::base::ranking::heaviest;
use crate::judge::change::{VersionChange, VersionKind};
use crate::judge::judgement::Judgement;
use crate::judge::series::samples::{Observed, Samples};
use crate::judge::stats::FEWEST_DAYS;
use crate::store::load::Dataset;

#[derive(Default, Serialize)]
pub struct Present {
    pub month: Option<Month>,
    pub wastes: Vec<Waste>,
    pub model_switch: Option<ModelSwitch>,
    pub repeated_error: Option<RepeatedError>,
}

#[derive(Serialize)]
pub struct ModelSwitch {
    pub date: NaiveDate,
    /// The old model is A.
    #[serde(flatten)]
    pub comparison: Comparison,
}

/// Worked out on the other cores while the judge runs.
pub const TABLES: [&str; 3] = ["spending", "notes", "refusals"];

/// `known` is all that was judged.
pub fn read(
    known: &Dataset,
    (observed, judgement): (&Observed, &Judgement),
    shown_from: Option<NaiveDate>,
    bill: Option<&MonthlyBill>,
) -> Result<Present> {
    let samples = judgement.causes.samples;
    let Some(&last_day) = samples.days.last().filter(|_| known.logs.is_some()) else {
        return Ok(Present::default());
    };
    let last_billed = bill.map(|bill| bill.month.last_day);
    let month_from = month_to(last_billed.unwrap_or(last_day).max(last_day));
    let refused: Vec<Refused> = known.engine.rows("refusals")?;
    let refused = refused
        .iter()
        .filter(|row| row.is_measured && row.day >= month_from);

    let last = last_switch(judgement)
        .filter(|switch| Some(switch.date) >= shown_from.min(Some(month_from)));
    let mut model_switch = None;
    if let Some(VersionChange { from, to, date, .. }) = last {
        let comparison = compare::analyse(known, observed, Wanted::Models([&from, &to]))?;
        // A day or two on the old model was a trial.
        model_switch =
            (comparison.a.active_days >= FEWEST_DAYS).then_some(ModelSwitch { date, comparison });
    }
    Ok(Present {
        wastes: wastes::all(bill, known, samples)?,
        model_switch,
        repeated_error: RepeatedError::among(refused).filter(RepeatedError::is_habit),
        month: bill.map(|bill| bill.month),
    })
}

/// The one that brought the main model, both since then and of the last few days. So someone who
/// goes back and forth has none, and nor has a team.
fn last_switch(judgement: &Judgement) -> Option<VersionChange> {
    let Samples { cells, days, .. } = judgement.causes.samples;
    let main_since = |day: NaiveDate| {
        let since = cells.iter().filter(|cell| cell.day >= day);
        let ranked = heaviest(since.map(|cell| (&cell.model, cell.responses as f64)));
        Some(ranked.first()?.0)
    };
    let recent_from = days[days.len().checked_sub(FEWEST_DAYS)?];
    let mut switches = judgement.arrivals.changes();
    switches.retain(|switch| switch.kind == VersionKind::Model);
    switches.dedup_by(|again, first| again.to == first.to);
    switches.retain(|switch| switch.date <= recent_from);
    let mut last = switches.pop()?;
    // The model before it may have lasted too few days to have lost the most work.
    last.from = switches.pop().map_or(last.from, |earlier| earlier.to);
    let is_one_person = cells.iter().all(|cell| cell.member == cells[0].member);
    let lately = recent_from.max(month_to(*days.last()?));
    (is_one_person && [last.date, lately].map(main_since) == [Some(&last.to); 2]).then_some(last)
}
