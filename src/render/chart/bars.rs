//! Bars, each of one part or of several that are stacked.

use super::axes::{Axis, Unit, value_axis};
use super::svg::{self, block, path};
use super::{Chart, Key};
use crate::render::table::Table;

/// The share of its place that a bar leaves free on each side.
const MARGIN: f64 = 0.1;

pub struct Bar {
    /// Its middle on an axis on which it is one wide.
    pub at: f64,
    /// One for each key of the chart, from the bottom.
    pub parts: Vec<f64>,
}

/// `values` has a row for each bar.
pub fn chart(
    [title, unit]: [&str; 2],
    (x, axis_unit): (&Axis, Unit),
    bars: &[Bar],
    legend: Vec<Key>,
    values: Table,
) -> Option<Chart> {
    bars.first()?;
    let y = value_axis(bars.iter().map(|bar| bar.parts.iter().sum()), axis_unit);
    let layer = |(index, key): (usize, &Key)| {
        let shape = |bar: &Bar| {
            let below: f64 = bar.parts[..index].iter().sum();
            let [left, right] = [MARGIN - 0.5, 0.5 - MARGIN].map(|edge| x.place(bar.at + edge));
            let heights = [below, below + bar.parts[index]].map(|value| y.place(value));
            (heights[0] < heights[1]).then(|| block([left, right.max(left + 1)], heights))
        };
        path(
            &format!("bars {}", key.class),
            bars.iter().filter_map(shape),
        )
    };
    let layers = legend.iter().enumerate().map(layer);
    let mut elements = vec![svg::square([svg::grid(&y)].into_iter().chain(layers))];
    elements.extend(svg::axis_labels(x, &y));
    Some(Chart {
        title: title.into(),
        unit: unit.into(),
        label_rows: 0,
        elements,
        legend,
        values,
        places: bars.iter().map(|bar| x.place(bar.at)).collect(),
    })
}
