//! What the commands that answer one question share: their flags, their loading and their two outputs.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::flags::{LogArgs, Lookback};
use super::output::{self, Outcome};
use super::progress::Progress;
use crate::answers::disclosure::Disclosed;
use crate::render;
use crate::store::load::{self, Detail, Request};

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
    pub(super) fn request(&self, detail: Detail) -> Result<Request> {
        self.logs.resolve_as(Lookback::ALL, detail, self.anonymous)
    }

    pub(super) fn load(&self, detail: Detail) -> Result<Disclosed> {
        let dataset = load::load(&self.request(detail)?, &Progress::default())?;
        Disclosed::new(dataset, self.anonymous)
    }

    /// As JSON, or through `templates/questions/NAME.txt`, which knows it by that name.
    pub(super) fn answer(&self, name: &str, result: &impl Serialize) -> Result<Outcome> {
        match self.json {
            true => output::print_json(result)?,
            false => output::print(render::text(
                &format!("questions/{name}.txt"),
                &BTreeMap::from([(name, result)]),
            )?)?,
        }
        Ok(Outcome::Clear)
    }
}
