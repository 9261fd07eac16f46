//! Quantising endpoints to the values that a BC7 mode can store, and decoding its lines.

use super::line::LineCoding;
use super::uastc::RangeQuantizer;
use super::{ColorVec, round};
use crate::float::{ROUND, exp2i};
use crate::lanes::Lanes;

/// The two endpoints of a line.
pub type Endpoints<L, const N: usize> = [ColorVec<L, N>; 2];

/// A prohibitive cost, for choices that the format cannot store.
pub const FORBIDDEN: f32 = 1e12;

/// Expands the low 4 to 8 `bits` of `value` to a byte, by repeating it.
#[inline(always)]
pub fn expand(value: u32, bits: u32) -> u32 {
    let high = value << ((8 - bits) % 32) & 0xff;
    high | high >> (bits % 32)
}

/// The set of values that an endpoint can take.
#[derive(Clone, Copy)]
pub struct Quantizer<L> {
    /// The maximum quantised value of each channel. A P-bit, if there is one, counts as the lowest
    /// bit.
    pub max_value: ColorVec<L, 4>,
    /// The factor that expands a quantised value to the range 0 to 255. The product is then
    /// rounded down.
    pub expansion: ColorVec<L, 4>,
    /// 1 if all channels of an endpoint share their lowest bit (a P-bit), otherwise 0.
    pub has_p_bit: L,
    /// The extra cost when neither, one or both of the endpoints have the P-bit set. Each is 0 or
    /// [`FORBIDDEN`].
    pub p_bit_costs: [L; 3],
}

/// A quadratic model of how each channel's squared error grows as the endpoints move away from
/// their least-squares optimum.
///
/// Moving them by d₀ and d₁ adds `first_cost`·d₀² + `second_cost`·(d₁ + `cross_term`·d₀)².
#[derive(Clone, Copy)]
pub struct QuadraticError<L> {
    /// How far the second endpoint's optimum moves in the opposite direction when the first
    /// endpoint moves by 1.
    pub cross_term: ColorVec<L, 4>,
    /// The error added by moving the first endpoint by 1, with the second at its new optimum.
    pub first_cost: ColorVec<L, 4>,
    /// The error added by moving the second endpoint by 1 from its optimum.
    pub second_cost: ColorVec<L, 4>,
}

impl Quantizer<f32> {
    /// Returns the quantiser for endpoints with this many `bits` in each channel, and this many
    /// P-bits among them.
    #[inline(always)]
    pub fn with_bits(bits: [u32; 4], p_bits: u32) -> Self {
        let power = |channel: usize, factor: i32| exp2i(8 + factor * bits[channel] as i32);
        Self {
            max_value: ColorVec::from_fn(|channel| exp2i(bits[channel] as i32) - 1.0),
            expansion: ColorVec::from_fn(|channel| power(channel, -1) + power(channel, -2)),
            has_p_bit: if p_bits > 0 { 1.0 } else { 0.0 },
            p_bit_costs: [0.0, if p_bits == 1 { FORBIDDEN } else { 0.0 }, 0.0],
        }
    }
}

impl<L: Lanes> Quantizer<L> {
    /// Rounds each channel to the nearest quantised value whose lowest bit is `low_bit`, and
    /// returns it expanded to the range 0 to 255.
    #[inline(always)]
    fn nearest(&self, wanted: ColorVec<L, 4>, low_bit: f32) -> ColorVec<L, 4> {
        ColorVec::from_fn(
            #[inline(always)]
            |channel| {
                let max_value = self.max_value[channel];
                let expansion = self.expansion[channel];
                let half = wanted[channel]
                    .mul_add(max_value.times(0.5 / 255.0), max_value.splat(-0.5 * low_bit));
                let half = round(
                    half.max(max_value.splat(0.0)).min(max_value.times(0.5) - max_value.splat(0.5)),
                );
                let quantized = half.mul_add(max_value.splat(2.0), max_value.splat(low_bit));
                // The product is a multiple of 1/256, so this offset makes `round` a floor.
                round(quantized.mul_add(expansion, max_value.splat(-0.498)))
            },
        )
    }

