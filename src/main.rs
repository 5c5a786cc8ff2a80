/// Parsing and Polars both allocate a great deal, and this makes a whole report a quarter faster.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    coalmine::run()
}
