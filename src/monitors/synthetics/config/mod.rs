//! `synthetics.yaml`: read, checked in full, and turned into probes before any request is made.

mod file;
mod probe;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};

use super::schedule::Schedule;
use crate::monitors::probe::duration;
use crate::monitors::probe::secrets::Secrets;
use crate::monitors::probe::variables::from_environment;
pub use file::ConfigFile;
pub use probe::Probe;

pub const CONFIG: &str = "synthetics.yaml";
pub const TOKEN_VARIABLES: [&str; 2] = ["GITHUB_TOKEN", "GH_TOKEN"];

const REOPEN_WITHIN: Duration = Duration::from_secs(24 * 3600);

pub struct Config {
    pub path: PathBuf,
    pub folder: PathBuf,
    /// As the file gives it. `arm` has the fallback.
    pub slug: Option<String>,
    pub schedule: Schedule,
    pub ca_file: Option<PathBuf>,
    pub probes: Vec<Arc<Probe>>,
    pub secrets: Secrets,
    pub reopen_within: Duration,
    pub warnings: Vec<String>,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let file = ConfigFile::read(path)?;
        let (schedule, mut secrets) = (file.schedule()?, Secrets::default());
        for token in TOKEN_VARIABLES.into_iter().filter_map(from_environment) {
            secrets.add(&token);
        }
        let mut lines_by_name = HashMap::new();
        let (mut probes, mut warnings) = (Vec::new(), Vec::new());
        for item in &file.top.probes.value {
            let (entry, mut line) = (&item.value, item.referenced.line());
            let mut probe = Probe::of(&file, entry, &mut secrets)?;
            match &entry.name {
                Some(name) => line = name.referenced.line(),
                None => probe.name = first_unused(&probe.name, &lines_by_name),
            }
            let (place, name) = (file.place(line), &probe.name);
            if let Some(first) = lines_by_name.insert(name.clone(), line) {
                bail!(
                    "{place}: the name {name:?} is already used on line {first}; give each probe its own"
                );
            }
            // `expect_regex: #main` is a blank and a comment, which its author did not mean.
            for (key, value) in [
                ("expect_regex", &entry.expect_regex),
                ("expect_json_path", &entry.expect_json_path),
            ] {
                if matches!(value, Some(None)) {
                    warnings.push(format!("{place}: this probe's {key} is blank, so it checks nothing; quote a value that starts with #"));
                }
            }
            probes.push(Arc::new(probe));
        }
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        let folder = folder.unwrap_or(Path::new("."));
        let reopen_within = file.scalar("reopen_within", &file.top.reopen_within, |text| {
            probe::time(text, duration::parse)
        })?;
        Ok(Self {
            reopen_within: reopen_within.unwrap_or(REOPEN_WITHIN),
            path: path.to_owned(),
            folder: folder.to_owned(),
            slug: file.top.arm.filter(|slug| !slug.trim().is_empty()),
            ca_file: file.top.ca_cert.map(|name| folder.join(name)),
            secrets,
            schedule,
            probes,
            warnings,
        })
    }

    pub fn arm(&self) -> String {
        self.slug
            .clone()
            .unwrap_or_else(|| folder_name(&self.folder))
    }
}

/// What an arm is called when its config does not say.
pub fn folder_name(folder: &Path) -> String {
    let whole = folder.canonicalize().unwrap_or_default();
    let name = whole.file_name();
    name.map_or("arm".to_owned(), |name| name.to_string_lossy().into_owned())
}

/// Unnamed probes of one URL are told apart by number.
fn first_unused(name: &str, taken: &HashMap<String, u64>) -> String {
    let (mut candidate, mut number) = (name.to_owned(), 1);
    while taken.contains_key(&candidate) {
        number += 1;
        candidate = format!("{name} ({number})");
    }
    candidate
}
