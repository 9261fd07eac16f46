//! Bleeding and coverage, in place on every level and layer of a chain.
//!
//! A thread has a tile, and a block a *piece*: a rectangle of the tiles of one plane. One launch
//! bleeds and counts alpha, the next chooses each plane's cut, and the last scales.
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
use oxel_std::thread::{block_idx_x, sync_threads, thread_idx_x};
use oxel_std::warp::WARP_SIZE;
use oxel_std::{Global, Shared, block, device, kernel, shared_array, unroll};

use self::words::Words;
use crate::surface::Surface;

/// The threads of a block: one for each bin.
pub const THREADS: u32 = BINS;

/// The texels of a piece. A warp has a row of its tiles.
const PIECE: UVec2 = UVec2::new(WARP_SIZE * TILE, THREADS / WARP_SIZE * TILE);

/// What the launches work on.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Job {
    /// The packed levels.
    pub texels: Global<u8>,
    /// Where level 0 is read: `texels`, or for 8 bits a packed and aligned image that is to be
    /// copied there.
    pub top: Global<u8>,
    /// Where each level starts among `texels`.
    pub starts: Global<u64>,
    /// A histogram for each plane, layer after layer of level after level. Null if there is only
    /// bleeding. Level 0's have all that pass in their last bin, and nothing else.
    pub counts: Global<u64>,
    /// A cut for each plane, likewise.
    pub cuts: Global<u32>,
    /// The layout of `texels`.
    pub chain: Chain,
    /// The alpha test.
    pub coverage: Coverage,
}

/// How many pieces a plane of that size has.
#[inline]
pub fn pieces(size: UVec2) -> u32 {
    size.x.div_ceil(PIECE.x) * size.y.div_ceil(PIECE.y)
}

impl Job {
    /// The plane of a piece, where those of `plane`'s level come first, and this thread's corner in
    /// it.
    #[device]
    fn locate(mut plane: Plane, mut piece: u32) -> (Plane, UVec2) {
        let layers = plane.chain.pyramid.layers;
        while piece >= pieces(plane.size()) * layers {
            piece -= pieces(plane.size()) * layers;
            plane = plane.below();
        }
        // Divisions are slow, and most chains have one layer.
        let (each, across) = (pieces(plane.size()), plane.size().x.div_ceil(PIECE.x));
        let (layer, piece) = if piece < each { (0, piece) } else { (piece / each, piece % each) };
        let tile = UVec2::new(thread_idx_x() % WARP_SIZE, thread_idx_x() / WARP_SIZE);
        (plane.of_layer(layer), UVec2::new(piece % across, piece / across) * PIECE + tile * TILE)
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

    /// Gives `count` a histogram for the block, and adds that to the plane's.
    #[device]
    unsafe fn with_histogram(&self, plane: Plane, count: impl FnOnce(Shared<u32>)) {
        if self.counts.address() == 0 {
            return;
        }
        let (bins, bin) = (shared_array![u32; BINS], thread_idx_x());
        bins.offset(bin).store(0);
        sync_threads();
        count(bins);
        sync_threads();
        let found = bins.offset(bin).load();
        if found != 0 {
            atomic::fetch_add(
                self.counts.offset(self.number(plane) * BINS + bin),
                found.into(),
                Relaxed,
            );
        }
    }
}

/// Counts a thread's texels. Those that no cut lets pass are left out, and the commonest wait in a
/// register.
struct Counter {
    bins: Shared<u32>,
    /// The first bin that is counted as the last, and the first that is counted at all.
    top: u32,
    bottom: u32,
    at_top: u32,
}

impl Counter {
    #[inline]
    fn new(job: &Job, plane: Plane, bins: Shared<u32>) -> Self {
        let natural = job.coverage.natural;
        let (top, bottom) = if plane.level == 0 { (natural, natural) } else { (BINS - 1, 1) };
        Self { bins, top, bottom, at_top: 0 }
    }

    #[inline]
    unsafe fn add(&mut self, bin: u32) {
        self.at_top += u32::from(bin >= self.top);
        self.add_below_top(bin);
    }

