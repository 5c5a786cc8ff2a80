//! What happens in a simulated history, and when.

use std::ops::Range;

use rand::{Rng, RngExt};

use super::rates::{LogRatios, Rate};
use crate::logs::text::prompt::Task;

pub const DAYS: usize = 60;
/// The days of the earlier one, where a history has two.
const FIRST_REGRESSION: Range<usize> = 14..28;

// A scenario's position is part of its seed. Add new ones last, or `docs/method.md` goes stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scenario {
    /// Nothing changes
    Steady,
    /// Nothing changes, and each day resembles the last (correlation 0.4)
    Correlated,
    /// Nothing changes, and two models share the work
    TwoModels,
    /// Most work moves to a new project with much worse rates
    NewProject,
    /// One project goes from reviews and questions to building
    NewTasks,
    /// Thinking is hidden, output counts become final and reads move into Bash
    Recording,
    /// Most reading moves into subagents
    Delegation,
    /// Days get five times quieter, and nothing else changes
    Quieter,
    /// Everything improves
    Improvement,
    /// The published regression arrives with a CLI version
    Regression,
    /// Half the published regression, in logs
    HalfRegression,
    /// The published regression, on one of two models that share the work
    OneOfTwoModels,
    /// Twenty days of the published regression, then recovery
    Recovery,
    /// Most reading moves to a tool that coalmine does not know
    UnknownTool,
    /// A hook starts denying edits
    DeniedEdits,
    /// The published regression, with a worktree for each session
    Worktrees,
    /// The published regression, while the CLI version before it stays in use
    SideBySide,
    /// Twenty days of the published regression, then a move to another model
    DroppedModel,
    /// A model regresses and is dropped, and later the next one regresses
    SecondRegression,
    /// Thinking stops, and stays away on the model that takes over a week later
    ThinkingStops,
    /// Requests move to a gateway that passes on no thinking and no caching
    Gateway,
    /// The agent starts to search for tools, and the next request misses the cache
    ToolSearch,
    /// Servers with hundreds of tools are added
    LargerSetup,
    /// A new model counts the same text as half as many tokens again
    NewTokenizer,
    /// Contexts get longer, and long ones have always had less thinking
    LongerContexts,
    /// CLAUDE.md is edited, with the effect of the published regression
    NewInstructions,
    /// The person lowers the effort level, and there is less thinking
    LowerEffort,
}

impl Scenario {
    pub fn day_to_day_correlation(self) -> f64 {
        if self == Self::Correlated { 0.4 } else { 0.0 }
    }
}

pub const TASKS: [Task; 4] = [Task::Question, Task::Review, Task::Fix, Task::Build];
const THINKING_SHARE: f64 = 0.65;
pub const PROJECTS: [&str; 3] = ["/simulated/shop", "/simulated/api", "/simulated/etl"];
/// Projects differ by about this much, in logs, even when none is meant to stand out.
const PROJECT_SPREAD: f64 = 0.2;

/// How a kind of task moves the rates.
pub fn shift_of(task: Task) -> LogRatios {
    let (reads, calls, loops, building) = match task {
        Task::Question => (8.0, 0.5, 0.5, 0.7),
        Task::Review => (5.0, 1.0, 0.5, 0.7),
        Task::Fix => (1.0, 1.0, 1.5, 0.7),
        Task::Build | Task::Other => (0.7, 1.4, 1.0, 1.5),
    };
    LogRatios::default()
        .times(Rate::ReadsPerEdit, reads)
        .times(Rate::CallsPerTurn, calls)
        .times(Rate::Loops, loops)
        .times(Rate::WriteShare, building)
        .times(Rate::BlindEdits, building)
        .times(Rate::Shortcuts, building)
}

/// All that one session needs to know of its history.
#[derive(Default)]
pub struct Conditions {
    pub project: &'static str,
    pub cwd: String,
    pub model: &'static str,
    pub cli_version: String,
    pub shift: LogRatios,
    /// In the order of [`TASKS`].
    pub task_weights: [f64; 4],
    /// Of the responses with a call, in short contexts and in long ones.
    pub thinking_shares: [f64; 2],
    pub is_gateway: bool,
    pub tool_search_share: f64,
    /// `None` where the log does not list them.
    pub listed_tools: Option<u64>,
    pub start_tokens: u64,
    /// What each response adds to the context, and the size past which that is compacted.
    pub growth: [f64; 2],
    pub edits_instructions: bool,
    pub lowers_effort: bool,
    pub is_thinking_hidden: bool,
    pub are_counts_final: bool,
    pub bash_read_share: f64,
    pub delegated_read_share: f64,
    pub unknown_read_share: f64,
    pub denied_edit_share: f64,
}

pub struct World {
    scenario: Scenario,
    /// The days on which the scenario's change is in force.
    pub change: Range<usize>,
    projects: [LogRatios; 3],
    release_days: Vec<usize>,
}

impl World {
    pub fn new(scenario: Scenario, random: &mut impl Rng) -> Self {
        let change = match scenario {
            Scenario::Recovery | Scenario::DroppedModel => {
                let start = random.random_range(15..=25);
                start..start + 20
            }
            Scenario::SecondRegression => random.random_range(44..=48)..DAYS,
            _ => random.random_range(20..=40)..DAYS,
        };
        let mut projects = [(); 3].map(|()| LogRatios::random(PROJECT_SPREAD, random));
        projects[2] = projects[2].and(&LogRatios::published(1.0));
        let is_release =
            |day: &usize| *day == change.start || *day == change.end || random.random_bool(0.18);
        Self {
            scenario,
            release_days: (1..DAYS).filter(is_release).collect(),
            change,
            projects,
        }
    }

