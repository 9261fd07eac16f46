//! How the GPU divides up the work of a mip chain. The host makes this plan and the kernels follow
//! it.
//!
//! The first stage reads the source and does nearly all the work. Each warp independently reduces
//! its part by a few levels, in one of the ways that [`FirstStage`] lists.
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
/// The number of levels that a warp makes from a tile, if the sizes stay even.
pub const TILE_DEPTH: u32 = 4;
/// The number of levels that a block makes from a square in [`FirstStage::Squares`].
pub const SQUARE_DEPTH: u32 = 7;
/// The side of a square, which holds one tile for each warp of a block.
pub const SQUARE_SIDE: u32 = 1 << SQUARE_DEPTH;
const _: () = assert!(SQUARE_SIDE.pow(2) == WARP_TILE.x * WARP_TILE.y * THREADS / 32);
/// The number of levels that a [`StripStage`] normally makes.
pub const STRIP_DEPTH: u32 = 2;
/// The first strips make a third level if their carry would give each block more than this many
/// texels. Strips then overlap more, but the carry is a quarter of the size.
const DEEP_CARRY_PER_BLOCK: u64 = 12_000;
/// An extra strip stage is worth its cost once patches would give each block more than about this
/// many texels.
const LARGE_CARRY_PER_BLOCK: u64 = 3000;

/// The maximum width and height of a patch on each of its levels, including overlap.
pub const PATCH_SIDES: [u32; 5] = [19, 9, 4, 2, 1];

/// The stages that a kernel includes, besides patches. Each adds a lot of code, which the driver
/// has to compile on first use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelStages {
    /// [`FirstStage::Tiles`] and [`FirstStage::Squares`].
    pub tiles: bool,
    /// [`FirstStage::Strips`]. A kernel without it takes only [tiled](MipJob::is_tiled) chains and
    /// chains of one level. Its texels have four bytes, and its tiles accept any alignment.
    pub strips: bool,
    /// The remedies for a large carry: a third level in the first strips, and a second
    /// [`StripStage`].
    pub large_carry: bool,
}

impl KernelStages {
    /// The least that can make any chain.
    pub const MINIMAL: Self = Self { tiles: false, strips: true, large_carry: false };
    /// Both first stages.
    pub const COMMON: Self = Self { tiles: true, ..Self::MINIMAL };
    /// Every stage.
    pub const ALL: Self = Self { large_carry: true, ..Self::COMMON };
    /// The first of a pair of kernels that divide the stages between them.
    pub const TILES: Self = Self { strips: false, ..Self::COMMON };
    /// The second of that pair.
    pub const STRIPS: Self = Self { tiles: false, ..Self::ALL };
}

/// The strategy that the first stage uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum FirstStage {
    /// Non-overlapping tiles, read 16 bytes at a time. The width and height must be multiples of 8.
    Tiles,
    /// Tiles, grouped into squares that each belong to one block. The block can then make three
    /// more levels without a grid barrier. The width and height must be multiples of
    /// [`SQUARE_SIDE`].
    Squares,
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
    /// 1 if the source's rows are aligned for the widest loads, and otherwise 0.
    pub is_aligned: u64,
    /// The byte offsets of the levels that tiles and squares write, in the packed chain.
    pub offsets: [u64; SQUARE_DEPTH as usize + 1],
    /// The strips of the source. Used if `first_stage` is [`FirstStage::Strips`].
    pub source_strips: StripStage,
    /// The strips of the first carry. Unused if `patches_top` equals `depth`.
    pub carry_strips: StripStage,
    /// The number of tiles or squares along x and y. Unused for [`FirstStage::Strips`].
    pub tiles: UVec2,
    /// The size in texels of one row of tiles or squares.
    pub tile_row: UVec2,
    /// The distance in texels from a warp's tile to its next, before wrapping to a later row.
    pub tile_step: UVec2,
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
    /// Plans a launch of `blocks` blocks, for a kernel that includes `stages`.
    pub fn new(
        pyramid: Pyramid,
        conversion: Conversion,
        base: BaseLevel,
        (source_address, source_pitch): (u64, u64),
        blocks: u32,
        stages: KernelStages,
    ) -> Self {
        let widest_load = (LANE_TILE.x * conversion.source.bytes()).min(16);
        let is_aligned = (source_address | source_pitch).is_multiple_of(widest_load.into());
        let is_deep = stages.large_carry
            && pyramid.levels > STRIP_DEPTH + 1
            && pyramid.texels(STRIP_DEPTH) > DEEP_CARRY_PER_BLOCK * u64::from(blocks);
        let strip_depth = STRIP_DEPTH + u32::from(is_deep);
        let uses_tiles = stages.tiles && Self::is_tiled(pyramid) && (is_aligned || !stages.strips);
        let (first_stage, depth) = match even_levels(pyramid) {
            _ if !uses_tiles => (FirstStage::Strips, strip_depth),
            SQUARE_DEPTH.. => (FirstStage::Squares, SQUARE_DEPTH),
            levels => (FirstStage::Tiles, levels.min(TILE_DEPTH)),
        };
        let warps = blocks * THREADS / 32;
        let (tile, tiles_at_once) = if first_stage == FirstStage::Squares {
            (UVec2::splat(SQUARE_SIDE), blocks)
        } else {
            (WARP_TILE, warps)
        };
        let tiles = count_to_cover(pyramid.stacked_size(0), tile);
        let is_carry_large = depth + 1 < pyramid.levels
            && pyramid.texels(depth) > LARGE_CARRY_PER_BLOCK * u64::from(blocks);
        let patches_top =
            if stages.large_carry && is_carry_large { depth + STRIP_DEPTH } else { depth };
        let offset = |level| pyramid.offset(level, conversion.target.bytes());
        let strips =
            |top, depth| StripStage::new(pyramid, conversion.target.bytes(), top, depth, warps);
        Self {
            source_pitch,
            offsets: core::array::from_fn(|level| offset(level as u32)),
            source_strips: strips(0, strip_depth),
            carry_strips: strips(depth, STRIP_DEPTH),
            tiles,
            tile_row: UVec2::new(tiles.x, 1) * tile,
            tile_step: UVec2::new(tiles_at_once % tiles.x, tiles_at_once / tiles.x) * tile,
            stacked_size: pyramid.stacked_size(0),
            pyramid,
            conversion,
            base,
            first_stage,
            depth,
            patches_top,
            blocks,
            is_max: 0,
            is_aligned: is_aligned.into(),
        }
    }

    /// Returns whether the sizes of `pyramid` suit [`FirstStage::Tiles`].
    pub fn is_tiled(pyramid: Pyramid) -> bool {
        even_levels(pyramid) >= LANE_TILE.y.ilog2()
    }

    /// Returns whether tiles would leave level [`TILE_DEPTH`] of `pyramid` at the start of the
    /// carry.
    pub fn tiles_carry_deepest_level(pyramid: Pyramid) -> bool {
        even_levels(pyramid) >= TILE_DEPTH && TILE_DEPTH + 1 < pyramid.levels
    }

    /// Returns the scratch size, in texels, that holds all the carries of any job for `pyramid`,
    /// one after another. The bound holds because no stage makes fewer levels than a strip stage.
    pub fn carry_texels(pyramid: Pyramid) -> u64 {
        let carried = (STRIP_DEPTH..pyramid.levels - 1).step_by(STRIP_DEPTH as usize);
        carried.map(|level| pyramid.texels(level)).sum()
    }
}

