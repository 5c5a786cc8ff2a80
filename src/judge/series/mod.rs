//! From the store's sums to one daily series for each signal.

pub mod arrivals;
pub mod cells;
pub mod choices;
pub mod habits;
pub mod level;
pub mod noise_table;
pub mod samples;
pub mod track;
pub mod version;
