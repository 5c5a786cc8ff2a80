use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::base::testing::seeded;

/// Keeps each record's `text`.
struct Texts;

impl Extract for Texts {
    type Item = String;

    fn dialect(&self) -> Dialect {
        Dialect {
            abridge: None,
            stands_alone: |object| object.get("sessionId").str().is_some(),
        }
    }

    fn extract(&mut self, record: Json, items: &mut Vec<String>) -> Result<(), Damage> {
        items.push(record.get("text").str().ok_or(Damage::BadField)?.to_owned());
        Ok(())
    }
}

fn read_bytes(bytes: &[u8], chunk_bytes: u64) -> (Vec<(String, Position)>, Tally) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut items = Vec::new();
    let keep = |item, at| items.push((item, at));
    let sized = (file.path(), bytes.len() as u64);
    let tally = read_in_chunks(sized, chunk_bytes, || Texts, &|_| {}, keep);
    (items, tally.unwrap())
}

/// The texts that were read, and the number of lines skipped.
fn texts(bytes: impl AsRef<[u8]>) -> (Vec<String>, u64) {
    let (items, tally) = read_bytes(bytes.as_ref(), CHUNK_BYTES);
    (
        items.into_iter().map(|(text, _)| text).collect(),
        tally.skipped.lines(),
    )
}

#[track_caller]
fn assert_reads(bytes: impl AsRef<[u8]>, expected: &[&str], skipped: u64) {
    let (found, found_skipped) = texts(bytes);
    assert_eq!(found, expected);
    assert_eq!(found_skipped, skipped);
}

#[test]
fn two_objects_on_a_line_and_no_final_newline() {
    assert_reads(
        "{\"text\":\"a\"}{\"text\":\"b\"}\n{\"text\":\"c\"}",
        &["a", "b", "c"],
        0,
    );
}

#[test]
fn bom_crlf_and_blank_lines_are_not_damage() {
    assert_reads(
        "\u{feff}{\"text\": \"a\"}\r\n\r\n  \n{\"text\":\"b\"}\r\n",
        &["a", "b"],
        0,
    );
}

#[test]
fn a_cut_off_line_is_counted_and_the_rest_is_read() {
    assert_reads(
        "{\"text\":\"a\"}\n{\"text\":\"b\n{\"text\":\"c\"}\n",
        &["a", "c"],
        1,
    );
}

#[test]
fn a_record_after_nul_bytes_or_a_fragment_is_read() {
    assert_reads("\0\0\0{\"text\":\"a\"}\n", &["a"], 1);
    assert_reads(
        "{\"text\":\"cut{\"text\":\"a \\\"}\"}{\"text\":\"b\"}\n",
        &["a \"}", "b"],
        1,
    );
}

#[test]
fn an_object_nested_in_a_fragment_is_not_a_record() {
    assert_reads("{\"data\":{\"text\":\"inner\"}\n", &[], 1);
}

#[test]
fn lone_surrogates_and_invalid_utf8_keep_their_line() {
    let (found, skipped) = texts(
        r#"{"text":"a\ud83d"}
{"text":"\udc00b\ud83d\u0041\\ud83d\ud83d\ude00"}"#,
    );
    assert!(
        found[0].starts_with('a') && found[1].ends_with("A\\ud83d😀"),
        "{found:?}"
    );
    assert_eq!(skipped, 0);
    assert_reads(b"{\"text\":\"a\xff\"}\n", &["a\u{fffd}"], 0);
}

#[test]
fn a_line_past_a_limit_is_refused_by_name_and_the_rest_is_read() {
    let cases = [
        (
            format!("\"{}\"", "x".repeat(lines::MAX_LINE_BYTES)),
            Damage::TooLong,
        ),
        (
            format!("{}{}", "[".repeat(600), "]".repeat(600)),
            Damage::TooDeep,
        ),
        (
            format!("[{}0]", "0,".repeat(2_000_000)),
            Damage::TooManyValues,
        ),
    ];
    for (value, damage) in cases {
        let log =
            format!("{{\"text\":\"a\"}}\n{{\"text\":\"b\",\"v\":{value}}}\n{{\"text\":\"c\"}}");
        let (items, tally) = read_bytes(log.as_bytes(), CHUNK_BYTES);
        assert_eq!(
            items.iter().map(|(_, at)| at.line).collect::<Vec<_>>(),
            [1, 3]
        );
        assert_eq!(tally.skipped.0[&damage].first_line, 2);
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        "[a-c\"\\\\{}:,\n é😀]{0,12}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            (inner.clone(), inner).prop_map(|(a, b)| json!({"text": a, "b": b})),
        ]
    })
}

fn any_record() -> impl Strategy<Value = Value> {
    (any_value(), "\\PC{0,20}", any_value()).prop_map(|(before, text, after)| {
        json!({"a": before, "text": text, "z": after, "sessionId": "s", "timestamp": "t"})
    })
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn any_chunk_size_agrees_with_a_plain_parse(
        records in prop::collection::vec(any_record(), 0..8),
        chunk_bytes in 1_u64..200,
    ) {
        let (mut log, mut expected) = (String::new(), Vec::new());
        for (index, record) in records.iter().enumerate() {
            let at = Position { line: index as u64 + 1, byte: log.len() as u64 };
            expected.push((record["text"].as_str().unwrap().to_owned(), at));
            log += &format!("{record}\n");
        }
        let (items, tally) = read_bytes(log.as_bytes(), chunk_bytes);
        prop_assert_eq!(items, expected);
        prop_assert_eq!(tally.skipped.lines(), 0);
    }

    #[test]
    fn a_record_survives_any_fragment_before_it(
        cut in any_record(), whole in any_record(), at in any::<prop::sample::Index>(),
    ) {
        let cut = cut.to_string().into_bytes();
        let line = [&cut[..1 + at.index(cut.len() - 1)], whole.to_string().as_bytes()].concat();
        prop_assert_eq!(texts(line), (vec![whole["text"].as_str().unwrap().to_owned()], 1));
    }
}
