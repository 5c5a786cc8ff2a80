//! A text's words, in any script.

use std::sync::LazyLock;

use regex::Regex;

/// Where no spaces are written, each character stands for a word.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let unspaced = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]";
        Regex::new(&format!(r"{unspaced}|[\w--{unspaced}]+")).unwrap()
    });
    WORD.find_iter(text).map(|word| word.as_str())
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
