//! The names that rows keep: projects, models, tools and versions, made safe to share.

use std::borrow::Cow;

use crate::base::columns::{Interner, Name};
use crate::base::keys::key;
use crate::logs::text::redact;

/// No real name comes close, and a runaway one would be repeated in every table.
const MAX_NAME_CHARS: usize = 200;

/// Shares one copy of each name between the records of a chunk.
#[derive(Default)]
pub struct Names {
    verbatim: Interner,
    labels: Interner,
}

impl Names {
    pub fn verbatim(&mut self, text: &str) -> Name {
        self.verbatim.get(text, || text.into())
    }

    pub fn label(&mut self, text: Option<&str>) -> Name {
        let text = text.unwrap_or("unknown");
        self.labels.get(text, || label(text).into())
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
    if is_uuid {
        logged.to_owned()
    } else {
        label(logged)
    }
}

/// The project that a working directory belongs to, with the home folder as `~`.
/// `inner_worktrees` are the places, besides `.worktrees`, where a repository holds its worktrees.
pub fn project_name<'a>(cwd: &str, inner_worktrees: impl IntoIterator<Item = &'a str>) -> String {
    // The closing separator shows where a user name with spaces ends.
    let mut path = cwd.replace('\\', "/") + "/";
    if let Some(on_drive) = on_a_drive(&path).filter(|path| path[2..].starts_with("/users/")) {
        path = on_drive;
    }
    let path = redact::fold_home(&path);
    let worktree = inner_worktrees
        .into_iter()
        .chain(["/.worktrees/"])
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

/// One spelling for `C:/Shop`, Git Bash's `/c/shop` and WSL's `/mnt/c/shop`. `None` for other paths.
pub fn on_a_drive(path: &str) -> Option<String> {
    let unmounted = ["/mnt", "/cygdrive"]
        .iter()
        .find_map(|mount| path.strip_prefix(mount));
    let (drive, rest) = match unmounted.unwrap_or(path).as_bytes() {
        [drive, b':', rest @ ..] | [b'/', drive, rest @ ..] => {
            (char::from(*drive), str::from_utf8(rest).ok()?)
        }
        _ => return None,
    };
    let is_drive = drive.is_ascii_alphabetic() && (rest.is_empty() || rest.starts_with('/'));
    is_drive.then(|| format!("{drive}:{rest}").to_lowercase())
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\', '~']) || path.as_bytes().get(1) == Some(&b':')
}

/// An absolute path with `.` and `..` resolved, so that two spellings of one file are equal.
pub fn resolve(cwd: &str, path: &str) -> String {
    let mut whole = match is_absolute(path) {
        true => Cow::from(path),
        false => [cwd, "/", path].concat().into(),
    };
    if whole.contains('\\') {
        whole = whole.replace('\\', "/").into();
    }
    if let Some(on_drive) = on_a_drive(&whole) {
        whole = on_drive.into();
    } else if cwd.as_bytes().get(1) == Some(&b':') {
        whole = whole.to_lowercase().into();
    }
    let (mut parts, mut start) = (Vec::with_capacity(16), 0);
    for end in memchr::memchr_iter(b'/', whole.as_bytes()).chain([whole.len()]) {
        match &whole[std::mem::replace(&mut start, end + 1)..end] {
            "" | "." => {}
            ".." => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    // `~/x` in a command and `/home/name/x` in a tool call are one file.
    let (root, rest) = match parts.as_slice() {
        ["Users" | "home", _, rest @ ..] | ["~", rest @ ..] => ("~/", rest),
        [drive, "users", _, rest @ ..] if drive.ends_with(':') => ("~/", rest),
        all => ("/", all),
    };
    [root, &rest.join("/")].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn project_name(cwd: &str) -> String {
        super::project_name(cwd, ["/.tool/worktrees/"])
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

    #[test]
    fn spellings_of_one_file_resolve_alike() {
        for path in [
            "a.rs",
            "./lib/../a.rs",
            "/home/ada/shop/a.rs",
            "~/shop/a.rs",
        ] {
            assert_eq!(resolve("/home/ada/shop", path), "~/shop/a.rs");
        }
        for path in [
            r"c:\Shop\A.rs",
            "/c/shop/a.rs",
            "/mnt/c/shop/a.rs",
            r".\A.rs",
        ] {
            assert_eq!(resolve(r"C:\shop", path), "/c:/shop/a.rs");
        }
        assert_ne!(resolve("/srv", "a.rs"), resolve("/srv", "A.rs"));
    }
}
