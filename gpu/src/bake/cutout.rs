//! Colour bleeding and alpha coverage, in place on every level and layer of a mip chain.
//!
//! Each thread processes a column of one or more tiles, and each block a rectangle of such columns
//! within one subresource. The first launch bleeds and builds alpha histograms. The second chooses
//! each subresource's cutoff, and scales its alpha.
//!
//! # Safety
//! All kernels here have the same conditions. The job's buffers must have the sizes that it
//! describes. The chain must be initialised and aligned to 16 bytes. The histograms and `readers`
//! must be zero before the first launch, and the second launch leaves them zero again.
//!
//! A thread may read a texel while another writes it, so those reads use `load_racing`. The write
//! does not change the bits that the reader uses: all bits of a visible texel, and the alpha of a
//! transparent one.

mod rgba8;

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::bake::bleed::{BleedChain, Subresource, TILE, merge_color_alpha};
use oxel_shared::bake::coverage::{BINS, Coverage};
use oxel_shared::storage::{Raw, Sample};
use oxel_shared::texel::Texel;
use oxel_std::atomic::Ordering::{AcqRel, Relaxed};
use oxel_std::int::dp4a;
use oxel_std::thread::{block_idx_x, sync_threads, sync_threads_or, thread_idx_x};
use oxel_std::warp::WARP_SIZE;
use oxel_std::{Global, Shared, atomic, block, device, kernel, shared_array};

pub use self::rgba8::has_rgba8_path;
use self::rgba8::{Rgba8Column, has_whole_tiles};
use crate::surface::Surface;

/// The number of threads per block: one per histogram bin.
pub const THREADS: u32 = BINS;

/// The number of tiles per thread, which spreads the cost of locating them. Only [`bleed_any`] has
/// a single tile per thread.
pub const COLUMN_TILES: u32 = 4;

/// The arrangement of a block's threads along x and y. Each warp is one row.
const BLOCK_SHAPE: UVec2 = UVec2::new(WARP_SIZE, THREADS / WARP_SIZE);

/// The parameters that all the launches share.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CutoutJob {
    /// The packed mip chain.
    pub texels: Global<u8>,
    /// Where level 0 is read from. This is `texels`, except that [`bleed_rgba8`] also accepts a
    /// packed and aligned image, which it copies into the chain.
    pub base_level: Global<u8>,
    /// The byte offset of each level in `texels`.
    pub level_offsets: Global<u64>,
    /// The sum of each square of 16×16 texels of level 0, as the mip kernel's tiles leave it in
    /// their carry, or null. With it, [`bleed_rgba8`] reads little of a transparent area.
    pub square_sums: Global<Texel>,
    /// One alpha histogram per subresource after level 0, ordered by level and then by layer. It is
    /// null if the job only bleeds. No cutoff lets bin 0 pass, so that bin instead counts the
    /// texels that pass on level 0.
    pub histograms: Global<u64>,
    /// For each histogram, the number of blocks of [`scale_alpha`] that have read it.
    pub readers: Global<u32>,
    /// The layout of `texels`.
    pub chain: BleedChain,
    /// The alpha test.
    pub coverage: Coverage,
}

/// Returns the number of blocks that cover a subresource of `size`, with `tiles` tiles per thread.
#[inline]
pub fn block_count(size: UVec2, tiles: u32) -> u32 {
    size.x.div_ceil(BLOCK_SHAPE.x * TILE) * size.y.div_ceil(BLOCK_SHAPE.y * TILE * tiles)
}

impl CutoutJob {
    /// Returns the subresource that block number `block` works on, and the top left texel of this
    /// thread's column in it. Blocks are numbered from the start of `subresource`'s level.
    #[device]
    fn locate(mut subresource: Subresource, mut block: u32, tiles: u32) -> (Subresource, UVec2) {
        let layers = subresource.chain.pyramid.layers;
        while block >= block_count(subresource.size(), tiles) * layers {
            block -= block_count(subresource.size(), tiles) * layers;
            subresource = subresource.next_level();
        }
        // Skip the slow division for the first layer, as most chains have only one.
        let per_layer = block_count(subresource.size(), tiles);
        let per_row = subresource.size().x.div_ceil(BLOCK_SHAPE.x * TILE);
        let (layer, block) =
            if block < per_layer { (0, block) } else { (block / per_layer, block % per_layer) };
        let thread = UVec2::new(thread_idx_x() % WARP_SIZE, thread_idx_x() / WARP_SIZE);
        let column = UVec2::new(block % per_row, block / per_row) * BLOCK_SHAPE + thread;
        (subresource.with_layer(layer), column * UVec2::new(TILE, TILE * tiles))
    }

