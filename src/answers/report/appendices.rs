//! The detail behind the headline table. None of it is tested, and none of it moves the verdict.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use crate::answers::hits::Hits;
use crate::base::columns::result_row;
use crate::judge::compare::basis::Basis;
use crate::judge::review::split::Split;
use crate::judge::series::cells::{self, Cell};
use crate::judge::series::samples::{Sample, Samples};
use crate::logs::text::phrases::List;
use crate::signals::{self, READ_EDIT_RATIO, THINKING_LENGTH, THINKING_REDACTION_RATE};
use crate::store::load::Dataset;

const ROWS_KEPT: usize = 12;
const EXCERPTS_KEPT: usize = 3;
/// Thinking counts as visible below this share hidden, and as hidden above one less this.
const VISIBILITY_MARGIN: f64 = 0.1;

#[derive(Debug, Default, Serialize)]
pub struct Appendices {
    pub phrases: Vec<PhraseUse>,
    /// Counts.
    pub interruptions: Vec<Pair>,
    /// Shares of tool calls.
    pub tool_mix: Vec<Pair>,
    /// Per 1,000 words of prompts.
    pub word_shifts: Vec<Pair>,
    pub per_turn: Vec<Pair>,
    /// Shares.
    pub cache: Vec<Pair>,
    pub thinking_basis: String,
    #[serde(skip)]
    pub thinking_model: String,
    #[serde(skip)]
    pub thinking_unit: &'static str,
    pub thinking_by_hour: Vec<Hour>,
    pub thinking_visibility: Vec<Visibility>,
    /// A page takes the few that it shows from its view.
    #[serde(skip_serializing_if = "is_for_a_page")]
    pub sessions: Vec<SessionRow>,
}

#[derive(Debug, Serialize)]
pub struct Pair {
    pub name: String,
    pub before: Option<f64>,
    pub after: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct PhraseUse {
    pub metric: &'static str,
    pub counts: Vec<Pair>,
    pub excerpts: Vec<Excerpt>,
}

#[derive(Debug, Serialize)]
pub struct Excerpt {
    pub day: NaiveDate,
    pub text: String,
}

result_row! {
    #[derive(Debug, Serialize)]
    pub struct Hour {
        #[serde(skip)]
        model: String,
        #[serde(skip)]
        unit: String,
        hour: i64,
        mean_depth: f64,
        blocks: i64,
    }
}

#[derive(Debug, Serialize)]
pub struct Visibility {
    pub period: &'static str,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub hidden_share: Option<f64>,
    pub mean_depth: Option<f64>,
    pub read_edit_ratio: Option<f64>,
}

result_row! {
    #[derive(Debug, Serialize)]
    pub struct SessionRow {
        #[serde(skip)]
        scope: String,
        first_day: NaiveDate,
        project: String,
        prompts: i64,
        tool_calls: i64,
        reads: i64,
        edits: i64,
        reasoning_loops: i64,
        interrupts: i64,
        cost_usd: f64,
        cost_complete: bool,
    }
}

result_row! {
    struct ToolDay {
        day: NaiveDate,
        tool: String,
        calls: f64,
    }
}

/// Sums things up on each side of a split.
struct BothSides<'a> {
    split: &'a Split,
    samples: &'a Samples<'a>,
}

/// The sessions are those that are `shown`.
pub fn build(
    [dataset, shown]: [&Dataset; 2],
    samples: &Samples,
    split: &Split,
) -> Result<Appendices> {
    let from = BothSides { split, samples };
    let depth_basis = Basis::main(samples.of(THINKING_LENGTH).iter().copied());
    let (model, unit) = depth_basis.map_or(("", ""), |basis| {
        (basis.model.unwrap_or(""), basis.unit.unwrap_or(""))
    });
    let stops = samples.cells.iter().flat_map(|cell| {
        [
            ("Interrupted", cell.interrupts),
            ("Rejected a tool call", cell.rejections),
            ("API errors", cell.api_errors),
        ]
        .map(|(name, count)| (cell.day, name, count as f64))
    });
    let mut appendices = Appendices {
        interruptions: from.tally(stops, [1.0; 2]),
        per_turn: from.rates(&[
            ("api_turns_per_prompt", "Responses"),
            ("tool_calls_per_prompt", "Tool calls"),
            ("tokens_per_prompt", "Tokens"),
            ("words_per_prompt", "Words typed"),
        ]),
        cache: from.rates(&[
            ("cache_hit_rate", "Input read from the cache"),
            ("one_hour_cache_share", "Cache writes kept for an hour"),
        ]),
        thinking_basis: depth_basis.map_or(String::new(), |_| format!("{model}, in {unit}")),
        thinking_model: model.into(),
        thinking_unit: unit,
        thinking_visibility: visibility(samples, depth_basis),
        ..Appendices::default()
    };
    let Some(logs) = &dataset.logs else {
        return Ok(appendices);
    };
    let engine = &dataset.engine;

    let tools: Vec<ToolDay> = engine.rows("tool_mix")?;
    let calls = tools.iter().map(|row| (row.day, &*row.tool, row.calls));
    appendices.tool_mix = from.tally(calls, from.by_side(|cell| cell.tool_calls));
    appendices.thinking_by_hour = engine.rows("thinking_hours")?;
    appendices
        .thinking_by_hour
        .retain(|hour| hour.model == model && hour.unit == unit);
    appendices.sessions = shown.engine.rows("sessions")?;
    appendices
        .sessions
        .retain(|session| session.scope == "measured");
    if cells::is_mostly_english(&samples.cells) {
        let hits = Hits::read(engine, logs)?;
        let words = from
            .by_side(|cell| cell.prompt_words)
            .map(|words| words / 1000.0);
        appendices.word_shifts = from.phrase_counts(&hits, List::Words, words);
        let lists = signals::metrics().filter_map(|metric| Some((metric.id, metric.phrases()?)));
        appendices.phrases = lists
            .map(|(metric, list)| from.phrase_use(&hits, metric, list))
            .collect();
    }
    Ok(appendices)
}

