//! The eight rows that a block holds in shared memory between its passes.
//!
//! Each thread filters a column down into them. Then a thread filters a part of one row across, and
//! the outputs take the rows' place. Last, a thread encodes a column of outputs, so that a warp's
//! stores lie side by side. It reads them where it alone writes next, which saves a barrier.

use oxel_shared::resample::{GROUP, TILE_ROWS, TILE_THREADS};
use oxel_shared::texel::Texel;
use oxel_std::thread::thread_idx_x;
use oxel_std::{Shared, device, unroll};

use super::Job;
use crate::srgb::LaneTables;

/// The texels from one row to the next. It is odd, so that a position's eight lie in other banks.
const PITCH: u32 = TILE_THREADS + 1;
/// The shared memory of the rows.
pub const TILE_BYTES: u32 = TILE_ROWS * PITCH * size_of::<Texel>() as u32;

/// Rows across which a thread makes `GROUPS` groups, 1 or 2. With 1 the outputs fill only half a
/// row, and the lower four rows have theirs in the right half, so that every thread has some to
/// encode.
#[derive(Clone, Copy)]
pub struct Rows<const GROUPS: usize>(pub Shared<Texel>);

impl<const GROUPS: usize> Rows<GROUPS> {
    /// Row `y` of this thread's column.
    #[inline]
    pub fn own(self, y: u32) -> Shared<Texel> {
        self.0.offset(y * PITCH + thread_idx_x())
    }

    /// This thread's column in the upper or lower `half`.
    #[inline]
    pub unsafe fn load_own(self, half: u32) -> [Texel; 4] {
        let at = |y: u32| self.own(half * GROUP).offset(y * PITCH).load();
        [at(0), at(1), at(2), at(3)]
    }

    #[inline]
    pub unsafe fn store_own(self, half: u32, texels: [Texel; 4]) {
        unroll!(for Y in [0, 1, 2, 3] {
            self.own(half * GROUP).offset(Y as u32 * PITCH).store(texels[Y]);
        });
    }

    /// The row that this thread filters across, and the first of its groups there.
    #[inline]
    pub fn across(self) -> (Shared<Texel>, u32) {
        let thread = thread_idx_x();
        (self.0.offset(thread % TILE_ROWS * PITCH), thread / TILE_ROWS * GROUPS as u32)
    }

    /// Stores those groups' outputs, between two barriers.
    #[inline]
    pub unsafe fn store_across(self, outputs: [[Texel; 4]; GROUPS]) {
        let ((row, group), lower) = (self.across(), thread_idx_x() % TILE_ROWS / GROUP);
        let shift = if GROUPS == 1 { lower * TILE_THREADS / 2 } else { 0 };
        row.offset(group * GROUP + shift).cast().store(outputs);
    }

    /// Writes the columns `left..right` of the group `top`, and of the next if that is before
    /// `end`.
    #[device]
    pub unsafe fn write_out(
        self,
        job: &Job,
        tables: LaneTables,
        [left, right]: [u32; 2],
        [top, end]: [u32; 2],
    ) {
        let columns = GROUPS as u32 * TILE_THREADS / 2;
        let (x, first) = (left + thread_idx_x() % columns, top + thread_idx_x() / columns);
        if x < right {
            for group in first..end.min(first + GROUPS as u32) {
                job.sink.put(tables, x, group, job.down.outputs, self.load_own(group - top));
            }
        }
    }
}
