//! Exchanges between the lanes of a warp.

use crate::{arch, thread};

/// How many lanes a warp has.
pub const WARP_SIZE: u32 = 32;
/// The mask of all of them.
pub const FULL_MASK: u32 = u32::MAX;

/// The thread's index in its warp.
#[inline(always)]
pub fn lane_id() -> u32 {
    thread::thread_idx_x() % WARP_SIZE
}

/// The `value` of the lane `delta` above this one, or its own where there is none.
///
/// # Safety
/// Every lane of `mask` must make this call, and `mask` must hold this lane and the one it reads.
#[inline(always)]
pub unsafe fn warp_shuffle_down<T: bytemuck::Pod>(mask: u32, value: T, delta: u32) -> T {
    // SAFETY: The contract is the same.
    bytemuck::must_cast(unsafe { arch::shuffle_down(mask, bytemuck::must_cast(value), delta) })
}

/// The `value` of lane `lane`.
///
/// # Safety
/// As for [`warp_shuffle_down`].
#[inline(always)]
pub unsafe fn warp_shuffle_idx<T: bytemuck::Pod>(mask: u32, value: T, lane: u32) -> T {
    // SAFETY: The contract is the same.
    bytemuck::must_cast(unsafe { arch::shuffle_idx(mask, bytemuck::must_cast(value), lane) })
}

/// The `value` of lane `lane_id() ^ flip`.
///
/// # Safety
/// As for [`warp_shuffle_down`].
#[inline(always)]
pub unsafe fn warp_shuffle_xor<T: bytemuck::Pod>(mask: u32, value: T, flip: u32) -> T {
    // SAFETY: The contract is the same.
    bytemuck::must_cast(unsafe { arch::shuffle_xor(mask, bytemuck::must_cast(value), flip) })
}
