//! Prepares the queries' inputs. Local days and costs are worked out here and not stored with the
//! rows, so that a new time zone or new prices apply to old ones.

use anyhow::Result;
use chrono::{NaiveDateTime, Timelike};
use chrono_tz::Tz;
use polars::prelude::DataFrame;

use super::costs;
use crate::base::columns::{Timestamp, keep_rows, set_column, values};
use crate::base::keys::{combine, key};
use crate::store::pricing::Prices;
use crate::store::rows::logged::{CONTEXTS, COPIED_BY, HITS, Logged, PROMPTS, RESPONSES};
use crate::store::tables::engine::Input;
use crate::store::tables::queries::with_row_ids;
use crate::store::window;

/// Columns that no query reads.
const SPENT: [&str; 4] = ["row_key", "last_line", "logged_cost_usd", "is_us_only"];

/// All that a row's place in the sums depends on, besides the rows.
pub struct RowSettings<'a> {
    pub prices: &'a Prices,
    pub zone: Tz,
    pub include_automated: bool,
}

impl RowSettings<'_> {
    pub fn key(&self) -> i64 {
        combine(&[
            self.prices.key(),
            key(self.zone.name()),
            self.include_automated.into(),
        ])
    }
}

/// The `logged_` tables.
pub fn of_logged(Logged { mut frames }: Logged, reading: &RowSettings) -> Result<Vec<Input>> {
    let is_automated = values::<Option<bool>>(&frames[PROMPTS], "is_automated")?.into_iter();
    let keep = is_automated.map(|flag| reading.include_automated || flag != Some(true));
    frames[PROMPTS] = keep_rows(&frames[PROMPTS], keep)?.drop("is_automated")?;
    for (table, _) in COPIED_BY {
        let times = local_times(&frames[table], reading.zone)?;
        let days = Vec::from_iter(times.iter().map(NaiveDateTime::date));
        set_column(&mut frames[table], "day", days.iter())?;
        if table == RESPONSES {
            let hours = Vec::from_iter(times.iter().map(|time| time.hour() as i32));
            set_column(&mut frames[table], "hour", hours.iter())?;
        }
    }
    let prices = costs::name_models(&mut frames[CONTEXTS], reading.prices)?;
    costs::add(&mut frames[RESPONSES], &prices)?;
    let input = |(table, (name, frame)): (usize, (_, DataFrame))| {
        // Only a hit has to be found in its log again.
        let spent = SPENT
            .into_iter()
            .chain((table != HITS).then_some("source_key"));
        Ok((name, with_row_ids(frame.drop_many(spent))?))
    };
    Logged::names().zip(frames).enumerate().map(input).collect()
}

/// Each row's local time, to the quarter of an hour.
fn local_times(frame: &DataFrame, zone: Tz) -> Result<Vec<NaiveDateTime>> {
    // Zones change their offset only on a quarter of an hour, and neighbouring rows mostly share one.
    const QUARTER_MS: i64 = 15 * 60_000;
    let mut known = (i64::MIN, NaiveDateTime::MIN);
    let local = |at: Timestamp| {
        let quarter = at.0 - at.0.rem_euclid(QUARTER_MS);
        if quarter != known.0 {
            known = (quarter, window::local(Timestamp(quarter), zone));
        }
        known.1
    };
    Ok(values(frame, "timestamp")?.into_iter().map(local).collect())
}
