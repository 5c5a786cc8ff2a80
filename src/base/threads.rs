//! Work that runs queries, done side by side.

use std::thread;

/// As much as the main thread of Linux has. Polars walks its plans by recursion.
pub const STACK_BYTES: usize = 8 << 20;

/// Does `aside` on a thread of its own, or afterwards if there is none to be had. Rayon will not do:
/// a worker that waits for a query takes up other work, which may wait for the same table.
pub fn beside<A: Send, B>(aside: impl Fn() -> A + Sync, work: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES);
        let (thread, done) = (thread.spawn_scoped(scope, &aside), work());
        let outcome = thread.map_or_else(|_| Ok(aside()), |thread| thread.join());
        (
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            done,
        )
    })
}
