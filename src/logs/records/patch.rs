//! The files that a patch in the form of `apply_patch` touches.

use std::collections::HashSet;

use super::shell::Access;

pub fn patched_files(patch: &str, folder: Option<&str>) -> Vec<(Access, Option<String>)> {
    let mut files: Vec<(Access, Option<String>)> = Vec::new();
    let mut seen = HashSet::new();
    let headings = patch.lines().filter_map(|line| line.strip_prefix("*** "));
    for (verb, path) in headings.filter_map(|heading| heading.split_once(": ")) {
        let path = path.trim();
        let folder = folder.filter(|_| !path.starts_with('/'));
        let path = Some(folder.map_or(path.to_owned(), |folder| format!("{folder}/{path}")));
        match verb {
            "Update File" if seen.insert(path.clone()) => files.push((Access::Edit, path)),
            "Add File" if seen.insert(path.clone()) => files.push((Access::Write, path)),
            "Move to" => {
                let from = files.last().and_then(|(_, from)| from.clone());
                files.extend([(Access::MovedFrom, from), (Access::MovedTo, path)]);
            }
            _ => {}
        }
    }
    files
}
