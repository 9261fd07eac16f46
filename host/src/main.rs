//! The `oxel` command. Its code is in the library's `cli` module, so that it is compiled once.

// Linking this crate replaces the C runtime's maths functions.
use oxel_maths as _;

#[global_allocator]
static ALLOCATOR: oxel::cli::Allocator = oxel::cli::Allocator;

fn main() -> std::process::ExitCode {
    // SAFETY: No other thread has been started.
    unsafe { oxel::cli::main() }
}
