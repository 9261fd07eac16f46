//! The geometry of a mip chain and the box filter's weights.
//!
//! Each level is made by halving the previous level along x and then along y. Every back end uses
//! that order.

pub mod schedule;

use core::cmp::Ordering;
use core::ops::Range;

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::UVec2;

use crate::convert::PixelConverter;
use crate::texel::Texel;

/// The maximum width or height. It keeps coordinates within an `i32`, including the overlap of
/// tiles.
pub const MAX_SIDE: u32 = 1 << 30;

/// Each level of a packed chain starts at a multiple of this many bytes.
pub const LEVEL_ALIGNMENT: u64 = 16;

/// How an odd width or height n is rounded when it is halved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Rounding {
    /// Round down, to max(1, floor(n / 2)).
    Down,
    /// Round up, to ceil(n / 2).
    Up,
}

/// The sizes of a mip chain's levels. Each level stores its layers stacked vertically.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct Pyramid {
    /// The size of one layer of level 0.
    pub base: UVec2,
    /// The number of levels, including level 0.
    pub levels: u32,
    /// The number of layers in each level.
    pub layers: u32,
    /// How odd sizes are rounded.
    pub rounding: Rounding,
}

impl Pyramid {
    /// Returns the single-layer chain that goes down to 1×1.
    pub fn full(base: UVec2, rounding: Rounding) -> Self {
        let longest = base.max_element();
        let halvings = match rounding {
            Rounding::Down => longest.ilog2(),
            Rounding::Up => longest.next_power_of_two().ilog2(),
        };
        Self { base, levels: halvings + 1, layers: 1, rounding }
    }

    /// Returns the size of one layer of `level`, which may be beyond the last level.
    #[inline(always)]
    pub fn size(self, level: u32) -> UVec2 {
        let side = |base: u32| match self.rounding {
            Rounding::Down => (base >> level).max(1),
            Rounding::Up => ((base - 1) >> level) + 1,
        };
        UVec2::new(side(self.base.x), side(self.base.y))
    }

    /// Returns the size of `level` with all its layers stacked vertically.
    #[inline(always)]
    pub fn stacked_size(self, level: u32) -> UVec2 {
        self.size(level) * UVec2::new(1, self.layers)
    }

    /// Returns the number of texels in one layer of `level`.
    #[inline(always)]
    pub fn area(self, level: u32) -> u64 {
        let size = self.size(level);
        u64::from(size.x) * u64::from(size.y)
    }

    /// Returns the number of texels in all layers of `level`.
    #[inline(always)]
    pub fn texels(self, level: u32) -> u64 {
        let size = self.stacked_size(level);
        u64::from(size.x) * u64::from(size.y)
    }

    /// Returns the distance in bytes from the start of `level` to the start of the next level, in a
    /// packed chain.
    #[inline(always)]
    pub fn stride(self, level: u32, texel_bytes: u32) -> u64 {
        (self.texels(level) * u64::from(texel_bytes) + LEVEL_ALIGNMENT - 1) & !(LEVEL_ALIGNMENT - 1)
    }

    /// Returns the byte offset of `level` in a packed chain.
    pub fn offset(self, level: u32, texel_bytes: u32) -> u64 {
        (0..level).map(|previous| self.stride(previous, texel_bytes)).sum()
    }

    /// Returns the horizontal and vertical halvings that make `level` from the previous level.
    #[inline(always)]
    pub fn halvings(self, level: u32) -> [Halving; 2] {
        let (from, to) = (self.size(level - 1), self.size(level));
        [Halving::new(from.x, to.x), Halving::new(from.y, to.y)]
    }

    /// Returns the spans of `level`, along x and y, that correspond to the texels
    /// `first..first + count` of the smaller level `bottom`.
    #[inline(always)]
    pub fn spans(self, level: u32, bottom: u32, first: UVec2, count: UVec2) -> [Span; 2] {
        let size = self.size(level);
        let bottom_size = self.size(bottom);
        let depth = bottom - level;
        [
            Span::new(size.x, bottom_size.x, depth, first.x, count.x),
            Span::new(size.y, bottom_size.y, depth, first.y, count.y),
        ]
    }
}

