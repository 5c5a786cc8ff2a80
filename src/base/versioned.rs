//! Reading the JSON files that one run leaves for a later one.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::DeserializeOwned;

#[derive(Deserialize)]
struct Versioned {
    schema_version: u32,
}

/// Looks at the version first, so that a newer file is not reported as a damaged one.
pub fn read<T: DeserializeOwned>(path: &Path, version: u32) -> Result<T> {
    let name = path.display();
    let bytes = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let damaged = |error: serde_json::Error| {
        // The parser's own message can quote the file.
        anyhow::anyhow!("{name} is damaged at line {}; delete it", error.line())
    };
    let found = serde_json::from_slice::<Versioned>(&bytes)
        .map_err(damaged)?
        .schema_version;
    if found > version {
        bail!(
            "{name} has schema version {found}, and this coalmine reads up to {version}; upgrade coalmine"
        );
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}
