//! Rows as Polars frames, the queries over them, and the files they are kept in.

pub(crate) mod archive;
pub(crate) mod bridges;
mod cache;
pub(crate) mod engine;
pub(crate) mod export;
pub(crate) mod format_1;
mod groups;
pub(crate) mod inputs;
pub(crate) mod logged;
pub(crate) mod parquet;
mod private;
pub(crate) mod projects;
pub(crate) mod queries;
mod replacement;
pub(crate) mod reshape;
pub(crate) mod settings;
pub(crate) mod stored;
pub(crate) mod summary;
pub(crate) mod versions;
