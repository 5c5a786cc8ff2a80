//! `coalmine demo`: a report on a simulated history.

use std::path::PathBuf;

use anyhow::Result;
use chrono::Days;

use super::delivery::DeliveryArgs;
use super::flags;
use super::output::{self, Outcome};
use crate::answers::disclosure::Disclosed;
use crate::answers::report::{self, Extras};
use crate::logs::simulate::{self, Scenario, Simulation};
use crate::render::{pages, wording};
use crate::store::load::{self, Request};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine demo --html
  coalmine demo --scenario new-project     A change of work that is not the model's fault")]
pub(super) struct Args {
    /// Where the history and its reports go
    #[arg(long, value_name = "DIR", default_value = "coalmine-demo")]
    out: PathBuf,
    /// What happens in the history
    #[arg(long, default_value = "side-by-side")]
    scenario: Scenario,
    /// Another seed gives another history
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    delivery: DeliveryArgs,
}

pub(super) fn run(mut args: Args) -> Result<Outcome> {
    let last_day = flags::today(chrono_tz::UTC) - Days::new(1);
    let plan = Simulation {
        scenario: args.scenario,
        seed: args.seed,
        last_day,
        scale: 1.0,
        is_padded: false,
    };
    let truth = simulate::replace(&args.out, &plan)?;
    let logs = args.out.join("projects");
    let planted = match args.scenario {
        Scenario::Steady | Scenario::Correlated => "no change planted".to_owned(),
        _ => format!("a change planted on {}", truth.changed_on),
    };
    output::note(format_args!(
        "Simulated 60 days in {}, with {planted}.\n\n",
        logs.display()
    ));

    let dataset = load::load(&Request::of_paths(vec![logs]), &())?;
    let extras = Extras {
        is_for_dashboard: true,
        ..Extras::default()
    };
    let mut report = wording::word(report::analyse(Disclosed::new(dataset, false)?, &extras)?)?;
    report.is_simulated = true;
    let stem = args.out.join("report");
    if !args.delivery.json {
        args.delivery
            .render_md
            .get_or_insert(stem.with_extension("md"));
        args.delivery
            .render_html
            .get_or_insert(stem.with_extension("html"));
    }
    args.delivery.deliver(&report, &stem, |format| {
        pages::reports(std::slice::from_ref(&report), format, false)
    })?;
    Ok(args
        .delivery
        .outcome([&report.review.conclusion], report.has_standing_change()))
}
