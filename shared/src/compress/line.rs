//! Fits a line segment to a subset of a BC7 or UASTC block's texels: two endpoints, and for each
//! texel an index that selects one of the evenly spaced points between them.
//!
//! A fit starts from the texels' extent along their principal axis, and refines it in *trials*. One
//! trial:
//!
//! 1. jitters the endpoints along the line,
//! 2. assigns each texel its nearest index,
//! 3. solves for the best endpoints for those indices by least squares,
//! 4. quantises the endpoints, and
//! 5. measures the error of the texels as a decoder would reconstruct them.
//!
//! A *round* is a set of trials that all start from the best endpoints so far.
//!
//! In a translucent block, every stage weights the texels by their [`Importance`].

mod projection;
mod start;

use bytemuck::NoUninit;

use self::projection::{AxisProjection, nearest};
use self::start::Totals;
use super::group::{GROUP_SIZE, ThreadGroup};
use super::quantize::{Endpoints, QuadraticError, Quantizer};
use super::uastc::RangeQuantizer;
use super::visibility::Importance;
use super::{ColorVec, SIDE, TexelBlock, bit};
use crate::float::{ROUND, exp2i};
use crate::lanes::Lanes;

/// The amount of work that a line fit does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct Effort {
    /// The number of rounds.
    pub rounds: u32,
    /// The number of trials per round, at most [`GROUP_SIZE`].
    pub trials: u32,
    /// The number of times that a trial reassigns the indices and solves for the endpoints.
    pub regressions: u32,
}

impl Effort {
    /// Quantises and measures the starting endpoints without refining them.
    const EXTREMES: Self = Self { rounds: 1, trials: 1, regressions: 0 };
}

/// The weight that pulls a line towards its previous direction. Without it, least squares has no
/// unique solution when all texels have the same index.
pub(super) const REGULARIZATION: f32 = 0.004;

/// The bias, in indices, that moves a texel's projection towards the side of the bound that its
/// alpha must stay on. It exceeds the rounding error of BC7's interpolation weights, so one of the
/// two nearest indices always decodes to that side.
const ALPHA_BIAS: f32 = 0.06;

/// The way that a format stores and decodes a line.
pub(super) trait LineCoding<L: Lanes>: Copy {
    /// The bits that each texel has in [`LineFit::indices`].
    const INDEX_BITS: u32;

    /// Returns the quantiser of a format that stores ASTC's endpoint values instead of BC7's.
    fn range_quantizer(&self) -> Option<&RangeQuantizer<L>>;
    /// Returns the interpolation weight of `index`, from 0 to 1. `index_step` is the reciprocal of
    /// the highest index.
    fn fraction(&self, index: L, index_step: L) -> L;
    /// Returns the start and the span that [`Self::decode`] takes.
    fn line(endpoints: Endpoints<L, 4>) -> [ColorVec<L, 4>; 2];
    /// Returns the 8-bit colour at `fraction` along a line, with [`ROUND`] added.
    fn decode(line: [ColorVec<L, 4>; 2], fraction: L) -> ColorVec<L, 4>;
    /// Returns the alpha at `fraction` that must respect a texel's bound. `decoded` is its value
    /// from [`Self::decode`].
    fn bounded_alpha(line: [ColorVec<L, 4>; 2], fraction: L, decoded: L) -> L;

    /// Returns the error by which a trial's `fit` is judged.
    #[inline(always)]
    fn judge<B: TexelBlock<L>>(_fitter: &LineFitter<B, L, Self>, fit: &LineFit<L>) -> L {
        fit.error
    }
}

/// A fitting problem: the texels and channels to fit, and the precision available for endpoints and
/// indices.
#[derive(Clone, Copy)]
pub(super) struct LineFitter<B, L, C> {
    pub block: B,
    /// The mask of the texels to fit, as raw bits.
    pub texel_mask: L,
    /// 1 for each channel to fit, and 0 for the others.
    pub used: ColorVec<L, 4>,
    /// The highest index, which selects the second endpoint.
    pub max_index: L,
    /// The endpoint values of the BC7 mode that stores the line, or that it is transcoded to.
    pub quantizer: Quantizer<L>,
    pub coding: C,
}

