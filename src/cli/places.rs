//! Where things are on this machine.

use std::env;
use std::path::{Path, PathBuf};

use crate::jsonl::discover;
use crate::tables::archive;

fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn under_home(relative: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(relative))
}

/// Claude Code's own folders. `CLAUDE_CONFIG_DIR` replaces the defaults.
pub(super) fn claude_folders() -> Vec<PathBuf> {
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
    claude_folders().into_iter().map(projects).collect()
}

pub(super) fn default_archive() -> Option<PathBuf> {
    let usual = || match env::consts::OS {
        "macos" => under_home("Library/Application Support"),
        "windows" => folder_in("LOCALAPPDATA"),
        _ => under_home(".local/share"),
    };
    Some(
        folder_in("XDG_DATA_HOME")
            .or_else(usual)?
            .join("coalmine")
            .join("archive"),
    )
}

/// `path` if it is an archive, or those in it if it is a folder of archives with no logs.
pub(super) fn archives_in(path: &Path) -> Vec<PathBuf> {
    if archive::exists_at(path) {
        return vec![path.to_owned()];
    }
    let children = std::fs::read_dir(path)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut archives: Vec<_> = children.filter(|child| archive::exists_at(child)).collect();
    archives.sort();
    archives.retain(|_| discover::find(&[path.to_owned()]).files.is_empty());
    archives
}

/// Differs between people and machines. It is only ever stored hashed.
pub(super) fn machine() -> String {
    let host = std::fs::read_to_string("/etc/hostname").or_else(|_| env::var("COMPUTERNAME"));
    format!("{} {:?}", host.unwrap_or_default(), env::home_dir())
}
