//! Shows a load's progress and warnings on stderr.

use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::load::Observer;

/// A smaller scan is over before a bar could be read.
const LONG_SCAN_BYTES: u64 = 100 << 20;

/// indicatif draws only on a terminal.
#[derive(Default)]
pub(super) struct Progress(OnceLock<ProgressBar>);

impl Observer for Progress {
    fn scan_started(&self, total_bytes: u64) {
        let style = ProgressStyle::with_template("Reading logs {wide_bar} {bytes}/{total_bytes}");
        if let Some(style) = style.ok().filter(|_| total_bytes >= LONG_SCAN_BYTES) {
            self.0
                .get_or_init(|| ProgressBar::new(total_bytes).with_style(style));
        }
    }

    fn scanned(&self, bytes: u64) {
        self.0.get().inspect(|bar| bar.inc(bytes));
    }

    fn scan_ended(&self) {
        self.0.get().inspect(|bar| bar.finish_and_clear());
    }

    fn note(&self, message: &str) {
        output::note(message);
    }

    fn warn(&self, message: &str) {
        output::warn(message);
    }
}
