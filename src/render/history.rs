//! A probe history's changes in words, and its charts of uptime and latency.

use chrono::NaiveDate;
use chrono_tz::Tz;
use serde_json::{Value, json};

use super::chart::axes::Unit;
use super::chart::daily::{Daily, Point, Step};
use super::chart::{Chart, Key};
use super::numbers::{self, count, duration, name, percent};
use super::{first_screen, story_charts};
use crate::answers::history::{History, Incident, Probe, ProbeDay};
use crate::judge::result::Change;
use crate::signals::{DOWNTIME, Definition, LATENCY, Scale};

fn worst(probe: &Probe) -> Option<&Incident> {
    let all = probe.incidents.iter();
    all.max_by(|a, b| a.minutes.total_cmp(&b.minutes))
}

fn changes<'a>(probe: &'a Probe, signal: &'a Definition) -> impl Iterator<Item = &'a Change> {
    let all = probe.judged.changes.iter();
    all.filter(|change| change.signal == signal.id)
}

/// What both charts have. `read` gives a day's value, and that as text.
fn daily<'a>(
    probe: &'a Probe,
    signal: &Definition,
    read: impl Fn(&ProbeDay) -> Option<(f64, String)>,
) -> Option<Daily<'a>> {
    let has_releases = !probe.daily_releases.is_empty();
    let point = |day: &ProbeDay| {
        let (value, text) = read(day)?;
        let release = probe.daily_releases.get(&day.day);
        let release = has_releases.then(|| release.map_or(String::new(), |of| name(of)));
        Some(Point {
            day: day.day,
            value,
            is_thin: false,
            key: Key::new("c0", "●", "a day"),
            cells: [text, count(day.records as f64)]
                .into_iter()
                .chain(release)
                .collect(),
        })
    };
    let named = changes(probe, signal).filter_map(|change| change.coincides_with.first());
    let columns = ["Value", "Checks"]
        .into_iter()
        .chain(has_releases.then_some("Release"));
    Some(Daily {
        span: [probe.days.first()?.day, probe.days.last()?.day],
        points: probe.days.iter().filter_map(point).collect(),
        columns: columns.map(String::from).collect(),
        steps: changes(probe, signal).map(Step::from).collect(),
        notes: named
            .map(|of| (of.date, format!("release {}", of.to)))
            .collect(),
        gaps: &probe.gaps,
        ..Daily::default()
    })
}

fn uptime(probe: &Probe, zone: Tz) -> Option<Chart> {
    let read = |day: &ProbeDay| Some((day.uptime?, percent(day.uptime, Some(2))));
    let day_of = |incident: &Incident| incident.started.with_timezone(&zone).date_naive();
    let mut days = Vec::<NaiveDate>::from_iter(probe.incidents.iter().map(day_of));
    days.dedup();
    let mut daily = Daily {
        title: "Uptime".into(),
        unit: "each day".into(),
        axis_unit: Unit::NearlyAll,
        ticks: ("an incident began", days),
        ..daily(probe, &DOWNTIME, read)?
    };
    let note = |of| (day_of(of), format!("longest: {}", duration(of.minutes)));
    daily.notes.splice(..0, worst(probe).map(note));
    daily.chart()
}

fn latency(probe: &Probe) -> Option<Chart> {
    let level = |ms| numbers::level(ms, Scale::Plain);
    let read = |day: &ProbeDay| day.median_ms.map(|ms| (ms, level(ms) + " ms"));
    let levels = changes(probe, &LATENCY).next().map(story_charts::levels);
    let mut daily = Daily {
        title: "Latency".into(),
        unit: "each day’s median, in ms".into(),
        ticks: (
            "a new release",
            Vec::from_iter(probe.judged.version_changes.iter().map(|of| of.date)),
        ),
        levels_label: levels.as_ref().map_or(String::new(), |both| {
            format!("{} and {}, as compared", level(both[0].1), level(both[1].1))
        }),
        levels: levels.unwrap_or_default(),
        ..daily(probe, &LATENCY, read)?
    };
    daily.usual = story_charts::usual(&daily);
    daily.chart()
}

/// For each probe, in order.
pub(super) fn view(history: &History, has_charts: bool) -> Value {
    let last_days = history.probes.iter().filter_map(|probe| probe.days.last());
    let last_day = last_days.map(|day| day.day).max();
    let of_probe = |probe: &Probe| {
        let changes = probe.judged.changes.iter();
        let lines = changes.filter_map(|change| first_screen::of_change(change, last_day));
        let charts = has_charts.then(|| [uptime(probe, history.zone), latency(probe)]);
        json!({"lines": Vec::from_iter(lines), "worst": worst(probe), "charts": charts})
    };
    json!({"probes": Vec::from_iter(history.probes.iter().map(of_probe))})
}
