//! The whole grid: the barrier of a cooperative launch, and loops that share work out over any.
//!
//! The loops count along x, so they are for launches of one dimension.

use glam::UVec3;

use crate::Global;
use crate::atomic::{self, Ordering};
use crate::thread::{self, block_dim_x, block_idx_x, grid_dim_x, sync_threads, thread_idx_x};
use crate::warp::{FULL_MASK, WARP_SIZE, warp_shuffle_idx};

/// The bit of a barrier's counter that flips when all have arrived.
const PHASE: u32 = 1 << 31;

/// A grid whose blocks are all resident, so that they can wait for each other.
///
/// It is a cooperative kernel's first argument, and only the launch can make one.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Grid {
    pub(crate) barrier: Global<u32>,
}

impl Grid {
    /// Waits for every thread of the grid, and makes their writes visible to each other.
    ///
    /// # Safety
    /// Every thread of the grid must reach this same call.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn sync(self) {
        // SAFETY: The contract is the same.
        unsafe { self.arrive().wait() }
    }

    /// The first half of [`Grid::sync`]. Work that reads nothing from other blocks can go between
    /// this and [`Arrival::wait`], where it hides in the barrier's latency.
    ///
    /// The blocks' arrivals add up to exactly 2³¹, so the last one flips the counter's top bit and
    /// leaves the others at zero. Nothing has to reset it: not between barriers, launches or
    /// replays of a graph, nor when the size of the grid changes.
    ///
    /// # Safety
    /// Every thread of the grid must reach this same call, and wait before it arrives again.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn arrive(self) -> Arrival {
        let share = if block_idx_x() == 0 { PHASE - (grid_dim_x() - 1) } else { 1 };
        // SAFETY: All threads are here, and the launch keeps the counter for this grid alone.
        let before = unsafe {
            sync_threads();
            if leads_block() {
                atomic::fetch_add(self.barrier, share, Ordering::Release)
            } else {
                0
            }
        };
        Arrival { barrier: self.barrier, before }
    }
}

#[inline(always)]
fn leads_block() -> bool {
    let UVec3 { x, y, z } = thread::thread_idx();
    x | y | z == 0
}

/// A block that has reached the grid barrier.
#[must_use]
pub struct Arrival {
    barrier: Global<u32>,
    before: u32,
}

impl Arrival {
    /// Waits for every other block, and makes what they wrote before they arrived visible.
    ///
    /// # Safety
    /// Every thread of the block must reach this same call.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn wait(self) {
        // SAFETY: All threads are here, and the counter is the grid's.
        unsafe {
            if leads_block() {
                while (atomic::load(self.barrier, Ordering::Acquire) ^ self.before) & PHASE == 0 {}
            }
            sync_threads();
        }
    }
}

/// This thread's share of `0..count`: the grid-stride loop.
#[inline(always)]
#[track_caller]
pub fn thread_stride(count: u32) -> Stride {
    Stride::new(thread::index_1d(), count, block_dim_x() * grid_dim_x())
}

/// This warp's share of `0..count`. Blocks take turns, so their shares differ by one at most.
///
/// # Safety
/// The block must be of whole warps, and every lane of the warp must make this call.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_stride(count: u32) -> Stride {
    // The shuffle shows the assembler that all lanes agree. It then keeps what follows from the
    // index in the warp's uniform registers, and does not prepare for lanes that diverge.
    // SAFETY: The whole warp is here.
    let (warp, _) =
        unsafe { warp_shuffle_idx(FULL_MASK, thread_idx_x() / WARP_SIZE, 0, WARP_SIZE) };
    Stride::new(
        warp * grid_dim_x() + block_idx_x(),
        count,
        block_dim_x() / WARP_SIZE * grid_dim_x(),
    )
}

/// This block's share of `0..count`.
#[inline(always)]
#[track_caller]
pub fn block_stride(count: u32) -> Stride {
    Stride::new(block_idx_x(), count, grid_dim_x())
}

/// Every so many numbers of a range that ends at 2³¹ or before, so that a step cannot overflow.
#[derive(Clone, Debug)]
pub struct Stride {
    next: u32,
    end: u32,
    step: u32,
}

impl Stride {
    /// `first`, `first + step`, ... below `end`.
    #[inline(always)]
    #[track_caller]
    pub fn new(first: u32, end: u32, step: u32) -> Self {
        debug_assert!(end <= 1 << 31 && step > 0, "a stride of {step} up to {end} would not end");
        Self { next: first, end, step }
    }
}

impl Iterator for Stride {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        let index = self.next;
        self.next = index.wrapping_add(self.step);
        (index < self.end).then_some(index)
    }
}
