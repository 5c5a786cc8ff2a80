//! A chart as it is laid out, and the pieces of its paths. Heights count from the bottom.

use serde::Serialize;

use super::axes::Axis;

pub const WHOLE: [u32; 2] = [0, 1000];
/// The style sheet has this many colours for models, and after them a grey for the rest.
const COLOURS: usize = 5;

#[derive(Default, Serialize)]
pub struct Plot {
    /// From the back to the front, each with its class.
    pub paths: Vec<(String, String)>,
    /// The fewer paths of its sparkline.
    pub spark: Vec<(String, String)>,
    pub x_labels: Vec<(u32, String)>,
    pub y_labels: Vec<(u32, String)>,
    /// Along the plot: of each value, and of each day that is labelled above it.
    pub places: Vec<u32>,
    pub noted: Vec<u32>,
    /// Those in use, in the order of their first use.
    pub colours: Vec<usize>,
    /// The range of ordinary days.
    pub usual: Option<[f64; 2]>,
}

impl Plot {
    pub fn new(x: &Axis, y: &Axis) -> Self {
        Self {
            x_labels: x.labels(),
            y_labels: y.labels(),
            ..Self::default()
        }
    }

    pub fn draw(&mut self, class: &str, pieces: impl IntoIterator<Item = String>) {
        let shape = String::from_iter(pieces);
        self.paths
            .extend((!shape.is_empty()).then(|| (class.into(), shape)));
    }

    pub fn draw_grid(&mut self, y: &Axis) {
        self.draw(
            "grid",
            y.labels().iter().map(|(place, _)| across(WHOLE, *place)),
        );
    }

    /// A model has the same colour in every chart of a page: that of its place among `models`.
    pub fn colour(&mut self, models: &[String], model: Option<&String>) -> usize {
        let place = |model| {
            models
                .iter()
                .position(|known| known == model)
                .unwrap_or(COLOURS)
        };
        let colour = model.map_or(0, place).min(COLOURS);
        self.colours
            .extend((!self.colours.contains(&colour)).then_some(colour));
        colour
    }
}

pub fn dot([x, y]: [u32; 2]) -> String {
    format!("M{x} {}h0", 1000 - y)
}

pub fn line_to([x, y]: [u32; 2]) -> String {
    format!("L{x} {}", 1000 - y)
}

pub fn across([left, right]: [u32; 2], y: u32) -> String {
    format!("M{left} {}H{right}", 1000 - y)
}

pub fn upright(x: u32, height: u32) -> String {
    format!("M{x} 1000v-{height}")
}

pub fn block([left, right]: [u32; 2], [bottom, top]: [u32; 2]) -> String {
    format!("M{left} {}H{right}V{}H{left}z", 1000 - bottom, 1000 - top)
}
