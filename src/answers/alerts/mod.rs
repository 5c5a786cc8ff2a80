//! What `check` remembers between runs, and how each alert reaches the person once.

pub mod alert;
pub mod exec;
pub mod state;
