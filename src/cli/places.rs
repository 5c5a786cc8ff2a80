//! Where things are on this machine.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::base::home::{folder_in, under_home};
use crate::store::archive;

pub fn default_archive() -> Option<PathBuf> {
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

/// Where the id of `share` is kept.
pub fn identity() -> Result<PathBuf> {
    let archive = default_archive().context("there is no home folder to keep your id in")?;
    Ok(archive.with_file_name("share.json"))
}

/// Where `statusline` keeps its readings of usage limits.
pub fn readings() -> Option<PathBuf> {
    Some(default_archive()?.with_file_name("readings"))
}

/// `path` if it is an archive, or else those under it at any depth, each once.
pub fn archives_in(path: &Path) -> Vec<PathBuf> {
    if archive::exists_at(path) {
        return vec![path.to_owned()];
    }
    let (mut archives, mut seen) = (Vec::new(), HashSet::new());
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    let folders = walk.into_iter().filter_entry(|entry| {
        let folder = entry.path();
        if !entry.file_type().is_dir() || !seen.insert(fs::canonicalize(folder).ok()) {
            return false;
        }
        let is_archive = archive::has_parts_at(folder);
        archives.extend(is_archive.then(|| folder.to_owned()));
        !is_archive
    });
    folders.for_each(drop);
    archives
}

/// Differs between people and machines. It is only ever stored hashed.
pub fn machine() -> String {
    let host = fs::read_to_string("/etc/hostname").or_else(|_| env::var("COMPUTERNAME"));
    format!("{} {:?}", host.unwrap_or_default(), env::home_dir())
}
