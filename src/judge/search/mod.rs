//! From one series to its changes. The `scan` looks back for steps, and the `watch` reads the days
//! in order. `course` gives a step its state, and `describe` its dates and levels.

pub mod course;
pub mod describe;
mod detection;
pub mod scan;
pub mod step;
pub mod style;
pub mod watch;
