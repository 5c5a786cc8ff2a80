//! All of one person's rows, from an archive or straight from their logs.

use std::fs::File;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use tempfile::SpooledTempFile;

use super::part::{BATCH_ROWS, Part, Spool};
use crate::base::keys::combine;
use crate::store::tables::versions::Bridge;

/// This many batches stay as frames, since packing takes time. That is about a gigabyte of logs.
const UNPACKED_PARTS: usize = 3;

/// Past this size, packed rows go to a temporary file that has no name, and so outlives no run.
const SPOOL_BYTES: usize = 160 * BATCH_ROWS;

#[derive(Default)]
pub struct MemberRows {
    pub member: String,
    /// So that a copy made before a change of name is known to be the same person's.
    pub former_names: Vec<String>,
    /// Oldest first.
    pub parts: Vec<Part>,
    pub bridges: Vec<Bridge>,
    /// Keeps the files of an archive's parts in place. It is released when the process dies.
    pub lock: Option<File>,
    pub spool: Option<Spool>,
}

impl MemberRows {
    /// Stands for all its rows. `None` unless every part is in an archive.
    pub fn parts_key(&self) -> Option<i64> {
        let ids: Option<Vec<_>> = self.parts.iter().map(|part| part.id).collect();
        Some(combine(&ids?))
    }

    fn spool(&mut self) -> Spool {
        let new = || Arc::new(Mutex::new(SpooledTempFile::new(SPOOL_BYTES)));
        self.spool.get_or_insert_with(new).clone()
    }

    /// Adds a part that no archive has.
    pub fn hold(&mut self, mut part: Part) -> Result<()> {
        if self.parts.len() >= UNPACKED_PARTS {
            part.pack_into(&self.spool())?;
        }
        self.parts.push(part);
        Ok(())
    }

    /// Copies an archive's files, and lets other runs have it.
    pub fn detach(&mut self) -> Result<()> {
        let spool = self.spool();
        self.parts
            .iter_mut()
            .try_for_each(|part| part.pack_into(&spool))?;
        self.lock = None;
        Ok(())
    }
}
