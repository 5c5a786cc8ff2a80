//! The signals that other code asks for by name.

pub const READ_EDIT_RATIO: &str = "read_edit_ratio";
pub const THINKING_SHARE: &str = "thinking_share";
pub const THINKING_LENGTH: &str = "thinking_length";
pub const THINKING_REDACTION_RATE: &str = "thinking_redaction_rate";
