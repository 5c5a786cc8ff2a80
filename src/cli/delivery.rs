//! Where a report goes, and what it makes of the exit code. `report` and `history` share this.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::output::{self, Outcome};
use crate::base::escape;
use crate::base::files;
use crate::base::threads::beside;
use crate::judge::verdict::{Conclusion, Verdict};
use crate::render::pages::PageFormat;

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    /// A regression, or any signal that has changed for the worse
    Change,
    Suspected,
    Confirmed,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Output")]
pub(super) struct DeliveryArgs {
    /// Print one JSON document, and write no file unless asked
    #[arg(long)]
    pub json: bool,
    /// Write the HTML dashboard in place of Markdown, and open it
    #[arg(long)]
    pub html: bool,
    /// Write the Markdown report here
    #[arg(long, value_name = "PATH")]
    pub render_md: Option<PathBuf>,
    /// Write the HTML dashboard here
    #[arg(long, value_name = "PATH")]
    pub render_html: Option<PathBuf>,
    /// Exit 1 while such a change, or a regression at least this sure, stands
    #[arg(long, value_name = "VERDICT")]
    fail_on: Option<FailOn>,
}

impl DeliveryArgs {
    pub(super) fn has_dashboard(&self) -> bool {
        self.html || self.render_html.is_some()
    }

    /// Files that were given no place go to `default_stem`, with the ending of their format.
    pub(super) fn deliver(
        &self,
        result: &impl Serialize,
        default_stem: &Path,
        render: impl Fn(PageFormat) -> Result<String> + Sync,
    ) -> Result<()> {
        let default =
            |is_wanted: bool, ending| is_wanted.then(|| default_stem.with_extension(ending));
        let html = self.render_html.clone().or(default(self.html, "html"));
        let markdown = self
            .render_md
            .clone()
            .or(default(html.is_none() && !self.json, "md"));
        let write = || {
            let mut written = String::new();
            for (path, format, label) in [
                (&markdown, PageFormat::Markdown, "Report"),
                (&html, PageFormat::Html, "Dashboard"),
            ] {
                if let Some(path) = path {
                    files::write(path, render(format)?)?;
                    written += &format!("{label}: {}\n", escape::terminal(&path.to_string_lossy()));
                }
            }
            anyhow::Ok(written)
        };
        if self.json {
            output::note(write()?);
            return output::print_json(result);
        }
        let has_colour = output::use_colour();
        let (written, screen) = beside(write, || render(PageFormat::Terminal { has_colour }));
        output::print(format!("{}\n{}", screen?, written?))?;
        if let Some(path) = html.filter(|_| self.html && std::io::stdout().is_terminal()) {
            // Its path was just printed, which is all that can be done without a browser.
            let _ = open::that_detached(std::path::absolute(path)?);
        }
        Ok(())
    }

    pub(super) fn outcome<'a>(
        &self,
        conclusions: impl IntoIterator<Item = &'a Conclusion>,
        has_change: bool,
    ) -> Outcome {
        let threshold = match self.fail_on {
            Some(FailOn::Change) if has_change => return Outcome::Finding,
            Some(FailOn::Change | FailOn::Suspected) => Verdict::SuspectedRegression,
            Some(FailOn::Confirmed) => Verdict::ConfirmedRegression,
            None => return Outcome::Clear,
        };
        let mut standing = conclusions
            .into_iter()
            .filter_map(Conclusion::standing_verdict);
        if standing.any(|verdict| verdict >= threshold) {
            Outcome::Finding
        } else {
            Outcome::Clear
        }
    }
}
