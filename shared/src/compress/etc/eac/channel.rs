//! One channel of a block's texels, and the error of encoding it in a given way.

use super::tables::{self, Table};
use super::{Candidate, FINE};
use crate::compress::etc::texels::index_place;
use crate::compress::packed::{BitLanes, PackedBlock, PerTexel, for_all_texels};
use crate::compress::visibility::Visibility;
use crate::compress::{abs, round};
use crate::float::ROUND;

/// More than twice the error of any block that keeps alpha within its bounds.
const FORBIDDEN: f32 = 1e8;
/// A texel is next to a limit if it is within this fraction of the texels' range from it.
const END_MARGIN: f32 = 0.03;

/// Where the channel is in a texel's word.
#[derive(Clone, Copy)]
pub enum Source {
    /// The top byte, for an 8-bit block.
    Alpha(Visibility),
    /// Channel 0 or 1, of 8 or 16 bits, for an 11-bit block.
    Data { channel: u32, bits: u32 },
}

/// The texels that are next to one limit of the range.
#[derive(Clone, Copy)]
struct End<L> {
    weight: L,
    /// Until [`Self::divide`], this is the weighted sum.
    mean: L,
}

impl<L: BitLanes> End<L> {
    #[inline(always)]
    fn add(&mut self, texel: L, weight: L) {
        *self = Self { weight: self.weight + weight, mean: texel.mul_add(weight, self.mean) };
    }

    #[inline(always)]
    fn divide(&mut self) {
        self.mean = self.mean * self.weight.at_least(1.0).inverse();
    }
}

/// One channel of a block's texels.
pub struct Channel<L> {
    texels: PerTexel<L>,
    weights: PerTexel<L>,
    pub min: L,
    pub max: L,
    /// The texels next to each limit, which a clamped value can serve.
    ends: [End<L>; 2],
    /// The weights with those texels left out, and their sum.
    inner_weights: PerTexel<L>,
    inner_total: L,
    /// The lowest and the highest value that a decoder produces.
    limits: [f32; 2],
    pub min_multiplier: f32,
    /// The most that a block's lowest value may be, and the least that its highest may be.
    bounds: [L; 2],
    alpha_test: Option<f32>,
}

impl<L: BitLanes> Channel<L> {
    #[inline(always)]
    pub fn new(block: impl PackedBlock<L>, source: Source) -> Self {
        let zero = block.valid_mask().splat(0.0);
        let (shift, mask, scale, limits, min_multiplier) = match source {
            Source::Alpha(_) => (24, 0xff, 1.0, [0.0, 255.0], 1.0),
            Source::Data { channel, bits } => {
                (bits * channel, (1 << bits) - 1, FINE * 2047.0 / 65535.0, [-0.5, 255.375], FINE)
            }
        };
        // Bytes are widened exactly, so that they give the same block as their 16-bit form.
        let widening = if matches!(source, Source::Data { bits: 8, .. }) { 257.0 } else { 1.0 };
        let mut channel = Self {
            texels: [zero; _],
            weights: [zero; _],
            min: zero.splat(limits[1]),
            max: zero.splat(limits[0]),
            ends: [End { weight: zero, mean: zero }; 2],
            inner_weights: [zero; _],
            inner_total: zero,
            limits,
            min_multiplier,
            bounds: [zero.splat(limits[1]), zero.splat(limits[0])],
            alpha_test: None,
        };
        block.reset_weights(&mut channel.weights);
        for_all_texels(
            #[inline(always)]
            |number| {
                let stored = block.word(number) >> shift as usize & zero.splat_bits(mask);
                let stored = L::with_bits(stored | zero.splat(ROUND).bits())
                    .mul_add(zero.splat(widening), zero.splat(-ROUND * widening));
                let texel = stored.mul_add(zero.splat(scale), zero.splat(limits[0]));
                channel.texels[number] = texel;
                channel.min = channel.min.min(texel);
                channel.max = channel.max.max(texel);
            },
        );
        if let Source::Alpha(visibility) = source {
            channel.bounds = visibility.endpoint_bounds([channel.min, channel.max]);
            channel.alpha_test = visibility.alpha_test();
        }
        channel
    }

    /// Returns 1 if any texel is next to a limit, and otherwise 0.
    #[inline(always)]
    pub fn touches_limit(&self) -> L {
        (self.ends[0].weight + self.ends[1].weight).min(self.min.splat(1.0))
    }

    /// Sets the texels next to each limit apart. [`Self::choose_table`] needs that.
    #[inline(always)]
    pub fn find_ends(&mut self) {
        let zero = self.min.splat(0.0);
        let margin = (self.max - self.min).mul_add(zero.splat(END_MARGIN), zero.splat(0.01));
        let low = zero.splat(self.limits[0]) + margin;
        let high = zero.splat(self.limits[1]) - margin;
        for_all_texels(
            #[inline(always)]
            |number| {
                let (texel, weight) = (self.texels[number], self.weights[number]);
                let shares = [texel.if_less(low, weight, zero), high.if_less(texel, weight, zero)];
                self.ends[0].add(texel, shares[0]);
                self.ends[1].add(texel, shares[1]);
                self.inner_weights[number] = weight - shares[0] - shares[1];
                self.inner_total = self.inner_total + self.inner_weights[number];
            },
        );
        self.ends[0].divide();
        self.ends[1].divide();
    }

    /// Returns a block whose values reach past every texel on both sides, so it crosses no bound.
    #[inline(always)]
    pub fn covering(&self) -> Candidate<L> {
        let any = self.min;
        let spans = (self.max - self.min + any.splat(1.0)).times(1.0 / Table::<L>::MAX_SPAN);
        let multiplier = round(spans + any.splat(0.5)).at_least(1.0);
        let base = round((self.max + self.min + multiplier).times(0.5)).min(any.splat(255.0));
        Candidate { error: any.splat(0.5 * FORBIDDEN), base, multiplier, table: Table::widest(any) }
    }

