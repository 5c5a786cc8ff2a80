//! A bar for each day or hour, stacked by model.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Deserialize;

use super::axes::{Unit, date_axis, hour_axis, value_axis};
use super::plot::{Plot, block};

/// The share of its place that a bar leaves free on each side.
const MARGIN: f64 = 0.1;

#[derive(Deserialize)]
pub struct Bars {
    unit: Unit,
    /// In order, with a value for each.
    parts: Vec<BarPart>,
    values: Vec<f64>,
    models: Vec<String>,
}

#[derive(Deserialize)]
struct BarPart {
    day: Option<NaiveDate>,
    hour: Option<i32>,
    model: Option<String>,
}

impl Bars {
    pub fn plot(&self) -> Plot {
        let ends = [self.parts.first(), self.parts.last()].map(|part| part?.day);
        let x = ends[0]
            .zip(ends[1])
            .map_or_else(hour_axis, |ends| date_axis(ends.into()));
        let (mut coloured, mut bars) = (Plot::default(), BTreeMap::<_, BTreeMap<_, f64>>::new());
        for (part, value) in self.parts.iter().zip(&self.values) {
            let at = part.day.map(|day| day.to_epoch_days()).or(part.hour);
            let colour = coloured.colour(&self.models, part.model.as_ref());
            *bars
                .entry(at.unwrap_or(0))
                .or_default()
                .entry(colour)
                .or_default() += value;
        }
        let y = value_axis(bars.values().map(|bar| bar.values().sum()), self.unit);
        let mut plot = Plot::new(&x, &y);
        plot.draw_grid(&y);
        for colour in &coloured.colours {
            let shape = |(&at, bar): (&i32, &BTreeMap<usize, f64>)| {
                let below: f64 = bar.range(..colour).map(|(_, value)| value).sum();
                let [left, right] =
                    [MARGIN - 0.5, 0.5 - MARGIN].map(|edge| x.place(f64::from(at) + edge));
                let heights = [below, below + bar.get(colour)?].map(|value| y.place(value));
                (heights[0] < heights[1]).then(|| block([left, right.max(left + 1)], heights))
            };
            plot.draw(&format!("bars c{colour}"), bars.iter().filter_map(shape));
        }
        plot.places = bars.keys().map(|&at| x.place(at.into())).collect();
        plot.colours = coloured.colours;
        plot
    }
}