/// The result of a fit: endpoints, indices and the remaining error.
#[derive(Clone, Copy)]
pub(super) struct LineFit<L> {
    pub error: L,
    pub endpoints: Endpoints<L, 4>,
    /// One integer per row, with [`LineCoding::INDEX_BITS`] per texel. Texels outside the fit's
    /// mask have index 0.
    pub indices: ColorVec<L, 4>,
}

/// Joins the rows of [`LineFit::indices`], with four bits per texel, into one integer.
#[inline(always)]
pub(super) fn nibbles([a, b, c, d]: [f32; 4]) -> u64 {
    u64::from(a as u32 | (b as u32) << 16) | u64::from(c as u32 | (d as u32) << 16) << 32
}

impl<L: Lanes> LineFit<L> {
    /// Selects the fit with the lower error in each lane. A tie keeps `self`.
    #[inline(always)]
    pub fn better_of(&self, other: &Self) -> Self {
        let (new, old) = (other.error, self.error);
        Self {
            error: new.min(old),
            endpoints: [
                other.endpoints[0].where_less(new, old, self.endpoints[0]),
                other.endpoints[1].where_less(new, old, self.endpoints[1]),
            ],
            indices: other.indices.where_less(new, old, self.indices),
        }
    }

    /// Returns the group's best fit to every thread.
    #[inline(always)]
    fn best_of(&self, group: impl ThreadGroup<L>) -> Self {
        let winner = group.argmin(self.error);
        Self {
            error: group.broadcast(self.error, winner),
            endpoints: [
                ColorVec::from_fn(
                    #[inline(always)]
                    |channel| group.broadcast(self.endpoints[0][channel], winner),
                ),
                ColorVec::from_fn(
                    #[inline(always)]
                    |channel| group.broadcast(self.endpoints[1][channel], winner),
                ),
            ],
            indices: ColorVec::from_fn(
                #[inline(always)]
                |row| group.broadcast(self.indices[row], winner),
            ),
        }
    }
}

impl<B: TexelBlock<L>, L: Lanes, C: LineCoding<L>> LineFitter<B, L, C> {
    /// Fits the line. If there is a `group`, the trials are divided among its threads, and every
    /// thread returns the best result. Otherwise this thread makes only each round's first trial.
    #[inline(always)]
    pub fn fit<T: ThreadGroup<L>>(&self, group: Option<T>, effort: Effort) -> LineFit<L> {
        let zero = self.max_index.splat(0.0);
        let index_step = self.max_index.inverse();
        let (totals, endpoints) = match (B::IS_TRANSLUCENT, B::CHANNELS) {
            (true, _) => self.start_weighted(),
            (false, 3) => self.start::<3>(),
            (false, _) => self.start::<4>(),
        };
        let mut best =
            LineFit { error: zero.splat(f32::MAX), endpoints, indices: ColorVec::splat(zero) };

        // An alpha-only line gets an extra first round, which tries the minimum and maximum as
        // endpoints. If endpoints have 8 bits, that guarantees every texel an index on the correct
        // side of its alpha bound.
        let is_alpha = Self::color_and_alpha(-zero.splat(1.0), zero.splat(1.0)).dot(self.used);
        let extra_rounds = u32::from(B::IS_TRANSLUCENT && is_alpha.any_positive());
        for round in 0..extra_rounds + effort.rounds {
            let is_extra = round < extra_rounds;
            let round = round.saturating_sub(extra_rounds);
            let Effort { trials, regressions, .. } =
                if is_extra { Effort::EXTREMES } else { effort };
            let [first, second] = best.endpoints;
            let stride = (second - first).scaled(index_step);
            let (mut trial, end) = group.map_or((0, 1), |group| (group.rank(), trials));
            while trial < end {
                let [low, high] = jitter(round, trial, trials);
                let mut endpoints = [
                    stride.mul_add(zero.splat(low), first),
                    stride.mul_add(zero.splat(high), second),
                ];
                let Totals { count, .. } = totals;
                let mut error_model = QuadraticError {
                    cross_term: ColorVec::splat(zero),
                    first_cost: count,
                    second_cost: count,
                };
                for _ in 0..regressions {
                    (endpoints, error_model) = self.regress(endpoints, &totals, index_step);
                }
                let mut fit = self.measure(
                    match self.coding.range_quantizer() {
                        None => self.quantizer.quantize_over(
                            B::CHANNELS,
                            endpoints,
                            error_model,
                            self.used,
                        ),
                        Some(range) => range.quantize(endpoints, error_model, self.used, trial),
                    },
                    index_step,
                );
                fit.error = C::judge(self, &fit);
                if is_extra {
                    fit.error = zero.if_less(is_alpha, fit.error, best.error);
                }
                best = best.better_of(&fit);
                // A full group has a thread for every trial. Ending the loop here saves registers.
                if T::SIZE == GROUP_SIZE {
                    break;
                }
                trial += T::SIZE;
            }
            if let Some(group) = group {
                best = best.best_of(group);
            }
        }
        best
    }