    /// Returns the best storable endpoints near `wanted`, in the channels where `used` is 1.
    ///
    /// Each endpoint is tried with an even and an odd quantised value, and the second endpoint is
    /// shifted to compensate for the rounding of the first. With a P-bit, all channels must make
    /// the same choice of even or odd. Without one, each channel chooses for itself.
    #[inline(always)]
    pub fn quantize(
        &self,
        wanted: Endpoints<L, 4>,
        error_model: QuadraticError<L>,
        used: ColorVec<L, 4>,
    ) -> Endpoints<L, 4> {
        self.quantize_over(4, wanted, error_model, used)
    }

    /// Like [`Self::quantize`], where `used` is known to be 0 after the first `channels`.
    #[inline(always)]
    pub fn quantize_over(
        &self,
        channels: usize,
        wanted: Endpoints<L, 4>,
        error_model: QuadraticError<L>,
        used: ColorVec<L, 4>,
    ) -> Endpoints<L, 4> {
        let zero = self.has_p_bit.splat(0.0);
        let mut endpoints = wanted;
        let mut min_costs = ColorVec::<L, 4>::splat(zero.splat(f32::MAX));
        for first_bit in 0..2 {
            let first = self.nearest(wanted[0], first_bit as f32) * used;
            let moved = first - wanted[0];
            let second_wanted = moved.mul_add_each(-error_model.cross_term, wanted[1]);
            let first_costs = moved * moved * error_model.first_cost;
            let p_bit_costs = if first_bit == 0 {
                [self.p_bit_costs[0], self.p_bit_costs[1]]
            } else {
                [self.p_bit_costs[1], self.p_bit_costs[2]]
            };
            for second_bit in 0..2 {
                let second = self.nearest(second_wanted, second_bit as f32) * used;
                let costs = ((second - second_wanted) * (second - second_wanted))
                    .mul_add_each(error_model.second_cost, first_costs);
                let p_bit_cost = if second_bit == 0 { p_bit_costs[0] } else { p_bit_costs[1] };
                let total_cost = costs.dot_add_over(channels, used, p_bit_cost);
                for channel in 0..4 {
                    let cost = zero.if_less(self.has_p_bit, total_cost, costs[channel]);
                    let min_cost = min_costs[channel];
                    endpoints[0].0[channel] =
                        cost.if_less(min_cost, first[channel], endpoints[0][channel]);
                    endpoints[1].0[channel] =
                        cost.if_less(min_cost, second[channel], endpoints[1][channel]);
                    min_costs.0[channel] = cost.min(min_cost);
                }
            }
        }
        if channels < 4 {
            (endpoints[0].0[3], endpoints[1].0[3]) = (zero, zero);
        }
        endpoints
    }
}

/// The way that BC7 decodes a line.
#[derive(Clone, Copy)]
pub struct Bc7Coding;

impl<L: Lanes> LineCoding<L> for Bc7Coding {
    const INDEX_BITS: u32 = 4;

    #[inline(always)]
    fn range_quantizer(&self) -> Option<&RangeQuantizer<L>> {
        None
    }

    /// BC7 rounds a weight to the nearest 1/64.
    #[inline(always)]
    fn fraction(&self, index: L, index_step: L) -> L {
        let rounder = index_step.splat(ROUND / 64.0);
        index.mul_add(index_step, rounder) - rounder
    }

    /// BC7 rounds ties up. Its products are multiples of 1/64, so adding 1/256 to the span affects
    /// only the ties.
    #[inline(always)]
    fn line([first, second]: Endpoints<L, 4>) -> [ColorVec<L, 4>; 2] {
        [first, second - first + ColorVec::splat(first[0].splat(1.0 / 256.0))]
    }

    #[inline(always)]
    fn decode([first, span]: [ColorVec<L, 4>; 2], fraction: L) -> ColorVec<L, 4> {
        span.mul_add(fraction, first + ColorVec::splat(fraction.splat(ROUND)))
    }

    #[inline(always)]
    fn bounded_alpha(_: [ColorVec<L, 4>; 2], _: L, decoded: L) -> L {
        decoded - decoded.splat(ROUND)
    }
}
