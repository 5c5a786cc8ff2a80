//! One measurement of a site, over HTTP or in a browser, and the record that it leaves.

pub mod address;
pub mod assets;
mod body;
pub mod browser;
pub mod duration;
pub mod ending;
pub mod failure;
pub mod headers;
pub mod http;
pub mod record;
pub mod secrets;
mod self_signed;
mod tls;
pub mod variables;
pub mod view;

use anyhow::{Context, Result};

/// Runs a monitor to its end.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
        .context("cannot start the network runtime")?;
    let outcome = runtime.block_on(work);
    // A stuck DNS lookup cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    outcome
}
