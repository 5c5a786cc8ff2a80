//! Removes what must not reach a public report: home folders, emails, keys and passwords.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

pub const EXCERPT_CHARS: usize = 180;
/// How much of an excerpt comes before the phrase that it is there to show.
const LEAD_CHARS: usize = 60;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the built-in patterns are valid")
}

/// Home folders on macOS, Linux, Windows and WSL, also as Claude Code spells them in folder names.
/// A name may hold spaces when a separator shows where it ends.
static HOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u:\b)[A-Za-z]:\\+Users\\+[A-Z][a-z]+(?: [A-Z][a-z]+){1,2}(?-u:\b)",
        r#"|(?:(?-u:\b)[A-Za-z]:|/mnt/[a-z]|/var)?[/\\]+(?i-u:users|home|documents and settings)[/\\]+"#,
        r#"(?:[^/\\\n"'`:;,()<> ]+(?: [^/\\\n"'`:;,()<> ]+){1,2}(?<end>[/\\])|[^/\\ \t\n"`:;,()<>]+)"#,
        r"|(?<start>^|[ \t\n=:(\x22'`])/root(?-u:\b)",
        r"|(?-u:\B)-(?:Users|home)-[^/\\ \t\n]+|(?i-u:%2F(?:users|home)%2F)[^%/ \t\n]+|~[a-z][a-z0-9._-]*(?<slash>/)",
    ))
});

/// In order: a URL's password looks like an email, and a key may hold a hex run.
static SECRETS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [
        (r"(?s)-----BEGIN [A-Z ]+-----.*?(?:-----END [A-Z ]+-----|$)", "[key]"),
        (r"://(?:[^ \t\n/@:]*:[^ \t\n]*|[^ \t\n/]+)@", "://[credentials]@"),
        (r#"[^ \t\n@<>()\[\]"'`,;:/\\|=]+@(?:[^\x00-\x2c./:-@\[-`{-\x7f]+\.)+[A-Za-z]{2,}"#, "[email]"),
        (r"(?i-u)\b(bearer|basic|token) +[A-Za-z0-9._~+/=-]{16,}", "$1 [key]"),
        (
            r#"((?:(?i-u:pass(?:word|wd|phrase)|pwd|secret|token|credential|authorization|apikey|[?&](?:key|sig))[A-Za-z_]*|(?i-u:[_-](?:key|pass)))["'*`]* *[:=][ *]*(?:(?i-u:bearer|basic|token) +)?|(?i-u:--(?:password|pass|token|secret|api-key) +|password is +| -u +[a-z0-9._-]+:|mysql[ -~]* -p))(?:"[^"\n]*"|'[^'\n]*'|[^ \t\n&]+)"#,
            "${1}[secret]",
        ),
        (
            concat!(
                r"(?-u:\b)(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|npm_|hf_|pypi-|whsec_|gsk_|xai-|shpat_|dop_v1_)",
                r"[A-Za-z0-9_-]{12,}|(?:AKIA|ASIA)[A-Z0-9]{12,}|eyJ[A-Za-z0-9_-]{8,}[A-Za-z0-9_.-]*",
            ),
            "[key]",
        ),
        (r"(hooks\.slack\.com|/api/webhooks)/[^ \t\n]+", "$1/[secret]"),
        (r"(arn:aws[a-z-]*:[a-z0-9-]*:[a-z0-9-]*:)[0-9]{12}", "${1}[account]"),
        (r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-9a-fA-F]{16,}", "[hex]"),
    ]
    .map(|(source, replacement)| (pattern(source), replacement))
    .into()
});

static LONG_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z0-9+/_=-]{24,}"));

pub fn fold_home(text: &str) -> Cow<'_, str> {
    HOME.replace_all(text, "${start}~${end}${slash}")
}

pub fn redact(text: &str) -> String {
    let mut text = text.to_owned();
    for (secret, replacement) in SECRETS.iter() {
        if let Cow::Owned(replaced) = secret.replace_all(&text, *replacement) {
            text = replaced;
        }
    }
    let text = fold_home(&text);
    let hide_if_random = |found: &regex::Captures| {
        if looks_random(&found[0]) {
            "[key]".to_owned()
        } else {
            found[0].to_owned()
        }
    };
    LONG_TOKEN.replace_all(&text, hide_if_random).into_owned()
}

/// Generated keys keep switching between capitals, small letters and digits; names and paths do not.
fn looks_random(token: &str) -> bool {
    let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let pairs = token
        .as_bytes()
        .windows(2)
        .filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    let switches = pairs.filter(|pair| kind(pair[0]) != kind(pair[1])).count();
    switches * 4 >= token.len() && token.bytes().any(|byte| byte.is_ascii_digit())
}

/// One redacted line around `span`. The whole text is redacted first, so no cut can expose a part.
pub fn excerpt(text: &str, span: Range<usize>) -> String {
    let tidy = |text: &str| -> Vec<char> {
        redact(text)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .chars()
            .collect()
    };
    let all = tidy(text);
    let phrase_at = tidy(&text[..span.start]).len();
    let start = phrase_at
        .saturating_sub(LEAD_CHARS)
        .min(all.len().saturating_sub(EXCERPT_CHARS));
    let end = all.len().min(start + EXCERPT_CHARS);
    let mut shown = all[start..end].to_vec();
    if start > 0 {
        shown[0] = '…';
    }
    if end < all.len() {
        shown[EXCERPT_CHARS - 1] = '…';
    }
    shown.into_iter().collect()
}
