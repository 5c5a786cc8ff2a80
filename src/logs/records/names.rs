//! The names that rows keep: projects, models, tools and versions, made safe to share.

use std::cell::RefCell;

use super::paths::on_a_drive;
use crate::base::columns::{Interner, Name};
use crate::base::keys::key;
use crate::logs::text::redact;

/// No real name comes close, and a runaway one would be repeated in every table.
const MAX_NAME_CHARS: usize = 200;

thread_local! {
    /// Making a name safe takes many searches, and the same few come in every log.
    static LABELS: RefCell<Interner> = RefCell::default();
    static PROJECTS: RefCell<Interner> = RefCell::default();
}

/// Shares one copy of each name between the records of a chunk.
#[derive(Default)]
pub struct Names {
    verbatim: Interner,
    bare_models: Interner,
}

impl Names {
    pub fn verbatim(&mut self, text: &str) -> Name {
        self.verbatim.get(text, || text.into())
    }

    /// What `key` makes of a model's name, or else the name in lower case.
    pub fn bare_model(&mut self, name: &str, key: fn(&str) -> Option<String>) -> Name {
        self.bare_models.get(name, || {
            let lower = name.to_lowercase();
            let bare = lower.split('[').next().unwrap_or_default();
            key(bare).as_deref().unwrap_or(bare).into()
        })
    }

    /// As `label`, for a name that may be missing.
    pub fn logged(&mut self, text: Option<&str>) -> Option<Name> {
        text.map(|_| self.label(text))
    }

    pub fn label(&mut self, text: Option<&str>) -> Name {
        let text = text.unwrap_or("unknown");
        LABELS.with_borrow_mut(|known| known.get(text, || label(text).into()))
    }
}

/// `text` without secrets.
fn label(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'.';
    if text.len() < 16 && text.bytes().all(is_plain) {
        return text.to_owned();
    }
    let safe = redact::redact(text).chars().take(MAX_NAME_CHARS).collect();
    tagged(safe, text)
}

/// `safe` is what was kept of `text`. If anything was lost, a tag keeps two such names apart.
pub fn tagged(safe: String, text: &str) -> String {
    if safe == text {
        safe
    } else {
        format!("{safe} ({:04x})", key(text) as u16)
    }
}

/// A session's id, which is shown as it is when it has the usual form.
pub fn session_id(logged: &str) -> String {
    let is_uuid = logged.len() <= 40
        && logged
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    // Such as `ses_` and 26 letters. The keys that services give out are longer.
    let is_prefixed = logged.len() <= 32
        && logged.split_once('_').is_some_and(|(prefix, rest)| {
            prefix.len() == 3
                && prefix
                    .bytes()
                    .chain(rest.bytes())
                    .all(|byte| byte.is_ascii_alphanumeric())
        });
    if is_uuid || is_prefixed {
        logged.to_owned()
    } else {
        label(logged)
    }
}

/// The project that a working directory belongs to, with the home folder as `~`.
/// `inner_worktrees` are the places, besides `.worktrees`, where a repository holds its worktrees.
pub fn project_name(cwd: &str, inner_worktrees: &[&str]) -> Name {
    let both = [inner_worktrees, &[cwd]].concat().join("\0");
    PROJECTS.with_borrow_mut(|known| known.get(&both, || repository(cwd, inner_worktrees).into()))
}

fn repository(cwd: &str, inner_worktrees: &[&str]) -> String {
    // The closing separator shows where a user name with spaces ends.
    let mut path = cwd.replace('\\', "/") + "/";
    if let Some(on_drive) = on_a_drive(&path).filter(|path| path[2..].starts_with("/users/")) {
        path = on_drive;
    }
    let path = redact::fold_home(&path);
    let worktree = inner_worktrees
        .iter()
        .chain(&["/.worktrees/"])
        .filter_map(|mark| path.find(mark));
    // Those in the home folder are of many repositories.
    let end = worktree.filter(|&at| &path[..at] != "~").min();
    let repository = path[..end.unwrap_or(path.len())].trim_end_matches('/');
    label(if repository.is_empty() {
        "/"
    } else {
        repository
    })
}

#[cfg(test)]
mod tests {
    fn project_name(cwd: &str) -> String {
        super::project_name(cwd, &["/.tool/worktrees/"]).to_string()
    }

    #[test]
    fn worktrees_fold_into_their_repository_and_homes_into_a_tilde() {
        for cwd in [
            "/Users/ada/src/shop",
            "/home/ada/src/shop/.worktrees/x",
            "/root/src/shop/.tool/worktrees/x/lib",
            r"C:\Users\Ada King\src\shop\",
            r"c:\users\ada\Src\Shop",
            "/c/Users/ada/src/shop",
            "/mnt/c/Users/Ada/src/shop",
        ] {
            assert_eq!(project_name(cwd), "~/src/shop", "{cwd}");
        }
        assert_eq!(project_name(r"C:\Users\Ada King"), "~");
        assert_eq!(project_name("/srv/shop"), "/srv/shop");
    }

    #[test]
    fn redacted_projects_stay_apart() {
        let [a, b] = ["/drive/a@example.com/x", "/drive/b@example.com/x"].map(project_name);
        assert!(a.starts_with("/drive/[email]/x") && a != b, "{a} {b}");
    }
}