    /// Returns the index of a subresource after level 0 in `histograms` and `readers`.
    #[inline]
    fn index(&self, level: u32, layer: u32) -> u32 {
        (level - 1) * self.chain.pyramid.layers + layer
    }

    #[inline]
    fn histogram(&self, level: u32, layer: u32) -> Global<u64> {
        self.histograms.offset(self.index(level, layer) * BINS)
    }

    #[inline]
    fn texel(&self, subresource: Subresource, offset: u64) -> Surface {
        Surface::new(self.texels.offset(offset), 0, subresource.texel_bytes())
    }

    /// Returns the chain with its sample type set to the constant `U8`, so that the compiler can
    /// specialise for it.
    #[inline]
    fn rgba8_chain(&self) -> BleedChain {
        BleedChain { sample: Sample::U8, ..self.chain }
    }

    #[inline]
    fn has_histograms(&self) -> bool {
        self.histograms.address() != 0
    }

    /// Calls `count` with a zeroed histogram in shared memory, and then adds the result to
    /// `histograms`.
    #[device]
    unsafe fn with_histogram(&self, subresource: Subresource, count: impl FnOnce(Histogram)) {
        let Subresource { level, layer, .. } = subresource;
        let bins = shared_array![u32; BINS];
        let bin = thread_idx_x();
        bins.offset(bin).store(0);
        sync_threads();
        count(Histogram(bins));
        if !self.has_histograms() {
            return;
        }
        sync_threads();
        let total = bins.offset(bin).load();
        if level == 0 {
            let passing = if bin >= self.coverage.threshold_bin { total } else { 0 };
            let passing = block::reduce(passing, |a, b| a + b);
            let level = thread_idx_x() + 1;
            if level < self.chain.pyramid.levels {
                atomic::fetch_add(self.histogram(level, layer), passing.into(), Relaxed);
            }
        } else if (bin != 0) & (total != 0) {
            atomic::fetch_add(self.histogram(level, layer).offset(bin), total.into(), Relaxed);
        }
    }

    /// Returns the cutoff of a subresource after level 0. Each thread tries one.
    #[device]
    unsafe fn choose_cutoff(&self, subresource: Subresource) -> u32 {
        let pyramid = self.chain.pyramid;
        let histogram = self.histogram(subresource.level, subresource.layer);
        let cutoff = BINS - thread_idx_x();
        let base_passing = histogram.load();
        let (passing, _) =
            block::exclusive_scan(histogram.offset(cutoff - 1).load(), 0, |a, b| a + b);
        let target =
            Coverage::target_count(pyramid.area(subresource.level), base_passing, pyramid.area(0));
        Coverage::cutoff_of(block::reduce(self.coverage.cost(cutoff, passing, target), u64::min))
    }

    /// Counts this block as a reader of a subresource's histogram. The last one zeroes it. This is
    /// also a block barrier.
    #[device]
    unsafe fn release_histogram(&self, subresource: Subresource) {
        let Subresource { level, layer, .. } = subresource;
        let readers = self.readers.offset(self.index(level, layer));
        let blocks = block_count(subresource.size(), COLUMN_TILES);
        let is_last = thread_idx_x() == 0 && atomic::fetch_add(readers, 1, AcqRel) + 1 == blocks;
        if is_last {
            readers.store(0);
        }
        if sync_threads_or(is_last.into()) != 0 {
            self.histogram(level, layer).offset(thread_idx_x()).store(0);
        }
    }
}

/// A block's histogram in shared memory.
///
/// From sm_80 on, lanes that increment the same bin do so in one operation, which is cheaper than
/// branching around the most common bin.
#[derive(Clone, Copy)]
struct Histogram(Shared<u32>);

impl Histogram {
    #[inline]
    unsafe fn add(self, bin: u32) {
        atomic::fetch_add(self.0.offset(bin), 1, Relaxed);
    }

    /// Counts an RGBA8 texel.
    #[inline]
    unsafe fn add_word(self, word: u32) {
        atomic::fetch_add(entry_for_alpha(self.0, word), 1, Relaxed);
    }
}

