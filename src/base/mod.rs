//! What every part needs: files, frames, keys and the home folder.

pub mod columns;
pub mod files;
pub mod home;
pub mod keys;
pub mod ranking;
#[cfg(test)]
pub mod testing;
pub mod versioned;
