//! A thread's place in its block and grid, and the block's barrier.

use crate::arch;

/// The thread's index in its block.
#[inline(always)]
pub fn thread_idx_x() -> u32 {
    arch::thread_idx()
}

/// The block's index in the grid.
#[inline(always)]
pub fn block_idx_x() -> u32 {
    arch::block_idx()
}

/// How many threads a block has.
#[inline(always)]
pub fn block_dim_x() -> u32 {
    arch::block_dim()
}

/// How many blocks the grid has.
#[inline(always)]
pub fn grid_dim_x() -> u32 {
    arch::grid_dim()
}

/// Waits for every thread of the block, and makes their writes visible to each other.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
pub unsafe fn sync_threads() {
    // SAFETY: The contract is the same.
    unsafe { arch::sync_threads() }
}
