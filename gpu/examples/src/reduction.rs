//! Sums any number of values in a single launch. Each block computes a partial sum and, after a
//! grid barrier, the first block adds those up.

#[cfg(not(target_arch = "nvptx64"))]
use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;

const THREADS: u32 = 256;

/// Writes the sum of `values` to the first element of `sums`.
///
/// # Safety
/// `values` must have `count` elements and be aligned to 16 bytes. `sums` must have one element per
/// block.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn sum(whole_grid: Grid, values: Global<u32>, count: u32, sums: Global<u64>) {
    let mut thread_sum = 0;
    for i in grid::thread_stride(count / 4) {
        let [a, b, c, d] = values.vectors().offset(i).load().map(u64::from);
        thread_sum += a + b + c + d;
    }
    for i in grid::thread_stride(count % 4) {
        thread_sum += u64::from(values.offset(count - 1 - i).load());
    }
    let block_sum = block::reduce(thread_sum, |a, b| a + b);
    if thread::thread_idx_x() == 0 {
        sums.offset(thread::block_idx_x()).store(block_sum);
    }
    whole_grid.sync(); // The first block reads what every block wrote.

    if thread::block_idx_x() == 0 {
        let blocks = grid::Stride::new(thread::thread_idx_x(), thread::grid_dim_x(), THREADS);
        let total = block::reduce(blocks.map(|i| sums.offset(i).load()).sum(), |a: u64, b| a + b);
        if thread::first() {
            sums.store(total);
        }
    }
}

/// Returns the sum of `values`.
///
/// # Panics
/// Panics if there are 2³² or more values.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &impl Stream, values: &[u32]) -> Result<u64> {
    let count = u32::try_from(values.len()).unwrap();
    let kernel = sum::load(gpu, crate::PTX)?;
    let blocks = kernel.resident_blocks();
    let values = Buffer::from_slice(gpu, values)?;
    let sums = Buffer::new(gpu, blocks as usize)?;
    // SAFETY: `values` has `count` elements, `sums` has one per block, and every `Buffer` is
    // aligned to 256 bytes.
    unsafe { kernel.launch(blocks, (values.global(), count, sums.global()))? };
    Ok(sums.to_vec()?[0])
}
