//! Price files: CSV as people save it, and LiteLLM's list.

use serde_json::json;

use super::cases::case;
use super::log::{Log, text};
use super::{json, rows, sandbox_with};

#[test]
fn a_price_file_reads_the_same_however_it_was_saved() {
    let sandbox = sandbox_with(&[Log::new("s")
        .reply(text(""))
        .with(json!({"message": {"model": "my-model"}}))]);
    let columns = "model;input;output;cache_write_5m;cache_write_1h;cache_read";
    let utf_16: Vec<u8> = format!("\u{feff}{columns}\r\nmy-model;3;15;1;1;1")
        .replace(';', "\t")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let mut files = vec![
        sandbox.write(
            "titled.csv",
            format!("Our prices, 2026\n\n{columns}\nmy-model;3,0;$15;3,75;6;0,3\n"),
        ),
        sandbox.write("utf-16.csv", utf_16),
        sandbox.write("spaced.csv", "Model, Input, Output, Cache write 5m, Cache write 1h, Cache read\rmy-model, 3, 15, 1, 1, 1"),
        sandbox.write("quoted.csv", format!("\"{}\"\nmy-model;3;15;1;1;1", columns.replace(';', "\";\""))),
        sandbox.write("table.md", format!("| {} |\n|my-model|3|15|1|1|1|", columns.replace(';', " | "))),
        sandbox.write("noted.csv", format!("{columns};our notes, if any;;\nmy-model;3;15;1;1;1;\"a\nb\"")),
    ];
    files.extend(
        [
            "header-case",
            "semicolons",
            "separator-rows",
            "spaces-only-line",
        ]
        .map(|name| case(&format!("odd-files/prices-{name}.csv")).into()),
    );
    for file in files {
        let run = sandbox.run([
            "usage",
            "logs",
            "--json",
            "--prices",
            file.to_str().unwrap(),
        ]);
        assert_eq!(
            run.exits(0).json()["totals"]["cost_usd"],
            0.0018,
            "{file:?}"
        );
    }
    for (contents, cause) in [
        (
            format!("{columns}\nm;1,500;1;1;1;1"),
            "decimals or thousands",
        ),
        (format!("{columns}\nm;1;;1;1;1"), "line 2: output"),
        ("model,input\nm,1".into(), "no column output"),
    ] {
        sandbox.write("bad.csv", contents);
        sandbox
            .run(["usage", "logs", "--prices", "bad.csv"])
            .fails_with(&[cause]);
    }
}

#[test]
fn litellms_list_gives_the_makers_price_and_keeps_the_tiers_that_it_has_dropped() {
    let mut log = Log::new("s");
    log.reply(text("")).usage(json!({"speed": "fast"}));
    log.reply(text(""))
        .model("us.anthropic.claude-opus-9-20270101-v1:0")
        .cached(300_000, 1000);
    log.reply(text("")).model("claude-sonnet-4-6");
    log.reply(text("")).model("zai/glm-5");
    let sandbox = sandbox_with(&[&log]);
    let warning = sandbox.run(["usage", "logs"]).exits(0).stderr;
    assert!(
        warning.contains("claude-opus-9") && warning.contains("LiteLLM"),
        "{warning}"
    );

    let sold = |seller: &str, rate: f64| json!({"litellm_provider": seller, "input_cost_per_token": rate, "output_cost_per_token": rate});
    let list = json!({
        "sample_spec": {"input_cost_per_token": 0.0, "litellm_provider": "one of many"},
        "claude-opus-latest": {"alias_of": "claude-opus-9"},
        "rules": [1, 2],
        "us.anthropic.claude-opus-9": sold("bedrock", 1.0),
        "vertex_ai/claude-sonnet-4-6": sold("vertex_ai", 1.0),
        "claude-opus-4-6": sold("anthropic", 1e-5),
        "zai/glm-5": sold("zai", 1e-6),
        "claude-opus-9": {
            "litellm_provider": "anthropic", "input_cost_per_token": 1e-6, "output_cost_per_token": 1e-5,
            "cache_read_input_token_cost": 1e-7, "cache_creation_input_token_cost_above_1hr": 2e-6,
            "input_cost_per_token_above_200k_tokens": 2e-6, "output_cost_per_token_above_200k_tokens": 3e-5,
        },
    });
    sandbox.write("list.json", format!("\u{feff}\n{list:#}"));
    let priced = json(&sandbox, "usage logs --by model --prices list.json");
    let mut costs = rows(&priced["rows"], &["key", "cost_usd"]);
    costs
        .as_array_mut()
        .unwrap()
        .sort_by_key(ToString::to_string);
    assert_eq!(
        costs,
        json!([
            // 200 tokens at 10 a million, and six times that in fast mode.
            ["claude-opus-4-6", 0.012],
            // (100 × 1 + 1000 × 2 + 300,000 × 0.1) × 2 + 100 × 10 × 3
            ["claude-opus-9", 0.0672],
            ["claude-sonnet-4-6", 0.0018],
            ["zai/glm-5", 0.0002],
        ])
    );
    for (contents, cause) in [
        ("{\"a\": {".to_owned(), "line 1"),
        ("{\"a\": 1}".into(), "no prices"),
        (
            json!({"gpt-9": sold("openai", -1.0)}).to_string(),
            "gpt-9 has a negative",
        ),
    ] {
        sandbox.write("bad.json", contents);
        let run = sandbox.run(["usage", "logs", "--prices", "bad.json"]);
        run.fails_with(&["bad.json", "LiteLLM", cause]);
    }
}

#[test]
fn the_newest_models_have_a_price() {
    let mut log = Log::new("s");
    for model in [
        "claude-opus-5-6",
        "claude-sonnet-5-6",
        "us.openai.gpt-6.3-astra",
    ] {
        log.reply(text("")).model(model);
    }
    let costs = super::query(&sandbox_with(&[&log]), "select cost_usd from responses");
    assert_eq!(
        rows(&costs, &["cost_usd"]),
        json!([[0.0024], [0.0012], [0.0048]])
    );
}
