//! The warnings about lines and files that could not be read.

use std::path::Path;

use super::request::Observer;
use crate::base::keys::key;
use crate::logs::jsonl::Skipped;
use crate::logs::jsonl::discover::Unread;

/// Warnings past this many are summed up, so that a damaged disk does not fill the screen.
pub const NAMED: usize = 5;

pub fn skipped_warnings(
    files: &[(&Path, &Skipped)],
    unread: &[Unread],
    name: &dyn Fn(&Path) -> String,
    observer: &dyn Observer,
) -> Vec<String> {
    let mut lines = Vec::new();
    for (path, skipped) in files {
        for (damage, found) in &skipped.0 {
            let (count, why, first) = (found.lines, damage.describe(), found.first_line);
            let what = format!("skipped {count} line(s) {why}, first at line {first}");
            let id = key(&format!("{}{what}", path.display()));
            lines.push((id, format!("{}: {what}", name(path))));
        }
    }
    observer.keep_news(&mut lines);
    let mut lines = Vec::from_iter(lines.into_iter().map(|(_, warning)| warning));
    lines.sort();
    let files = unread
        .iter()
        .map(|file| format!("{}: not read: {}", name(&file.path), file.reason));
    let mut warnings: Vec<_> = files.chain(lines).collect();
    if warnings.len() > NAMED {
        let more = warnings.split_off(NAMED).len();
        warnings.push(format!("and {more} more like these"));
    }
    warnings
}

/// One line on the files that no agent wrote, if there are any.
pub fn unknown_logs(mut paths: Vec<&Path>, name: &dyn Fn(&Path) -> String) -> Option<String> {
    paths.sort();
    let mut names = Vec::from_iter(paths.into_iter().map(name));
    if names.len() > NAMED {
        let more = names.split_off(NAMED).len();
        names.push(format!("and {more} more"));
    }
    let names = Some(names.join(", ")).filter(|names| !names.is_empty())?;
    Some(format!(
        "Not the log of any agent that coalmine knows, and left out: {names}"
    ))
}
