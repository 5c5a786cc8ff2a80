//! Which files a shell command reads, edits or writes, so that moving from `Read` to `cat` does
//! not look like reading less.

mod lexer;

use lexer::Command;

/// The system's limit on a path. Past it a chain of `cd`s is not real.
const MAX_PATH_BYTES: usize = 4096;
/// A script that names none of these touches no file in a way that is counted.
const VERBS: [&str; 14] = [
    "awk", "grep", "rg ", "cat", "head", "tail", "nl", "sed", "bat", "less", "perl", "tee", "echo",
    "printf",
];
/// Of `sed` and `perl`. Any other letter may start a value, as in `-Ilib`.
const VALUELESS_FLAGS: &str = "0Eeilnprsuwz";
const PREFIXES: [&str; 13] = [
    "timeout", "sudo", "time", "command", "env", "if", "then", "else", "elif", "do", "while", "{",
    "!",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Edit,
    Write,
    /// Some lines of a named file were shown. It is no read, but a later edit is not blind.
    Search,
}

/// Paths are relative to where the script starts, and `None` when a variable or pattern hides them.
pub(crate) fn file_accesses(script: &str) -> Vec<(Access, Option<String>)> {
    if !VERBS.iter().any(|verb| script.contains(verb)) {
        return Vec::new();
    }
    let mut accesses = Vec::new();
    // The working directory after each `cd`, with the depth of parentheses it belongs to.
    let mut folders: Vec<(usize, Option<String>)> = Vec::new();
    for command in lexer::commands(script) {
        while folders
            .pop_if(|(depth, _)| *depth > command.depth)
            .is_some()
        {}
        let folder = folders
            .last()
            .map_or(Some(""), |(_, folder)| folder.as_deref());
        let is_prefix = |word: &&String| {
            PREFIXES.contains(&word.as_str())
                || word.contains('=')
                || word.starts_with(|c: char| c.is_ascii_digit())
        };
        let words: Vec<_> = command
            .words
            .iter()
            .skip_while(is_prefix)
            .map(String::as_str)
            .collect();
        let Some((program, arguments)) = words.split_first() else {
            continue;
        };
        let program = program.rsplit('/').next().unwrap_or(program);
        if program == "cd" {
            let entered = locate(folder, arguments.first().unwrap_or(&"~"));
            folders.pop_if(|(depth, _)| *depth == command.depth);
            folders.push((command.depth, entered));
            continue;
        }
        for (access, path) in operands(program, arguments, &command) {
            if path != "-" && !path.is_empty() && !path.starts_with("/dev/") {
                accesses.push((access, locate(folder, path)));
            }
        }
    }
    accesses
}

fn locate(folder: Option<&str>, path: &str) -> Option<String> {
    let located = match folder {
        _ if path.contains(['$', '*', '?', '{']) => return None,
        _ if path.starts_with(['/', '~']) => path.to_owned(),
        Some("") => path.to_owned(),
        folder => format!("{}/{path}", folder?),
    };
    (located.len() <= MAX_PATH_BYTES).then_some(located)
}

fn operands<'a>(
    program: &str,
    arguments: &[&'a str],
    command: &'a Command,
) -> Vec<(Access, &'a str)> {
    let all = |access, paths: Vec<&'a str>| paths.into_iter().map(|path| (access, path)).collect();
    let has_flag = |letter: char| {
        let mut clusters = arguments.iter().filter_map(|word| word.strip_prefix('-'));
        clusters.any(|flags| {
            flags.split('.').next().is_some_and(|flags| {
                flags.contains(letter) && flags.chars().all(|flag| VALUELESS_FLAGS.contains(flag))
            })
        })
    };
    let is_in_place = has_flag('i') || arguments.iter().any(|word| word.starts_with("--in-place"));
    let redirected = command.output.as_ref().map(|(path, _)| path.as_str());
    let shown = |mut paths: Vec<&'a str>| {
        paths.extend(command.input.as_deref());
        // Redirected, the file is copied and the model sees none of it.
        if redirected.is_some() {
            Vec::new()
        } else {
            all(Access::Read, paths)
        }
    };
    let appends = command.output.as_ref().is_some_and(|(_, appends)| *appends);
    match program {
        // Adding to the end takes no knowledge of the file, so it is an edit that is never blind.
        "cat" | "echo" | "printf" if appends && (program != "cat" || command.has_here_document) => {
            all(
                Access::Edit,
                Vec::from_iter(
                    redirected
                        .filter(|path| !path.starts_with("/dev/"))
                        .map(|_| "$appended"),
                ),
            )
        }
        "awk" if !is_in_place => shown(
            without_options(arguments, &["-F", "-v"])
                .into_iter()
                .skip(1)
                .collect(),
        ),
        "grep" | "rg" => {
            let operands = without_options(arguments, &["-A", "-B", "-C", "-m", "-g", "-t"]);
            // An empty pattern prints the whole file.
            if arguments.contains(&"") {
                shown(operands)
            } else {
                all(Access::Search, operands.into_iter().skip(1).collect())
            }
        }
        "cat" if command.has_here_document => all(Access::Write, Vec::from_iter(redirected)),
        "echo" | "printf" => all(Access::Write, Vec::from_iter(redirected)),
        "tee" if command.has_here_document => all(Access::Write, without_options(arguments, &[])),
        "cat" | "bat" | "less" => shown(without_options(arguments, &["-r", "-l", "--line-range"])),
        "head" | "tail" => shown(without_options(
            arguments,
            &["-n", "-c", "--lines", "--bytes"],
        )),
        "nl" => shown(without_options(
            arguments,
            &["-b", "-w", "-s", "-v", "-n", "-i"],
        )),
        "sed" | "perl" if is_in_place => all(Access::Edit, after_script(arguments)),
        "sed" if has_flag('n') => shown(after_script(arguments)),
        _ => Vec::new(),
    }
}

