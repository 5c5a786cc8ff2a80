//! A figure day by day, with the steps in it: as a full chart, and as a sparkline.

use chrono::NaiveDate;

use super::axes::{Axis, Unit, date_axis, value_axis};
use super::svg::{self, Element, across, block, dot, line_to, path, upright};
use super::{Chart, Key};
use crate::answers::coverage::Gap;
use crate::base::text::one_line;
use crate::judge::result::Change;
use crate::render::lists::distinct;
use crate::render::table::Table;

/// Days further apart than a long weekend are not joined.
const JOINED_DAYS: i64 = 4;
/// Over a longer span the dots are smaller.
const DENSE_DAYS: i64 = 120;
/// A label of this length fits beside its line on a phone.
const LABEL_CHARS: usize = 26;
const MOST_LABELS: usize = 5;
const LABEL_PIXELS: i32 = 14;
const WHOLE: [u32; 2] = [0, 1000];

#[derive(Default)]
pub struct Daily<'a> {
    pub title: String,
    pub unit: String,
    pub axis_unit: Unit,
    /// The first and last day of the axis.
    pub span: [NaiveDate; 2],
    pub points: Vec<Point>,
    /// The names of each point's `cells`.
    pub columns: Vec<String>,
    /// The range of ordinary days.
    pub usual: Option<[f64; 2]>,
    /// The first is labelled.
    pub steps: Vec<Step>,
    /// The first and last day of each, and its value.
    pub levels: Vec<([NaiveDate; 2], f64)>,
    pub levels_label: String,
    /// Days that are labelled above the plot.
    pub notes: Vec<(NaiveDate, String)>,
    /// What the ticks along the bottom mark, and their days.
    pub ticks: (&'static str, Vec<NaiveDate>),
    pub gaps: &'a [Gap],
}

pub struct Point {
    pub day: NaiveDate,
    pub value: f64,
    /// Its sample is so small that it is drawn faintly, and does not stretch the axis.
    pub is_thin: bool,
    pub key: Key,
    pub cells: Vec<String>,
}

pub struct Step {
    pub since: NaiveDate,
    /// The 95% interval of `since`.
    pub interval: [NaiveDate; 2],
    /// The last changed day, where it has one.
    pub until: Option<NaiveDate>,
    /// `worse`, `better` or `moved`.
    pub kind: &'static str,
}

impl From<&Change> for Step {
    fn from(change: &Change) -> Self {
        Self {
            since: change.since,
            interval: [change.earliest, change.latest],
            until: change.until,
            kind: match (change.is_worse, change.is_better()) {
                (true, _) => "worse",
                (_, true) => "better",
                _ => "moved",
            },
        }
    }
}

