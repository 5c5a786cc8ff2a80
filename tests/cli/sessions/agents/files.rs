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
    sandbox.write(
        "saved/b.json",
        format!("[plugin] {{ready}}\nExporting session: ses_1\n{fork}"),
    );
    sandbox.write("c.txt", subagent);
    assert_eq!(totals(&json(&sandbox, "usage saved c.txt")), OPENCODE_1);
    sandbox.write("list.json", format!("[{}]", exports().join(",")));
    assert_eq!(totals(&json(&sandbox, "usage list.json")), OPENCODE_1);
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
fn the_cache_counts_once_whatever_a_version_meant_by_input() {
    let tokens =
        |input, write| json!({"input": input, "output": 9, "cache": {"read": 900, "write": write}});
    let overstated = json!({"input": 100, "output": -11, "reasoning": 20, "total": 109});
    let sandbox = Sandbox::new();
    for (version, provider, model, tokens, input) in [
        ("1.0.61", "openai", "gpt-5", tokens(1000, 0), 100),
        ("0.0.0-dev", "openai", "gpt-5", tokens(1000, 0), 100),
        (
            "1.0.61",
            "anthropic",
            "claude-opus-4-1",
            tokens(1000, 0),
            1000,
        ),
        ("1.0.62", "openai", "gpt-5", tokens(1000, 0), 1000),
        ("1.3.5", "anthropic", "claude-opus-4-6", tokens(1000, 98), 2),
        (
            "1.3.6",
            "anthropic",
            "claude-opus-4-6",
            tokens(1000, 98),
            1000,
        ),
        ("1.14.39", "relay", "gpt-5", overstated, 100),
    ] {
        let info = json!({"role": "assistant", "modelID": model, "providerID": provider, "tokens": tokens, "time": {"created": 1_760_000_000_000_i64}});
        let export =
            json!({"info": {"id": "ses_1", "version": version}, "messages": [{"info": info}]});
        sandbox.write("old.json", export.to_string());
        let usage = json(&sandbox, "usage old.json");
        assert_eq!(
            (&totals(&usage)[3..5], &usage["skipped_lines"]),
            (&[input, 9][..], &json!(0)),
            "{version}"
        );
    }
    let usage = json!({"input": 1000, "output": 9, "cacheRead": 900, "totalTokens": 1009});
    let message = json!({"role": "assistant", "model": "gemini-2.5-pro", "usage": usage});
    sandbox.write(
        "pi.jsonl",
        json!({"type": "message", "timestamp": "2026-01-05T10:00:00Z", "message": message})
            .to_string(),
    );
    assert_eq!(totals(&json(&sandbox, "usage pi.jsonl"))[3], 100);
}

#[test]
fn a_check_that_did_not_end_well_is_no_pass_and_a_plugin_types_no_prompt() {
    let sandbox = Sandbox::new();
    let results = |log: &str| {
        let query = "select outcome, check_result from tool_calls";
        let run = sandbox.run(["sql", query, log, "--json"]).exits(0);
        crate::sessions::rows(&run.json()["rows"], &["outcome", "check_result"])[0].take()
    };
    let (command, failed) = (json!({"command": "npm test"}), json!(["failed", "failed"]));
    for (output, expected) in [
        (
            "<tool_output_masked>\nOutput: x\nExit Code: 1\n\nOutput too large. Full output\n</tool_output_masked>",
            &failed,
        ),
        (
            "Command was automatically cancelled because it exceeded the timeout",
            &failed,
        ),
        (
            "Command was cancelled by user before it could complete.",
            &json!(["cancelled", null]),
        ),
    ] {
        let result = json!([{"functionResponse": {"response": {"output": output}}}]);
        let call = json!({"name": "run_shell_command", "args": command, "status": "success", "result": result});
        let message = json!({"id": "1", "type": "gemini", "timestamp": "2026-01-05T10:00:00Z", "tokens": {"input": 9}, "toolCalls": [call]});
        sandbox.write("chat.jsonl", message.to_string());
        assert_eq!(&results("chat.jsonl"), expected, "{output}");
    }
    let time = json!({"created": 1_780_000_000_000_i64});
    let state = json!({"status": "completed", "input": command, "metadata": {"exit": null}, "output": "terminated command after exceeding timeout"});
    let messages = json!([
        {"info": {"role": "user", "time": time}, "parts": [{"type": "text", "text": "<system-reminder>Go on"}]},
        {"info": {"role": "assistant", "time": time, "tokens": {"input": 9}}, "parts": [{"type": "tool", "tool": "bash", "state": state}]},
    ]);
    sandbox.write("messages.json", messages.to_string());
    assert_eq!(results("messages.json"), failed);
    assert_eq!(
        totals(&json(&sandbox, "usage messages.json"))[..3],
        [1, 1, 0]
    );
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
