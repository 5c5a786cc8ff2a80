//! SVG elements. Shapes are paths on a square of 1,000 that is stretched over the plot, which keeps a
//! page small. Text is placed by percentages, outside the square, so that it is not stretched.

use serde::Serialize;

use super::axes::Axis;

#[derive(Default, Serialize)]
pub struct Element {
    tag: &'static str,
    attributes: Vec<(&'static str, String)>,
    text: String,
    children: Vec<Element>,
}

impl Element {
    fn new(tag: &'static str) -> Self {
        Self {
            tag,
            ..Self::default()
        }
    }

    pub(super) fn set(mut self, name: &'static str, value: impl ToString) -> Self {
        self.attributes.push((name, value.to_string()));
        self
    }
}

/// `None` if it has no pieces.
pub(super) fn path(class: &str, pieces: impl IntoIterator<Item = String>) -> Option<Element> {
    let shape = String::from_iter(pieces);
    (!shape.is_empty()).then(|| Element::new("path").set("class", class).set("d", shape))
}

// These are pieces of a path. Heights count from the bottom.

pub(super) fn dot([x, y]: [u32; 2]) -> String {
    format!("M{x} {}h0", 1000 - y)
}

pub(super) fn line_to([x, y]: [u32; 2]) -> String {
    format!("L{x} {}", 1000 - y)
}

pub(super) fn across([left, right]: [u32; 2], y: u32) -> String {
    format!("M{left} {}H{right}", 1000 - y)
}

pub(super) fn upright(x: u32, height: u32) -> String {
    format!("M{x} 1000v-{height}")
}

pub(super) fn block([left, right]: [u32; 2], [bottom, top]: [u32; 2]) -> String {
    format!("M{left} {}H{right}V{}H{left}z", 1000 - bottom, 1000 - top)
}

pub(super) fn square(paths: impl IntoIterator<Item = Option<Element>>) -> Element {
    let plain = Element {
        children: paths.into_iter().flatten().collect(),
        ..Element::new("svg")
    };
    plain
        .set("viewBox", "0 0 1000 1000")
        .set("preserveAspectRatio", "none")
}

pub(super) fn text(class: &str, [x, y]: [u32; 2], words: &str) -> Element {
    let percent = |place: u32| format!("{}%", f64::from(place) / 10.0);
    let plain = Element {
        text: words.into(),
        ..Element::new("text")
    };
    let placed = plain.set("x", percent(x)).set("y", percent(1000 - y));
    placed.set("class", class)
}

pub(super) fn grid(y: &Axis) -> Option<Element> {
    let lines = y.ticks.iter();
    path("grid", lines.map(|of| across([0, 1000], y.place(of.value))))
}

pub(super) fn axis_labels<'a>(x: &'a Axis, y: &'a Axis) -> impl Iterator<Item = Element> + 'a {
    let below =
        (x.ticks.iter()).map(|of| text("x", [x.place(of.value), 0], &of.label).set("dy", 18));
    let left =
        (y.ticks.iter()).map(|of| text("y", [0, y.place(of.value)], &of.label).set("dx", -6));
    below.chain(left)
}
