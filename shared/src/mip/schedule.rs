//! How the GPU shares a chain out: what the host plans and the kernels follow.
//!
//! The first stage reads the source, and is nearly all the work. Each warp takes it down a few
//! levels alone, as [`Pass::Tiles`] or [`Pass::Strips`]. A stage hands its last level on unrounded,
//! as the *carry*, and a grid barrier follows. A large carry goes through [`Strips`] as well. In
//! each remaining [`Stage`] a block takes a patch further through shared memory.

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::UVec2;

use super::{Halving, Pyramid};
use crate::codec::Conversion;

/// The size of a block. One fills a multiprocessor, at 128 registers a thread, so few blocks load
/// the tables and meet at a grid barrier.
pub const THREADS: u32 = 512;
/// The source texels of one lane in [`Pass::Tiles`].
pub const LANE_TILE: UVec2 = UVec2::new(4, 8);
/// The source texels of one warp in [`Pass::Tiles`].
pub const WARP_TILE: UVec2 = UVec2::new(16 * LANE_TILE.x, 2 * LANE_TILE.y);
/// How many levels [`Strips`] make.
const STRIP_DEPTH: u32 = 2;
/// A strip's width on its last level. The last lane only supplies its neighbour's third taps.
pub const STRIP_WIDTH: u32 = 31;
/// Strips pay for their stage once patches would give each block more than about this many texels.
const LARGE_CARRY_PER_BLOCK: u64 = 3000;

/// The most texels a side that a patch has on each of its levels, overlap included.
pub const PATCH_SIDES: [u32; 5] = [19, 9, 4, 2, 1];

/// Which of the stages that only save time a kernel has. Each adds much to its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extras {
    /// None: it has source strips and patches.
    None,
    /// [`Pass::Tiles`].
    Tiles,
    /// Those, and [`Strips`] of a large carry.
    All,
}

/// The schedule of the first stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Pass {
    /// Tiles that do not overlap, read 16 bytes at a time, for sides that are multiples of 8.
    Tiles,
    /// Overlapping strips that are walked row by row, for any size and alignment.
    Strips,
}

/// What becomes of level 0 of the packed chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Base {
    /// It is left as it is.
    Keep,
    /// It gets the source, bit for bit.
    Copy,
    /// It gets the source, decoded and encoded.
    Convert,
}

/// Everything that a launch needs to know, bar its pointers.
///
/// What the long stages use is worked out here, as a kernel's arguments cost it no registers.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Job {
    /// The bytes from one source row to the next.
    pub source_pitch: u64,
    /// Where the first levels start in the packed chain.
    pub offsets: [u64; 5],
    /// The strips of the source, if that is the `pass`.
    pub source_strips: Strips,
    /// The strips of the first carry, unless `patches_top` is `depth`.
    pub carry_strips: Strips,
    /// How many tiles there are along x and y, if that is the `pass`.
    pub tiles: UVec2,
    /// The size of the source. Tiles take its layers as one picture, since none crosses from one to
    /// the next.
    pub stacked: UVec2,
    /// The levels.
    pub pyramid: Pyramid,
    /// Whether a kernel for extremes keeps the greatest: 0 or 1.
    pub is_max: u32,
    /// The formats. Unless it is aligned to 8 bytes, LLVM takes it through local memory.
    pub conversion: Conversion,
    /// What becomes of level 0.
    pub base: Base,
    /// The schedule of the first stage.
    pub pass: Pass,
    /// The level that the first stage ends on, which may lie past the chain's last.
    pub depth: u32,
    /// The level that the patches start from, likewise.
    pub patches_top: u32,
    /// The size of the grid that it is planned for.
    pub blocks: u32,
}

