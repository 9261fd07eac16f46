//! Kernels that put each primitive of `oxel-std` to work. `tests/src/kit/` says what they must
//! give.
//!
//! # Safety
//! Each kernel's `out` has an element for each thread, and its other memory is as its test makes
//! it.

#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx))]
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

pub mod atomic;
pub mod divergent;
pub mod float;
pub mod memory;
pub mod thread;
pub mod warp;