    /// Returns the table that seems best. It assumes that the texels next to a limit take the last
    /// value on their side, and that no other texel takes a clamped value.
    #[inline(always)]
    pub fn choose_table(&self, base: L, multiplier: L) -> Table<L> {
        let zero = base.splat(0.0);
        let scale = multiplier.inverse();
        let start = (-base).mul_add(scale, zero.splat(0.5));
        let mut distances = [zero; _];
        for_all_texels(
            #[inline(always)]
            |number| distances[number] = abs(self.texels[number].mul_add(scale, start)),
        );
        let [low, high] = self.ends;
        let means = [-low.mean.mul_add(scale, start), high.mean.mul_add(scale, start)];
        let limits = [
            -zero.splat(self.limits[0]).mul_add(scale, start),
            zero.splat(self.limits[1]).mul_add(scale, start),
        ];
        let needed =
            (-self.bounds[0].mul_add(scale, start)).max(self.bounds[1].mul_add(scale, start));
        tables::choose(
            &distances,
            &self.inner_weights,
            self.inner_total,
            #[inline(always)]
            |reach| {
                let below = means[0] - reach.min(limits[0]);
                let above = means[1] - reach.min(limits[1]);
                let error = (below * below).mul_add(low.weight, above * above * high.weight);
                (reach + zero.splat(0.01)).if_less(needed, zero.splat(FORBIDDEN), error)
            },
        )
    }

    /// Returns the decoded value of each index.
    #[inline(always)]
    fn values(&self, candidate: &Candidate<L>) -> [L; 8] {
        let Candidate { base, multiplier, table, .. } = *candidate;
        let mut values = [base; _];
        for index in 0..4 {
            let offset = table.offset(index) * multiplier;
            values[index] = (base - multiplier - offset).max(base.splat(self.limits[0]));
            values[index + 4] = (base + offset).min(base.splat(self.limits[1]));
        }
        values
    }

    /// Returns the squared error, with each texel on its own side of any alpha test.
    #[inline(always)]
    pub fn error(&self, candidate: &Candidate<L>) -> L {
        let zero = self.min.splat(0.0);
        let values = &self.values(candidate);
        let beyond = (values[3] - self.bounds[0]).max(self.bounds[1] - values[7]);
        let mut error = zero.if_less(beyond, zero.splat(FORBIDDEN), zero);
        for_all_texels(
            #[inline(always)]
            |number| {
                let distance = nearest(
                    #[inline(always)]
                    |index| abs(self.texels[number] - values[index]),
                );
                error = (distance * distance).mul_add(self.weights[number], error);
            },
        );
        if let Some(threshold) = self.alpha_test {
            // A texel x between `below` and `above` must take the one on its own side. If that is
            // the farther, it costs |(x − below)² − (x − above)²| more.
            let [below, above] = around(values, threshold);
            let middle = (below + above).times(0.5);
            let mut sum = zero;
            for_all_texels(
                #[inline(always)]
                |number| {
                    let texel = self.texels[number];
                    let past = texel.if_less(zero.splat(threshold), texel - middle, middle - texel);
                    sum = past.max(zero).mul_add(self.weights[number], sum);
                },
            );
            error = (sum + sum).mul_add(above - below, error);
        }
        error
    }

    /// Assigns the indices, and returns the block's bits 63 to 32 and 31 to 0.
    #[inline(always)]
    pub fn pack(&self, candidate: &Candidate<L>) -> [L::Bits; 2] {
        let zero = self.min.splat(0.0);
        let values = self.values(candidate);
        let threshold = self.alpha_test.unwrap_or(-1.0);
        let [below, above] = around(&values, threshold);
        let mut halves = [zero.bits(); 2];
        for_all_texels(
            #[inline(always)]
            |number| {
                let texel = self.texels[number];
                let texel =
                    texel.if_less(zero.splat(threshold), texel.min(below), texel.max(above));
                // The lowest three bits of each distance are replaced with its index. Adding 1
                // keeps it from being subnormal.
                let tagged = nearest(
                    #[inline(always)]
                    |index| {
                        let distance = abs(texel - values[index]) + zero.splat(1.0);
                        L::with_bits(
                            distance.bits() & zero.splat_bits(!7) | zero.splat_bits(index as u32),
                        )
                    },
                );
                let place = index_place(number);
                let index = (tagged.bits() & zero.splat_bits(7)) << (21 - 3 * (place % 8));
                halves[place / 8] = halves[place / 8] | index;
            },
        );
        let Candidate { base, multiplier, table, .. } = *candidate;
        let header = base.to_integer() << 8 | round(multiplier).to_integer() << 4 | table.number();
        [header << 16 | halves[0] >> 8, halves[0] << 24 | halves[1]]
    }
}

/// Returns the least `distance` of the eight indices.
#[inline(always)]
fn nearest<L: BitLanes>(distance: impl Fn(usize) -> L) -> L {
    let low = distance(0).min(distance(1)).min(distance(2).min(distance(3)));
    low.min(distance(4).min(distance(5)).min(distance(6).min(distance(7))))
}

/// Returns the highest of `values` below `threshold`, and the lowest above it. One that is missing
/// is far out of range.
#[inline(always)]
fn around<L: BitLanes>(values: &[L; 8], threshold: f32) -> [L; 2] {
    let threshold = values[0].splat(threshold);
    let [mut below, mut above] = [threshold.splat(-1e3), threshold.splat(1e3)];
    for &value in values {
        below = value.if_less(threshold, below.max(value), below);
        above = value.if_less(threshold, above, above.min(value));
    }
    [below, above]
}
