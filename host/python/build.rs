//! Keeps every symbol of the module's dependencies private.
//!
//! `oxel-cuda` defines the CUDA driver's functions. If the module exported them, PyTorch could bind
//! to them in place of the driver's. Windows and macOS bind each symbol to one library by name, so
//! this matters only for ELF.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,--exclude-libs,ALL");
    }
}
