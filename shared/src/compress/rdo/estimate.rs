//! Estimates the cost of borrowing from each block of the window, with one block in each lane.
//!
//! The texels x are centred, and each channel has one weight for the whole block. A line's error is
//! then Σ|x|² plus terms that need only a few sums over its n texels. For positions b on a line
//! o + b·d, those terms are:
//!
//! ```text
//! the whole block    n|o|² + 2 o·d Σb + |d|² Σb² − 2 o·Σx − 2 d·Σbx
//! its endpoints      n|e|² − 2 e·Σx + |step|² Σ r(r − 2p)
//! its indices        −|Σx|² / n − |covariance(b, x)|² / variance(b) + the endpoints' rounding
//! ```
//!
//! where e is the first endpoint, p is a texel's projection in steps, and r is p rounded and
//! clamped.

use super::Search;
use super::codec::{Codec, unpack};
use super::texels::Texels;
use super::window::{
    ENDPOINTS, HAS_THREE_LINES, HASH, IS_GREY, IS_OPAQUE, LAYOUT, LINE_WORDS, LINES, MAX_DISTANCE,
    NUMBER, POSITION_STEPS, SHAPE, hash, one_line_slots,
};
use crate::compress::color::for_each_channel;
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, SIDE, TEXELS, abs};
use crate::float::ROUND;

/// The error of a block that cannot be borrowed from.
const UNUSABLE: f32 = 1e9;
/// The squared error that rounding the endpoints adds to a texel, for each squared step between
/// their values.
const ROUNDING_ERROR: f32 = 0.1;

/// Calls `visit` with each channel that the format's lines interpolate.
#[inline(always)]
fn for_channels<C: Codec>(mut visit: impl FnMut(usize)) {
    for_each_channel::<4>(
        0,
        #[inline(always)]
        |channel| {
            if C::CHANNELS >> channel & 1 != 0 {
                visit(channel);
            }
        },
    );
}

/// Returns `start` plus the dot product over the channels that the format's lines interpolate.
#[inline(always)]
fn dot<C: Codec, L: BitLanes>(one: ColorVec<L, 4>, other: ColorVec<L, 4>, mut start: L) -> L {
    for_channels::<C>(
        #[inline(always)]
        |channel| start = one[channel].mul_add(other[channel], start),
    );
    start
}

/// Puts a colour in every lane.
#[inline(always)]
fn splat<L: BitLanes>(any: L, color: ColorVec<f32, 4>) -> ColorVec<L, 4> {
    ColorVec::from_fn(
        #[inline(always)]
        |channel| any.splat(color[channel]),
    )
}

/// The sums over a line's texels.
struct Sums<L> {
    count: L,
    positions: L,
    squares: L,
    texels: ColorVec<L, 4>,
    products: ColorVec<L, 4>,
}

