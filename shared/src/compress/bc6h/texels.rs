//! A block's texels as the values that BC6H interpolates, and how much an error in each matters.
//!
//! A decoder interpolates 16-bit integers, and scales the result by 31/64 (31/32 if signed) to get
//! the bits of a half float. A difference between such *values* is nearly a relative error, so a
//! dark texel counts beside a bright one. Three factors weight its square:
//!
//! - A channel counts less the dimmer it is than its texel's brightest one. Otherwise a blue of
//!   zero, which is many stops from every other blue, would decide the fit of an orange block.
//! - A texel counts slightly less the dimmer it is than the block's brightest one.
//! - A value counts less the higher it is in its octave, where a step is a smaller relative error.
//!
//! All three depend only on ratios, so doubling an image's exposure changes no weight.

use super::{Rgb, clamp};
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, TEXELS, abs, round};
use crate::float::{ROUND, exp2i};

/// Memory for three words for each of a block's texels. The words are raw bits.
pub trait TexelStore<L> {
    /// Returns the words last stored for texel `number`.
    fn load(&self, number: u32) -> [L; 3];
    /// Stores the words for texel `number`.
    fn store(&mut self, number: u32, words: [L; 3]);
}

/// The bits of the largest finite half float, and those of infinity.
const MAX_HALF: f32 = 0x7bff as f32;
const INFINITE_HALF: f32 = 0x7c00 as f32;
/// The difference between the bits of a half float and those of its double.
const STOP: f32 = 1024.0;
/// How far beyond the block's texels a fit may put an endpoint.
const MAX_OVERSHOOT: f32 = 0.25 * STOP;
/// The base-2 logarithm of the largest weight, and of the weight of a texel outside the image. The
/// latter is not zero, so that no region is empty.
const MAX_LOG_WEIGHT: i32 = 4;
const OUTSIDE_LOG_WEIGHT: i32 = -24;
/// How much the logarithm of a weight falls for each stop: below the texel's brightest channel,
/// below the block's brightest texel, and above the start of the octave.
const CHANNEL_LOSS: f32 = 0.3;
const TEXEL_LOSS: f32 = 0.15;
const OCTAVE_LOSS: f32 = 0.6;
/// A dimmer channel than this loses no more weight, or a pure colour could turn white.
const MAX_CHANNEL_STOPS: f32 = 12.0;

/// The lowest and the highest value that the format interpolates.
#[derive(Clone, Copy)]
pub struct Range {
    pub low: f32,
    pub high: f32,
}

impl Range {
    #[inline(always)]
    pub fn new(is_signed: bool) -> Self {
        if is_signed {
            Self { low: -32767.0, high: 32767.0 }
        } else {
            Self { low: 0.0, high: 65535.0 }
        }
    }
}

/// One texel's values, and the weight of each.
#[derive(Clone, Copy)]
pub struct Sample<L> {
    pub value: Rgb<L>,
    pub weight: Rgb<L>,
}

impl<L: BitLanes> Sample<L> {
    /// Returns `then` in the lanes where the texel is inside the image, and zero in the others.
    #[inline(always)]
    pub fn if_inside(&self, then: L) -> L {
        then.splat(exp2i(OUTSIDE_LOG_WEIGHT + 1)).if_less(self.weight[0], then, then.splat(0.0))
    }
}

/// A prepared block. Each stored word is a weight, whose low 16 bits double as the value's distance
/// from the lowest value.
pub struct Texels<'a, L, S> {
    store: &'a S,
    pub range: Range,
    /// The lowest and the highest endpoint of each channel. Least squares can put an endpoint
    /// stops beyond every texel, and a texel that took it would be a bright speck.
    pub bounds: [Rgb<L>; 2],
    pub total_weight: L,
    /// The weighted mean of each channel.
    pub mean: Rgb<L>,
    /// Factors for the channels, which stand in for their weights where a texel can have only one.
    pub scale: Rgb<L>,
}

