//! Finds a check in a shell script, and what the script's exit code can say of it.

use std::collections::HashSet;

use foldhash::fast::FixedState;

use crate::base::keys::{KeyMap, key};
use crate::logs::records::shell::lexer::{self, Joint, ShellCommand};

/// A shell within a wrapper within a shell is as deep as real commands go.
const DEEPEST_SCRIPT: usize = 3;
/// A wrapper's options come within so many words.
const MOST_WRAPPING_WORDS: usize = 24;
/// A wrapper's options whose value names a package, and not what is run.
const PACKAGE_OPTIONS: [&str; 5] = ["--with", "--package", "--from", "--filter", "-p"];
/// After a check these never fail by themselves.
const HARMLESS: [&str; 8] = [
    "tail", "head", "tee", "echo", "printf", "true", "sort", "wc",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CheckRun {
    /// The same when the same checks are run again.
    pub key: i64,
    /// False for an unknown program that is only named like a check. Its output has to show it.
    pub is_certain: bool,
    /// No pipe or later command hides its failure.
    pub zero_is_a_pass: bool,
    /// Nothing after it can have failed.
    pub nonzero_is_a_failure: bool,
    pub is_meant_to_fail: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    No,
    Possible,
    Certain,
}

/// By program, the words that must follow it. Each word has its alternatives.
struct Patterns(KeyMap<Vec<Vec<Vec<String>>>>);

impl Patterns {
    fn new(lines: &[&str]) -> Self {
        let mut all = KeyMap::<Vec<_>>::default();
        for line in lines {
            let either = |word: &str| Vec::from_iter(word.split('|').map(str::to_owned));
            let mut words = line.split_whitespace().map(either);
            let (programs, rest) = (words.next().unwrap_or_default(), Vec::from_iter(words));
            for program in programs {
                let own = all.entry(key(&program_name(&program))).or_default();
                own.push(rest.clone());
            }
        }
        Self(all)
    }

    fn has(&self, program: &str, arguments: &[String]) -> bool {
        let is_followed_by = |words: &Vec<Vec<String>>| {
            let mut rest = arguments.iter();
            words.iter().all(|either| match either[0].as_str() {
                "$" => rest.all(|word| !is_operand(word)),
                _ => rest.any(|word| either.contains(word)),
            })
        };
        // `python3.12` is `python`.
        let unversioned =
            program.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
        let names = [program, unversioned, "*"].map(key);
        let listed = names.iter().filter_map(|name| self.0.get(name));
        listed.flatten().any(is_followed_by)
    }
}

fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.split('@').next().unwrap_or(name).to_ascii_lowercase();
    let bare = [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|end| name.strip_suffix(end));
    bare.map(str::to_owned).unwrap_or(name)
}

fn is_operand(word: &str) -> bool {
    !word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) && !word.contains('=')
}

pub struct Runners {
    runners: Patterns,
    not_runners: Patterns,
    wrappers: Patterns,
    task_runners: Patterns,
    shells: Patterns,
    task_words: HashSet<String, FixedState>,
}

impl Runners {
    pub fn new<'a>(section: impl Fn(&str) -> &'a [&'a str]) -> Self {
        let lines = section("task_words").join(" ").to_lowercase();
        let words = lines.split(['|', ' ']).filter(|word| !word.is_empty());
        Self {
            runners: Patterns::new(section("runners")),
            not_runners: Patterns::new(section("not_runners")),
            wrappers: Patterns::new(section("wrappers")),
            task_runners: Patterns::new(section("task_runners")),
            shells: Patterns::new(section("shells")),
            task_words: words.map(str::to_owned).collect(),
        }
    }

    pub fn find(&self, script: &str) -> Option<CheckRun> {
        self.in_script(script, 0)
    }

