//! Separable filters: both passes in one launch, or one pass with a filter of any length.
//!
//! [`oxel_shared::resample`] describes the tables. Work is cut into *strips* of groups, and a
//! thread walks down its strip in one column.
//!
//! # Safety
//! Every kernel here has one contract. Each [`Axis`] holds whole tables, whose texels lie in
//! [`Source`]. [`Sink`] has room for every output, and overlaps nothing else. Texels are aligned to
//! their size. A block has the dynamic shared memory for [`Job::copies`] times [`TABLE_BYTES`].

mod axis;
mod column;
mod ends;
mod even;
mod rows;
mod sums;
mod tile;

pub use axis::Axis;
use bytemuck::NoUninit;
pub use ends::{Sink, Source, View};
pub use even::Even;
use glam::UVec2;
use oxel_shared::resample::{LINE_THREADS, TILE_THREADS};
use oxel_shared::srgb::Tables;
use oxel_shared::storage::Storage;
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;
use oxel_std::shared::dynamic_shared_mem;
use oxel_std::thread::{block_idx_x, index_1d, sync_threads};
use oxel_std::{Global, Shared, kernel};

use self::column::Column;
pub use self::rows::TILE_BYTES;
use self::tile::both_passes;
use crate::srgb::LaneTables;
pub use crate::srgb::TABLE_BYTES;

/// A pass down the source, and the part of it that one launch makes.
///
/// Its pieces of work lie in a grid, row by row: a row for each strip, and a column for each tile
/// or, in [`resample_line`], for each line.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Job {
    /// What is read.
    pub source: Source,
    /// What is written.
    pub sink: Sink,
    /// The filter along the source's lines.
    pub down: Axis,
    /// The sRGB tables.
    pub tables: Global<Tables>,
    /// How many copies of them a block makes: 8, 16 or 32, or 0 if neither end is 8-bit sRGB RGBA.
    pub copies: u64,
    /// The groups in a strip.
    pub strip: u32,
    /// The columns of that grid.
    pub columns: u32,
    /// The launch's first piece.
    pub first: UVec2,
}

impl Job {
    /// The column of the launch's piece `index`, and the groups of its strip.
    #[inline]
    fn piece(&self, index: u32) -> (u32, u32, u32) {
        let index = self.first.x + index;
        let start = (self.first.y + index / self.columns) * self.strip;
        (index % self.columns, start, (start + self.strip).min(self.down.groups()))
    }

    /// The groups across this block's tile, which has at most `tile`.
    #[inline]
    fn tile(&self, across: Axis, tile: u32) -> [u32; 2] {
        let left = self.piece(block_idx_x()).0 * tile;
        [left, (left + tile).min(across.groups())]
    }

    /// The groups down it.
    #[inline]
    fn strip(&self) -> [u32; 2] {
        let (_, start, end) = self.piece(block_idx_x());
        [start, end]
    }

    /// The tables, for use after a barrier, and the shared memory that follows them.
    #[inline]
    unsafe fn fill_tables<const THREADS: u32>(&self) -> (LaneTables, Shared<u8>) {
        let (memory, copies) = (dynamic_shared_mem(), self.copies as u32);
        LaneTables::fill::<THREADS>(memory, copies, self.tables);
        (LaneTables::new(memory, copies), memory.offset(copies * TABLE_BYTES))
    }
}

/// Both passes, from 8-bit sRGB RGBA. It ignores `_even`, which lets one launch serve every tile
/// kernel.
///
/// # Safety
/// The [module](self)'s contract. Neither filter is long, and a strip has an even number of groups.
/// `tile` is at most 32, and the positions of so many groups of `across` fit in [`TILE_THREADS`].
/// The dynamic shared memory also has room for [`TILE_BYTES`], and the tables of a tile and a
/// strip.
#[kernel(threads = TILE_THREADS, min_blocks = 2)]
pub unsafe fn resample_srgba8(job: Job, across: Axis, tile: u32, _even: Even) {
    both_passes(&job, job.source.of(Storage::RGBA8, Transfer::SRGB), across, tile);
}

/// As [`resample_srgba8`], from 8-bit linear RGBA.
#[kernel(threads = TILE_THREADS, min_blocks = 2)]
pub unsafe fn resample_rgba8(job: Job, across: Axis, tile: u32, _even: Even) {
    both_passes(&job, job.source.of(Storage::RGBA8, Transfer::LINEAR), across, tile);
}

/// As [`resample_srgba8`], from linear RGBA in half floats.
#[kernel(threads = TILE_THREADS, min_blocks = 2)]
pub unsafe fn resample_rgba16f(job: Job, across: Axis, tile: u32, _even: Even) {
    both_passes(&job, job.source.of(Storage::RGBA16F, Transfer::LINEAR), across, tile);
}

/// As [`resample_srgba8`], from linear RGBA in floats, which a carry is too.
#[kernel(threads = TILE_THREADS, min_blocks = 2)]
pub unsafe fn resample_rgba32f(job: Job, across: Axis, tile: u32, _even: Even) {
    both_passes(&job, job.source.of(Storage::RGBA32F, Transfer::LINEAR), across, tile);
}

/// As [`resample_srgba8`], from any format.
#[kernel(threads = TILE_THREADS, min_blocks = 1)]
pub unsafe fn resample_any(job: Job, across: Axis, tile: u32, _even: Even) {
    both_passes(&job, job.source, across, tile);
}

/// Declares a kernel for filters whose outputs all have the same weights.
macro_rules! even_kernels {
    ($($name:ident: $taps:literal taps, step $step:literal, $blocks:literal blocks;)*) => {$(
        #[doc = concat!("Both passes of up to ", $taps, " taps, for outputs ", $step, " apart.")]
        ///
        /// # Safety
        /// As for [`resample_srgba8`], but with no room for a tile's or a strip's tables. `even`
        /// describes the same filters as they do. The source is RGBA, of 8 bits, sRGB or linear, or
        /// of linear floats of either size. If outputs are 1 apart, `tile` is even, and at most 64.
        #[kernel(threads = TILE_THREADS, min_blocks = $blocks)]
        pub unsafe fn $name(job: Job, across: Axis, tile: u32, even: Even) {
            even::Filter::<$taps, $step, { $taps / $step }, { 2 / $step }>::both_passes(&job, across, &even, tile);
        }
    )*};
}

even_kernels! {
    resample_9_taps: 9 taps, step 1, 2 blocks;
    resample_33_taps: 33 taps, step 1, 1 blocks;
    resample_halving: 12 taps, step 2, 2 blocks;
}

/// One pass, a thread for each of `count` pieces. See the [module](self) for its contract.
#[kernel(threads = LINE_THREADS, min_blocks = 1)]
pub unsafe fn resample_line(job: Job, count: u32) {
    let (tables, _) = job.fill_tables::<LINE_THREADS>();
    sync_threads();
    if index_1d() < count {
        let (line, start, end) = job.piece(index_1d());
        let mut column = Column::new(job.source.line(line), tables, job.down, start, end);
        for group in start..end {
            let mut outputs = [Texel::ZERO; 4];
            column.next(job.down.long != 0, |sums| outputs = sums);
            job.sink.put(tables, line, group, job.down.outputs, outputs);
        }
    }
}
