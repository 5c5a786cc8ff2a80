//! Rows as Polars frames, the queries over them, and the files they are kept in.

pub(crate) mod archive;
pub(crate) mod engine;
pub(crate) mod export;
pub(crate) mod format_1;
pub(crate) mod inputs;
pub(crate) mod logged;
pub(crate) mod parquet;
pub(crate) mod projects;
pub(crate) mod queries;
mod replacement;
pub(crate) mod reshape;
pub(crate) mod settings;
