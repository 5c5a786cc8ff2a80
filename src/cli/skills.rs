//! `coalmine skills install`: the Agent Skills, into Claude Code's skills folder.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;

use super::output::{self, Outcome};
use crate::base::files;
use crate::logs::agents::claude;

const SKILLS: [(&str, &str); 4] = [
    ("cc-canary", include_str!("../../skills/cc-canary/SKILL.md")),
    (
        "cc-canary-html",
        include_str!("../../skills/cc-canary-html/SKILL.md"),
    ),
    ("canary", include_str!("../../skills/canary/SKILL.md")),
    (
        "arm-synthetics",
        include_str!("../../skills/arm-synthetics/SKILL.md"),
    ),
];

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Copy the skills to where Claude Code finds them
    #[command(after_help = "\
Examples:
  coalmine skills install
  coalmine skills install cc-canary --dir .claude/skills     One skill, for this repository")]
    Install {
        /// The skills to install [default: all]
        #[arg(value_name = "SKILL", value_parser = PossibleValuesParser::new(SKILLS.map(|skill| skill.0)))]
        names: Vec<String>,
        /// The skills folder [default: skills in CLAUDE_CONFIG_DIR, or in ~/.claude]
        #[arg(long)]
        dir: Option<PathBuf>,
        /// Replace skills of the same name that differ
        #[arg(long)]
        force: bool,
    },
}

pub(super) fn run(Command::Install { names, dir, force }: Command) -> Result<Outcome> {
    let default = || {
        let mut folder = claude::config_folders().into_iter().next()?;
        if folder.ends_with("projects") {
            folder.pop();
        }
        Some(folder.join("skills"))
    };
    let folder = dir
        .or_else(default)
        .context("there is no home folder. Pass --dir")?;
    let mut kept = Vec::new();
    for (name, text) in SKILLS
        .into_iter()
        .filter(|skill| names.is_empty() || names.iter().any(|name| name == skill.0))
    {
        let path = folder.join(name).join("SKILL.md");
        let state = match std::fs::read(&path) {
            Ok(found) if found == text.as_bytes() => "Up to date",
            Err(error) if error.kind() == ErrorKind::NotFound => {
                files::write(&path, text).map(|()| "Installed")?
            }
            _ if force => files::write(&path, text).map(|()| "Replaced")?,
            _ => {
                kept.push(path.display().to_string());
                continue;
            }
        };
        output::print(format!("{state}: {}\n", path.display()))?;
    }
    ensure!(
        kept.is_empty(),
        "left as they are, since they differ from this version's: {}. Pass --force to replace them",
        kept.join(", ")
    );
    Ok(Outcome::Clear)
}
