//! Quantises a partition's endpoints in each of ASTC's LDR formats.

use super::tables::{ENDPOINT_LEVELS, MIN_ENDPOINT_RANGE, STEPS, Table};
use super::{FORBIDDEN, color, unrolled};
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, round};

const LUMINANCE: u32 = 0;
const SCALE: u32 = 1;
const DIRECT: u32 = 2;
const OFFSET: u32 = 3;
/// Only blocks with alpha use this format. Luminance alone has enough bits without it.
const LUMINANCE_OFFSET: u32 = 4;
/// The number of times that direct endpoints are moved further apart, if rounding reverses them.
const ORDER_RETRIES: u32 = 3;

#[inline(always)]
pub(super) fn format_count(channels: usize) -> u32 {
    if channels == 3 { LUMINANCE_OFFSET } else { LUMINANCE_OFFSET + 1 }
}

/// Returns the specification's number for a format, the *colour endpoint mode*. That number divided
/// by four, plus one, is the format's pairs of values.
#[inline(always)]
pub(super) fn endpoint_mode(format: u32, channels: usize) -> u32 {
    let modes = if channels == 3 { 0x0_9860 } else { 0x5_dca4 };
    modes >> (4 * format) & 0xf
}

/// Returns a mode's endpoint ranges with all but the luminance formats ruled out.
#[inline(always)]
pub(super) fn luminance_only<L: BitLanes>(ranges: L, channels: usize) -> L {
    let byte = endpoint_mode(LUMINANCE, channels) / 4;
    L::with_bits(ranges.bits() & ranges.splat_bits(0xff << (8 * byte)))
}

/// The error of one channel as a quadratic function of its two endpoints, apart from a constant.
#[derive(Clone, Copy)]
pub(super) struct ChannelModel<L> {
    /// The factor of each endpoint's squared distance from its ideal value.
    pub curvature: [L; 2],
    /// Half the factor of the product of the two distances.
    pub coupling: L,
    pub ideal: [L; 2],
}

impl<L: BitLanes> ChannelModel<L> {
    /// Selects `self` in the lanes where `condition` is positive, and `other` in the rest.
    #[inline(always)]
    pub fn if_positive(self, condition: L, other: Self) -> Self {
        let zero = condition.splat(0.0);
        let mut model = self;
        model.coupling = zero.if_less(condition, self.coupling, other.coupling);
        unrolled!(end in 2 => {
            model.curvature[end] = zero.if_less(condition, self.curvature[end], other.curvature[end]);
            model.ideal[end] = zero.if_less(condition, self.ideal[end], other.ideal[end]);
        });
        model
    }

    #[inline(always)]
    fn error(&self, [start, end]: [L; 2]) -> L {
        let [first, second] = [start - self.ideal[0], end - self.ideal[1]];
        let slope = self.curvature[0].mul_add(first, (self.coupling + self.coupling) * second);
        slope.mul_add(first, self.curvature[1] * second * second)
    }

    /// Returns the best value of endpoint `end` if the other one is `other`.
    #[inline(always)]
    fn best(&self, end: usize, other: L) -> L {
        let ratio = self.coupling * self.curvature[end].reciprocal::<1>();
        (self.ideal[1 - end] - other).mul_add(ratio, self.ideal[end])
    }

    #[inline(always)]
    fn reversed_if(self, is_reversed: bool) -> Self {
        let curvature = reversed_if(self.curvature, is_reversed);
        Self { curvature, ideal: reversed_if(self.ideal, is_reversed), ..self }
    }
}

/// The error of a partition as a function of its endpoints.
pub(super) struct Model<L, const C: usize> {
    pub channels: [ChannelModel<L>; C],
    /// The maximum for the lower alpha of the two endpoints, and the minimum for the higher.
    pub alpha_bounds: [L; 2],
}

/// A partition's quantised endpoints.
#[derive(Clone, Copy)]
pub(super) struct Encoded<L> {
    /// Two words with a byte for each stored value, and then the decoded endpoints as RGBA8.
    pub words: [L; 4],
    pub error: L,
}

/// The stored values of one channel, and the endpoints that they decode to.
#[derive(Clone, Copy)]
struct Pair<L> {
    values: [L; 2],
    decoded: [L; 2],
}

/// The levels that a format's values can have.
#[derive(Clone, Copy)]
struct Quantizer<L, T> {
    table: T,
    range: L,
    /// The mean distance between two levels.
    step: L,
    /// Whether the second value of a pair is an offset from the first.
    is_offset: bool,
}

