//! One measurement of a site, over HTTP or in a browser, and the record that it leaves.

pub(crate) mod address;
pub(crate) mod assets;
mod body;
pub(crate) mod browser;
pub(crate) mod duration;
pub(crate) mod ending;
pub(crate) mod failure;
pub(crate) mod http;
pub(crate) mod media_type;
pub(crate) mod record;
pub(crate) mod secrets;
mod self_signed;
mod tls;
pub(crate) mod variables;
pub(crate) mod view;

use anyhow::{Context, Result};

/// Runs a monitor to its end.
pub(crate) fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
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
