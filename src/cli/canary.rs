//! `coalmine canary`: watch a deployment against its baseline.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use futures_util::future::try_join_all;
use reqwest::header::HeaderMap;

use super::output::{self, Outcome};
use crate::base::escape;
use crate::monitors::canary::anomaly::Status;
use crate::monitors::canary::baseline::Baseline;
use crate::monitors::canary::capture::capture;
use crate::monitors::canary::content::Expected;
use crate::monitors::canary::folder::FileSet;
use crate::monitors::canary::gate::Gate;
use crate::monitors::canary::report::CanaryReport;
use crate::monitors::canary::sampler::{Loader, Sampler};
use crate::monitors::canary::target::ProbeTarget;
use crate::monitors::canary::watch::{RECORDS, Watch, WatchPlan};
use crate::monitors::probe::browser::chromium::Chromium;
use crate::monitors::probe::http::{HttpRequest, Prober};
use crate::monitors::probe::secrets::Secrets;
use crate::monitors::probe::{self, address, duration, variables, view};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine canary URL --baseline           Before the deploy
  coalmine canary URL --release v1.4       After it: watch for three minutes
  coalmine canary URL --mode http --duration 10m --interval 30
  coalmine canary URL URL/cart --expect 'Free delivery'
  coalmine canary URL --header 'Cookie: session=${SESSION}'

Exits 1 if the site got worse, and 2 if nothing was shown to work.")]
pub struct Args {
    /// The pages to watch. One is asked for on a terminal if left out
    #[arg(value_name = "URL")]
    urls: Vec<String>,
    /// Text that every page must show, in any letter case. May be repeated
    #[arg(long, value_name = "TEXT", value_parser = not_blank, allow_hyphen_values = true)]
    expect: Vec<String>,
    /// A CSS selector that must match on every page. May be repeated
    #[arg(long, value_name = "CSS", value_parser = not_blank)]
    expect_selector: Vec<String>,
    /// The status that every page must have, such as 401 to watch a login wall. With several, any of them
    #[arg(long, value_name = "CODE", value_parser = final_status, value_delimiter = ',')]
    expect_status: Vec<u16>,
    /// A header for each page's own origin, such as 'Cookie: session=${SESSION}'. ${NAME} is read from the environment. May be repeated
    #[arg(
        long,
        value_name = "NAME: VALUE",
        env = "COALMINE_CANARY_HEADER",
        hide_env_values = true
    )]
    header: Vec<String>,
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
    /// The Chromium or Chrome program [default: the first on PATH that starts]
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
    /// Chromium: adds the rendered page, console errors, failed requests and screenshots
    Browser,
    /// Status, final page, size, time, the text as served, and the page's own scripts and stylesheets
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

fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() {
        return Err("it is blank, so it would check nothing; is a variable unset?");
    }
    Ok(text.to_owned())
}

fn final_status(text: &str) -> Result<u16, &'static str> {
    match text.trim().parse() {
        Ok(code @ (200..300 | 400..500)) if code != 429 => Ok(code),
        _ => Err(
            "give a 2xx or 4xx status, such as 401; redirects are followed, and a 429 or 5xx never passes",
        ),
    }
}

pub fn run(mut args: Args) -> Result<Outcome> {
    if args.urls.is_empty() {
        args.urls.push(ask_for_url()?);
    }
    let targets = args.targets()?;
    probe::block_on(async {
        let mut interrupt = Box::pin(interrupt()?);
        let mut warnings = Vec::new();
        let sampler = tokio::select! {
            loader = args.loader(&targets, &mut warnings) => Sampler::new(loader?),
            () = &mut interrupt => bail!("interrupted before anything was measured"),
        };
        let outcome = args.monitor(&sampler, &targets, warnings, interrupt).await;
        sampler.close().await;
        outcome
    })
}

/// No error quotes a value.
fn headers(lines: &[String]) -> Result<(HeaderMap, Secrets)> {
    let (mut headers, mut secrets) = Default::default();
    for line in lines {
        let (name, value) = line.split_once(':').context("write it as 'Name: value'")?;
        let is_blank = value.trim().is_empty();
        ensure!(!is_blank, "a value is blank; is a variable unset?");
        variables::add_header(&mut headers, name.trim(), value, &mut secrets)?;
    }
    Ok((headers, secrets))
}

impl Args {
    fn targets(&self) -> Result<Vec<ProbeTarget>> {
        let urls: Result<Vec<_>> = self.urls.iter().map(|text| address::parse(text)).collect();
        let (urls, mut targets) = (urls?, Vec::<ProbeTarget>::new());
        let (headers, secrets) =
            headers(&self.header).context("--header or COALMINE_CANARY_HEADER")?;
        for url in urls {
            if targets.iter().any(|target| target.request.url == url) {
                continue;
            }
            let mut secrets = secrets.clone();
            secrets.add_url(&url);
            let mut request = HttpRequest::get(url, self.timeout);
            request.headers = headers.clone();
            let expected = Expected {
                texts: self.expect.clone(),
                selectors: self.expect_selector.clone(),
                statuses: self.expect_status.clone(),
            };
            targets.push(ProbeTarget {
                request,
                expected,
                secrets,
            });
        }
        Ok(targets)
    }