    pub fn cli_version(&self, day: usize) -> String {
        format!(
            "2.1.{}",
            50 + self.release_days.partition_point(|&release| release <= day)
        )
    }

    pub fn conditions(&self, day: usize, luck: &LogRatios, random: &mut impl Rng) -> Conditions {
        let during = |scenario| self.scenario == scenario && self.change.contains(&day);
        let project = match self.scenario {
            Scenario::NewTasks | Scenario::NewInstructions => 0,
            _ if during(Scenario::NewProject) && random.random_bool(0.8) => 2,
            _ => usize::from(random.random_bool(0.35)),
        };
        let has_two_models = matches!(
            self.scenario,
            Scenario::TwoModels | Scenario::OneOfTwoModels
        );
        let is_second_model = has_two_models && random.random_bool(0.4);
        let has_moved_on = match self.scenario {
            Scenario::DroppedModel => day >= self.change.end,
            Scenario::SecondRegression => day >= FIRST_REGRESSION.end,
            Scenario::NewTokenizer => self.change.contains(&day),
            Scenario::ThinkingStops => day >= self.change.start + 7,
            _ => false,
        };
        let is_held_back = during(Scenario::SideBySide) && random.random_bool(0.25);
        let size = match self.scenario {
            Scenario::SecondRegression if FIRST_REGRESSION.contains(&day) => 1.0,
            _ if !self.change.contains(&day) || is_second_model || is_held_back => 0.0,
            Scenario::Regression
            | Scenario::Worktrees
            | Scenario::SideBySide
            | Scenario::Recovery
            | Scenario::DroppedModel
            | Scenario::SecondRegression
            | Scenario::NewInstructions
            | Scenario::OneOfTwoModels => 1.0,
            Scenario::HalfRegression => 0.5,
            Scenario::Improvement => -1.0,
            _ => 0.0,
        };
        let version_day = if is_held_back {
            self.change.start - 1
        } else {
            day
        };
        let shift = self.projects[project].and(luck);
        let mut conditions = Conditions {
            project: PROJECTS[project],
            cwd: PROJECTS[project].to_owned(),
            model: "claude-opus-4-6",
            cli_version: self.cli_version(version_day),
            shift: shift.and(&LogRatios::published(size)),
            task_weights: [0.2, 0.15, 0.3, 0.35],
            thinking_shares: [THINKING_SHARE; 2],
            start_tokens: 15_000,
            growth: [3000.0, 150_000.0],
            are_counts_final: true,
            bash_read_share: 0.03,
            delegated_read_share: 0.02,
            ..Conditions::default()
        };
        if is_second_model || has_moved_on {
            conditions.model = "claude-sonnet-4-6";
        }
        self.depart_from_usual(&mut conditions, day, random);
        conditions
    }

    /// What each scenario changes besides the model and the size of the regression.
    fn depart_from_usual(&self, conditions: &mut Conditions, day: usize, random: &mut impl Rng) {
        let (is_changed, is_first_day) = (self.change.contains(&day), day == self.change.start);
        match (self.scenario, is_changed) {
            (Scenario::NewTasks, false) => conditions.task_weights = [0.4, 0.45, 0.05, 0.1],
            (Scenario::NewTasks, true) => conditions.task_weights = [0.05, 0.05, 0.1, 0.8],
            (Scenario::Recording, false) => conditions.are_counts_final = false,
            (Scenario::Recording, true) => {
                (conditions.is_thinking_hidden, conditions.bash_read_share) = (true, 0.6)
            }
            (Scenario::Delegation, true) => conditions.delegated_read_share = 0.7,
            (Scenario::Quieter, true) => {
                conditions.shift = conditions.shift.times(Rate::CallsPerTurn, 0.2)
            }
            (Scenario::UnknownTool, true) => conditions.unknown_read_share = 0.6,
            (Scenario::DeniedEdits, true) => conditions.denied_edit_share = 0.3,
            (Scenario::Worktrees, _) => {
                let name = conditions.project.trim_start_matches("/simulated");
                let id = random.random::<u32>();
                conditions.cwd = format!("/home/simulated/conductor/workspaces{name}/{id:08x}");
            }
            (Scenario::ThinkingStops, true) => conditions.thinking_shares = [0.0; 2],
            (Scenario::Gateway, true) => {
                (conditions.thinking_shares, conditions.is_gateway) = ([0.0; 2], true)
            }
            (Scenario::ToolSearch, true) => conditions.tool_search_share = 0.04,
            (Scenario::LargerSetup, _) => {
                let tools = if is_changed { 850 } else { 70 };
                conditions.listed_tools = Some(tools);
                conditions.start_tokens += 15 * tools;
            }
            (Scenario::NewTokenizer, true) => conditions.start_tokens = 22_500,
            (Scenario::LongerContexts, _) => {
                conditions.thinking_shares[1] /= 6.0;
                conditions.growth =
                    [[1000.0, 100_000.0], [5000.0, 600_000.0]][usize::from(is_changed)];
            }
            (Scenario::NewInstructions, true) => conditions.edits_instructions = is_first_day,
            (Scenario::LowerEffort, true) => {
                conditions.thinking_shares = [THINKING_SHARE / 3.0; 2];
                conditions.lowers_effort = is_first_day;
            }
            _ => {}
        }
    }
}
