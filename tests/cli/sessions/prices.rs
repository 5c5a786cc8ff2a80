//! Prices by date and region, and price files: CSV as people save it, and LiteLLM's list.

use serde_json::json;

use super::cases::case;
use super::log::{LONG_PROMPT, Log, text};
use super::{json, query, rows, sandbox_with};
use crate::support::Sandbox;

const COLUMNS: &str = "model;input;output;cache_write_5m;cache_write_1h;cache_read";

#[test]
fn a_price_file_reads_the_same_however_it_was_saved() {
    let sandbox = sandbox_with(&[Log::new("s")
        .reply(text(""))
        .with(json!({"message": {"model": "my-model"}}))]);
    let utf_16: Vec<u8> = format!("\u{feff}{COLUMNS}\r\nmy-model;3;15;1;1;1")
        .replace(';', "\t")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let mut files = vec![
        sandbox.write(
            "titled.csv",
            format!("Our prices, 2026\n\n{COLUMNS}\nmy-model;3,0;$15;3,75;6;0,3\n"),
        ),
        sandbox.write("utf-16.csv", utf_16),
        sandbox.write("spaced.csv", "Model, Input, Output, Cache write 5m, Cache write 1h, Cache read\rmy-model, 3, 15, 1, 1, 1"),
        sandbox.write("quoted.csv", format!("\"{}\"\nmy-model;3;15;1;1;1", COLUMNS.replace(';', "\";\""))),
        sandbox.write("table.md", format!("| {} |\n|my-model|3|15|1|1|1|", COLUMNS.replace(';', " | "))),
        sandbox.write("noted.csv", format!("{COLUMNS};our notes, if any;;\nmy-model;3;15;1;1;1;\"a\nb\"")),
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
            format!("{COLUMNS}\nm;1,500;1;1;1;1"),
            "decimals or thousands",
        ),
        (format!("{COLUMNS}\nm;1;;1;1;1"), "line 2: output"),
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
            // (100 × 1 + 1000 × 2 + 300,000 × 0.1) × 2 + 100 × 10 × 3, and a tenth more in a region.
            ["claude-opus-9", 0.07392],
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
    let costs = query(&sandbox_with(&[&log]), "select cost_usd from responses");
    assert_eq!(
        rows(&costs, &["cost_usd"]),
        json!([[0.0024], [0.0012], [0.00528]])
    );
}

fn at(log: &mut Log, time: &str, model: &str) {
    log.reply(text(""))
        .model(model)
        .with(json!({"timestamp": time}));
}

/// What each response cost, in order of time.
fn costs_with(sandbox: &Sandbox, flags: &[&str]) -> Vec<Option<f64>> {
    let sql = ["sql", "select cost_usd from responses", "logs", "--json"];
    let answer = sandbox.run([&sql, flags].concat()).exits(0).json();
    let all = answer["rows"].as_array().unwrap().iter();
    all.map(|row| row["cost_usd"].as_f64()).collect()
}

#[test]
fn a_response_has_the_price_of_its_own_day_in_utc() {
    // Each has 100 tokens in and 100 out, and reads so many from the cache.
    let responses = [
        ("2026-03-12T23:59:59Z", "claude-opus-4-6", 300_000, 0.30475),
        ("2026-03-13T00:00:00Z", "claude-opus-4-6", 300_000, 0.153),
        ("2026-07-29T23:59:58Z", "gpt-5.6-luna", 0, 0.0007),
        ("2026-07-29T23:59:59Z", "gpt-5.6-terra", 0, 0.00175),
        ("2026-07-30T00:00:00Z", "gpt-5.6-luna", 0, 0.00014),
        ("2026-07-30T00:00:01Z", "gpt-5.6-terra", 0, 0.0014),
        ("2026-08-20T23:59:59Z", "gpt-5.6-sol", 0, 0.0035),
        ("2026-08-21T00:00:00Z", "gpt-5.6-sol", 0, 0.0024),
        ("2026-10-06T23:59:59Z", "claude-sonnet-5-5", 100_000, 0.0212),
        ("2026-10-07T00:00:00Z", "claude-sonnet-5-5", 100_000, 0.0112),
        ("2026-11-30T23:59:59Z", "gpt-5.6", 0, 0.0024),
        ("2026-12-01T00:00:00Z", "gpt-5.6", 0, 0.0035),
    ];
    let mut log = Log::new("s");
    for (time, model, read, _) in responses {
        at(&mut log, time, model);
        log.cached(read, 0);
    }
    let (sandbox, expected) = (sandbox_with(&[&log]), responses.map(|row| Some(row.3)));
    for zone in ["UTC", "Asia/Tokyo", "America/Los_Angeles"] {
        assert_eq!(
            costs_with(&sandbox, &["--timezone", zone]),
            expected,
            "{zone}"
        );
    }
}

