//! BC1, and the colour half of BC3.

use super::{
    ALPHA, COLOR, Codec, Fit, IndexField, Layout, Line, Rgba, endpoints_first_indices,
    endpoints_first_position, to_rgba,
};
use crate::compress::ColorVec;
use crate::compress::quantize::expand;
use crate::compress::rdo::Settings;

/// The index that means transparent black in the palette of three colours.
const TRANSPARENT: u32 = 3;
const OPAQUE: u32 = 0xff << 24;

/// BC1 blocks.
#[derive(Clone, Copy)]
pub struct Bc1 {
    /// Whether they are the halves of BC3 blocks, which always have four colours and no alpha.
    is_in_bc3: bool,
}

impl Bc1 {
    /// Describes the blocks that these settings are for.
    #[inline(always)]
    pub fn new(settings: &Settings) -> Self {
        Self { is_in_bc3: settings.stride > Self::BYTES }
    }
}

impl Codec for Bc1 {
    const BYTES: u32 = 8;
    const LITERAL_BITS: f32 = 6.2;
    const CHANNELS: u32 = COLOR;
    const HAS_MODES: bool = false;

    #[inline(always)]
    fn wanted(self, texel: u32, settings: &Settings) -> u32 {
        match settings.visibility.alpha_test() {
            _ if self.is_in_bc3 => texel,
            Some(threshold) if ((texel >> 24) as f32) < threshold => 0,
            _ => texel | OPAQUE,
        }
    }

    #[inline(always)]
    fn stores_color(self, alpha: f32) -> bool {
        self.is_in_bc3 || alpha > 0.0
    }

    #[inline(always)]
    fn layout(self, _bits: u128) -> Layout {
        Layout::of_one_line(32, 7)
    }

    #[inline(always)]
    fn line(self, bits: u128, _number: u32) -> Line {
        let (first, second) = (bits as u32 & 0xffff, bits as u32 >> 16);
        Line {
            texels: 0xffff,
            channels: if self.is_in_bc3 { COLOR } else { COLOR | ALPHA },
            endpoints: [from_565(first), from_565(second)],
            steps: if self.is_in_bc3 || first > second { 3 } else { 2 },
            indices: IndexField::new(32, 2, 0),
        }
    }

    #[inline(always)]
    fn fraction(self, line: &Line, index: u32) -> f32 {
        let step = if line.steps == 3 { 1.0 / 3.0 } else { 0.5 };
        endpoints_first_position(index, line.steps) as f32 * step
    }

    #[inline(always)]
    fn color(self, line: &Line, index: u32) -> Rgba {
        let [first, second] = line.endpoints;
        match line.steps == 2 && index == TRANSPARENT {
            true => ColorVec::splat(0.0),
            false => (second - first).mul_add(self.fraction(line, index), first),
        }
    }

    #[inline(always)]
    fn indices_around(self, line: &Line, below: u32) -> u32 {
        endpoints_first_indices(below, line.steps) | u32::from(line.steps == 2) << TRANSPARENT
    }

    #[inline(always)]
    fn with_fit(self, bits: u128, _number: u32, line: &Line, fit: &Fit) -> u128 {
        let [first, second] = fit.quantize(line, [5, 6, 5, 8], 0);
        bits >> 32 << 32 | u128::from(to_565(first) | to_565(second) << 16)
    }
}

#[inline(always)]
fn from_565(color: u32) -> Rgba {
    let red = expand(color >> 11, 5);
    to_rgba(red | expand(color >> 5 & 63, 6) << 8 | expand(color & 31, 5) << 16 | OPAQUE)
}

#[inline(always)]
fn to_565(rgba: u32) -> u32 {
    (rgba & 0xf8) << 8 | (rgba & 0xfc00) >> 5 | (rgba & 0xf8_0000) >> 19
}
