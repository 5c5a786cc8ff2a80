//! `--anonymous`: a marker in any name that a log can hold reaches no output.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::codex::rollout::Rollout;
use super::log::{LONG_PROMPT, Log, text, thinking, tool_use};
use super::setup::{attach, offer};
use super::{json, rows, sandbox_with};
use crate::support::Sandbox;

const MARKER: &str = "zqacme";
const SHAPES: [&str; 6] = ["N-M", "M-N", "M", "N.M", "N+M", "M/N-M"];

/// Puts the marker into a public name, in a shape that depends on the name.
struct Planter(Vec<&'static str>);

impl Planter {
    fn name(&self, public: &str) -> String {
        let shape = self.0[public.bytes().map(usize::from).sum::<usize>() % self.0.len()];
        shape.replace('M', MARKER).replace('N', public)
    }

    /// From the eleventh day it thinks less, misses the cache and loads more, on new versions.
    fn claude_session(&self, day: u32, number: u32) -> String {
        let (name, is_late) = (|public| self.name(public), day > 10);
        let mut log = Log::new(&format!("{day}-{number}-{}", name("session")));
        log.on(&format!("2026-03-{day:02}")).defaults = json!({
            "cwd": format!("/work/{}", name(["shop", "site"][number as usize])),
            "version": name(if is_late { "2.1.60" } else { "2.1.50" }),
            "effort": name(if day > 15 { "low" } else { "high" }),
            "gitBranch": name("main"), "entrypoint": name("cli"), "slug": name("slug"),
        });
        offer(&mut log, &name("mail"), if is_late { 300 } else { 1 });
        for attachment in [
            json!({"type": "skill_listing", "content": format!("- {}: x", name("lint"))}),
            json!({"type": "agent_listing_delta", "addedTypes": [name("Explore")]}),
            json!({"type": "mcp_instructions_delta", "addedNames": [name("docs")]}),
            json!({"type": "hook_success", "hookEvent": name("Stop"), "command": name("notify"), "durationMs": 9}),
            json!({"type": "hook_additional_context", "hookEvent": name("Start"), "content": ["x"]}),
            json!({"type": "nested_memory", "path": name("CLAUDE.md")}),
        ] {
            attach(&mut log, attachment);
        }
        let model = name(if day > 17 {
            "claude-opus-4-7"
        } else {
            "claude-opus-4-6"
        });
        for turn in 0..12 {
            log.user(format!("I already told you about {MARKER}. {LONG_PROMPT}"));
            let id = format!("{day}-{number}-{turn}");
            let rules = json!({"file_path": format!("/work/.claude/rules/{}.md", name("style"))});
            let block = match turn {
                0 => tool_use(&id, &name("Bash"), json!({})),
                1 => tool_use(
                    &id,
                    &format!("mcp__{}__{}", name("mail"), name("send")),
                    json!({}),
                ),
                2 => tool_use(&id, "Skill", json!({"skill": name("deploy")})),
                3 if day == 11 => tool_use(&id, "Edit", rules),
                _ if is_late && turn > 4 => text(&format!("Oh wait, {MARKER}.")),
                _ => thinking("", 900),
            };
            let [read, written] = if is_late { [0, 40_000] } else { [20_000, 0] };
            log.reply(block).model(&model).cached(read, written).with(json!({
                "attributionSkill": name("deploy"), "attributionAgent": name("Plan"), "isSidechain": turn == 11,
                "message": {"diagnostics": {"cache_miss_reason": {"type": name("tools_changed")}}},
            }));
        }
        let advisor = json!({"type": "advisor_message", "model": name("gpt-5"), "input_tokens": 9});
        log.reply(text(""))
            .usage(json!({"iterations": [advisor], "speed": name("fast")}));
        log.reply(text(&format!("You've hit your {MARKER} limit")))
            .with(json!({"isApiErrorMessage": true}));
        log.text()
    }

    fn codex_thread(&self, day: u32) -> String {
        let name = |public| self.name(public);
        let mut meta = json!({
            "id": format!("{}-{day}", name("thread")), "cwd": name("shop"), "model_provider": name("openai"),
            "cli_version": name(if day > 10 { "0.131.0" } else { "0.130.0" }), "originator": name("codex"),
        });
        if day.is_multiple_of(7) {
            meta["source"] = json!({"subagent": {"other": name("review")}});
        }
        let mut log = Rollout::new(day, day, meta);
        log.wait().line(
            "turn_context",
            json!({"model": name("gpt-5.4"), "effort": name("high")}),
        );
        log.event(json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": name("flex")}}));
        for _ in 0..20 {
            log.say(LONG_PROMPT)
                .call(&name("exec_command"), json!({}), "ok");
            log.respond(if day > 10 { 10 } else { 90 });
        }
        log.text()
    }

    fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        for day in 1..=20 {
            let folder = format!("logs/{MARKER}/{MARKER}-{day}");
            sandbox.write(format!("{folder}-0.jsonl"), self.claude_session(day, 0));
            sandbox.write(
                format!("{folder}-1.jsonl"),
                self.claude_session(day, 1) + "{\"cut",
            );
            sandbox.write(format!("{folder}-2.jsonl"), self.codex_thread(day));
        }
        sandbox.write(format!("empty/{MARKER}.jsonl"), "{}");
        for (index, day) in [1, 2].into_iter().enumerate() {
            let log = format!("logs/{MARKER}/{MARKER}-{day}-0.jsonl");
            let own = format!("{MARKER}{index}");
            let archive = format!("team/{own}");
            sandbox
                .run(["archive", &log, "--archive", &archive, "--member", &own])
                .exits(0);
        }
        sandbox.write(format!("team/{MARKER}0/damaged/00000009/part.json"), "");
        sandbox
    }
}

const COMMANDS: [&str; 20] = [
    "report logs --agent all --render-md out.md --render-html out.html --narrative-slots",
    "report logs --agent all --json",
    "report logs --split 2026-03-11 --include-agents --project zqacme --json",
    "report logs --model zqacme --json",
    "report logs --project nothing",
    "report empty",
    "report team --json",
    "cost logs --agent all",
    "cost logs --agent all --json",
    "setup logs",
    "setup logs --json",
    "limits logs --agent all",
    "limits logs --agent all --json",
    "compare 2026-03-11 logs",
    "compare 2026-03-11 logs --json",
    "compare one other logs",
    "sessions logs --agent all",
    "sessions logs --agent all --json",
    "sessions logs --id 11-0",
    "sessions team --json",
];

fn everything_said(sandbox: &Sandbox, command: &str) -> String {
    let run = sandbox.run(command.split(' ').chain(["--window", "all"]));
    let pages = ["out.md", "out.html"]
        .into_iter()
        .filter(|page| command.contains(page));
    run.stdout + &run.stderr + &String::from_iter(pages.map(|page| sandbox.read(page)))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_anonymous_output_has_the_marker(shapes in Just(SHAPES.to_vec()).prop_shuffle()) {
        let sandbox = Planter(shapes).sandbox();
        prop_assert!(everything_said(&sandbox, COMMANDS[0]).matches(MARKER).count() > 50);
        let leaks = Vec::from_iter(COMMANDS.into_iter().filter_map(|command| {
            let said = everything_said(&sandbox, &format!("{command} --anonymous"));
            let is_mistaken = ["nothing", "empty", "one other"].iter().any(|word| command.contains(word));
            assert_eq!(said.contains("error: "), is_mistaken, "{command}: {said}");
            let line = said.lines().find(|line| line.to_lowercase().contains(MARKER))?;
            Some(format!("{command}: {line}"))
        }));
        prop_assert!(leaks.is_empty(), "{}", leaks.join("\n"));
    }
}

#[test]
fn the_test_above_covers_each_command_that_has_the_flag() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(["--help"]).exits(0).stdout;
    let listed = help
        .split("Commands:")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let with_flag = listed
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|command| {
            sandbox
                .run([command, "--help"])
                .stdout
                .contains("--anonymous")
        });
    let with_flag = Vec::from_iter(with_flag);
    assert!(with_flag.len() > 1);
    for command in with_flag {
        assert!(
            COMMANDS.iter().any(|tested| tested.starts_with(command)),
            "{command}"
        );
    }
}

#[test]
fn a_public_model_keeps_its_name_and_a_price_file_makes_none_public() {
    let mut log = Log::new("s");
    log.reply(text("")).model("acme/claude-opus-4-6");
    log.reply(text("")).model("gpt-5-acmecorp-eastus");
    let sandbox = sandbox_with(&[&log]);
    sandbox.write(
        "own.csv",
        "model,input,output,cache_write_5m,cache_write_1h,cache_read\n\
         acme/claude-opus-4-6,9,9,9,9,9\ngpt-5-acmecorp-eastus,1,1,1,1,1",
    );
    let cost = json(&sandbox, "cost logs --anonymous --prices own.csv");
    assert_eq!(
        rows(&cost["by_model"], &["name"]),
        json!([["claude-opus-4-6"], ["custom model 1"]])
    );
}
