//! Flags that several commands share, and what they resolve to.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use chrono::{Days, NaiveDate, Utc};
use chrono_tz::Tz;
use clap::builder::PossibleValuesParser;

use super::places;
use crate::logs::agents;
use crate::logs::records::rules::RuleFiles;
use crate::store::archive;
use crate::store::load::{self, Detail, Filter, Origin, Request, Selection};
use crate::store::tables::settings::Scope;
use crate::store::window::{self, Window};

/// A number of days, or `None` for all of them.
#[derive(Clone, Copy)]
pub(super) struct Lookback(Option<u64>);

impl Lookback {
    pub(super) const ALL: Self = Self(None);
    pub(super) const REPORT: Self = Self(Some(60));

    fn parse(text: &str) -> Result<Self> {
        let text = text.to_lowercase();
        let days = |(unit, days): (char, u64)| {
            Some(u64::from(text.strip_suffix(unit)?.parse::<u16>().ok()?) * days)
        };
        let days = [('d', 1), ('w', 7)]
            .into_iter()
            .find_map(days)
            .filter(|&days| days > 0);
        ensure!(
            days.is_some() || text == "all",
            "give days or weeks, such as 30d or 8w, or all"
        );
        Ok(Self(days))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Dates")]
pub(super) struct WindowArgs {
    /// Days or weeks back from today or --until: 30d, 8w, all [default: 60d for reports, else all]
    #[arg(long, value_name = "SPAN", value_parser = Lookback::parse)]
    window: Option<Lookback>,
    /// The first day, as 2026-05-01 or 20260501
    #[arg(long, value_name = "DATE", value_parser = window::parse_date)]
    since: Option<NaiveDate>,
    /// The last day, inclusive
    #[arg(long, value_name = "DATE", value_parser = window::parse_date)]
    until: Option<NaiveDate>,
    /// Where days start and end, such as Europe/Berlin [default: this machine's]
    #[arg(long, value_name = "ZONE", value_parser = window::parse_zone)]
    timezone: Option<Tz>,
}

pub(super) fn today(zone: Tz) -> NaiveDate {
    Utc::now().with_timezone(&zone).date_naive()
}

fn system_zone() -> Tz {
    let from_variable = || {
        let name = std::env::var("TZ")
            .ok()
            .filter(|name| !name.is_empty() && !name.ends_with("localtime"))?;
        let zone = window::parse_zone(name.trim_start_matches(':'));
        zone.inspect_err(|error| super::output::warn(format_args!("TZ is ignored: {error}")))
            .ok()
    };
    let from_system = || window::parse_zone(&iana_time_zone::get_timezone().ok()?).ok();
    from_variable()
        .or_else(from_system)
        .unwrap_or(chrono_tz::UTC)
}

impl WindowArgs {
    pub(super) fn resolve(&self, default: Lookback) -> Result<Window> {
        let zone = self.timezone.unwrap_or_else(system_zone);
        let Lookback(days) = self.window.unwrap_or(if self.since.is_some() {
            Lookback::ALL
        } else {
            default
        });
        let last = self.until.or(days.map(|_| today(zone)));
        let counted_back = days
            .zip(last)
            .and_then(|(days, last)| last.checked_sub_days(Days::new(days - 1)));
        let first = self.since.max(counted_back);
        if let Some((first, last)) = first.zip(last) {
            ensure!(
                first <= last,
                "--since {first} is after the window's last day, {last}. Check --since and --until"
            );
        }
        Ok(Window { first, last, zone })
    }
}

#[derive(clap::Args)]
pub(super) struct OriginArgs {
    /// Log files, folders above them, or archives [default: the agents' own folders]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Whose logs [default: the first of these that has any]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(agents::by_preference().map(|agent| agent.id()).chain(["all"])))]
    pub agent: Option<String>,
    /// Keep and read the archive here. Several are read together, and none is updated
    #[arg(long, value_name = "DIR", help_heading = "Archive")]
    archive: Vec<PathBuf>,
    /// Neither read nor update an archive
    #[arg(long, conflicts_with = "archive", help_heading = "Archive")]
    no_archive: bool,
    /// Whose logs these are, for when a team's archives or exports are read together
    #[arg(long, value_name = "NAME", help_heading = "Archive", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    member: Option<String>,
    /// Phrase lists that replace the built-in ones of the same name
    #[arg(
        long,
        value_name = "FILE",
        env = "COALMINE_PHRASES",
        help_heading = "Data files"
    )]
    phrases: Option<PathBuf>,
    /// More runners of tests, builds and linters, and their summary lines
    #[arg(
        long,
        value_name = "FILE",
        env = "COALMINE_CHECKS",
        help_heading = "Data files"
    )]
    checks: Option<PathBuf>,
}

impl OriginArgs {
    pub(super) fn rule_files(&self) -> RuleFiles {
        RuleFiles {
            phrases: self.phrases.clone(),
            checks: self.checks.clone(),
        }
    }

