//! BC4: two 8-bit endpoints, and a 3-bit index per texel.
//!
//! If the first endpoint is greater than the second, the palette has eight evenly spaced values.
//! Otherwise it has six, plus 0 and 255.

use super::group::SingleThread;
use super::line::{Effort, LineFitter, nibbles};
use super::quantize::Quantizer;
use super::{ColorVec, TEXELS, TexelBlock, mask_below};
use crate::lanes::Lanes;

/// Encodes one channel with the eight-value palette, or with the six-value one if that is better.
#[inline(always)]
pub(super) fn encode<L: Lanes>(block: impl TexelBlock<L, 1>, effort: Effort) -> [L; 2] {
    let zero = block.valid_mask().splat(0.0);
    let mut line = LineFitter {
        block,
        texel_mask: block.valid_mask(),
        used: ColorVec([zero.splat(1.0)]),
        max_index: zero.splat(7.0),
        quantizer: Quantizer::uniform(zero, [255.0]),
    };
    let mut min_error = zero.splat(f32::MAX);
    let mut words = ColorVec([zero; 2]);
    let (mut black, mut white) = (zero, zero);
    for attempt in 0..2 {
        if attempt == 1 {
            if !min_error.any_positive() {
                break;
            }
            black = mask_below(block, 0, 0.5);
            white = mask_below(block, 0, 254.5).map(|rest| f32::from_bits(rest.to_bits() ^ 0xffff));
            [line.texel_mask] =
                L::lanewise([block.valid_mask(), black, white], |[valid_mask, black, white]| {
                    [f32::from_bits(valid_mask.to_bits() & !(black.to_bits() | white.to_bits()))]
                });
            line.max_index = zero.splat(5.0);
        }
        let fit = line.fit(SingleThread, effort);
        let [ColorVec([first]), ColorVec([second])] = fit.endpoints;
        let [w, x, y, z] = fit.indices.0;
        let packed = L::lanewise([first, second, w, x, y, z, line.max_index, black, white], pack);
        words = ColorVec(packed).where_less(fit.error, min_error, words);
        min_error = min_error.min(fit.error);
    }
    words.0
}

#[inline(always)]
fn pack([first, second, w, x, y, z, max_index, black, white]: [f32; 9]) -> [f32; 2] {
    let (first, second) = (first as u32, second as u32);
    let has_eight = max_index == 7.0;
    let swaps = if has_eight { first < second } else { first > second };
    // Maps each position along the line to its stored index, four bits each. Equal endpoints select
    // the six-value palette, so in that case every fitted texel uses index 0.
    let order: u32 = match (has_eight, swaps) {
        _ if first == second => 0,
        (true, false) => 0x1765_4320,
        (true, true) => 0x0234_5671,
        (false, false) => 0x15_4320,
        (false, true) => 0x02_3451,
    };
    let nibbles = nibbles([w, x, y, z]);
    let mut bits = u64::from(if swaps { second | first << 8 } else { first | second << 8 });
    for texel in 0..TEXELS {
        let index = match (black.to_bits() >> texel & 1, white.to_bits() >> texel & 1) {
            (1, _) => 6,
            (_, 1) => 7,
            _ => order >> (4 * ((nibbles >> (4 * texel)) as u32 & 7)) & 7,
        };
        bits |= u64::from(index) << (16 + 3 * texel);
    }
    [f32::from_bits(bits as u32), f32::from_bits((bits >> 32) as u32)]
}
