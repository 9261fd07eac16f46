//! Colour bleeding: gives transparent texels a nearby colour, so that a sampler that does not
//! weight by alpha draws no halo.
//!
//! A transparent texel takes the colour of the most opaque of its eight neighbours. If they are all
//! transparent, it falls back on the smaller mip levels. It checks the texel that covers its tile
//! on every second level and on the last level, and takes the first that is visible.
//!
//! Only visible texels are copied and only transparent ones change, so all levels can be processed
//! at once, in place.

use bytemuck::NoUninit;
use glam::UVec2;

use crate::mip::Pyramid;
use crate::storage::{Raw, Sample};

/// The width and height of a tile, in texels.
pub const TILE: u32 = 4;

/// The layout of a packed, four-channel mip chain, and how its edges wrap.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct BleedChain {
    /// The sizes of the levels.
    pub pyramid: Pyramid,
    /// The type of each channel.
    pub sample: Sample,
    /// For x and y, 1 if the texture repeats, so that opposite edges are neighbours, and otherwise
    /// 0.
    pub repeats: UVec2,
}

/// One layer of one mip level.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Subresource {
    /// The chain that it belongs to.
    pub chain: BleedChain,
    /// The index of the mip level.
    pub level: u32,
    /// The index of the layer.
    pub layer: u32,
    /// The byte offset of the level in the chain.
    start: u64,
}

impl Subresource {
    /// Returns level 0 of `layer`.
    #[inline(always)]
    pub fn base_level(chain: BleedChain, layer: u32) -> Self {
        Self { chain, level: 0, layer, start: 0 }
    }

    /// Returns the same layer of the next smaller level.
    #[inline(always)]
    pub fn next_level(self) -> Self {
        let start = self.start + self.chain.pyramid.stride(self.level, self.texel_bytes());
        Self { level: self.level + 1, start, ..self }
    }

    /// Returns another layer of the same level.
    #[inline(always)]
    pub fn with_layer(self, layer: u32) -> Self {
        Self { layer, ..self }
    }

    /// Returns the width and height in texels.
    #[inline(always)]
    pub fn size(self) -> UVec2 {
        self.chain.pyramid.size(self.level)
    }

    /// Returns the size of a texel in bytes.
    #[inline(always)]
    pub fn texel_bytes(self) -> u32 {
        4 * self.chain.sample.bytes()
    }

    /// Returns the byte offset of texel (`x`, `y`) from the start of the chain.
    #[inline(always)]
    pub fn offset(self, x: u32, y: u32) -> u64 {
        let size = self.size();
        let bytes = self.texel_bytes();
        self.start
            + (u64::from(self.layer * size.y + y) * u64::from(size.x) + u64::from(x))
                * u64::from(bytes)
    }

    /// Returns column `x + step - 1`, wrapped or clamped at the edges. A `step` of 0 is thus the
    /// left neighbour, and 1 is `x` itself.
    #[inline(always)]
    pub fn column(self, x: u32, step: u32) -> u32 {
        wrap_or_clamp(x + step, self.size().x, self.chain.repeats.x != 0)
    }

    /// Returns row `y + step - 1`, wrapped or clamped at the edges.
    #[inline(always)]
    pub fn row(self, y: u32, step: u32) -> u32 {
        wrap_or_clamp(y + step, self.size().y, self.chain.repeats.y != 0)
    }

    /// Returns the coordinates of the texel of the smaller `level` that covers `coords` on this
    /// level.
    #[inline(always)]
    pub fn coords_on(self, level: u32, coords: UVec2) -> UVec2 {
        (coords >> (level - self.level)).min(self.chain.pyramid.size(level) - 1)
    }

    /// Searches the smaller levels for a visible texel that covers the tile at `corner`. Returns
    /// the first one, or a transparent texel if there is none.
    #[inline(always)]
    pub fn find_fallback(self, corner: UVec2, load: impl Fn(u64) -> Raw) -> Raw {
        let mut subresource = self;
        let last = self.chain.pyramid.levels - 1;
        while subresource.level < last {
            subresource = if subresource.level + 1 < last {
                subresource.next_level().next_level()
            } else {
                subresource.next_level()
            };
            let at = self.coords_on(subresource.level, corner);
            let texel = load(subresource.offset(at.x, at.y));
            if opacity_key(self.chain.sample, texel) != 0 {
                return texel;
            }
        }
        [0; 4]
    }

    /// Bleeds the tile at `corner`, calling `store` for each texel that gets a new colour.
    #[inline(always)]
    pub fn bleed(self, corner: UVec2, load: impl Fn(u64) -> Raw, mut store: impl FnMut(u64, Raw)) {
        let sample = self.chain.sample;
        let end = (corner + TILE).min(self.size());
        let mut fallback = [0; 4];
        let mut has_searched = false;
        for y in corner.y..end.y {
            for x in corner.x..end.x {
                let texel = load(self.offset(x, y));
                if opacity_key(sample, texel) != 0 {
                    continue;
                }
                let mut best = texel;
                for step_y in 0..3 {
                    for step_x in 0..3 {
                        let neighbour =
                            load(self.offset(self.column(x, step_x), self.row(y, step_y)));
                        if opacity_key(sample, neighbour) > opacity_key(sample, best) {
                            best = neighbour;
                        }
                    }
                }
                if opacity_key(sample, best) == 0 {
                    if !has_searched {
                        fallback = self.find_fallback(corner, &load);
                        has_searched = true;
                    }
                    best = fallback;
                }
                if opacity_key(sample, best) != 0 {
                    store(self.offset(x, y), merge_color_alpha(sample, best, texel));
                }
            }
        }
    }
}

/// Returns the index `next - 1`. If that is outside `0..side`, returns the index that a sampler
/// would read instead.
#[inline(always)]
fn wrap_or_clamp(next: u32, side: u32, repeats: bool) -> u32 {
    match next.wrapping_sub(1) {
        index if index < side => index,
        _ if (next == 0) == repeats => side - 1,
        _ => 0,
    }
}

/// Returns a key that orders texels by opacity, and is 0 for a transparent texel.
///
/// An RGBA8 texel has alpha in its top byte, so the whole word serves as the key. Negative or NaN
/// alpha counts as transparent.
#[inline(always)]
pub fn opacity_key(sample: Sample, texel: Raw) -> u32 {
    let (value, is_visible) = match sample {
        Sample::U8 => (texel[0], texel[0] >= 1 << 24),
        Sample::U16 => (texel[1] >> 16, true),
        Sample::F16 => (texel[1] >> 16, texel[1] >> 16 <= 0x7c00),
        Sample::F32 => (texel[3], texel[3] <= f32::INFINITY.to_bits()),
    };
    if is_visible { value } else { 0 }
}

/// Returns a texel with the RGB of `color` and the alpha of `alpha`.
#[inline(always)]
pub fn merge_color_alpha(sample: Sample, color: Raw, alpha: Raw) -> Raw {
    match sample {
        Sample::U8 => [color[0] & 0xff_ffff | alpha[0] & 0xff00_0000, 0, 0, 0],
        Sample::U16 | Sample::F16 => [color[0], color[1] & 0xffff | alpha[1] & 0xffff_0000, 0, 0],
        Sample::F32 => [color[0], color[1], color[2], alpha[3]],
    }
}
