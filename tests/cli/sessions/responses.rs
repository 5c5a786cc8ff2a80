//! What counts as one response, and what it costs.

use serde_json::{Value, json};

use super::log::{Log, text, thinking, tool_use};
use super::{json, query, sandbox_with, totals};

#[track_caller]
fn assert_counts(logs: &[&Log], responses: u64, output_tokens: u64) {
    let totals = totals(logs);
    assert_eq!(
        [&totals["responses"], &totals["output_tokens"]],
        [responses, output_tokens]
    );
}

#[test]
fn the_lines_of_a_response_are_one_response() {
    let mut log = Log::new("s");
    log.part("m", thinking("hm", 40))
        .part("m", text("Reading."));
    for id in ["a", "b", "c"] {
        log.part("m", tool_use(id, "Read", json!({"file_path": 7})))
            .result(id, None);
    }
    log.lines.extend(log.lines.clone());
    let sandbox = sandbox_with(&[&log]);
    assert_eq!(
        query(
            &sandbox,
            "select thinking_blocks, input_tokens from responses"
        ),
        json!([{"thinking_blocks": 1, "input_tokens": 100}])
    );
    assert_eq!(
        query(&sandbox, "select sum(reads) as n from tool_calls"),
        json!([{"n": 3}])
    );
}

#[test]
fn output_is_the_largest_count_on_any_line() {
    let mut log = Log::new("s");
    for (id, output) in [("a", 9), ("a", 9), ("a", 159), ("b", 300), ("b", 2)] {
        log.part(id, text(""))
            .usage(json!({"output_tokens": output}));
    }
    assert_counts(&[&log], 2, 459);
}

#[test]
fn a_token_count_that_is_no_number_is_reported_and_the_rest_of_its_line_is_read() {
    let mut log = Log::new("s");
    for output in [json!("7"), json!(null), json!("n/a"), json!(-1), json!([])] {
        log.reply(text("")).usage(json!({"output_tokens": output}));
    }
    let run = sandbox_with(&[&log]).run(["usage", "logs", "--json"]);
    assert!(run.stderr.contains("token count"), "{}", run.stderr);
    let usage = run.exits(0).json();
    let counts = ["responses", "input_tokens", "output_tokens"].map(|key| &usage["totals"][key]);
    assert_eq!(counts, [5, 500, 7]);
    assert_eq!(usage["skipped_lines"], 3);
}

#[test]
fn a_resumed_copy_counts_once_at_its_earliest_time() {
    let mut first = Log::new("first");
    first.user("hello").call("Read", "a.rs");
    let mut copy = first.resumed_as("a-copy");
    copy.lines
        .iter_mut()
        .for_each(|line| line["timestamp"] = "2026-03-09T10:00:00Z".into());
    copy.lines[1]["uuid"] = "new".into();
    copy.lines[1]["requestId"] = Value::Null;
    let rows = json(&sandbox_with(&[&copy, &first]), "usage logs")["rows"].take();
    assert_eq!(rows.as_array().unwrap().len(), 1);
    assert_eq!(rows[0]["key"], "2026-03-01");
    assert_eq!(
        [
            &rows[0]["prompts"],
            &rows[0]["responses"],
            &rows[0]["tool_calls"]
        ],
        [1, 1, 1]
    );
}

#[test]
fn without_request_ids_only_different_input_usage_tells_responses_apart() {
    let mut log = Log::new("s");
    log.defaults = json!({"requestId": null});
    log.part("m", text("a"))
        .usage(json!({"input_tokens": 0}))
        .part("m", text("b"));
    assert_counts(&[&log, &log.resumed_as("t")], 1, 100);
    log.part("m", text("c")).usage(json!({"input_tokens": 250}));
    assert_counts(&[&log, &log.resumed_as("t")], 2, 200);
}

