//! BC4: two ends of 8 bits, and three bits for each texel.
//!
//! If the first end is the greater, there are eight values. Otherwise there are six, and 0 and 255.

use super::grid::Grid;
use super::line::{Effort, Line, nibbles};
use super::team::Solo;
use super::{Block, Color, TEXELS, under};
use crate::lanes::Lanes;

#[inline(always)]
pub(super) fn encode<L: Lanes>(block: impl Block<L, 1>, effort: Effort) -> [L; 2] {
    let zero = block.within().splat(0.0);
    let mut line = Line {
        block,
        members: block.within(),
        used: Color([zero.splat(1.0)]),
        steps: zero.splat(7.0),
        grid: Grid::even(zero, [255.0]),
    };
    let (mut least, mut words) = (zero.splat(f32::MAX), Color([zero; 2]));
    let (mut black, mut white) = (zero, zero);
    for attempt in 0..2 {
        if attempt == 1 {
            if !least.any_positive() {
                break;
            }
            black = under(block, 0, 0.5);
            white = under(block, 0, 254.5).map(|rest| f32::from_bits(rest.to_bits() ^ 0xffff));
            [line.members] =
                L::lanewise([block.within(), black, white], |[within, black, white]| {
                    [f32::from_bits(within.to_bits() & !(black.to_bits() | white.to_bits()))]
                });
            line.steps = zero.splat(5.0);
        }
        let fit = line.fit(Solo, effort);
        let ([Color([first]), Color([second])], [w, x, y, z]) = (fit.ends, fit.indices.0);
        let packed = L::lanewise([first, second, w, x, y, z, line.steps, black, white], pack);
        words = Color(packed).where_less(fit.error, least, words);
        least = least.lesser(fit.error);
    }
    words.0
}

#[inline(always)]
fn pack([first, second, w, x, y, z, steps, black, white]: [f32; 9]) -> [f32; 2] {
    let (first, second, has_eight) = (first as u32, second as u32, steps == 7.0);
    let swaps = if has_eight { first < second } else { first > second };
    // The index of each step, four bits each. Equal ends would mean six values, so those keep to
    // one.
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
