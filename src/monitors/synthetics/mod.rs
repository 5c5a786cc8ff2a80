//! Scheduled probes for one repository (an arm), with its failures kept in that repository.

mod assertions;
pub mod config;
pub mod counts;
mod github;
pub mod init;
pub mod issues;
mod json_path;
mod repository;
pub mod run;
pub mod schedule;
mod streaks;
pub mod workflow;

/// A stable name for `parts` that does not spell them out: half a SHA-256, in hex.
fn opaque_name(parts: &[&str]) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, parts.join("\0").as_bytes());
    String::from_iter(
        digest.as_ref()[..16]
            .iter()
            .map(|byte| format!("{byte:02x}")),
    )
}