    #[inline]
    unsafe fn add_below_top(&mut self, bin: u32) {
        if (self.bottom..self.top).contains(&bin) {
            atomic::fetch_add(self.bins.offset(bin), 1, Relaxed);
        }
    }

    #[inline]
    unsafe fn finish(self) {
        if self.at_top != 0 {
            atomic::fetch_add(self.bins.offset(BINS - 1), self.at_top, Relaxed);
        }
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

/// Bleeds and counts 8-bit texels, with a block for each piece. See the [module](self) for its
/// contract.
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn bleed_rgba8(job: Job) {
    let (plane, corner) = Job::locate(Plane::top(job.of_bytes(), 0), block_idx_x());
    let (words, mut tile) = (Words::new(&job, plane, corner), [[0; 4]; 4]);
    if words.is_inside() {
        tile = words.load();
        words.bleed(&job, &mut tile);
        words.clear_outside(&mut tile);
    }
    job.with_histogram(plane, |bins| {
        let mut counter = Counter::new(&job, plane, bins);
        let least = counter.top << 24;
        unroll!(for Y in [0, 1, 2, 3] {
            unroll!(for X in [0, 1, 2, 3] {
                counter.at_top += u32::from(tile[Y][X] >= least)
            });
        });
        if plane.level > 0 {
            unroll!(for Y in [0, 1, 2, 3] {
                unroll!(for X in [0, 1, 2, 3] {
                    counter.add_below_top(tile[Y][X] >> 24)
                });
            });
        }
        counter.finish();
    });
}

/// The same for wider texels. See the [module](self) for its contract.
#[kernel(threads = THREADS, min_blocks = 2)]
pub unsafe fn bleed_any(job: Job) {
    let (plane, corner) = Job::locate(Plane::top(job.chain, 0), block_idx_x());
    let load = |offset| job.texel(plane, offset).load();
    plane.bleed(corner, load, |offset, texel| job.texel(plane, offset).store(texel));
    job.with_histogram(plane, |bins| {
        let mut counter = Counter::new(&job, plane, bins);
        for_texels(plane, corner, |offset| {
            counter.add(job.coverage.bin(job.chain.sample, load(offset)))
        });
        counter.finish();
    });
}

/// Chooses a cut, with a block for each plane below level 0. See the [module](self) for its
/// contract.
#[kernel(threads = THREADS)]
pub unsafe fn choose_cuts(job: Job) {
    let pyramid = job.chain.pyramid;
    let (number, cut) = (pyramid.layers + block_idx_x(), BINS - thread_idx_x());
    let (level, layer) = (number / pyramid.layers, number % pyramid.layers);
    let area = |level| pyramid.area(level);
    let wanted =
        Coverage::wanted(area(level), job.counts.offset(layer * BINS + BINS - 1).load(), area(0));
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
    let (plane, corner) = Job::locate(Plane::top(job.chain, 0).below(), block_idx_x());
    if plane.level == 1 && corner == UVec2::ZERO {
        job.counts.offset(plane.layer * BINS + BINS - 1).store(0);
    }
    let cut = job.cuts.offset(job.number(plane)).load();
    if cut == job.coverage.natural {
        return;
    }
    let scaled = |texel: Raw| job.coverage.scaled(cut, job.chain.sample, texel);
    if job.chain.sample != Sample::U8 {
        return for_texels(plane, corner, |offset| {
            let texel = job.texel(plane, offset);
            texel.store(scaled(texel.load()));
        });
    }

    let words = Words::new(&job, plane, corner);
    let tile = if words.is_inside() { words.load() } else { [[0; 4]; 4] };
    let table = shared_array![u32; BINS];
    table.offset(thread_idx_x()).store(scaled([thread_idx_x() << 24, 0, 0, 0])[0]);
    sync_threads();
    let word = |word: u32| {
        joined(Sample::U8, [word, 0, 0, 0], [table.offset(word >> 24).load(), 0, 0, 0])[0]
    };
    unroll!(for Y in [0, 1, 2, 3] {
        let [a, b, c, d] = tile[Y];
        let row = [word(a), word(b), word(c), word(d)];
        if (row[0] ^ a) | (row[1] ^ b) | (row[2] ^ c) | (row[3] ^ d) != 0 {
            words.store_row(Y as u32, row);
        }
    });
}
