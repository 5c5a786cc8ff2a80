//! `coalmine synthetics`: set up, run and sum up scheduled probes.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Subcommand;
use serde_json::json;

use super::install::InstallArgs;
use super::output::{self, Outcome};
use crate::base::escape;
use crate::base::files;
use crate::monitors::probe::{self, duration, record};
use crate::monitors::synthetics::config::CONFIG;
use crate::monitors::synthetics::config::Config;
use crate::monitors::synthetics::counts::{self, Digest};
use crate::monitors::synthetics::init::{STATE_FOLDER, Setup};
use crate::monitors::synthetics::issues::Tracker;
use crate::monitors::synthetics::run::{self, ProbeResult, Summary};
use crate::monitors::synthetics::schedule::Schedule;
use crate::monitors::synthetics::workflow;
use crate::render;

const DAY: Duration = Duration::from_secs(24 * 3600);

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine synthetics init
  coalmine synthetics run --config synthetics.yaml
  coalmine synthetics digest")]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write synthetics.yaml and a GitHub Actions workflow that runs it
    Init(InitArgs),
    /// Run the probes once
    Run(RunArgs),
    /// Count failing probes across arms, without naming any
    Digest(DigestArgs),
}

#[derive(clap::Args)]
struct InitArgs {
    /// The top folder of the repository
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The arm's name in issue titles [default: the folder's name]
    #[arg(long, value_name = "SLUG")]
    arm: Option<String>,
    /// The first probe's URL
    #[arg(long)]
    url: Option<String>,
    /// When to run, in UTC [default: "0 */6 * * *"]
    #[arg(long, value_name = "CRON")]
    schedule: Option<String>,
    #[command(flatten)]
    install: InstallArgs,
    /// Replace an existing workflow. An existing synthetics.yaml is always kept
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
struct RunArgs {
    /// The arm's probes
    #[arg(long, default_value = CONFIG, value_name = "FILE")]
    config: PathBuf,
    /// Also write a JSON summary here
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Keep one GitHub issue open for each failing probe
    #[arg(long)]
    issues: bool,
    /// What is deployed, for `coalmine history`
    #[arg(long, value_name = "LABEL")]
    release: Option<String>,
    /// The most probes in flight at once
    #[arg(long, default_value_t = 16, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=128))]
    concurrency: u8,
    /// Also trust the certificate authorities in this PEM file, in place of the config's ca_cert
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    #[command(flatten)]
    state: StateFolder,
    /// Print the summary and each probe's record as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct DigestArgs {
    #[command(flatten)]
    state: StateFolder,
    /// An arm that has not reported for this long is counted apart
    #[arg(long, default_value = "24h", value_name = "TIME", value_parser = duration::parse_positive)]
    stale_after: Duration,
    /// Print the totals as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct StateFolder {
    /// The folder of count files [default: ~/.claude/synthetics-state]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
}

impl StateFolder {
    fn path(&self) -> Result<PathBuf> {
        let default = || Some(std::env::home_dir()?.join(".claude").join(STATE_FOLDER));
        self.state_dir
            .clone()
            .or_else(default)
            .context("there is no home folder; pass --state-dir")
    }
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    match args.command {
        Command::Init(args) => init(args),
        Command::Run(args) => probe::block_on(run_probes(args)),
        Command::Digest(args) => digest(&args),
    }
}

fn init(args: InitArgs) -> Result<Outcome> {
    let source = args.install.source()?;
    let setup = Setup {
        folder: args.dir,
        arm: args.arm,
        url: args.url,
        schedule: args
            .schedule
            .as_deref()
            .map(Schedule::parse)
            .transpose()
            .context("--schedule")?,
        source,
        replace_workflow: args.force,
    };
    let changes = setup.apply()?;
    changes.lines.iter().try_for_each(|line| print_line(line))?;
    changes.warnings.iter().for_each(output::warn);
    Ok(Outcome::Clear)
}

async fn run_probes(args: RunArgs) -> Result<Outcome> {
    let environment = |name: &str| std::env::var(name).ok();
    let mut config = Config::load(&args.config, &environment)?;
    config.ca_file = args.ca_cert.clone().or(config.ca_file);
    config
        .warnings
        .iter()
        .chain(&workflow::schedule_mismatch(&config))
        .for_each(output::warn);
    let state = args.state.path()?;
    let tracker = args
        .issues
        .then(|| Tracker::new(&config, &environment))
        .transpose()?;

    let say = |line: String| {
        if args.json {
            output::note(escape::terminal(&line));
            return Ok(());
        }
        print_line(&line)
    };
    let announce = |result: &ProbeResult| {
        say(format!(
            "{} {}",
            if result.record.ok { "PASS" } else { "FAIL" },
            result.line()
        ))
    };
    let results = run::run(
        &config,
        args.concurrency.into(),
        args.release.as_deref(),
        announce,
    )
    .await?;
    let mut summary = Summary::of(&results);
    say(format!(
        "{} passed, {} failed",
        summary.passed.len(),
        summary.failed.len()
    ))?;

    // Each of the three is tried, whatever became of the others.
    let counted = counts::save(&state, &config, &summary);
    let delivered = match tracker {
        Some(mut tracker) => {
            tracker
                .update(&results, |line| output::note(escape::terminal(&line)))
                .await
        }
        None => Ok(()),
    };
    if counted.is_err() || delivered.is_err() {
        summary.exit_code = 2;
    }
    let written = args.out.as_deref().map_or(Ok(()), |path| {
        files::write(path, serde_json::to_string_pretty(&summary)? + "\n")
    });
    let mut problems: Vec<_> = [counted, delivered, written]
        .into_iter()
        .filter_map(Result::err)
        .collect();
    if !problems.is_empty() {
        summary.exit_code = 2;
    }
    if args.json {
        output::print_json(&run::Document::of(&summary, &results))?;
    }
    let last = problems.pop();
    problems
        .iter()
        .for_each(|problem| output::note(format_args!("error: {problem:#}")));
    last.map_or(
        Ok(if summary.failed.is_empty() {
            Outcome::Clear
        } else {
            Outcome::Finding
        }),
        Err,
    )
}

fn digest(args: &DigestArgs) -> Result<Outcome> {
    let digest = Digest::of(&args.state.path()?, args.stale_after, record::now())?;
    digest.warnings.iter().for_each(output::warn);
    if args.json {
        output::print_json(&digest)?;
    } else {
        let period = match args.stale_after {
            DAY => "today".to_owned(),
            other => format!("in the last {}", humantime::format_duration(other)),
        };
        let template = include_str!("../../templates/synthetics/digest.txt");
        output::print(render::template(
            "digest.txt",
            template,
            &json!({ "digest": digest, "period": period }),
        )?)?;
    }
    Ok(Outcome::Clear)
}

fn print_line(line: &str) -> Result<()> {
    output::print(escape::terminal(line) + "\n")
}
