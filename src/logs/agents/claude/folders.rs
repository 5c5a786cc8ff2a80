//! Where Claude Code keeps its files.

use std::path::PathBuf;

use super::cowork;
use crate::base::home::{folder_in, folders_in, under_home};

pub const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

/// Claude Code's own folders. `CLAUDE_CONFIG_DIR` replaces the defaults.
pub fn config_folders() -> Vec<PathBuf> {
    let configured = folders_in(CONFIG_VARIABLE);
    if !configured.is_empty() {
        return configured;
    }
    let config = folder_in("XDG_CONFIG_HOME").or_else(|| under_home(".config"));
    [
        under_home(".claude"),
        config.map(|folder| folder.join("claude")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn default_logs() -> Vec<PathBuf> {
    let projects = |folder: PathBuf| {
        let inner = folder.join("projects");
        if inner.is_dir() || !folder.ends_with("projects") {
            inner
        } else {
            folder
        }
    };
    let mut logs = Vec::from_iter(config_folders().into_iter().map(projects));
    if folders_in(CONFIG_VARIABLE).is_empty() {
        logs.extend(cowork::default_logs());
    }
    logs
}
