//! A forgiving view of parsed JSON: a value that is missing or of another type reads as nothing.

use std::ops::Range;

use chrono::{DateTime, Datelike, NaiveDateTime};
use simd_json::{Node, StaticNode};

/// Far above any context window, and low enough that sums cannot overflow.
const MAX_TOKENS: f64 = 1e12;
const YEARS: Range<i32> = 2000..2200;

/// A value and everything nested in it.
#[derive(Clone, Copy)]
pub struct Json<'a>(&'a [Node<'a>]);

impl<'a> Json<'a> {
    pub fn new(nodes: &'a [Node<'a>]) -> Self {
        Self(nodes)
    }

    pub fn is_object(self) -> bool {
        matches!(self.0.first(), Some(Node::Object { .. }))
    }

    pub fn is_present(self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_null(self) -> bool {
        matches!(self.0.first(), None | Some(Node::Static(StaticNode::Null)))
    }

    /// Nothing, if it is to be passed over.
    pub fn unless(self, is_passed_over: bool) -> Self {
        if is_passed_over { Self(&[]) } else { self }
    }

    /// Inlined, the key is compared without a call.
    #[inline(always)]
    pub fn get(self, key: &str) -> Self {
        let found = self.fields().find(|(name, _)| *name == key);
        found.map_or(Self(&[]), |(_, value)| value)
    }

    /// As `get` for each key, in one pass.
    #[inline(always)]
    pub fn get_all<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let mut values = [Self(&[]); N];
        for (name, value) in self.fields() {
            if let Some(index) = keys.iter().position(|key| *key == name)
                && !values[index].is_present()
            {
                values[index] = value;
            }
        }
        values
    }

    pub fn fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut rest = if self.is_object() { &self.0[1..] } else { &[] };
        std::iter::from_fn(move || {
            let [Node::String(name), after @ ..] = rest else {
                return None;
            };
            let (value, next) = split_value(after);
            rest = next;
            Some((*name, Self(value)))
        })
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let mut rest = match self.0 {
            [Node::Array { .. }, items @ ..] => items,
            _ => &[],
        };
        std::iter::from_fn(move || {
            let (item, next) = split_value(rest);
            rest = next;
            (!item.is_empty()).then_some(Self(item))
        })
    }

    pub fn str(self) -> Option<&'a str> {
        match self.0.first() {
            Some(Node::String(text)) => Some(text),
            _ => None,
        }
    }

    /// Empty unless it is a string.
    pub fn text(self) -> &'a str {
        self.str().unwrap_or_default()
    }

    pub fn is(self, text: &str) -> bool {
        self.str() == Some(text)
    }

    /// A string that is not empty.
    pub fn name(self) -> Option<&'a str> {
        self.str().filter(|text| !text.is_empty())
    }

    pub fn bool(self) -> Option<bool> {
        match self.0.first()? {
            Node::Static(StaticNode::Bool(flag)) => Some(*flag),
            Node::String(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn is_true(self) -> bool {
        self.bool() == Some(true)
    }

    /// A finite number, also when it was saved in quotes.
    pub fn number(self) -> Option<f64> {
        let number = match self.0.first()? {
            Node::Static(StaticNode::U64(number)) => *number as f64,
            Node::Static(StaticNode::I64(number)) => *number as f64,
            Node::Static(StaticNode::F64(number)) => *number,
            Node::String(text) => text.trim().parse().ok()?,
            _ => return None,
        };
        number.is_finite().then_some(number)
    }

    /// A count of tokens. `is_damaged` is set if something else stands in its place.
    pub fn tokens(self, is_damaged: &mut bool) -> Option<i64> {
        let count = self
            .number()
            .filter(|count| (0.0..=MAX_TOKENS).contains(count));
        *is_damaged |= count.is_none() && !self.is_null();
        count.map(|count| count as i64)
    }

    /// A number of milliseconds since 1970, in the years that `timestamp_ms` takes.
    pub fn epoch_ms(self) -> Option<i64> {
        let time = DateTime::from_timestamp_millis(self.number()? as i64)?;
        YEARS
            .contains(&time.year())
            .then(|| time.timestamp_millis())
    }

    /// Milliseconds since 1970. A time without an offset is UTC; a year no log can have is refused.
    pub fn timestamp_ms(self) -> Option<i64> {
        let text = self.str()?.trim();
        let time = DateTime::parse_from_rfc3339(text)
            .or_else(|_| DateTime::parse_from_str(text, "%Y-%m-%dT%H:%M:%S%.f%#z"))
            .map(|time| time.naive_utc())
            .or_else(|_| NaiveDateTime::parse_from_str(text, "%Y-%m-%dT%H:%M:%S%.f"))
            .or_else(|_| NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f"))
            .ok()?;
        YEARS
            .contains(&time.year())
            .then(|| time.and_utc().timestamp_millis())
    }
}

fn split_value<'a>(nodes: &'a [Node<'a>]) -> (&'a [Node<'a>], &'a [Node<'a>]) {
    let length = match nodes.first() {
        Some(Node::Object { count, .. } | Node::Array { count, .. }) => count + 1,
        _ => 1,
    };
    nodes.split_at(length.min(nodes.len()))
}
