//! How the GPU divides up the work of a mip chain. The host makes this plan and the kernels follow
//! it.
//!
//! The first stage reads the source and does nearly all the work. Each warp independently reduces
//! its part by a few levels, using [`FirstStage::Tiles`] or [`FirstStage::Strips`].
//!
//! Each stage passes its last level to the next stage as unrounded floats, called the *carry*, with
//! a grid barrier in between. If the first carry is large, it goes through a [`StripStage`] too. In
//! each remaining [`PatchStage`], a block reduces a patch by several more levels in shared memory.

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::UVec2;

use super::{Halving, Pyramid};
use crate::convert::Conversion;

/// The number of threads per block. At 128 registers per thread one block fills a multiprocessor,
/// so few blocks have to load the sRGB tables and meet at each grid barrier.
pub const THREADS: u32 = 512;
/// The size of the source area that one lane reads in [`FirstStage::Tiles`].
pub const LANE_TILE: UVec2 = UVec2::new(4, 8);
/// The size of the source area that one warp reads in [`FirstStage::Tiles`].
pub const WARP_TILE: UVec2 = UVec2::new(16 * LANE_TILE.x, 2 * LANE_TILE.y);
/// The number of levels that a [`StripStage`] makes.
const STRIP_DEPTH: u32 = 2;
/// A strip's width on its last level. The warp's last lane only supplies third taps to its
/// neighbour.
pub const STRIP_WIDTH: u32 = 31;
/// An extra strip stage is worth its cost once patches would give each block more than about this
/// many texels.
const LARGE_CARRY_PER_BLOCK: u64 = 3000;

/// The maximum width and height of a patch on each of its levels, including overlap.
pub const PATCH_SIDES: [u32; 5] = [19, 9, 4, 2, 1];

/// Which optional stages a kernel includes. They only improve speed, and each adds a lot of code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OptionalStages {
    /// Only the required stages: strips of the source, and patches.
    None,
    /// Also [`FirstStage::Tiles`].
    Tiles,
    /// Also [`FirstStage::Tiles`], and a [`StripStage`] for a large carry.
    All,
}

/// The strategy that the first stage uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum FirstStage {
    /// Non-overlapping tiles, read 16 bytes at a time. The width and height must be multiples of 8.
    Tiles,
    /// Overlapping strips, processed row by row. They work for any size and alignment.
    Strips,
}

/// What the kernel writes to level 0 of the packed chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum BaseLevel {
    /// Nothing: level 0 is left unchanged.
    Keep,
    /// A bit-exact copy of the source.
    Copy,
    /// The source, decoded and then encoded in the output format.
    Convert,
}

/// All the parameters of a mip launch except its pointers.
///
/// The values that the long-running stages use are precomputed here, because kernel arguments take
/// up no registers.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct MipJob {
    /// The distance in bytes between source rows.
    pub source_pitch: u64,
    /// The byte offsets of levels 0 to 4 in the packed chain.
    pub offsets: [u64; 5],
    /// The strips of the source. Used if `first_stage` is [`FirstStage::Strips`].
    pub source_strips: StripStage,
    /// The strips of the first carry. Unused if `patches_top` equals `depth`.
    pub carry_strips: StripStage,
    /// The number of tiles along x and y. Used if `first_stage` is [`FirstStage::Tiles`].
    pub tiles: UVec2,
    /// The size of the source with its layers stacked. Tiles treat the stack as one image, since no
    /// lane's tile crosses from one layer into the next.
    pub stacked_size: UVec2,
    /// The sizes of the levels.
    pub pyramid: Pyramid,
    /// For the min/max kernels: 1 to take the maximum, and 0 to take the minimum.
    pub is_max: u32,
    /// The input and output formats. This field must be aligned to 8 bytes, or LLVM copies it
    /// through local memory.
    pub conversion: Conversion,
    /// What to write to level 0.
    pub base: BaseLevel,
    /// The strategy of the first stage.
    pub first_stage: FirstStage,
    /// The last level of the first stage. It may be beyond the chain's last level.
    pub depth: u32,
    /// The level that the first patch stage reads. It may be beyond the chain's last level.
    pub patches_top: u32,
    /// The number of blocks that the job was planned for.
    pub blocks: u32,
}

