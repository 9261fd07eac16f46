//! Sums and running sums over a block of any size and shape.
//!
//! Threads count in the order of [`thread_rank`]. A value has at most 16 bytes, and the order in
//! which values are combined depends only on the size of the block, so floats give the same bits
//! every time. Each call is a block barrier too, and all share 512 bytes of shared memory.

use bytemuck::Pod;

use crate::thread::{block_dim, sync_threads, thread_rank};
use crate::warp::{FULL_MASK, WARP_SIZE, lane_id, warp_reduce_by, warp_shuffle_up};
use crate::{Shared, shared_array, unroll};

/// Combines every thread's `value` by a commutative `op`, and gives each the result.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn reduce<T: Pod>(value: T, op: impl Fn(T, T) -> T) -> T {
    // SAFETY: All threads are here.
    unsafe { join_warps(warp_reduce_by(present_lanes(), value, &op), op).1 }
}

/// Combines the `value` of each thread up to and with this one, earlier ones on the left of `op`.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn inclusive_scan<T: Pod>(value: T, op: impl Fn(T, T) -> T) -> T {
    // SAFETY: All threads are here.
    unsafe {
        let in_warp = scan_warp(value, &op);
        join_warps(in_warp, &op).0.map_or(in_warp, |before| op(before, in_warp))
    }
}

/// Combines `start` and the `value` of each thread before this one, earlier ones on the left of
/// `op`. It also returns what would follow the last thread: the total.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn exclusive_scan<T: Pod>(value: T, start: T, op: impl Fn(T, T) -> T) -> (T, T) {
    // SAFETY: All threads are here, and a lane reads one below it.
    unsafe {
        let in_warp = scan_warp(value, &op);
        let (below, has_below) = warp_shuffle_up(present_lanes(), in_warp, 1, WARP_SIZE);
        let (before, total) = join_warps(in_warp, &op);
        let before = before.map_or(start, |before| op(start, before));
        (if has_below { op(before, below) } else { before }, op(start, total))
    }
}

/// The mask of this warp. Only a block's last can lack lanes.
#[inline(always)]
fn present_lanes() -> u32 {
    let left = block_dim().element_product() - thread_rank() / WARP_SIZE * WARP_SIZE;
    FULL_MASK >> WARP_SIZE.saturating_sub(left)
}

#[inline(always)]
#[track_caller]
unsafe fn scan_warp<T: Pod>(mut value: T, op: impl Fn(T, T) -> T) -> T {
    unroll!(for DELTA in [1, 2, 4, 8, 16] {
        // SAFETY: The whole warp is here, and a lane reads one below it.
        let shuffled = unsafe { warp_shuffle_up(present_lanes(), value, DELTA as u32, WARP_SIZE) };
        if let (below, true) = shuffled {
            value = op(below, value);
        }
    });
    value
}

/// Takes each warp's total from its last lane, and returns those of the earlier warps and of all.
#[inline(always)]
#[track_caller]
unsafe fn join_warps<T: Pod>(total: T, op: impl Fn(T, T) -> T) -> (Option<T>, T) {
    const { assert!(size_of::<T>() <= 16, "a block combines values of at most 16 bytes") };
    let totals: Shared<T> = shared_array![[u8; 16]; WARP_SIZE].cast();
    let warp = thread_rank() / WARP_SIZE;
    // SAFETY: All threads are here. A barrier follows the writes, and another the reads.
    unsafe {
        if present_lanes() >> lane_id() == 1 {
            totals.offset(warp).store(total);
        }
        sync_threads();
        let (mut before, mut all) = (None, totals.load());
        for next in 1..block_dim().element_product().div_ceil(WARP_SIZE) {
            if next == warp {
                before = Some(all);
            }
            all = op(all, totals.offset(next).load());
        }
        sync_threads();
        (before, all)
    }
}
