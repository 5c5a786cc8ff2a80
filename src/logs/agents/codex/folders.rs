//! Where Codex keeps its logs, and what else is there that must not be opened.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::base::home::{folders_in, under_home};
use crate::logs::jsonl::discover::{Found, is_compressed};

const LOG_FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];

pub fn default_logs() -> Vec<PathBuf> {
    let mut homes = folders_in("CODEX_HOME");
    if homes.is_empty() {
        homes.extend(under_home(".codex"));
    }
    homes
        .iter()
        .flat_map(|home| LOG_FOLDERS.map(|folder| home.join(folder)))
        .collect()
}

/// The same for a file and its compressed copy.
pub fn rollout_name(file: &Found) -> Option<&str> {
    let name = file.relative.file_name()?.to_str()?;
    name.starts_with("rollout-")
        .then(|| name.trim_end_matches(".zst"))
}

/// Keeps each rollout once, plain if possible, and no other file of a Codex home: credentials live there.
pub fn pass_over(files: &mut Vec<Found>) {
    let is_log_folder = |folder: &&Path| LOG_FOLDERS.iter().any(|name| folder.ends_with(name));
    let mut rollouts = Vec::from_iter(files.iter().filter(|file| rollout_name(file).is_some()));
    let homes = rollouts.iter().filter_map(|file| {
        let folder = file.path.ancestors().find(is_log_folder)?;
        Some(folder.parent()?.to_owned())
    });
    let homes = BTreeSet::from_iter(homes);
    rollouts.sort_by_key(|file| (is_compressed(&file.path), u64::MAX - file.bytes));
    let mut names = HashSet::new();
    rollouts.retain(|file| names.insert(rollout_name(file)));
    let kept = HashSet::<_>::from_iter(rollouts.into_iter().map(|file| file.path.clone()));
    files.retain(|file| {
        // A folder of one's own may hold another agent's logs beside Codex's.
        let is_its = |home: &PathBuf| {
            let is_whole = ["auth.json", "config.toml"]
                .iter()
                .any(|name| home.join(name).exists());
            let is_among_logs = LOG_FOLDERS
                .iter()
                .any(|folder| file.path.starts_with(home.join(folder)));
            is_among_logs
                || file.path.parent() == Some(home)
                || (is_whole && file.path.starts_with(home))
        };
        let is_in_a_home =
            homes.iter().any(is_its) || file.relative.iter().any(|part| part == ".codex");
        kept.contains(&file.path) || (rollout_name(file).is_none() && !is_in_a_home)
    });
}