impl MipJob {
    /// Plans a launch of `blocks` blocks, for a kernel that includes the `optional` stages.
    pub fn new(
        pyramid: Pyramid,
        conversion: Conversion,
        base: BaseLevel,
        (source_address, source_pitch): (u64, u64),
        blocks: u32,
        optional: OptionalStages,
    ) -> Self {
        let even_levels =
            (pyramid.base.x | pyramid.base.y).trailing_zeros().min(pyramid.levels - 1);
        let widest_load = (LANE_TILE.x * conversion.source.bytes()).min(16);
        let aligned = (source_address | source_pitch).is_multiple_of(widest_load.into());
        let (first_stage, depth) =
            if optional >= OptionalStages::Tiles && aligned && even_levels >= 3 {
                (FirstStage::Tiles, even_levels.min(4))
            } else {
                (FirstStage::Strips, STRIP_DEPTH)
            };
        let is_carry_large = depth + 1 < pyramid.levels
            && pyramid.texels(depth) > LARGE_CARRY_PER_BLOCK * u64::from(blocks);
        let patches_top = if optional == OptionalStages::All && is_carry_large {
            depth + STRIP_DEPTH
        } else {
            depth
        };
        let offset = |level| pyramid.offset(level, conversion.target.bytes());
        let strips = |top: u32| {
            let bottom = pyramid.size(top + STRIP_DEPTH);
            // Choose the strip height so that each warp gets one strip. This minimises overlap and
            // balances the load.
            let strip_rows =
                (blocks * THREADS / 32 / bottom.x.div_ceil(STRIP_WIDTH) / pyramid.layers).max(1);
            let height = bottom.y.div_ceil(strip_rows);
            StripStage {
                offsets: [offset(top + 1), offset(top + 2)],
                halvings: [pyramid.halvings(top + 1), pyramid.halvings(top + 2)],
                count: count_to_cover(bottom, UVec2::new(STRIP_WIDTH, height)),
                height,
                top,
            }
        };
        Self {
            source_pitch,
            offsets: [0, 1, 2, 3, 4].map(offset),
            source_strips: strips(0),
            carry_strips: strips(depth),
            tiles: count_to_cover(pyramid.stacked_size(0), WARP_TILE),
            stacked_size: pyramid.stacked_size(0),
            pyramid,
            conversion,
            base,
            first_stage,
            depth,
            patches_top,
            blocks,
            is_max: 0,
        }
    }

    /// Returns the scratch size, in texels, that holds all the carries of any job for `pyramid`,
    /// one after another. The bound holds because no stage makes fewer levels than a strip stage.
    pub fn carry_texels(pyramid: Pyramid) -> u64 {
        let carried = (STRIP_DEPTH..pyramid.levels - 1).step_by(STRIP_DEPTH as usize);
        carried.map(|level| pyramid.texels(level)).sum()
    }
}

/// A stage that makes two levels, in strips.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct StripStage {
    /// The byte offsets of the two levels in the packed chain.
    pub offsets: [u64; 2],
    /// The horizontal and vertical halvings that make each of the two levels.
    pub halvings: [[Halving; 2]; 2],
    /// The number of strips in a layer, along x and y.
    pub count: UVec2,
    /// A strip's height on its last level.
    pub height: u32,
    /// The level that the stage reads.
    pub top: u32,
}

/// Precomputed data about one level. The patch stages look it up, as computing it in each thread
/// would be too slow.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LevelRecord {
    /// The byte offset of the level in the packed chain.
    pub offset: u64,
    /// The horizontal and vertical halvings that make the level.
    pub halvings: [Halving; 2],
}

impl LevelRecord {
    /// Returns the records of every level from level 1 on.
    pub fn all(pyramid: Pyramid, texel_bytes: u32) -> impl Iterator<Item = Self> {
        let record = move |level| Self {
            offset: pyramid.offset(level, texel_bytes),
            halvings: pyramid.halvings(level),
        };
        (1..pyramid.levels).map(record)
    }
}

/// A stage in which each block reduces patches. A patch has one thread per texel, across all of its
/// levels.
#[derive(Clone, Copy, Debug)]
pub struct PatchStage {
    /// The level whose carry the stage reads.
    pub top: u32,
    /// The last level that the stage makes.
    pub bottom: u32,
    /// The size of a patch on level `bottom`.
    pub patch: UVec2,
    /// The number of patches in a layer, along x and y.
    pub patches: UVec2,
}

impl PatchStage {
    /// Returns the stage that starts from the carry of level `top`.
    #[inline(always)]
    pub fn starting_at(top: u32, pyramid: Pyramid) -> Self {
        let first = pyramid.size(top + 1);
        let last = pyramid.levels - 1;
        // A 16×16 patch can be reduced to one texel if it covers the whole level, or if no level on
        // the way has an odd size. Otherwise the overlap would outgrow the patch, so the stage
        // stops at 4×4.
        let reduces_fully = first.max_element() <= 16 || (first.x | first.y).is_multiple_of(16);
        let bottom = last.min(top + if reduces_fully { 5 } else { 3 });
        let shift = top + 5 - bottom;
        let patch = UVec2::splat(1 << shift);
        Self { top, bottom, patch, patches: (pyramid.size(bottom) + patch - 1) >> shift }
    }
}

/// Returns how many pieces it takes to cover `size`, along x and y.
#[inline(always)]
fn count_to_cover(size: UVec2, piece: UVec2) -> UVec2 {
    UVec2::new(size.x.div_ceil(piece.x), size.y.div_ceil(piece.y))
}
