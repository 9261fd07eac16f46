//! Bleeding and coverage, in place on every level and layer of a chain.
//!
//! A thread has a column of one or more tiles, and a block a *piece*: a rectangle of the columns of
//! one plane. One launch bleeds and counts alpha, the next chooses each plane's cut, and the last
//! scales.
//!
//! # Safety
//! Every kernel here has one contract. The job's buffers have the sizes that it gives, the chain
//! has been written and is aligned to 16 bytes, and the counts are zero before the first launch.
//! The last leaves them so.
//!
//! A thread may read a texel while another writes it. The bits that it uses are the same before and
//! after: all those of a visible texel, and the alpha of a transparent one.

mod words;

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::bake::bleed::{Chain, Plane, TILE, joined};
use oxel_shared::bake::coverage::{BINS, Coverage};
use oxel_shared::storage::{Raw, Sample};
use oxel_std::atomic::{self, Ordering::Relaxed};
use oxel_std::thread::{block_idx_x, grid_dim_x, sync_threads, thread_idx_x};
use oxel_std::warp::WARP_SIZE;
use oxel_std::{Global, Shared, block, device, kernel, shared_array};

pub use self::words::has_words;
use self::words::{Words, is_whole};
use crate::surface::Surface;

/// The threads of a block: one for each bin.
pub const THREADS: u32 = BINS;

/// The tiles of a thread of [`bleed_rgba8`], which share the cost of finding their place. The
/// other kernels' threads have one.
pub const BLED_TILES: u32 = 4;

/// The columns of a piece. A warp has a row of them.
const PIECE: UVec2 = UVec2::new(WARP_SIZE, THREADS / WARP_SIZE);

/// What the launches work on.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Job {
    /// The packed levels.
    pub texels: Global<u8>,
    /// Where level 0 is read: `texels`, or for [`bleed_rgba8`] a packed and aligned image that is
    /// to be copied there.
    pub top: Global<u8>,
    /// Where each level starts among `texels`.
    pub starts: Global<u64>,
    /// A histogram for each plane, layer after layer of level after level. Null if there is only
    /// bleeding. No cut lets bin 0 pass, so what it holds does not matter.
    pub counts: Global<u64>,
    /// A cut for each plane, likewise.
    pub cuts: Global<u32>,
    /// The layout of `texels`.
    pub chain: Chain,
    /// The alpha test.
    pub coverage: Coverage,
}

/// How many pieces a plane of that size has, with columns of so many tiles.
#[inline]
pub fn pieces(size: UVec2, tiles: u32) -> u32 {
    size.x.div_ceil(PIECE.x * TILE) * size.y.div_ceil(PIECE.y * TILE * tiles)
}

impl Job {
    /// The plane of a piece, where those of `plane`'s level come first, and this thread's corner in
    /// it.
    #[device]
    fn locate(mut plane: Plane, mut piece: u32, tiles: u32) -> (Plane, UVec2) {
        let layers = plane.chain.pyramid.layers;
        while piece >= pieces(plane.size(), tiles) * layers {
            piece -= pieces(plane.size(), tiles) * layers;
            plane = plane.below();
        }
        // Divisions are slow, and most chains have one layer.
        let (each, across) = (pieces(plane.size(), tiles), plane.size().x.div_ceil(PIECE.x * TILE));
        let (layer, piece) = if piece < each { (0, piece) } else { (piece / each, piece % each) };
        let own = UVec2::new(thread_idx_x() % WARP_SIZE, thread_idx_x() / WARP_SIZE);
        let column = UVec2::new(piece % across, piece / across) * PIECE + own;
        (plane.of_layer(layer), column * UVec2::new(TILE, TILE * tiles))
    }

    #[inline]
    fn number(&self, plane: Plane) -> u32 {
        plane.level * self.chain.pyramid.layers + plane.layer
    }

    #[inline]
    fn texel(&self, plane: Plane, offset: u64) -> Surface {
        Surface::new(self.texels.offset(offset), 0, plane.texel_bytes())
    }

    /// The chain, with 8 bits that the compiler can see.
    #[inline]
    fn of_bytes(&self) -> Chain {
        Chain { sample: Sample::U8, ..self.chain }
    }

    #[inline]
    fn has_counts(&self) -> bool {
        self.counts.address() != 0
    }

    /// Gives `count` a histogram for the block, and adds that to the plane's.
    #[device]
    unsafe fn with_histogram(&self, plane: Plane, count: impl FnOnce(Histogram)) {
        let (bins, bin) = (shared_array![u32; BINS], thread_idx_x());
        bins.offset(bin).store(0);
        sync_threads();
        count(Histogram(bins));
        sync_threads();
        let found = bins.offset(bin).load();
        if self.has_counts() & (found != 0) {
            atomic::fetch_add(
                self.counts.offset(self.number(plane) * BINS + bin),
                found.into(),
                Relaxed,
            );
        }
    }
}

