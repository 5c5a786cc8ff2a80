//! Where Claude Code keeps its files.

use std::path::PathBuf;

use super::cowork;
use crate::base::home::{config_home, folders_in, under_home};

pub const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";

/// Claude Code's own folders. `CLAUDE_CONFIG_DIR` replaces the defaults.
pub fn config_folders() -> Vec<PathBuf> {
    let configured = folders_in(CONFIG_VARIABLE);
    if !configured.is_empty() {
        return configured;
    }
    let in_config = config_home().map(|folder| folder.join("claude"));
    under_home(".claude").into_iter().chain(in_config).collect()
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
