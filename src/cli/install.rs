//! The flags that say where a generated workflow gets coalmine.

use anyhow::Result;
use clap::ArgGroup;

use crate::monitors::install::Source;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("pin").requires("source")))]
pub struct InstallArgs {
    /// Where the workflow gets coalmine: a git repository (with --rev) or a release's x86-64 Linux archive (with --sha256)
    #[arg(long, value_name = "URL", requires = "pin")]
    source: Option<String>,
    /// The commit or tag to build
    #[arg(long, group = "pin")]
    rev: Option<String>,
    /// The archive's checksum
    #[arg(long, group = "pin", value_name = "HEX")]
    sha256: Option<String>,
}

impl InstallArgs {
    pub fn source(&self) -> Result<Source> {
        match (&self.source, &self.rev, &self.sha256) {
            (Some(url), Some(revision), _) => Source::git(url, revision),
            (Some(url), _, Some(sha256)) => Source::binary(url, sha256),
            _ => Ok(Source::Variables),
        }
    }

    pub fn is_left_open(&self) -> bool {
        self.source.is_none()
    }
}
