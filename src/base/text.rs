//! Short texts, and the word lists in `data/`.

/// `text` as one line of at most `limit` characters. Remove secrets first: half of one is not found.
pub fn one_line(text: &str, limit: usize) -> String {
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

/// `words` are set apart by single spaces.
pub fn is_in(words: &str, word: &str) -> bool {
    let mut each = words.as_bytes().split(|byte| *byte == b' ');
    each.any(|known| known == word.as_bytes())
}

pub fn has_any(text: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| text.contains(sign))
}

pub fn opens_with_any(text: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.starts_with(opening))
}

/// A list that was pasted from a page has no-break and invisible spaces, which no text would match.
pub fn with_plain_spaces(file: &str) -> String {
    let visible = file
        .chars()
        .filter(|c| !matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{ad}'));
    let plain = |c: char| {
        if c.is_whitespace() && !c.is_ascii() {
            ' '
        } else {
            c
        }
    };
    visible.map(plain).collect()
}

/// The lines of a word-list file, as (line number, `[section]`, line). A heading has an empty line.
pub fn sections(file: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    let mut section = "";
    file.lines().enumerate().filter_map(move |(index, line)| {
        let line = line.trim();
        if let Some(name) = line
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            section = name;
            return Some((index + 1, section, ""));
        }
        (!line.is_empty() && !line.starts_with('#')).then_some((index + 1, section, line))
    })
}