impl Daily<'_> {
    fn axes(&self) -> (Axis, Axis) {
        let solid = self.points.iter().filter(|point| !point.is_thin);
        let levels = self.levels.iter().map(|level| level.1);
        let values = solid.map(|point| point.value).chain(levels);
        (date_axis(self.span), value_axis(values, self.axis_unit))
    }

    fn trace(&self, x: &Axis, y: &Axis) -> Option<Element> {
        let mut previous: Option<NaiveDate> = None;
        let piece = |point: &Point| {
            let at = [x.place_day(point.day, 0.0), y.place(point.value)];
            match previous.replace(point.day) {
                Some(day) if (point.day - day).num_days() <= JOINED_DAYS => line_to(at),
                _ => dot(at),
            }
        };
        let solid = self.points.iter().filter(|point| !point.is_thin);
        path("trace", solid.map(piece))
    }

    fn usual_band(&self, y: &Axis) -> Option<Element> {
        let range = self.usual?.map(|value| y.place(value));
        path("usual", [block(WHOLE, range)])
    }

    /// Each step is a line that turns along the top for as long as it lasts, and down again if it ends.
    fn step_lines(&self, x: &Axis) -> impl Iterator<Item = Option<Element>> {
        let lines = move |step: &Step| {
            let start = x.place_day(step.since, -0.5);
            let end = step.until.map(|until| x.place_day(until, 0.5));
            let top = across([start, end.unwrap_or(1000)], 1000);
            [
                path(&format!("step {}", step.kind), [upright(start, 1000), top]),
                path(
                    &format!("step end {}", step.kind),
                    end.map(|end| upright(end, 1000)),
                ),
            ]
        };
        self.steps.iter().flat_map(lines)
    }

    pub fn sparkline(&self) -> Element {
        let (x, y) = self.axes();
        let shapes = [self.usual_band(&y), self.trace(&x, &y)];
        svg::square(shapes.into_iter().chain(self.step_lines(&x)))
    }

    fn dots(&self, x: &Axis, y: &Axis) -> Vec<Option<Element>> {
        let is_dense = (self.span[1] - self.span[0]).num_days() > DENSE_DAYS;
        let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
        for point in &self.points {
            let at = [x.place_day(point.day, 0.0), y.place(point.value)];
            let group = groups.entry((!point.is_thin, point.key.class));
            group.or_default().push(dot(at));
        }
        let draw = |((is_solid, colour), dots)| {
            let size = if is_dense { " small" } else { "" };
            let weight = if is_solid { "" } else { " thin" };
            path(&format!("dots {colour}{size}{weight}"), dots)
        };
        groups.into_iter().map(draw).collect()
    }

    /// The place and the words of each label above the plot.
    fn labels(&self, x: &Axis) -> Vec<(u32, String)> {
        let short = |day: NaiveDate| day.format("%-d %b").to_string();
        let lead = self.steps.first().map(|step| {
            let words = match step.until {
                Some(until) => format!("{} to {}", short(step.since), short(until)),
                None => format!("since {}", short(step.since)),
            };
            (step.since, words)
        });
        let all = lead.iter().chain(&self.notes).take(MOST_LABELS);
        all.map(|(day, words)| (x.place_day(*day, -0.5), one_line(words, LABEL_CHARS)))
            .collect()
    }

    fn legend(&self) -> Vec<Key> {
        let has = |test: fn(&Step) -> bool| self.steps.iter().any(test);
        let steps = self.steps.iter().map(|step| {
            let label = match step.kind {
                "moved" => "a step".to_owned(),
                kind => format!("a step for the {kind}"),
            };
            Key::new(step.kind, "┏", label)
        });
        let is_thin = self.points.iter().any(|point| point.is_thin);
        let others = [
            (is_thin, "faint", "●", "little work that day"),
            (self.usual.is_some(), "usual", "█", "usual range"),
            (has(|step| step.until.is_some()), "", "┊", "its last day"),
            (
                has(|step| step.interval[0] < step.interval[1]),
                "interval",
                "█",
                "when it may have begun",
            ),
            (!self.levels.is_empty(), "level", "╍", &self.levels_label),
            (!self.ticks.1.is_empty(), "ticks", "╷", self.ticks.0),
            (!self.gaps.is_empty(), "gap", "█", "no data"),
        ];
        let others = others.into_iter().filter(|of| of.0);
        let others = others.map(|(_, class, glyph, label)| Key::new(class, glyph, label));
        let points = self.points.iter().map(|point| point.key.clone());
        distinct(points.chain(steps).chain(others))
    }

    pub fn chart(&self) -> Option<Chart> {
        self.points.first()?;
        let (x, y) = self.axes();
        let days = |first, last| [x.place_day(first, -0.5), x.place_day(last, 0.5)];
        let gaps = self.gaps.iter();
        let intervals = self.steps.iter().map(|step| step.interval);
        let intervals = intervals.filter(|[earliest, latest]| earliest < latest);
        let level = |&([first, last], value): &([NaiveDate; 2], f64)| {
            across(days(first, last), y.place(value))
        };
        let tick = |day: &NaiveDate| upright(x.place_day(*day, -0.5), 40);
        let labels = self.labels(&x);
        let noted = labels.iter().skip(usize::from(!self.steps.is_empty()));
        let behind = [
            self.usual_band(&y),
            path(
                "gap",
                gaps.map(|of| block(days(of.first_day, of.last_day), WHOLE)),
            ),
            path("interval", intervals.map(|[a, b]| block(days(a, b), WHOLE))),
            svg::grid(&y),
            path("ticks", self.ticks.1.iter().map(tick)),
            path("noted", noted.map(|label| upright(label.0, 1000))),
        ];
        let lines = [
            path("level", self.levels.iter().map(level)),
            self.trace(&x, &y),
        ];
        let shapes = behind.into_iter().chain(self.step_lines(&x)).chain(lines);
        let mut elements = vec![svg::square(shapes.chain(self.dots(&x, &y)))];
        elements.extend(svg::axis_labels(&x, &y));
        for (row, (place, words)) in (0..).zip(&labels) {
            let (class, dx, words) = match place {
                ..400 => ("note", -4, format!("↓ {words}")),
                _ => ("note before", 4, format!("{words} ↓")),
            };
            let label = svg::text(class, [*place, 1000], &words).set("dx", dx);
            elements.push(label.set("dy", -7 - LABEL_PIXELS * row));
        }
        let header = Vec::from_iter(
            ["Day"]
                .into_iter()
                .chain(self.columns.iter().map(|of| &**of)),
        );
        let row = |point: &Point| [vec![point.day.to_string()], point.cells.clone()].concat();
        Some(Chart {
            title: self.title.clone(),
            unit: self.unit.clone(),
            label_rows: labels.len(),
            elements,
            legend: self.legend(),
            values: Table::new(&header, self.points.iter().map(row), |at| {
                at == 1 || at == 2
            }),
            places: Vec::from_iter(self.points.iter().map(|of| x.place_day(of.day, 0.0))),
        })
    }
}
