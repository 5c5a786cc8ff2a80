//! What the commands that answer one question share: their flags, their loading and their two outputs.

use anyhow::Result;
use serde::Serialize;

use super::flags::{LogArgs, Span};
use super::output::{self, Outcome};
use super::progress::Progress;
use crate::answers::naming;
use crate::store::load::{self, Dataset, Detail};

#[derive(clap::Args)]
pub(super) struct QuestionArgs {
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    /// Leave out the time zone, session ids, and every name that is not known to be public
    #[arg(long)]
    pub anonymous: bool,
    #[command(flatten)]
    pub logs: LogArgs,
}

impl QuestionArgs {
    pub(super) fn load(&self, default: Span, detail: Detail) -> Result<Dataset> {
        naming::prepared(
            load::load(
                &self.logs.resolve_as(default, detail, self.anonymous)?,
                &Progress::default(),
            )?,
            self.anonymous,
        )
    }

    pub(super) fn answer<T: Serialize>(
        &self,
        result: &T,
        as_text: impl FnOnce(&T) -> Result<String>,
    ) -> Result<Outcome> {
        if self.json {
            output::print_json(result)
        } else {
            output::print(as_text(result)?)
        }?;
        Ok(Outcome::Clear)
    }
}
