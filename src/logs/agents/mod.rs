//! The coding agents whose logs can be read.

mod agent;
pub mod claude;
pub mod codex;

use std::path::PathBuf;

use crate::logs::jsonl::discover::{self, Discovery};

pub use agent::{Agent, PublicNames, Wording};

/// In the order in which they are asked to recognise a file.
pub const ALL: [&dyn Agent; 2] = [&codex::Codex, &claude::ClaudeCode];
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

/// The files under `roots` that may be opened.
pub fn find(roots: &[PathBuf]) -> Discovery {
    let mut found = discover::find(roots);
    ALL.iter()
        .for_each(|agent| agent.pass_over(&mut found.files));
    found
}
