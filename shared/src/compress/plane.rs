//! Where a level's blocks lie among its texels.

use glam::UVec2;

use super::SIDE;
use crate::mip::{LEVEL_ALIGNMENT, Pyramid};

/// A level. Its blocks are numbered row by row and layer by layer, and none reaches into the next
/// layer.
#[derive(Clone, Copy)]
pub struct Plane {
    size: UVec2,
    layers: u32,
}

/// One block of a [`Plane`].
#[derive(Clone, Copy)]
pub struct Place {
    /// Its first texel, counted from the level's.
    first: u64,
    width: u32,
    /// Its last column and row within the picture.
    last: UVec2,
}

impl Plane {
    /// Level `level` of `pyramid`, which may lie past the last one.
    #[inline(always)]
    pub fn new(pyramid: Pyramid, level: u32) -> Self {
        Self { size: pyramid.size(level), layers: pyramid.layers }
    }

    /// The blocks across a layer, and down it.
    #[inline(always)]
    pub fn grid(self) -> UVec2 {
        (self.size + (SIDE - 1)) / SIDE
    }

    /// How many blocks it has.
    #[inline(always)]
    pub fn blocks(self) -> u64 {
        u64::from(self.grid().x) * u64::from(self.grid().y * self.layers)
    }

    /// The bytes from its start to the next level's, in a packed chain.
    #[inline(always)]
    pub fn stride(self, block_bytes: u32) -> u64 {
        (self.blocks() * u64::from(block_bytes) + LEVEL_ALIGNMENT - 1) & !(LEVEL_ALIGNMENT - 1)
    }

    /// The block with that number.
    #[inline(always)]
    pub fn place(self, number: u64) -> Place {
        let (grid, size) = (self.grid(), self.size);
        let row = (number / u64::from(grid.x).max(1)) as u32;
        let column = (number - u64::from(row) * u64::from(grid.x)) as u32;
        let layer = row / grid.y.max(1);
        let corner = UVec2::new(column, row - layer * grid.y) * SIDE;
        Place {
            first: u64::from(layer * size.y + corner.y) * u64::from(size.x) + u64::from(corner.x),
            width: size.x,
            last: (size - corner).min(UVec2::splat(SIDE)) - 1,
        }
    }
}

impl Place {
    /// Where [`Block::texel`](super::Block::texel) lies, in texels from the level's first.
    #[inline(always)]
    pub fn texel(self, number: u32) -> u64 {
        let (x, y) = ((number % SIDE).min(self.last.x), (number / SIDE).min(self.last.y));
        self.first + u64::from(y * self.width + x)
    }

    /// Its rows within the picture.
    #[inline(always)]
    pub fn rows(self) -> u32 {
        self.last.y + 1
    }

    /// The bits of [`Block::within`](super::Block::within).
    #[inline(always)]
    pub fn within(self) -> f32 {
        let (columns, rows) = ((2_u32 << self.last.x) - 1, (16_u32 << (SIDE * self.last.y)) - 1);
        f32::from_bits((columns * 0x1111) & rows)
    }
}
