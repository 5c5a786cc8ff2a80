//! The elements of a chart, as data. `templates/layout/charts.j2` only writes them out.

use serde::Serialize;

use super::axes::Axis;

#[derive(Default, Serialize)]
pub(super) struct Element {
    tag: &'static str,
    attributes: Vec<(&'static str, String)>,
    text: String,
    children: Vec<Element>,
}

pub(super) fn element(tag: &'static str, class: &str) -> Element {
    let plain = Element {
        tag,
        ..Element::default()
    };
    if class.is_empty() {
        plain
    } else {
        plain.set("class", class)
    }
}

impl Element {
    pub(super) fn set(mut self, name: &'static str, value: impl ToString) -> Self {
        self.attributes.push((name, value.to_string()));
        self
    }

    /// Sets a percentage.
    pub(super) fn at(self, name: &'static str, place: f64) -> Self {
        self.set(name, format!("{}%", (place * 100.0).round() / 100.0))
    }

    pub(super) fn saying(self, text: impl ToString) -> Self {
        Self {
            text: text.to_string(),
            ..self
        }
    }

    pub(super) fn holding(self, children: impl IntoIterator<Item = Self>) -> Self {
        Self {
            children: children.into_iter().collect(),
            ..self
        }
    }
}

pub(super) fn line(class: &str, [x1, y1]: [f64; 2], [x2, y2]: [f64; 2]) -> Element {
    element("line", class)
        .at("x1", x1)
        .at("x2", x2)
        .at("y1", y1)
        .at("y2", y2)
}

/// Shades the whole height from `left` to `right`.
pub(super) fn band(class: &str, left: f64, right: f64) -> Element {
    element("rect", class)
        .at("x", left)
        .at("width", right - left)
        .at("height", 100.0)
}

/// `marks` with a tip that shows on hover, above the plot, on the side where there is room.
pub(super) fn with_tip(
    class: &str,
    x: f64,
    tip: &str,
    marks: impl IntoIterator<Item = Element>,
) -> Element {
    let anchor = match x {
        ..35.0 => "start",
        ..=65.0 => "middle",
        _ => "end",
    };
    let shown = element("text", "tip")
        .at("x", x)
        .set("y", -6)
        .set("text-anchor", anchor);
    element("g", class).holding(
        [element("title", "").saying(tip), shown.saying(tip)]
            .into_iter()
            .chain(marks),
    )
}

#[derive(Serialize)]
pub(super) struct Chart {
    pub title: String,
    pub unit: String,
    pub class: &'static str,
    /// In pixels, where the style sheet does not set it.
    pub height: Option<usize>,
    pub elements: Vec<Element>,
}

impl Chart {
    /// With its grid and the labels of both axes.
    pub(super) fn new(title: &str, unit: &str, class: &'static str, x: &Axis, y: &Axis) -> Self {
        let mut elements = Vec::new();
        for tick in &y.ticks {
            let (at, class) = (
                100.0 - y.place(tick.value),
                if tick.value == 0.0 { "zero" } else { "grid" },
            );
            elements.push(line(class, [0.0, at], [100.0, at]));
            elements.push(
                element("text", "y")
                    .set("x", -6)
                    .at("y", at)
                    .saying(&tick.label),
            );
        }
        for tick in &x.ticks {
            let at = x.place(tick.value);
            elements.push(line("tick", [at, 100.0], [at, 102.0]));
            elements.push(
                element("text", "x")
                    .at("x", at)
                    .at("y", 100.0)
                    .set("dy", 18)
                    .saying(&tick.label),
            );
        }
        Self {
            title: title.into(),
            unit: unit.into(),
            class,
            height: None,
            elements,
        }
    }
}
