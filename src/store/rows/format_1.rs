//! Reads what format 1 stored. It knew one agent, and had one label for how everything was counted.

use std::collections::BTreeSet;

use anyhow::Result;
use polars::prelude::DataFrame;

use super::logged::{CONTEXTS, RESPONSES, TOOL_CALLS};
use crate::base::columns::{fill_column, set_column, values};
use crate::base::keys::key;
use crate::logs::agents::Agent;
use crate::logs::agents::claude::{self, ClaudeCode};
use crate::logs::text::phrases::Phrases;
use crate::signals::counts::{COUNTS, Counting};

/// It had this many of today's counts, from the first.
pub const ITS_COUNTS: usize = 36;
const BUILT_IN_LABEL: &str = "1-81b73dfd";
const BUILT_IN_LISTS: [u32; 6] = [
    0x1cae_3769,
    0x814b_f978,
    0x1192_3143,
    0x8ada_9435,
    0x7d34_692c,
    0x5656_fe62,
];

/// Its labels cover all the phrase lists at once, so only lists that are known can be told apart.
pub fn counting(counted_by: &str, phrases: &Phrases) -> Counting {
    let lists = if counted_by == BUILT_IN_LABEL {
        &BUILT_IN_LISTS
    } else if counted_by == format!("1-{}", phrases.fingerprint) {
        phrases.list_fingerprints.as_slice()
    } else {
        &[key(counted_by) as u32; 6]
    };
    Counting::new(ClaudeCode.id(), counted_by, |count| {
        let is_its_own = COUNTS[..ITS_COUNTS].iter().any(|own| own.id == count.id);
        is_its_own.then(|| count.version_with(1, lists))
    })
}

/// Adds `agent` to its contexts or its sums, and returns how they were counted.
pub fn add_agent(frame: &mut DataFrame, phrases: &Phrases) -> Result<Vec<Counting>> {
    fill_column(frame, "agent", ClaudeCode.id())?;
    let labels = BTreeSet::from_iter(values::<String>(frame, "counted_by")?);
    let each = labels.iter().map(|label| counting(label, phrases));
    Ok(each.collect())
}

/// Adds the columns that follow from those it has.
pub fn upgrade(frames: &mut [DataFrame], phrases: &Phrases) -> Result<Vec<Counting>> {
    let responses = &mut frames[RESPONSES];
    let mut found = vec![0_i32; responses.height()];
    for list in ["reasoning_loops", "admitted_errors", "shortcut_words"] {
        for (all, more) in found.iter_mut().zip(values::<i32>(responses, list)?) {
            *all += more;
        }
    }
    set_column(responses, "phrases_found", found.iter())?;
    let tools = values::<String>(&frames[TOOL_CALLS], "tool")?;
    let kinds = Vec::from_iter(tools.iter().map(|tool| claude::tool_kind(tool).name()));
    set_column(&mut frames[TOOL_CALLS], "tool_kind", kinds.iter())?;
    add_agent(&mut frames[CONTEXTS], phrases)
}
