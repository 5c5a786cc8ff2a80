//! Which files a shell command reads, edits or writes, so that moving from `Read` to `cat` does
//! not look like reading less.

pub mod lexer;
mod programs;

use super::paths::is_absolute;
use crate::base::text::is_in;
use lexer::ShellCommand;
use programs::{may_show_a_file, unwrapped};

/// The system's limit on a path. Past it a chain of `cd`s is not real.
const MAX_PATH_BYTES: usize = 4096;
/// Signs of a command that watches another's progress.
const POLLING: [&str; 8] = [
    "tail ", "sleep ", "/tmp/", ".log", ".out", "$", "\n", "status",
];
/// Of `sed` and `perl`. Any other letter may start a value, as in `-Ilib`.
const VALUELESS_FLAGS: &str = "0Eeilnprsuwz";
/// No file in particular. Adding to a file's end takes no knowledge of it, so that is an edit to this.
const UNNAMED: &str = "$unnamed";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Edit,
    Write,
    /// A write that is no change to the work, as of a commit message.
    Scratch,
    /// Some lines of a named file were shown. It is no read, but a later edit is not blind.
    Search,
    /// A script or an unknown program ran, and may have shown a file.
    Unseen,
    /// The file gets the name of the `MovedTo` that follows.
    MovedFrom,
    MovedTo,
}

/// Paths are relative to where the script starts, and `None` when a variable or pattern hides them.
pub fn file_accesses(script: &str) -> Vec<(Access, Option<String>)> {
    let mut accesses = follow(script, operands);
    if accesses.contains(&(Access::Unseen, None)) {
        let opened = programs::opened_in(script);
        accesses.extend(opened.map(|path| (Access::Search, Some(path.to_owned()))));
    }
    accesses
}

/// The same for PowerShell, which is near enough to a POSIX shell once its backslashes are slashes.
pub fn powershell_accesses(script: &str) -> Vec<(Access, Option<String>)> {
    follow(
        &script.replace('\\', "/").replace('`', "\\"),
        cmdlet_operands,
    )
}

type Operands = for<'a> fn(&str, &[&'a str], &'a ShellCommand) -> Vec<(Access, &'a str)>;

fn follow(script: &str, operands: Operands) -> Vec<(Access, Option<String>)> {
    let mut accesses = Vec::new();
    // The working directory after each `cd`, with the depth of parentheses it belongs to.
    let mut folders: Vec<(usize, Option<String>)> = Vec::new();
    for command in lexer::commands(script) {
        folders.retain(|(depth, _)| *depth <= command.depth);
        let folder = folders.last().map_or(Some(""), |last| last.1.as_deref());
        let words = Vec::from_iter(command.invocation().iter().map(String::as_str));
        let Some((program, arguments)) = unwrapped(&words) else {
            continue;
        };
        if let ("bash" | "sh" | "zsh" | "lean-ctx", ["-c" | "-lc", inner, ..]) =
            (program, arguments)
        {
            let each = follow(inner, operands).into_iter();
            let each = each.filter(|file| file.0 != Access::Read || command.output.is_none());
            for (access, path) in each {
                accesses.push((access, path.and_then(|path| locate(folder, &path))));
            }
            continue;
        }
        if is_any(&["cd", "set-location"], program) {
            let operands = without_options(arguments, &[]);
            let entered = locate(folder, operands.first().unwrap_or(&"~"));
            folders.pop_if(|(depth, _)| *depth == command.depth);
            folders.push((command.depth, entered));
            continue;
        }
        for [from, to] in moves(program, arguments) {
            accesses.extend([
                (Access::MovedFrom, locate(folder, &from)),
                (Access::MovedTo, locate(folder, &to)),
            ]);
        }
        for (access, path) in operands(program, arguments, &command) {
            if path != "-" && !path.is_empty() && !path.starts_with("/dev/") {
                accesses.push(match (access, locate(folder, path)) {
                    (Access::Write, None) if is_temporary(path) => (Access::Scratch, None),
                    located => located,
                });
            }
        }
        for path in used_up(program, arguments) {
            let written = (Access::Write, locate(folder, path));
            let own = accesses.iter_mut().filter(|access| **access == written);
            own.for_each(|(access, _)| *access = Access::Scratch);
        }
    }
    accesses
}

/// PowerShell ignores case.
fn is_any(names: &[&str], word: &str) -> bool {
    names.iter().any(|name| word.eq_ignore_ascii_case(name))
}

/// As `$out` and `$TMPDIR/a` are, and `$HOME/a` is not.
fn is_temporary(path: &str) -> bool {
    let (variable, _) = path.split_once('/').unwrap_or((path, ""));
    let says = |word| variable.to_ascii_lowercase().contains(word);
    path.starts_with('$') && (variable == path || says("tmp") || says("temp") || says("scratch"))
}

fn locate(folder: Option<&str>, path: &str) -> Option<String> {
    let located = match folder {
        _ if path.contains(['$', '*', '?', '{']) => return None,
        _ if is_absolute(path) => path.to_owned(),
        Some("") => path.to_owned(),
        folder => format!("{}/{path}", folder?),
    };
    (located.len() <= MAX_PATH_BYTES).then_some(located)
}

