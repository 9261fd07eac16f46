//! The codec for 8-bit RGBA, where a GPU has only some forty instructions for each texel.

use super::{Codec, Weighting};
use crate::bytes::{byte_to_float, permute};
use crate::float::{Float, ROUND, exp2i, reciprocal};
use crate::srgb::{Lookup, encode_8};
use crate::storage::Raw;
use crate::texel::Texel;

/// One code of alpha is 2 to this power. It leaves room for 30 levels of sums above it.
const ALPHA_EXPONENT: i32 = 46;

/// The weight of a transparent texel. Among its like it gives the plain mean, with no branch.
/// Beside a visible texel it is lost in rounding, even one 2¹²⁰ times thinned out by averaging.
const HIDDEN_WEIGHT: f32 = exp2i(-100);

/// Reads and writes 8-bit RGBA, sRGB or linear.
///
/// Its texels are sums, not means: level *n* is 4ⁿ too large, and the encoder's one multiplication
/// takes that out. Colour is light in 0..=1 for sRGB, and otherwise the code itself.
#[derive(Clone, Copy)]
pub struct Rgba8<L, const SRGB: bool> {
    /// The sRGB tables, which are read only if `SRGB`.
    pub tables: L,
    /// What alpha does to colour.
    pub weighting: Weighting,
}

impl<L: Lookup, const SRGB: bool> Codec for Rgba8<L, SRGB> {
    const GAIN: f32 = 2.0;

    #[inline(always)]
    fn source_bytes(self) -> u32 {
        4
    }

    #[inline(always)]
    fn target_bytes(self) -> u32 {
        4
    }

    #[inline(always)]
    fn decode(self, [word, ..]: Raw) -> Texel {
        let color = |channel| {
            if SRGB { self.tables.light(word, channel) } else { byte_to_float(word, channel) }
        };
        let alpha = ((word >> 24) as f32).fma(exp2i(ALPHA_EXPONENT), HIDDEN_WEIGHT);
        let weight = if self.weighting == Weighting::None { 1.0 } else { alpha };
        Texel::new(color(0) * weight, color(1) * weight, color(2) * weight, alpha)
    }

    #[inline(always)]
    fn encode(self, texel: Texel, level: u32) -> Raw {
        let mean = exp2i(-2 * level as i32);
        let to_alpha = mean * exp2i(-ALPHA_EXPONENT);
        let fixed = if self.weighting == Weighting::None { mean } else { to_alpha * (1.0 / 255.0) };
        let inverse = reciprocal::<2>(texel.alpha);
        let scale = if self.weighting == Weighting::MultiplyAndDivide { inverse } else { fixed };
        let color = |sum: f32| {
            if SRGB { encode_8(self.tables, sum, scale) } else { sum.fma(scale, ROUND).to_bits() }
        };
        let (red, green, blue) = (color(texel.rgb.x), color(texel.rgb.y), color(texel.rgb.z));
        let alpha = texel.alpha.fma(to_alpha, ROUND).to_bits();
        let (low, high) = if SRGB {
            (permute::<0x51>(red, green), permute::<0x41>(blue, alpha))
        } else {
            (permute::<0x40>(red, green), permute::<0x40>(blue, alpha))
        };
        [permute::<0x5410>(low, high), 0, 0, 0]
    }
}