impl Job {
    /// Plans for a grid of `blocks` blocks of a kernel with those `extras`.
    pub fn new(
        pyramid: Pyramid,
        conversion: Conversion,
        base: Base,
        (source_address, source_pitch): (u64, u64),
        blocks: u32,
        extras: Extras,
    ) -> Self {
        let even_levels =
            (pyramid.base.x | pyramid.base.y).trailing_zeros().min(pyramid.levels - 1);
        let widest_load = (LANE_TILE.x * conversion.source.bytes()).min(16);
        let aligned = (source_address | source_pitch).is_multiple_of(widest_load.into());
        let (pass, depth) = if extras >= Extras::Tiles && aligned && even_levels >= 3 {
            (Pass::Tiles, even_levels.min(4))
        } else {
            (Pass::Strips, STRIP_DEPTH)
        };
        let large = depth + 1 < pyramid.levels
            && pyramid.texels(depth) > LARGE_CARRY_PER_BLOCK * u64::from(blocks);
        let patches_top = if extras == Extras::All && large { depth + STRIP_DEPTH } else { depth };
        let offset = |level| pyramid.offset(level, conversion.target.bytes());
        let strips = |top: u32| {
            let bottom = pyramid.size(top + STRIP_DEPTH);
            // As tall as gives each warp one: that overlaps least, and all end together.
            let bands =
                (blocks * THREADS / 32 / bottom.x.div_ceil(STRIP_WIDTH) / pyramid.layers).max(1);
            let height = bottom.y.div_ceil(bands);
            Strips {
                offsets: [offset(top + 1), offset(top + 2)],
                halvings: [pyramid.halvings(top + 1), pyramid.halvings(top + 2)],
                count: cover(bottom, UVec2::new(STRIP_WIDTH, height)),
                height,
                top,
            }
        };
        Self {
            source_pitch,
            offsets: [0, 1, 2, 3, 4].map(offset),
            source_strips: strips(0),
            carry_strips: strips(depth),
            tiles: cover(pyramid.stacked(0), WARP_TILE),
            stacked: pyramid.stacked(0),
            pyramid,
            conversion,
            base,
            pass,
            depth,
            patches_top,
            blocks,
            is_max: 0,
        }
    }

    /// The texels of scratch that the carries of any job for `pyramid` fit in, one after another.
    /// No stage makes fewer levels than strips do.
    pub fn carry_texels(pyramid: Pyramid) -> u64 {
        let carried = (STRIP_DEPTH..pyramid.levels - 1).step_by(STRIP_DEPTH as usize);
        carried.map(|level| pyramid.texels(level)).sum()
    }
}

/// A stage that makes two levels in strips.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Strips {
    /// Where the two start in the packed chain.
    pub offsets: [u64; 2],
    /// The halvings that make them.
    pub halvings: [[Halving; 2]; 2],
    /// How many strips a layer has along x and y.
    pub count: UVec2,
    /// A strip's height on its last level.
    pub height: u32,
    /// The level that it reads.
    pub top: u32,
}

/// What the patches look up about a level, as their threads have no time to work it out.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LevelRecord {
    /// Where it starts in the packed chain.
    pub offset: u64,
    /// The halvings that make it.
    pub halvings: [Halving; 2],
}

impl LevelRecord {
    /// The records of levels 1, 2, and so on.
    pub fn all(pyramid: Pyramid, texel_bytes: u32) -> impl Iterator<Item = Self> {
        let record = move |level| Self {
            offset: pyramid.offset(level, texel_bytes),
            halvings: pyramid.halvings(level),
        };
        (1..pyramid.levels).map(record)
    }
}

/// A stage of patches. A patch has a thread for each of its texels, on all its levels.
#[derive(Clone, Copy, Debug)]
pub struct Stage {
    /// The level whose carry it reads.
    pub top: u32,
    /// The level that it ends on.
    pub bottom: u32,
    /// The size of a patch on that level.
    pub patch: UVec2,
    /// How many patches a layer has along x and y.
    pub patches: UVec2,
}

impl Stage {
    /// The stage that starts from the carry of level `top`.
    #[inline(always)]
    pub fn below(top: u32, pyramid: Pyramid) -> Self {
        let (first, last) = (pyramid.size(top + 1), pyramid.levels - 1);
        // 16² texels go down to one where they are all there is, or where no level on the way is
        // odd. Otherwise the overlap would outgrow the patch, so it stops at 4².
        let whole = first.max_element() <= 16 || (first.x | first.y).is_multiple_of(16);
        let bottom = last.min(top + if whole { 5 } else { 3 });
        let shift = top + 5 - bottom;
        let patch = UVec2::splat(1 << shift);
        Self { top, bottom, patch, patches: (pyramid.size(bottom) + patch - 1) >> shift }
    }
}

#[inline(always)]
fn cover(size: UVec2, piece: UVec2) -> UVec2 {
    UVec2::new(size.x.div_ceil(piece.x), size.y.div_ceil(piece.y))
}
