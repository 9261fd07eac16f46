//! Adds two vectors, with one thread per element.

#[cfg(not(target_arch = "nvptx64"))]
use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;

/// Writes the element-wise sum of `a` and `b` to `sum`.
///
/// # Safety
/// `a`, `b` and `sum` must each have `count` elements.
#[kernel(threads = 256)]
pub unsafe fn add(a: Global<f32>, b: Global<f32>, sum: Global<f32>, count: u32) {
    let i = thread::index_1d();
    if i < count {
        sum.offset(i).store(a.offset(i).load() + b.offset(i).load());
    }
}

/// Returns the element-wise sum of `a` and `b`.
///
/// # Panics
/// Panics if the lengths differ, or do not fit in a `u32`.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &impl Stream, a: &[f32], b: &[f32]) -> Result<Vec<f32>> {
    assert_eq!(a.len(), b.len());
    let count = u32::try_from(a.len()).unwrap();
    let a = Buffer::from_slice(gpu, a)?;
    let b = Buffer::from_slice(gpu, b)?;
    let sum = Buffer::new(gpu, a.len())?;
    let kernel = add::load(gpu, crate::PTX)?;
    // SAFETY: Each buffer has `count` elements.
    unsafe { kernel.launch_over(count, (a.global(), b.global(), sum.global(), count))? };
    sum.to_vec()
}
