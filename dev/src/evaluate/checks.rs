//! What it takes to plant a fault in real checks: which of them passed, and the lines of a failing test.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use coalmine::internals::base::columns::values;
use coalmine::internals::base::keys::{KeyMap, key};
use coalmine::internals::store::load::{self, Detail, Request};

pub(super) const FAILURE: &str = "Exit code 1\n1 failed";

#[derive(Default)]
pub(super) struct Passing {
    /// Whether each was a first check.
    calls: KeyMap<bool>,
    /// Failed first checks for each one that passed.
    odds: f64,
}

impl Passing {
    pub(super) fn read(logs: &Path) -> Result<Self> {
        let request = Request {
            detail: Detail::Rows,
            ..Request::of_paths(vec![logs.to_owned()])
        };
        let engine = load::load(&request, &())?.engine;
        let calls = engine.table("tool_calls")?;
        let keys: Vec<i64> = values(&calls, "tool_call_key")?;
        let results: Vec<Option<String>> = values(&calls, "check_result")?;
        let is_first: Vec<bool> = values(&calls, "is_first_check")?;
        let is_subagent: Vec<bool> = values(&calls, "is_subagent")?;
        let ending = |result| {
            let results = &results;
            (0..keys.len()).filter(move |&row| results[row].as_deref() == Some(result))
        };
        let [failed, passed] = ["failed", "passed"].map(|result| {
            ending(result)
                .filter(|&row| is_first[row] && !is_subagent[row])
                .count()
        });
        Ok(Self {
            calls: ending("passed")
                .map(|row| (keys[row], is_first[row]))
                .collect(),
            odds: failed as f64 / passed.max(1) as f64,
        })
    }

    fn find(&self, call_id: &Value) -> Option<bool> {
        self.calls.get(&key(call_id.as_str()?)).copied()
    }

    pub(super) fn has(&self, call_id: &Value) -> bool {
        self.find(call_id).is_some()
    }

    pub(super) fn chance_that_doubles(&self, call_id: &Value) -> f64 {
        self.find(call_id)
            .map_or(0.0, |is_first| f64::from(is_first) * self.odds)
    }
}

/// A test file is read, edited and run, as further calls of the response on `line`.
pub(super) fn failing_test_before(line: &Value) -> String {
    let file = json!({"file_path": "tests/test_next.py"});
    let run = json!({"command": "pytest tests/test_next.py"});
    let mut lines = String::new();
    for (tool, input) in [("Read", &file), ("Edit", &file), ("Bash", &run)] {
        let id = format!("{}-{tool}", line["message"]["content"][0]["id"]);
        let (mut call, mut result) = (line.clone(), line.clone());
        call["message"]["content"] =
            json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]);
        let (has_failed, output) = if tool == "Bash" {
            (true, FAILURE)
        } else {
            (false, "ok")
        };
        result["type"] = "user".into();
        result["message"] = json!({"content": [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": has_failed}]});
        lines += &format!("{call}\n{result}\n");
    }
    lines
}
