//! Reductions and prefix scans over a block of any size and shape.
//!
//! Threads are ordered by [`thread_rank`]. A value can be at most 16 bytes. The order in which
//! values are combined depends only on the block size, so float results are bit-identical from run
//! to run. Each call also acts as a block barrier. All calls use the same 512 bytes of shared
//! memory.

use bytemuck::Pod;

use crate::thread::{block_dim, sync_threads, thread_rank};
use crate::warp::{FULL_MASK, WARP_SIZE, lane_id, warp_reduce_by, warp_shuffle_up};
use crate::{Shared, shared_array, unroll};

/// Reduces every thread's `value` with the commutative `op`, and returns the result to all threads.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn reduce<T: Pod>(value: T, op: impl Fn(T, T) -> T) -> T {
    // SAFETY: The caller guarantees that the whole block reaches this call, so every lane of
    // `present_lanes()` joins the warp reduction and every thread reaches the barriers.
    unsafe { combine_warp_totals(warp_reduce_by(present_lanes(), value, &op), op).1 }
}

/// Returns the inclusive prefix scan: the `value`s of all threads up to and including this one,
/// combined with `op`. The earlier value is always the left operand.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn inclusive_scan<T: Pod>(value: T, op: impl Fn(T, T) -> T) -> T {
    // SAFETY: The caller guarantees that the whole block reaches this call, so every lane joins the
    // warp scan and every thread reaches the barriers.
    unsafe {
        let in_warp = scan_warp(value, &op);
        combine_warp_totals(in_warp, &op).0.map_or(in_warp, |before| op(before, in_warp))
    }
}

/// Returns the exclusive prefix scan and the block's total. The scan combines `start` and the
/// `value`s of all threads before this one with `op`, and the earlier value is always the left
/// operand. The total is the scan that a thread after the last one would get.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn exclusive_scan<T: Pod>(value: T, start: T, op: impl Fn(T, T) -> T) -> (T, T) {
    // SAFETY: The caller guarantees that the whole block reaches this call, so every thread joins
    // the shuffles and the barriers. A lane reads only a lower lane, which always exists.
    unsafe {
        let in_warp = scan_warp(value, &op);
        let (below, has_below) = warp_shuffle_up(present_lanes(), in_warp, 1, WARP_SIZE);
        let (before, total) = combine_warp_totals(in_warp, &op);
        let before = before.map_or(start, |before| op(start, before));
        (if has_below { op(before, below) } else { before }, op(start, total))
    }
}

/// Returns the mask of the lanes that exist in this warp. Only a block's last warp can be partial.
#[inline(always)]
fn present_lanes() -> u32 {
    let remaining = block_dim().element_product() - thread_rank() / WARP_SIZE * WARP_SIZE;
    FULL_MASK >> WARP_SIZE.saturating_sub(remaining)
}

#[inline(always)]
#[track_caller]
unsafe fn scan_warp<T: Pod>(mut value: T, op: impl Fn(T, T) -> T) -> T {
    unroll!(for DELTA in [1, 2, 4, 8, 16] {
        // SAFETY: The caller guarantees that the whole warp reaches this call. A lane reads only a
        // lower lane, which always exists.
        let shuffled = unsafe { warp_shuffle_up(present_lanes(), value, DELTA as u32, WARP_SIZE) };
        if let (below, true) = shuffled {
            value = op(below, value);
        }
    });
    value
}

/// Combines the totals of all warps, taking each warp's `total` from its last lane. Returns the
/// combined total of the earlier warps (`None` in the first warp) and that of the whole block.
#[inline(always)]
#[track_caller]
unsafe fn combine_warp_totals<T: Pod>(total: T, op: impl Fn(T, T) -> T) -> (Option<T>, T) {
    const { assert!(size_of::<T>() <= 16, "a block reduction or scan takes at most 16 bytes") };
    let totals: Shared<T> = shared_array![[u8; 16]; WARP_SIZE].cast();
    let warp = thread_rank() / WARP_SIZE;
    // SAFETY: The caller guarantees that the whole block reaches both barriers. Each warp writes
    // its own slot. The first barrier orders the writes before the reads, and the second orders the
    // reads before the next call's writes.
    unsafe {
        if present_lanes() >> lane_id() == 1 {
            totals.offset(warp).store(total);
        }
        sync_threads();
        let mut before = None;
        let mut all = totals.load();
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
