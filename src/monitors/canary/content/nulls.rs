//! JSON that has kept its shape and lost its values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::marks::{KeyPath, Marks};

/// One null in a list, or two in an object, may be only what is not known yet.
const NULLS_IN_A_LIST: usize = 2;
const NULLS_IN_AN_OBJECT: usize = 3;
/// Deeper objects are usually single records, under their ids.
const DEEPEST_OBJECT: usize = 1;

/// One key, across all the items of a list.
#[derive(Clone, Copy, Debug, Default)]
struct JsonColumn {
    nulls: usize,
    scalars: usize,
    containers: usize,
}

/// A list, or an object outside any list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Container {
    path: KeyPath,
    is_list: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Columns(BTreeMap<Container, BTreeMap<KeyPath, JsonColumn>>);

impl Columns {
    pub fn of(json: &Value) -> Self {
        let mut columns = Self::default();
        columns.count(json, KeyPath::default(), Container::default(), 0);
        columns
    }

    /// The recursion is safe, because the JSON parser limits the depth.
    fn count(&mut self, value: &Value, path: KeyPath, mut group: Container, depth: usize) {
        let column = self.0.entry(group).or_default().entry(path).or_default();
        match value {
            Value::Null => column.nulls += 1,
            Value::Array(items) => {
                column.containers += 1;
                (group.path, group.is_list) = (path, true);
                for item in items {
                    self.count(item, path.then("[]"), group, depth + 1);
                }
            }
            Value::Object(members) => {
                column.containers += 1;
                if !group.is_list && depth <= DEEPEST_OBJECT {
                    group.path = path;
                }
                for (key, member) in members {
                    self.count(member, path.then(key), group, depth + 1);
                }
            }
            _ => column.scalars += 1,
        }
    }

    pub fn scalars(&self) -> usize {
        self.all().map(|(_, column)| column.scalars).sum()
    }

    fn all(&self) -> impl Iterator<Item = (&KeyPath, &JsonColumn)> {
        self.0.values().flatten()
    }

    fn marks(&self, is_chosen: fn(&JsonColumn) -> bool) -> Marks {
        let chosen = self.all().filter(|(_, column)| is_chosen(column));
        chosen.map(|(path, _)| path.mark()).collect()
    }
}

impl JsonColumn {
    fn is_null(&self) -> bool {
        self.scalars + self.containers == 0
    }
}

/// The columns that most samples of a baseline had filled, and those that most had null. Stored in baselines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UsualColumns {
    filled: Marks,
    null: Marks,
}

impl UsualColumns {
    pub fn of<'a>(samples: impl Iterator<Item = &'a Columns> + Clone) -> Self {
        let most = |test: fn(&JsonColumn) -> bool| {
            Marks::of_most(samples.clone().map(|sample| sample.marks(test)))
        };
        Self {
            filled: most(|column| column.nulls < column.scalars + column.containers),
            null: most(JsonColumn::is_null),
        }
    }

    /// Half of a list's columns have turned null, or all of an object's. One may only have been retired.
    pub fn is_nulled(&self, now: &Columns) -> bool {
        let was_filled =
            |path: &KeyPath| self.filled.has(path.mark()) && !self.null.has(path.mark());
        now.0.iter().any(|(group, columns)| {
            let usual = columns
                .iter()
                .filter_map(|(path, column)| was_filled(path).then_some(column));
            let lost = usual.clone().filter(|column| column.is_null());
            let nulls: usize = lost.clone().map(|column| column.nulls).sum();
            let kept = usual.filter(|column| column.scalars > 0).count();
            match group.is_list {
                true => nulls >= NULLS_IN_A_LIST && lost.count() >= kept,
                false => nulls >= NULLS_IN_AN_OBJECT && kept == 0,
            }
        })
    }
}
