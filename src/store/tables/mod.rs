//! The engine that runs `queries/`, its small inputs, and the files that tables are written to.

pub mod arrow;
pub mod cell;
pub mod engine;
pub mod export;
pub mod habit_counts;
pub mod parquet;
pub mod queries;
pub mod reshape;
pub mod settings;
pub mod versions;
