//! Keeping text from logs, configs and responses as text, wherever it is shown.

/// Invisible, but it stops GitHub from seeing a mention, an issue reference, an emoji or a link.
const WORD_JOINER: char = '\u{2060}';

/// One line with nothing that a terminal would act on or that reorders what is shown.
pub fn terminal(text: &str) -> String {
    text.chars()
        .map(|c| match c {
            '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => ' ',
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
            c if c.is_control() => '\u{fffd}',
            c => c,
        })
        .collect()
}

/// One line that GitHub shows as typed, in a paragraph or a table cell. Not for code spans.
pub fn markdown(text: &str) -> String {
    let chars: Vec<char> = terminal(text).chars().collect();
    let mut out = String::with_capacity(text.len());
    for (at, &c) in chars.iter().enumerate() {
        let before = at.checked_sub(1).map(|previous| chars[previous]);
        let after = chars.get(at + 1).copied();
        let word_before = before.is_some_and(char::is_alphanumeric);
        let word_after = after.is_some_and(char::is_alphanumeric);
        match c {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '_' if word_before && word_after => out.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => out.extend(['\\', c]),
            '#' if word_after => out.extend([c, WORD_JOINER]),
            '#' if at == 0 => out.extend(['\\', c]),
            '@' => out.extend([c, WORD_JOINER]),
            ':' if after == Some('/') || (word_after && !word_before) => {
                out.extend([c, WORD_JOINER]);
            }
            '.' if ends_with_ignoring_case(&out, "www") => out.extend([WORD_JOINER, c]),
            '-' if ends_with_ignoring_case(&out, "gh") && after.is_some_and(char::is_numeric) => {
                out.extend([WORD_JOINER, c]);
            }
            _ => out.push(c),
        }
    }
    out
}

/// GitHub finds no mention, link or markup in code. The fence outnumbers the backticks inside.
pub fn code_span(line: &str) -> String {
    let longest = line.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    format!("{fence} {line} {fence}")
}

/// Safe in HTML text and in a quoted attribute.
pub fn html(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in terminal(text).chars() {
        match c {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '"' => out.push_str("&quot;"),
            '\'' => out.push_str("&#39;"),
            _ => out.push(c),
        }
    }
    out
}

fn ends_with_ignoring_case(text: &str, suffix: &str) -> bool {
    let tail = text.len().checked_sub(suffix.len());
    tail.is_some_and(|from| text.as_bytes()[from..].eq_ignore_ascii_case(suffix.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_and_line_breaks_are_disarmed() {
        assert_eq!(
            terminal("a\x1b[31m\nb\u{9b}\u{202e}"),
            "a\u{fffd}[31m b\u{fffd}\u{fffd}"
        );
    }

    #[test]
    fn markdown_keeps_markup_mentions_and_links_as_text() {
        let shown = markdown("a|b <i> @me #12 GH-3 [x](http://h) www.h.test :tada: `c` *d*");
        assert_eq!(
            shown.replace(WORD_JOINER, "·"),
            r"a\|b &lt;i&gt; @·me #·12 GH·-3 \[x\](http:·//h) www·.h.test :·tada: \`c\` \*d\*"
        );
    }

    #[test]
    fn markdown_leaves_ordinary_labels_alone() {
        for label in [
            "Read:Edit",
            "read_edit_ratio",
            "claude-opus-4-6",
            "2.1.63",
            "+5%",
        ] {
            assert_eq!(markdown(label), label);
        }
    }

    #[test]
    fn html_cannot_leave_an_attribute() {
        assert_eq!(
            html(r#""><a b='&'>"#),
            "&quot;&gt;&lt;a b=&#39;&amp;&#39;&gt;"
        );
    }
}