/// A block's counts. From sm_80 on, lanes that count the same bin do so at once, which is cheaper
/// than a branch around the commonest.
#[derive(Clone, Copy)]
struct Histogram(Shared<u32>);

impl Histogram {
    #[inline]
    unsafe fn add(self, bin: u32) {
        atomic::fetch_add(self.0.offset(bin), 1, Relaxed);
    }
}

/// Calls `visit` with the place in the chain of each texel of a tile.
#[device]
fn for_texels(plane: Plane, corner: UVec2, mut visit: impl FnMut(u64)) {
    let end = (corner + TILE).min(plane.size());
    for y in corner.y..end.y {
        (corner.x..end.x).for_each(|x| visit(plane.offset(x, y)));
    }
}

/// Bleeds and counts a chain that [`has_words`], with a block for each piece. See the
/// [module](self) for its contract.
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn bleed_rgba8(job: Job) {
    // Backwards, to find the lower levels in the L2 cache, where they have just been written.
    let piece = grid_dim_x() - 1 - block_idx_x();
    let (plane, corner) = Job::locate(Plane::top(job.of_bytes(), 0), piece, BLED_TILES);
    job.with_histogram(plane, |histogram| {
        if corner.cmpge(plane.size()).any() {
            return;
        }
        let count = |alpha| histogram.add(alpha);
        if is_whole(plane) {
            Words::<true>::new(&job, &plane, corner).bleed(&job, count);
        } else {
            Words::<false>::new(&job, &plane, corner).bleed(&job, count);
        }
    });
}

/// The same for any other. See the [module](self) for its contract.
#[kernel(threads = THREADS, min_blocks = 2)]
pub unsafe fn bleed_any(job: Job) {
    let (plane, corner) = Job::locate(Plane::top(job.chain, 0), block_idx_x(), 1);
    let load = |offset| job.texel(plane, offset).load();
    plane.bleed(corner, load, |offset, texel| job.texel(plane, offset).store(texel));
    if job.has_counts() {
        job.with_histogram(plane, |histogram| {
            for_texels(plane, corner, |offset| {
                histogram.add(job.coverage.bin(job.chain.sample, load(offset)))
            });
        });
    }
}

/// Chooses a cut, with a block for each plane below level 0. See the [module](self) for its
/// contract.
#[kernel(threads = THREADS)]
pub unsafe fn choose_cuts(job: Job) {
    let pyramid = job.chain.pyramid;
    let (number, cut) = (pyramid.layers + block_idx_x(), BINS - thread_idx_x());
    let (level, layer) = (number / pyramid.layers, number % pyramid.layers);
    let area = |level| pyramid.area(level);
    let on_top = job.counts.offset(layer * BINS + thread_idx_x()).load();
    let passes = thread_idx_x() >= job.coverage.natural;
    let passing = block::reduce(if passes { on_top } else { 0 }, |a, b| a + b);
    let wanted = Coverage::wanted(area(level), passing, area(0));
    let below_cut = job.counts.offset(number * BINS + cut - 1);
    let (passing, _) = block::exclusive_scan(below_cut.load(), 0, |a, b| a + b);
    below_cut.store(0);
    let best = block::reduce(job.coverage.cost(cut, passing, wanted), u64::min);
    if thread_idx_x() == 0 {
        job.cuts.offset(number).store(Coverage::cut_of(best));
    }
}

/// Scales alpha, with a block for each piece below level 0. See the [module](self) for its
/// contract.
#[kernel(threads = THREADS)]
pub unsafe fn scale_alpha(job: Job) {
    let (plane, corner) = Job::locate(Plane::top(job.chain, 0).below(), block_idx_x(), 1);
    if plane.level == 1 && corner.cmplt(PIECE * TILE).all() {
        job.counts.offset(plane.layer * BINS + thread_idx_x()).store(0);
    }
    let cut = job.cuts.offset(job.number(plane)).load();
    if cut == job.coverage.natural {
        return;
    }
    let scaled = |texel: Raw| job.coverage.scaled(cut, job.chain.sample, texel);
    if !has_words(job.chain) {
        return for_texels(plane, corner, |offset| {
            let texel = job.texel(plane, offset);
            texel.store(scaled(texel.load()));
        });
    }

    let table = shared_array![u32; BINS];
    table.offset(thread_idx_x()).store(scaled([thread_idx_x() << 24, 0, 0, 0])[0]);
    sync_threads();
    let word = |word: u32| {
        joined(Sample::U8, [word, 0, 0, 0], [table.offset(word >> 24).load(), 0, 0, 0])[0]
    };
    match (corner.cmplt(plane.size()).all(), is_whole(plane)) {
        (true, true) => Words::<true>::new(&job, &plane, corner).map_tile(word),
        (true, false) => Words::<false>::new(&job, &plane, corner).map_tile(word),
        (false, _) => {}
    }
}
