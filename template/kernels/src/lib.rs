//! The kernels. `build.rs` compiles this crate to PTX, and the emulator runs its source directly.

use oxel_std::prelude::*;

/// Writes the element-wise sum of `a` and `b` to `sum`. It runs once for each element of `sum`.
#[kernel]
pub fn add(a: &[f32], b: &[f32], mut sum: Element<f32>) {
    let i = sum.index();
    *sum = a[i] + b[i];
}