#[test]
fn one_id_under_two_requests_is_two_responses_unless_a_sidechain_replays_it() {
    let mut log = Log::new("s");
    log.part("m", text(""))
        .with(json!({"isSidechain": true, "requestId": "replay"}))
        .usage(json!({"output_tokens": 999}));
    log.part("m", text(""));
    assert_counts(&[&log], 1, 100);
    log.part("m", text("")).with(json!({"requestId": "retry"}));
    assert_counts(&[&log], 2, 200);
}

#[test]
fn a_message_nested_in_progress_is_a_subagents_with_or_without_its_file() {
    let mut own = Log::new("s");
    own.defaults = json!({"isSidechain": true});
    own.call("Read", "a.rs");
    let mut main = Log::new("s");
    main.line(
        json!({"type": "progress", "data": {"type": "agent_progress", "message": own.lines[0]}}),
    );
    for logs in [&[&main][..], &[&main, &own]] {
        let rows = query(
            &sandbox_with(logs),
            "select is_subagent, output_tokens from responses",
        );
        assert_eq!(rows, json!([{"is_subagent": true, "output_tokens": 100}]));
    }
}

#[test]
fn repeated_usage_is_never_added_and_an_advisor_is_at_its_own_price() {
    let mut log = Log::new("s");
    let advisor = json!({"type": "advisor_message", "model": "claude-haiku-4-5", "input_tokens": 1000, "output_tokens": 10});
    let iterations =
        json!({"iterations": [{"type": "message", "model": null, "output_tokens": 100}, advisor]});
    log.part("m", text("a"))
        .usage(iterations.clone())
        .part("m", text("b"))
        .usage(iterations);
    log.result("t", None)
        .with(json!({"toolUseResult": {"usage": {"output_tokens": 5000}}}));
    assert_counts(&[&log], 1, 110);
    assert_eq!(totals(&[&log])["cost_usd"], 0.00405);
}

#[test]
fn a_synthetic_message_is_no_response_and_may_be_an_api_error() {
    let mut log = Log::new("s");
    let synthetic = json!({"message": {"model": "<synthetic>"}});
    log.reply(text("Hi"))
        .reply(text("My mistake"))
        .with(synthetic.clone());
    log.reply(text("API Error"))
        .with(synthetic)
        .with(json!({"isApiErrorMessage": true}));
    let sandbox = sandbox_with(&[&log]);
    assert_eq!(
        query(&sandbox, "select admitted_errors from responses"),
        json!([{"admitted_errors": 0}])
    );
    assert_eq!(
        query(&sandbox, "select kind from events"),
        json!([{"kind": "api_error"}])
    );
}

#[test]
fn each_response_has_its_own_model_effort_and_state() {
    let mut log = Log::new("s");
    log.reply(text(""))
        .with(json!({"message": {"stop_reason": null}}));
    log.reply(text(""))
        .with(json!({"effort": "high", "message": {"model": "claude-haiku-4-5-20251001"}}));
    assert_eq!(
        query(
            &sandbox_with(&[&log]),
            "select model, effort, is_output_final from responses"
        ),
        json!([
            {"model": "claude-opus-4-6", "effort": "unknown", "is_output_final": false},
            {"model": "claude-haiku-4-5", "effort": "high", "is_output_final": true},
        ])
    );
}

