//! Adds two vectors in a safe kernel, with one thread per element.

#[cfg(not(target_arch = "nvptx64"))]
use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;

/// Writes the element-wise sum of `a` and `b` to `sum`.
#[kernel(threads = 256)]
pub fn add(a: &[f32], b: &[f32], mut sum: Element<f32>) {
    let i = sum.index();
    *sum = a[i] + b[i];
}

/// Returns the element-wise sum of `a` and `b`.
///
/// # Panics
/// Panics if the lengths differ.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &impl Stream, a: &[f32], b: &[f32]) -> Result<Vec<f32>> {
    assert_eq!(a.len(), b.len());
    let a = Buffer::from_slice(gpu, a)?;
    let b = Buffer::from_slice(gpu, b)?;
    let mut sum = Buffer::new(gpu, a.len())?;
    add::load(gpu, crate::PTX)?.launch((&a, &b, &mut sum))?;
    sum.to_vec()
}
