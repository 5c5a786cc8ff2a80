//! Folders that the environment names.

use std::env;
use std::path::PathBuf;

pub(crate) fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

pub(crate) fn under_home(relative: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(relative))
}
