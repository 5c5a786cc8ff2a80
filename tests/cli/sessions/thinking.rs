//! Notes to the person that arrive as thinking blocks.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text};
use super::{json, query, rows, sandbox_with, twenty_days};

/// A block whose signature names `kind` so many bytes in.
fn signed(kind: &str, offset: usize, text: &str) -> Value {
    let field = [&[0x42, kind.len() as u8], kind.as_bytes()].concat();
    let signature = STANDARD.encode([vec![7; offset], field, vec![9; 400]].concat());
    json!({"type": "thinking", "thinking": text, "signature": signature})
}

#[test]
fn a_note_is_text_wherever_its_signature_says_so() {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT);
    for offset in [13, 95, 96, 97, 113] {
        log.reply(signed("narration", offset, ""));
        log.reply(signed("thinking", offset, ""));
    }
    log.reply(signed("narration", 95, "Oh wait, that is the wrong file."));
    let sums = query(&sandbox_with(&[&log]), "select * from sums");
    assert_eq!(
        rows(&sums, &["responses", "thinking_blocks", "reasoning_loops"]),
        json!([[11, 5, 1]])
    );
}

/// The signals that changed, where so many of ten responses think and so many have a note.
fn changed(of_day: impl Fn(u32) -> [u32; 2]) -> Value {
    let sandbox = twenty_days(|log, day| {
        let [thoughts, notes] = of_day(day);
        for turn in 0..30 {
            log.user(LONG_PROMPT).reply(match turn % 10 {
                place if place < thoughts => signed("thinking", 95, ""),
                place if place < thoughts + notes => signed("narration", 95, ""),
                _ => text(""),
            });
        }
    });
    rows(
        &json(&sandbox, "report logs --window all")["changes"],
        &["signal", "is_worse"],
    )
}

#[test]
fn notes_that_stop_are_no_regression_and_notes_that_grow_hide_none() {
    assert_eq!(changed(|day| [3, if day < 11 { 6 } else { 0 }]), json!([]));
    assert_eq!(
        changed(|day| if day < 11 { [8, 0] } else { [3, 5] }),
        json!([["thinking_share", true]])
    );
}
