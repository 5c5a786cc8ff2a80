//! What every part needs: files, frames, keys, text and the home folder.

pub mod columns;
pub mod escape;
pub mod files;
pub mod home;
pub mod keys;
pub mod private;
pub mod ranking;
pub mod spreadsheet;
#[cfg(test)]
pub mod testing;
pub mod text;
pub mod threads;
pub mod versioned;
