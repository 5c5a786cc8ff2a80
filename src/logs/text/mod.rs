//! What can be told from the words of a prompt or a reply, and what must be removed from them.

pub mod habits;
pub mod phrases;
pub mod prompt;
pub mod prose;
pub mod pushback;
pub mod redact;

#[cfg(test)]
mod tests;
