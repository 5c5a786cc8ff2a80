//! Folds the folders that are one repository into one project. It is done on every reading, since
//! it depends on which checkouts the whole history has.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use polars::prelude::DataFrame;

use crate::base::columns::{Name, set_column, values};
use crate::logs::agents::{self, Agent};
use crate::logs::records::paths::on_a_drive;

/// The folders that are no worktrees, by their last part in lower case.
type Checkouts<'a> = BTreeMap<String, Vec<&'a str>>;

/// Rewrites `project` in a frame that also has `member`. A `folder` is where a part of a session ran.
pub fn fold(frame: &mut DataFrame) -> Result<()> {
    let members: Vec<Name> = values(frame, "member")?;
    let projects: Vec<Name> = values(frame, "project")?;
    let folders: Vec<Name> = values(frame, "folder").unwrap_or_default();
    let mut histories: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (member, folder) in [&projects, &folders]
        .into_iter()
        .flat_map(|all| members.iter().zip(all))
    {
        histories.entry(member).or_default().insert(&**folder);
    }
    let each = histories.iter();
    let folded = BTreeMap::from_iter(each.map(|(member, own)| (*member, repositories(own))));
    let rows = members.iter().zip(&projects);
    let names = rows.map(|(member, project)| &folded[member][&**project]);
    set_column(frame, "project", names)
}

/// The project of each of one person's folders.
fn repositories<'a>(folders: &BTreeSet<&'a str>) -> BTreeMap<&'a str, String> {
    let place = |folder: &str| on_a_drive(folder).unwrap_or_else(|| folder.to_owned());
    let mut spellings = BTreeMap::new();
    let mut checkouts = Checkouts::new();
    for &folder in folders
        .iter()
        .filter(|folder| Worktree::at(folder).is_none())
    {
        spellings.entry(place(folder)).or_insert_with(|| {
            let name = folder.rsplit('/').next().unwrap_or(folder);
            checkouts
                .entry(name.to_lowercase())
                .or_default()
                .push(folder);
            folder
        });
    }
    // Tools that each keep worktrees of a repository with no checkout here share the first one's path.
    let mut without_checkout = BTreeMap::new();
    let mut project = |folder: &str| {
        let named = match Worktree::at(folder).or_else(|| Worktree::named_after(folder, &checkouts))
        {
            Some(worktree) => worktree.repository(&checkouts, &mut without_checkout),
            None => folder.to_owned(),
        };
        spellings
            .get(&place(&named))
            .map_or(named, |first| (*first).to_owned())
    };
    folders
        .iter()
        .map(|&folder| (folder, project(folder)))
        .collect()
}

/// A folder that some tool keeps for one piece of work on a repository.
struct Worktree<'a> {
    parts: Vec<&'a str>,
    /// The parts that may be the repository's name, the likeliest first.
    candidates: Vec<usize>,
}

/// Whether a tool's folder has an owner's name or an id before the repository's.
fn has_name_second(tool: &str) -> bool {
    let is_an_agents = |agent: &&dyn Agent| agent.conventions().outer_worktrees == Some(tool);
    tool == ".archon" || tool.contains("vibe-kanban") || agents::ALL.iter().any(is_an_agents)
}

impl<'a> Worktree<'a> {
    fn at(folder: &'a str) -> Option<Self> {
        let mut parts: Vec<_> = folder.split('/').collect();
        let holds_worktrees = |at: &usize| {
            let is_a_tools = parts[at - 1].starts_with('.') || parts[at - 1] == "conductor";
            let is_hidden = parts[*at].starts_with('.');
            parts[*at].ends_with("worktrees")
                || (parts[*at].ends_with("workspaces") && (is_a_tools || is_hidden))
        };
        let at = (1..parts.len() - 1).find(holds_worktrees)?;
        let beside = parts[at]
            .strip_suffix("worktrees")
            .and_then(|name| name.strip_suffix(['.', '-', '_']));
        let mut candidates = match (parts[at - 1], beside) {
            // `shop.worktrees/x`, next to `shop`.
            (_, Some(name)) if !name.is_empty() && !name.starts_with('.') => {
                parts[at] = name;
                vec![at]
            }
            ("conductor" | ".warp" | ".cursor", _) => vec![at + 1],
            (above, _) if has_name_second(above) || has_name_second(parts[at]) => {
                vec![at + 2, at + 1]
            }
            (above, _) if above.starts_with('.') || above == "~" => vec![at + 1, at + 2, at + 3],
            // `shop/worktrees/x` is inside its repository, and `src/worktrees/shop/x` is not.
            _ if parts.len() == at + 2 => vec![at - 1, at + 1],
            _ => vec![at + 1, at - 1, at + 2],
        };
        candidates.retain(|&part| part < parts.len());
        Some(Self { parts, candidates })
    }

