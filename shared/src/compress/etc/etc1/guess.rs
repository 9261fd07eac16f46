//! Chooses the flip and the mode from the means of a block's quadrants, without fitting either.

use crate::compress::etc::Rgb;
use crate::compress::etc::paints::brightness;
use crate::compress::etc::texels::Texels;
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, SIDE, abs};

/// How much a difference of grey between the halves counts, relative to one of hue. The offsets can
/// follow most of it within a subblock.
const GREY_WEIGHT: f32 = 0.15;
/// The greatest difference between the means, in any channel, for which the mode is differential.
const MAX_DIFFERENCE: f32 = 42.0;

#[derive(Clone, Copy)]
pub struct Guess<L> {
    /// The flip bit.
    pub flip: L,
    /// 1 for the differential mode, and 0 for the individual one.
    pub differential: L,
}

impl<L: BitLanes> Guess<L> {
    /// Picks the flip whose halves differ most, which leaves the least variance within them.
    #[inline(always)]
    pub fn new(texels: &Texels<L>) -> Self {
        let zero = texels.zero();
        let one = zero.splat(1.0);
        let top_left = quadrant(texels, 0);
        let (left_gain, left) = split(texels, top_left + quadrant(texels, 2 * SIDE as usize));
        let (top_gain, top) = split(texels, top_left + quadrant(texels, 2));
        let ColorVec([red, green, blue]) = top.where_less(left_gain, top_gain, left);
        let difference = abs(red).max(abs(green)).max(abs(blue));
        Self {
            flip: left_gain.if_less(top_gain, one, zero),
            differential: difference.if_less(zero.splat(MAX_DIFFERENCE), one, zero),
        }
    }
}

/// Returns the weighted sums of the colours in the quadrant that starts at texel `first`, and then
/// the sum of their weights.
#[inline(always)]
fn quadrant<L: BitLanes>(texels: &Texels<L>, first: usize) -> ColorVec<L, 4> {
    let mut sums = ColorVec::splat(texels.zero());
    for place in 0..4 {
        let number = first + place / 2 * SIDE as usize + place % 2;
        let ColorVec([red, green, blue]) = texels.colors[number];
        sums = ColorVec([red, green, blue, red.splat(1.0)]).mul_add(texels.weights[number], sums);
    }
    sums
}

/// Returns a measure of the error that is saved by separating one half, whose sums are given, from
/// the other. Also returns the difference between their means.
#[inline(always)]
fn split<L: BitLanes>(
    texels: &Texels<L>,
    ColorVec([red, green, blue, weight]): ColorVec<L, 4>,
) -> (L, Rgb<L>) {
    let product = (weight * (texels.total_weight - weight)).at_least(1e-9);
    let excess = texels.mean.mul_add(-weight, ColorVec([red, green, blue]));
    let difference = excess.scaled(texels.total_weight * product.reciprocal::<2>());
    let grey = (brightness(difference) * brightness(difference)).times((GREY_WEIGHT - 1.0) / 3.0);
    (difference.dot_add(difference, grey) * product, difference)
}