    /// Builds a vector with `color` in the colour channels and `alpha` in the alpha channel. Unless
    /// the block is translucent, every channel gets `color`.
    #[inline(always)]
    fn color_and_alpha(color: L, alpha: L) -> ColorVec<L, 4> {
        ColorVec([color, color, color, if B::IS_TRANSLUCENT { alpha } else { color }])
    }

    /// Returns the least-squares weights of a texel's colour and alpha. Both are 0 for a texel
    /// outside the mask.
    #[inline(always)]
    fn texel_weights(&self, number: u32) -> [L; 2] {
        let included = bit(self.texel_mask, number);
        let scale = self.block.importance(number).scale;
        [if B::IS_TRANSLUCENT { included * scale * scale } else { included }, included]
    }

    /// Assigns indices from `endpoints`, then solves for the endpoints that best fit those indices.
    /// Also returns the error model around that solution.
    #[inline(always)]
    fn regress(
        &self,
        endpoints: Endpoints<L, 4>,
        totals: &Totals<L>,
        index_step: L,
    ) -> (Endpoints<L, 4>, QuadraticError<L>) {
        let zero = index_step.splat(0.0);
        let projection = AxisProjection::new::<B>(endpoints, self.max_index, None);
        let mut sums = [zero; 2];
        let mut squares = [zero; 2];
        let mut products = ColorVec::splat(zero);
        self.block.for_each_texel(
            #[inline(always)]
            |number| {
                let fraction = self.coding.fraction(
                    nearest(projection.position(self.block, number), self.max_index),
                    index_step,
                );
                let [color, alpha] = self.texel_weights(number);
                let color = fraction * color;
                let alpha = fraction * alpha;
                sums = [sums[0] + color, sums[1] + alpha];
                squares =
                    [color.mul_add(fraction, squares[0]), alpha.mul_add(fraction, squares[1])];
                let texel = self.block.texel(number);
                products = texel.mul_add_each(Self::color_and_alpha(color, alpha), products);
            },
        );
        let Totals { count, mean, regularization } = *totals;
        let sums = Self::color_and_alpha(sums[0], sums[1]);
        let squares = Self::color_and_alpha(squares[0], squares[1]);
        let mean_fraction = sums * Self::inverse(count);
        let variance = sums.mul_add_each(-mean_fraction, squares) + regularization;
        let covariance = mean.mul_add_each(-sums, products * self.used);
        let span = (endpoints[1] - endpoints[0]).mul_add_each(regularization, covariance)
            * Self::inverse(variance);
        let first = span.mul_add_each(-mean_fraction, mean);

        let second_cost = squares + regularization;
        let scale = Self::inverse(second_cost);
        let error_model = QuadraticError {
            cross_term: (sums - second_cost) * scale,
            first_cost: count * variance * scale,
            second_cost,
        };
        ([first, first + span], error_model)
    }

