//! Several people's histories, each under the name that they now go by.

use std::collections::{BTreeSet, HashSet};

use crate::base::columns::Name;
use crate::base::escape;
use crate::store::rows::member::MemberRows;

/// Whether `copy` is `history` from before it was renamed. A name can pass to someone else, so the
/// two must also share a session.
fn is_renamed_from(history: &MemberRows, copy: &MemberRows) -> bool {
    let sessions = |history: &MemberRows| {
        let parts = history.parts.iter();
        let ids = parts.flat_map(|part| part.context_column::<Name>("session_id"));
        HashSet::<_>::from_iter(ids.flatten())
    };
    history.former_names.contains(&copy.member)
        && history.former_names.len() >= copy.former_names.len()
        && !sessions(history).is_disjoint(&sessions(copy))
}

/// Renames the copies from before a change of name, and returns the names of those who have rows.
pub fn settle_names(histories: &mut [MemberRows]) -> BTreeSet<String> {
    let name = |history| {
        let all = histories.iter();
        let renamed = all.filter(|other| is_renamed_from(other, history));
        let latest = renamed.max_by_key(|other| other.former_names.len());
        latest.unwrap_or(history).member.clone()
    };
    let (names, mut members) = (Vec::from_iter(histories.iter().map(name)), BTreeSet::new());
    for (history, name) in histories.iter_mut().zip(names) {
        history.member.clone_from(&name);
        members.extend((!history.parts.is_empty()).then_some(name));
    }
    members
}

pub fn who_was_read(members: &BTreeSet<String>, is_anonymous: bool) -> String {
    let people = match members.len() {
        1 => "1 person".to_owned(),
        count => format!("{count} people"),
    };
    if is_anonymous || members.is_empty() {
        return format!("Read the history of {people}.");
    }
    let names = Vec::from_iter(members.iter().map(|name| escape::terminal(name)));
    format!("Read the history of {people}: {}.", names.join(", "))
}
