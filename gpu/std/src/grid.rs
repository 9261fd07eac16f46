//! Grid-wide operations: the barrier of a cooperative launch, and grid-stride loops, which
//! distribute work over any launch.
//!
//! The loops use only the x axis, so they are meant for one-dimensional launches.

use glam::UVec3;

use crate::Global;
use crate::atomic::{self, Ordering};
use crate::thread::{self, block_dim_x, block_idx_x, grid_dim_x, sync_threads, thread_idx_x};
use crate::warp::{FULL_MASK, WARP_SIZE, warp_shuffle_idx};

/// The bit of the barrier counter that flips when all blocks have arrived.
const PHASE: u32 = 1 << 31;

/// A grid whose blocks are all resident on the GPU at once, so that they can wait for each other.
///
/// A cooperative kernel receives it as its first argument. Only a launch can create one.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Grid {
    pub(crate) barrier: Global<u32>,
}

impl Grid {
    /// Returns the address of the barrier's counter, by which the emulator recognises the barrier.
    #[doc(hidden)]
    pub fn counter_address(self) -> u64 {
        self.barrier.address()
    }

    /// Waits for every thread of the grid, and makes their writes visible to each other.
    ///
    /// # Safety
    /// Every thread of the grid must reach this same call.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn sync(self) {
        // SAFETY: The caller guarantees that every thread of the grid reaches this call, so all of
        // them arrive, and each waits before it can arrive again.
        unsafe { self.arrive().wait() }
    }

    /// Signals that this block has reached the barrier: the first half of [`Grid::sync`]. Work that
    /// reads nothing from other blocks can run between this call and [`Arrival::wait`], where it
    /// overlaps with the barrier's latency.
    ///
    /// The blocks' increments of the barrier counter add up to exactly 2³¹, so the last arrival
    /// flips the top bit and leaves the other bits at zero. The counter therefore never needs a
    /// reset: not between barriers, launches or graph replays, nor when the grid size changes.
    ///
    /// # Safety
    /// Every thread of the grid must reach this same call, and must call [`Arrival::wait`] before
    /// it arrives again.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn arrive(self) -> Arrival {
        let increment = if block_idx_x() == 0 { PHASE - (grid_dim_x() - 1) } else { 1 };
        // SAFETY: The caller guarantees that the whole block reaches the block barrier. The launch
        // provides an initialised counter that only this grid uses, and only atomically.
        let before = unsafe {
            sync_threads();
            if is_block_leader() {
                atomic::fetch_add(self.barrier, increment, Ordering::Release)
            } else {
                0
            }
        };
        Arrival { barrier: self.barrier, before }
    }
}

#[inline(always)]
fn is_block_leader() -> bool {
    let UVec3 { x, y, z } = thread::thread_idx();
    x | y | z == 0
}

/// A token for a block that has arrived at the grid barrier and has yet to wait on it.
#[must_use]
pub struct Arrival {
    barrier: Global<u32>,
    /// The counter's value before this block's increment. Only the block's first thread has it.
    before: u32,
}

impl Arrival {
    /// Waits until every other block has arrived, and makes the writes that they made before
    /// arriving visible.
    ///
    /// # Safety
    /// Every thread of the block must reach this same call.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn wait(self) {
        // SAFETY: The caller guarantees that the whole block reaches the block barrier. The counter
        // comes from a `Grid`, so it is valid and is only accessed atomically.
        unsafe {
            if is_block_leader() {
                while (atomic::load(self.barrier, Ordering::Acquire) ^ self.before) & PHASE == 0 {}
            }
            sync_threads();
        }
    }
}

/// Returns the indices in `0..count` that this thread handles in a grid-stride loop.
#[inline(always)]
#[track_caller]
pub fn thread_stride(count: u32) -> Stride {
    Stride::new(thread::index_1d(), count, block_dim_x() * grid_dim_x())
}

/// Returns the indices in `0..count` that this warp handles. Indices are dealt to the blocks
/// round-robin, so the number per block differs by at most one.
///
/// # Safety
/// The block size must be a multiple of the warp size, and every lane of the warp must make this
/// call.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_stride(count: u32) -> Stride {
    // The shuffle proves to the assembler that all lanes hold the same index. It then keeps values
    // derived from the index in uniform registers, and emits no code to handle divergence.
    // SAFETY: The caller guarantees that the warp has all 32 lanes and that they all make this
    // call.
    let (warp, _) =
        unsafe { warp_shuffle_idx(FULL_MASK, thread_idx_x() / WARP_SIZE, 0, WARP_SIZE) };
    Stride::new(
        warp * grid_dim_x() + block_idx_x(),
        count,
        block_dim_x() / WARP_SIZE * grid_dim_x(),
    )
}

/// Returns the indices in `0..count` that this block handles.
#[inline(always)]
#[track_caller]
pub fn block_stride(count: u32) -> Stride {
    Stride::new(block_idx_x(), count, grid_dim_x())
}

/// An iterator over evenly spaced indices. The range must end at or before 2³¹, so that a step
/// cannot overflow.
#[derive(Clone, Debug)]
pub struct Stride {
    next: u32,
    end: u32,
    step: u32,
}

impl Stride {
    /// Creates an iterator over `first`, `first + step`, and so on, while they are less than `end`.
    #[inline(always)]
    #[track_caller]
    pub fn new(first: u32, end: u32, step: u32) -> Self {
        debug_assert!(
            end <= 1 << 31 && step > 0,
            "a loop to {end} in steps of {step} may never end: use step > 0 and end <= 2^31"
        );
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
