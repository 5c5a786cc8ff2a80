//! What happens in a simulated history, and when.

use std::ops::Range;

use rand::{Rng, RngExt};

use super::rates::{LogRatios, Rate};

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

const THINKING_SHARE: f64 = 0.65;
pub const PROJECTS: [&str; 3] = ["/simulated/shop", "/simulated/api", "/simulated/etl"];
/// Projects differ by about this much, in logs, even when none is meant to stand out.
const PROJECT_SPREAD: f64 = 0.2;

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Question,
    Review,
    Fix,
    Build,
}

impl Task {
    pub fn shift(self) -> LogRatios {
        let (reads, calls, loops) = match self {
            Self::Question => (8.0, 0.5, 0.5),
            Self::Review => (5.0, 1.0, 0.5),
            Self::Fix => (1.0, 1.0, 1.5),
            Self::Build => (0.7, 1.4, 1.0),
        };
        let shift = LogRatios::default()
            .times(Rate::ReadsPerEdit, reads)
            .times(Rate::CallsPerTurn, calls);
        let building = if self == Self::Build { 1.5 } else { 0.7 };
        shift
            .times(Rate::Loops, loops)
            .times(Rate::WriteShare, building)
            .times(Rate::BlindEdits, building)
            .times(Rate::Shortcuts, building)
    }
}

/// All that one session needs to know of its history.
pub struct Setting {
    pub project: &'static str,
    pub cwd: String,
    pub model: &'static str,
    pub cli_version: String,
    pub shift: LogRatios,
    pub task_weights: [(Task, f64); 4],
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

    pub fn setting(&self, day: usize, luck: &LogRatios, random: &mut impl Rng) -> Setting {
        let during = |scenario| self.scenario == scenario && self.change.contains(&day);
        let before = |scenario| self.scenario == scenario && !self.change.contains(&day);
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
        let [question, review, fix, build] = match self.scenario {
            _ if before(Scenario::NewTasks) => [0.4, 0.45, 0.05, 0.1],
            Scenario::NewTasks => [0.05, 0.05, 0.1, 0.8],
            _ => [0.2, 0.15, 0.3, 0.35],
        };
        let tools = if self.change.contains(&day) { 850 } else { 70 };
        let listed_tools = (self.scenario == Scenario::LargerSetup).then_some(tools);
        Setting {
            project: PROJECTS[project],
            cwd: if self.scenario == Scenario::Worktrees {
                format!(
                    "/home/simulated/conductor/workspaces{}/{:08x}",
                    PROJECTS[project].trim_start_matches("/simulated"),
                    random.random::<u32>()
                )
            } else {
                PROJECTS[project].to_owned()
            },
            unknown_read_share: if during(Scenario::UnknownTool) {
                0.6
            } else {
                0.0
            },
            denied_edit_share: if during(Scenario::DeniedEdits) {
                0.3
            } else {
                0.0
            },
            model: if is_second_model || has_moved_on {
                "claude-sonnet-4-6"
            } else {
                "claude-opus-4-6"
            },
            cli_version: self.cli_version(if is_held_back {
                self.change.start - 1
            } else {
                day
            }),
            shift: self.projects[project]
                .and(luck)
                .and(&LogRatios::published(size))
                .times(
                    Rate::CallsPerTurn,
                    if during(Scenario::Quieter) { 0.2 } else { 1.0 },
                ),
            task_weights: [
                (Task::Question, question),
                (Task::Review, review),
                (Task::Fix, fix),
                (Task::Build, build),
            ],
            thinking_shares: match self.scenario {
                _ if during(Scenario::ThinkingStops) || during(Scenario::Gateway) => [0.0; 2],
                _ if during(Scenario::LowerEffort) => [THINKING_SHARE / 3.0; 2],
                Scenario::LongerContexts => [THINKING_SHARE, THINKING_SHARE / 6.0],
                _ => [THINKING_SHARE; 2],
            },
            is_gateway: during(Scenario::Gateway),
            tool_search_share: if during(Scenario::ToolSearch) {
                0.04
            } else {
                0.0
            },
            listed_tools,
            start_tokens: if during(Scenario::NewTokenizer) {
                22_500
            } else {
                15_000
            } + 15 * listed_tools.unwrap_or(0),
            growth: match self.scenario {
                _ if before(Scenario::LongerContexts) => [1000.0, 100_000.0],
                Scenario::LongerContexts => [5000.0, 600_000.0],
                _ => [3000.0, 150_000.0],
            },
            edits_instructions: self.scenario == Scenario::NewInstructions
                && day == self.change.start,
            lowers_effort: self.scenario == Scenario::LowerEffort && day == self.change.start,
            is_thinking_hidden: during(Scenario::Recording),
            are_counts_final: !before(Scenario::Recording),
            bash_read_share: if during(Scenario::Recording) {
                0.6
            } else {
                0.03
            },
            delegated_read_share: if during(Scenario::Delegation) {
                0.7
            } else {
                0.02
            },
        }
    }
}
