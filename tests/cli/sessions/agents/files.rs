//! Files as people save them, and files of no agent.

use std::fs;

use serde_json::Value;

use super::{OPENCODE_1, PI, copy, fixture, json, totals};
use crate::support::Sandbox;

fn exports() -> [String; 3] {
    let read = |name| fs::read_to_string(fixture(&format!("opencode/1.19.5/{name}.json"))).unwrap();
    ["main", "fork", "subagent"].map(read)
}

#[test]
fn an_export_is_read_however_it_was_saved() {
    let [main, fork, subagent] = exports();
    let sandbox = Sandbox::new();
    // PowerShell's `>` writes UTF-16.
    let wide = format!("\u{feff}{}", main.replace('\n', "\r\n"));
    sandbox.write(
        "saved/a.JSON",
        Vec::from_iter(wide.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    sandbox.write("saved/b.json", format!("Exporting session: ses_1\n{fork}"));
    sandbox.write("c.txt", subagent);
    assert_eq!(totals(&json(&sandbox, "usage saved c.txt")), OPENCODE_1);
    let compact = |text: String| serde_json::from_str::<Value>(&text).unwrap().to_string();
    sandbox.write("lines/all.jsonl", exports().map(compact).join("\n"));
    assert_eq!(totals(&json(&sandbox, "usage lines")), OPENCODE_1);
}

#[test]
fn an_export_that_was_cut_off_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/cut.json", &exports()[0][..9000]);
    sandbox
        .run(["usage", "logs"])
        .fails_with(&["cut.json: not read: it is cut off or not JSON"]);
}

#[test]
fn each_step_of_an_old_message_counts_and_so_does_its_reasoning() {
    let step = |input| json!({"type": "step-finish", "tokens": {"input": input, "output": 50, "reasoning": 20}});
    let message = |model, created| {
        json!({
            "info": {"role": "assistant", "modelID": model, "time": {"created": created}, "tokens": step(200)["tokens"]},
            "parts": [step(100), step(200)],
        })
    };
    let sandbox = Sandbox::new();
    for (model, output) in [("gpt-5", 100), ("gemini-2.5-pro", 140)] {
        let export = json!({"info": {"id": "ses_1", "version": "0.9.0"}, "messages": [message(model, 1_760_000_000_000_i64)]});
        sandbox.write("old.json", export.to_string());
        assert_eq!(
            totals(&json(&sandbox, "usage old.json")),
            [2, 0, 0, 300, output, 0, 0]
        );
    }
}

#[test]
fn a_log_whose_header_is_lost_is_still_its_agents() {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(fixture("pi")).unwrap().flatten() {
        let text = fs::read_to_string(file.path()).unwrap();
        sandbox.write(format!("logs/{}", file.file_name().display()), &text[20..]);
    }
    assert_eq!(totals(&json(&sandbox, "usage logs --agent pi")), PI);
}

#[test]
fn a_file_of_no_agent_is_named_once() {
    let sandbox = Sandbox::new();
    copy(&sandbox, "pi", "logs");
    sandbox.write("logs/orders.jsonl", r#"{"type": "user", "name": "zqzq"}"#);
    sandbox.write("logs/package.json", "{}");
    let run = || {
        sandbox
            .run(["usage", "logs", "--archive", "kept"])
            .exits(0)
            .stderr
    };
    let first = run();
    assert_eq!(first.matches("orders.jsonl").count(), 1, "{first}");
    assert!(!first.contains("package.json") && !run().contains("orders.jsonl"));
}
