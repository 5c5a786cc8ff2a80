//! The paths that tool calls name: which spellings are one file, and which files are no part of the work.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::keys::key;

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

pub fn file_key(cwd: Option<&str>, path: &str) -> i64 {
    key(&resolve(cwd.unwrap_or_default(), path))
}

/// The folders above the project say nothing of a file.
pub fn within_project(path: &str, cwd: Option<&str>) -> String {
    let path = path.replace('\\', "/");
    let root = cwd.unwrap_or_default().replace('\\', "/") + "/";
    let inner = path.strip_prefix(&root).filter(|_| root.len() > 1);
    inner.unwrap_or(&path).to_owned()
}

/// Whether a file is only there for a moment, as a trial script or a commit message is.
pub fn is_scratch(path: &str, cwd: Option<&str>) -> bool {
    static SCRATCH: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"(?i-u)^(\./)?\.?(te?mp|scratch)/|^[/~]([ -~]*/)?tmp/|/var/folders/|/appdata/local/temp/",
            r"|(^|/)\.git/|\.(tmp|log)$|(^|/)scratch\.\w+$",
            r"|(^|/)\.?((commit|pr|issue)[-_]?(edit)?(msg|message|body|description)|msg)(\.txt|\.md)?$",
        );
        Regex::new(pattern).unwrap()
    });
    SCRATCH.is_match(&within_project(path, cwd))
}

#[cfg(test)]
mod tests {
    use super::*;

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
