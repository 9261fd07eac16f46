//! Kernels for separable filters. The tile kernels do both passes in one launch, and
//! [`resample_line`] does one pass with a filter of any length.
//!
//! [`oxel_shared::resample`] describes the tables, and defines positions, batches and groups. The
//! output is divided into *strips* of groups, and each thread walks down one column of a strip.
//!
//! # Safety
//! All kernels here have these conditions:
//!
//! - Each [`AxisFilter`] holds complete tables, whose texel indices lie within the [`PassInput`].
//! - The [`PassOutput`] has room for every output and overlaps nothing else.
//! - Texels are aligned to their size.
//! - Each block has [`ResampleJob::table_copies`] times [`TABLE_BYTES`] of dynamic shared memory.

mod axis;
mod column;
mod io;
mod rows;
mod sums;
mod tile;
mod uniform;

pub use axis::AxisFilter;
use bytemuck::NoUninit;
use glam::UVec2;
pub use io::{LineView, PassInput, PassOutput};
use oxel_shared::resample::{LINE_THREADS, TILE_THREADS};
use oxel_shared::srgb::Tables;
use oxel_shared::storage::Storage;
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;
use oxel_std::shared::dynamic_shared_mem;
use oxel_std::thread::{block_idx_x, index_1d, sync_threads};
use oxel_std::{Global, Shared, kernel};
pub use uniform::UniformFilter;

use self::column::ColumnWalker;
pub use self::rows::TILE_BYTES;
use self::tile::both_passes;
use crate::srgb::LaneTables;
pub use crate::srgb::TABLE_BYTES;

/// A filter pass along the lines of the source, and the part of that pass that one launch does.
///
/// The work items form a row-major grid. It has one row per strip, and one column per tile or, in
/// [`resample_line`], per line.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct ResampleJob {
    /// The input image.
    pub source: PassInput,
    /// The output buffers.
    pub sink: PassOutput,
    /// The filter along the source's lines. In the tile kernels, this is the vertical filter.
    pub line_filter: AxisFilter,
    /// The sRGB tables.
    pub tables: Global<Tables>,
    /// The number of copies of the sRGB tables in each block's shared memory: 8, 16 or 32. It is 0
    /// if neither the input nor the output is 8-bit sRGB RGBA.
    pub table_copies: u64,
    /// The number of groups in a strip.
    pub strip_groups: u32,
    /// The number of columns in the grid of work items.
    pub columns: u32,
    /// The column and row of this launch's first work item.
    pub first_item: UVec2,
}

impl ResampleJob {
    /// Returns the column of this launch's work item `index`, and the start and end of its strip in
    /// groups.
    #[inline]
    fn work_item(&self, index: u32) -> (u32, u32, u32) {
        let index = self.first_item.x + index;
        let start = (self.first_item.y + index / self.columns) * self.strip_groups;
        (index % self.columns, start, (start + self.strip_groups).min(self.line_filter.groups()))
    }

    /// Returns the horizontal range of groups in this block's tile, which is at most `tile` groups
    /// wide.
    #[inline]
    fn tile_range(&self, horizontal: AxisFilter, tile: u32) -> [u32; 2] {
        let left = self.work_item(block_idx_x()).0 * tile;
        [left, (left + tile).min(horizontal.groups())]
    }

    /// Returns the vertical range of groups in this block's tile.
    #[inline]
    fn strip_range(&self) -> [u32; 2] {
        let (_, start, end) = self.work_item(block_idx_x());
        [start, end]
    }

    /// Copies the sRGB tables to shared memory. Returns them, and the shared memory that follows
    /// them. The tables are usable only after a barrier.
    #[inline]
    unsafe fn fill_tables<const THREADS: u32>(&self) -> (LaneTables, Shared<u8>) {
        let memory = dynamic_shared_mem();
        let copies = self.table_copies as u32;
        LaneTables::fill::<THREADS>(memory, copies, self.tables);
        (LaneTables::new(memory, copies), memory.offset(copies * TABLE_BYTES))
    }
}

/// Does both passes on an 8-bit sRGB RGBA source. The unused `_uniform` gives all tile kernels the
/// same signature, so that one launch function serves them all.
///
/// # Safety
/// In addition to the conditions in the [module documentation](self):
///
/// - Neither filter is long, and a strip has an even number of groups.
/// - `tile` is at most 32, and that many groups of `horizontal` span at most [`TILE_THREADS`]
///   positions.
/// - The dynamic shared memory also has room for [`TILE_BYTES`], and for the filter tables of one
///   tile and one strip.
#[kernel(threads = TILE_THREADS, min_blocks = 2)]
pub unsafe fn resample_srgba8(
    job: ResampleJob,
    horizontal: AxisFilter,
    tile: u32,
    _uniform: UniformFilter,
) {
    both_passes(&job, job.source.with_format(Storage::RGBA8, Transfer::SRGB), horizontal, tile);
}

