//! A hook's name: its event and its program. The rest of a hook is text, and may hold a secret.

use crate::records::shell::lexer;
use crate::text::is_in;

const SCRIPT_ENDINGS: [&str; 9] = [
    ".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1",
];
/// They run the program that follows them.
const LAUNCHERS: &str = "exec npx bunx pnpx uv uvx run -y --yes --";
/// They run the script that they are given.
const INTERPRETERS: &str = "sh bash zsh node bun deno tsx python python3 ruby pwsh powershell";
/// They only prepare for the program that does the work.
const BUILT_INS: &str = "[ [[ : . source cd set export local read exit true test trap echo printf \
    for case esac fi done";
/// A prompt hook logs its prompt where another logs its command.
const PROSE_WORDS: &str = "a an the is are was were be has have must should not that this it you \
    your if whether and or of to with";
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
pub(super) fn name(event: &str, command: Option<&str>) -> String {
    let programs = command.filter(|text| !is_prose(text)).map(programs);
    let programs = programs.unwrap_or_default();
    let script = programs.iter().rfind(|program| is_script(program));
    match script.or(programs.first()) {
        Some(program) => format!("{event} {program}"),
        None => event.to_owned(),
    }
}

/// What is safe to keep of a name that an earlier release stored.
pub(crate) fn scrubbed(stored: &str) -> &str {
    match stored.split_once(' ') {
        Some((event, word)) if !is_script(word) && !is_in(COMMON_PROGRAMS, word) => event,
        _ => stored,
    }
}

/// Goes by the words before the first option, quotation or variable.
fn is_prose(text: &str) -> bool {
    let words = text.split_whitespace();
    let head = words.take_while(|word| !word.starts_with(['-', '"', '\'', '$', '[', '!']));
    let head = Vec::from_iter(head.map(|word| word.trim_matches(['.', ',', ':', '?', '(', ')'])));
    let mut runs = head.split(|word| !word.chars().all(char::is_alphanumeric));
    head.iter().skip(1).any(|word| is_in(PROSE_WORDS, word))
        || runs.any(|run| run.len() >= SENTENCE_WORDS)
}

/// Only a word in a program's place is taken, or the script that an interpreter is given.
fn programs(script: &str) -> Vec<String> {
    let mut all = Vec::new();
    for command in lexer::commands(script) {
        let words = command.invocation().iter().map(String::as_str);
        let words = Vec::from_iter(words.skip_while(|word| is_in(LAUNCHERS, word)));
        let is_interpreter = |word| file_name(word).is_some_and(|name| is_in(INTERPRETERS, name));
        match words[..] {
            // A pattern of `case` looks like a command.
            ["case", ..] => break,
            [word, ..] if is_in(BUILT_INS, word) => {}
            [shell, "-c" | "-lc", inner, ..] if shell.ends_with("sh") && is_interpreter(shell) => {
                all.extend(programs(inner));
            }
            [word, script, ..] if is_interpreter(word) && is_script(script) => {
                all.extend(file_name(script).map(str::to_owned));
            }
            // A sentence starts with a capital, and a program seldom does.
            [word, ..] if word.starts_with(char::is_uppercase) && !is_script(word) => break,
            [word, ..] => all.extend(file_name(word).map(str::to_owned)),
            [] => {}
        }
    }
    all
}

/// `None` for an option, a variable or an address.
fn file_name(word: &str) -> Option<&str> {
    let name = word.rsplit(['/', '\\']).next()?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let is_name = (1..=LONGEST_PROGRAM).contains(&name.len()) && name.chars().all(is_plain);
    (is_name && !word.starts_with('-') && !word.contains("://")).then_some(name)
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
