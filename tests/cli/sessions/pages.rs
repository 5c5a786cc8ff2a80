//! The report as people see and share it.

use serde_json::json;

use super::log::text;
use super::verdicts::session;
use super::{json, twenty_days};
use crate::support::Sandbox;

const MARKUP: &str = "<script>x</script> | @team [a](b) \u{1b}[31m";
const SECRETS: &str = "ada@example.com sk-ant-zqzqzqzqzqzqzqzq https://u:hunter2@h.test /Users/adaking/x /home/adaking C:\\Users\\adaking\\x";

/// A regression whose names and prompts are hostile.
fn hostile() -> Sandbox {
    twenty_days(|log, day| {
        let project = if day % 4 == 0 {
            "/Users/adaking".into()
        } else {
            format!("/home/adaking/secretproject{}", MARKUP.replace('/', ""))
        };
        log.defaults = json!({"cwd": project, "version": format!("{}{MARKUP}", day / 11)});
        session(log, day, day > 10);
        log.user(format!("wtf {MARKUP} {SECRETS}"))
            .call(&format!("mcp__secretproject{MARKUP}"), "");
        log.reply(text("Done"))
            .with(json!({"message": {"model": format!("secretproject ada@example.com {MARKUP}")}}));
    })
}

#[test]
fn text_from_logs_stays_text_and_secrets_stay_out_of_every_output() {
    let sandbox = hostile();
    let mut outputs = Vec::new();
    for command in [
        "report logs --window all --render-md r.md --render-html r.html",
        "report logs --window all --json",
        "usage logs --by project",
        "usage logs --by model",
        "hits logs",
        "export logs --out tables --format csv",
    ] {
        let run = sandbox.run(command.split(' ')).exits(0);
        outputs.extend([run.stdout, run.stderr]);
    }
    let [markdown, html] = ["r.md", "r.html"].map(|name| sandbox.read(name));
    assert!(
        markdown.contains(r"wtf &lt;script&gt;x&lt;/script&gt; \| @")
            && html.contains("[email] [key]"),
        "{markdown}"
    );
    for raw in ["<script", "@team", "[a](b)"] {
        assert!(!markdown.contains(raw), "{raw}");
    }
    // The one script is the page's own.
    assert_eq!(html.matches("<script").count(), 1);
    outputs.extend([markdown, html, sandbox.read("tables/responses.csv")]);
    for output in outputs {
        for secret in ["ada@", "zqzq", "hunter2", "adaking", "\u{1b}"] {
            assert!(!output.contains(secret), "{secret} in {output}");
        }
    }
}

#[test]
fn anonymous_leaves_out_excerpts_and_project_names() {
    let sandbox = hostile();
    let report = json(
        &sandbox,
        "report logs --window all --anonymous --project secretproject --render-md r.md --render-html r.html",
    );
    for output in [
        report.to_string(),
        sandbox.read("r.md"),
        sandbox.read("r.html"),
    ] {
        assert!(
            output.contains("project 1")
                && !output.contains("secretproject")
                && !output.contains("[email] [key]"),
            "{output}"
        );
    }
}

#[test]
fn a_report_goes_to_the_file_that_was_asked_for_and_no_other() {
    let sandbox = twenty_days(|log, day| session(log, day, day > 10));
    let written = |flags: &str| {
        sandbox
            .run(format!("report logs --window all{flags}").split(' '))
            .exits(0);
        let files = std::fs::read_dir(sandbox.path(""))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let files: Vec<_> = files.filter(|path| path.is_file()).collect();
        let texts: Vec<_> = files
            .iter()
            .map(|path| std::fs::read_to_string(path).unwrap())
            .collect();
        files
            .iter()
            .for_each(|path| std::fs::remove_file(path).unwrap());
        files
            .iter()
            .map(|path| {
                path.file_name()
                    .unwrap()
                    .to_string_lossy()
                    .replace(char::is_numeric, "")
            })
            .zip(texts)
            .collect::<Vec<_>>()
    };
    assert_eq!(written(" --json"), []);
    let (plain, slotted, html) = (
        written(""),
        written(" --narrative-slots"),
        written(" --html"),
    );
    assert_eq!(
        (plain.len(), &*plain[0].0, html.len(), &*html[0].0),
        (1, "cc-canary---.md", 1, "cc-canary---.html")
    );
    let (slots, rest): (Vec<_>, Vec<_>) = slotted[0]
        .1
        .lines()
        .filter(|line| !line.is_empty())
        .partition(|line| line.starts_with("<!-- C: "));
    assert!(
        slots.contains(&"<!-- C: summary -->")
            && slots.contains(&"<!-- C: finding-read_edit_ratio -->")
    );
    assert_eq!(
        rest,
        plain[0]
            .1
            .lines()
            .filter(|line| !line.is_empty())
            .collect::<Vec<_>>()
    );
}

