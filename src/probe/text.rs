//! Quoting text that came from a site.

/// `text` as one line of at most `limit` characters. Remove secrets first: half of one is not found.
pub(crate) fn excerpt(text: &str, limit: usize) -> String {
    let mut chars = text
        .split_whitespace()
        .flat_map(|word| std::iter::once(' ').chain(word.chars()))
        .skip(1);
    let mut line: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// GitHub finds no mention, link or markup in code. The fence outnumbers the backticks inside.
pub(crate) fn code_span(line: &str) -> String {
    let longest = line.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    format!("{fence} {line} {fence}")
}

#[test]
fn an_excerpt_is_one_short_line() {
    assert_eq!(excerpt(" a\n\tb ", 3), "a b");
    assert_eq!(excerpt("ééééé", 3), "éé…");
}
