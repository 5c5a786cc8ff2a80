use proptest::prelude::*;

use super::phrases::{List, Phrases, Speaker};
use super::prompt;
use super::redact::{EXCERPT_CHARS, excerpt, redact};

fn count(speaker: Speaker, list: List, text: &str) -> usize {
    let found = Phrases::load(None).unwrap().find(speaker, text);
    found.iter().filter(|found| found.list == list).count()
}

/// Each prompt's label, kind of task and text.
fn labelled() -> Vec<(&'static str, &'static str, String)> {
    let lines = include_str!("../../../tests/data/prompts.tsv")
        .lines()
        .skip(1);
    let row = |line: &'static str| {
        let cells: Vec<_> = line.splitn(3, '\t').collect();
        (cells[0], cells[1], cells[2].replace("\\n", "\n"))
    };
    lines.map(row).collect()
}

#[test]
fn frustration_is_never_found_in_a_calm_prompt_and_mostly_in_a_frustrated_one() {
    let phrases = Phrases::load(None).unwrap();
    let is_flagged = |text: &str| {
        phrases
            .find(Speaker::Person, text)
            .iter()
            .any(|found| found.list == List::Frustration)
    };
    let (frustrated, others): (Vec<_>, Vec<_>) = labelled()
        .into_iter()
        .partition(|row| row.0 == "frustrated");
    for (_, _, text) in others {
        assert!(!is_flagged(&text), "{text}");
    }
    // Sarcasm and shouting have no phrase to find.
    let found = frustrated.iter().filter(|row| is_flagged(&row.2)).count();
    assert_eq!((found, frustrated.len()), (20, 24));
}

#[test]
fn a_no_break_space_is_a_space() {
    let text = "So.\u{a0}Oh\u{a0}wait\u{a0}now";
    let found = Phrases::load(None).unwrap().find(Speaker::Model, text);
    let phrases: Vec<_> = found.into_iter().map(|found| &text[found.span]).collect();
    assert_eq!(phrases, ["Oh\u{a0}wait"]);

    let list = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &list,
        "[reasoning_loops]\nhold\u{a0}on\nnot\u{202f} so\u{200b}\n",
    )
    .unwrap();
    let own = Phrases::load(Some(list.path())).unwrap();
    assert_eq!(own.find(Speaker::Model, "Hold on, not so.").len(), 2);
}

#[test]
fn a_prompt_gives_its_language_and_kind_of_task() {
    for (label, task, text) in labelled() {
        let reading = prompt::read(&text);
        assert_eq!(
            reading.is_english == Some(false),
            label == "other",
            "{text}"
        );
        if task != "-" {
            assert_eq!(reading.task.map(prompt::Task::name), Some(task), "{text}");
        }
    }
    for follow_up in [
        "ok, continue",
        "yes please",
        "sounds good, go ahead with the rest",
    ] {
        assert_eq!(prompt::read(follow_up).task, None);
    }
}

#[test]
fn overlapping_phrases_count_once_and_only_as_whole_words() {
    let loops = |text| count(Speaker::Model, List::ReasoningLoops, text);
    assert_eq!(loops("Oh wait, actually, that is it."), 1);
    assert_eq!(loops("Oh wait. Let me try again."), 2);
    assert_eq!(
        loops("It is factually, a casino waiter. We wait, then poll."),
        0
    );
}

#[test]
fn the_middle_of_a_long_paste_is_not_the_persons() {
    let paste = "an ordinary line of a pasted thread\n".repeat(40);
    let frustration = |text: String| count(Speaker::Person, List::Frustration, &text);
    assert_eq!(frustration(format!("summarise:\n{paste}wtf\n{paste}")), 0);
    assert_eq!(frustration(format!("{paste}{paste}wtf is this")), 1);
}

#[test]
fn a_stop_phrase_counts_only_near_the_end() {
    let stops = |text: &str| count(Speaker::Model, List::PrematureStops, text);
    assert_eq!(stops("Half is done. Should I continue?"), 1);
    assert_eq!(
        stops(&format!(
            "Should I continue? Yes. {}",
            "More work. ".repeat(60)
        )),
        0
    );
}

/// Each planted text, and the part of it that must never show.
const SECRETS: [(&str, &str); 25] = [
    ("DB_PASS=hunter2", "hunt"),
    ("OPENAI_KEY=hunter2", "hunt"),
    ("**password**: hunter2", "hunt"),
    ("--api-key hunter2", "hunt"),
    ("curl -u admin:hunter2", "hunt"),
    ("mysql -h db -phunter2", "hunt"),
    ("Authorization: Token hunter2", "hunt"),
    ("arn:aws:bedrock:us-east-1:123456789012:profile", "1234"),
    (r"C:\Users\Ada King", "King"),
    ("-Users-ada-king-src", "king"),
    ("%2FUsers%2Fadaking ~adaking/src", "adak"),
    ("ada.king+x@example.co.uk", "ada.king"),
    ("jörg@müller.example", "jörg"),
    ("sk-ant-api03-zqzqzqzqzqzqzqzqzqzq", "zqzq"),
    ("ghp_zqzqzqzqzqzqzqzqzqzqzq", "zqzq"),
    ("AKIAZQZQZQZQZQZQZQZQ", "ZQZQ"),
    ("https://deploy:hunt/er2@db.internal/x", "hunt"),
    ("DB_PASSWORD='hunter two'", "two"),
    ("Bearer zqzqzqzqzqzqzqzqzqzq", "zqzq"),
    ("0a1b2c3d4e5f60718293a4b5", "0a1b"),
    ("wJalrXUtnFEMI7K7MDENGbPxRfiCY3x9", "wJal"),
    ("/Users/adaking/src", "adak"),
    ("/home/adaking", "adak"),
    (r"C:\Users\Ada King\src", "King"),
    ("/mnt/c/Users/adaking/-home-adaking-src", "adak"),
];

#[test]
fn no_cut_of_an_excerpt_exposes_a_secret() {
    for (secret, telltale) in SECRETS {
        for padding in (0..200).step_by(3) {
            let filler = "- ".repeat(padding / 2);
            let late = excerpt(&format!("wtf {filler}{secret} {}", "y ".repeat(90)), 0..3);
            let text = format!("{secret} {filler}wtf {}", "y ".repeat(90));
            let at = text.find("wtf").unwrap();
            for shown in [late, excerpt(&text, at..at + 3)] {
                assert!(
                    !shown.contains(telltale) && shown.contains("wtf"),
                    "{shown}"
                );
            }
        }
    }
}

#[test]
fn ordinary_names_are_not_redacted() {
    for name in [
        "claude-opus-4-5-20251101",
        "us.anthropic.claude-opus-4-5-20251101-v1:0",
        "mcp__github__create_pull_request",
        "claude-opus-4-5@20251101",
    ] {
        assert_eq!(redact(name), name);
    }
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(200))]

    #[test]
    fn an_excerpt_is_one_short_line_whatever_the_text(before in "[a-z`\"“”é😀/@:. \n]{0,300}", after in "\\PC{0,300}") {
        let shown = excerpt(&format!("{before}wtf{after}"), before.len()..before.len() + 3);
        prop_assert!(shown.chars().count() <= EXCERPT_CHARS && !shown.contains('\n'));
    }

    #[test]
    fn blanking_keeps_every_offset(text in "[a-z`\"“”é😀/>~. \n]{0,2400}") {
        prop_assert_eq!(super::prose::only(&text, Speaker::Person).len(), text.len());
    }
}
