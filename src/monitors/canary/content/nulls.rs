//! JSON that has kept its shape and lost its values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::marks::{Marks, Path};

/// One null in a list, or two in an object, may be only what is not known yet.
const NULLS_IN_A_LIST: usize = 2;
const NULLS_IN_AN_OBJECT: usize = 3;
/// Deeper objects are usually single records, under their ids.
const DEEPEST_OBJECT: usize = 1;

/// One key, across all the items of a list.
#[derive(Clone, Copy, Debug, Default)]
struct Column {
    nulls: usize,
    scalars: usize,
    containers: usize,
}

/// A list, or an object outside any list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    path: Path,
    is_list: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Columns(BTreeMap<Group, BTreeMap<Path, Column>>);

impl Columns {
    pub fn of(json: &Value) -> Self {
        let mut columns = Self::default();
        let mut pending = vec![(json, Path::default(), Group::default(), 0)];
        while let Some((value, path, group, depth)) = pending.pop() {
            let column = columns.0.entry(group).or_default().entry(path).or_default();
            match value {
                Value::Null => column.nulls += 1,
                Value::Array(items) => {
                    column.containers += 1;
                    let list = Group {
                        path,
                        is_list: true,
                    };
                    pending.extend(
                        items
                            .iter()
                            .map(|item| (item, path.then("[]"), list, depth + 1)),
                    );
                }
                Value::Object(members) => {
                    column.containers += 1;
                    let is_own = !group.is_list && depth <= DEEPEST_OBJECT;
                    let group = if is_own {
                        Group { path, ..group }
                    } else {
                        group
                    };
                    pending.extend(
                        members
                            .iter()
                            .map(|(key, member)| (member, path.then(key), group, depth + 1)),
                    );
                }
                _ => column.scalars += 1,
            }
        }
        columns
    }

    pub fn scalars(&self) -> usize {
        self.all().map(|(_, column)| column.scalars).sum()
    }

    fn all(&self) -> impl Iterator<Item = (&Path, &Column)> {
        self.0.values().flatten()
    }

    fn marks(&self, is_chosen: fn(&Column) -> bool) -> Marks {
        let chosen = self.all().filter(|(_, column)| is_chosen(column));
        chosen.map(|(path, _)| path.mark()).collect()
    }
}

impl Column {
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
    pub fn of(samples: &[&Columns]) -> Self {
        let most = |is_chosen: fn(&Column) -> bool| {
            let sets = Vec::from_iter(samples.iter().map(|sample| sample.marks(is_chosen)));
            Marks::shared(sets.iter(), samples.len() / 2 + 1)
        };
        Self {
            filled: most(|column| column.nulls < column.scalars + column.containers),
            null: most(Column::is_null),
        }
    }

    /// Half of a list's columns have turned null, or all of an object's. One may only have been retired.
    pub fn is_nulled(&self, now: &Columns) -> bool {
        now.0.iter().any(|(group, columns)| {
            let usual = columns
                .iter()
                .filter(|(path, _)| self.filled.has(path.mark()) && !self.null.has(path.mark()));
            let usual = usual.map(|(_, column)| column);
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
