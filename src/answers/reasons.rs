//! Each explanation as a sentence that names the thing, with what to try.

use anyhow::Result;

use super::naming::Naming;
use super::setup::{self, ItemKind, SetupChange, Turn};
use crate::base::text::one_line;
use crate::judge::explanation::{Explanation, Fact, Grounds};
use crate::judge::result::{Change, Evidence};
use crate::judge::work::Cell;
use crate::logs::agents::Wording;
use crate::signals;
use crate::store::load::Dataset;

const NAME_CHARS: usize = 60;
const ITEMS_NAMED: usize = 2;

/// Fills in the words of each change's explanations. `cells` are those that were judged.
pub fn word(
    changes: &mut [Change],
    dataset: &Dataset,
    cells: &[&Cell],
    is_anonymous: bool,
) -> Result<()> {
    let mut all = changes.iter().flat_map(|change| &change.explanations);
    let is_setup_needed = all.any(|of| matches!(of.kind, Fact::Setup | Fact::Instructions));
    let setup = match is_setup_needed && dataset.logs.is_some() {
        true => setup::changes(dataset, is_anonymous)?,
        false => Vec::new(),
    };
    let (naming, wording) = (Naming::new(cells, is_anonymous), dataset.agent.wording());
    for change in changes {
        let mut explanations = std::mem::take(&mut change.explanations);
        for found in &mut explanations {
            found.project = found.project.as_deref().map(|path| naming.project(path));
            let teller = Teller {
                found,
                change,
                setup: &setup,
                wording,
            };
            let (text, advice) = teller.tell();
            (found.text, found.advice) = (
                text,
                if change.is_worse {
                    advice
                } else {
                    String::new()
                },
            );
        }
        change.explanations = explanations;
    }
    Ok(())
}

pub fn provider(name: &str) -> &'static str {
    match name {
        "first_party" => "the maker’s own API",
        "bedrock" => "Amazon Bedrock",
        "vertex" => "Google Vertex AI",
        _ => "a gateway",
    }
}

struct Teller<'a> {
    found: &'a Explanation,
    change: &'a Change,
    setup: &'a [SetupChange],
    wording: Wording,
}

/// A backtick would end the command that a name is set in.
fn shown(name: &Option<String>) -> Option<String> {
    Some(one_line(&name.as_deref()?.replace('`', "'"), NAME_CHARS))
}

