//! Charts as plain data. `templates/layout/charts.j2` writes them out, and `script.js` reads a day's
//! figures from the table that each one carries.

pub(super) mod axes;
pub(super) mod bars;
pub(super) mod daily;
mod svg;

use serde::Serialize;

use super::lists::heaviest;
use super::table::Table;
use svg::Element;

/// The style sheet has this many colours for models, and a grey for the rest.
const COLOURS: [&str; 5] = ["c0", "c1", "c2", "c3", "c4"];
const GREY: &str = "c5";

#[derive(Serialize)]
pub(super) struct Chart {
    title: String,
    unit: String,
    /// How many rows of labels stand above the plot.
    label_rows: usize,
    elements: Vec<Element>,
    legend: Vec<Key>,
    values: Table,
    /// For each row of `values`, how far along the plot it lies, in thousandths.
    places: Vec<u32>,
}

/// One entry of a legend.
#[derive(Clone, PartialEq, Serialize)]
pub(super) struct Key {
    class: &'static str,
    glyph: &'static str,
    label: String,
}

impl Key {
    pub(super) fn new(class: &'static str, glyph: &'static str, label: impl Into<String>) -> Self {
        let label = label.into();
        Self {
            class,
            glyph,
            label,
        }
    }
}

/// A model has the same colour in every chart of a page.
pub(super) struct Palette {
    models: Vec<String>,
}

impl Palette {
    /// The models with the most weight get a colour.
    pub(super) fn new<'a>(weights: impl Iterator<Item = (&'a str, f64)>) -> Self {
        let models = heaviest(weights, COLOURS.len()).into_iter();
        Self {
            models: models.map(str::to_owned).collect(),
        }
    }

    pub(super) fn key(&self, model: &str, glyph: &'static str) -> Key {
        match self.models.iter().position(|known| known == model) {
            Some(index) => Key::new(COLOURS[index], glyph, super::numbers::name(model)),
            None => Key::new(GREY, glyph, "other models"),
        }
    }
}
