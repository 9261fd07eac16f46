//! Chooses the stored values of each endpoint format, and decodes them.

use super::model::{ChannelModel, PartitionModel, reversed_if};
use crate::compress::astc::tables::{ENDPOINT_LEVELS, Table};
use crate::compress::astc::{FORBIDDEN, color, unrolled};
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, round};

/// The stored values of one channel, and the endpoints that they decode to.
#[derive(Clone, Copy)]
pub struct Pair<L> {
    pub values: [L; 2],
    pub decoded: [L; 2],
}

/// The levels that a format's values can have.
#[derive(Clone, Copy)]
pub struct EndpointQuantizer<L, T> {
    pub table: T,
    pub range: L,
    /// The mean distance between two levels.
    pub step: L,
    /// Whether the second value of a pair is an offset from the first.
    pub is_offset: bool,
}

impl<L: BitLanes> Pair<L> {
    #[inline(always)]
    pub fn half_word(self) -> L::Bits {
        self.values[1].mul_add(self.values[1].splat(256.0), self.values[0]).to_integer()
    }
}

impl<L: BitLanes, T: Table> EndpointQuantizer<L, T> {
    #[inline(always)]
    fn nearest(&self, value: L) -> L {
        ENDPOINT_LEVELS.quantize(self.table, self.range, clamp_to_byte(value))
    }

    /// Quantises the first endpoint, and then a second that makes up for its error. The decoded
    /// second endpoint is not clamped.
    #[inline(always)]
    fn pair(&self, model: &ChannelModel<L>, limits: [[L; 2]; 2]) -> Pair<L> {
        let zero = self.step.splat(0.0);
        let [half, two, top_bit] = [zero.splat(0.5), zero.splat(2.0), zero.splat(128.0)];
        let start = clamp(model.best(0, clamp(model.ideal[1], limits[1])), limits[0]);
        // With an offset, the first value holds the low seven bits of the base. The second holds
        // the base's top bit and a six-bit signed offset. The lowest bit of each is unused.
        let top = start.if_less(zero.splat(127.5), zero, top_bit);
        let first =
            self.nearest(if self.is_offset { (start - top).mul_add(two, half) } else { start });
        let base = if self.is_offset { halve(first) + top } else { first };
        let mut end = clamp(model.best(1, base), limits[1]);
        if self.is_offset {
            let offset = clamp(end - base, [zero.splat(-32.0), zero.splat(31.0)]);
            let field = offset.if_less(-half, offset + zero.splat(64.0), offset);
            end = clamp(field.mul_add(two, half), [half, zero.splat(127.0)]) + top;
        }
        let second = self.nearest(end);
        let mut decoded = [first, second];
        if self.is_offset {
            let top = second.if_less(top_bit, zero, top_bit);
            let field = halve(second - top);
            let base = halve(first) + top;
            decoded =
                [base, base + field.if_less(zero.splat(32.0), field, field - zero.splat(64.0))];
        }
        Pair { values: [first, second], decoded }
    }

    #[inline(always)]
    pub fn luminance<const C: usize>(&self, model: &PartitionModel<L, C>) -> Pair<L> {
        let [red, green, blue] = [model.channels[0], model.channels[1], model.channels[2]];
        let sums = color!(end => red.ideal[end] + green.ideal[end] + blue.ideal[end]);
        let grey = ChannelModel { ideal: sums.scaled(self.step.splat(1.0 / 3.0)).0, ..green };
        let mut pair = self.pair(&grey, self.unlimited());
        pair.decoded[1] = clamp_to_byte(pair.decoded[1]);
        pair
    }

    #[inline(always)]
    fn unlimited(&self) -> [[L; 2]; 2] {
        [[self.step.splat(0.0), self.step.splat(255.0)]; 2]
    }

    /// Quantises base-and-scale endpoints: the second endpoint, and a factor that gives the first.
    #[inline(always)]
    pub fn scaled<const C: usize>(&self, model: &PartitionModel<L, C>) -> [Pair<L>; 3] {
        let zero = self.step.splat(0.0);
        let mut end: ColorVec<L, 3> = color!(channel => model.channels[channel].ideal[1]);
        let mut scale = zero;
        for round in 0..2 {
            let [mut product, mut square] = [zero, zero.splat(1e-9)];
            unrolled!(channel in 3 => {
                let model = &model.channels[channel];
                let weighted = model.curvature[0] * end[channel];
                // The decoder rounds the product down, by a half on average.
                product = weighted.mul_add(model.best(0, end[channel]) + zero.splat(0.5), product);
                square = weighted.mul_add(end[channel], square);
            });
            scale = self.nearest((product * square.reciprocal::<2>()).times(256.0));
            if round == 1 {
                break;
            }
            let factor = scale.times(1.0 / 256.0);
            end = color!(channel => {
                let ChannelModel { curvature, coupling, ideal } = model.channels[channel];
                let first = curvature[0].mul_add(factor, coupling);
                let second = coupling.mul_add(factor, curvature[1]);
                let sum = first.mul_add(ideal[0] + zero.splat(0.5), second * ideal[1]);
                self.nearest(sum * first.mul_add(factor, second).at_least(1e-12).reciprocal::<2>())
            });
        }
        let mut pairs = [Pair { values: [end[2], scale], decoded: [zero; 2] }; 3];
        pairs[0].values = [end[0], end[1]];
        unrolled!(channel in 3 => {
            let start = (end[channel] * scale).mul_add(zero.splat(1.0 / 256.0), zero.splat(-0.499));
            pairs[channel].decoded = [round(start), end[channel]];
        });
        pairs
    }

