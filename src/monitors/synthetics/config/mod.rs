//! `synthetics.yaml`: read, checked in full, and turned into probes before any request is made.

mod file;
mod probe;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};

use super::schedule::Schedule;
use crate::monitors::probe::duration;
use crate::monitors::probe::secrets::Secrets;
use crate::monitors::probe::variables::{self, Variables};
pub(super) use file::ConfigFile;
pub(super) use probe::Probe;

pub const CONFIG: &str = "synthetics.yaml";
pub(super) const TOKEN_VARIABLES: [&str; 2] = ["GITHUB_TOKEN", "GH_TOKEN"];

const REOPEN_WITHIN: Duration = Duration::from_secs(24 * 3600);

pub struct Config {
    pub(super) path: PathBuf,
    pub folder: PathBuf,
    /// As the file gives it. `arm` has the fallback.
    pub(super) slug: Option<String>,
    pub schedule: Schedule,
    pub ca_file: Option<PathBuf>,
    pub(super) probes: Vec<Arc<Probe>>,
    pub(super) secrets: Secrets,
    pub(super) reopen_within: Duration,
    pub warnings: Vec<String>,
}

impl Config {
    /// `environment` gives the value for each `${NAME}`.
    pub fn load(path: &Path, environment: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let file = ConfigFile::read(path)?;
        let schedule = file.schedule()?;
        let mut variables = Variables {
            environment,
            secrets: Secrets::default(),
        };
        for token in TOKEN_VARIABLES.into_iter().filter_map(environment) {
            variables.secrets.add(&token);
        }
        let mut lines_by_name = HashMap::new();
        let (mut probes, mut warnings) = (Vec::new(), Vec::new());
        for entry in &file.top.probes.value {
            let mut probe = Probe::of(&file, &entry.value, &mut variables)?;
            let line = entry
                .value
                .name
                .as_ref()
                .map_or(entry.referenced, |name| name.referenced)
                .line();
            if entry.value.name.is_none() {
                probe.name = first_unused(&probe.name, &lines_by_name);
            }
            if let Some(first) = lines_by_name.insert(probe.name.clone(), line) {
                bail!(
                    "{}: the name {:?} is already used on line {first}; give each probe its own",
                    file.place(line),
                    probe.name
                );
            }
            for key in entry.value.blank_checks() {
                warnings.push(format!("{}: this probe's {key} is blank, so it checks nothing; quote a value that starts with #", file.place(line)));
            }
            probes.push(Arc::new(probe));
        }
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let reopen_within = file.optional("reopen_within", &file.top.reopen_within, |text| {
            duration::parse(text).map_err(|advice| anyhow!("{text:?} will not do; {advice}"))
        })?;
        Ok(Self {
            reopen_within: reopen_within.unwrap_or(REOPEN_WITHIN),
            path: path.to_owned(),
            folder: folder.to_owned(),
            slug: file.top.arm.filter(|slug| !slug.trim().is_empty()),
            ca_file: file.top.ca_cert.map(|name| folder.join(name)),
            secrets: variables.secrets,
            schedule,
            probes,
            warnings,
        })
    }

    pub(super) fn arm(&self) -> String {
        self.slug
            .clone()
            .unwrap_or_else(|| folder_name(&self.folder))
    }
}

impl ConfigFile {
    /// The name in each `${NAME}`.
    pub(super) fn variable_names(&self) -> BTreeSet<String> {
        let entries = self.top.probes.value.iter().map(|entry| &entry.value);
        let texts = entries.flat_map(|entry| {
            let headers = entry.headers.iter().flat_map(|headers| headers.values());
            headers.chain([&entry.url]).chain(&entry.body)
        });
        texts
            .flat_map(|text| variables::names(&text.value))
            .collect()
    }
}

/// What an arm is called when its config does not say.
pub(super) fn folder_name(folder: &Path) -> String {
    let name = folder
        .canonicalize()
        .ok()
        .and_then(|folder| Some(folder.file_name()?.to_owned()));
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