#[test]
fn a_copy_that_is_stamped_after_a_rise_keeps_its_first_price() {
    let mut log = Log::new("s");
    at(&mut log, "2026-11-30T12:00:00Z", "gpt-5.6-sol");
    let mut copy = log.resumed_as("later");
    copy.with(json!({"timestamp": "2026-12-02T12:00:00Z"}));
    assert_eq!(
        costs_with(&sandbox_with(&[&log, &copy]), &[]),
        [Some(0.0024)]
    );
}

#[test]
fn bedrocks_regions_cost_more_for_the_models_that_have_a_global_price() {
    let models = [
        ("global.anthropic.claude-opus-4-6-v1", 0.003),
        ("us.anthropic.claude-opus-4-6-v1", 0.0033),
        ("bedrock/EU.anthropic.claude-opus-4-6-v1", 0.0033),
        ("anthropic.claude-opus-4-7", 0.0033),
        ("us-gov.anthropic.claude-opus-4-8", 0.0036),
        ("us.anthropic.claude-sonnet-4-20250514-v1:0", 0.0018),
        ("claude-opus-4-6@20260205", 0.003),
        ("global.openai.gpt-5.5", 0.0035),
        ("openai.gpt-5.5", 0.00385),
        ("openai/gpt-5.5", 0.0035),
    ];
    let mut log = Log::new("s");
    for (model, _) in models {
        log.reply(text("")).model(model);
    }
    assert_eq!(
        costs_with(&sandbox_with(&[&log]), &[]),
        models.map(|row| Some(row.1))
    );
}

/// Before, during and after the months in which the model was cheaper.
fn three_prices_of_sol() -> Sandbox {
    let mut log = Log::new("s");
    for day in ["2026-08-01", "2026-09-14", "2026-12-05"] {
        log.on(day).reply(text("")).model("gpt-5.6-sol");
    }
    sandbox_with(&[&log])
}

#[test]
fn a_price_without_a_date_holds_on_all_days_unless_it_is_litellms_copy_of_a_known_one() {
    let sandbox = three_prices_of_sol();
    let listed = |input: f64, output: f64| {
        let rates = json!({"input_cost_per_token": input, "output_cost_per_token": output, "cache_read_input_token_cost": input / 10.0});
        json!({"gpt-5.6-sol": rates}).to_string()
    };
    for (contents, expected) in [
        (
            format!("{COLUMNS};checked\ngpt-5.6-sol;1;1;1;1;1;2026-12-01"),
            [0.0002; 3],
        ),
        (listed(1e-6, 1e-6), [0.0002; 3]),
        (listed(5e-6, 3e-5), [0.0035, 0.0024, 0.0035]),
        (listed(4e-6, 2e-5), [0.0035, 0.0024, 0.0035]),
    ] {
        sandbox.write("prices", &contents);
        assert_eq!(
            costs_with(&sandbox, &["--prices", "prices"]),
            expected.map(Some),
            "{contents}"
        );
    }
}

