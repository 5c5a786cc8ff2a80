//! Folders that the environment names.

use std::env;
use std::path::PathBuf;

pub fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

pub fn under_home(relative: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(relative))
}

pub fn config_home() -> Option<PathBuf> {
    folder_in("XDG_CONFIG_HOME").or_else(|| under_home(".config"))
}

pub fn data_home() -> Option<PathBuf> {
    folder_in("XDG_DATA_HOME").or_else(|| under_home(".local/share"))
}

/// The folders in a comma list, each of which may start with `~`.
pub fn folders_in(variable: &str) -> Vec<PathBuf> {
    let Some(whole) = folder_in(variable) else {
        return Vec::new();
    };
    // A folder's own name may hold a comma.
    let Some(list) = whole.to_str().filter(|_| !whole.is_dir()) else {
        return vec![whole];
    };
    let expand = |entry: &str| match entry.strip_prefix("~/").or((entry == "~").then_some("")) {
        Some(relative) => under_home(relative),
        None => (!entry.is_empty()).then(|| entry.into()),
    };
    list.split(',').map(str::trim).filter_map(expand).collect()
}
