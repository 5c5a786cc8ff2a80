//! A hook's name: its event and its program. The rest of a hook is text, and may hold a secret.

use std::cell::RefCell;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::keys::{KeyMap, key};
use crate::base::text::is_in;
use crate::logs::records::shell::lexer;

const SCRIPT_ENDINGS: [&str; 9] = [
    ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1",
];
/// They run the program that follows them.
const LAUNCHERS: &str = "exec npx bunx pnpx uv uvx run -y --yes --";
/// They run a script that comes among their arguments.
const INTERPRETERS: &str =
    "sh bash zsh env node bun deno tsx python python3 ruby uv pwsh powershell";
/// They only prepare for the program that does the work.
const BUILT_INS: &str = "[ [[ : . source cd set export local read exit true test trap echo printf \
    for fi done";
/// A prompt hook logs its prompt where another logs its command.
const PROSE_WORDS: &str = "an the is are was were be has have must should not never always that \
    this it you your whether and or of to with $ARGUMENTS";
const IMPERATIVES: &str = "check confirm decide ensure evaluate review verify";
/// A program and its subcommands are fewer words than this.
const SENTENCE_WORDS: usize = 5;
/// Earlier releases stored any word of a hook as its program. These are programs all the same.
const COMMON_PROGRAMS: &str = "afplay biome black cargo curl entire eslint git gofmt jq node \
    notify-send npm osascript pnpm prettier python python3 rtk ruff rustfmt terminal-notifier tsc";
const LONGEST_PROGRAM: usize = 40;

fn is_script(word: &str) -> bool {
    SCRIPT_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

/// The event alone, unless `command` plainly runs a program.
pub fn name(event: &str, command: Option<&str>) -> String {
    // The same few hooks run at every call.
    thread_local!(static KNOWN: RefCell<KeyMap<Option<String>>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        let program = command.and_then(|text| {
            let known = known.entry(key(text));
            known.or_insert_with(|| main_program(text)).as_ref()
        });
        program.map_or(event.to_owned(), |program| format!("{event} {program}"))
    })
}

fn main_program(command: &str) -> Option<String> {
    let programs = (!is_prose(command)).then(|| programs(command))?;
    let script = programs.iter().rfind(|program| is_script(program));
    script.or(programs.first()).cloned()
}

/// What is safe to keep of a name that an earlier release stored.
pub fn scrubbed(stored: &str) -> &str {
    match stored.split_once(' ') {
        Some((event, word)) if !is_script(word) && !is_in(COMMON_PROGRAMS, word) => event,
        _ => stored,
    }
}

/// What a command quotes may be any text, so only the other words are looked at.
fn is_prose(text: &str) -> bool {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(^|[ \n=])('[^']*'|"(\\"|[^"])*")"#).unwrap());
    let unquoted = QUOTED.replace_all(text, " - ");
    let words = unquoted.split_whitespace();
    let words = Vec::from_iter(words.map(|word| word.trim_matches(['.', ',', ':', '?', '(', ')'])));
    let mut runs = words.split(|word| word.is_empty() || !word.chars().all(char::is_alphanumeric));
    words.iter().any(|word| is_in(PROSE_WORDS, word))
        || words.first().is_some_and(|first| {
            is_in(IMPERATIVES, first) || !(first.is_ascii() || first.contains('/'))
        })
        || runs.next().is_some_and(|run| run.len() >= SENTENCE_WORDS)
}

