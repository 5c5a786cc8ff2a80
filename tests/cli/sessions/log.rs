//! Builds small session logs.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use serde_json::{Value, json};

pub const LONG_PROMPT: &str = "Add a page that lists all the open orders for a customer";

#[derive(Clone)]
pub struct Log {
    pub lines: Vec<Value>,
    /// Laid over every new line.
    pub defaults: Value,
    session: String,
    clock: DateTime<Utc>,
}

/// Lays `patch` over `target`, key by key.
pub fn merge(target: &mut Value, patch: &Value) {
    match (target, patch) {
        (Value::Object(target), Value::Object(patch)) => {
            patch
                .iter()
                .for_each(|(key, value)| merge(target.entry(key).or_insert(Value::Null), value));
        }
        (target, patch) => *target = patch.clone(),
    }
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn thinking(text: &str, signature_chars: usize) -> Value {
    json!({"type": "thinking", "thinking": text, "signature": "s".repeat(signature_chars)})
}

pub fn tool_use(id: &str, name: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": id, "name": name, "input": input})
}

impl Log {
    pub fn new(session: &str) -> Self {
        let clock = "2026-03-01T10:00:00Z".parse().unwrap();
        Self {
            lines: Vec::new(),
            defaults: json!({}),
            session: session.into(),
            clock,
        }
    }

    pub fn on(&mut self, day: &str) -> &mut Self {
        self.clock = format!("{day}T10:00:00Z").parse().unwrap();
        self
    }

    pub fn wait(&mut self, seconds: i64) -> &mut Self {
        self.clock += TimeDelta::seconds(seconds);
        self
    }

    /// What the CLI answers to a command that it handles itself.
    pub fn answered(&mut self, text: &str) -> &mut Self {
        self.user(format!(
            "<local-command-stdout>{text}</local-command-stdout>"
        ))
    }

    /// Gives the last response a context: what it read from the cache, and what it wrote for an hour.
    pub fn cached(&mut self, read: u32, written: u32) -> &mut Self {
        let lifetimes = json!({"ephemeral_1h_input_tokens": written});
        self.usage(json!({"cache_read_input_tokens": read, "cache_creation_input_tokens": written, "cache_creation": lifetimes}))
    }

    pub fn model(&mut self, model: &str) -> &mut Self {
        self.with(json!({"message": {"model": model}}))
    }

    fn id(&self, kind: &str) -> String {
        format!("{kind}-{}-{}", self.session, self.lines.len())
    }

    pub fn line(&mut self, fields: Value) -> &mut Self {
        self.clock += TimeDelta::seconds(1);
        let mut line = json!({
            "parentUuid": null, "isSidechain": false, "cwd": "/work/shop", "sessionId": self.session,
            "version": "2.1.50", "uuid": self.id("line"),
            "timestamp": self.clock.to_rfc3339_opts(SecondsFormat::Millis, true),
        });
        merge(&mut line, &fields);
        merge(&mut line, &self.defaults);
        self.lines.push(line);
        self
    }

    /// Changes the last line.
    pub fn with(&mut self, patch: Value) -> &mut Self {
        merge(self.lines.last_mut().unwrap(), &patch);
        self
    }

    pub fn user(&mut self, content: impl Into<Value>) -> &mut Self {
        self.line(json!({"type": "user", "message": {"role": "user", "content": content.into()}}))
    }

    /// One line of response `id`. It costs 0.0030 USD: 100 in and 100 out, at 5 and 25 a million.
    pub fn part(&mut self, id: &str, block: Value) -> &mut Self {
        let usage = json!({"input_tokens": 100, "output_tokens": 100});
        let message = json!({"id": id, "model": "claude-opus-4-6", "content": [block], "stop_reason": "end_turn", "usage": usage});
        self.line(
            json!({"type": "assistant", "requestId": format!("request-{id}"), "message": message}),
        )
    }

    pub fn reply(&mut self, block: Value) -> &mut Self {
        self.part(&self.id("message"), block)
    }

    pub fn usage(&mut self, usage: Value) -> &mut Self {
        self.with(json!({"message": {"usage": usage}}))
    }

    pub fn result(&mut self, id: &str, error: Option<&str>) -> &mut Self {
        self.user(json!([{"type": "tool_result", "tool_use_id": id, "content": error.unwrap_or("ok"), "is_error": error.is_some()}]))
    }

    /// A response with one call, on a file or with a command, and its result.
    pub fn call_ending(&mut self, tool: &str, operand: &str, error: Option<&str>) -> &mut Self {
        let (id, field) = (
            self.id("call"),
            if tool == "Bash" {
                "command"
            } else {
                "file_path"
            },
        );
        self.reply(tool_use(&id, tool, json!({field: operand})))
            .result(&id, error)
    }

    pub fn call(&mut self, tool: &str, operand: &str) -> &mut Self {
        self.call_ending(tool, operand, None)
    }

    /// A later session that starts with a copy of this one.
    pub fn resumed_as(&self, session: &str) -> Self {
        let mut copy = Self {
            session: session.into(),
            ..self.clone()
        };
        copy.lines
            .iter_mut()
            .for_each(|line| line["sessionId"] = session.into());
        copy
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }
}
