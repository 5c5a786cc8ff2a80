//! `coalmine canary`: watch a deployment against its baseline.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use url::Url;

use super::output::{self, Outcome};
use crate::canary::baseline::Baseline;
use crate::canary::report::Report;
use crate::canary::sampler::Sampler;
use crate::canary::score::Status;
use crate::canary::watch::{Plan, Watch};
use crate::probe::{self, address, duration};
use crate::render::escape;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine canary URL --baseline           Before the deploy
  coalmine canary URL --release v1.4       After it: watch for three minutes
  coalmine canary URL --mode http --duration 10m --interval 30")]
pub(super) struct Args {
    /// The page to watch. Asked for on a terminal if left out
    url: Option<String>,
    /// Capture a baseline and stop. Do this before you deploy
    #[arg(long)]
    baseline: bool,
    /// How long to watch. A bare number is seconds
    #[arg(long, default_value = "3m", value_parser = duration::parse, allow_hyphen_values = true)]
    duration: Duration,
    /// Time from the start of one cycle to the start of the next
    #[arg(long, default_value = "60", value_parser = duration::parse_positive, allow_hyphen_values = true)]
    interval: Duration,
    /// Limit for one request or page load
    #[arg(long, default_value = "30", value_parser = duration::parse_positive, allow_hyphen_values = true)]
    timeout: Duration,
    /// How to load the page
    #[arg(long, value_enum, default_value_t = ModeChoice::Auto)]
    mode: ModeChoice,
    /// Alert at first sight, without waiting for a second cycle
    #[arg(long)]
    immediate: bool,
    /// What was deployed, for the report and for `coalmine history`
    #[arg(long, value_name = "LABEL")]
    release: Option<String>,
    /// When to exit 1
    #[arg(long, value_enum, default_value_t = FailOn::Degraded)]
    fail_on: FailOn,
    /// Also trust the certificate authorities in this PEM file (HTTP mode)
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// The Chromium or Chrome program [default: the first on PATH]
    #[arg(long, env = "COALMINE_CHROMIUM", value_name = "PROGRAM")]
    chromium: Option<PathBuf>,
    /// Where baselines, reports and cycle records go
    #[arg(long, default_value = ".dev/canary")]
    dir: PathBuf,
    /// Print the report as JSON, and the cycles' lines on stderr
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ModeChoice {
    /// The browser if Chromium starts, otherwise HTTP
    Auto,
    /// Chromium: adds console errors, failed requests and screenshots
    Browser,
    /// Status, final page, size and time only
    Http,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    /// Any alert stands at the end
    Alert,
    /// An alert stands, and the site stayed DEGRADED or BROKEN
    Degraded,
    /// An alert stands, and the site stayed BROKEN
    Broken,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let url = address::parse(&args.url.clone().map_or_else(ask_for_url, Ok)?)?;
    probe::block_on(async {
        let mut interrupt = Box::pin(interrupt()?);
        let mut warnings = Vec::new();
        let mut sampler = tokio::select! {
            sampler = args.sampler(&url, &mut warnings) => sampler?,
            () = &mut interrupt => bail!("interrupted before anything was measured"),
        };
        let outcome = args.monitor(&mut sampler, warnings, interrupt).await;
        sampler.close().await;
        outcome
    })
}

impl Args {
    async fn sampler(&self, url: &Url, warnings: &mut Vec<String>) -> Result<Sampler> {
        if self.mode != ModeChoice::Http {
            let browser = async {
                ensure!(
                    self.ca_cert.is_none(),
                    "Chromium cannot use --ca-cert; add the authority to its own store instead"
                );
                Sampler::browser(url, self.timeout, self.chromium.as_deref()).await
            };
            match browser.await {
                Err(reason) if self.mode == ModeChoice::Auto => warn(
                    warnings,
                    format!(
                        "Using HTTP mode, which sees no console errors or failed requests: {reason:#}."
                    ),
                ),
                outcome => return outcome,
            }
        }
        Sampler::http(url, self.timeout, self.ca_cert.as_deref())
    }

