//! Where Claude Code keeps its files.

use std::env;
use std::path::PathBuf;

use crate::home::{folder_in, under_home};

/// Claude Code's own folders. `CLAUDE_CONFIG_DIR` replaces the defaults.
pub(crate) fn config_folders() -> Vec<PathBuf> {
    let listed = env::var("CLAUDE_CONFIG_DIR").unwrap_or_default();
    let expand = |entry: &str| match entry.strip_prefix("~/").or((entry == "~").then_some("")) {
        Some(relative) => under_home(relative),
        None => (!entry.is_empty()).then(|| entry.into()),
    };
    let configured: Vec<_> = listed
        .split(',')
        .map(str::trim)
        .filter_map(expand)
        .collect();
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

pub(super) fn default_logs() -> Vec<PathBuf> {
    let projects = |folder: PathBuf| {
        let inner = folder.join("projects");
        if inner.is_dir() || !folder.ends_with("projects") {
            inner
        } else {
            folder
        }
    };
    config_folders().into_iter().map(projects).collect()
}
