//! The signals that other code asks for by name.

pub(crate) const READ_EDIT_RATIO: &str = "read_edit_ratio";
pub(crate) const THINKING_SHARE: &str = "thinking_share";
pub(crate) const THINKING_LENGTH: &str = "thinking_length";
pub(crate) const THINKING_REDACTION_RATE: &str = "thinking_redaction_rate";
