//! Where things are on this machine.

use std::env;
use std::path::{Path, PathBuf};

use crate::home::{folder_in, under_home};
use crate::jsonl::discover;
use crate::tables::archive;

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