impl<'a, L: BitLanes, S: TexelStore<L>> Texels<'a, L, S> {
    #[inline(always)]
    pub fn prepare(
        halves: impl Fn(u32) -> [L::Bits; 2],
        valid_mask: L,
        store: &'a mut S,
        range: Range,
    ) -> Self {
        let zero = valid_mask.splat(0.0);
        let mut lowest = Rgb::splat(zero.splat(MAX_HALF));
        let mut highest = -lowest;
        for number in 0..TEXELS {
            let [red_green, blue_alpha] = halves(number);
            let words = [red_green, red_green >> 16, blue_alpha];
            let bits = Rgb::from_fn(
                #[inline(always)]
                |channel| signed_bits(zero, words[channel], range),
            );
            lowest = bits.zip(lowest, L::min);
            highest = bits.zip(highest, L::max);
            store.store(number, bits.0);
        }

        let block_max = max_magnitude(lowest).max(max_magnitude(highest));
        let mut weights = Rgb::splat(zero);
        let mut sums = Rgb::splat(zero);
        for number in 0..TEXELS {
            let bits = ColorVec(store.load(number));
            let texel_max = max_magnitude(bits);
            let is_inside =
                low_half(zero, valid_mask.bits() >> number as usize & zero.splat_bits(1));
            let words = Rgb::from_fn(
                #[inline(always)]
                |channel| {
                    let log_weight = log_weight(abs(bits[channel]), texel_max, block_max);
                    let outside = zero.splat(OUTSIDE_LOG_WEIGHT as f32);
                    let log_weight = zero.if_less(is_inside, log_weight, outside);
                    // The top half of a float is its logarithm, in 128ths, to within 0.09.
                    let top =
                        log_weight.mul_add(zero.splat(128.0), zero.splat(ROUND + 127.0 * 128.0));
                    let value = value(bits[channel], range) - zero.splat(range.low);
                    L::with_bits(top.bits() << 16 | value.to_integer())
                },
            );
            store.store(number, words.0);
            let Sample { value, weight } = unpack(words.0, range);
            weights = weights + weight;
            sums = value.mul_add_each(weight, sums);
        }
        let total_weight = weights[0] + weights[1] + weights[2];
        let inverse_total = total_weight.inverse();
        Self {
            store,
            range,
            bounds: [bound(lowest, -MAX_OVERSHOOT, range), bound(highest, MAX_OVERSHOOT, range)],
            total_weight,
            mean: Rgb::from_fn(
                #[inline(always)]
                |channel| sums[channel] * weights[channel].inverse(),
            ),
            scale: Rgb::from_fn(
                #[inline(always)]
                |channel| (weights[channel] * inverse_total).sqrt(),
            ),
        }
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> Sample<L> {
        unpack(self.store.load(number), self.range)
    }

    #[inline(always)]
    pub fn zero(&self) -> L {
        self.total_weight.splat(0.0)
    }
}

#[inline(always)]
fn unpack<L: BitLanes>(words: [L; 3], range: Range) -> Sample<L> {
    let value = Rgb::from_fn(
        #[inline(always)]
        |channel| {
            biased_low_half(words[0], words[channel].bits()) - words[0].splat(ROUND - range.low)
        },
    );
    Sample { value, weight: ColorVec(words) }
}

/// Returns [`ROUND`] plus the low 16 bits of `word`.
#[inline(always)]
fn biased_low_half<L: BitLanes>(any: L, word: L::Bits) -> L {
    L::with_bits(word & any.splat_bits(0xffff) | any.splat(ROUND).bits())
}

#[inline(always)]
fn low_half<L: BitLanes>(any: L, word: L::Bits) -> L {
    biased_low_half(any, word) - any.splat(ROUND)
}

/// Returns the bits of the magnitude of the half float in the low half of `word`, as a number with
/// its sign.
#[inline(always)]
fn signed_bits<L: BitLanes>(zero: L, word: L::Bits, range: Range) -> L {
    let magnitude = low_half(zero, word & zero.splat_bits(0x7fff));
    let finite = magnitude.min(zero.splat(MAX_HALF));
    let magnitude = zero.splat(INFINITE_HALF).if_less(magnitude, zero, finite);
    let sign = word << 16 & zero.splat_bits(1 << 31);
    L::with_bits(magnitude.bits() | sign).max(zero.splat(range.low))
}

/// Returns the middle one of the values that decode to `bits`, except that zero stays zero.
#[inline(always)]
fn value<L: BitLanes>(bits: L, range: Range) -> L {
    let middle = bits + clamp(bits, bits.splat(-0.5), bits.splat(0.5));
    let value = middle.times((range.high + 1.0) * (1.0 / INFINITE_HALF));
    round(clamp(value, bits.splat(range.low), bits.splat(range.high)))
}

/// Returns the values of `bits` moved by `offset`.
#[inline(always)]
fn bound<L: BitLanes>(bits: Rgb<L>, offset: f32, range: Range) -> Rgb<L> {
    Rgb::from_fn(
        #[inline(always)]
        |channel| value(bits[channel] + bits[0].splat(offset), range),
    )
}

/// Returns the base-2 logarithm of a channel's weight. The arguments are the bits of half floats.
#[inline(always)]
fn log_weight<L: BitLanes>(channel: L, texel_max: L, block_max: L) -> L {
    let below_texel = (texel_max - channel).min(channel.splat(MAX_CHANNEL_STOPS * STOP));
    let in_octave = low_half(channel, channel.to_integer() & channel.splat_bits(STOP as u32 - 1));
    let loss = below_texel.times(CHANNEL_LOSS);
    let loss = (block_max - texel_max).mul_add(channel.splat(TEXEL_LOSS), loss);
    let loss = in_octave.mul_add(channel.splat(OCTAVE_LOSS), loss);
    loss.mul_add(channel.splat(-1.0 / STOP), channel.splat(MAX_LOG_WEIGHT as f32))
}

#[inline(always)]
fn max_magnitude<L: BitLanes>(color: Rgb<L>) -> L {
    abs(color[0]).max(abs(color[1])).max(abs(color[2]))
}
