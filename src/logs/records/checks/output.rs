//! How a check ended. Most failures exit 0, since the output was piped on, so the output is read too.

/// Compilers give their first error at the start, and test runners their summary at the end.
const END_BYTES: usize = 2000;
/// Keeps the two cut lines from looking whole.
const GAP: &str = "... ...";

/// What the ends of an output say, whatever command printed it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Printout {
    /// No summary, and no sign of trouble.
    Quiet,
    /// No summary, and something that may be trouble. Output that was not read is the same.
    #[default]
    Doubtful,
    Passed,
    Failed,
    Unfinished,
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