    /// Quantises direct or base-and-offset endpoints. Returns them with a penalty, which forbids
    /// them if a decoder would read them the other way round.
    ///
    /// Storing the brighter endpoint first selects *blue contraction*, which averages red and green
    /// with blue, and so halves their step. Endpoints whose brightness differs by less than
    /// `min_rise` are moved apart, so that rounding is likely to keep their order.
    #[inline(always)]
    pub fn rgb<const C: usize>(
        &self,
        model: &PartitionModel<L, C>,
        is_contracted: bool,
        min_rise: L,
    ) -> ([Pair<L>; 3], L) {
        let zero = self.step.splat(0.0);
        let mut rise = zero;
        unrolled!(channel in 3 => {
            let [start, end] = model.channels[channel].ideal;
            let factor = if !is_contracted { 1.0 } else if channel == 2 { -1.0 } else { 2.0 };
            rise = (clamp_to_byte(end) - clamp_to_byte(start)).mul_add(zero.splat(factor), rise);
        });
        let nudge = (min_rise - rise).at_least(0.0).times(1.0 / 6.0);
        let mut pairs = [Pair { values: [zero; 2], decoded: [zero; 2] }; 3];
        let mut stored_rise = zero;
        unrolled!(index in 3 => {
            let channel = 2 - index;
            let mut model = model.channels[channel];
            model.ideal = [model.ideal[0] - nudge, model.ideal[1] + nudge];
            model = model.reversed_if(is_contracted);
            let blue = pairs[2].decoded;
            let contracts = is_contracted && channel < 2;
            if contracts {
                unrolled!(end in 2 => {
                    let offset = zero.splat(0.5) - blue[end];
                    model.ideal[end] = model.ideal[end].mul_add(zero.splat(2.0), offset);
                });
            }
            let mut pair = self.pair(&model, self.unlimited());
            stored_rise = stored_rise + pair.decoded[1] - pair.decoded[0];
            if contracts {
                unrolled!(end in 2 => pair.decoded[end] = halve(pair.decoded[end] + blue[end]));
            }
            pairs[channel] = pair;
        });
        unrolled!(channel in 3 => {
            let [first, second] = pairs[channel].decoded;
            pairs[channel].decoded = reversed_if([first, clamp_to_byte(second)], is_contracted);
        });
        let [if_falling, otherwise] = reversed_if([zero.splat(FORBIDDEN), zero], is_contracted);
        (pairs, stored_rise.if_less(zero, if_falling, otherwise))
    }

    /// Quantises alpha within its limits, and returns it with its error.
    #[inline(always)]
    pub fn alpha<const C: usize>(
        &self,
        model: &PartitionModel<L, C>,
        is_reversed: bool,
    ) -> (Pair<L>, L) {
        let zero = self.step.splat(0.0);
        let full = zero.splat(255.0);
        // A value that is this far inside a limit has its nearest level inside it too.
        let margin = (self.step - zero.splat(1.0)).min(self.step.times(0.5) + zero.splat(1.0));
        let [low_max, high_min] = model.alpha_bounds;
        let max = low_max.if_less(full, (low_max - margin).max(zero), full);
        let min = zero.if_less(high_min, (high_min + margin).min(full), zero);
        let channel = model.channels[C - 1].reversed_if(is_reversed);
        let [start, end] = channel.ideal;
        let limits = [
            [end.if_less(start, min, zero), end.if_less(start, full, max)],
            [end.if_less(start, zero, min), end.if_less(start, max, full)],
        ];
        let Pair { values, decoded: [first, second] } = self.pair(&channel, limits);
        let second = clamp_to_byte(second);
        let excess = (first.min(second) - low_max).max(high_min - first.max(second));
        // Even this penalty leaves them better than endpoints that a decoder would misread.
        let error =
            zero.if_less(excess, zero.splat(1e-3 * FORBIDDEN), channel.error([first, second]));
        (Pair { values, decoded: reversed_if([first, second], is_reversed) }, error)
    }
}

#[inline(always)]
fn clamp<L: BitLanes>(value: L, [min, max]: [L; 2]) -> L {
    value.max(min).min(max)
}

#[inline(always)]
fn clamp_to_byte<L: BitLanes>(value: L) -> L {
    clamp(value, [value.splat(0.0), value.splat(255.0)])
}

/// Divides an integer by two, rounding down.
#[inline(always)]
fn halve<L: BitLanes>(value: L) -> L {
    round(value.mul_add(value.splat(0.5), value.splat(-0.25)))
}