#[test]
fn cache_writes_and_fast_mode_are_priced() {
    let mut log = Log::new("s");
    let writes =
        json!({"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 1000});
    log.reply(text(""))
        .usage(writes.clone())
        .with(json!({"costUSD": 99}));
    log.reply(text(""))
        .usage(writes)
        .usage(json!({"cache_creation": {"ephemeral_1h_input_tokens": 600}}));
    log.reply(text("")).usage(json!({"speed": "fast"}));
    assert_eq!(
        query(&sandbox_with(&[&log]), "select cost_usd from responses"),
        json!([{"cost_usd": 0.00625}, {"cost_usd": 0.0085}, {"cost_usd": 0.018}])
    );
}

#[test]
fn an_unknown_model_is_counted_and_named_until_it_has_a_price() {
    let mut log = Log::new("s");
    log.reply(text(""))
        .with(json!({"message": {"model": "claude-opus-4-9"}}));
    log.reply(text(""))
        .with(json!({"message": {"model": "claude-2"}, "costUSD": 0.5}));
    let sandbox = sandbox_with(&[&log]);
    let run = sandbox.run(["usage", "logs", "--json"]).exits(0);
    assert!(
        run.stderr.contains("no price for claude-opus-4-9.")
            && run.stderr.contains("--prices FILE"),
        "{}",
        run.stderr
    );
    let found = run.json()["totals"].take();
    assert_eq!(
        (
            &found["input_tokens"],
            &found["cost_usd"],
            &found["cost_complete"]
        ),
        (&json!(200), &json!(0.5), &json!(false))
    );

    sandbox.write("prices.csv", "\u{feff}model,input,output,cache_write_5m,cache_write_1h,cache_read\r\nclaude-opus-4.9,1000,1000,0,0,0\r\n");
    let priced = json(&sandbox, "usage logs --prices prices.csv")["totals"].take();
    assert_eq!(
        (&priced["cost_usd"], &priced["cost_complete"]),
        (&json!(0.7), &json!(true))
    );
}

#[test]
fn a_finished_line_outranks_a_guess_at_the_input_in_any_copy() {
    for request_id in [json!(null), json!("request")] {
        let (mut log, id) = (Log::new("s"), "resp_0123456789abcdef01234567");
        log.defaults = json!({"requestId": request_id});
        log.part(id, tool_use("a", "Read", json!({})));
        log.with(json!({"message": {"stop_reason": null}}))
            .usage(json!({"input_tokens": 51_000, "output_tokens": 0}));
        let cut_short = log.resumed_as("copy");
        log.result("a", None).part(id, text("Done"));
        let logs = [&log, &cut_short];
        let found = totals(&logs[..if request_id.is_null() { 1 } else { 2 }]);
        let found = ["responses", "input_tokens", "cost_usd"].map(|key| found[key].clone());
        assert_eq!(found, [json!(1), json!(100), json!(0.003)]);
    }
}

#[test]
fn a_response_of_several_passes_leaves_one_passs_context_in_the_cache() {
    let pass = |read: u32| json!({"type": "message", "cache_read_input_tokens": read});
    let mut log = Log::new("s");
    log.user("Go")
        .reply(text(""))
        .cached(250_000, 0)
        .model("claude-sonnet-4-5");
    log.usage(json!({"input_tokens": 0, "output_tokens": 0, "iterations": [pass(120_000), pass(130_000)]}));
    log.user("Go on")
        .reply(text(""))
        .cached(0, 131_000)
        .model("claude-sonnet-4-5");
    let found = query(&sandbox_with(&[&log]), "select * from responses");
    // Neither pass is long enough to be repriced.
    assert_eq!(found[0]["cost_usd"], 0.075);
    assert_eq!(found[1]["missed_tokens"], 130_000);
}

#[test]
fn imported_lines_are_not_counted_and_an_unbilled_line_keeps_only_its_calls() {
    let mut log = Log::new("s");
    log.defaults = json!({"version": "claude-export-import"});
    log.user("Hello").reply(text("Hello"));
    log.defaults = json!({});
    log.user(super::log::LONG_PROMPT).part("msg_1", text("One"));
    log.part("msg_cut_msg_1", text("Two"));
    log.reply(tool_use("a", "Read", json!({})))
        .with(json!({"isUnmetered": true}));
    let sums = query(&sandbox_with(&[&log]), "select * from sums");
    let keys = [
        "prompts",
        "responses",
        "output_tokens",
        "tool_calls",
        "session_starts",
    ];
    assert_eq!(super::rows(&sums, &keys), json!([[1, 1, 100, 1, 0]]));
}
