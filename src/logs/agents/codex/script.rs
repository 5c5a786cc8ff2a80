//! Finds the tool calls in code mode's JavaScript, by its tokens alone. Nothing is ever run.

use std::collections::HashMap;
use std::iter::Peekable;
use std::str::Chars;

pub const PATCH_OPENING: &str = "*** Begin Patch";
/// Far more than any real call's arguments, and it keeps unclosed calls from taking quadratic time.
const MOST_ARGUMENT_TOKENS: usize = 400;

#[derive(Debug, PartialEq)]
pub struct ScriptCall {
    pub tool: String,
    /// Its command or its patch, where that is a literal.
    pub text: Option<String>,
    pub folder: Option<String>,
}

#[derive(PartialEq)]
enum Token {
    Word(String),
    /// With whether it is wholly literal, as a template with `${…}` is not.
    Text(String, bool),
    Mark(char),
}
use Token::{Mark, Text, Word};

pub fn calls(source: &str) -> Vec<ScriptCall> {
    let (tokens, mut calls) = (tokens(source), Vec::new());
    let (mut variables, mut latest_patch) = (HashMap::new(), None);
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Word(name), Mark('='), value @ ..] if let Some(text) = assigned_text(value) => {
                variables.insert(name, text);
            }
            [Text(text, _), ..] if is_patch(text) => latest_patch = Some(text),
            [Word(object), Mark('.'), Word(tool), Mark('('), rest @ ..]
                if object == "tools" && (at == 0 || tokens[at - 1] != Mark('.')) =>
            {
                let arguments = arguments(rest);
                let own_patch = arguments.iter().find_map(|token| match token {
                    Word(name) => variables.get(name).copied().filter(|text| is_patch(text)),
                    Text(text, _) => is_patch(text).then_some(text),
                    Mark(_) => None,
                });
                let patch = own_patch.or(latest_patch).filter(|_| tool == "apply_patch");
                let text = literal(arguments, "cmd")
                    .or_else(|| literal(arguments, "command"))
                    .or_else(|| patch.cloned());
                calls.push(ScriptCall {
                    tool: tool.clone(),
                    text,
                    folder: literal(arguments, "workdir"),
                });
            }
            _ => {}
        }
    }
    calls
}

/// A string, or a tagged one such as String.raw's.
fn assigned_text(value: &[Token]) -> Option<&String> {
    match value {
        [Text(text, _), ..] | [Word(_), Mark('.'), Word(_), Text(text, _), ..] => Some(text),
        _ => None,
    }
}

fn is_patch(text: &str) -> bool {
    text.trim_start().starts_with(PATCH_OPENING)
}

/// Up to the parenthesis that closes the call.
fn arguments(rest: &[Token]) -> &[Token] {
    let (rest, mut depth) = (&rest[..rest.len().min(MOST_ARGUMENT_TOKENS)], 1);
    let closes = |token: &Token| {
        depth += i32::from(*token == Mark('(')) - i32::from(*token == Mark(')'));
        depth == 0
    };
    &rest[..rest.iter().position(closes).unwrap_or(rest.len())]
}

fn literal(arguments: &[Token], field: &str) -> Option<String> {
    arguments.windows(4).find_map(|four| match four {
        [
            Word(name) | Text(name, _),
            Mark(':'),
            Text(text, true),
            Mark(',' | '}'),
        ] if name == field => Some(text.clone()),
        _ => None,
    })
}

fn tokens(source: &str) -> Vec<Token> {
    let (mut chars, mut tokens) = (source.chars().peekable(), Vec::new());
    let is_in_word = |c: &char| c.is_alphanumeric() || matches!(c, '_' | '$');
    while let Some(c) = chars.next() {
        match (c, chars.peek()) {
            ('/', Some('/')) => {
                chars.find(|&c| c == '\n');
            }
            ('/', Some('*')) => {
                let mut previous = ' ';
                chars
                    .by_ref()
                    .skip(1)
                    .find(|&c| std::mem::replace(&mut previous, c) == '*' && c == '/');
            }
            // Where no value precedes it, a slash opens a regular expression.
            ('/', _)
                if matches!(
                    tokens.last(),
                    None | Some(Mark('(' | ',' | '=' | ':' | '[' | '!' | '&' | '|' | '?'))
                ) =>
            {
                quoted(&mut chars, '/', true);
                tokens.push(Mark('/'));
            }
            ('"' | '\'' | '`', _) => {
                let is_raw = c == '`' && matches!(tokens.last(), Some(Word(tag)) if tag == "raw");
                tokens.push(quoted(&mut chars, c, is_raw));
            }
            _ if is_in_word(&c) => {
                let rest = std::iter::from_fn(|| chars.next_if(is_in_word));
                tokens.push(Word([c].into_iter().chain(rest).collect()));
            }
            _ if c.is_whitespace() => {}
            _ => tokens.push(Mark(c)),
        }
    }
    tokens
}

/// Reads on to the closing `quote`, or for all but a template to the end of the line.
fn quoted(chars: &mut Peekable<Chars>, quote: char, is_raw: bool) -> Token {
    let (mut text, mut is_literal) = (String::new(), true);
    while let Some(c) = chars
        .next()
        .filter(|&c| c != quote && (c != '\n' || quote == '`'))
    {
        is_literal &= !(quote == '`' && c == '$' && chars.peek() == Some(&'{'));
        let Some(escaped) = (c == '\\').then(|| chars.next()).flatten() else {
            text.push(c);
            continue;
        };
        let mut coded = |digits| {
            let hex = (0..digits).map_while(|_| chars.next_if(char::is_ascii_hexdigit));
            char::from_u32(u32::from_str_radix(&String::from_iter(hex), 16).ok()?)
        };
        match escaped {
            _ if is_raw => text.extend([c, escaped]),
            'n' => text.push('\n'),
            'r' => text.push('\r'),
            't' => text.push('\t'),
            'x' => text.extend(coded(2)),
            'u' => text.extend(coded(4)),
            '\n' => {}
            other => text.push(other),
        }
    }
    Text(text, is_literal)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn found(source: &str) -> Vec<(String, Option<String>)> {
        calls(source)
            .into_iter()
            .map(|call| (call.tool, call.text))
            .collect()
    }

    #[test]
    fn only_code_calls_and_only_whole_literals_are_commands() {
        let source = r#"// tools.a()
            /* tools.b() */ const s = "tools.c()", r = x.replace(/"/g, ''), half = 1 / 2;
            await tools.exec_command({"cmd": 'cat \u0061.rs'}); tools.exec_command({cmd: "cat " + name});
            tools.exec_command({cmd: `cat ${name}`}); const patch = "*** Begin Patch\n*** Add File: a"; tools.apply_patch(patch)"#;
        let expected = [
            ("exec_command", Some("cat a.rs")),
            ("exec_command", None),
            ("exec_command", None),
            ("apply_patch", Some("*** Begin Patch\n*** Add File: a")),
        ];
        assert_eq!(
            found(source),
            expected.map(|(tool, text)| (tool.to_owned(), text.map(str::to_owned)))
        );
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(2000))]

        #[test]
        fn any_text_is_scanned_and_none_in_a_string_is_a_call(text in r#"(tools\.x\(|[/*"'`\\${}()=:,\n]|u00|cmd|é| ){0,24}"#) {
            prop_assert!(calls(&text).len() <= text.matches("tools").count());
            let source = format!("tools.exec_command({{cmd: {}}})", serde_json::Value::from(text.as_str()));
            prop_assert_eq!(found(&source), [("exec_command".to_owned(), Some(text))]);
        }
    }
}
