//! Colour for transparent texels, so that a sampler which does not weight by alpha draws no halo.
//!
//! A transparent texel takes the colour of the most opaque of its eight neighbours. If none is
//! visible, it takes that of the first visible texel under its tile, on every second level and the
//! last. Only visible texels are copied and only transparent ones change, so all the levels can be
//! done at once, in place.

use bytemuck::NoUninit;
use glam::UVec2;

use crate::mip::Pyramid;
use crate::storage::{Raw, Sample};

/// The side of a tile.
pub const TILE: u32 = 4;

/// A packed chain of four channels.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Chain {
    /// Its levels.
    pub pyramid: Pyramid,
    /// The type of its channels.
    pub sample: Sample,
    /// Along x and y, 1 if opposite edges are neighbours, and otherwise 0.
    pub repeats: UVec2,
}

/// One layer of one level.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Plane {
    /// Its chain.
    pub chain: Chain,
    /// Its level.
    pub level: u32,
    /// Its layer.
    pub layer: u32,
    /// Where its level starts.
    start: u64,
}

impl Plane {
    /// Level 0 of a layer.
    #[inline(always)]
    pub fn top(chain: Chain, layer: u32) -> Self {
        Self { chain, level: 0, layer, start: 0 }
    }

    /// The same layer of the next level.
    #[inline(always)]
    pub fn below(self) -> Self {
        let start = self.start + self.chain.pyramid.stride(self.level, self.texel_bytes());
        Self { level: self.level + 1, start, ..self }
    }

    /// The same level of another layer.
    #[inline(always)]
    pub fn of_layer(self, layer: u32) -> Self {
        Self { layer, ..self }
    }

    /// Its size.
    #[inline(always)]
    pub fn size(self) -> UVec2 {
        self.chain.pyramid.size(self.level)
    }

    /// The size of a texel.
    #[inline(always)]
    pub fn texel_bytes(self) -> u32 {
        4 * self.chain.sample.bytes()
    }

    /// Where a texel lies in the chain.
    #[inline(always)]
    pub fn offset(self, x: u32, y: u32) -> u64 {
        let (size, bytes) = (self.size(), self.texel_bytes());
        self.start
            + (u64::from(self.layer * size.y + y) * u64::from(size.x) + u64::from(x))
                * u64::from(bytes)
    }

    /// The column `step` on from `x`, where `step` counts from 1 for `x` itself.
    #[inline(always)]
    pub fn column(self, x: u32, step: u32) -> u32 {
        beside(x + step, self.size().x, self.chain.repeats.x != 0)
    }

    /// The row, likewise.
    #[inline(always)]
    pub fn row(self, y: u32, step: u32) -> u32 {
        beside(y + step, self.size().y, self.chain.repeats.y != 0)
    }

    /// The texel of a lower `level` that lies under one of its own.
    #[inline(always)]
    pub fn place_on(self, level: u32, own: UVec2) -> UVec2 {
        (own >> (level - self.level)).min(self.chain.pyramid.size(level) - 1)
    }

    /// The first visible texel under the tile at `corner`, or else a transparent one.
    #[inline(always)]
    pub fn under(self, corner: UVec2, load: impl Fn(u64) -> Raw) -> Raw {
        let (mut plane, last) = (self, self.chain.pyramid.levels - 1);
        while plane.level < last {
            plane = if plane.level + 1 < last { plane.below().below() } else { plane.below() };
            let at = self.place_on(plane.level, corner);
            let texel = load(plane.offset(at.x, at.y));
            if strength(self.chain.sample, texel) != 0 {
                return texel;
            }
        }
        [0; 4]
    }

    /// Stores each texel of the tile at `corner` that gets a new colour.
    #[inline(always)]
    pub fn bleed(self, corner: UVec2, load: impl Fn(u64) -> Raw, mut store: impl FnMut(u64, Raw)) {
        let (sample, end) = (self.chain.sample, (corner + TILE).min(self.size()));
        let (mut under, mut has_looked) = ([0; 4], false);
        for y in corner.y..end.y {
            for x in corner.x..end.x {
                let own = load(self.offset(x, y));
                if strength(sample, own) != 0 {
                    continue;
                }
                let mut best = own;
                for down in 0..3 {
                    for across in 0..3 {
                        let other = load(self.offset(self.column(x, across), self.row(y, down)));
                        if strength(sample, other) > strength(sample, best) {
                            best = other;
                        }
                    }
                }
                if strength(sample, best) == 0 {
                    if !has_looked {
                        (under, has_looked) = (self.under(corner, &load), true);
                    }
                    best = under;
                }
                if strength(sample, best) != 0 {
                    store(self.offset(x, y), joined(sample, best, own));
                }
            }
        }
    }
}

/// The texel before number `next`, or the one that a sampler reads in its place.
#[inline(always)]
fn beside(next: u32, side: u32, repeats: bool) -> u32 {
    match next.wrapping_sub(1) {
        index if index < side => index,
        _ if (next == 0) == repeats => side - 1,
        _ => 0,
    }
}

/// Zero if a texel is transparent, and otherwise the more the more opaque it is. Four bytes have
/// alpha on top, and so are their own. Alpha that is negative or NaN counts as none.
#[inline(always)]
pub fn strength(sample: Sample, texel: Raw) -> u32 {
    let (value, is_visible) = match sample {
        Sample::U8 => (texel[0], texel[0] >= 1 << 24),
        Sample::U16 => (texel[1] >> 16, true),
        Sample::F16 => (texel[1] >> 16, texel[1] >> 16 <= 0x7c00),
        Sample::F32 => (texel[3], texel[3] <= f32::INFINITY.to_bits()),
    };
    if is_visible { value } else { 0 }
}

/// The colour of one texel with the alpha of another.
#[inline(always)]
pub fn joined(sample: Sample, color: Raw, alpha: Raw) -> Raw {
    match sample {
        Sample::U8 => [color[0] & 0xff_ffff | alpha[0] & 0xff00_0000, 0, 0, 0],
        Sample::U16 | Sample::F16 => [color[0], color[1] & 0xffff | alpha[1] & 0xffff_0000, 0, 0],
        Sample::F32 => [color[0], color[1], color[2], alpha[3]],
    }
}
