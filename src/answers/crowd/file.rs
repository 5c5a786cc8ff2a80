//! The shared file: a CSV that a person can read before posting it. `docs/crowd.md` gives its format.

use anyhow::{Context, Result, bail, ensure};
use chrono::NaiveDate;
use csv::StringRecord;

use crate::base::columns::Name;
use crate::base::spreadsheet::Sheet;
use crate::judge::crowd::contribution::{Contribution, Labels, Row, SHARED_COLUMNS};
use crate::logs::agents;
use crate::logs::records::names::Names;
use crate::store::window;

pub const FORMAT_VERSION: u32 = 1;
const KEYS: [&str; 10] = [
    "format_version",
    "id",
    "shared_on",
    "day",
    "agent",
    "model",
    "cli_version",
    "effort",
    "provider",
    "counting",
];
/// The first files had no such column.
const PLAN: &str = "plan";
/// No agent wrote logs before this.
const FIRST_DAY: NaiveDate = NaiveDate::from_ymd_opt(2025, 1, 1).unwrap();
/// Far above a day's tokens, and low enough that sums stay finite.
const LARGEST_COUNT: u64 = 1 << 50;

pub fn write(id: &str, shared_on: NaiveDate, rows: &[Row<i64>]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(KEYS.iter().chain([&PLAN]).chain(&*SHARED_COLUMNS))?;
    for Row {
        day,
        labels,
        counts,
    } in rows
    {
        let keys: [&dyn ToString; KEYS.len() + 1] = [
            &FORMAT_VERSION,
            &id,
            &shared_on,
            day,
            &labels.agent,
            &labels.model,
            &labels.cli_version,
            &labels.effort,
            &labels.provider,
            &labels.counting,
            &labels.plan,
        ];
        let counts = counts.iter().map(|&count| match count {
            ..0 => String::new(),
            count => count.to_string(),
        });
        writer.write_record(keys.iter().map(|key| key.to_string()).chain(counts))?;
    }
    Ok(writer.into_inner()?)
}

pub struct Shared {
    pub shared_on: NaiveDate,
    pub contribution: Contribution,
    /// The agent of each row that was left out, since only a later release knows it.
    pub unknown_agents: Vec<Name>,
}

/// A count that it has no column for was not counted. No date in it may be after `latest`.
pub fn read(text: &str, latest: NaiveDate) -> Result<Shared> {
    let sheet = Sheet::find(text, KEYS[0]).context("it is no file of `coalmine share`")?;
    let place = |name: &str| sheet.header.iter().position(|own| own == name);
    let version = sheet.rows().next().context("it has no rows")?.1;
    let version = version.get(place(KEYS[0]).unwrap_or(0)).unwrap_or_default();
    if version
        .parse()
        .is_ok_and(|version: u32| version > FORMAT_VERSION)
    {
        bail!("it has format {version}, and this coalmine reads up to {FORMAT_VERSION}");
    }
    let keys = KEYS
        .iter()
        .map(|key| place(key).with_context(|| format!("it has no column {key}")));
    let mut reader = Reader {
        keys: keys.collect::<Result<_>>()?,
        counts: SHARED_COLUMNS.iter().map(|id| place(id)).collect(),
        plan: place(PLAN),
        width: sheet.header.len(),
        names: Names::default(),
        owner: None,
        unknown_agents: Vec::new(),
        latest,
    };
    let rows = sheet
        .rows()
        .map(|(line, record)| reader.row(&record).with_context(|| format!("line {line}")));
    let mut rows = rows
        .filter_map(Result::transpose)
        .collect::<Result<Vec<_>>>()?;
    rows.sort_by(|a, b| (a.day, &a.labels).cmp(&(b.day, &b.labels)));
    rows.shrink_to_fit();
    if let Some(two) = rows
        .windows(2)
        .find(|two| (two[0].day, &two[0].labels) == (two[1].day, &two[1].labels))
    {
        bail!("it has a row of {} twice", two[0].day);
    }
    let (person, shared_on) = reader.owner.context("it has no rows")?;
    Ok(Shared {
        shared_on,
        contribution: Contribution { person, rows },
        unknown_agents: reader.unknown_agents,
    })
}

struct Reader {
    keys: Vec<usize>,
    counts: Vec<Option<usize>>,
    plan: Option<usize>,
    width: usize,
    names: Names,
    owner: Option<(String, NaiveDate)>,
    unknown_agents: Vec<Name>,
    latest: NaiveDate,
}

impl Reader {
    /// `None` for a row of an unknown agent. Its errors quote no cell, since they may be published.
    fn row(&mut self, record: &StringRecord) -> Result<Option<Row>> {
        ensure!(
            record.len() == self.width,
            "it has {} cells, and the header {}",
            record.len(),
            self.width
        );
        let [
            version,
            id,
            shared_on,
            day,
            agent,
            model,
            cli_version,
            effort,
            provider,
            counting,
        ] = std::array::from_fn(|key| &record[self.keys[key]]);
        ensure!(
            version.parse() == Ok(FORMAT_VERSION),
            "format_version is not {FORMAT_VERSION}"
        );
        let date = |name: &str, cell: &str| {
            let date = window::parse_date(cell).ok();
            date.filter(|date| (FIRST_DAY..=self.latest).contains(date))
                .with_context(|| {
                    format!("{name} is no date like 2026-05-01, from {FIRST_DAY} to today")
                })
        };
        match &self.owner {
            Some((own, _)) => ensure!(
                own.eq_ignore_ascii_case(id),
                "its id is not that of the rows before"
            ),
            None => {
                ensure!(is_id(id), "id is not up to 64 letters, digits and hyphens");
                self.owner = Some((id.to_lowercase(), date("shared_on", shared_on)?));
            }
        }
        let mut known = agents::ALL.iter().map(|agent| agent.id());
        let Some(agent) = known.find(|id| id.eq_ignore_ascii_case(agent)) else {
            // The rest of its row may follow rules that only the later release knows.
            ensure!(
                is_id(agent),
                "agent is not up to 64 letters, digits and hyphens"
            );
            self.unknown_agents
                .push(self.names.label(Some(&agent.to_lowercase())));
            return Ok(None);
        };
        let count = |(place, name): (&Option<usize>, &&str)| match place.map(|at| &record[at]) {
            None | Some("") => Ok(-1.0),
            Some(cell) => (cell.parse::<u64>().ok())
                .filter(|count| *count <= LARGEST_COUNT)
                .map(|count| count as f32)
                .with_context(|| format!("{name} is no count")),
        };
        let [model, cli_version, effort, provider] =
            [model, cli_version, effort, provider].map(|name| self.names.label(Some(name)));
        Ok(Some(Row {
            day: date("day", day)?,
            labels: Labels {
                agent: self.names.verbatim(agent),
                model,
                cli_version,
                effort,
                provider,
                plan: self.names.label(self.plan.map(|at| &record[at])),
                counting: counting.parse().ok().context("counting is no number")?,
            },
            counts: self
                .counts
                .iter()
                .zip(&*SHARED_COLUMNS)
                .map(count)
                .collect::<Result<_>>()?,
        }))
    }
}

fn is_id(cell: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    (1..=64).contains(&cell.len()) && cell.bytes().all(is_plain)
}