/// The box filter that halves one axis. Each output texel is the exact average of the area that it
/// covers.
///
/// Output texel i has three taps, and shares the last one with texel i + 1. Their weights are:
///
/// | Lengths | First tap | Weights |
/// |---|---|---|
/// | 2n → n | 2i | (1, 1, 0) / 2 |
/// | 2n + 1 → n | 2i | (n − i, n, i + 1) / (2n + 1) |
/// | 2n − 1 → n | 2i − 1 | (i, n, n − 1 − i) / (2n − 1) |
///
/// A length of 1 stays 1, following the last row of the table.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Halving {
    /// The length of the input.
    pub from: u32,
    /// The length of the output.
    pub to: u32,
    /// The position of output texel 0's first tap.
    origin: i32,
    /// Texel i's first weight is `(first_weight + slope * i) * unit`. Its first and last weights
    /// add up to `outer_sum * unit`.
    first_weight: i32,
    slope: i32,
    outer_sum: i32,
    unit: f32,
}

impl Halving {
    #[inline(always)]
    fn new(from: u32, to: u32) -> Self {
        let n = to as i32;
        let (origin, first_weight, slope, outer_sum, denominator) = match from.cmp(&(2 * to)) {
            Ordering::Equal => (0, 1, 0, 1, 2),
            Ordering::Greater => (0, n, -1, n + 1, from),
            Ordering::Less => (-1, 0, 1, n - 1, from),
        };
        Self { from, to, origin, first_weight, slope, outer_sum, unit: 1.0 / denominator as f32 }
    }

    /// Returns whether the input length is odd, so that the third tap has weight. If not,
    /// [`PixelConverter::pair`] gives the same result more cheaply.
    #[inline(always)]
    pub fn is_odd(self) -> bool {
        self.from % 2 == 1
    }

    /// Returns the position of the first tap of output texel `index`. A tap outside the input has
    /// zero weight.
    #[inline(always)]
    pub fn first_tap(self, index: i32) -> i32 {
        2 * index + self.origin
    }

    /// Clamps the position `tap` to the input.
    #[inline(always)]
    pub fn clamp(self, tap: i32) -> u32 {
        (tap.max(0) as u32).min(self.from - 1)
    }

    /// Returns the three tap positions of output texel `index`. The middle tap replaces any tap
    /// that lies outside that texel's footprint.
    #[inline(always)]
    pub fn taps(self, index: u32) -> [u32; 3] {
        let first = self.first_tap(index as i32);
        [self.clamp(first), (first + 1) as u32, self.clamp(first + 1 + i32::from(self.is_odd()))]
    }

    /// Computes output texel `index` from its taps.
    ///
    /// The middle weight is the gain minus the other two. The three then add up to the gain
    /// exactly, so opaque texels stay opaque in float formats.
    #[inline(always)]
    pub fn reduce<C: PixelConverter>(self, converter: C, index: i32, taps: [Texel; 3]) -> Texel {
        let first = self.first_weight.wrapping_add(self.slope.wrapping_mul(index));
        let unit = C::GAIN * self.unit;
        let (first, last) = (first as f32 * unit, self.outer_sum.wrapping_sub(first) as f32 * unit);
        converter.triple(taps, [first, C::GAIN - (first + last), last])
    }
}

/// The range of texels that a tile touches on one level, along one axis.
///
/// Odd sizes make neighbouring tiles overlap. Each of them computes the overlapping texels, but
/// only one writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The first texel.
    pub start: u32,
    /// The exclusive end of the texels that this tile writes.
    pub owned_end: u32,
    /// The exclusive end of the texels that this tile needs.
    pub end: u32,
}

impl Span {
    /// Returns the span on a level of length `side`, for a tile that ends `depth` levels further
    /// down on a level of length `bottom_side`.
    ///
    /// `side` differs from `bottom_side << depth` by the texels that rounding dropped or added on
    /// the odd levels in between. Every tile extends by that difference: forwards if sizes were
    /// rounded down, and backwards if they were rounded up.
    #[inline(always)]
    fn new(side: u32, bottom_side: u32, depth: u32, first: u32, count: u32) -> Self {
        let bottom_end = (first + count).min(bottom_side);
        let backward = (bottom_side << depth).saturating_sub(side);
        let forward = side.saturating_sub(bottom_side << depth);
        Self {
            start: (first << depth).saturating_sub(backward),
            owned_end: if bottom_end == bottom_side {
                side
            } else {
                (bottom_end << depth) - backward
            },
            end: ((bottom_end << depth) + forward).min(side),
        }
    }

    /// Returns the number of texels that the tile needs.
    #[inline(always)]
    pub fn count(self) -> u32 {
        self.end - self.start
    }

    /// Returns the texels that the tile writes.
    #[inline(always)]
    pub fn owned(self) -> Range<u32> {
        self.start..self.owned_end
    }
}
