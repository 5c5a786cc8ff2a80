//! `coalmine cost`: why spending changed.

use anyhow::Result;
use chrono::NaiveDate;

use super::output::Outcome;
use super::question::QuestionArgs;
use super::usage;
use crate::answers::cost;
use crate::store::load::Detail;
use crate::store::window;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine cost --window 60d           What changed in the last 60 days
  coalmine cost --split 2026-05-01     Since that day against before it")]
pub(super) struct Args {
    /// Compare at this date [default: where spending clearly changed, else between its halves]
    #[arg(long, value_name = "DATE", value_parser = window::parse_date)]
    split: Option<NaiveDate>,
    #[command(flatten)]
    question: QuestionArgs,
}

pub(super) fn run(Args { split, question }: Args) -> Result<Outcome> {
    let cost = cost::analyse(&question.load(Detail::Report)?, split)?;
    usage::warn_of_unpriced(&cost.unpriced_models);
    question.answer("cost", &cost)
}
