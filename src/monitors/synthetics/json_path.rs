//! Finding a value in a JSON response, and saying whether it is the one expected.

use std::iter::zip;

use anyhow::{Result, anyhow, ensure};
use regex::regex;
use serde_json::Value;
use serde_json_path::JsonPath;

/// The parser's time doubles with each level of nested filters.
const MAX_DEPTH: i32 = 8;

pub struct JsonQuery {
    pub text: String,
    compiled: JsonPath,
}

impl JsonQuery {
    /// RFC 9535, or plain keys joined by dots: `ok`, `$.a-b`, `items.0.id`.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let mut depths = text.chars().scan(0, |depth, c| {
            *depth = 0.max(*depth + i32::from("[(".contains(c)) - i32::from("])".contains(c)));
            Some(*depth)
        });
        ensure!(
            depths.all(|depth| depth <= MAX_DEPTH),
            "the path nests more than {MAX_DEPTH} deep; simplify it"
        );
        let compiled = JsonPath::parse(text).or_else(|error| {
            let standard = from_dotted(text).and_then(|path| JsonPath::parse(&path).ok());
            standard.ok_or_else(|| {
                anyhow!("{text:?} is not a JSON path ({error}); write it like $.items[0].ok")
            })
        })?;
        Ok(Self {
            text: text.to_owned(),
            compiled,
        })
    }

    pub fn find<'a>(&self, document: &'a Value) -> Vec<&'a Value> {
        self.compiled.query(document).all()
    }
}

fn from_dotted(text: &str) -> Option<String> {
    let key_and_indexes = regex!(r"^([\w@:/-]+(?: [\w-]+)*)((?:\[-?[0-9]+\])*)$");
    let keys = text
        .strip_prefix("$.")
        .or(text.strip_prefix('.'))
        .unwrap_or(text);
    keys.split('.').try_fold("$".to_owned(), |path, step| {
        let (_, [key, indexes]) = key_and_indexes.captures(step)?.extract();
        Some(match key.parse::<u32>() {
            Ok(index) => format!("{path}['{key}',{index}]{indexes}"),
            Err(_) => format!("{path}['{key}']{indexes}"),
        })
    })
}

/// Everything but null, false, zero and what is empty.
pub fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(value) => *value,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

/// Types must match, except that 5 is 5.0.
pub fn is_same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => match (left.as_i128(), right.as_i128()) {
            // Large ids differ in digits that a float does not keep.
            (Some(left), Some(right)) => left == right,
            _ => left.as_f64() == right.as_f64(),
        },
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && zip(left, right).all(|(left, right)| is_same(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            let has = |key: &str, left| right.get(key).is_some_and(|right| is_same(left, right));
            left.len() == right.len() && left.iter().all(|(key, left)| has(key, left))
        }
        _ => left == right,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn standard_and_dotted_paths_find_the_same_value() {
        let document =
            json!({"ok": 1, "a-b": {"c": [1]}, "7": 1, "list": [{"id": 1, "up": true}, {"id": 2}]});
        let paths = "ok $.ok $.a-b.c[0] a-b.c.0 $['a-b'].c[-1] $.7 $.list[?@.up].id list.0.id";
        for text in paths.split(' ') {
            let found = JsonQuery::parse(text).unwrap().find(&document);
            assert_eq!(found, [&json!(1)], "{text}");
        }
        for text in ["", "$.", "$[", "a..b", "$.ok == true", &"$[?@".repeat(40)] {
            assert!(JsonQuery::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn comparison_is_typed() {
        let reordered = json!({"b": null, "a": [5.0]});
        assert!(is_same(&json!({"a": [5], "b": null}), &reordered));
        for (left, right) in [
            (json!(true), json!(1)),
            (json!(true), json!("true")),
            (json!(5), json!("5")),
            (json!({}), json!({"a": null})),
            (json!((1_u64 << 53) + 1), json!(1_u64 << 53)),
        ] {
            assert!(!is_same(&left, &right), "{left} {right}");
        }
    }

    #[test]
    fn what_is_empty_is_not_truthy() {
        let empty = json!([null, false, 0, 0.0, "", [], {}]);
        assert!(!empty.as_array().unwrap().iter().any(is_truthy));
        let filled = json!([true, -1, "false", [0]]);
        assert!(filled.as_array().unwrap().iter().all(is_truthy));
    }
}
