//! pi. `docs/agents.md` says how each kind of line is counted.

mod line;
mod tools;
mod tree;

use std::io;
use std::path::PathBuf;

use super::agent::{Agent, PublicNames, Wording};
use super::transcript::{self, Transcriber, Transcript};
use crate::base::home::{folders_in, under_home};
use crate::logs::jsonl::Json;
use crate::logs::jsonl::discover::Found;
use crate::logs::records::{Conventions, LogFile};

const HOME_VARIABLE: &str = "PI_CODING_AGENT_DIR";

pub struct Pi;

impl Agent for Pi {
    fn id(&self) -> &'static str {
        "pi"
    }

    fn wording(&self) -> Wording {
        Wording {
            name: "pi",
            folder_variable: HOME_VARIABLE,
            retention: "logs get deleted",
            resume: "pi --session",
            terms: include_str!("terms.txt"),
        }
    }

    fn conventions(&self) -> Conventions {
        transcript::CONVENTIONS
    }

    fn default_logs(&self) -> Vec<PathBuf> {
        let mut homes = folders_in(HOME_VARIABLE);
        if homes.is_empty() {
            homes.extend(under_home(".pi/agent"));
        }
        let usual = homes.into_iter().map(|home| home.join("sessions"));
        usual
            .chain(folders_in("PI_CODING_AGENT_SESSION_DIR"))
            .collect()
    }

    fn recognise(&self, log: &Found, record: Json) -> Option<LogFile> {
        line::is_pi(record).then(|| transcript::log_file(log))
    }

    fn counts(&self) -> &'static str {
        "cache_write_1h_tokens known_lifetime_tokens signed_thoughts signature_chars unmeasured_thoughts \
        model_choices effort_choices chosen_effort_levels retried_requests cut_off_responses"
    }

    fn public_names(&self) -> PublicNames {
        PublicNames {
            tools: "bash codemode edit find grep ls powershell read subagent write",
            efforts: "off minimal low medium high xhigh max",
            ..PublicNames::default()
        }
    }
}

impl Transcriber for Pi {
    fn transcript(&self, log: &Found) -> io::Result<Transcript> {
        let lines = transcript::of_lines(log, line::read)?;
        Ok(Transcript {
            entries: tree::entries(lines.entries),
            tally: lines.tally,
        })
    }
}