/// A stage that makes two or three levels, in strips.
///
/// The layers are laid side by side, so that narrow ones fill the warps too. A lane takes one
/// column of the second level.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct StripStage {
    /// The byte offsets of the levels in the packed chain.
    pub offsets: [u64; 3],
    /// The horizontal and vertical halvings that make each of the levels.
    pub halvings: [[Halving; 2]; 3],
    /// The number of lanes that a layer takes, including those that only supply third taps.
    pub columns: u32,
    /// The number of levels that the stage makes.
    pub depth: u32,
    /// The number of strips.
    pub count: u32,
    /// A strip's length in rows of its last level, which may include padding after the last row.
    pub length: u32,
    /// The number of rows for each warp. The strips are counted as if joined end to end, so a
    /// warp's rows may continue in the next strip.
    pub rows_per_warp: u32,
    /// The level that the stage reads.
    pub top: u32,
}

impl StripStage {
    /// Returns the number of lanes that own a column, in a stage that makes `depth` levels. The
    /// warp's last lanes only supply third taps.
    #[inline(always)]
    pub fn width(depth: u32) -> u32 {
        33 - depth
    }

    /// Divides the work equally between `warps` warps.
    fn new(pyramid: Pyramid, texel_bytes: u32, top: u32, depth: u32, warps: u32) -> Self {
        let bottom = pyramid.size(top + depth);
        let columns = (bottom.x + 1) << (depth - STRIP_DEPTH);
        let lanes = u64::from(columns) * u64::from(pyramid.layers);
        let width = u64::from(Self::width(depth));
        let count = (lanes + width - 32).div_ceil(width);
        let equal_share = (count * u64::from(bottom.y)).div_ceil(warps.into()) as u32;
        let count = count as u32;
        // If all strips are cut at the same rows, neighbours read their common cache lines at about
        // the same time, and no warp has to start twice. That is worth a slightly larger share.
        let aligned_share = bottom.y.div_ceil((warps / count).max(1));
        let (rows_per_warp, length) =
            if count <= warps && aligned_share <= equal_share + equal_share / 16 + 1 {
                (aligned_share, bottom.y.next_multiple_of(aligned_share))
            } else {
                (equal_share, bottom.y)
            };
        let levels = [top + 1, top + 2, top + 3];
        let offsets = levels.map(|level| pyramid.offset(level, texel_bytes));
        let halvings = levels.map(|level| pyramid.halvings(level));
        Self { offsets, halvings, columns, depth, count, length, rows_per_warp, top }
    }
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

/// Returns how many levels are made from even sizes, before the first odd size.
fn even_levels(pyramid: Pyramid) -> u32 {
    (pyramid.base.x | pyramid.base.y).trailing_zeros().min(pyramid.levels - 1)
}

/// Returns how many pieces it takes to cover `size`, along x and y.
#[inline(always)]
fn count_to_cover(size: UVec2, piece: UVec2) -> UVec2 {
    UVec2::new(size.x.div_ceil(piece.x), size.y.div_ceil(piece.y))
}
