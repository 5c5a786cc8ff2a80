//! What `check` remembers between runs, and how each alert reaches the person once.

pub(crate) mod alert;
pub(crate) mod exec;
pub(crate) mod state;
