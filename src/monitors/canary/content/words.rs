//! A text's words, in any script, and the patterns that are looked for in them.

use regex::regex;

use crate::base::text::sections;

/// Where no spaces are written, each character stands for a word.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let word = regex!(
        r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+"
    );
    word.find_iter(text).map(|word| word.as_str())
}

/// Times, prices, counts and ids change by themselves.
pub fn lasting_words(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| !word.contains(char::is_numeric))
}

/// Neighbouring words, or the only one. Unrelated texts share many words, and hardly any pairs.
pub fn pairs(text: &str) -> Vec<String> {
    let words = Vec::from_iter(lasting_words(text));
    let pairs = words.windows(words.len().clamp(1, 2));
    pairs.map(|pair| pair.join(" ")).collect()
}

/// One section of a file in `data/`, as a pattern that matches any of its lines.
pub fn any_cue(file: &str, section: &str) -> String {
    let lines = sections(file).filter(|&(_, name, line)| name == section && !line.is_empty());
    Vec::from_iter(lines.map(|(_, _, line)| format!("(?:{line})"))).join("|")
}
