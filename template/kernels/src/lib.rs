//! The kernels. `build.rs` compiles this crate to PTX, and the emulator runs its source directly.

#![cfg_attr(target_arch = "nvptx64", no_std, feature(abi_ptx))]

use oxel_std::prelude::*;

/// Writes the element-wise sum of `a` and `b` to `sum`.
///
/// # Safety
/// `a`, `b` and `sum` must each have `count` elements.
#[kernel]
pub unsafe fn add(a: Global<f32>, b: Global<f32>, sum: Global<f32>, count: u32) {
    let i = thread::index_1d();
    if i < count {
        sum.offset(i).store(a.offset(i).load() + b.offset(i).load());
    }
}
