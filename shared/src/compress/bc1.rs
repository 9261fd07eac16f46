//! BC1: two RGB565 endpoints, and a 2-bit index per texel.
//!
//! If the first endpoint is greater than the second as an integer, the palette has four colours.
//! Otherwise it has three, and the fourth index means transparent black. Inside BC3 it always has
//! four.

use super::group::SingleThread;
use super::line::{Effort, LineFitter, nibbles};
use super::quantize::Quantizer;
use super::{ColorVec, Rgb, TEXELS, TexelBlock, mask_below};
use crate::float::Float;
use crate::lanes::Lanes;

const MAX_565: [f32; 3] = [31.0, 63.0, 31.0];

/// Encodes a block's colour. Texels whose alpha is below `threshold` become transparent. Pass
/// `None` for the colour half of BC3.
#[inline(always)]
pub(super) fn encode<L: Lanes>(
    block: impl TexelBlock<L, 4>,
    effort: Effort,
    threshold: Option<f32>,
) -> [L; 2] {
    let zero = block.valid_mask().splat(0.0);
    let transparent = match threshold {
        Some(threshold @ 0.0..) => mask_below(block, 3, threshold),
        _ => zero,
    };
    let [texel_mask, max_index] =
        L::lanewise([block.valid_mask(), transparent], |[valid_mask, transparent]| {
            let valid_mask = valid_mask.to_bits();
            let transparent = transparent.to_bits();
            [f32::from_bits(valid_mask & !transparent), if transparent == 0 { 3.0 } else { 2.0 }]
        });
    let mut line = LineFitter {
        block: Rgb(block),
        texel_mask,
        used: ColorVec::splat(zero.splat(1.0)),
        max_index,
        quantizer: Quantizer::uniform(zero, MAX_565),
    };
    // The three-colour palette sometimes fits even an opaque block better.
    let attempts = if threshold.is_some() && effort.rounds > 1 { 2 } else { 1 };
    let mut min_error = zero.splat(f32::MAX);
    let mut words = ColorVec([zero; 2]);
    for _ in 0..attempts {
        let fit = line.fit(SingleThread, effort);
        let [ColorVec([r0, g0, b0]), ColorVec([r1, g1, b1])] = fit.endpoints;
        let [w, x, y, z] = fit.indices.0;
        let packed =
            L::lanewise([r0, g0, b0, r1, g1, b1, w, x, y, z, line.max_index, transparent], pack);
        words = ColorVec(packed).where_less(fit.error, min_error, words);
        min_error = min_error.min(fit.error);
        line.max_index = zero.splat(2.0);
    }
    words.0
}

#[inline(always)]
fn pack([r0, g0, b0, r1, g1, b1, w, x, y, z, max_index, transparent]: [f32; 12]) -> [f32; 2] {
    let quantize = |value: f32, channel: usize| value.fma(MAX_565[channel] / 255.0, 0.5) as u32;
    let rgb565 = |r, g, b| quantize(r, 0) << 11 | quantize(g, 1) << 5 | quantize(b, 2);
    let (first, second) = (rgb565(r0, g0, b0), rgb565(r1, g1, b1));
    let has_four = max_index == 3.0;
    let swaps = if has_four { first < second } else { first > second };
    // Maps each position along the line to its stored index, two bits each. Equal endpoints select
    // the three-colour palette, so in that case every opaque texel uses index 0.
    let order: u32 = match (has_four, swaps) {
        _ if first == second => 0,
        (true, false) => 0b01_11_10_00,
        (true, true) => 0b00_10_11_01,
        (false, false) => 0b01_10_00,
        (false, true) => 0b00_10_01,
    };
    let nibbles = nibbles([w, x, y, z]);
    let mut indices = 0;
    for texel in 0..TEXELS {
        let index = order >> (2 * ((nibbles >> (4 * texel)) as u32 & 3)) & 3;
        indices |= (index | (3 * (transparent.to_bits() >> texel & 1))) << (2 * texel);
    }
    let endpoints = if swaps { second | first << 16 } else { first | second << 16 };
    [f32::from_bits(endpoints), f32::from_bits(indices)]
}