/// Returns the entry of `table` that an RGBA8 texel's alpha selects, with one instruction.
#[inline]
fn entry_for_alpha(table: Shared<u32>, word: u32) -> Shared<u32> {
    Shared::at(dp4a(word, 4 << 24, table.address()))
}

/// Calls `visit` with the byte offset in the chain of each texel of a column of `tiles` tiles.
#[device]
fn for_texels(subresource: Subresource, corner: UVec2, tiles: u32, mut visit: impl FnMut(u64)) {
    let end = (corner + UVec2::new(TILE, TILE * tiles)).min(subresource.size());
    for y in corner.y..end.y {
        (corner.x..end.x).for_each(|x| visit(subresource.offset(x, y)));
    }
}

/// Bleeds a chain for which [`has_rgba8_path`] is true, and builds its histograms. Each subresource
/// takes [`block_count`] blocks.
///
/// # Safety
/// The arguments must meet the conditions in the [module documentation](self).
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn bleed_rgba8(job: CutoutJob) {
    // This order makes the most of the L2 cache. Level 0 goes from the bottom, which was read last,
    // and the smaller levels go after it, because `scale_alpha` reads them next.
    let base_blocks = block_count(job.chain.pyramid.base, COLUMN_TILES) * job.chain.pyramid.layers;
    let block = (base_blocks - 1).checked_sub(block_idx_x()).unwrap_or(block_idx_x());
    let (subresource, corner) =
        CutoutJob::locate(Subresource::base_level(job.rgba8_chain(), 0), block, COLUMN_TILES);
    job.with_histogram(subresource, |histogram| {
        if corner.cmpge(subresource.size()).any() {
            return;
        }
        let count = |word| histogram.add_word(word);
        if has_whole_tiles(subresource) {
            Rgba8Column::<true>::new(&job, &subresource, corner).bleed(&job, count);
        } else {
            Rgba8Column::<false>::new(&job, &subresource, corner).bleed(&job, count);
        }
    });
}

/// Bleeds a chain that [`bleed_rgba8`] cannot handle, and builds its histograms.
///
/// # Safety
/// The arguments must meet the conditions in the [module documentation](self).
#[kernel(threads = THREADS, min_blocks = 2)]
pub unsafe fn bleed_any(job: CutoutJob) {
    let (subresource, corner) =
        CutoutJob::locate(Subresource::base_level(job.chain, 0), block_idx_x(), 1);
    let load = |offset| job.texel(subresource, offset).load_racing();
    subresource.bleed(corner, load, |offset, texel| job.texel(subresource, offset).store(texel));
    if job.has_histograms() {
        job.with_histogram(subresource, |histogram| {
            for_texels(subresource, corner, 1, |offset| {
                histogram.add(job.coverage.bin(job.chain.sample, load(offset)))
            });
        });
    }
}

/// Scales alpha, with [`block_count`] blocks for each subresource after level 0.
///
/// Every block chooses the cutoff for itself, which is quicker than a launch to choose it once.
///
/// # Safety
/// The arguments must meet the conditions in the [module documentation](self).
#[kernel(threads = THREADS)]
pub unsafe fn scale_alpha(job: CutoutJob) {
    let level_1 = Subresource::base_level(job.chain, 0).next_level();
    let (subresource, corner) = CutoutJob::locate(level_1, block_idx_x(), COLUMN_TILES);
    let cutoff = job.choose_cutoff(subresource);
    let scaled = |texel: Raw| job.coverage.scaled(cutoff, job.chain.sample, texel);
    let table = shared_array![u32; BINS];
    table.offset(thread_idx_x()).store(scaled([thread_idx_x() << 24, 0, 0, 0])[0]);
    job.release_histogram(subresource);
    let scale_word = |word: u32| {
        let alpha = entry_for_alpha(table, word).load();
        merge_color_alpha(Sample::U8, [word, 0, 0, 0], [alpha, 0, 0, 0])[0]
    };
    let is_inside = corner.cmplt(subresource.size()).all();
    match (has_rgba8_path(job.chain), has_whole_tiles(subresource)) {
        _ if !is_inside | (cutoff == job.coverage.threshold_bin) => {}
        (true, true) => Rgba8Column::<true>::new(&job, &subresource, corner).map(scale_word),
        (true, false) => Rgba8Column::<false>::new(&job, &subresource, corner).map(scale_word),
        (false, _) => for_texels(subresource, corner, COLUMN_TILES, |offset| {
            let texel = job.texel(subresource, offset);
            texel.store(scaled(texel.load()));
        }),
    }
}
