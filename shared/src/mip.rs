//! The geometry of a mip chain and the box filter's weights.
//!
//! A level is the level above it halved along x, then along y. Every back end keeps that order.

pub mod schedule;

use core::cmp::Ordering;
use core::ops::Range;

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::UVec2;

use crate::codec::Codec;
use crate::texel::Texel;

/// The longest side. It keeps coordinates, overlap included, within an `i32`.
pub const MAX_SIDE: u32 = 1 << 30;

/// Each level of a packed chain starts at a multiple of this many bytes.
pub const LEVEL_ALIGNMENT: u64 = 16;

/// How an odd side is halved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Rounding {
    /// To max(1, floor(n / 2)).
    Down,
    /// To ceil(n / 2).
    Up,
}

/// The sizes of a chain's levels. Each level holds its layers one under the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct Pyramid {
    /// The size of a layer of level 0.
    pub base: UVec2,
    /// How many levels there are, level 0 included.
    pub levels: u32,
    /// How many layers each has.
    pub layers: u32,
    /// How odd sides are halved.
    pub rounding: Rounding,
}

impl Pyramid {
    /// The chain of one layer that goes down to 1×1.
    pub fn full(base: UVec2, rounding: Rounding) -> Self {
        let longest = base.max_element();
        let halvings = match rounding {
            Rounding::Down => longest.ilog2(),
            Rounding::Up => longest.next_power_of_two().ilog2(),
        };
        Self { base, levels: halvings + 1, layers: 1, rounding }
    }

    /// The size of a layer of `level`, which may lie past the last one.
    #[inline(always)]
    pub fn size(self, level: u32) -> UVec2 {
        let side = |base: u32| match self.rounding {
            Rounding::Down => (base >> level).max(1),
            Rounding::Up => ((base - 1) >> level) + 1,
        };
        UVec2::new(side(self.base.x), side(self.base.y))
    }

    /// The size of `level`, with all its layers.
    #[inline(always)]
    pub fn stacked(self, level: u32) -> UVec2 {
        self.size(level) * UVec2::new(1, self.layers)
    }

    /// How many texels a layer of `level` has.
    #[inline(always)]
    pub fn area(self, level: u32) -> u64 {
        let size = self.size(level);
        u64::from(size.x) * u64::from(size.y)
    }

    /// How many texels `level` has, in all its layers.
    #[inline(always)]
    pub fn texels(self, level: u32) -> u64 {
        let size = self.stacked(level);
        u64::from(size.x) * u64::from(size.y)
    }

    /// The bytes from the start of `level` to the start of the next, in a packed chain.
    #[inline(always)]
    pub fn stride(self, level: u32, texel_bytes: u32) -> u64 {
        (self.texels(level) * u64::from(texel_bytes) + LEVEL_ALIGNMENT - 1) & !(LEVEL_ALIGNMENT - 1)
    }

    /// Where `level` starts in a packed chain.
    pub fn offset(self, level: u32, texel_bytes: u32) -> u64 {
        (0..level).map(|above| self.stride(above, texel_bytes)).sum()
    }

    /// The halvings along x and y that make `level` from the one above.
    #[inline(always)]
    pub fn halvings(self, level: u32) -> [Halving; 2] {
        let (from, to) = (self.size(level - 1), self.size(level));
        [Halving::new(from.x, to.x), Halving::new(from.y, to.y)]
    }

    /// The parts of `level`, along x and y, that go with the texels `first..first + count` of the
    /// deeper level `bottom`.
    #[inline(always)]
    pub fn spans(self, level: u32, bottom: u32, first: UVec2, count: UVec2) -> [Span; 2] {
        let (size, below, depth) = (self.size(level), self.size(bottom), bottom - level);
        [
            Span::new(size.x, below.x, depth, first.x, count.x),
            Span::new(size.y, below.y, depth, first.y, count.y),
        ]
    }
}

