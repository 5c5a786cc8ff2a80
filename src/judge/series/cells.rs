//! Who worked on what: the cells of the table of sums, and how their mix moved at a split.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ptr;

use chrono::NaiveDate;
use foldhash::fast::FixedState;

use crate::base::columns::result_row;
use crate::judge::series::version::VersionKind;
use crate::logs::text::prompt::Task;

/// The share of the work that has to change its kind before prompts of no known kind are left out.
const UPENDING_SHIFT: f64 = 0.25;

/// The counts that a `Cell` and its query read.
pub const OF_EVERY_CELL: [&str; 19] = [
    "output_style_tags",
    "substituted_responses",
    "listed_kinds",
    "listed_starts",
    "listed_chars",
    "instruction_edits",
    "sessions",
    "responses",
    "tool_calls",
    "prompts",
    "prompt_words",
    "interrupts",
    "rejections",
    "api_errors",
    "model_choices",
    "effort_choices",
    "chosen_effort_levels",
    "fast_responses",
    "reads",
];

result_row! {
    #[derive(Clone, Default, Hash)]
    pub struct Cell {
        cell: i64,
        work: i64,
        day: NaiveDate,
        agent: String,
        member: String,
        project: String,
        task: String,
        model: String,
        cli_version: String,
        effort: String,
        provider: String,
        context_band: String,
        follows_tool_search: bool,
        counted_by: String,
        is_english: bool,
        is_measured: bool,
        sessions: i64,
        responses: i64,
        tool_calls: i64,
        prompts: i64,
        prompt_words: i64,
        interrupts: i64,
        rejections: i64,
        api_errors: i64,
        model_choices: Option<i64>,
        effort_choices: Option<i64>,
        chosen_effort_levels: Option<i64>,
        fast_responses: Option<i64>,
        listed_starts: Option<i64>,
        listed_kinds: Option<i64>,
        listed_chars: Option<i64>,
        instruction_edits: Option<i64>,
        output_style_tags: Option<i64>,
        substituted_responses: Option<i64>,
        habit_counts: Option<String>,
    }
}

/// Logs that do not name a version are not a version.
pub const UNKNOWN: &str = "unknown";

impl Cell {
    /// A probe's release stands where a session has its CLI version.
    pub fn version(&self, kind: VersionKind) -> &str {
        match kind {
            VersionKind::Model => &self.model,
            VersionKind::Agent => &self.agent,
            VersionKind::Effort => &self.effort,
            VersionKind::Provider => &self.provider,
            VersionKind::CliVersion | VersionKind::Release => &self.cli_version,
        }
    }

    pub fn has_version(&self, kind: VersionKind) -> bool {
        self.responses > 0 && !matches!(self.version(kind), UNKNOWN | "")
    }
}

/// Which side of a comparison a cell is on: `Some(true)` after, and `None` if it is not compared.
pub type Side<'a> = &'a dyn Fn(&Cell) -> Option<bool>;

/// The same side, worked out once for each cell, since every signal asks again.
pub fn remembered(side: Side) -> impl Fn(&Cell) -> Option<bool> {
    let known = RefCell::new(HashMap::<_, _, FixedState>::default());
    move |cell| {
        let mut known = known.borrow_mut();
        *known
            .entry(ptr::from_ref(cell))
            .or_insert_with(|| side(cell))
    }
}

/// Those on which the cells that are kept have a response.
pub fn days(cells: &[&Cell], is_kept: impl Fn(&Cell) -> bool) -> BTreeSet<NaiveDate> {
    let own = cells
        .iter()
        .filter(|cell| cell.responses > 0 && is_kept(cell));
    own.map(|cell| cell.day).collect()
}

pub fn is_mostly_english(cells: &[&Cell]) -> bool {
    let lead = |cell: &Cell| {
        if cell.is_english {
            cell.prompts
        } else {
            -cell.prompts
        }
    };
    cells.iter().copied().map(lead).sum::<i64>() >= 0
}

/// The work to leave out when like is compared with like. A prompt of no known kind can be of any
/// kind. So where the mix of known kinds changes a great deal, those prompts are not the same work either.
pub fn unmatched(cells: &[&Cell], side: Side) -> BTreeSet<i64> {
    let is_upended = has_task_mix_upended(cells, side);
    let unknown = cells
        .iter()
        .filter(|cell| is_upended && cell.task == Task::Other.name());
    unknown.map(|cell| cell.work).collect()
}

fn has_task_mix_upended(cells: &[&Cell], side: Side) -> bool {
    let known = cells
        .iter()
        .copied()
        .filter(|cell| cell.task != Task::Other.name());
    let moves = [
        moved(&shares(cells.iter().copied(), side, |cell| &cell.task)),
        moved(&shares(known, side, |cell| &cell.task)),
    ];
    moves.iter().any(|&moved| moved >= UPENDING_SHIFT)
}

/// Each value's share of the responses, before and after.
pub fn shares<'a>(
    cells: impl Iterator<Item = &'a Cell>,
    side: Side,
    pick: impl Fn(&Cell) -> &str,
) -> Vec<(&'a str, f64, f64)> {
    let (mut responses, mut totals) = (BTreeMap::<&str, [f64; 2]>::new(), [0.0; 2]);
    for cell in cells {
        if let Some(side) = side(cell).map(usize::from) {
            responses.entry(pick(cell)).or_default()[side] += cell.responses as f64;
            totals[side] += cell.responses as f64;
        }
    }
    let share = |counts: [f64; 2], side: usize| counts[side] / totals[side].max(1.0);
    responses
        .into_iter()
        .map(|(key, counts)| (key, share(counts, 0), share(counts, 1)))
        .collect()
}

/// The share of the work that would have to move back to give the earlier mix.
pub fn moved(shares: &[(&str, f64, f64)]) -> f64 {
    shares
        .iter()
        .map(|(_, before, after)| (after - before).max(0.0))
        .sum()
}