    /// `TOOL/workspaces/NAME/x` of a tool that is not known, where NAME is also a checkout's.
    fn named_after(folder: &'a str, checkouts: &Checkouts) -> Option<Self> {
        let parts: Vec<_> = folder.split('/').collect();
        let at = (2..parts.len().saturating_sub(2)).find(|&at| parts[at] == "workspaces")?;
        let is_named = checkouts.contains_key(&parts[at + 1].to_lowercase());
        is_named.then(|| Self {
            parts,
            candidates: vec![at + 1],
        })
    }

    /// The checkout of its name if there is just one, and else a worktree's path as far as that name.
    fn repository(
        &self,
        checkouts: &Checkouts,
        without_checkout: &mut BTreeMap<String, String>,
    ) -> String {
        let name = |part: usize| self.parts[part].to_lowercase();
        let path = |part: usize| self.parts[..=part].join("/");
        let named = |&part: &usize| Some((part, checkouts.get(&name(part))?));
        match self.candidates.iter().find_map(named) {
            Some((_, only)) if only.len() == 1 => only[0].to_owned(),
            Some((part, _)) => path(part),
            None => {
                let part = self.candidates[0];
                let first = without_checkout.entry(name(part));
                first.or_insert_with(|| path(part)).clone()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn projects(folders: &[&str]) -> Vec<String> {
        Vec::from_iter(BTreeSet::from_iter(
            repositories(&folders.iter().copied().collect()).into_values(),
        ))
    }

    #[test]
    fn worktrees_fold_into_each_other_and_into_a_checkout_of_their_name() {
        for two in [
            [
                "~/conductor/workspaces/shop/oslo",
                "~/conductor/workspaces/shop/lima/src",
            ],
            ["~/.warp/worktrees/shop/feat/x", "~/.warp/worktrees/shop/y"],
            [
                "~/.archon/worktrees/acme/shop/a/b",
                "~/.archon/worktrees/acme/shop/c",
            ],
            ["~/.claude-worktrees/shop/x", "~/.claude-worktrees/shop/y"],
            ["~/.other/worktrees/shop/x", "~/.other/worktrees/shop/y"],
            [
                "~/.vibe-kanban-workspaces/1a-fix/shop",
                "~/.vibe-kanban-workspaces/2b/shop/web",
            ],
            [
                "/tmp/vibe-kanban/worktrees/1a/shop",
                "~/.codex/worktrees/2b/shop",
            ],
            [
                "~/conductor/workspaces/shop/oslo",
                "~/.archon/workspaces/acme/shop/worktrees/x",
            ],
            ["~/src/shop.worktrees/x", "~/src/shop-worktrees/y"],
            ["~/src/shop/worktrees/x", "~/src/shop/worktrees/y"],
        ] {
            assert!(
                matches!(&projects(&two)[..], [one] if one.ends_with("/shop")),
                "{two:?}"
            );
            assert_eq!(projects(&[two[0], two[1], "~/src/shop"]), ["~/src/shop"]);
        }
        assert_eq!(
            projects(&["~/tool/workspaces/shop/x", "~/src/shop"]),
            ["~/src/shop"]
        );
        assert_eq!(
            projects(&["C:/shop", "c:/Shop", "/c/shop", "/mnt/c/shop"]).len(),
            1
        );
    }

    #[test]
    fn different_repositories_stay_apart() {
        for apart in [
            &[
                "~/conductor/workspaces/shop/docs",
                "~/conductor/workspaces/api/docs",
                "~/src/docs",
            ][..],
            &[
                "~/.archon/worktrees/acme/shop/x",
                "~/.archon/worktrees/acme/api/x",
            ],
            &["~/workspaces/acme/shop", "~/workspaces/acme/api"],
            &["~/src/workspaces/acme/shop", "~/src/workspaces/acme/api"],
            &["~/work/api", "~/play/api", "~/.warp/worktrees/api/x"],
            &["/srv/Shop", "/srv/shop", "C:/shop", "D:/shop"],
        ] {
            assert_eq!(projects(apart).len(), apart.len(), "{apart:?}");
        }
    }
}
