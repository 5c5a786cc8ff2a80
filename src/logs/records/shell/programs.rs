//! Which program a command really runs, and whether one that is not known may show a file.

use std::sync::LazyLock;

use regex::Regex;

use super::lexer::ShellCommand;
use crate::base::text::is_in;

/// The programs whose use of files is known.
const KNOWN: &str = "awk bat cat egrep fgrep git grep head jj less mv nl perl rg sed tail";
/// They name a file or a program, and show none of it.
const SILENT: &str = ". [ [[ case chmod cp curl du echo for gh glab ln ls man mkdir open printf rm \
    source stat tar test touch type wc wget whereis which";
const INTERPRETERS: &str = "bun deno node perl php python ruby";

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The program and its arguments. Wrappers that shorten output come and go, so any unknown program
/// that is followed by a known one is taken for one.
pub fn unwrapped<'w, 'a>(words: &'w [&'a str]) -> Option<(&'a str, &'w [&'a str])> {
    let (first, arguments) = words.split_first()?;
    let program = file_name(first);
    let is_own = |word: &&&str| word.starts_with('-') || **word == "proxy";
    let inner = &arguments[arguments.iter().take_while(is_own).count()..];
    Some(match inner {
        _ if is_in(KNOWN, program) || is_in(SILENT, program) || program == "xargs" => {
            (program, arguments)
        }
        ["read", rest @ ..] if program == "rtk" => ("cat", rest),
        // Many programs have a `tail` of their own, which is given no file.
        [known, rest @ ..]
            if is_in(KNOWN, known)
                && (program == "rtk" || rest.iter().any(|word| word.contains(['.', '/']))) =>
        {
            (known, rest)
        }
        _ => (program, arguments),
    })
}

/// Whether it runs a script that it is given as text, or is given a file's name and is not told to change it.
pub fn may_show_a_file(program: &str, arguments: &[&str], command: &ShellCommand) -> bool {
    let is_file = |word: &&str| {
        let ending = file_name(word).rsplit_once('.').map_or("", |parts| parts.1);
        ending.starts_with(char::is_alphabetic) && !word.contains([' ', '='])
    };
    let files = arguments.iter().copied().filter(is_file).count();
    let has = |words: &str| arguments.iter().any(|word| is_in(words, word));
    let is_interpreter = |word: &str| is_in(INTERPRETERS, word.trim_end_matches(['3', '.']));
    match program {
        "git" | "jj" => has("blame grep show"),
        "find" | "xargs" => has(KNOWN),
        _ if is_in(SILENT, program) || has("-w --write --fix") => false,
        // The first file is the script that is run.
        _ if is_interpreter(program) || arguments.iter().any(|word| is_interpreter(word)) => {
            command.has_here_document || has("-c -e -p -r --eval") || files > 1
        }
        _ => files > 0,
    }
}

/// The files that a script in Python, JavaScript or Ruby opens by name.
pub fn opened_in(script: &str) -> impl Iterator<Item = &str> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(?:open|Path|[rR]ead\w*)\(\\?["']([\w./~@-]+\.\w+)\\?["']"#).unwrap()
    });
    let found = OPENING.captures_iter(script);
    found.filter_map(|found| Some(found.get(1)?.as_str()))
}
