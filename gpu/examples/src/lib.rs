//! Three kernels to read, run and start from. Each module has a kernel and, for the host, its launch.
//!
//! `cargo run --example NAME` runs one, on a GPU or else on the emulator.

#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx))]

pub mod reduction;
pub mod stencil;
pub mod vector_add;

/// This crate, compiled for the GPU by `cargo xtask build`.
#[cfg(not(target_arch = "nvptx64"))]
pub const PTX: &str = include_str!("../examples.ptx");
