//! `coalmine crowd`: the changes that many people share.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

use super::delivery::DeliveryArgs;
use super::flags::{self, Lookback, WindowArgs};
use super::install::InstallArgs;
use super::output::{self, Outcome};
use super::places;
use super::progress::Progress;
use crate::answers::crowd;
use crate::answers::crowd::folder::{self, Folder};
use crate::base::files;
use crate::logs::agents;
use crate::monitors::install::Source;
use crate::render::pages;
use crate::store::load::{self, Detail, Origin, Request, Selection, aggregates};

const WORKFLOW: &str = ".github/workflows/crowd.yml";
const AGENTS_NAMED: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine crowd people/ --window all --html    A folder of files from `coalmine share`
  coalmine crowd team/ --window 7d              A folder of archives: this week, with names
  coalmine crowd . --init                       A workflow for a repository that collects files")]
pub(super) struct Args {
    /// A folder of shared files, of a team's archives, or with a table of sums
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Whose counts [default: the first of these that has any]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(agents::by_preference().map(|agent| agent.id())))]
    agent: Option<String>,
    /// Only read the files, and exit 1 if any is bad
    #[arg(long, conflicts_with = "init")]
    check: bool,
    /// Write a GitHub workflow into the repository DIR that checks the files in people/ and publishes their page
    #[arg(long)]
    init: bool,
    #[command(flatten)]
    install: InstallArgs,
    #[command(flatten)]
    window: WindowArgs,
    #[command(flatten)]
    delivery: DeliveryArgs,
}

/// What is left out is named on stderr.
pub(super) fn read(path: &Path) -> Result<Folder> {
    let folder = folder::read(path, flags::today(chrono_tz::UTC))?;
    for bad in &folder.bad_files {
        output::warn(format_args!("{} is left out: {}", bad.file, bad.reason));
    }
    if !folder.unknown_agents.is_empty() {
        let names = folder.unknown_agents.keys().take(AGENTS_NAMED);
        output::warn(format_args!(
            "rows of agents that this coalmine does not know ({}) are left out, {} in all. A later release may read them",
            Vec::from_iter(names.map(|name| &**name)).join(", "),
            folder.unknown_agents.values().sum::<usize>()
        ));
    }
    Ok(folder)
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    if args.init {
        return init(&args);
    }
    let window = args.window.resolve(Lookback::REPORT)?;
    let judged = crowd::with_baseline(window, flags::today(window.zone));
    let asked = args.agent.as_deref().and_then(agents::named);
    let mut folder = read(&args.folder)?;
    if args.check {
        let (good, bad) = (
            folder.people.len() + folder.replaced_files,
            folder.bad_files.len(),
        );
        output::print(format!("Good files: {good}. Bad files: {bad}.\n"))?;
        return Ok(if bad > 0 {
            Outcome::Finding
        } else {
            Outcome::Clear
        });
    }
    // Beside strangers' files, an archive would put names on a public page.
    let archives = if folder.people.is_empty() {
        places::archives_in(&args.folder)
    } else {
        Vec::new()
    };
    let has_sums = folder.people.is_empty() && args.folder.join("sums.parquet").exists();
    let (agent, members) = if archives.is_empty() && !has_sums {
        let rows = || folder.people.iter().flat_map(|person| &person.rows);
        let mut present = agents::by_preference().filter(|agent| {
            asked.is_none_or(|asked| asked.id() == agent.id())
                && rows().any(|row| *row.labels.agent == *agent.id())
        });
        let Some(agent) = present.next() else {
            anyhow::bail!(
                "{} has no good .csv file from `coalmine share`{}, and no archive",
                args.folder.display(),
                args.agent
                    .map_or(String::new(), |agent| format!(" with counts of {agent}"))
            );
        };
        present.for_each(|other| {
            output::note(format_args!(
                "There are counts of {} too: add --agent {}.",
                other.wording().name,
                other.id()
            ))
        });
        crowd::keep_agent(&mut folder.people, agent);
        (agent, Vec::new())
    } else {
        let request = Request {
            origin: Origin {
                other_archives: archives,
                agents: asked.map_or(Selection::Usual, |agent| Selection::One(agent.id())),
                machine: places::machine(),
                ..Origin::default()
            },
            window: judged,
            detail: Detail::Counts,
            ..Request::of_paths(Vec::new())
        };
        let dataset = match has_sums {
            true => aggregates::load(&args.folder, &request, &Progress::default())?.swap_remove(0),
            false => load::load(&request, &Progress::default())?,
        };
        let (team, members) = crowd::of_team(&dataset.engine, window)?;
        folder = team;
        (dataset.agent, members)
    };
    let report = crowd::analyse(folder, members, agent, [window, judged])?;
    let stem = format!("coalmine-crowd-{}", flags::today(window.zone));
    args.delivery.deliver(&report, Path::new(&stem), |format| {
        pages::of("crowd", &report, format)
    })?;
    Ok(args
        .delivery
        .outcome([&report.conclusion], report.has_standing_change()))
}

fn init(args: &Args) -> Result<Outcome> {
    let path = args.folder.join(WORKFLOW);
    ensure!(
        !path.exists(),
        "{} exists. Delete it to have it written again",
        path.display()
    );
    let source = match args.install.source()? {
        // A pull request from a fork is not given the repository's variables.
        Source::Variables => Source::Git {
            url: String::new(),
            revision: String::new(),
        },
        given => given,
    };
    files::write(
        &path,
        crate::render::text("crowd.yml.workflow-template", &source.context())?,
    )?;
    output::note(format_args!(
        "Wrote {}. People add their files to people/ by pull request.\nIn the repository's settings, have Pages deploy from GitHub Actions.",
        path.display()
    ));
    if args.install.is_left_open() {
        output::note(
            "Fill in COALMINE_SOURCE and COALMINE_PIN at its top too, or pass --source with --rev or --sha256.",
        );
    }
    Ok(Outcome::Clear)
}