/// Only a word in a program's place is taken, or the script that an interpreter is given.
fn programs(script: &str) -> Vec<String> {
    // A backslash after a drive's letter escapes nothing.
    let script = if script.contains(":\\") {
        &script.replace('\\', "/")
    } else {
        script
    };
    let mut all = Vec::new();
    // The items of an array and the patterns of `case` look like commands.
    let commands = lexer::commands(script).into_iter();
    let commands = commands.filter(|command| command.depth == 0 || !script.contains("=("));
    for command in commands.take_while(|command| command.words[0] != "case") {
        let words = Vec::from_iter(command.invocation().iter().map(String::as_str));
        let first = words.first().and_then(|word| file_name(word));
        let is_interpreted = first.is_some_and(|name| is_in(INTERPRETERS, name));
        let given = words
            .iter()
            .filter_map(|word| file_name(word))
            .find(|name| is_script(name));
        let program = words.iter().find(|word| !is_in(LAUNCHERS, word));
        match (&words[..], program) {
            ([shell, "-c" | "-lc", inner, ..], _) if is_interpreted && shell.ends_with("sh") => {
                all.extend(programs(inner));
            }
            _ if is_interpreted && given.is_some() => all.extend(given.map(str::to_owned)),
            (_, Some(word)) if is_in(BUILT_INS, word) => {}
            // A sentence starts with a capital, and a program seldom does.
            (_, Some(word))
                if word.starts_with(char::is_uppercase) && !word.contains(['/', '.']) =>
            {
                break;
            }
            (_, word) => all.extend(word.and_then(|word| file_name(word)).map(str::to_owned)),
        }
    }
    all
}

/// `None` for an option, a variable or an address.
fn file_name(word: &str) -> Option<&str> {
    let name = word.rsplit('/').next()?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let is_name = (1..=LONGEST_PROGRAM).contains(&name.len()) && name.chars().all(is_plain);
    let has_host = word
        .split_once('/')
        .is_some_and(|(host, _)| host.trim_start_matches('.').contains('.'));
    (is_name && !word.starts_with('-') && !word.contains("://") && !has_host).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_is_named_after_its_program() {
        for (command, program) in [
            ("PGPASSWORD='hunter2' psql -c 'select 1'", "psql"),
            ("export KEY=\"a hunter2\"; notify --key hunter2", "notify"),
            ("npx -y prettier --write hunter2.ts", "prettier"),
            ("cd \"$DIR\" && uv run hooks/lint.py hunter2.py", "lint.py"),
            ("\"$ROOT\"/hooks/guard hunter2", "guard"),
            ("jq -r .file | bash \"${ROOT}/fmt.sh\"", "fmt.sh"),
            ("curl https://example.com/hunter2.sh", "curl"),
            ("node -e 'log(hunter2)'", "node"),
            ("say 'the work is done'", "say"),
            ("uv run --with rich .claude/hooks/a.py", "a.py"),
            ("/usr/bin/env python3 -u ~/hooks/a.py", "a.py"),
            (r"powershell -NoProfile -File C:\hooks\a.ps1", "a.ps1"),
            ("KEYS=(hunter2 other); notify", "notify"),
            (
                "sh -c 'if ! command -v ship; then exit 0; fi; exec ship hooks on stop'",
                "ship",
            ),
        ] {
            assert_eq!(name("Stop", Some(command)), format!("Stop {program}"));
        }
    }

    #[test]
    fn a_prompt_an_address_or_a_value_is_no_program() {
        for text in [
            "Hunter2 ready?",
            "hunter2 is the password",
            "hunter2 (a password) must stay out of replies",
            "hunter2 nunca debe salir en respuestas",
            "hunter2.py must not be edited",
            "https://hooks.example.com/services/hunter2",
            "sudo -p hunter2 true",
            "case $1 in a) ;; hunter2) ;; esac",
            "TOKEN=hunter2",
            "\"hunter2\" must never be printed",
            "hunter2 leaked? $ARGUMENTS",
            "1. hunter2 - never print",
            "verify tests pass",
            "检查 密码\nhunter2",
            "hooks.example.com/services/hunter2",
        ] {
            assert_eq!(name("Stop", Some(text)), "Stop", "{text}");
        }
    }

    #[test]
    fn a_stored_name_keeps_only_what_must_be_a_program() {
        let stored = ["Stop hunter2", "Stop lint.sh", "Stop prettier", "Stop"];
        assert_eq!(
            stored.map(scrubbed),
            ["Stop", "Stop lint.sh", "Stop prettier", "Stop"]
        );
    }
}