/// One side becoming half as long, each new texel the exact average of the area that it covers.
///
/// Texel i has three taps, the last shared with the next texel. Their weights are:
///
/// | Sides | First tap | Weights |
/// |---|---|---|
/// | 2n → n | 2i | (1, 1, 0) / 2 |
/// | 2n + 1 → n | 2i | (n − i, n, i + 1) / (2n + 1) |
/// | 2n − 1 → n | 2i − 1 | (i, n, n − 1 − i) / (2n − 1) |
///
/// A side of 1 stays 1 by the last row.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Halving {
    /// The side before.
    pub from: u32,
    /// The side after.
    pub to: u32,
    /// The first tap of texel 0.
    origin: i32,
    /// The first weight is (`lead` + `slope` · i) · `unit`, and the last makes up `outer` · `unit`.
    lead: i32,
    slope: i32,
    outer: i32,
    unit: f32,
}

impl Halving {
    #[inline(always)]
    fn new(from: u32, to: u32) -> Self {
        let n = to as i32;
        let (origin, lead, slope, outer, whole) = match from.cmp(&(2 * to)) {
            Ordering::Equal => (0, 1, 0, 1, 2),
            Ordering::Greater => (0, n, -1, n + 1, from),
            Ordering::Less => (-1, 0, 1, n - 1, from),
        };
        Self { from, to, origin, lead, slope, outer, unit: 1.0 / whole as f32 }
    }

    /// Whether the third tap has any weight. If not, [`Codec::pair`] gives the same for less.
    #[inline(always)]
    pub fn is_odd(self) -> bool {
        self.from % 2 == 1
    }

    /// The first tap of texel `index`. A tap past either end has no weight.
    #[inline(always)]
    pub fn first_tap(self, index: i32) -> i32 {
        2 * index + self.origin
    }

    /// The texel nearest to `tap` that exists.
    #[inline(always)]
    pub fn clamp(self, tap: i32) -> u32 {
        (tap.max(0) as u32).min(self.from - 1)
    }

    /// The taps of texel `index`, with the middle one in the place of any that lies outside it.
    #[inline(always)]
    pub fn taps(self, index: u32) -> [u32; 3] {
        let first = self.first_tap(index as i32);
        [self.clamp(first), (first + 1) as u32, self.clamp(first + 1 + i32::from(self.is_odd()))]
    }

    /// Texel `index`, from its taps.
    ///
    /// The middle weight is whatever the others leave, so that the three add up to the gain exactly
    /// and opaque stays opaque in float formats.
    #[inline(always)]
    pub fn reduce<C: Codec>(self, codec: C, index: i32, taps: [Texel; 3]) -> Texel {
        let first = self.lead.wrapping_add(self.slope.wrapping_mul(index));
        let unit = C::GAIN * self.unit;
        let (first, last) = (first as f32 * unit, self.outer.wrapping_sub(first) as f32 * unit);
        codec.triple(taps, [first, C::GAIN - (first + last), last])
    }
}

/// The texels that a tile touches on one level, along one axis.
///
/// Odd sides make tiles overlap. Each tile computes the overlap for itself, and one writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The first texel.
    pub start: u32,
    /// The end of those that this tile writes.
    pub owned_end: u32,
    /// The end of those that it needs.
    pub end: u32,
}

impl Span {
    /// `side` differs from `below` doubled `depth` times by what the odd levels between them lost
    /// or gained. Every tile reaches that much further: forwards if they were rounded down, and
    /// backwards if up.
    #[inline(always)]
    fn new(side: u32, below: u32, depth: u32, first: u32, count: u32) -> Self {
        let past = (first + count).min(below);
        let back = (below << depth).saturating_sub(side);
        let forth = side.saturating_sub(below << depth);
        Self {
            start: (first << depth).saturating_sub(back),
            owned_end: if past == below { side } else { (past << depth) - back },
            end: ((past << depth) + forth).min(side),
        }
    }

    /// How many texels the tile needs.
    #[inline(always)]
    pub fn count(self) -> u32 {
        self.end - self.start
    }

    /// The texels that it writes.
    #[inline(always)]
    pub fn owned(self) -> Range<u32> {
        self.start..self.owned_end
    }
}
