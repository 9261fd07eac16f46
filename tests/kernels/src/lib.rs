//! Test kernels that exercise each primitive of `oxel-std`. The tests in `tests/src/kit/` launch
//! them and check their results.
//!
//! # Safety
//! Each kernel's `out` must have one element per thread. Any other buffer must be set up as in the
//! kernel's test.

// Released kernel crates have this attribute, so it must keep compiling.
#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx))]
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

pub mod atomic;
pub mod divergent;
pub mod fast;
pub mod float;
pub mod generic;
pub mod half;
pub mod matrix;
pub mod memory;
pub mod races;
pub mod safe;
pub mod thread;
pub mod warp;
