//! A kernel in a module of its own name.

use cuda_std::prelude::*;

/// Adds `a * x` to `y`.
///
/// # Safety
/// `y` must have `count` elements.
#[kernel]
#[allow(improper_ctypes_definitions)]
pub unsafe fn saxpy(a: &f32, x: &[f32], y: *mut f32, count: usize) {
    let i = thread::index_1d() as usize;
    if i < count {
        unsafe { *y.add(i) += a * x[i] };
    }
}
