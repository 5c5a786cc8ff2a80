//! Folds the folders that are one repository into one project. It is done on every reading, since
//! it depends on which checkouts the whole history has.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use polars::prelude::DataFrame;

use crate::columns::{column, values};
use crate::records::names::on_a_drive;

/// Rewrites `project` in a frame that also has `member`.
pub(crate) fn fold(frame: &mut DataFrame) -> Result<()> {
    let members: Vec<String> = values(frame, "member")?;
    let projects: Vec<String> = values(frame, "project")?;
    let mut histories: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (member, project) in members.iter().zip(&projects) {
        histories
            .entry(member)
            .or_default()
            .insert(project.as_str());
    }
    let folded: BTreeMap<_, _> = histories
        .iter()
        .map(|(member, folders)| (*member, repositories(folders)))
        .collect();
    let names = members
        .iter()
        .zip(&projects)
        .map(|(member, project)| &folded[member][project.as_str()]);
    frame.with_column(column("project", names)?)?;
    Ok(())
}

/// The project of each of one person's folders.
fn repositories<'a>(folders: &BTreeSet<&'a str>) -> BTreeMap<&'a str, String> {
    let place = |folder: &str| on_a_drive(folder).unwrap_or_else(|| folder.to_owned());
    let mut spellings = BTreeMap::new();
    let mut checkouts: BTreeMap<String, Vec<&str>> = BTreeMap::new();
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
    let project = |folder: &str| {
        let named = Worktree::at(folder).map_or(folder.to_owned(), |worktree| {
            worktree.repository(&checkouts)
        });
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

impl<'a> Worktree<'a> {
    fn at(folder: &'a str) -> Option<Self> {
        let mut parts: Vec<_> = folder.split('/').collect();
        let holds_worktrees = |at: &usize| {
            let is_a_tools = parts[at - 1].starts_with('.') || parts[at - 1] == "conductor";
            parts[*at].ends_with("worktrees") || (parts[*at] == "workspaces" && is_a_tools)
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
            // After the owner's name, or an id.
            (".archon" | ".codex", _) => vec![at + 2, at + 1],
            (above, _) if above.starts_with('.') || above == "~" => vec![at + 1, at + 2, at + 3],
            // `shop/worktrees/x` is inside its repository, and `src/worktrees/shop/x` is not.
            _ if parts.len() == at + 2 => vec![at - 1, at + 1],
            _ => vec![at + 1, at - 1, at + 2],
        };
        candidates.retain(|&part| part < parts.len());
        Some(Self { parts, candidates })
    }

    /// The checkout of its name if there is just one, and else its own path as far as that name.
    fn repository(&self, checkouts: &BTreeMap<String, Vec<&str>>) -> String {
        let named = |&part: &usize| Some((part, checkouts.get(&self.parts[part].to_lowercase())?));
        match self.candidates.iter().find_map(named) {
            Some((_, only)) if only.len() == 1 => only[0].to_owned(),
            found => self.parts[..=found.map_or(self.candidates[0], |found| found.0)].join("/"),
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
            &["~/work/api", "~/play/api", "~/.warp/worktrees/api/x"],
            &["/srv/Shop", "/srv/shop", "C:/shop", "D:/shop"],
        ] {
            assert_eq!(projects(apart).len(), apart.len(), "{apart:?}");
        }
    }
}
