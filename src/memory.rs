//! The binary's allocator, and what it does under a limit such as `ulimit -v`.
//!
//! Parsing and Polars both allocate a great deal, and mimalloc makes a whole report a quarter
//! faster. But it reserves far more addresses than it uses, and a limit counts those.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::LazyLock;

use mimalloc::MiMalloc;

/// What mimalloc and glibc reserve at once, and for the threads that run on one core.
const RESERVED_BYTES: u64 = 2 << 30;
const RESERVED_BYTES_A_CORE: u64 = 512 << 20;
/// More than any thread's stack.
const STACK_BYTES: usize = 16 << 20;

static LIMIT: LazyLock<Option<u64>> = LazyLock::new(limit);
/// Nothing in here may allocate.
static IS_TIGHT: LazyLock<bool> = LazyLock::new(|| {
    LIMIT.is_some_and(|bytes| bytes < RESERVED_BYTES + RESERVED_BYTES_A_CORE * cores())
});

#[cfg(target_os = "linux")]
fn limit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    let both = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    both.into_iter().flatten().min()
}

#[cfg(target_os = "linux")]
fn cores() -> u64 {
    // SAFETY: it only reads a number.
    unsafe { get_nprocs() }.unsigned_abs().into()
}

#[cfg(target_os = "linux")]
unsafe extern "C" {
    fn get_nprocs() -> i32;
    #[cfg(target_env = "gnu")]
    fn mallopt(option: i32, value: i32) -> i32;
}

/// Other systems do not enforce one.
#[cfg(not(target_os = "linux"))]
fn limit() -> Option<u64> {
    None
}

#[cfg(not(target_os = "linux"))]
fn cores() -> u64 {
    1
}

/// Has to be called before any thread starts.
pub fn fit_within_limit() {
    let Some(bytes) = LIMIT.filter(|_| *IS_TIGHT) else {
        return;
    };
    let threads = (bytes / RESERVED_BYTES_A_CORE).clamp(1, cores());
    for variable in ["RAYON_NUM_THREADS", "POLARS_MAX_THREADS"] {
        // SAFETY: no other thread reads the environment yet.
        unsafe { std::env::set_var(variable, threads.to_string()) };
    }
    // glibc would reserve 64 MiB for each thread. SAFETY: it only sets M_ARENA_MAX.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        mallopt(-8, 1)
    };
    // Polars panics when a thread gets no stack. If that is why, this allocation fails too, and says so.
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        std::hint::black_box(Vec::<u8>::with_capacity(STACK_BYTES));
        usual(panic);
    }));
}

fn or_refuse(block: *mut u8) -> *mut u8 {
    if block.is_null()
        && let Some(bytes) = *LIMIT
    {
        // The lock is kept, so that only one thread says it.
        let (mut stderr, mebibytes) = (std::io::stderr().lock(), bytes >> 20);
        let _ = writeln!(
            stderr,
            "error: this needs more than the {mebibytes} MiB of memory that `ulimit` allows. Raise that limit"
        );
        std::process::exit(2);
    }
    block
}

pub struct Allocator;

macro_rules! chosen {
    ($method:ident($($argument:expr),*)) => {
        // SAFETY: the caller's promises are passed on, and the choice never changes.
        unsafe { if *IS_TIGHT { System.$method($($argument),*) } else { MiMalloc.$method($($argument),*) } }
    };
}

unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        or_refuse(chosen!(alloc(layout)))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        or_refuse(chosen!(alloc_zeroed(layout)))
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        or_refuse(chosen!(realloc(block, layout, size)))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        chosen!(dealloc(block, layout));
    }
}