impl Teller<'_> {
    fn on(&self) -> String {
        let date = self
            .found
            .date
            .map(|date| date.format(" on %-d %B").to_string());
        date.unwrap_or_default()
    }

    fn percent(&self) -> String {
        format!("{:.0}%", 100.0 * self.found.share.unwrap_or(0.0))
    }

    /// The end of a sentence.
    fn weight(&self) -> String {
        match self.found.share {
            Some(_) => format!(", which accounts for {} of it.", self.percent()),
            None => ".".into(),
        }
    }

    fn term(&self, placeholder: &str) -> String {
        self.wording.fill(placeholder)
    }

    /// The sentence, and what to try.
    fn tell(&self) -> (String, String) {
        let (found, on, weight) = (self.found, self.on(), self.weight());
        let (from, to) = (shown(&found.from), shown(&found.to));
        match (found.kind, from, to) {
            (Fact::Provider, from, to) => (
                format!(
                    "Requests moved{} to {}{on}{weight}",
                    from.map_or(String::new(), |from| format!(" from {}", provider(&from))),
                    provider(&to.unwrap_or_default())
                ),
                self.term("Check that it passes thinking and caching through, or run a few sessions without {provider_setting}."),
            ),
            (Fact::ToolSearch, ..) => (
                format!("{} of it is in requests that directly follow the agent’s own search for tools.", self.percent()),
                self.term("Have tools loaded as a session starts, with {no_tool_search}. That makes the starting context larger."),
            ),
            (Fact::Effort, from, to) => {
                let levels = from.zip(to).map(|(from, to)| format!(" from {from} to {to}"));
                let who = if found.is_user_side { "You changed the effort level" } else { "The logged effort went" };
                (
                    format!("{who}{}{on}{weight}", levels.unwrap_or_default()),
                    self.term("Set the effort level again with {effort}."),
                )
            }
            (Fact::Model, from, to) => self.model(from, to.unwrap_or_default()),
            (Fact::ContextLength, _, band) => {
                let band = band.unwrap_or_default();
                let text = match found.grounds {
                    Grounds::Breakdown => format!("{} of it is in contexts of {band} tokens.", self.percent()),
                    _ => format!("More of the work is in contexts of {band} tokens{weight}"),
                };
                (text, "Start a new session between tasks, or use `/compact` earlier.".into())
            }
            (Fact::Work, _, task) => self.work(task),
            (Fact::Setup, from, to) => self.setup([from, to]),
            (Fact::Instructions, ..) => {
                let edited = self.near(|of| of.kind == ItemKind::Instructions);
                let file = edited.first().cloned().unwrap_or_else(|| self.term("{instructions}"));
                let project = shown(&found.project).unwrap_or_default();
                (
                    format!("{file} was edited{on}, in {project}{weight}"),
                    format!("Read that day’s edit to {file} with `git log -p`, and try a few sessions without it."),
                )
            }
            (Fact::CliVersion, Some(from), Some(to)) => (
                format!("CLI {to} arrived{on}. Only the date speaks for that."),
                format!("Go back to CLI {from} for some sessions a day, on the same work. `coalmine compare` can then tell the version from the date."),
            ),
            (Fact::CliVersion, ..) => (
                format!("{} CLI versions arrived when it may have begun. Only the date speaks for that.", self.change.cli_versions.unwrap_or_default()),
                String::new(),
            ),
        }
    }

    fn model(&self, from: Option<String>, to: String) -> (String, String) {
        let is_of_tokens = signals::find(self.change.signal).is_some_and(|of| of.is_context_size);
        let text = match &from {
            Some(from) => format!(
                "Model {to} took over from {from}{}{}",
                self.on(),
                self.weight()
            ),
            None => format!("More of the work is on {to}{}", self.weight()),
        };
        let remark = if is_of_tokens {
            " Models can count the same text as more or fewer tokens."
        } else {
            ""
        };
        let other = from.unwrap_or("another model".into());
        let advice = format!(
            "Go back to {other} with {} for some sessions a day. `coalmine compare` can then tell the model from the date.",
            self.term("{model}")
        );
        (text + remark, advice)
    }

    fn work(&self, task: Option<String>) -> (String, String) {
        let (found, project) = (self.found, shown(&self.found.project));
        let alone = || "Look at one project at a time with `--project NAME`.".to_owned();
        match (self.change.evidence, project, task) {
            (Evidence::PromptsChanged, ..) => (
                "The length of prompts changed with it.".into(),
                String::new(),
            ),
            (Evidence::SessionsChanged, ..) => (
                "The length of sessions changed with it.".into(),
                "Start a new session between tasks, or use `/compact` earlier.".into(),
            ),
            (_, Some(project), _) if found.grounds == Grounds::Breakdown => (
                format!("{} of it is in {project}.", self.percent()),
                alone(),
            ),
            (_, Some(project), _) => (
                format!("More of the work is in {project}{}", self.weight()),
                alone(),
            ),
            (.., Some(task)) => (
                format!("More of the work is “{task}” tasks{}", self.weight()),
                alone(),
            ),
            _ => (format!("The mix of work changed{}", self.weight()), alone()),
        }
    }

    /// The names of what changed on the explanation's day, the largest first.
    fn near(&self, is_wanted: impl Fn(&SetupChange) -> bool) -> Vec<String> {
        let all = self
            .setup
            .iter()
            .filter(|of| Some(of.day) == self.found.date && is_wanted(of));
        let mut all = Vec::from_iter(all);
        all.sort_by(|a, b| b.tokens.total_cmp(&a.tokens));
        let name = |of: &&SetupChange| {
            Some(format!(
                "{}{}",
                of.kind.noun(),
                shown(&Some(of.name.clone()))?
            ))
        };
        all.iter().filter_map(name).take(ITEMS_NAMED).collect()
    }

    fn setup(&self, sizes: [Option<String>; 2]) -> (String, String) {
        let [from, to] = sizes.map(|tokens| {
            let tokens = tokens.and_then(|tokens| tokens.parse::<f64>().ok());
            format!("{:.1}K", tokens.unwrap_or(0.0) / 1e3)
        });
        let turn = if self.change.is_worse {
            Turn::Added
        } else {
            Turn::Removed
        };
        let named = self
            .near(|of| {
                of.change == turn && matches!(of.kind, ItemKind::McpServer | ItemKind::Skill)
            })
            .join(" and ");
        let mut text = format!(
            "What a session lists of servers and skills went from about {from} to {to} tokens{}{}",
            self.on(),
            self.weight()
        );
        let mut advice = "`coalmine setup` says what is loaded and never used.".to_owned();
        if !named.is_empty() {
            text += &format!(
                " That day {named} {}.",
                if turn == Turn::Added {
                    "came in"
                } else {
                    "went"
                }
            );
            advice = format!(
                "If you do not need {named}, {} {advice}",
                self.term("{turn_off}.")
            );
        }
        (text, advice)
    }
}