    pub(super) fn resolve(&self) -> Result<Origin> {
        let mut origin = Origin {
            member: self.member.clone(),
            machine: places::machine(),
            agents: self.agent.as_ref().map_or(Selection::Usual, |wanted| {
                agents::named(wanted).map_or(Selection::All, |agent| Selection::One(agent.id()))
            }),
            ..Origin::default()
        };
        for path in &self.paths {
            let mut archives = if self.no_archive {
                Vec::new()
            } else {
                places::archives_in(path)
            };
            let has_logs = || !agents::find(std::slice::from_ref(path)).files.is_empty();
            let is_archived = self.archive.iter().any(|folder| archive::exists_at(folder));
            if !archives.is_empty() {
                if has_logs() {
                    // This person's own archive only repeats their logs.
                    let own = self
                        .archive
                        .iter()
                        .cloned()
                        .chain(places::default_archive());
                    let own = Vec::from_iter(own.flat_map(fs::canonicalize));
                    archives.retain(|at| !fs::canonicalize(at).is_ok_and(|at| own.contains(&at)));
                    origin.roots.push(path.clone());
                }
                origin.other_archives.extend(archives);
            } else if path.exists() || !is_archived {
                load::require_path(path)?;
                origin.roots.push(path.clone());
            } else {
                super::output::warn(format_args!(
                    "{} does not exist, so only the archive is read",
                    path.display()
                ));
            }
        }
        match self.archive.as_slice() {
            [] if self.paths.is_empty() && !self.no_archive => {
                origin.archive = Some(
                    places::default_archive()
                        .context("there is no home folder. Pass --archive DIR or --no-archive")?,
                );
            }
            [own] => origin.archive = Some(own.clone()),
            several => origin
                .other_archives
                .extend(several.iter().flat_map(|folder| {
                    // One that is no archive stays, so that the error names it.
                    let inside = Some(places::archives_in(folder)).filter(|all| !all.is_empty());
                    inside.unwrap_or_else(|| vec![folder.clone()])
                })),
        }
        if self.paths.is_empty() && self.archive.len() < 2 {
            // The archive keeps every agent's logs, whichever this run is about.
            let is_read = |id| {
                origin.archive.is_some()
                    || !matches!(origin.agents, Selection::One(only) if only != id)
            };
            origin.roots = agents::by_preference()
                .filter(|agent| is_read(agent.id()))
                .flat_map(|agent| agent.default_logs())
                .chain(places::readings().filter(|folder| folder.is_dir()))
                .collect();
        }
        Ok(origin)
    }
}

#[derive(clap::Args)]
pub(super) struct LogArgs {
    #[command(flatten)]
    pub origin: OriginArgs,
    /// Only this project: its folder's name, its path, or a part of either
    #[arg(long, value_name = "NAME", help_heading = "Scope")]
    project: Option<String>,
    /// Only this model, or those whose name holds this
    #[arg(long, value_name = "NAME", help_heading = "Scope")]
    model: Option<String>,
    /// Measure the behaviour of subagents too. Cost always covers them
    #[arg(long, help_heading = "Scope")]
    include_agents: bool,
    /// Measure sessions that a program drives too, and count its prompts
    #[arg(long, help_heading = "Scope")]
    include_automated: bool,
    /// Measure the behaviour of sessions with at least this many words of prompts
    #[arg(long, value_name = "N", default_value_t = Scope::default().min_user_words, help_heading = "Scope")]
    min_user_words: u32,
    /// Prices, as CSV or LiteLLM's JSON list, that add to or replace the built-in ones
    #[arg(
        long,
        value_name = "FILE",
        env = "COALMINE_PRICES",
        help_heading = "Data files"
    )]
    prices: Option<PathBuf>,
    #[command(flatten)]
    window: WindowArgs,
}

impl LogArgs {
    pub(super) fn resolve(&self, default: Lookback, detail: Detail) -> Result<Request> {
        self.resolve_as(default, detail, false)
    }

    /// What tells a run that measures the same logs in another way, and `None` for an ordinary one.
    pub(super) fn unusual_flags(&self) -> Option<String> {
        // A file that the environment names is the person's usual one.
        let given = |file: &Option<PathBuf>, variable| {
            let usual = std::env::var_os(variable).map(PathBuf::from);
            file.clone().filter(|_| *file != usual)
        };
        let words = Some(self.min_user_words).filter(|own| *own != Scope::default().min_user_words);
        let has_other_archive = self.origin.no_archive || !self.origin.archive.is_empty();
        let flags = (
            [
                self.include_agents,
                self.include_automated,
                has_other_archive && self.origin.paths.is_empty(),
            ],
            words,
            self.window.timezone,
            given(&self.origin.phrases, "COALMINE_PHRASES"),
            given(&self.origin.checks, "COALMINE_CHECKS"),
        );
        (flags != Default::default()).then(|| format!("{flags:?}"))
    }

    pub(super) fn resolve_as(
        &self,
        default: Lookback,
        detail: Detail,
        is_anonymous: bool,
    ) -> Result<Request> {
        Ok(Request {
            detail,
            window: self.window.resolve(default)?,
            origin: Origin {
                is_anonymous,
                ..self.origin.resolve()?
            },
            filter: Filter {
                project: self.project.clone(),
                model: self.model.clone(),
                is_anonymous,
            },
            scope: Scope {
                min_user_words: self.min_user_words,
                include_agents: self.include_agents,
                include_automated: self.include_automated,
            },
            prices: self.prices.clone(),
            rules: self.origin.rule_files(),
        })
    }
}