fn operands<'a>(
    program: &str,
    arguments: &[&'a str],
    command: &'a ShellCommand,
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
    // Each program's options that take a value.
    let mut files = without_options(
        arguments,
        match program {
            "awk" => &["-F", "-v"],
            "grep" | "egrep" | "fgrep" | "rg" => &["-A", "-B", "-C", "-m", "-g", "-t"],
            "git" | "jj" => &["-C", "-R", "-r"],
            "cat" | "bat" | "less" => &["-r", "-l", "--line-range", "--level", "--max-lines"],
            "head" | "tail" => &["-n", "-c", "--lines", "--bytes"],
            "nl" => &["-b", "-w", "-s", "-v", "-n", "-i"],
            _ => &[],
        },
    );
    let after_first = |files: Vec<&'a str>| Vec::from_iter(files.into_iter().skip(1));
    let is_summary = |word: &&str| word.starts_with("--stat") || word.starts_with("--name");
    match program {
        "cat" | "echo" | "printf" if appends && (program != "cat" || command.has_here_document) => {
            let file = redirected.filter(|path| !path.starts_with("/dev/"));
            Vec::from_iter(file.map(|_| (Access::Edit, UNNAMED)))
        }
        "awk" if !is_in_place => shown(after_first(files)),
        // An empty pattern prints the whole file.
        "grep" | "egrep" | "fgrep" | "rg" if arguments.contains(&"") => shown(files),
        "rg" if files.len() < 2 => vec![(Access::Search, ".")],
        "grep" | "egrep" | "fgrep" | "rg" => all(Access::Search, after_first(files)),
        "git" | "jj" if arguments.contains(&"diff") && !arguments.iter().any(is_summary) => {
            files.retain(|word| word.contains('.') && !word.contains(".."));
            all(Access::Search, files)
        }
        "cat" if command.has_here_document => all(Access::Write, Vec::from_iter(redirected)),
        "echo" | "printf" => all(Access::Write, Vec::from_iter(redirected)),
        "tee" if command.has_here_document => all(Access::Write, files),
        "cat" | "bat" | "less" | "head" | "tail" | "nl" => shown(files),
        "sed" | "perl" if is_in_place => all(Access::Edit, after_script(arguments)),
        "sed" if has_flag('n') => shown(after_script(arguments)),
        _ if redirected.is_none() && may_show_a_file(program, arguments, command) => {
            vec![(Access::Unseen, UNNAMED)]
        }
        _ => Vec::new(),
    }
}

fn cmdlet_operands<'a>(
    program: &str,
    arguments: &[&'a str],
    command: &'a ShellCommand,
) -> Vec<(Access, &'a str)> {
    const NAMING_A_FILE: [&str; 3] = ["-path", "-literalpath", "-filepath"];
    const SWITCHES: [&str; 8] = [
        "-raw",
        "-force",
        "-append",
        "-nonewline",
        "-noclobber",
        "-wait",
        "-simplematch",
        "-casesensitive",
    ];
    let (mut named, mut positional, mut at) = (None, Vec::new(), 0);
    while let Some(&word) = arguments.get(at) {
        let takes_a_value = word.starts_with('-') && !is_any(&SWITCHES, word);
        let start = at + usize::from(takes_a_value);
        // `a, b` is one list.
        let rest = arguments.iter().skip(start);
        let commas = rest.take_while(|word| word.ends_with(',')).count();
        at = start + commas + 1;
        let list = arguments.get(start..at).unwrap_or_default();
        if is_any(&NAMING_A_FILE, word) {
            named = Some(list);
        } else if !word.starts_with('-') {
            positional.push(list);
        }
    }
    let files = |access, position: usize| {
        let list = named.or(positional.get(position).copied());
        let paths = list.into_iter().flatten().flat_map(|word| word.split(','));
        paths.map(|path| (access, path)).collect()
    };
    let has = |option| arguments.iter().any(|word| is_any(&[option], word));
    match program.to_ascii_lowercase().as_str() {
        "get-content" | "gc" | "type" | "cat" if command.output.is_none() => files(Access::Read, 0),
        "add-content" | "ac" => vec![(Access::Edit, UNNAMED)],
        "out-file" if has("-append") => vec![(Access::Edit, UNNAMED)],
        "set-content" | "out-file" => files(Access::Write, 0),
        "select-string" | "sls" => files(Access::Search, usize::from(!has("-pattern"))),
        _ => operands(program, arguments, command),
    }
}

/// Each file that `mv` moves, and where to. Its target may be the file's new name, or a folder.
fn moves(program: &str, arguments: &[&str]) -> Vec<[String; 2]> {
    let operands = match (program.to_ascii_lowercase().as_str(), arguments) {
        ("mv" | "move-item", operands) | ("git", ["mv", operands @ ..]) => {
            without_options(operands, &[])
        }
        _ => Vec::new(),
    };
    let Some((target, sources)) = operands.split_last() else {
        return Vec::new();
    };
    let each = sources.iter().flat_map(|source| {
        let inside = format!("{target}/{}", source.rsplit('/').next().unwrap_or(source));
        [target.to_string(), inside].map(|to| [source.to_string(), to])
    });
    each.collect()
}

/// The files that a command takes as a message, or deletes.
fn used_up<'a>(program: &str, arguments: &[&'a str]) -> Vec<&'a str> {
    let is_message = |option| is_in("-F -aF --file --body-file", option);
    let apart = arguments.windows(2).map(|two| (two[0], two[1]));
    let joined = arguments.iter().filter_map(|word| word.split_once('='));
    let messages = apart.chain(joined).filter(|(option, _)| is_message(option));
    match program {
        "rm" => without_options(arguments, &[]),
        "git" | "gh" | "glab" | "hg" => messages.map(|(_, file)| file).collect(),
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

/// Whether a script only reads or searches named files, which nothing else is still writing.
pub fn only_looks(script: &str, files: &[(Access, Option<i64>)]) -> bool {
    let looks = |(access, file): &(_, Option<_>)| {
        matches!(access, Access::Read | Access::Search) && file.is_some()
    };
    !files.is_empty()
        && files.iter().all(looks)
        && !POLLING.iter().any(|sign| script.contains(sign))
}

#[cfg(test)]
mod tests;