    async fn monitor(
        &self,
        sampler: &mut Sampler,
        mut warnings: Vec<String>,
        mut interrupt: impl Future<Output = ()> + Unpin,
    ) -> Result<Outcome> {
        self.say_line(&format!(
            "Canary: {} in {} mode",
            sampler.url(),
            sampler.mode().name()
        ))?;
        let baseline = tokio::select! {
            baseline = self.find_or_capture(sampler, &mut warnings) => baseline?,
            () = &mut interrupt => bail!("cut short while capturing the baseline; nothing was compared"),
        };
        self.say_line(&format!("Baseline: {}", baseline.describe()))?;
        if let Some(doubt) = baseline.doubt() {
            warn(&mut warnings, doubt);
        }
        if self.baseline {
            if self.json {
                output::print_json(&baseline)?;
            }
            return Ok(Outcome::Clear);
        }

        let plan = Plan {
            duration: self.duration,
            interval: self.interval,
            immediate: self.immediate,
            release: self.release.clone(),
        };
        if plan.cycles() == 1 && !self.immediate {
            let advice = "One cycle cannot confirm an alert; make --duration at least twice --interval, or pass --immediate.";
            warn(&mut warnings, advice.to_owned());
        }
        let mut watch = Watch::new(plan, baseline, &self.dir)?;
        let ended = tokio::select! {
            ended = watch.run(sampler, |lines| self.say(lines)) => ended,
            () = interrupt => Ok(()),
        };
        watch.warnings.iter().for_each(output::warn);
        watch.warnings.splice(..0, warnings);
        if let Err(error) = &ended {
            watch
                .warnings
                .push(format!("The watch could not go on: {error:#}."));
        }
        // Whatever stopped the watch, what it saw is reported.
        let outcome = self.conclude(&Report::of(&watch));
        ended.and(outcome)
    }

    async fn find_or_capture(
        &self,
        sampler: &mut Sampler,
        warnings: &mut Vec<String>,
    ) -> Result<Baseline> {
        if !self.baseline {
            let missing = match Baseline::newest(&self.dir, &sampler.url(), sampler.mode())? {
                Some(found) if found.mode == sampler.mode() => return Ok(found),
                Some(found) => format!(
                    "The only baseline of this URL is from {} mode",
                    found.mode.name()
                ),
                None => "There was no baseline of this URL".to_owned(),
            };
            warn(
                warnings,
                format!(
                    "{missing}, so one is captured now, and harm already done will not show. Run with --baseline before you deploy."
                ),
            );
        }
        let mut more = Vec::new();
        let (baseline, path) =
            Baseline::capture(sampler, &self.dir, self.release.clone(), &mut more).await?;
        more.into_iter().for_each(|warning| warn(warnings, warning));
        self.say_line(&format!("Saved {}", path.display()))?;
        Ok(baseline)
    }

    fn conclude(&self, report: &Report) -> Result<Outcome> {
        report.save()?;
        self.say(&report.summary()?)?;
        if self.json {
            output::print_json(report)?;
        }
        ensure!(!report.is_empty(), "no cycle finished");
        let threshold = match self.fail_on {
            FailOn::Alert => Status::Healthy,
            FailOn::Degraded => Status::Degraded,
            FailOn::Broken => Status::Broken,
        };
        Ok(if report.confirmed_status >= Some(threshold) {
            Outcome::Finding
        } else {
            Outcome::Clear
        })
    }

    fn say_line(&self, line: &str) -> Result<()> {
        self.say(&(escape::terminal(line) + "\n"))
    }

    fn say(&self, lines: &str) -> Result<()> {
        if self.json {
            output::note(lines);
            return Ok(());
        }
        output::print(lines)
    }
}

/// Says it now, and keeps it for the report.
fn warn(warnings: &mut Vec<String>, warning: String) {
    output::warn(&warning);
    warnings.push(warning);
}

fn ask_for_url() -> Result<String> {
    ensure!(
        io::stdin().is_terminal() && io::stderr().is_terminal(),
        "no URL was given; run `coalmine canary URL`"
    );
    write!(io::stderr(), "URL to watch: ")?;
    let mut answer = String::new();
    io::stdin()
        .read_line(&mut answer)
        .context("cannot read the URL")?;
    Ok(answer)
}

/// Ends at Ctrl-C, or when a pipeline cancels the job. It listens from this call on.
#[cfg(unix)]
fn interrupt() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut ctrl_c = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = ctrl_c.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn interrupt() -> io::Result<impl Future<Output = ()>> {
    let mut ctrl_c = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        ctrl_c.recv().await;
    })
}
