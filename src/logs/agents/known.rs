//! The list of agents.

use super::agent::Agent;
use super::{claude, codex, gemini, opencode, pi};

/// In the order in which they are asked to recognise a log.
pub const ALL: [&dyn Agent; 5] = [
    &gemini::Gemini,
    &pi::Pi,
    &opencode::OpenCode,
    &codex::Codex,
    &claude::ClaudeCode,
];
pub const DEFAULT: &dyn Agent = &claude::ClaudeCode;

/// The same for every spelling of one model, and different between models.
pub fn model_key(model: &str) -> String {
    let name = model.trim().to_lowercase();
    ALL.iter()
        .find_map(|agent| agent.model_key(&name))
        .unwrap_or(name)
}

/// The default one first.
pub fn by_preference() -> impl Iterator<Item = &'static dyn Agent> {
    ALL.into_iter().rev()
}

/// By its id, in any case.
pub fn named(id: &str) -> Option<&'static dyn Agent> {
    ALL.into_iter()
        .find(|agent| agent.id().eq_ignore_ascii_case(id))
}
