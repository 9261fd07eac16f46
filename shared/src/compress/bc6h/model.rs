//! Assigns the indices, and models the error as a function of the endpoints.
//!
//! With the indices fixed, a texel at the fraction t of its line decodes to (1 − t)·a + t·b.
//! The weighted squared error of each channel of a region is then quadratic in its a and b.

use super::texels::{Sample, TexelStore, Texels};
use super::{Rgb, clamp, for_each_region, per_region};
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, TEXELS, round};
use crate::float::ROUND;

/// The low and the high word of all the texels' indices, with the first texel's lowest.
pub type Indices<L> = [<L as BitLanes>::Bits; 2];

/// The error of one channel of a region, above its minimum.
#[derive(Clone, Copy)]
pub struct ChannelModel<L> {
    /// The endpoints with the least error.
    pub ends: [L; 2],
    /// The error of moving each endpoint by 1: Σw(1 − t)² and Σwt².
    pub curvatures: [L; 2],
    /// The cross term, Σwt(1 − t).
    pub cross: L,
}

impl<L: BitLanes> ChannelModel<L> {
    /// Returns the model of texels that are spread evenly between `ends`.
    #[inline(always)]
    pub fn uniform([a, b]: [L; 2], weight: L, [low, high]: [L; 2]) -> Self {
        let ends = [clamp(a, low, high), clamp(b, low, high)];
        Self { ends, curvatures: [weight.times(1.0 / 3.0); 2], cross: weight.times(1.0 / 6.0) }
    }

    /// Returns the error with the endpoints `a` and `b`.
    #[inline(always)]
    pub fn error(&self, a: L, b: L) -> L {
        let a = a - self.ends[0];
        let b = b - self.ends[1];
        let mixed = (self.cross + self.cross).mul_add(b, self.curvatures[0] * a);
        mixed.mul_add(a, self.curvatures[1] * b * b)
    }

    /// Returns the best value of endpoint `end` if the other one is `other`.
    #[inline(always)]
    pub fn best_given(&self, end: usize, other: L) -> L {
        let slope = self.cross * self.curvatures[end].reciprocal::<1>();
        slope.mul_add(self.ends[1 - end] - other, self.ends[end])
    }
}

/// The models of a region's red, green and blue.
#[derive(Clone, Copy)]
pub struct RegionModel<L>(pub [ChannelModel<L>; 3]);

impl<L: BitLanes> RegionModel<L> {
    #[inline(always)]
    pub fn from_fn(channel: impl Fn(usize) -> ChannelModel<L>) -> Self {
        Self([channel(0), channel(1), channel(2)])
    }

    /// Swaps the endpoints if `anchor` is nearer to the second. The anchor's index has no top bit.
    #[inline(always)]
    pub fn orient(&mut self, anchor: Sample<L>) {
        let end =
            |end: usize| ColorVec([self.0[0].ends[end], self.0[1].ends[end], self.0[2].ends[end]]);
        let from_first = anchor.value - end(0);
        let from_second = anchor.value - end(1);
        let first = (from_first * anchor.weight).dot(from_first);
        let second = (from_second * anchor.weight).dot(from_second);
        *self = Self::from_fn(
            #[inline(always)]
            |channel| {
                let ChannelModel { ends: [a, b], curvatures: [c, d], cross } = self.0[channel];
                ChannelModel {
                    ends: [second.if_less(first, b, a), second.if_less(first, a, b)],
                    curvatures: [second.if_less(first, d, c), second.if_less(first, c, d)],
                    cross,
                }
            },
        );
    }
}

/// Returns 1 for the region that texel `number` is in, and 0 for the other.
#[inline(always)]
pub fn membership<L: BitLanes, const REGIONS: usize>(
    second_region: L,
    number: u32,
) -> [L; REGIONS] {
    let one = second_region.splat(1.0);
    let mut shares = [one; REGIONS];
    if REGIONS > 1 {
        let bit = second_region.bits() >> number as usize & one.splat_bits(1);
        shares[1] = L::with_bits((one.splat_bits(0) - bit) & one.bits());
        shares[0] = one - shares[1];
    }
    shares
}

/// A region's weighted sums of 1, t, t², the residual r and rt.
#[derive(Clone, Copy)]
struct Sums<L>([Rgb<L>; 5]);

impl<L: BitLanes> Sums<L> {
    #[inline(always)]
    fn add(&mut self, weight: Rgb<L>, fraction: L, residual: Rgb<L>) {
        let [ones, fractions, squares, residuals, products] = self.0;
        self.0 = [
            ones + weight,
            weight.mul_add(fraction, fractions),
            weight.mul_add(fraction * fraction, squares),
            weight.mul_add_each(residual, residuals),
            weight.mul_add_each(residual.scaled(fraction), products),
        ];
    }

