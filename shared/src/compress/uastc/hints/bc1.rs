//! The two hints that let a transcoder skip steps of its BC1 encoder.
//!
//! With no hint, it starts from the two extreme texels along the principal axis, assigns indices,
//! solves for the endpoints by least squares, and assigns the indices again. The second hint takes
//! the first indices from the block's weights. The first hint takes the endpoints from the block
//! too, and skips everything else.

use super::{Words, color};
use crate::compress::bc1::MAX_565;
use crate::compress::moments::Moments;
use crate::compress::packed::{BitLanes, for_all_texels, pack_fields};
use crate::compress::palette::Indexer;
use crate::compress::quantize::Endpoints;
use crate::compress::{ColorVec, TEXELS, round};
use crate::float::ROUND;

const MAX_POSITION: f32 = 3.0;
/// The factor by which each hint may raise a block's error. The second hint seldom raises it at
/// all, and costs fewer bits after Zstandard if it is nearly always set.
const MAX_LOSSES: [f32; 2] = [1.03, 1.3];

/// Returns the position, from 0 to 3 along BC1's line, that a transcoder gives to a weight.
#[inline(always)]
pub fn position(weight: u32) -> u32 {
    u32::from(weight > 10) + u32::from(weight > 31) + u32::from(weight > 53)
}

/// Returns the two hint bits. `endpoints` are those of the first subset, and `positions` has two
/// bits for each texel.
#[inline(always)]
pub fn hints<L: BitLanes>(
    words: &Words<L>,
    endpoints: [L::Bits; 2],
    positions: L::Bits,
) -> [L::Bits; 2] {
    let zero = L::with_bits(positions).splat(0.0);
    let mut moments = Moments::empty(zero);
    for_all_texels(
        #[inline(always)]
        |number| moments.add(color(words[number]), zero.splat(1.0)),
    );
    let mut line = quantize([color(endpoints[0]), color(endpoints[1])]);
    let mut errors = [zero; 3];
    // The passes are the first hint, the second, and no hint.
    for pass in 0..3 {
        let mut positions = positions;
        if pass == 2 {
            positions = assign(words, quantize(extremes(words, &moments)));
        }
        if pass > 0 {
            line = solve(words, moments.sums, positions);
            positions = assign(words, line);
        }
        errors = [errors[1], errors[2], error(words, line, positions)];
    }
    let (set, clear) = (zero.splat_bits(1), zero.bits());
    [
        errors[2].times(MAX_LOSSES[0]).bits_if_less(errors[0], clear, set),
        errors[2].times(MAX_LOSSES[1]).bits_if_less(errors[1], clear, set),
    ]
}

/// Rounds endpoints to RGB565.
#[inline(always)]
fn quantize<L: BitLanes>([first, second]: Endpoints<L, 3>) -> Endpoints<L, 3> {
    [nearest_565(first), nearest_565(second)]
}

#[inline(always)]
fn nearest_565<L: BitLanes>(color: ColorVec<L, 3>) -> ColorVec<L, 3> {
    ColorVec::from_fn(
        #[inline(always)]
        |channel| {
            let code = round(color[channel].times(1.0 / 255.0).saturate().times(MAX_565[channel]));
            round(code.times(255.0 / MAX_565[channel]))
        },
    )
}

/// Returns the first and the last texel along the principal axis.
#[inline(always)]
fn extremes<L: BitLanes>(words: &Words<L>, moments: &Moments<L, 3>) -> Endpoints<L, 3> {
    let any = moments.count;
    let axis = moments.unit_axis(ColorVec::splat(any.splat(1.0)));
    let (mut min, mut max) = (any.splat(f32::MAX), any.splat(f32::MIN));
    let (mut first, mut last) = (words[0], words[0]);
    for_all_texels(
        #[inline(always)]
        |number| {
            let position = axis.dot(color(words[number]));
            first = position.bits_if_less(min, words[number], first);
            last = max.bits_if_less(position, words[number], last);
            (min, max) = (min.min(position), max.max(position));
        },
    );
    [color(first), color(last)]
}

/// Returns the nearest position on `line` for each texel.
#[inline(always)]
fn assign<L: BitLanes>(words: &Words<L>, line: Endpoints<L, 3>) -> L::Bits {
    let any = line[0][0];
    let indexer = Indexer::new::<2>(line, any.splat(MAX_POSITION));
    let [top, bottom] = pack_fields::<L, 2>(
        any,
        #[inline(always)]
        |number| indexer.index(color(words[number])),
    );
    top | bottom << 16
}

#[inline(always)]
fn position_of<L: BitLanes>(positions: L::Bits, number: usize) -> L {
    L::from_byte(positions >> (2 * number) & L::with_bits(positions).splat_bits(3), 0)
}

/// Returns the rounded least-squares endpoints for `positions`. If those are all equal, it returns
/// the mean unrounded, because a transcoder then finds endpoints that interpolate to nearly that.
#[inline(always)]
fn solve<L: BitLanes>(
    words: &Words<L>,
    sums: ColorVec<L, 3>,
    positions: L::Bits,
) -> Endpoints<L, 3> {
    let zero = sums[0].splat(0.0);
    let (mut sum, mut squares) = (zero, zero);
    let mut products = ColorVec::splat(zero);
    for_all_texels(
        #[inline(always)]
        |number| {
            let position = position_of::<L>(positions, number);
            (sum, squares) = (sum + position, position.mul_add(position, squares));
            products = color(words[number]).mul_add(position, products);
        },
    );
    let mean = sums.scaled(zero.splat(1.0 / TEXELS as f32));
    let mean_position = sum.times(1.0 / TEXELS as f32);
    let variance = sum.mul_add(-mean_position, squares);
    let half = zero.splat(0.5);
    let step = mean.mul_add(-sum, products).scaled(variance.max(half).reciprocal::<3>());
    let first = step.mul_add(-mean_position, mean);
    let [first, second] = quantize([first, step.mul_add(zero.splat(MAX_POSITION), first)]);
    [mean.where_less(variance, half, first), mean.where_less(variance, half, second)]
}

#[inline(always)]
fn error<L: BitLanes>(words: &Words<L>, [first, second]: Endpoints<L, 3>, positions: L::Bits) -> L {
    let step = (second - first).scaled(first[0].splat(1.0 / MAX_POSITION));
    let rounder = ColorVec::splat(first[0].splat(ROUND));
    let mut total = first[0].splat(0.0);
    for_all_texels(
        #[inline(always)]
        |number| {
            let decoded = step.mul_add(position_of(positions, number), first) + rounder;
            let error = decoded - (color(words[number]) + rounder);
            total = error.dot_add(error, total);
        },
    );
    total
}