    /// Returns the reciprocals of a vector built by [`Self::color_and_alpha`].
    #[inline(always)]
    fn inverse(values: ColorVec<L, 4>) -> ColorVec<L, 4> {
        Self::color_and_alpha(values[0].inverse(), values[3].inverse())
    }

    /// Picks the final indices and sums their error. Each texel gets whichever of the two indices
    /// around its projection decodes closer to it.
    #[inline(always)]
    fn measure(&self, endpoints: Endpoints<L, 4>, index_step: L) -> LineFit<L> {
        let (zero, one) = (index_step.splat(0.0), index_step.splat(1.0));
        let projection = AxisProjection::new::<B>(endpoints, self.max_index, Some(-0.5));
        let rounder = zero.splat(ROUND);
        let line = C::line(endpoints);
        let mut error = zero;
        let mut indices = ColorVec::<L, 4>::splat(zero);
        for row in 0..SIDE {
            let mut packed = zero;
            for column in 0..SIDE {
                let number = row * SIDE + column;
                let place = zero.splat((1 << (C::INDEX_BITS * column)) as f32);
                let texel = self.block.texel(number);
                let included = bit(self.texel_mask, number);
                let wanted = ColorVec::from_fn(
                    #[inline(always)]
                    |channel| texel[channel].mul_add(self.used[channel], rounder),
                );
                let importance = self.block.importance(number);
                let mut position = projection.position(self.block, number);
                if B::IS_TRANSLUCENT {
                    position = importance.side.mul_add(zero.splat(ALPHA_BIAS), position);
                }
                let below = nearest(position, self.max_index - one);
                let low =
                    self.cost(wanted, &importance, line, self.coding.fraction(below, index_step));
                let high = self.cost(
                    wanted,
                    &importance,
                    line,
                    self.coding.fraction(below + one, index_step),
                );
                error = low.min(high).mul_add(included, error);
                packed = (high.if_less(low, below + one, below) * included).mul_add(place, packed);
            }
            indices = ColorVec([indices[1], indices[2], indices[3], packed]);
        }
        LineFit { error, endpoints, indices }
    }

    /// Returns the error of encoding a texel as the point at `fraction` along the line. `texel`
    /// must already have [`ROUND`] added.
    #[inline(always)]
    fn cost(
        &self,
        texel: ColorVec<L, 4>,
        importance: &Importance<L>,
        line: [ColorVec<L, 4>; 2],
        fraction: L,
    ) -> L {
        let rounded = C::decode(line, fraction);
        let error = rounded - texel;
        if !B::IS_TRANSLUCENT {
            return error.dot_add_over(B::CHANNELS, error, fraction.splat(0.0));
        }
        let color_error = error.dot_rgb(error) * (importance.scale * importance.scale);
        let alpha = C::bounded_alpha(line, fraction, rounded[3]);
        let total_error = error[3].mul_add(error[3], color_error);
        importance.penalty(alpha).mul_add(self.used[3], total_error)
    }
}

/// Returns how far a trial moves each endpoint, by up to one index either way.
///
/// The first trial of a round moves neither. The others cover the square evenly with the R2
/// low-discrepancy sequence: multiples of the inverse powers of the plastic number.
#[inline(always)]
pub(super) fn jitter(round: u32, trial: u32, trials: u32) -> [f32; 2] {
    let number = if trial == 0 { 0 } else { round * (trials - 1) + trial };
    let spread = |factor: u32| number.wrapping_mul(factor) as i32 as f32 * exp2i(-31);
    [spread(0xc13f_a9a9), spread(0x91e1_0da5)]
}
