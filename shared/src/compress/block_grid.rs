//! Maps the blocks of a mip level to their texels.

use glam::UVec2;

use super::SIDE;
use crate::mip::{LEVEL_ALIGNMENT, Pyramid};

/// The blocks of one mip level, numbered row by row and then layer by layer. A block never spans
/// two layers.
#[derive(Clone, Copy)]
pub struct BlockGrid {
    size: UVec2,
    layers: u32,
    /// The width and height of a block.
    block: UVec2,
}

/// The location of one block's texels within a [`BlockGrid`].
#[derive(Clone, Copy)]
pub struct BlockLocation {
    /// The offset of the block's first texel from the start of the level, in texels.
    first: u64,
    width: u32,
    /// The number of columns from the block's first to the image's right edge.
    columns_left: u32,
    /// The block's last column and row that lie inside the image.
    last: UVec2,
}

impl BlockGrid {
    /// Returns the grid of `level`, which may be beyond the last level of `pyramid`. `block` is
    /// the width and height of a block.
    #[inline(always)]
    pub fn new(pyramid: Pyramid, level: u32, block: UVec2) -> Self {
        Self { size: pyramid.size(level), layers: pyramid.layers, block }
    }

    /// Returns the width and height of one layer, in blocks.
    #[inline(always)]
    pub fn dimensions(self) -> UVec2 {
        (self.size + (self.block - 1)) / self.block.max(UVec2::ONE)
    }

    /// Returns the number of blocks in all layers.
    #[inline(always)]
    pub fn blocks(self) -> u64 {
        u64::from(self.dimensions().x) * u64::from(self.dimensions().y * self.layers)
    }

    /// Returns the distance in bytes from this level to the next in a packed mip chain.
    #[inline(always)]
    pub fn stride(self, block_bytes: u32) -> u64 {
        (self.blocks() * u64::from(block_bytes) + LEVEL_ALIGNMENT - 1) & !(LEVEL_ALIGNMENT - 1)
    }

    /// Returns the location of block `number`.
    #[inline(always)]
    pub fn locate(self, number: u64) -> BlockLocation {
        let grid = self.dimensions();
        let size = self.size;
        let row = (number / u64::from(grid.x).max(1)) as u32;
        let column = (number - u64::from(row) * u64::from(grid.x)) as u32;
        let layer = row / grid.y.max(1);
        let corner = UVec2::new(column, row - layer * grid.y) * self.block;
        BlockLocation {
            first: u64::from(layer * size.y + corner.y) * u64::from(size.x) + u64::from(corner.x),
            width: size.x,
            columns_left: size.x - corner.x,
            last: (size - corner).min(self.block) - 1,
        }
    }
}

impl BlockLocation {
    /// Returns the offset, in texels from the start of the level, of the block's texel at a column
    /// and row. Those are clamped to the image.
    #[inline(always)]
    pub fn texel_at(self, x: u32, y: u32) -> u64 {
        self.first + u64::from(y.min(self.last.y) * self.width + x.min(self.last.x))
    }

    /// Returns the number of the block's columns and rows that lie inside the image.
    #[inline(always)]
    pub fn extent(self) -> UVec2 {
        self.last + 1
    }
}

/// These methods are for 4×4 blocks only.
impl BlockLocation {
    /// Returns the offset, in texels from the start of the level, that
    /// [`TexelBlock::texel`](super::TexelBlock::texel) reads.
    #[inline(always)]
    pub fn texel(self, number: u32) -> u64 {
        let (x, y) = ((number % SIDE).min(self.last.x), (number / SIDE).min(self.last.y));
        self.first + u64::from(y * self.width + x)
    }

    /// Returns the number of blocks, from this one to the end of its row, that have all four
    /// columns inside the image.
    #[inline(always)]
    pub fn full_width_blocks(self) -> u32 {
        self.columns_left / SIDE
    }

    /// Returns whether each row of the block is four texels that start at a multiple of four.
    #[inline(always)]
    pub fn has_aligned_rows(self) -> bool {
        self.width.is_multiple_of(SIDE)
    }

    /// Returns the number of the block's rows that lie inside the image.
    #[inline(always)]
    pub fn rows(self) -> u32 {
        self.last.y + 1
    }

    /// Returns the mask for [`TexelBlock::valid_mask`](super::TexelBlock::valid_mask).
    #[inline(always)]
    pub fn valid_mask(self) -> f32 {
        let (columns, rows) = ((2_u32 << self.last.x) - 1, (16_u32 << (SIDE * self.last.y)) - 1);
        f32::from_bits((columns * 0x1111) & rows)
    }
}
