//! The slow path, for a line that is not exactly one valid object: takes whole objects off its
//! front and its back. What a cut-off write leaves lies between them.

use encoding_rs::Encoding;

use super::skipped::Damage;
use super::value::Json;

/// `parse` visits a text if it is exactly one object.
pub fn line(
    mut parse: impl FnMut(&[u8], &mut dyn FnMut(Json)) -> Result<(), Damage>,
    line: &[u8],
    stands_alone: fn(Json) -> bool,
    visit: &mut dyn FnMut(Json),
) -> Result<(), Damage> {
    let repaired = repair_text(line);
    let mut rest = trim(&repaired);
    let mut outcome = Ok(());
    loop {
        while let [0, after @ ..] = rest {
            (rest, outcome) = (trim(after), Err(Damage::NotJson));
        }
        match leading_object(rest) {
            Some(end) if parse(&rest[..end], visit).is_ok() => rest = trim(&rest[end..]),
            _ => break,
        }
    }
    if rest.is_empty() {
        return outcome;
    }

    let mut trailing = Vec::new();
    while let Some(start) = trailing_object(rest) {
        let (before, object) = (trim(&rest[..start]), &rest[start..]);
        // After one of these it may be a value inside the fragment, cut just where that value ends.
        let may_be_nested = matches!(before.last(), Some(b':' | b',' | b'['));
        let mut is_record = false;
        let _ = parse(object, &mut |found| {
            is_record =
                !may_be_nested || (stands_alone(found) && found.get("timestamp").str().is_some())
        });
        if !is_record {
            break;
        }
        trailing.push(object);
        rest = before;
    }
    for object in trailing.into_iter().rev() {
        parse(object, visit)?;
    }
    Err(Damage::NotJson)
}

/// Files that were joined have a byte-order mark at the start of any line.
fn trim(mut text: &[u8]) -> &[u8] {
    while let Some((_, mark)) = Encoding::for_bom(text.trim_ascii()) {
        text = &text.trim_ascii()[mark..];
    }
    text.trim_ascii()
}

/// Replaces invalid UTF-8 and lone surrogate escapes, which JavaScript writes when it cuts a string.
pub fn repair_text(line: &[u8]) -> Vec<u8> {
    let mut text = String::from_utf8_lossy(line).into_owned().into_bytes();
    let unit = |text: &[u8], at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        match (unit(&text, at), unit(&text, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at += 6,
            (Some(0xd800..=0xdfff), _) => text[at + 2..at + 6].copy_from_slice(b"fffd"),
            _ => {}
        }
        at += 2;
    }
    text
}

/// The bytes of `text` that are outside strings, with their offsets.
fn outside_strings(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let (mut in_string, mut escaped) = (false, false);
    text.iter().copied().enumerate().filter(move |&(_, byte)| {
        in_string ^= byte == b'"' && !escaped;
        escaped = in_string && byte == b'\\' && !escaped;
        !in_string
    })
}

pub fn count_values(line: &[u8]) -> usize {
    outside_strings(line)
        .filter(|(_, byte)| matches!(byte, b',' | b':' | b'[' | b'{'))
        .count()
}

/// Where the braces that open `text` close.
fn leading_object(text: &[u8]) -> Option<usize> {
    let mut depth = 0_i64;
    text.starts_with(b"{").then_some(())?;
    outside_strings(text).find_map(|(at, byte)| {
        depth += i64::from(byte == b'{') - i64::from(byte == b'}');
        (depth == 0).then_some(at + 1)
    })
}

pub fn is_escaped(text: &[u8], at: usize) -> bool {
    let backslashes = text[..at].iter().rev().take_while(|&&byte| byte == b'\\');
    backslashes.count() % 2 == 1
}

/// Where the braces that close `text` open.
fn trailing_object(text: &[u8]) -> Option<usize> {
    let (mut depth, mut in_string) = (0_i64, false);
    text.ends_with(b"}").then_some(())?;
    (0..text.len()).rev().find(|&at| {
        if text[at] == b'"' {
            in_string ^= !is_escaped(text, at);
        } else if !in_string {
            depth += i64::from(text[at] == b'}') - i64::from(text[at] == b'{');
        }
        depth == 0
    })
}