#[test]
fn markdown_fits_an_issue_however_long_the_names() {
    let sandbox = twenty_days(|log, day| {
        let name = format!("{day}{}", "<&>".repeat(300));
        log.defaults = json!({"cwd": name, "version": name, "effort": name});
        session(log, day, day > 10);
        log.user(format!("wtf {name}"))
            .call(&name, "")
            .reply(text(&format!("My mistake, oh wait, the simplest {name}")));
    });
    sandbox
        .run("report logs --window all --render-md r.md".split(' '))
        .exits(0);
    let markdown = sandbox.read("r.md");
    assert!(markdown.chars().count() <= 65_536 && markdown.contains("<summary>Method</summary>"));
}

#[test]
fn the_demo_is_labelled_and_replaces_only_its_own_history() {
    let sandbox = Sandbox::new();
    let run = sandbox.run(["demo"]).exits(0);
    assert!(
        run.stdout
            .starts_with("CONFIRMED REGRESSION, on simulated data"),
        "{}",
        run.stdout
    );
    assert!(
        sandbox
            .read("coalmine-demo/report.html")
            .contains("on simulated data")
    );
    sandbox.write("real/projects/p/a.jsonl", "");
    sandbox
        .run(["demo", "--out", "real"])
        .fails_with(&["not simulated"]);
}

#[test]
fn the_library_gives_the_commands_report() {
    let sandbox = twenty_days(|log, day| session(log, day, day > 10));
    let report = coalmine::report([sandbox.path("logs")], &coalmine::Options::default()).unwrap();
    assert_eq!(report.verdict(), coalmine::Verdict::SuspectedRegression);
    assert_eq!(
        report
            .to_json()
            .unwrap()
            .parse::<serde_json::Value>()
            .unwrap(),
        json(&sandbox, "report logs --window all")
    );
}

fn regressed() -> Sandbox {
    twenty_days(|log, day| session(log, day, day > 10))
}

#[test]
fn the_markdown_gives_a_changes_days_its_versions_and_what_was_ruled_out() {
    let sandbox = regressed();
    let report = json(&sandbox, "report logs --window all --render-md r.md");
    let markdown = sandbox.read("r.md");
    let story = markdown.split("<details open>").nth(1).unwrap();
    let story = story.split("</details>").next().unwrap();
    let calendar = story.split("```").nth(1).unwrap();
    assert_eq!(calendar.matches('*').count(), 10, "{calendar}");
    for part in [
        "**Versions.** Before: claude-",
        "**Ruled out.** On the days compared there was no change in the model",
    ] {
        assert!(story.contains(part), "{part} in {story}");
    }
    assert!(!markdown.contains("Request ids") && report["changes"][0]["request_ids"].is_null());
    for jargon in ["Read:Edit", "warm cache", "ealth score", "signature char"] {
        assert!(!markdown.contains(jargon), "{jargon}");
    }
}

#[test]
fn request_ids_are_those_of_the_logs_on_each_side_and_go_with_them() {
    let sandbox = regressed();
    let command = "report logs --window all --request-ids --archive kept --render-md r.md";
    let change = json(&sandbox, command)["changes"][0].clone();
    let files = walkdir::WalkDir::new(sandbox.path("logs"))
        .into_iter()
        .flatten();
    let logs = String::from_iter(files.flat_map(|of| std::fs::read_to_string(of.path())));
    for (side, is_after) in [("before", false), ("after", true)] {
        let ids = change["request_ids"][side].as_array().unwrap();
        assert_eq!(ids.len(), 3, "{change}");
        for one in ids {
            let (id, day) = (one["id"].as_str().unwrap(), one["day"].as_str().unwrap());
            assert_eq!(day >= change["since"].as_str().unwrap(), is_after);
            let is_its = |line: &str| line.contains(&format!("\"{id}\"")) && line.contains(day);
            assert!(
                logs.lines().any(is_its) && sandbox.read("r.md").contains(id),
                "{id}"
            );
        }
    }
    std::fs::remove_dir_all(sandbox.path("logs")).unwrap();
    json(&sandbox, &command.replace("logs ", ""));
    assert!(
        sandbox
            .read("r.md")
            .contains("Before: none is in the logs that still exist.")
    );
}