    fn in_script(&self, script: &str, depth: usize) -> Option<CheckRun> {
        let commands = lexer::commands(script);
        let mut found: Option<CheckRun> = None;
        // Whether a failure of an earlier check has so far stopped the script.
        let mut stops = true;
        let has_pipefail = script.contains("pipefail");
        let mut previous = Joint::And;
        for command in &commands {
            stops &= found.is_none()
                || previous == Joint::And
                || (previous == Joint::Pipe && has_pipefail);
            previous = command.joint;
            match (self.in_command(command, depth), &mut found) {
                (Some(own), None) => found = Some(own),
                (Some(own), Some(all)) => {
                    all.key = all.key.wrapping_add(own.key);
                    all.is_certain |= own.is_certain;
                    all.zero_is_a_pass &= own.zero_is_a_pass;
                    all.nonzero_is_a_failure = own.nonzero_is_a_failure;
                }
                (None, Some(all)) => {
                    let program = command.invocation().first();
                    all.nonzero_is_a_failure &=
                        program.is_none_or(|own| HARMLESS.contains(&&**own));
                }
                (None, None) => {}
            }
        }
        found.map(|all| CheckRun {
            zero_is_a_pass: all.zero_is_a_pass && stops,
            ..all
        })
    }

    fn in_command(&self, command: &ShellCommand, depth: usize) -> Option<CheckRun> {
        let words = command.invocation();
        let (program, arguments) = (program_name(words.first()?), &words[1..]);
        if command.joint == Joint::Background || self.not_runners.has(&program, arguments) {
            return None;
        }
        let mut likelihood = self.likelihood(words);
        if likelihood < Likelihood::Certain && self.wrappers.has(&program, arguments) {
            for start in 1..words.len().min(MOST_WRAPPING_WORDS) {
                let (before, inner) = (words[start - 1].as_str(), &words[start..]);
                if matches!(before, "-c" | "-lc") && inner[0].contains(' ') {
                    let is_shell = self
                        .shells
                        .has(&program_name(&words[start.max(2) - 2]), &[]);
                    return (is_shell && depth < DEEPEST_SCRIPT)
                        .then(|| self.in_script(&inner[0], depth + 1))?;
                }
                if PACKAGE_OPTIONS.contains(&before) || !is_operand(&inner[0]) {
                    continue;
                }
                if self.not_runners.has(&program_name(&inner[0]), &inner[1..]) {
                    break;
                }
                likelihood = likelihood.max(self.likelihood(inner));
            }
        }
        (likelihood > Likelihood::No).then(|| CheckRun {
            key: key(&words.join(" ")),
            is_certain: likelihood == Likelihood::Certain,
            zero_is_a_pass: true,
            nonzero_is_a_failure: true,
            is_meant_to_fail: false,
        })
    }

    /// `words` are a program and its arguments.
    fn likelihood(&self, words: &[String]) -> Likelihood {
        let (program, arguments) = (program_name(&words[0]), &words[1..]);
        let mut operands = arguments
            .iter()
            .filter(|word| is_operand(word) && !word.contains(' '));
        let is_task = |word: &String| !word.contains(['/', '.']) && self.has_task_word(word);
        let script = match self.shells.has(&program, arguments) {
            true => operands.clone().next().map(|path| program_name(path)),
            false => words[0].contains('/').then(|| program.clone()),
        };
        let is_shell_script =
            |name: &String| !name.contains('.') || name.ends_with(".sh") || name.ends_with(".ps1");
        if self.runners.has(&program, arguments)
            || (self.task_runners.has(&program, arguments) && operands.clone().any(is_task))
            || script
                .filter(is_shell_script)
                .is_some_and(|name| self.has_task_word(&name))
        {
            Likelihood::Certain
        } else if self.has_task_word(&program) || operands.any(|word| self.has_task_word(word)) {
            Likelihood::Possible
        } else {
            Likelihood::No
        }
    }

    /// In `test:unit`, `run_tests.sh` or `:app:testDebug`.
    fn has_task_word(&self, name: &str) -> bool {
        let mut parts = name.split(|c: char| !c.is_ascii_alphanumeric());
        parts.any(|part| {
            let capital = part.rfind(|c: char| c.is_ascii_uppercase()).unwrap_or(0);
            let first = part.split(|c: char| c.is_ascii_uppercase()).next();
            let is_task = |word: &str| self.task_words.contains(word);
            first.is_some_and(is_task)
                || (first != Some(part) && is_task(&part[capital..].to_ascii_lowercase()))
        })
    }
}
