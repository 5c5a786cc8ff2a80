//! How a check ended. Most failures exit 0, since the output was piped on, so the output is read too.

use super::Pattern;
use super::commands::Check;
use crate::logs::records::tools::Outcome;

/// Compilers give their first error at the start, and test runners their summary at the end.
const END_BYTES: usize = 2000;
/// Keeps the two cut lines from looking whole.
const GAP: &str = "... ...";

/// What the ends of an output say, whatever command printed it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Summary {
    /// No summary, and no sign of trouble.
    Quiet,
    /// No summary, and something that may be trouble. Output that was not read is the same.
    #[default]
    Doubtful,
    Passed,
    Failed,
    Unfinished,
}

pub struct Summaries {
    pub unfinished: Pattern,
    pub failed: Pattern,
    pub passed: Pattern,
    pub doubtful: Pattern,
    pub ignored: Pattern,
}

/// All of an output that is ever read for a summary.
pub fn ends(output: &str) -> String {
    if output.len() <= 2 * END_BYTES + GAP.len() {
        return output.to_owned();
    }
    let head = &output[..output.floor_char_boundary(END_BYTES)];
    let tail = &output[output.ceil_char_boundary(output.len() - END_BYTES)..];
    [head, GAP, tail].concat()
}

impl Summaries {
    pub fn read(&self, output: &str) -> Summary {
        let ends = ends(output);
        let ends = self.ignored.replace_all(ends.as_bytes(), b"");
        let in_order = [
            // A task runner also reports a missing program as a failed task.
            (&self.unfinished, Summary::Unfinished),
            (&self.failed, Summary::Failed),
            (&self.passed, Summary::Passed),
            (&self.doubtful, Summary::Doubtful),
        ];
        let found = in_order
            .into_iter()
            .find(|(signs, _)| signs.is_match(&ends));
        found.map_or(Summary::Quiet, |found| found.1)
    }
}

impl Check {
    /// `None` where it cannot be told.
    pub fn has_passed(&self, outcome: Outcome, summary: Summary) -> Option<bool> {
        let has_run = matches!(outcome, Outcome::Ok | Outcome::Failed | Outcome::Ran);
        let is_known = self.is_certain || matches!(summary, Summary::Passed | Summary::Failed);
        match (outcome, summary) {
            _ if !has_run || !is_known => None,
            (_, Summary::Unfinished) => None,
            (Outcome::Ok, _) if self.zero_is_a_pass => Some(true),
            (Outcome::Failed, _) if self.nonzero_is_a_failure => Some(false),
            (_, Summary::Failed) => Some(false),
            (_, Summary::Passed) => Some(true),
            (Outcome::Ok | Outcome::Ran, Summary::Quiet) => Some(true),
            _ => None,
        }
    }
}
