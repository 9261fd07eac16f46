//! The whole grid of a cooperative launch: its barrier, and loops that share work out over it.

use bytemuck::{Pod, Zeroable};

use crate::thread::{block_dim_x, block_idx_x, grid_dim_x, sync_threads, thread_idx_x};
use crate::warp::{FULL_MASK, WARP_SIZE, warp_shuffle_idx};
use crate::{Global, atomic};

/// The bit of a barrier's counter that flips when all have arrived.
const PHASE: u32 = 1 << 31;

/// A grid whose blocks are all resident, so that they can wait for each other.
///
/// It is a kernel's first argument, and the launch supplies it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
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
    pub unsafe fn arrive(self) -> Arrival {
        let share = if block_idx_x() == 0 { PHASE - (grid_dim_x() - 1) } else { 1 };
        // SAFETY: All threads are here, and the launch keeps the counter for this grid alone.
        let before = unsafe {
            sync_threads();
            if thread_idx_x() == 0 { atomic::fetch_add_release(self.barrier, share) } else { 0 }
        };
        Arrival { barrier: self.barrier, before }
    }

    /// This block's share of `0..count`.
    #[inline(always)]
    pub fn block_stride(self, count: u32) -> Stride {
        Stride { next: block_idx_x(), end: count, step: grid_dim_x() }
    }

    /// This warp's share of `0..count`. Blocks take turns, so their shares differ by one at most.
    ///
    /// # Safety
    /// Every lane of the warp must make this call.
    #[inline(always)]
    pub unsafe fn warp_stride(self, count: u32) -> Stride {
        // The shuffle shows the assembler that all lanes agree. It then keeps what follows from the
        // index in the warp's uniform registers, and does not prepare for lanes that diverge.
        // SAFETY: The whole warp is here.
        let warp = unsafe { warp_shuffle_idx(FULL_MASK, thread_idx_x() / WARP_SIZE, 0) };
        let next = warp * grid_dim_x() + block_idx_x();
        Stride { next, end: count, step: block_dim_x() / WARP_SIZE * grid_dim_x() }
    }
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
    pub unsafe fn wait(self) {
        // SAFETY: All threads are here, and the counter is the grid's.
        unsafe {
            if thread_idx_x() == 0 {
                while (atomic::load_acquire(self.barrier) ^ self.before) & PHASE == 0 {}
            }
            sync_threads();
        }
    }
}

/// Every so many numbers of a range that ends below 2³¹.
#[derive(Clone, Debug)]
pub struct Stride {
    next: u32,
    end: u32,
    step: u32,
}

impl Stride {
    /// `first`, `first + step`, ... below `end`.
    #[inline(always)]
    pub fn new(first: u32, end: u32, step: u32) -> Self {
        Self { next: first, end, step }
    }
}

impl Iterator for Stride {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        let index = self.next;
        self.next += self.step;
        (index < self.end).then_some(index)
    }
}
