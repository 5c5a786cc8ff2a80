//! What a page shows, and whether that is worse than what it usually shows.

pub mod challenge;
mod debris;
mod expected;
mod fault;
mod health;
mod marks;
mod nulls;
mod shown;
#[cfg(test)]
mod tests;
mod usual;
pub mod wall;
mod words;

pub use expected::Expected;
pub use fault::Fault;
pub use shown::Shown;
pub use usual::Usual;
