//! What a JSON answer says of its own health.
//!
//! Orders fail and features are switched off in a sound service too. So a value counts by its place:
//! as the whole answer's verdict, among its checks, or where the baseline said that all was well.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::marks::{KeyPath, Marks};
use crate::base::text::is_in;

/// Keys, in lower case with `_` between their words.
static VERDICT: LazyLock<Regex> = LazyLock::new(|| {
    whole("(is_)?(ok|healthy|health|status|state|result|success|ready|alive|up|passing|passed)")
});
static PART: LazyLock<Regex> =
    LazyLock::new(|| whole("(.*_)?(ok|healthy|health|status|state|connected|reachable|alive)"));
static CHECKS: LazyLock<Regex> =
    LazyLock::new(|| whole("(.*_|health)?checks?|health|probes|indicators|dependencies"));
/// Their members are checks too, but a flag among them only says whether one is switched on.
static PARTS: LazyLock<Regex> = LazyLock::new(|| whole("components|services|(sub)?systems"));
static UNRELATED: LazyLock<Regex> = LazyLock::new(|| {
    whole("(.*_)?(features?|flags|settings|config|options|trend|direction|change|vote)")
});
/// Values, in the same form. These are said of little but health.
const WELL: &str = "ok healthy up passing connected";
/// These mean health only under a key that does.
const FAIR: &str = "pass passed success green good operational ready running alive serving working";
static DOWN: LazyLock<Regex> = LazyLock::new(|| {
    whole(
        "(error|fail(ed|ing|ure)?|unhealthy|critical|unreachable|disconnected|timeout)(_.*)?|down|ko|nok\
         |out_of_service|not_(ok|ready|serving|connected)|(.*_)?(connection_refused|econnrefused|timed_out)(_.*)?",
    )
});
static POORLY: LazyLock<Regex> =
    LazyLock::new(|| whole("degraded|unavailable|offline|red|dead|stopped|(.*_)?outage"));

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^(?:{pattern})$")).unwrap()
}

/// The places of one answer, by what they say.
#[derive(Clone, Debug, Default)]
pub struct JsonHealth {
    well: Marks,
    ill: Marks,
    /// Those of `ill` that cannot be ordinary data.
    failing_checks: Marks,
    /// Its verdict on itself.
    pub is_down: bool,
}

#[derive(Clone, Copy, Default)]
struct JsonPlace {
    path: KeyPath,
    depth: usize,
    is_in_list: bool,
    is_among_checks: bool,
}

impl JsonHealth {
    pub fn of(json: &Value) -> Self {
        let mut health = Self::default();
        health.read(json, "", "", JsonPlace::default());
        health
    }

    /// The recursion is safe, because the JSON parser limits the depth.
    fn read(&mut self, value: &Value, parent: &str, key: &str, place: JsonPlace) {
        let is_error = match (key, value) {
            ("error", Value::Bool(is_set)) => *is_set,
            ("error", Value::String(text)) => {
                !matches!(&*plain(text), "" | "none" | "ok" | "no" | "false")
            }
            ("error", Value::Object(members)) => !members.is_empty(),
            ("errors", Value::Array(items)) => !items.is_empty(),
            _ => false,
        };
        if is_error && (place.depth == 1 || place.is_among_checks) {
            return self.add_ill(place, true);
        }
        let mut inner = place;
        inner.depth += 1;
        inner.is_among_checks |= holds_checks(key);
        match value {
            Value::Object(members) => {
                for (name, member) in members {
                    let (path, name) = (place.path.then(name), plain(name));
                    let is_unrelated = UNRELATED.is_match(&name) && !inner.is_among_checks;
                    if !is_unrelated && !name.starts_with("last_") {
                        self.read(member, key, &name, JsonPlace { path, ..inner });
                    }
                }
            }
            Value::Array(items) => {
                inner.is_in_list = true;
                for item in items {
                    let names = ["name", "service", "component", "check", "id"];
                    let name = names.iter().find_map(|name| item[name].as_str());
                    // With no name, a failed record cannot be told from a check that began to fail.
                    if name.is_some() || inner.is_among_checks {
                        let path = place.path.then(name.unwrap_or_default());
                        self.read(item, key, "", JsonPlace { path, ..inner });
                    }
                }
            }
            _ => self.read_value(value, parent, key, place),
        }
    }

    fn read_value(&mut self, value: &Value, parent: &str, key: &str, place: JsonPlace) {
        let is_verdict = VERDICT.is_match(key);
        let is_health = is_verdict || PART.is_match(key);
        let mut is_check = place.is_among_checks && is_health;
        let word = if let Value::String(text) = value {
            is_check |= holds_checks(parent);
            plain(text)
        } else {
            match flag(value, key, place).filter(|_| is_health || CHECKS.is_match(parent)) {
                Some(true) => "ok".to_owned(),
                Some(false) => "not_ok".to_owned(),
                None => return,
            }
        };
        let is_down = DOWN.is_match(&word);
        let is_own_verdict = is_down && is_verdict && place.depth == 1;
        self.is_down |= is_own_verdict;
        let is_well = match place.is_in_list {
            true => is_health && is_in(WELL, &word),
            false => is_in(WELL, &word) || (is_health && is_in(FAIR, &word)),
        };
        if is_down || POORLY.is_match(&word) {
            self.add_ill(place, is_check || is_own_verdict);
        } else if is_well {
            self.well.insert(place.path.mark());
        }
    }

    fn add_ill(&mut self, place: JsonPlace, is_check: bool) {
        self.ill.insert(place.path.mark());
        if is_check {
            self.failing_checks.insert(place.path.mark());
        }
    }
}

fn holds_checks(key: &str) -> bool {
    CHECKS.is_match(key) || PARTS.is_match(key)
}

/// A true or false that speaks of health. `None` for any other value.
fn flag(value: &Value, key: &str, place: JsonPlace) -> Option<bool> {
    // `"state": false` is a switch that is off, and `"result": false` is the answer to a question.
    let is_data = key.ends_with("state")
        || key == "result"
        || (place.is_in_list && !place.is_among_checks && !matches!(key, "ok" | "healthy"));
    // Under any other key, 0 is a count or the code of success.
    let digit = value.as_u64().filter(|_| key == "ok");
    (value.as_bool().or(digit.map(|digit| digit > 0))).filter(|_| !is_data)
}

/// `isHealthy`, `OUT_OF_SERVICE` and `Error: refused` as lower-case words with `_` between them.
fn plain(text: &str) -> String {
    const LONGEST: usize = 80;
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in text.chars().take(LONGEST) {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("_")
}

/// What most samples of a baseline said. Stored in baselines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UsualHealth {
    well: Marks,
    ill: Marks,
}

impl UsualHealth {
    pub fn of<'a>(samples: impl Iterator<Item = &'a JsonHealth> + Clone) -> Self {
        Self {
            well: Marks::of_most(samples.clone().map(|health| health.well.clone())),
            ill: Marks::of_most(samples.map(|health| health.ill.clone())),
        }
    }

    pub fn is_worse(&self, now: &JsonHealth) -> bool {
        let turned = now.ill.iter().filter(|&place| self.well.has(place));
        turned
            .chain(now.failing_checks.iter())
            .any(|place| !self.ill.has(place))
    }
}
