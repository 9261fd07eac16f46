//! A filter's tables in device memory, and the copy of a part that a block keeps.
//!
//! A read that hits the L1 cache still queues behind the misses ahead of it, and the texels all
//! miss. So a block that has both passes to feed reads its tables from shared memory.

use bytemuck::{NoUninit, Pod};
use oxel_shared::resample::{BATCH, GROUP, TILE_THREADS, Weights, Window};
use oxel_std::thread::thread_idx_x;
use oxel_std::{Global, Shared};

/// A filter along one axis.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Axis {
    /// One for each group.
    pub windows: Global<Window>,
    /// What the windows point into.
    pub weights: Global<Weights>,
    /// The texel at each position, for one batch past the last window.
    pub texels: Global<u32>,
    /// How many outputs there are.
    pub outputs: u32,
    /// Whether the filter is long.
    pub long: u32,
}

/// Reads a filter's tables.
pub trait Taps: Copy {
    /// The place of a batch's weights.
    type Cursor: Copy;

    /// A group's window, and its first batch's weights.
    unsafe fn window(self, group: u32) -> (Window, Self::Cursor);
    /// The weights of `N` positions. It moves `cursor` past them.
    unsafe fn weights<const N: usize>(cursor: &mut Self::Cursor) -> [Weights; N];
    /// The texels of the `N` positions from `N * index` on.
    unsafe fn texels<const N: usize>(self, index: u32) -> [u32; N];
}

impl Taps for Axis {
    type Cursor = Global<Weights>;

    #[inline]
    unsafe fn window(self, group: u32) -> (Window, Self::Cursor) {
        let window = self.windows.offset(group).load_read_only();
        (window, self.weights.offset(window.weights))
    }

    #[inline]
    unsafe fn weights<const N: usize>(cursor: &mut Self::Cursor) -> [Weights; N] {
        core::mem::replace(cursor, cursor.offset(N)).vectors().load_read_only()
    }

    #[inline]
    unsafe fn texels<const N: usize>(self, index: u32) -> [u32; N] {
        self.texels.vectors().offset(index).load_read_only()
    }
}

/// The tables of a run of groups, each where its entry 0 would be.
#[derive(Clone, Copy)]
pub struct Staged {
    /// Each has the shared address of its weights in place of their number.
    windows: Shared<Window>,
    texels: Shared<u32>,
}

impl Axis {
    #[inline]
    pub(super) fn groups(self) -> u32 {
        self.outputs.div_ceil(GROUP)
    }

    /// Copies the tables of the groups `start..end` to `memory`, and moves that past them.
    ///
    /// # Safety
    /// The whole block calls it, and meets at a barrier before it reads the result.
    #[inline]
    pub(super) unsafe fn stage(self, start: u32, end: u32, memory: &mut Shared<u8>) -> Staged {
        let (first, last) = (self.window(start).0, self.window(end - 1).0);
        let weights = (last.weights - first.weights) as u32 + (last.end - last.start) * BATCH;
        let (batches, texels) = (last.end + 1 - first.start, self.texels.vectors::<4>());
        let weights = copy(self.weights, first.weights, weights, memory, |same| same);
        let locate = |window: Window| Window {
            weights: weights.offset(window.weights).address().into(),
            ..window
        };
        Staged {
            windows: copy(self.windows, start.into(), end - start, memory, locate),
            texels: copy(texels, first.start.into(), batches, memory, |same| same).cast(),
        }
    }
}

#[inline]
unsafe fn copy<T: Pod>(
    from: Global<T>,
    first: u64,
    count: u32,
    to: &mut Shared<u8>,
    change: impl Fn(T) -> T,
) -> Shared<T> {
    let (from, start) = (from.offset(first), to.cast::<T>());
    let mut index = thread_idx_x();
    while index < count {
        start.offset(index).store(change(from.offset(index).load_read_only()));
        index += TILE_THREADS;
    }
    *to = start.offset(count).cast();
    start.offset(first.wrapping_neg())
}

impl Taps for Staged {
    type Cursor = Shared<Weights>;

    #[inline]
    unsafe fn window(self, group: u32) -> (Window, Self::Cursor) {
        let window = self.windows.offset(group).load();
        (window, Shared::at(window.weights as u32))
    }

    #[inline]
    unsafe fn weights<const N: usize>(cursor: &mut Self::Cursor) -> [Weights; N] {
        core::mem::replace(cursor, cursor.offset(N)).vectors().load()
    }

    #[inline]
    unsafe fn texels<const N: usize>(self, index: u32) -> [u32; N] {
        self.texels.vectors().offset(index).load()
    }
}
