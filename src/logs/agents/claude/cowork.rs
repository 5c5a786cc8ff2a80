//! The desktop app's Cowork. It gives each task a folder, `local_ID`, with a config folder inside
//! it and a description, `local_ID.json`, beside it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::files;
use crate::base::home::{config_home, folder_in, under_home};

const TASKS: &str = "local-agent-mode-sessions";
/// The one project of all tasks that were given no folder.
const NO_FOLDER: &str = "Cowork";

pub fn default_logs() -> impl Iterator<Item = PathBuf> {
    let application_data = [
        under_home("Library/Application Support"),
        folder_in("APPDATA"),
        config_home(),
    ];
    let folders = application_data.into_iter().flatten();
    folders
        .map(|folder| folder.join("Claude").join(TASKS))
        .filter(|tasks| tasks.is_dir())
}

/// The folder of the task that `file` belongs to.
fn task_of(file: &Path) -> Option<&Path> {
    file.ancestors().skip(1).find(|folder| {
        let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
        let is_among_tasks = || folder.iter().any(|part| part == TASKS);
        name.starts_with(b"local_") && (is_among_tasks() || folder.join("audit.jsonl").is_file())
    })
}

/// Beside its transcripts a task has an audit trail that repeats them, and the person's own files.
pub fn is_beside_transcripts(file: &Path) -> bool {
    task_of(file).is_some_and(|task| !file.starts_with(task.join(".claude")))
}

/// `None` unless `file` is a task's. A task works in a folder of its own, which says nothing.
pub fn project(file: &Path) -> Option<String> {
    let description = files::read_text(&task_of(file)?.with_added_extension("json"));
    let description: Value =
        serde_json::from_str(&description.unwrap_or_default()).unwrap_or_default();
    let folder = description["userSelectedFolders"][0].as_str();
    let folder = folder.filter(|path| !path.is_empty());
    Some(folder.unwrap_or(NO_FOLDER).to_owned())
}
