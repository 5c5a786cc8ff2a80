//! Spending on the dashboard: by day and model, and its costliest week.

use std::collections::BTreeMap;

use chrono::{NaiveDate, Weekday};
use serde_json::{Value, json};

use super::chart::axes::{Unit, date_axis};
use super::chart::bars::{self, Bar};
use super::chart::{Key, Palette};
use super::lists::distinct;
use super::numbers::{name, usd};
use super::table::Table;
use crate::answers::cost::ModelDay;

/// Its Monday, its cost, and the model that took most of that.
fn costliest_week(rows: &[ModelDay]) -> Option<Value> {
    let mut weeks = BTreeMap::<NaiveDate, BTreeMap<&str, f64>>::new();
    for row in rows {
        let monday = row.day.week(Weekday::Mon).checked_first_day()?;
        *weeks
            .entry(monday)
            .or_default()
            .entry(&row.model)
            .or_default() += row.usd;
    }
    let total = |models: &BTreeMap<_, f64>| models.values().sum::<f64>();
    let (monday, models) = weeks
        .iter()
        .max_by(|a, b| total(a.1).total_cmp(&total(b.1)))?;
    let (model, of_model) = models.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
    let week =
        json!({"monday": monday, "usd": total(models), "model": model, "model_usd": of_model});
    (weeks.len() > 1).then_some(week)
}

/// `rows` are in order of day. `None` if nothing has a price.
pub(super) fn view(rows: &[ModelDay], palette: &Palette) -> Option<Value> {
    let paid = Vec::from_iter(rows.iter().filter(|row| row.usd > 0.0));
    let legend = distinct(paid.iter().map(|row| palette.key(&row.model, "█")));
    let days = || paid.chunk_by(|a, b| a.day == b.day);
    let bar = |day: &[&ModelDay]| {
        let part = |key: &Key| {
            let own = day
                .iter()
                .filter(|row| palette.key(&row.model, "█") == *key);
            own.map(|row| row.usd).sum()
        };
        Bar {
            at: f64::from(day[0].day.to_epoch_days()),
            parts: legend.iter().map(part).collect(),
        }
    };
    let row = |day: &[&ModelDay]| {
        let each = day
            .iter()
            .map(|row| format!("{} {}", name(&row.model), usd(row.usd)));
        let total = usd(day.iter().map(|row| row.usd).sum());
        vec![
            day[0].day.to_string(),
            total,
            Vec::from_iter(each).join(", "),
        ]
    };
    let chart = bars::chart(
        ["Spending", "a day, at API list prices"],
        (&date_axis([paid.first()?.day, paid.last()?.day]), Unit::Usd),
        &Vec::from_iter(days().map(bar)),
        legend.clone(),
        Table::new(&["Day", "Cost", "By model"], days().map(row), |column| {
            column == 1
        }),
    );
    Some(json!({"chart": chart, "costliest_week": costliest_week(rows)}))
}
