//! Rows as Polars frames, the queries over them, and the files they are kept in.

pub mod archive;
pub mod bridges;
mod cache;
pub mod engine;
pub mod export;
pub mod format_1;
mod groups;
pub mod inputs;
pub mod logged;
pub mod parquet;
mod private;
pub mod projects;
pub mod queries;
mod replacement;
pub mod reshape;
pub mod settings;
pub mod stored;
pub mod summary;
pub mod versions;
