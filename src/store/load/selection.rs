//! Which agents' rows a command is about.

use anyhow::Result;

use crate::base::columns::Name;
use crate::logs::agents::{self, Agent};
use crate::store::rows::member::MemberRows;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// The default agent wherever it has rows, so that adding another changes no total.
    #[default]
    Usual,
    One(&'static str),
    All,
}

impl Selection {
    /// The chosen agents among those with these ids, and a line on any that is passed over unasked.
    pub fn among(self, ids: &[Name]) -> (Vec<&'static dyn Agent>, Option<String>) {
        let mut present = Vec::from_iter(
            agents::by_preference().filter(|agent| ids.iter().any(|id| **id == *agent.id())),
        );
        let note = present.split_first().and_then(|(own, others)| {
            let (last, earlier) = others.split_last().filter(|_| self == Self::Usual)?;
            let owner = |agent: &&dyn Agent| format!("{}'s", agent.wording().name);
            let earlier = Vec::from_iter(earlier.iter().map(owner)).join(", ");
            let and = if earlier.is_empty() { "" } else { " and " };
            let flags = others.iter().map(|agent| format!("--agent {}", agent.id()));
            Some(format!(
                "This is {} only. {earlier}{and}{} logs are there too: add {} or --agent all.",
                own.wording().name,
                owner(last),
                Vec::from_iter(flags).join(", ")
            ))
        });
        let is_unknown = |id: &Name| agents::ALL.iter().all(|agent| **id != *agent.id());
        let unknown = ids.iter().any(is_unknown).then(|| {
            "Rows of an agent that this coalmine does not know are left out. A later release may read them.".to_owned()
        });
        let notes = note.into_iter().chain(unknown);
        let note = notes.reduce(|first, next| format!("{first} {next}"));
        match self {
            Self::Usual => present.truncate(1),
            Self::One(id) => present.retain(|agent| agent.id() == id),
            Self::All => {}
        }
        (present, note)
    }

    /// The agent to speak of when there are no rows.
    pub fn meant(self) -> &'static dyn Agent {
        agents::by_preference()
            .find(|agent| self == Self::One(agent.id()))
            .unwrap_or(agents::DEFAULT)
    }
}

/// The ids of the agents that have rows, some of them more than once.
pub fn agents_in(histories: &[MemberRows]) -> Result<Vec<Name>> {
    let mut ids = Vec::new();
    for part in histories.iter().flat_map(|history| &history.parts) {
        ids.extend(part.context_column::<Name>("agent")?);
        ids.dedup();
    }
    Ok(ids)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_of_a_later_release_is_not_passed_over_in_silence() {
        let (chosen, note) = Selection::All.among(&["claude".into(), "later".into()]);
        assert!(chosen.len() == 1 && note.unwrap().contains("does not know"));
        assert_eq!(Selection::All.among(&["claude".into()]).1, None);
    }
}