/// Does both passes on an 8-bit linear RGBA source.
///
/// # Safety
/// The arguments must meet the conditions of [`resample_srgba8`].
#[kernel(threads = TILE_THREADS, min_blocks = 2)]
pub unsafe fn resample_rgba8(
    job: ResampleJob,
    horizontal: AxisFilter,
    tile: u32,
    _uniform: UniformFilter,
) {
    both_passes(&job, job.source.with_format(Storage::RGBA8, Transfer::LINEAR), horizontal, tile);
}

/// Does both passes on a linear RGBA source in half floats.
///
/// # Safety
/// The arguments must meet the conditions of [`resample_srgba8`].
#[kernel(threads = TILE_THREADS, min_blocks = 2)]
pub unsafe fn resample_rgba16f(
    job: ResampleJob,
    horizontal: AxisFilter,
    tile: u32,
    _uniform: UniformFilter,
) {
    both_passes(&job, job.source.with_format(Storage::RGBA16F, Transfer::LINEAR), horizontal, tile);
}

/// Does both passes on a linear RGBA source in 32-bit floats, which is also a carry's format.
///
/// # Safety
/// The arguments must meet the conditions of [`resample_srgba8`].
#[kernel(threads = TILE_THREADS, min_blocks = 2)]
pub unsafe fn resample_rgba32f(
    job: ResampleJob,
    horizontal: AxisFilter,
    tile: u32,
    _uniform: UniformFilter,
) {
    both_passes(&job, job.source.with_format(Storage::RGBA32F, Transfer::LINEAR), horizontal, tile);
}

/// Does both passes on a source in any format.
///
/// # Safety
/// The arguments must meet the conditions of [`resample_srgba8`].
#[kernel(threads = TILE_THREADS, min_blocks = 1)]
pub unsafe fn resample_any(
    job: ResampleJob,
    horizontal: AxisFilter,
    tile: u32,
    _uniform: UniformFilter,
) {
    both_passes(&job, job.source, horizontal, tile);
}

/// Declares kernels for uniform filters, whose outputs all have the same weights.
macro_rules! uniform_kernels {
    ($($name:ident: $taps:literal taps, step $step:literal, $blocks:literal blocks;)*) => {$(
        #[doc = concat!("Does both passes of a uniform filter with up to ", $taps, " taps,")]
        #[doc = concat!("and a step of ", $step, " from one output to the next.")]
        ///
        /// # Safety
        /// The conditions of [`resample_srgba8`] apply, with these changes:
        ///
        /// - No shared memory is needed for the filter tables.
        /// - `uniform` describes the same filters as the tables do.
        /// - The source is 8-bit RGBA, either sRGB or linear, or linear RGBA in 16-bit or 32-bit
        ///   floats.
        /// - If the step is 1, `tile` is even and at most 64.
        #[kernel(threads = TILE_THREADS, min_blocks = $blocks)]
        pub unsafe fn $name(
            job: ResampleJob,
            horizontal: AxisFilter,
            tile: u32,
            uniform: UniformFilter,
        ) {
            uniform::UniformKernel::<$taps, $step, { $taps / $step }, { 2 / $step }>::both_passes(
                &job, horizontal, &uniform, tile,
            );
        }
    )*};
}

uniform_kernels! {
    resample_9_taps: 9 taps, step 1, 2 blocks;
    resample_33_taps: 33 taps, step 1, 1 blocks;
    resample_halving: 12 taps, step 2, 2 blocks;
}

/// Does one pass, with one thread for each of `count` work items.
///
/// # Safety
/// The arguments must meet the conditions in the [module documentation](self).
#[kernel(threads = LINE_THREADS, min_blocks = 1)]
pub unsafe fn resample_line(job: ResampleJob, count: u32) {
    let (tables, _) = job.fill_tables::<LINE_THREADS>();
    sync_threads();
    if index_1d() < count {
        let (line, start, end) = job.work_item(index_1d());
        let mut column =
            ColumnWalker::new(job.source.line(line), tables, job.line_filter, start, end);
        for group in start..end {
            let mut outputs = [Texel::ZERO; 4];
            column.next(job.line_filter.is_long != 0, |sums| outputs = sums);
            job.sink.put(tables, line, group, job.line_filter.outputs, outputs);
        }
    }
}
