//! Which program a command really runs, and whether one that is not known may show a file.

use std::sync::LazyLock;

use regex::Regex;

use super::lexer::Command;
use crate::text::is_in;

/// The programs whose use of files is known.
const KNOWN: &str = "awk bat cat egrep fgrep git grep head jj less mv nl perl rg sed tail";
/// They name a file or a program, and show none of it.
const SILENT: &str = ". [ [[ case chmod cp curl du echo for gh glab ln ls man mkdir open printf rm \
    source stat tar test touch type wc wget whereis which";
/// A wrapper's own words before what it runs, besides options.
const WRAPPING: &str = "exec proxy run";
const INTERPRETERS: &str = "bun deno node perl php python ruby";

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The program and its arguments. Wrappers that shorten output come and go, so any unknown program
/// that is followed by a known one is taken for one.
pub(super) fn unwrapped<'w, 'a>(words: &'w [&'a str]) -> Option<(&'a str, &'w [&'a str])> {
    let (first, arguments) = words.split_first()?;
    let program = file_name(first);
    let is_own = |word: &&&str| word.starts_with('-') || is_in(WRAPPING, word);
    let inner = &arguments[arguments.iter().take_while(is_own).count()..];
    Some(match inner {
        _ if is_in(KNOWN, program) || is_in(SILENT, program) || program == "xargs" => {
            (program, arguments)
        }
        ["read", rest @ ..] if program == "rtk" => ("cat", rest),
        [known, rest @ ..] if is_in(KNOWN, known) && !rest.is_empty() => (known, rest),
        _ => (program, arguments),
    })
}

/// Whether it runs a script that it is given as text, or is given a file's name.
pub(super) fn may_show_a_file(program: &str, arguments: &[&str], command: &Command) -> bool {
    let is_file = |word: &&str| {
        let ending = file_name(word).rsplit_once('.').map_or("", |parts| parts.1);
        ending.starts_with(char::is_alphabetic) && !word.contains([' ', '='])
    };
    let has = |words: &str| arguments.iter().any(|word| is_in(words, word));
    let is_interpreter = |word: &str| is_in(INTERPRETERS, word.trim_end_matches(['3', '.']));
    match program {
        "git" | "jj" => has("blame grep show"),
        "find" | "xargs" => has(KNOWN),
        _ if is_in(SILENT, program) => false,
        _ if is_interpreter(program) || arguments.iter().any(|word| is_interpreter(word)) => {
            command.has_here_document || has("-c -e -p -r --eval") || arguments.iter().any(is_file)
        }
        _ => arguments.iter().any(is_file),
    }
}

/// The files that a script in Python, JavaScript or Ruby opens by name.
pub(super) fn opened_in(script: &str) -> impl Iterator<Item = &str> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(?:open|Path|[rR]ead\w*)\(\\?["']([\w./~@-]+\.\w+)\\?["']"#).unwrap()
    });
    let found = OPENING.captures_iter(script);
    found.filter_map(|found| Some(found.get(1)?.as_str()))
}
