//! Where Gemini CLI keeps its logs: `tmp/PROJECT/chats/`, and a subagent's in a folder named after its session.

use std::fs;
use std::path::{Path, PathBuf};

use crate::base::files;
use crate::base::home::{folder_in, under_home};

pub const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";
const CHATS: &str = "chats";
/// Older versions name a project's folder by a hash, of which this much tells it from others.
const HASH_CHARS: usize = 12;

/// Only the chats, since checkpoints and tools' output lie beside them.
pub fn default_logs() -> Vec<PathBuf> {
    let own = folder_in(HOME_VARIABLE).map(|home| home.join(".gemini/tmp"));
    let Some(all) = own.or_else(|| under_home(".gemini/tmp")) else {
        return Vec::new();
    };
    let projects = fs::read_dir(&all).into_iter().flatten().flatten();
    let mut chats = Vec::from_iter(projects.map(|project| project.path().join(CHATS)));
    chats.retain(|folder| folder.is_dir());
    // An error then says where they were looked for.
    if !all.exists() {
        chats.push(all);
    }
    chats
}

fn project_folder(log: &Path) -> Option<&Path> {
    log.ancestors()
        .take(3)
        .find(|folder| folder.ends_with(CHATS))?
        .parent()
}

pub fn working_directory(log: &Path) -> Option<String> {
    let root = files::read_text(&project_folder(log)?.join(".project_root")).ok()?;
    Some(root.trim().to_owned()).filter(|root| !root.is_empty())
}

/// For where no working directory is known.
pub fn project_name(log: &Path) -> String {
    let name = project_folder(log).and_then(|folder| folder.file_name()?.to_str());
    let is_hash =
        |name: &&str| name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let short = name.filter(is_hash).map(|hash| &hash[..HASH_CHARS]);
    short.or(name).unwrap_or("unknown").to_owned()
}

pub fn parent_session(log: &Path) -> Option<String> {
    let folder = log.parent()?;
    let name = folder
        .parent()?
        .ends_with(CHATS)
        .then(|| folder.file_name())??;
    Some(name.to_string_lossy().into_owned())
}