#[test]
fn a_dated_price_holds_from_its_day_however_that_is_spelled() {
    let sandbox = three_prices_of_sol();
    for (column, date) in [
        ("since", "2026-09-14"),
        ("Valid From", "20260914"),
        ("FROM", "2026/9/14"),
        ("since", "14.09.2026"),
        ("since", "9/14/2026"),
        ("since", "14-Sep-26"),
        ("since", "September 14, 2026"),
        ("since", "2026-09-14 00:00:00"),
        ("since", "2026-09-14T00:00:00Z"),
    ] {
        let later = "GPT-5.6-Sol;2;2;2;2;2;2026-12-05";
        sandbox.write(
            "prices.csv",
            format!("{COLUMNS};{column}\n{later}\ngpt-5.6-sol;1;1;1;1;1;{date}"),
        );
        let found = costs_with(&sandbox, &["--prices", "prices.csv"]);
        assert_eq!(found, [0.0035, 0.0002, 0.0004].map(Some), "{date}");
    }
    for (columns, rows, cause) in [
        (
            "since",
            "09/10/2026",
            "line 2: \"09/10/2026\" may be 2026-09-10 or 2026-10-09",
        ),
        ("since", "46279", "not a date"),
        ("since", "26-09-25", "may be 2025-09-26 or 2026-09-25"),
        (
            "since",
            "2000-01-01\n;2;2;2;2;2;2026-10-01",
            "line 3: it names no model",
        ),
        ("since", "2026-09-14 15:00", "no time"),
        (
            "since",
            "2026-09-14\nm;2;2;2;2;2;14 Sep 2026",
            "line 3: m has two prices",
        ),
        ("since;valid until", "2026-09-14;2026-10-01", "valid_until"),
        (
            "day",
            "2026-09-14\nm;2;2;2;2;2;2026-10-01",
            "a column since",
        ),
    ] {
        sandbox.write(
            "bad.csv",
            format!("{COLUMNS};{columns}\nm;1;1;1;1;1;{rows}"),
        );
        sandbox
            .run(["usage", "logs", "--prices", "bad.csv"])
            .fails_with(&[cause]);
    }
}

#[test]
fn stored_sums_follow_a_change_of_date_and_a_model_has_no_price_before_its_first() {
    let mut log = Log::new("s");
    for day in ["2026-03-01", "2026-03-02"] {
        log.on(day).reply(text("")).model("m");
    }
    let sandbox = sandbox_with(&[&log]);
    for (since, usd, is_complete) in [("2026-03-01", 0.0004, true), ("2026-03-02", 0.0002, false)] {
        sandbox.write("p.csv", format!("{COLUMNS};since\nm;1;1;1;1;1;{since}"));
        let totals = json(&sandbox, "usage logs --archive a --prices p.csv")["totals"].take();
        assert_eq!(
            json!([totals["cost_usd"], totals["cost_complete"]]),
            json!([usd, is_complete])
        );
    }
}

#[test]
fn a_cache_miss_has_the_price_of_its_time_its_region_and_its_length() {
    // What is written again, at the price of writing for an hour less that of reading.
    for (day, model, tokens, usd) in [
        ("2026-10-06", "claude-sonnet-5-5", 100_000, 0.38),
        ("2026-10-07", "claude-sonnet-5-5", 100_000, 0.39),
        (
            "2026-10-07",
            "eu.anthropic.claude-sonnet-5-5",
            100_000,
            0.429,
        ),
        ("2026-03-12", "claude-opus-4-6", 300_000, 5.7),
        ("2026-03-13", "claude-opus-4-6", 300_000, 2.85),
    ] {
        let mut log = Log::new("s");
        log.on(day);
        for _ in 0..2 {
            log.user(LONG_PROMPT)
                .reply(text("Done"))
                .model(model)
                .cached(0, tokens);
        }
        let sandbox = sandbox_with(&[&log]);
        for found in [
            &json(&sandbox, "cost logs")["cache_misses"][0]["usd"],
            &json(&sandbox, "limits logs")["weeks"][0]["cache_miss_usd"],
        ] {
            assert!(
                (found.as_f64().unwrap() - usd).abs() < 1e-9,
                "{day} {model}: {found}"
            );
        }
    }
}
