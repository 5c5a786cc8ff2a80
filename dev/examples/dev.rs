//! An example and not a binary, so that `cargo install --git` finds one program to install.

use std::process::ExitCode;

use clap::Parser;
use coalmine::internals::base::threads::STACK_BYTES;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let run = || coalmine_dev::run(coalmine_dev::Command::parse(), &mut std::io::stdout());
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES);
    match worker.spawn(run).unwrap().join().unwrap() {
        Ok(is_all_met) => ExitCode::from(u8::from(!is_all_met)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
