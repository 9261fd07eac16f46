//! The softmax of each row of a matrix, with one block per row and the GPU's fast exponential.

#[cfg(not(target_arch = "nvptx64"))]
use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;

const THREADS: u32 = 256;

/// Writes `exp(x) / Σ exp(x)` for each `x` of a row of `values`.
///
/// # Safety
/// `values` and `results` must each have one row of `width` elements for each block, and `width`
/// must be at most 2³¹.
#[kernel(threads = THREADS)]
pub unsafe fn softmax(values: Global<f32>, results: Global<f32>, width: u32) {
    let start = u64::from(thread::block_idx_x()) * u64::from(width);
    let columns = || grid::Stride::new(thread::thread_idx_x(), width, THREADS);
    let value = |column| values.offset(start).offset(column).load_read_only();

    // Subtracting the maximum changes no result, and keeps the exponentials from overflowing.
    let max = block::reduce(columns().map(value).fold(f32::NEG_INFINITY, f32::max), f32::max);
    let exponential = |column| fast::exp(value(column) - max);
    let sum = block::reduce(columns().map(exponential).sum(), |a: f32, b| a + b);
    let scale = fast::recip(sum);
    for column in columns() {
        results.offset(start).offset(column).store(exponential(column) * scale);
    }
}

/// Returns the softmax of each row of `width` values.
///
/// # Panics
/// Panics if the length is not a multiple of `width`, or if either size is 2³¹ or more.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &impl Stream, values: &[f32], width: usize) -> Result<Vec<f32>> {
    assert!(values.len().is_multiple_of(width));
    let [width, rows] =
        [width, values.len() / width].map(|size| i32::try_from(size).unwrap() as u32);
    let values = Buffer::from_slice(gpu, values)?;
    let results = Buffer::new(gpu, values.len())?;
    let kernel = softmax::load(gpu, crate::PTX)?;
    // SAFETY: Both buffers have `rows` rows of `width` elements.
    unsafe { kernel.launch(rows, (values.global(), results.global(), width))? };
    results.to_vec()
}
