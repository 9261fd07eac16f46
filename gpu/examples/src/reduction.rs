//! The sum of any number of values from one launch, with a grid barrier between its two steps.

#[cfg(not(target_arch = "nvptx64"))]
use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;

const THREADS: u32 = 256;

/// Leaves the sum of `values` in the first of `sums`.
///
/// # Safety
/// `values` has `count` elements and is aligned to 16 bytes. `sums` has one for each block.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn sum(whole: Grid, values: Global<u32>, count: u32, sums: Global<u64>) {
    let mut mine = 0;
    for i in grid::thread_stride(count / 4) {
        let [a, b, c, d] = values.vectors().offset(i).load().map(u64::from);
        mine += a + b + c + d;
    }
    for i in grid::thread_stride(count % 4) {
        mine += u64::from(values.offset(count - 1 - i).load());
    }
    let of_block = block::reduce(mine, |a, b| a + b);
    if thread::thread_idx_x() == 0 {
        sums.offset(thread::block_idx_x()).store(of_block);
    }
    whole.sync(); // The first block reads what every block wrote.

    if thread::block_idx_x() == 0 {
        let blocks = grid::Stride::new(thread::thread_idx_x(), thread::grid_dim_x(), THREADS);
        let total = block::reduce(blocks.map(|i| sums.offset(i).load()).sum(), |a: u64, b| a + b);
        if thread::first() {
            sums.store(total);
        }
    }
}

/// The sum of `values`.
///
/// # Panics
/// If there are 2³² or more.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(gpu: &impl Stream, values: &[u32]) -> Result<u64> {
    let count = u32::try_from(values.len()).unwrap();
    let kernel = sum::load(gpu, crate::PTX)?;
    let blocks = kernel.resident_blocks();
    let (values, sums) = (Buffer::from_slice(gpu, values)?, Buffer::new(gpu, blocks as usize)?);
    // SAFETY: The buffers have those sizes, and every buffer is aligned.
    unsafe { kernel.launch(blocks, (values.global(), count, sums.global()))? };
    Ok(sums.to_vec()?[0])
}
