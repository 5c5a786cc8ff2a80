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
use crate::monitors::synthetics::config::{CONFIG, Config};
use crate::monitors::synthetics::counts::{self, Digest};
use crate::monitors::synthetics::init::{ArmSetup, STATE_FOLDER};
use crate::monitors::synthetics::issues::Tracker;
use crate::monitors::synthetics::run::{self, ProbeResult, RunSummary};
use crate::monitors::synthetics::workflow;
use crate::render;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine synthetics init
  coalmine synthetics run --config synthetics.yaml
  coalmine synthetics digest")]
pub struct Args {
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

pub fn run(args: Args) -> Result<Outcome> {
    match args.command {
        Command::Init(args) => init(args),
        Command::Run(args) => probe::block_on(run_probes(args)),
        Command::Digest(args) => digest(&args),
    }
}

fn init(args: InitArgs) -> Result<Outcome> {
    let setup = ArmSetup {
        folder: args.dir,
        arm: args.arm,
        url: args.url,
        schedule: args.schedule,
        source: args.install.source()?,
        replace_workflow: args.force,
    };
    let changes = setup.apply()?;
    changes.lines.iter().try_for_each(|line| print_line(line))?;
    changes.warnings.iter().for_each(output::warn);
    Ok(Outcome::Clear)
}

async fn run_probes(args: RunArgs) -> Result<Outcome> {
    let mut config = Config::load(&args.config)?;
    config.ca_file = args.ca_cert.or(config.ca_file);
    config.warnings.extend(workflow::schedule_mismatch(&config));
    config.warnings.iter().for_each(output::warn);
    let state = args.state.path()?;
    let note = |line: String| output::note(escape::terminal(&line));
    let tracker = args
        .issues
        .then(|| Tracker::new(&config, note))
        .transpose()?;

    let say = |line: String| {
        if args.json {
            note(line);
            return Ok(());
        }
        print_line(&line)
    };
    let announce = |result: &ProbeResult| {
        let verdict = if result.record.ok { "PASS" } else { "FAIL" };
        say(format!("{verdict} {}", result.line()))
    };
    let (concurrency, release) = (args.concurrency.into(), args.release.as_deref());
    let results = run::run(&config, concurrency, release, announce).await?;
    let mut summary = RunSummary::of(&results);
    let (passed, failed) = (summary.passed.len(), summary.failed.len());
    say(format!("{passed} passed, {failed} failed"))?;

    // The count file, the issues and `--out` are each tried, whatever became of the others.
    let mut problems = Vec::from_iter(counts::save(&state, &config, &summary).err());
    if let Some(mut tracker) = tracker {
        problems.extend(tracker.update(&results).await.err());
    }
    if !problems.is_empty() {
        summary.exit_code = 2;
    }
    if let Some(path) = &args.out
        && let Err(problem) = files::write(path, serde_json::to_string_pretty(&summary)? + "\n")
    {
        problems.push(problem);
        summary.exit_code = 2;
    }
    if args.json {
        output::print_json(&json!({
            "schema_version": 1,
            "total": summary.total,
            "passed": summary.passed,
            "failed": summary.failed,
            "exit_code": summary.exit_code,
            "probes": Vec::from_iter(results.iter().map(|result| &result.record)),
        }))?;
    }
    let last = problems.pop();
    for problem in problems {
        output::note(format_args!("error: {problem:#}"));
    }
    match last {
        Some(problem) => Err(problem),
        None if failed == 0 => Ok(Outcome::Clear),
        None => Ok(Outcome::Finding),
    }
}

fn digest(args: &DigestArgs) -> Result<Outcome> {
    let digest = Digest::of(&args.state.path()?, args.stale_after, record::now())?;
    digest.warnings.iter().for_each(output::warn);
    if args.json {
        output::print_json(&digest)?;
    } else {
        let stale_after = humantime::format_duration(args.stale_after).to_string();
        let context = json!({ "digest": digest, "stale_after": stale_after });
        output::print(render::text("synthetics/digest.txt", &context)?)?;
    }
    Ok(Outcome::Clear)
}

fn print_line(line: &str) -> Result<()> {
    output::print(escape::terminal(line) + "\n")
}
