//! How a generated GitHub workflow installs coalmine.

use anyhow::{Context, Result, ensure};
use regex::regex;
use serde_json::{Value, json};

use crate::monitors::probe::address;

/// Where a workflow gets coalmine, and which one.
pub enum Source {
    Git {
        url: String,
        revision: String,
    },
    Binary {
        url: String,
        sha256: String,
    },
    /// Two variables of the workflow's own repository name the git URL and revision.
    Variables,
}

impl Source {
    pub fn git(url: &str, revision: &str) -> Result<Self> {
        let is_plain = regex!("^[[:alnum:]][[:alnum:]._/+-]*$").is_match(revision);
        ensure!(
            is_plain && !["HEAD", "main", "master"].contains(&revision),
            "--rev must be a commit or a tag, so that the version stays fixed"
        );
        Ok(Self::Git {
            url: public_url(url)?,
            revision: revision.to_owned(),
        })
    }

    pub fn binary(url: &str, sha256: &str) -> Result<Self> {
        ensure!(
            regex!("^[[:xdigit:]]{64}$").is_match(sha256),
            "--sha256 must be 64 hex digits, as sha256sum prints them"
        );
        Ok(Self::Binary {
            url: public_url(url)?,
            sha256: sha256.to_ascii_lowercase(),
        })
    }

    /// What `templates/install.workflow-template` is given.
    pub fn context(&self) -> Value {
        let (url, pin) = match self {
            Self::Git { url, revision: pin } | Self::Binary { url, sha256: pin } => {
                (url.as_str(), pin.as_str())
            }
            Self::Variables => ("${{ vars.COALMINE_SOURCE }}", "${{ vars.COALMINE_REV }}"),
        };
        json!({
            // A JSON string is a YAML one too.
            "source": json!(url).to_string(),
            "pin": json!(pin).to_string(),
            "rust": env!("CARGO_PKG_RUST_VERSION"),
            "is_binary": matches!(self, Self::Binary { .. }),
        })
    }
}

/// It will be committed, and Actions would evaluate a `${{` in it.
fn public_url(text: &str) -> Result<String> {
    let url = address::parse(text).context("--source")?.to_string();
    ensure!(
        address::without_credentials(&url) == url && !url.contains("${"),
        "--source goes into a committed file; give an address with no credentials or variables"
    );
    Ok(url)
}