impl<C: Codec, T: Texels> Search<'_, C, T> {
    /// Estimates the cost of borrowing each [part](super::Borrowed) of some blocks of the
    /// window, which are in the same ring as `slot`. `word` loads a word of their slots.
    ///
    /// Returns keys that hold a cost and a [distance](super::distance). They are positive, and the
    /// lowest is the best.
    #[inline(always)]
    pub fn estimate<L: BitLanes>(&self, slot: u32, word: impl Fn(u32) -> L::Bits) -> [L; 3] {
        let layout = word(LAYOUT);
        let zero = L::with_bits(layout).splat(0.0);
        let step = L::from_byte(layout, 2).times(self.summary.scales[0]);
        let mut errors = [zero.splat(self.summary.energy); 3];
        errors[2] = (step * step).mul_add(zero.splat(TEXELS as f32 * ROUNDING_ERROR), errors[2]);
        if C::HAS_MODES {
            errors[2] = errors[2]
                + if_flag::<L>(layout, IS_OPAQUE, self.summary.opaque_error)
                + if_flag::<L>(layout, IS_GREY, self.summary.grey_error);
        }
        if C::HAS_MODES && slot >= one_line_slots::<C>() {
            let unusable: L = if_flag(layout, HAS_THREE_LINES, UNUSABLE);
            errors = [errors[0] + unusable, errors[1] + unusable, errors[2] + unusable];
            for line in 0..2 {
                self.add_line::<L, true>(
                    &mut errors,
                    #[inline(always)]
                    |number| word(LINES + line * LINE_WORDS + number),
                );
            }
        } else {
            self.add_line::<L, false>(
                &mut errors,
                #[inline(always)]
                |number| word(LINES + number),
            );
        }
        // The estimate is poor for some blocks, but one that the encoder repeated must be found.
        let difference = abs(L::with_bits(word(HASH)) - zero.splat(hash(self.own)));
        errors[0] = zero.if_less(difference, errors[0], zero);

        let distance =
            zero.splat((self.state.number + MAX_DISTANCE + 1) as f32) - L::with_bits(word(NUMBER));
        let match_bits = self.state.history.match_bits(distance, self.settings);
        [
            self.key(errors[0], match_bits, zero, distance),
            self.key(errors[1], match_bits, L::from_byte(layout, 0), distance),
            self.key(errors[2], match_bits, L::from_byte(layout, 1), distance),
        ]
    }

    /// Returns a cost with `distance` − 1 in its low bits, or the maximum if that does not fit.
    #[inline(always)]
    fn key<L: BitLanes>(&self, error: L, match_bits: L, unmatched_bits: L, distance: L) -> L {
        let zero = error.splat(0.0);
        let size = unmatched_bits.mul_add(zero.splat(C::LITERAL_BITS / 8.0), match_bits);
        let cost = error.max(zero).mul_add(zero.splat(self.error_cost), size);
        let high_bits = cost.bits() & zero.splat_bits(!(MAX_DISTANCE - 1));
        let key = L::with_bits(high_bits | (distance - zero.splat(1.0)).to_integer());
        zero.splat(MAX_DISTANCE as f32).if_less(distance, zero.splat(f32::MAX), key)
    }

    /// Adds one line's terms to the errors. `word` loads a word of that line. Unless it
    /// `IS_PARTIAL`, the line has every texel and channel.
    #[inline(always)]
    fn add_line<L: BitLanes, const IS_PARTIAL: bool>(
        &self,
        errors: &mut [L; 3],
        word: impl Fn(u32) -> L::Bits,
    ) {
        let shape = word(SHAPE);
        let steps = L::from_byte(shape, 0);
        let (zero, one) = (steps.splat(0.0), steps.splat(1.0));
        let used = ColorVec::<L, 4>::from_fn(
            #[inline(always)]
            |channel| match IS_PARTIAL {
                true => L::from_byte(shape >> channel & zero.splat_bits(1 << 8), 1),
                false => one,
            },
        );
        let scales = splat(zero, self.summary.scales) * used;
        let first = (unpack::<L>(word(ENDPOINTS)) - splat(zero, self.summary.mean)) * scales;
        let span = (unpack::<L>(word(ENDPOINTS + 1)) - unpack::<L>(word(ENDPOINTS))) * scales;
        let Sums { count, positions, squares, texels, products } =
            self.sums::<L, IS_PARTIAL>(zero, &word);
        let (texels, products) = (texels * used, products * used);

        let slope = span.scaled(zero.splat(1.0 / POSITION_STEPS));
        let origin = first - slope;
        let two = zero.splat(2.0);
        let with_origin = origin.mul_add(count, slope.mul_add(positions, -texels).scaled(two));
        let with_slope = slope.mul_add(squares, products.scaled(-two));
        errors[0] = dot::<C, L>(origin, with_origin, dot::<C, L>(slope, with_slope, errors[0]));

        let mean = texels.scaled(count.max(one).reciprocal::<3>());
        let covariance = mean.mul_add(-positions, products);
        let scale = count * (squares * count - positions * positions + one).reciprocal::<3>();
        let explained = dot::<C, L>(covariance, covariance, zero);
        errors[2] = errors[2] - explained.mul_add(scale, dot::<C, L>(mean, texels, zero));
        if !C::HAS_MODES {
            // Endpoints in the other order would select the other palette.
            let channel = C::CHANNELS.trailing_zeros() as usize;
            let agreement = covariance[channel] * span[channel];
            errors[2] = agreement.if_less(zero, zero.splat(UNUSABLE), errors[2]);
        }

        errors[1] = dot::<C, L>(first, first.mul_add(count, texels.scaled(-two)), errors[1]);
        let length = dot::<C, L>(span, span, zero.splat(1e-6));
        let slope = span.scaled(steps * length.reciprocal::<3>());
        let along = self.rounding::<L, IS_PARTIAL>(first, slope, steps, &word);
        errors[1] = along.mul_add(length * (steps * steps).max(one).reciprocal::<3>(), errors[1]);
    }

    /// Calls `visit` with the number of each texel, its centred colour, and its stored position.
    #[inline(always)]
    fn for_each_position<L: BitLanes>(
        &self,
        word: impl Fn(u32) -> L::Bits,
        mut visit: impl FnMut(u32, ColorVec<L, 4>, L),
    ) {
        for row in 0..SIDE {
            let positions = word(row);
            for_each_channel::<4>(
                0,
                #[inline(always)]
                |column| {
                    let number = row * SIDE + column as u32;
                    let position = L::from_constant_byte(positions, column as u32);
                    visit(number, splat(position, self.texels.get(number).centered), position);
                },
            );
        }
    }

    #[inline(always)]
    fn sums<L: BitLanes, const IS_PARTIAL: bool>(
        &self,
        zero: L,
        word: impl Fn(u32) -> L::Bits,
    ) -> Sums<L> {
        let none = ColorVec::splat(zero);
        let (count, texels) = match IS_PARTIAL {
            true => (zero, none),
            false => (zero.splat(TEXELS as f32), splat(zero, self.summary.sums)),
        };
        let mut sums = Sums { count, positions: zero, squares: zero, texels, products: none };
        self.for_each_position(
            word,
            #[inline(always)]
            |_, texel, mut position: L| {
                if IS_PARTIAL {
                    position = abs(position - zero.splat(128.0));
                    let included = position.min(zero.splat(1.0));
                    sums.count = sums.count + included;
                    sums.texels = texel.mul_add(included, sums.texels);
                }
                sums.positions = sums.positions + position;
                sums.squares = position.mul_add(position, sums.squares);
                sums.products = texel.mul_add(position, sums.products);
            },
        );
        sums
    }

    /// Returns Σ r(r − 2p) for a line from `first`. `slope` turns a colour into steps along it.
    #[inline(always)]
    fn rounding<L: BitLanes, const IS_PARTIAL: bool>(
        &self,
        first: ColorVec<L, 4>,
        slope: ColorVec<L, 4>,
        steps: L,
        word: impl Fn(u32) -> L::Bits,
    ) -> L {
        let zero = steps.splat(0.0);
        let rounder = zero.splat(ROUND);
        let start = -dot::<C, L>(slope, first, zero);
        let anchor_steps = steps.mul_add(zero.splat(0.5), zero.splat(-0.5));
        let mut sum = zero;
        self.for_each_position(
            word,
            #[inline(always)]
            |number, texel, position: L| {
                let outside = zero.splat(128.0);
                // The maximum is 0 for a texel outside the line, which then adds nothing.
                let max = match IS_PARTIAL {
                    true => position.if_less(
                        outside,
                        anchor_steps,
                        outside.if_less(position, steps, zero),
                    ),
                    false if C::HAS_MODES && number == 0 => anchor_steps,
                    false => steps,
                };
                let projection = dot::<C, L>(texel, slope, start);
                let rounded = projection.max(zero).min(max) + rounder - rounder;
                sum = rounded.mul_add(projection.mul_add(zero.splat(-2.0), rounded), sum);
            },
        );
        sum
    }
}

/// Returns `error` in the lanes whose `layout` has this `flag`, and 0 in the others.
#[inline(always)]
fn if_flag<L: BitLanes>(layout: L::Bits, flag: u32, error: f32) -> L {
    let flag = L::from_byte(layout & L::with_bits(layout).splat_bits(flag), 3);
    flag.min(flag.splat(1.0)).times(error)
}
