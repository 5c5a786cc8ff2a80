//! The fast path. Two thirds of a log's bytes are tool output, once for the model and once for the
//! screen, and no count depends on it unless the call failed, or was a search or a check. This cuts it out of a line unparsed.
//!
//! The cut is a guess from both ends of the line, so it is used only if what was cut out holds no
//! message, and what is left is a whole record of a kind that needs nothing else.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::content;
use crate::logs::jsonl::{Json, is_escaped};
use crate::logs::records::listing;

/// A shorter line is parsed about as quickly as it is searched.
const SHORTEST_LINE: usize = 1200;
/// Progress data and a tool's output start after at most the envelope.
const HEAD: usize = 800;
const ENVELOPE: [&str; 6] = [
    "isSidechain",
    "uuid",
    "timestamp",
    "sessionId",
    "cwd",
    "version",
];

/// Inside a JSON string a quote is escaped, so these can only match a key or a whole string.
static NEEDLES: LazyLock<[Finder; 5]> = LazyLock::new(|| {
    [
        r#","toolUseResult":"#,
        r#""type":"progress","data":"#,
        r#""type":"tool_result","content":""#,
        r#""message""#,
        r#""parentUuid""#,
    ]
    .map(Finder::new)
});

/// The line with an empty string for the tool's output, and a 0 for what is kept for the screen.
pub fn cut(line: &[u8]) -> Option<[&[u8]; 4]> {
    (line.len() >= SHORTEST_LINE && line.starts_with(br#"{"parentUuid":"#)).then_some(())?;
    let [result, progress, output, message, parent] = &*NEEDLES;
    let after = |needle: &Finder, text: &[u8]| Some(needle.find(text)? + needle.needle().len());
    let (output, start) = match after(progress, &line[..HEAD]) {
        Some(start) => (0..0, start),
        None => {
            let output = after(output, &line[..HEAD])
                .and_then(|start| Some(start..start + end_of_string(&line[start..])?))
                .unwrap_or(0..0);
            let text = &line[output.clone()];
            // Each of the harness's notices opens with a bracket and a capital.
            if listing::is_listing(text) || matches!(text, [b'[', b'A'..=b'Z', ..]) {
                return None;
            }
            let start = output.end + after(result, &line[output.end..])?;
            (output, start)
        }
    };
    let end = start + end_of_last_container(line[start..].trim_ascii_end())?;
    let value = &line[start..end];
    let is_container = matches!(value, [b'{', .., b'}'] | [b'[', .., b']']);
    // Each record starts with its parent, so a second one means a second record.
    let is_alone = message.find(value).is_none() && parent.find(&line[start..]).is_none();
    let (head, middle) = (&line[..output.start], &line[output.end..start]);
    (is_container && is_alone).then_some([head, middle, b"0", &line[end..]])
}

/// The first quote that is not escaped.
fn end_of_string(text: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'"', text).find(|&at| !is_escaped(text, at))
}

/// Steps back over the closing brace and the plain fields before it, to a `}` or `]`.
fn end_of_last_container(text: &[u8]) -> Option<usize> {
    let mut in_string = false;
    for (at, byte) in text.strip_suffix(b"}")?.iter().enumerate().rev() {
        match byte {
            b'"' if at > 0 && text[at - 1] == b'\\' => return None,
            b'"' => in_string = !in_string,
            b'}' | b']' if !in_string => return Some(at + 1),
            b'{' | b'[' if !in_string => return None,
            _ => {}
        }
    }
    None
}

/// Whether an abridged line holds all that would be read from the whole one.
pub fn is_enough(line: Json) -> bool {
    let blocks = || line.get("message").get("content").items();
    let only_successes = || {
        let successes = content::result_blocks(line)
            .filter(|block| !block.get("is_error").is_true())
            .count();
        successes > 0 && successes == blocks().count()
    };
    let is_whole = line.get_all(ENVELOPE).into_iter().all(Json::is_present);
    match line.get("type").str() {
        Some("progress") => is_whole,
        Some("user") => is_whole && only_successes(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Map, Value, json};

    use super::*;
    use crate::logs::agents::claude::line::ClaudeReader;
    use crate::logs::jsonl::{Dialect, Extract, Parser};
    use crate::logs::records::rules::Rules;

    static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::load(&Default::default()).unwrap());

    /// Everything that is read from a line and later used, and whether it was found whole.
    fn read(line: &str, may_abridge: bool) -> (Vec<String>, bool) {
        let (mut reader, mut records) = (ClaudeReader::new(&RULES), Vec::new());
        let call = r#"{"type":"assistant","timestamp":"2026-03-01T10:00:00Z","message":{"content":[{"type":"tool_use","id":"t"}]}}"#;
        let dialect = Dialect {
            abridge: reader.dialect().abridge.filter(|_| may_abridge),
            ..reader.dialect()
        };
        let [_, outcome] = [call, line].map(|line| {
            Parser::default().line(line.as_bytes(), dialect, &mut |json, is_abridged| {
                let is_taken = !is_abridged || reader.is_enough(json);
                is_taken
                    .then(|| reader.extract(json, &mut records))
                    .is_some()
            })
        });
        let shown = |record| format!("{record:?}");
        (records.iter().map(shown).collect(), outcome.is_ok())
    }

    fn bulk() -> impl Strategy<Value = Value> {
        let inner = prop_oneof![
            Just(json!({"sessionId": "inner", "type": "user"})),
            Just(json!({"message": {"type": "assistant", "message": {"id": "m", "usage": {}}}})),
            "[a-z{}\\[\\]\",:\\\\]{0,9}".prop_map(Value::from),
        ];
        (inner, any::<bool>()).prop_map(|(inner, is_merged)| match inner {
            Value::Object(mut fields) if is_merged => {
                fields.insert("text".into(), "x".repeat(SHORTEST_LINE).into());
                fields.into()
            }
            inner => json!({"text": "x".repeat(SHORTEST_LINE), "inner": inner}),
        })
    }

    fn line() -> impl Strategy<Value = String> {
        let order = Just((1..11).collect::<Vec<usize>>()).prop_shuffle();
        (bulk(), any::<bool>(), any::<bool>(), "[a-z{}\"\\\\]{1,5}", order).prop_map(|(bulk, is_progress, is_error, cwd, order)| {
            let block = json!({"type": "tool_result", "content": format!("Cancelled{cwd}"), "tool_use_id": "t", "is_error": is_error});
            let result = json!({"content": [block]});
            let fields = [
                vec![("parentUuid", json!(null))],
                vec![("isSidechain", json!(true))],
                vec![("uuid", json!("u"))],
                vec![("timestamp", json!("2026-03-01T10:00:00Z"))],
                vec![("sessionId", json!("s"))],
                vec![("cwd", json!(cwd))],
                vec![("version", json!("2.1.0"))],
                vec![("mcpMeta", json!({"a": [1]}))],
                vec![("entrypoint", json!("sdk-cli"))],
                if is_progress { vec![] } else { vec![("type", json!("user")), ("message", result)] },
                if is_progress { vec![("type", json!("progress")), ("data", bulk)] } else { vec![("toolUseResult", bulk)] },
            ];
            let ordered = [0].into_iter().chain(order).flat_map(|index| fields[index].clone());
            Value::Object(Map::from_iter(ordered.map(|(key, value)| (key.to_owned(), value)))).to_string()
        })
    }

    #[test]
    fn both_real_key_orders_take_the_shortcut() {
        let bulk = format!(
            r#""toolUseResult":{{"text":"{}"}}"#,
            "x".repeat(SHORTEST_LINE)
        );
        let head = r#"{"parentUuid":null,"block":{"type":"tool_result","content":""#;
        for tail in ["}", r#","cwd":"}"}"#] {
            let line = format!(r#"{head}a \"quote\" \\"}},{bulk}{tail}"#);
            assert_eq!(
                cut(line.as_bytes()).map(|pieces| pieces.concat()),
                Some(format!(r#"{head}"}},"toolUseResult":0{tail}"#).into_bytes())
            );
        }
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(1500))]

        #[test]
        fn a_whole_line_reads_the_same_either_way(line in line()) {
            prop_assert_eq!(read(&line, true), read(&line, false));
        }

        #[test]
        fn a_record_after_a_fragment_reads_the_same_either_way(
            first in line(), second in line(), at in any::<prop::sample::Index>(),
        ) {
            let joined = format!("{}{second}", &first[..=at.index(first.len())]);
            prop_assert_eq!(read(&joined, true).0, read(&joined, false).0);
        }
    }
}