/// Quantises the endpoints in one format. `ranges` is the mode's endpoint ranges.
#[inline(always)]
pub(super) fn encode<L: BitLanes, const C: usize>(
    table: impl Table,
    model: &Model<L, C>,
    format: u32,
    ranges: L::Bits,
) -> Encoded<L> {
    let zero = model.channels[0].coupling.splat(0.0);
    let forbidden = zero.splat(FORBIDDEN);
    let range = L::from_byte(ranges >> (endpoint_mode(format, C) / 4 * 8) as usize, 0);
    let step = table.bytes(range + zero.splat(STEPS as f32)).reciprocal::<2>().times(255.0);
    let is_offset = format == OFFSET || format == LUMINANCE_OFFSET;
    let is_luminance = format == LUMINANCE || format == LUMINANCE_OFFSET;
    let quantizer = Quantizer { table, range, step, is_offset };
    let penalty = range.if_less(zero.splat(MIN_ENDPOINT_RANGE as f32), forbidden, zero);
    let mut best = Encoded { words: [zero; 4], error: zero.splat(f32::MAX) };
    let variants = match format {
        DIRECT => 2 + ORDER_RETRIES,
        OFFSET => 2,
        _ => 1,
    };
    for variant in 0..variants {
        let is_contracted = variant == 1;
        // Only the lanes that have no valid endpoints yet take part in a retry.
        let is_retry = variant >= 2;
        let is_settled = best.error.if_less(forbidden.times(0.5), zero.splat(1.0), penalty);
        if is_retry && !(zero.splat(1.0) - is_settled).any_positive() {
            break;
        }
        let min_rise = step.times(if is_retry { variant as f32 - 0.25 } else { 0.5 });
        let (pairs, mut error) = match format {
            SCALE => (quantizer.scaled(model), zero),
            DIRECT | OFFSET => quantizer.rgb(model, is_contracted, min_rise),
            _ => ([quantizer.luminance(model); 3], zero),
        };
        if is_retry {
            error = is_settled.mul_add(forbidden, error);
        }
        let mut halves = [zero.bits(); 4];
        let mut decoded = [zero.bits(); 2];
        unrolled!(channel in 3 => {
            error = error + model.channels[channel].error(pairs[channel].decoded);
            halves[channel] = pairs[channel].half_word();
            unrolled!(end in 2 => {
                decoded[end] = decoded[end] | pairs[channel].decoded[end].to_integer() << (8 * channel);
            });
        });
        if C == 4 {
            let (alpha, alpha_error) = quantizer.alpha(model, is_contracted);
            error = error + alpha_error;
            // Alpha follows the last colour value. The words after that are not stored.
            let half = alpha.half_word();
            halves[1] = if is_luminance { half } else { halves[1] };
            halves[2] = if format == SCALE { half } else { halves[2] };
            halves[3] = half;
            unrolled!(end in 2 => decoded[end] = decoded[end] | alpha.decoded[end].to_integer() << 24);
        }
        let words =
            [halves[0] | halves[1] << 16, halves[2] | halves[3] << 16, decoded[0], decoded[1]];
        unrolled!(word in 4 => {
            best.words[word] = error.if_less(best.error, L::with_bits(words[word]), best.words[word]);
        });
        best.error = best.error.min(error);
    }
    Encoded { error: best.error + penalty, ..best }
}

impl<L: BitLanes> Pair<L> {
    #[inline(always)]
    fn half_word(self) -> L::Bits {
        self.values[1].mul_add(self.values[1].splat(256.0), self.values[0]).to_integer()
    }
}

impl<L: BitLanes, T: Table> Quantizer<L, T> {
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
    fn luminance<const C: usize>(&self, model: &Model<L, C>) -> Pair<L> {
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
    fn scaled<const C: usize>(&self, model: &Model<L, C>) -> [Pair<L>; 3] {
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
    fn rgb<const C: usize>(
        &self,
        model: &Model<L, C>,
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
                    model.ideal[end] = model.ideal[end].mul_add(zero.splat(2.0), zero.splat(0.5) - blue[end]);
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
    fn alpha<const C: usize>(&self, model: &Model<L, C>, is_reversed: bool) -> (Pair<L>, L) {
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
fn reversed_if<T: Copy>([first, second]: [T; 2], is_reversed: bool) -> [T; 2] {
    if is_reversed { [second, first] } else { [first, second] }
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
