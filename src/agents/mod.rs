//! The coding agents whose logs can be read.

mod agent;
pub(crate) mod claude;

pub(crate) use agent::{Agent, Wording};

/// In the order in which they are asked to recognise a file.
pub(crate) const ALL: [&dyn Agent; 1] = [&claude::ClaudeCode];
pub(crate) const DEFAULT: &dyn Agent = &claude::ClaudeCode;

/// The same for every spelling of one model, and different between models.
pub(crate) fn model_key(model: &str) -> String {
    let name = model.trim().to_lowercase();
    ALL.iter()
        .find_map(|agent| agent.model_key(&name))
        .unwrap_or(name)
}
