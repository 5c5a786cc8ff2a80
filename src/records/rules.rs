//! What is looked for in the text of logs. A person can change both parts.

use std::path::PathBuf;

use anyhow::Result;

use super::checks::Checks;
use crate::text::phrases::Phrases;

#[derive(Clone, Debug, Default)]
pub(crate) struct RuleFiles {
    pub phrases: Option<PathBuf>,
    pub checks: Option<PathBuf>,
}

pub(crate) struct Rules {
    pub phrases: Phrases,
    pub checks: Checks,
}

impl Rules {
    pub(crate) fn load(files: &RuleFiles) -> Result<Self> {
        let (phrases, checks) = rayon::join(
            || Phrases::load(files.phrases.as_deref()),
            || Checks::load(files.checks.as_deref()),
        );
        Ok(Self {
            phrases: phrases?,
            checks: checks?,
        })
    }
}