fn is_for_a_page<T>(_: &T) -> bool {
    minijinja::value::serializing_for_value()
}

impl BothSides<'_> {
    fn by_side(&self, pick: fn(&Cell) -> i64) -> [f64; 2] {
        let on = |side| {
            self.samples
                .cells
                .iter()
                .copied()
                .filter(|cell| self.split.side_of_day(cell.day) == Some(side))
                .map(pick)
                .sum::<i64>()
        };
        [on(false) as f64, on(true) as f64]
    }

    /// Each name's amount on each side, divided by that side's size. The largest come first.
    fn tally<'a>(
        &self,
        amounts: impl Iterator<Item = (NaiveDate, &'a str, f64)>,
        sizes: [f64; 2],
    ) -> Vec<Pair> {
        let mut sums: BTreeMap<&str, [f64; 2]> = BTreeMap::new();
        for (day, name, amount) in amounts {
            if let Some(is_after) = self.split.side_of_day(day) {
                sums.entry(name).or_default()[usize::from(is_after)] += amount;
            }
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_by_key(|(_, sides)| -((sides[0] + sides[1]) as i64));
        let pair = |(name, sides): (&str, [f64; 2])| {
            let [before, after] =
                [0, 1].map(|side| (sizes[side] > 0.0).then(|| sides[side] / sizes[side]));
            Pair {
                name: name.to_owned(),
                before,
                after,
            }
        };
        sums.into_iter().take(ROWS_KEPT).map(pair).collect()
    }

    fn rates(&self, metrics: &[(&str, &str)]) -> Vec<Pair> {
        let pair = |&(id, name): &(&str, &str)| {
            let rate = |side| {
                self.samples.rate(id, |sample| {
                    self.split.side_of_day(sample.cell.day) == Some(side)
                })
            };
            Pair {
                name: name.to_owned(),
                before: rate(false),
                after: rate(true),
            }
        };
        metrics.iter().map(pair).collect()
    }

    fn phrase_counts(&self, hits: &Hits, list: List, sizes: [f64; 2]) -> Vec<Pair> {
        let named = hits.of(list).map(|hit| {
            (
                hit.day,
                hits.phrase(hit).unwrap_or("(no longer listed)"),
                1.0,
            )
        });
        self.tally(named, sizes)
    }

    fn phrase_use(&self, hits: &Hits, metric: &'static str, list: List) -> PhraseUse {
        let mut excerpts: Vec<Excerpt> = Vec::new();
        let latest = hits
            .of(list)
            .rev()
            .filter(|hit| self.split.side_of_day(hit.day).is_some());
        for hit in latest {
            // One a day, so that the examples are not all from one bad hour.
            if excerpts.len() < EXCERPTS_KEPT
                && excerpts.last().is_none_or(|last| last.day != hit.day)
            {
                excerpts.extend(
                    hits.excerpt(list, hit)
                        .map(|text| Excerpt { day: hit.day, text }),
                );
            }
        }
        PhraseUse {
            metric,
            counts: self.phrase_counts(hits, list, [1.0; 2]),
            excerpts,
        }
    }
}

/// The days before thinking was hidden, while that was under way, and since.
fn visibility(samples: &Samples, depth_basis: Option<Basis>) -> Vec<Visibility> {
    let share_on = |day: usize| {
        Some((
            day,
            samples.rate(THINKING_REDACTION_RATE, |sample| sample.day == day)?,
        ))
    };
    let days = Vec::from_iter((0..samples.days.len()).filter_map(share_on));
    let shares = || days.iter().map(|day| day.1);
    let visible = shares()
        .take_while(|&share| share < VISIBILITY_MARGIN)
        .count();
    let hidden = days.len()
        - shares()
            .rev()
            .take_while(|&share| share > 1.0 - VISIBILITY_MARGIN)
            .count();
    let periods = [
        ("visible", &days[..visible]),
        ("partly hidden", &days[visible..hidden]),
        ("hidden", &days[hidden..]),
    ];
    let describe = |(period, days): (&'static str, &[(usize, f64)])| {
        let (first, last) = (days.first()?.0, days.last()?.0);
        let is_within = |sample: &Sample| (first..=last).contains(&sample.day);
        Some(Visibility {
            period,
            first_day: samples.days[first],
            last_day: samples.days[last],
            hidden_share: samples.rate(THINKING_REDACTION_RATE, is_within),
            mean_depth: samples.rate(THINKING_LENGTH, |sample| {
                is_within(sample) && Some(Basis::of(sample)) == depth_basis
            }),
            read_edit_ratio: samples.rate(READ_EDIT_RATIO, is_within),
        })
    };
    periods.into_iter().filter_map(describe).collect()
}
