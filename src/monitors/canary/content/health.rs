//! What a JSON answer says of its own health.
//!
//! Orders fail and features are switched off in a sound service too. So a value counts by its place:
//! as the whole answer's verdict, among its checks, or where the baseline said that all was well.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::marks::{Mark, Marks, Path};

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
/// Values, likewise. The first are said of little but health.
static WELL: LazyLock<Regex> = LazyLock::new(|| whole("ok|healthy|up|passing|connected"));
static FAIR: LazyLock<Regex> = LazyLock::new(|| {
    whole("pass(ed)?|success|green|good|operational|ready|running|alive|serving|working")
});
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
pub struct Health {
    well: Vec<Mark>,
    ill: Vec<Mark>,
    /// Those of `ill` that cannot be ordinary data.
    failing_checks: Vec<Mark>,
    /// Its verdict on itself.
    pub is_down: bool,
}

#[derive(Clone, Copy, Default)]
struct Place {
    path: Path,
    depth: usize,
    is_in_list: bool,
    is_among_checks: bool,
}

impl Health {
    pub fn of(json: &Value) -> Self {
        let mut health = Self::default();
        health.read(json, "", "", Place::default());
        health
    }

    /// The parser limits the depth.
    fn read(&mut self, value: &Value, parent: &str, key: &str, place: Place) {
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
        let inner = Place {
            depth: place.depth + 1,
            is_among_checks: place.is_among_checks || CHECKS.is_match(key) || PARTS.is_match(key),
            ..place
        };
        match value {
            Value::Object(members) => {
                for (name, member) in members {
                    let (path, name) = (place.path.then(name), plain(name));
                    let is_unrelated = UNRELATED.is_match(&name) && !inner.is_among_checks;
                    if !is_unrelated && !name.starts_with("last_") {
                        self.read(member, key, &name, Place { path, ..inner });
                    }
                }
            }
            Value::Array(items) => {
                for item in items {
                    let names = ["name", "service", "component", "check", "id"];
                    let name = names.iter().find_map(|name| item[name].as_str());
                    // With no name, a failed record cannot be told from a check that turned.
                    if name.is_some() || inner.is_among_checks {
                        let path = place.path.then(name.unwrap_or_default());
                        self.read(
                            item,
                            key,
                            "",
                            Place {
                                path,
                                is_in_list: true,
                                ..inner
                            },
                        );
                    }
                }
            }
            _ => self.read_value(value, parent, key, place),
        }
    }

    fn read_value(&mut self, value: &Value, parent: &str, key: &str, place: Place) {
        let is_verdict = VERDICT.is_match(key);
        let is_health = is_verdict || PART.is_match(key);
        let mut is_check = place.is_among_checks && is_health;
        let word = if let Value::String(text) = value {
            is_check |= CHECKS.is_match(parent) || PARTS.is_match(parent);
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
            true => is_health && WELL.is_match(&word),
            false => WELL.is_match(&word) || (is_health && FAIR.is_match(&word)),
        };
        if is_down || POORLY.is_match(&word) {
            self.add_ill(place, is_check || is_own_verdict);
        } else if is_well {
            self.well.push(place.path.mark());
        }
    }

    fn add_ill(&mut self, place: Place, is_check: bool) {
        self.ill.push(place.path.mark());
        self.failing_checks
            .extend(is_check.then(|| place.path.mark()));
    }
}

/// `None` for what is no flag, or is a record's own.
fn flag(value: &Value, key: &str, place: Place) -> Option<bool> {
    // A switch has a state, and a question has a result.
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
    pub fn of(samples: &[&Health]) -> Self {
        let most = |pick: fn(&Health) -> &Vec<Mark>| {
            let sets = samples
                .iter()
                .map(|sample| pick(sample).iter().copied().collect());
            Marks::shared(Vec::<Marks>::from_iter(sets).iter(), samples.len() / 2 + 1)
        };
        Self {
            well: most(|health| &health.well),
            ill: most(|health| &health.ill),
        }
    }

    pub fn is_worse(&self, now: &Health) -> bool {
        let turned = now.ill.iter().filter(|&&place| self.well.has(place));
        (turned.chain(&now.failing_checks)).any(|&place| !self.ill.has(place))
    }
}
