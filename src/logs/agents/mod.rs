//! The coding agents whose logs can be read.

mod agent;
pub mod claude;
pub mod codex;
mod gemini;
mod known;
mod opencode;
mod pi;
mod sources;
mod transcript;

#[cfg(test)]
pub use agent::COMMON_COUNTS;
pub use agent::{Agent, PublicNames, Wording};
pub use known::{ALL, DEFAULT, by_preference, model_key, named};
pub use sources::{find, recognise};
