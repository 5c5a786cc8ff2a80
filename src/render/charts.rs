//! Where everything goes in each kind of chart.

use chrono::NaiveDate;

use super::axes::{Axis, date_axis, place_change, value_axis};
use super::numbers::{self, name};
use super::svg::{Chart, Element, band, element, line, with_tip};
use crate::judge::result::{Change, VersionChange, VersionKind};
use crate::report::coverage::Gap;
use crate::report::findings::{Mark, Metric};
use crate::report::health::Inflection;

/// Days further apart than a long weekend are not joined.
const JOINED_DAYS: i64 = 4;
const DENSE_DAYS: usize = 120;
const ROW_PIXELS: usize = 34;

/// What a chart of days marks besides its values.
pub(super) struct Marks<'a> {
    pub gaps: &'a [Gap],
    pub versions: &'a [VersionChange],
    pub cuts: Vec<Cut>,
    /// The first and last day of each, and its value.
    pub levels: Vec<([NaiveDate; 2], f64)>,
}

pub(super) struct Cut {
    date: NaiveDate,
    word: &'static str,
    /// Only for one that passed its test.
    interval: Option<[NaiveDate; 2]>,
}

impl<'a> Marks<'a> {
    /// With the mean score on each side of each break.
    pub(super) fn of_breaks(
        breaks: &[Inflection],
        gaps: &'a [Gap],
        versions: &'a [VersionChange],
    ) -> Self {
        let cut = |at: &Inflection| Cut {
            date: at.date,
            word: if at.is_significant { "break" } else { "split" },
            interval: at.is_significant.then_some([at.earliest, at.latest]),
        };
        let sides = breaks.iter().flat_map(|at| [&at.before, &at.after]);
        Self {
            gaps,
            versions,
            cuts: breaks.iter().map(cut).collect(),
            levels: sides
                .map(|side| ([side.first_day, side.last_day], side.mean_score))
                .collect(),
        }
    }

    /// Its levels are multiplied by `scale`.
    pub(super) fn of_change(
        change: &Change,
        scale: f64,
        gaps: &'a [Gap],
        versions: &'a [VersionChange],
    ) -> Self {
        let levels = [change.before * scale, change.after * scale];
        Self {
            gaps,
            versions,
            ..Self::of_step(
                change.since,
                [change.earliest, change.latest],
                change.compared,
                levels,
            )
        }
    }

    pub(super) fn of_step(
        since: NaiveDate,
        interval: [NaiveDate; 2],
        [first, last]: [NaiveDate; 2],
        [before, after]: [f64; 2],
    ) -> Self {
        Self {
            gaps: &[],
            versions: &[],
            cuts: vec![Cut {
                date: since,
                word: "since",
                interval: Some(interval),
            }],
            levels: vec![
                ([first, since.pred_opt().unwrap_or(since)], before),
                ([since, last], after),
            ],
        }
    }
}

pub(super) fn daily(
    title: &str,
    [unit, remark]: [&str; 2],
    days: &[(NaiveDate, f64)],
    marks: &Marks,
) -> Option<Chart> {
    let x = date_axis(days.first()?.0, days.last()?.0);
    let y = value_axis(
        days.iter()
            .map(|day| day.1)
            .chain(marks.levels.iter().map(|level| level.1)),
    );
    let is_shown = |day: NaiveDate| (days[0].0..=days[days.len() - 1].0).contains(&day);
    let point = |(day, value)| [x.place_day(day, 0.0), 100.0 - y.place(value)];
    let class = if days.len() > DENSE_DAYS {
        "wide dense"
    } else {
        "wide"
    };
    let mut chart = Chart::new(title, &format!("{unit}, {remark}"), class, &x, &y);
    let drawn = &mut chart.elements;
    for gap in marks.gaps.iter().filter(|gap| is_shown(gap.first_day)) {
        let (left, right) = (
            x.place_day(gap.first_day, -0.5),
            x.place_day(gap.last_day, 0.5),
        );
        let tip = element("title", "").saying(format!("No data for {} days", gap.days));
        drawn.push(band("gap", left, right).holding([tip]));
        let label = element("text", "x")
            .at("x", (left + right) / 2.0)
            .at("y", 88.0);
        drawn.extend((right - left > 15.0).then(|| label.saying("no data")));
    }
    for (number, at) in (1..).zip(&marks.cuts) {
        drawn.extend(cut(at, &x, (marks.cuts.len() < 3).then_some(number)));
    }
    for &([first, last], level) in &marks.levels {
        drawn.push(line("level", point((first, level)), point((last, level))));
    }
    let joined = days
        .windows(2)
        .filter(|two| (two[1].0 - two[0].0).num_days() <= JOINED_DAYS);
    drawn.extend(joined.map(|two| line("trace", point(two[0]), point(two[1]))));
    for &(day, value) in days {
        let ([cx, cy], tip) = (
            point((day, value)),
            format!("{day}: {} {unit}", numbers::number(Some(value))),
        );
        drawn.push(with_tip(
            "point",
            cx,
            &tip,
            [element("circle", "").at("cx", cx).at("cy", cy).set("r", 3)],
        ));
    }
    drawn.extend(
        marks
            .versions
            .iter()
            .filter(|change| is_shown(change.date))
            .map(|change| version(change, &x)),
    );
    Some(chart)
}

