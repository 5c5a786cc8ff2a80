//! Shows a load's progress and warnings on stderr.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::base::files;
use crate::store::load::Observer;

/// A smaller scan is over before a bar could be read.
const LONG_SCAN_BYTES: u64 = 100 << 20;

/// indicatif draws only on a terminal.
#[derive(Default)]
pub(super) struct Progress {
    bar: OnceLock<ProgressBar>,
    /// Lists the damage that has been warned of. Without it the warnings come again, and no more.
    warned: Option<PathBuf>,
}

impl Progress {
    /// For a command that cron runs, where the same warning would be a mail a day.
    pub(super) fn recurring(folder: &Path) -> Self {
        Self {
            warned: Some(folder.join("warned")),
            ..Self::default()
        }
    }
}

impl Observer for Progress {
    fn scan_started(&self, total_bytes: u64) {
        let style = ProgressStyle::with_template("Reading logs {wide_bar} {bytes}/{total_bytes}");
        if let Some(style) = style.ok().filter(|_| total_bytes >= LONG_SCAN_BYTES) {
            self.bar
                .get_or_init(|| ProgressBar::new(total_bytes).with_style(style));
        }
    }

    fn scanned(&self, bytes: u64) {
        self.bar.get().inspect(|bar| bar.inc(bytes));
    }

    fn scan_ended(&self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }

    fn keep_news(&self, damage: &mut Vec<(i64, String)>) {
        let Some(path) = &self.warned else { return };
        let mut warned = files::read_text(path).unwrap_or_default();
        damage.retain(|(key, _)| !warned.contains(&format!("{key:016x}")));
        if !damage.is_empty() {
            warned.extend(damage.iter().map(|(key, _)| format!("{key:016x}\n")));
            let _ = files::write(path, warned);
        }
    }

    fn note(&self, message: &str) {
        output::note(message);
    }

    fn warn(&self, message: &str) {
        output::warn(message);
    }
}
