//! Separates a speaker's own words from code, quotations, addresses and pasted output.

/// A prompt longer than this is mostly a paste, and people type around a paste, not inside it.
const LONG_PASTE_BYTES: usize = 2000;
const TYPED_AROUND_PASTE_BYTES: usize = 300;
/// Takes the place of what is left out: neither a word nor the end of a sentence.
const BLANK: u8 = 0x1f;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speaker {
    Person,
    Model,
}

/// `text` with all but its prose blanked out. Byte offsets stay the same.
pub fn only(text: &str, speaker: Speaker) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let mut fence: Option<&str> = None;
    let mut start = 0;
    for line in text.split('\n') {
        let target = &mut bytes[start..start + line.len()];
        start += line.len() + 1;
        let trimmed = line.trim();
        let marks = |mark: &str| trimmed.contains(mark) && trimmed.matches(mark).count() % 2 == 1;
        if let Some(mark) = fence {
            fence = fence.filter(|_| !marks(mark));
            target.fill(BLANK);
        } else if let Some(mark) = ["```", "~~~"].into_iter().find(|mark| marks(mark)) {
            fence = Some(mark);
            let opens = line.rfind(mark).unwrap_or(0);
            target[opens..].fill(BLANK);
            blank_inline(&line[..opens], target);
        } else if is_quoted_or_output(line) {
            target.fill(BLANK);
        } else {
            blank_inline(line, target);
        }
    }
    if speaker == Speaker::Person && text.len() > LONG_PASTE_BYTES {
        let from = text.floor_char_boundary(TYPED_AROUND_PASTE_BYTES);
        let to = text.ceil_char_boundary(text.len() - TYPED_AROUND_PASTE_BYTES);
        let from = text[..from].rfind(['\n', ' ']).unwrap_or(from);
        let to = to
            + text[to..]
                .find('\n')
                .or_else(|| text[to..].find(' '))
                .unwrap_or(0);
        bytes[from..to].fill(BLANK);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn is_quoted_or_output(line: &str) -> bool {
    const OPENINGS: [&str; 21] = [
        ">",
        "$ ",
        "//",
        "/*",
        "@@",
        "+++",
        "at ",
        "File \"",
        "Traceback",
        "error:",
        "error[",
        "Error:",
        "warning:",
        "ERROR",
        "WARN",
        "INFO",
        "DEBUG",
        "FAIL",
        "npm ",
        "⎿",
        "⏺",
    ];
    let trimmed = line.trim();
    let is_list_item = trimmed.starts_with(['-', '*']) || trimmed.get(1..3) == Some(". ");
    let is_indented = line.starts_with("    ") || line.starts_with('\t');
    let first_word = trimmed.split(' ').next().unwrap_or_default();
    let digits = first_word.bytes().filter(u8::is_ascii_digit).count();
    // A time, a date, a `[tag]` or `file:line:`, as log and compiler lines start.
    let is_stamped = (digits >= 6 && first_word.len() >= 8)
        || (digits > 0 && first_word.ends_with(':') && first_word.contains('.'))
        || (first_word.starts_with('[') && first_word.ends_with(']'));
    (is_indented && !is_list_item)
        || is_stamped
        || OPENINGS.iter().any(|opening| trimmed.starts_with(opening))
        || trimmed.ends_with(['{', '}'])
        || trimmed.ends_with(");")
}

/// Blanks code spans, quotations, and words that are addresses, paths or identifiers.
fn blank_inline(line: &str, target: &mut [u8]) {
    let pairs = [("```", "```"), ("`", "`"), ("\"", "\""), ("“", "”")];
    for (open, close) in pairs.into_iter().filter(|(open, _)| line.contains(open)) {
        let mut from = 0;
        while let Some(start) = line[from..].find(open).map(|at| from + at)
            && let Some(length) = line[start + open.len()..].find(close)
        {
            from = start + open.len() + length + close.len();
            target[start..from].fill(BLANK);
        }
    }
    let mut end = 0;
    let is_sign = |byte: &u8| matches!(byte, b'.' | b'(' | b'/' | b'\\' | b'=' | b'@' | b'-');
    // Most words have none of these signs, and are passed over unread.
    while let Some(sign) = line.as_bytes()[end..]
        .iter()
        .position(is_sign)
        .map(|at| end + at)
    {
        let start = line[..sign].rfind(' ').map_or(0, |space| space + 1);
        end = line[sign..]
            .find(' ')
            .map_or(line.len(), |length| sign + length);
        let word = &line[start..end];
        let core = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_dotted = core.contains('.') && !core.contains("..");
        if is_dotted
            || core.contains('(')
            || word.contains(['/', '\\', '=', '@'])
            || word.starts_with("--")
        {
            let length = word.trim_end_matches(['.', ',', '!', '?']).len();
            target[start..start + length].fill(BLANK);
        }
    }
}
