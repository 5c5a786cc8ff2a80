//! Exports and `sql`.

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::Int64Type;
use arrow::ipc::reader::FileReader;
use serde_json::json;

use super::log::{Log, text};
use super::verdicts::session;
use super::{json, sandbox_with, twenty_days};

#[test]
fn apache_arrow_reads_an_export_with_the_totals_of_usage() {
    let sandbox = twenty_days(|log, day| session(log, day, false));
    let totals = json(&sandbox, "usage logs --since 2026-03-05")["totals"].take();
    let listed = json(
        &sandbox,
        "export logs --since 2026-03-05 --out tables --format arrow",
    );
    let read = |table: &str| -> Vec<RecordBatch> {
        let file = std::fs::File::open(sandbox.path(format!("tables/{table}.arrow"))).unwrap();
        FileReader::try_new(file, None)
            .unwrap()
            .map(Result::unwrap)
            .collect()
    };
    for entry in listed["tables"].as_array().unwrap() {
        let table = entry["table"].as_str().unwrap();
        let rows: usize = read(table).iter().map(RecordBatch::num_rows).sum();
        assert_eq!(totals.get(table).unwrap_or(&entry["rows"]), rows, "{table}");
    }
    for table in ["responses", "sessions", "daily"] {
        let sum = |batch: &RecordBatch| {
            batch["output_tokens"]
                .as_primitive::<Int64Type>()
                .values()
                .iter()
                .sum::<i64>()
        };
        assert_eq!(
            totals["output_tokens"],
            read(table).iter().map(sum).sum::<i64>(),
            "{table}"
        );
    }
}

#[test]
fn the_table_of_sums_alone_gives_the_same_verdict() {
    let sandbox = twenty_days(|log, day| session(log, day, day > 10));
    json(&sandbox, "export logs --out tables");
    let direct = json(&sandbox, "report logs --since 2026-03-02");
    let summed = json(
        &sandbox,
        "report --aggregates tables --since 2026-03-02 --render-md r.md --render-html r.html",
    );
    for key in ["verdict", "inflection", "metrics", "findings"] {
        assert_eq!(summed[key], direct[key], "{key}");
    }
}

#[test]
fn sql_prints_a_table_or_csv_and_warns_where_polars_is_wrong() {
    let sandbox = sandbox_with(&[Log::new("s")
        .reply(text(""))
        .with(json!({"version": "=1+1"}))]);
    let query = "select day, timestamp, cli_version, cost_usd from responses";
    let csv = sandbox
        .run(["sql", query, "logs", "--format", "csv"])
        .exits(0)
        .stdout;
    assert_eq!(
        csv,
        "day,timestamp,cli_version,cost_usd\n2026-03-01,2026-03-01T10:00:01.000Z,'=1+1,0.003\n"
    );
    let table = sandbox.run(["sql", query, "logs"]).exits(0).stdout;
    assert!(table.lines().nth(1).unwrap().ends_with("0.003"), "{table}");
    assert_eq!(
        super::query(&sandbox, "select 0 - count(*) as n from responses"),
        json!([{"n": -1}])
    );
    let run = sandbox
        .run([
            "sql",
            "select avg(cost_usd) over (order by day) from daily",
            "logs",
        ])
        .exits(0);
    assert!(run.stderr.contains("whole partition"), "{}", run.stderr);
}

#[test]
fn the_tables_page_names_every_column() {
    let sandbox = sandbox_with(&[Log::new("s").reply(text(""))]);
    sandbox.write(
        "logs/cycles.jsonl",
        include_str!("../../frozen/cycles-v1.jsonl"),
    );
    let page = include_str!("../../../docs/tables.md");
    let listed = json(&sandbox, "export logs --out tables --format csv");
    assert_eq!(listed["tables"].as_array().unwrap().len(), 12);
    for entry in listed["tables"].as_array().unwrap() {
        let csv = sandbox.read(entry["path"].as_str().unwrap());
        for column in csv.lines().next().unwrap().split(',') {
            assert!(
                page.contains(&format!("`{column}`")),
                "{} {column}",
                entry["table"]
            );
        }
    }
}
