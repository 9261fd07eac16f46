//! BC1: two ends of 5, 6 and 5 bits, and two bits for each texel.
//!
//! If the first end is the greater as a number, there are four colours. Otherwise there are three,
//! and the fourth index is transparent black. Within BC3 there are always four.

use super::grid::Grid;
use super::line::{Effort, Line, nibbles};
use super::team::Solo;
use super::{Block, Color, Rgb, TEXELS, under};
use crate::float::Float;
use crate::lanes::Lanes;

const TOP: [f32; 3] = [31.0, 63.0, 31.0];

/// Texels whose alpha is under `threshold` become transparent. There is none for the colour of BC3.
#[inline(always)]
pub(super) fn encode<L: Lanes>(
    block: impl Block<L, 4>,
    effort: Effort,
    threshold: Option<f32>,
) -> [L; 2] {
    let zero = block.within().splat(0.0);
    let clear = match threshold {
        Some(threshold @ 0.0..) => under(block, 3, threshold),
        _ => zero,
    };
    let [members, most_steps] = L::lanewise([block.within(), clear], |[within, clear]| {
        let (within, clear) = (within.to_bits(), clear.to_bits());
        [f32::from_bits(within & !clear), if clear == 0 { 3.0 } else { 2.0 }]
    });
    let mut line = Line {
        block: Rgb(block),
        members,
        used: Color::all(zero.splat(1.0)),
        steps: most_steps,
        grid: Grid::even(zero, TOP),
    };
    // Now and then, three colours suit opaque texels better too.
    let attempts = if threshold.is_some() && effort.rounds > 1 { 2 } else { 1 };
    let (mut least, mut words) = (zero.splat(f32::MAX), Color([zero; 2]));
    for _ in 0..attempts {
        let fit = line.fit(Solo, effort);
        let ([Color([r, g, b]), Color([s, h, c])], [w, x, y, z]) = (fit.ends, fit.indices.0);
        let packed = L::lanewise([r, g, b, s, h, c, w, x, y, z, line.steps, clear], pack);
        words = Color(packed).where_less(fit.error, least, words);
        (least, line.steps) = (least.lesser(fit.error), zero.splat(2.0));
    }
    words.0
}

#[inline(always)]
fn pack([r, g, b, s, h, c, w, x, y, z, steps, clear]: [f32; 12]) -> [f32; 2] {
    let code = |value: f32, channel: usize| value.fma(TOP[channel] / 255.0, 0.5) as u32;
    let number = |r, g, b| code(r, 0) << 11 | code(g, 1) << 5 | code(b, 2);
    let (first, second, has_four) = (number(r, g, b), number(s, h, c), steps == 3.0);
    let swaps = if has_four { first < second } else { first > second };
    // The index of each step, two bits each. Equal ends would mean three colours, so those keep to
    // one.
    let order: u32 = match (has_four, swaps) {
        _ if first == second => 0,
        (true, false) => 0b01_11_10_00,
        (true, true) => 0b00_10_11_01,
        (false, false) => 0b01_10_00,
        (false, true) => 0b00_10_01,
    };
    let (nibbles, mut indices) = (nibbles([w, x, y, z]), 0);
    for texel in 0..TEXELS {
        let index = order >> (2 * ((nibbles >> (4 * texel)) as u32 & 3)) & 3;
        indices |= (index | (3 * (clear.to_bits() >> texel & 1))) << (2 * texel);
    }
    let ends = if swaps { second | first << 16 } else { first | second << 16 };
    [f32::from_bits(ends), f32::from_bits(indices)]
}
