//! Which repository a folder belongs to, according to git.

use std::path::Path;
use std::process::Command;

use regex::regex;

#[derive(Debug, PartialEq)]
pub struct Remote {
    pub host: String,
    /// `owner/name` on GitHub. Other hosts nest deeper.
    pub path: String,
}

pub fn origin(folder: &Path) -> Option<Remote> {
    parse_remote(&git(folder, &["remote", "get-url", "origin"])?)
}

/// The way from the repository's top to `folder`, ending in a slash unless empty.
pub fn prefix(folder: &Path) -> Option<String> {
    git(folder, &["rev-parse", "--show-prefix"])
}

fn git(folder: &Path, arguments: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    let output = git.arg("-C").arg(folder).args(arguments).output().ok()?;
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn parse_remote(address: &str) -> Option<Remote> {
    let forms = regex!(
        r"^(?:\w+://(?:[^/]*@)?([^/:]+)(?::[0-9]+)?/|(?:[^/]*@)?([^/:]+):)([^/].*?)(?:\.git)?/?$"
    );
    let found = forms.captures(address)?;
    Some(Remote {
        host: found.get(1).or(found.get(2))?.as_str().to_ascii_lowercase(),
        path: found[3].to_owned(),
    })
}

#[test]
fn each_form_of_a_remote_gives_the_same_repository() {
    for address in [
        "https://host.test/team/shop.js",
        "https://me:token@HOST.test/team/shop.js.git/",
        "git@host.test:team/shop.js.git",
        "ssh://git@host.test:2222/team/shop.js.git",
    ] {
        let Remote { host, path } = parse_remote(address).unwrap();
        assert_eq!([host, path], ["host.test", "team/shop.js"], "{address}");
    }
    assert_eq!(parse_remote("/srv/git/shop.git"), None);
    assert_eq!(parse_remote("file:///srv/git/shop.git"), None);
}
