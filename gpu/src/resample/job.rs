//! The arguments that the resampling kernels share.

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::srgb::{Lookup, Tables};
use oxel_std::shared::dynamic_shared_mem;
use oxel_std::{Global, Shared};

use super::{AxisFilter, PassInput, PassOutput};
use crate::srgb::{LaneSegments, LaneTables, TABLE_BYTES};

/// A filter pass along the lines of the source.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ResampleJob {
    /// The input image.
    pub source: PassInput,
    /// The output buffers.
    pub sink: PassOutput,
    /// The filter along the source's lines. In the tile kernels, this is the vertical filter.
    pub line_filter: AxisFilter,
    /// The sRGB tables. For an 8-bit source, the decoding table has that source's linear values.
    pub tables: Global<Tables>,
    /// The number of copies of the sRGB tables in each block's shared memory: 8, 16 or 32. It is 0
    /// if the kernel makes no lookup.
    pub table_copies: u64,
    /// Null, or a flag from an earlier launch. If the flag is 0, this launch does nothing.
    pub only_if: Global<u32>,
}

impl ResampleJob {
    /// Returns whether [`Self::only_if`] cancels this launch.
    #[inline]
    pub(super) unsafe fn is_cancelled(&self) -> bool {
        self.only_if.address() != 0 && self.only_if.load_read_only() == 0
    }
}

/// This lane's sRGB tables. Their size is not a constant here, so each has its own address, which
/// saves an addition in every lookup.
#[derive(Clone, Copy)]
pub struct SrgbTables {
    decoding: LaneTables,
    segments: LaneSegments,
}

impl SrgbTables {
    /// Writes `copies` copies of `tables` to the start of the dynamic shared memory. Returns them,
    /// and the memory that follows them. The tables are usable only after a barrier.
    #[inline]
    pub unsafe fn fill<const THREADS: u32>(
        tables: Global<Tables>,
        copies: u64,
    ) -> (Self, Shared<u8>) {
        let (memory, copies) = (dynamic_shared_mem(), copies as u32);
        LaneTables::fill::<THREADS>(memory, copies, tables);
        let tables = LaneTables::new(memory, copies);
        (
            Self { decoding: tables, segments: tables.segments() },
            memory.offset(copies * TABLE_BYTES),
        )
    }
}

impl Lookup for SrgbTables {
    #[inline]
    fn linear(self, texel: u32, channel: u32) -> f32 {
        self.decoding.linear(texel, channel)
    }

    #[inline]
    fn segment(self, number: u32) -> u32 {
        self.segments.segment(number)
    }

    #[inline]
    fn intercept_base(self) -> u32 {
        self.decoding.intercept_base()
    }
}

/// The division of a pass into *strips* of groups, and the part that one launch does. Each thread
/// walks down one column of a strip.
///
/// The work items form a row-major grid. It has one row per strip, and one column per tile or, in a
/// kernel that does one pass, per line.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Strips {
    /// The number of groups in a strip.
    pub groups: u32,
    /// The number of columns in the grid of work items.
    pub columns: u32,
    /// The column and row of this launch's first work item.
    pub first_item: UVec2,
}

impl Strips {
    /// Returns the column of this launch's work item `index`, and the start and end of its strip.
    /// The pass has `groups` in all.
    #[inline]
    pub(super) fn work_item(self, index: u32, groups: u32) -> (u32, [u32; 2]) {
        let index = self.first_item.x + index;
        let start = (self.first_item.y + index / self.columns) * self.groups;
        (index % self.columns, [start, (start + self.groups).min(groups)])
    }
}
