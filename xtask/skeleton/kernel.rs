//! The `skeleton` kernel.

use oxel_std::prelude::*;

/// Multiplies each of `values` by `factor`.
///
/// # Safety
/// `values` must point to `count` elements.
#[kernel(threads = 256)]
pub unsafe fn skeleton(values: Global<f32>, count: u32, factor: f32) {
    let i = thread::index_1d();
    if i < count {
        values.offset(i).store(values.offset(i).load() * factor);
    }
}