    /// Returns the model of a channel whose residuals are those of the endpoints `a` and `b`.
    #[inline(always)]
    fn solve(&self, channel: usize, a: L, b: L, [low, high]: [L; 2]) -> ChannelModel<L> {
        let [ones, fractions, squares, residuals, products] = self.0;
        // This keeps the endpoints in place where the texels do not determine them.
        let regularisation = ones[channel].times(1e-3);
        let cross = fractions[channel] - squares[channel];
        let first = ones[channel] - fractions[channel] - cross + regularisation;
        let second = squares[channel] + regularisation;
        let pull_a = residuals[channel] - products[channel];
        let pull_b = products[channel];
        let inverse = first.mul_add(second, -(cross * cross)).reciprocal::<2>();
        let a = second.mul_add(pull_a, -(cross * pull_b)).mul_add(inverse, a);
        let b = first.mul_add(pull_b, -(cross * pull_a)).mul_add(inverse, b);
        let free = ChannelModel { ends: [a, b], curvatures: [first, second], cross };
        let a = clamp(free.best_given(0, clamp(b, low, high)), low, high);
        ChannelModel { ends: [a, clamp(free.best_given(1, a), low, high)], ..free }
    }
}

/// The result of giving each texel the nearest index on its region's line.
pub struct Assignment<L: BitLanes, const REGIONS: usize> {
    pub error: L,
    pub indices: Indices<L>,
    sums: [Sums<L>; REGIONS],
}

impl<L: BitLanes, const REGIONS: usize> Assignment<L, REGIONS> {
    /// Returns the models for these indices. [`assign`] must have had `refits` and `endpoints`.
    #[inline(always)]
    pub fn models(
        &self,
        endpoints: &[[Rgb<L>; 2]; REGIONS],
        bounds: &[Rgb<L>; 2],
    ) -> [RegionModel<L>; REGIONS] {
        per_region(
            #[inline(always)]
            |region| {
                let [a, b] = endpoints[region];
                RegionModel::from_fn(
                    #[inline(always)]
                    |channel| {
                        self.sums[region].solve(
                            channel,
                            a[channel],
                            b[channel],
                            [bounds[0][channel], bounds[1][channel]],
                        )
                    },
                )
            },
        )
    }
}

/// Assigns the indices. If `refits`, it also makes the sums for [`Assignment::models`].
#[inline(always)]
pub fn assign<L: BitLanes, const REGIONS: usize>(
    texels: &Texels<L, impl TexelStore<L>>,
    second_region: L,
    endpoints: &[[Rgb<L>; 2]; REGIONS],
    refits: bool,
) -> Assignment<L, REGIONS> {
    let index_bits = if REGIONS == 1 { 4 } else { 3 };
    let max_index = ((1 << index_bits) - 1) as f32;
    let zero = texels.zero();
    let [first_start, first_end] = endpoints[0];
    let [second_start, second_end] = endpoints[REGIONS - 1];
    let first_span = first_end - first_start;
    let second_span = second_end - second_start;
    let mut sums = [Sums([Rgb::splat(zero); 5]); REGIONS];
    let mut error = zero;
    let mut low = zero.bits();
    let mut high = zero.bits();
    for number in 0..TEXELS {
        let Sample { value, weight } = texels.get(number);
        let shares = membership::<L, REGIONS>(second_region, number);
        let (start, span) = match REGIONS {
            1 => (first_start, first_span),
            _ => (
                second_start.where_less(zero, shares[REGIONS - 1], first_start),
                second_span.where_less(zero, shares[REGIONS - 1], first_span),
            ),
        };
        let offset = value - start;
        let direction = span * weight;
        // A line of no length puts its texels near the middle. The next round can then place the
        // endpoints on both sides of them, and reach a value between two codes.
        let along = direction.dot_add(offset, zero.splat(0.4e-12));
        let length = direction.dot_add(span, zero.splat(1e-12));
        let limit = if number == 0 { (max_index - 1.0) / 2.0 } else { max_index };
        let index = (along * length.reciprocal::<2>()).times(max_index);
        let index = clamp(index, zero, zero.splat(limit)) + zero.splat(ROUND);
        // The new index enters at the top of the 16 fields, and the others move down.
        low = low >> index_bits | high << (32 - index_bits);
        high = high >> index_bits | (index.bits() & zero.splat_bits(15)) << (15 * index_bits - 32);
        // The format's table holds these fractions, rounded to 64ths.
        let fraction = round((index - zero.splat(ROUND)).times(64.0 / max_index)).times(1.0 / 64.0);
        let residual = span.mul_add(-fraction, offset);
        error = (residual * weight).dot_add(residual, error);
        if refits {
            for_each_region::<REGIONS>(
                #[inline(always)]
                |region| sums[region].add(weight.scaled(shares[region]), fraction, residual),
            );
        }
    }
    Assignment { error, indices: [low, high], sums }
}