    async fn loader(&self, targets: &[ProbeTarget], warnings: &mut Vec<String>) -> Result<Loader> {
        if self.mode != ModeChoice::Http {
            let launched = match self.ca_cert {
                Some(_) => Err(anyhow!(
                    "Chromium cannot use --ca-cert; add the authority to its own store instead"
                )),
                None => Chromium::launch(self.chromium.as_deref()).await,
            };
            match launched {
                Err(reason) if self.mode == ModeChoice::Auto => {
                    let warning = format!(
                        "Using HTTP mode, which runs no scripts and sees no console errors or failed requests: {reason:#}."
                    );
                    warn(warnings, warning);
                }
                launched => return Ok(Loader::Browser(Box::new(launched?))),
            }
        }
        for selector in &self.expect_selector {
            view::check_selector(selector)?;
        }
        let urls = targets.iter().map(|target| &target.request.url);
        Ok(Loader::Http(Prober::new(self.ca_cert.as_deref(), urls)?))
    }

    async fn monitor(
        &self,
        sampler: &Sampler,
        targets: &[ProbeTarget],
        mut warnings: Vec<String>,
        mut interrupt: impl Future<Output = ()> + Unpin,
    ) -> Result<Outcome> {
        let mut baselines = Vec::new();
        let mut said = vec![Vec::new(); targets.len()];
        for (target, said) in targets.iter().zip(&mut said) {
            let mode = sampler.mode.name();
            self.say_line(format!("Canary: {} in {mode} mode", target.url()))?;
            let baseline = tokio::select! {
                baseline = self.find_or_capture(sampler, target, said) => baseline?,
                () = &mut interrupt => bail!("cut short while capturing the baseline; nothing was compared"),
            };
            self.say_line(format!("Baseline: {}", baseline.describe()))?;
            if let Some(doubt) = baseline.doubt() {
                warn(said, doubt);
            }
            baselines.push(baseline);
        }
        if self.baseline {
            return self.conclude_baselines(&baselines);
        }

        if self.duration < self.interval * 2 && !self.immediate {
            let advice = "One cycle cannot confirm an alert; make --duration at least twice --interval, or pass --immediate.";
            warn(&mut warnings, advice.to_owned());
        }
        let plan = WatchPlan {
            duration: self.duration,
            interval: self.interval,
            immediate: self.immediate,
            release: self.release.clone(),
            files: FileSet::claim(&self.dir, RECORDS)?,
        };
        let mut watches = Vec::new();
        for (index, baseline) in baselines.into_iter().enumerate() {
            let mut watch = Watch::new(&plan, baseline, (targets.len() > 1).then_some(index + 1))?;
            watch.warnings = [&warnings[..], &said[index]].concat();
            watches.push(watch);
        }
        let runs = watches.iter_mut().zip(targets);
        let runs = runs.map(|(watch, target)| watch.run(sampler, target, |lines| self.say(lines)));
        let ended = tokio::select! {
            ended = try_join_all(runs) => ended.map(drop),
            () = interrupt => Ok(()),
        };
        for (watch, said) in watches.iter_mut().zip(said) {
            let unsaid = &watch.warnings[warnings.len() + said.len()..];
            unsaid.iter().for_each(output::warn);
            if let Err(error) = &ended {
                watch
                    .warnings
                    .push(format!("The watch could not go on: {error:#}."));
            }
        }
        // Whatever stopped the watch, what it saw is reported.
        ended.and(self.conclude(&watches))
    }

    async fn find_or_capture(
        &self,
        sampler: &Sampler,
        target: &ProbeTarget,
        warnings: &mut Vec<String>,
    ) -> Result<Baseline> {
        if !self.baseline {
            let missing = match Baseline::newest(&self.dir, target, sampler.mode)? {
                Some(found) if found.mode == sampler.mode => return Ok(found),
                Some(found) => &format!(
                    "The only baseline of this URL is from {} mode",
                    found.mode.name()
                ),
                None => "There was no baseline of this URL",
            };
            let advice = "so one is captured now, and harm already done will not show. Run with --baseline before you deploy.";
            warn(warnings, format!("{missing}, {advice}"));
        }
        let (release, said) = (self.release.clone(), warnings.len());
        let (baseline, path) = capture(sampler, target, &self.dir, release, warnings).await?;
        warnings[said..].iter().for_each(output::warn);
        self.say_line(format!("Saved {}", path.display()))?;
        Ok(baseline)
    }

    fn conclude_baselines(&self, baselines: &[Baseline]) -> Result<Outcome> {
        if self.expect.len() + self.expect_selector.len() + self.expect_status.len() > 0 {
            output::warn(
                "What is expected is not saved with a baseline. Pass it to the watch too.",
            );
        }
        match baselines {
            _ if !self.json => {}
            [one] => output::print_json(one)?,
            all => output::print_json(&serde_json::json!({ "schema_version": 1, "pages": all }))?,
        }
        Ok(Outcome::Clear)
    }

    fn conclude(&self, watches: &[Watch]) -> Result<Outcome> {
        let fails_from = match self.fail_on {
            FailOn::Alert => Status::Healthy,
            FailOn::Degraded => Status::Degraded,
            FailOn::Broken => Status::Broken,
        };
        let report = CanaryReport {
            watches,
            fails_from,
        };
        report.save()?;
        self.say(&report.summary()?)?;
        if self.json {
            output::print_json(&report.document())?;
        }
        match report.gate() {
            Gate::Passed => Ok(Outcome::Clear),
            Gate::Failed => Ok(Outcome::Finding),
            Gate::Unproven(why) => bail!("nothing was shown to work: {why}"),
        }
    }

    fn say_line(&self, line: String) -> Result<()> {
        self.say(&(escape::terminal(&line) + "\n"))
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
