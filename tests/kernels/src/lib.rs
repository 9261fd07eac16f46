//! Test kernels that exercise each primitive of `oxel-std`. The tests in `tests/src/kit/` launch
//! them and check their results.
//!
//! # Safety
//! Each kernel's `out` must have one element per thread. Any other buffer must be set up as in the
//! kernel's test.

#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx))]
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

pub mod atomic;
pub mod divergent;
pub mod float;
pub mod memory;
pub mod thread;
pub mod warp;