/// The operands, given the options that take a value of their own.
fn without_options<'a>(arguments: &[&'a str], with_value: &[&str]) -> Vec<&'a str> {
    let mut operands = Vec::new();
    let mut words = arguments.iter().copied();
    while let Some(word) = words.next() {
        if with_value.contains(&word) {
            words.next();
        } else if !word.is_empty() && !word.starts_with(['-', '+']) {
            operands.push(word);
        }
    }
    operands
}

/// The files of `sed` or `perl`, whose script is the first operand unless an option gave it.
fn after_script<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    const SCRIPT_OPTIONS: [&str; 6] = ["-e", "-f", "-ne", "-pe", "--expression", "--file"];
    let is_given = arguments.iter().any(|word| SCRIPT_OPTIONS.contains(word));
    without_options(arguments, &SCRIPT_OPTIONS)
        .into_iter()
        .skip(usize::from(!is_given))
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn summary(script: &str) -> String {
        let each = file_accesses(script).into_iter();
        let each =
            each.map(|(access, path)| format!("{access:?} {}", path.as_deref().unwrap_or("?")));
        each.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn commands_and_the_files_they_touch() {
        for (script, expected) in [
            ("cat a.rs 'b c.rs'", "Read a.rs, Read b c.rs"),
            (
                "cd src && head -n 20 a.rs; tail -5 /b.rs 2>/dev/null",
                "Read src/a.rs, Read /b.rs",
            ),
            ("(cd src && cat a.rs); cat b.rs", "Read src/a.rs, Read b.rs"),
            ("nl -ba a.rs | sed -n '1,20p'", "Read a.rs"),
            ("sed -n -e 1p a.rs", "Read a.rs"),
            ("LC_ALL=C /bin/cat < a.rs", "Read a.rs"),
            ("for f in *.rs; do cat \"$f\"; done", "Read ?"),
            ("cargo test 2>&1 | head -50", ""),
            ("git log | tail -n 3 | cat", ""),
            ("grep 'cat a.rs' b.rs # cat c.rs", "Search b.rs"),
            (
                "grep -n '' a.rs; timeout 5 awk 'NR < 9' b.rs; ls | awk '{print $1}'",
                "Read a.rs, Read b.rs",
            ),
            ("perl -Ilib t/a.t x", ""),
            ("cat a.rs > copy.rs", ""),
            ("echo hi > /dev/null; echo oops >&2", ""),
            (
                "cat > a.rs <<'EOF'\ncat b.rs\nEOF\ncat c.rs",
                "Write a.rs, Read c.rs",
            ),
            ("cat <<-EOF >> a.rs\n\tx\n\tEOF", "Edit ?"),
            ("sed -i 's/a/b/' a.rs b.rs", "Edit a.rs, Edit b.rs"),
            ("sed -i '' -e 's/a/b/' a.rs", "Edit a.rs"),
            ("sed -i.bak 's/a/b/' a.rs", "Edit a.rs"),
            ("perl -pi -e 's/a/b/' a.rs", "Edit a.rs"),
            ("sed 's/a/b/' a.rs", ""),
            (
                "git commit -m \"$(cat <<'EOF'\nit's \"done)\ncat x\nEOF\n)\" && cat a.rs",
                "Read a.rs",
            ),
        ] {
            assert_eq!(summary(script), expected, "{script}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn quoted_text_is_never_a_command(text in "[a-z <>|&;()$\"\\\\\n]{0,30}") {
            prop_assert_eq!(summary(&format!("git commit -m '{text} cat x'; cat a")), "Read a");
        }
    }
}
