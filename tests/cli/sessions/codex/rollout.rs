//! Builds small Codex logs.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use crate::sessions::log::{LONG_PROMPT, merge};
use crate::support::Sandbox;

pub struct Rollout {
    pub id: String,
    lines: Vec<Value>,
    clock: DateTime<Utc>,
    total: u64,
}

/// A version 7 UUID, whose time is `order`.
pub fn id(order: u32) -> String {
    format!("{order:08x}-0000-7000-8000-000000000000")
}

impl Rollout {
    pub fn new(order: u32, day: u32, meta: Value) -> Self {
        let clock = format!("2026-03-{day:02}T10:00:00Z").parse().unwrap();
        let mut rollout = Self {
            id: id(order),
            lines: Vec::new(),
            clock,
            total: 0,
        };
        let mut payload = json!({"id": rollout.id, "cwd": "/work/shop", "cli_version": "0.130.0", "source": "cli"});
        merge(&mut payload, &meta);
        rollout.line("session_meta", payload).line(
            "turn_context",
            json!({"model": "gpt-5.4", "effort": "high"}),
        );
        rollout
    }

    /// A person's thread, with its first prompt.
    pub fn started(order: u32) -> Self {
        let mut rollout = Self::new(order, 1, json!({}));
        rollout.turn(&id(order)).say(LONG_PROMPT);
        rollout
    }

    pub fn line(&mut self, kind: &str, payload: Value) -> &mut Self {
        self.clock += TimeDelta::milliseconds(100);
        self.lines
            .push(json!({"timestamp": self.clock.to_rfc3339(), "type": kind, "payload": payload}));
        self
    }

    pub fn wait(&mut self) -> &mut Self {
        self.clock += TimeDelta::seconds(5);
        self
    }

    pub fn event(&mut self, payload: Value) -> &mut Self {
        self.line("event_msg", payload)
    }

    pub fn item(&mut self, payload: Value) -> &mut Self {
        self.line("response_item", payload)
    }

    pub fn turn(&mut self, turn_id: &str) -> &mut Self {
        self.event(json!({"type": "task_started", "turn_id": turn_id}))
    }

    pub fn say(&mut self, message: &str) -> &mut Self {
        self.item(json!({"type": "message", "role": "user", "content": [{"text": message}]}));
        self.event(json!({"type": "user_message", "message": message}))
    }

    pub fn count(&mut self, total: u64, last: Value) -> &mut Self {
        self.event(json!({"type": "token_count", "info": {"total_token_usage": {"input_tokens": total}, "last_token_usage": last}}))
    }

    /// Ends a response of 1,000 tokens in and 100 out, of which `thinking` are reasoning.
    pub fn respond(&mut self, thinking: u32) -> &mut Self {
        self.total += 1000;
        self.count(self.total, json!({"input_tokens": 1000, "output_tokens": 100, "reasoning_output_tokens": thinking}))
    }

    /// A response with one call, whose `input` is text for a custom tool, and its output unless that is null.
    pub fn call(
        &mut self,
        tool: &str,
        input: impl Into<Value>,
        output: impl Into<Value>,
    ) -> &mut Self {
        let (call_id, output) = (format!("{}-{}", self.id, self.lines.len()), output.into());
        let (kind, field, input) = match input.into() {
            Value::String(text) => ("custom_tool_call", "input", text),
            arguments => ("function_call", "arguments", arguments.to_string()),
        };
        self.item(json!({"type": kind, "name": tool, "call_id": call_id, field: input}));
        if !output.is_null() {
            self.item(
                json!({"type": format!("{kind}_output"), "call_id": call_id, "output": output}),
            );
        }
        self.respond(0)
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }

    pub fn name(&self) -> String {
        format!("rollout-2026-03-01T10-00-00-{}.jsonl", self.id)
    }
}

pub fn sandbox_with(rollouts: &[&Rollout]) -> Sandbox {
    let sandbox = Sandbox::new();
    for rollout in rollouts {
        sandbox.write(format!("logs/{}", rollout.name()), rollout.text());
    }
    sandbox
}
