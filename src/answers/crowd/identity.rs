//! The random id that a person shares under. It is kept, so that their next file replaces the last.

use std::path::Path;

use anyhow::Result;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::base::versioned;

const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Identity {
    schema_version: u32,
    id: String,
}

/// `None` until they have shared.
pub fn read(path: &Path) -> Result<Option<String>> {
    let stored = path
        .exists()
        .then(|| versioned::read::<Identity>(path, SCHEMA_VERSION));
    Ok(stored.transpose()?.map(|stored| stored.id))
}

pub fn read_or_make(path: &Path) -> Result<String> {
    if let Some(id) = read(path)? {
        return Ok(id);
    }
    let identity = Identity {
        schema_version: SCHEMA_VERSION,
        // The letter keeps a spreadsheet from taking it for a number.
        id: format!("p{:016x}", rand::rng().random::<u64>()),
    };
    files::write(path, serde_json::to_string(&identity)? + "\n")?;
    Ok(identity.id)
}