/// A break's line, its interval, and its label on the row given.
fn cut(at: &Cut, x: &Axis, label_row: Option<i32>) -> impl Iterator<Item = Element> {
    let (place, word) = (x.place_day(at.date, -0.5), at.word);
    let interval = at.interval.map(|[earliest, latest]| {
        band(
            "interval",
            x.place_day(earliest, -1.0),
            x.place_day(latest, 0.0),
        )
    });
    let (dx, anchor) = if place > 50.0 {
        (-6, "end")
    } else {
        (6, "start")
    };
    let label = element("text", "note")
        .at("x", place)
        .set("dx", dx)
        .set("text-anchor", anchor);
    let label = label_row.map(|row| {
        label
            .set("y", 13 * row)
            .saying(format!("{word} {}", at.date))
    });
    interval
        .into_iter()
        .chain([line(word, [place, 0.0], [place, 100.0])])
        .chain(label)
}

fn version(change: &VersionChange, x: &Axis) -> Element {
    let (class, symbol, dy) = match change.kind {
        VersionKind::Model => ("version model", "◆", -14),
        VersionKind::Effort => ("version effort", "■", -14),
        _ => ("version", "▲", -2),
    };
    let (at, tip) = (
        x.place_day(change.date, -0.5),
        format!(
            "{}: {} → {}",
            change.date,
            name(&change.from),
            name(&change.to)
        ),
    );
    with_tip(
        class,
        at,
        &tip,
        [element("text", "")
            .at("x", at)
            .at("y", 100.0)
            .set("dy", dy)
            .saying(symbol)],
    )
}

pub(super) struct Bar {
    /// Its edges, in the units of the axis.
    pub span: [f64; 2],
    pub value: f64,
    pub tip: String,
}

pub(super) fn bars(title: &str, unit: &str, x: &Axis, bars: &[Bar]) -> Option<Chart> {
    let y = value_axis(bars.iter().map(|bar| bar.value));
    let mut chart = Chart::new(title, unit, "", x, &y);
    for bar in bars {
        let ([left, right], height) = (bar.span.map(|edge| x.place(edge)), y.place(bar.value));
        let shape = element("rect", "")
            .at("x", left + (right - left) * 0.1)
            .at("width", (right - left) * 0.8);
        let shape = shape.at("y", 100.0 - height).at("height", height.max(0.5));
        chart
            .elements
            .push(with_tip("bar", (left + right) / 2.0, &bar.tip, [shape]));
    }
    (!bars.is_empty()).then_some(chart)
}

/// Each scored metric's change with its interval, on a log scale.
pub(super) fn intervals(metrics: &[Metric]) -> Chart {
    let tested: Vec<_> = metrics
        .iter()
        .filter(|metric| metric.is_scored && metric.raw.is_some())
        .collect();
    let mut elements = Vec::new();
    for (change, label) in [
        (-0.75, "÷4"),
        (-0.5, "÷2"),
        (0.0, "same"),
        (1.0, "×2"),
        (3.0, "×4"),
    ] {
        let at = place_change(change);
        elements.push(line(
            if change == 0.0 { "zero" } else { "grid" },
            [at, 0.0],
            [at, 100.0],
        ));
        elements.push(
            element("text", "x")
                .at("x", at)
                .at("y", 100.0)
                .set("dy", 16)
                .saying(label),
        );
    }
    for (row, metric) in tested.iter().enumerate() {
        let y = ROW_PIXELS * row + ROW_PIXELS / 2;
        let (class, alarm) = match metric.mark {
            Mark::Red => ("range red", "!! "),
            Mark::Yellow => ("range yellow", "! "),
            _ => ("range", ""),
        };
        elements.push(
            element("text", "y label")
                .set("x", -8)
                .set("y", y)
                .saying(format!("{alarm}{}", metric.label)),
        );
        for (estimate, of, symbol, y) in [
            (metric.raw, "all work", "●", y - 5),
            (metric.like_for_like, "like for like", "◇", y + 6),
        ] {
            let Some(estimate) = estimate else { continue };
            let [change, low, high] =
                [estimate.change, estimate.low, estimate.high].map(numbers::change);
            let range = element("line", "")
                .at("x1", place_change(estimate.low))
                .at("x2", place_change(estimate.high));
            let middle = element("text", "")
                .at("x", place_change(estimate.change))
                .set("y", y)
                .saying(symbol);
            let tip = format!("{}, {of}: {change} ({low} to {high})", metric.label);
            elements.push(with_tip(
                class,
                50.0,
                &tip,
                [range.set("y1", y).set("y2", y), middle],
            ));
        }
    }
    Chart {
        title: "Change after the split, with 95% intervals".into(),
        unit: "log scale, cut off at eightfold; ● all work, ◇ like for like".into(),
        class: "intervals",
        height: Some(ROW_PIXELS * tested.len()),
        elements,
    }
}
