//! Fits the endpoints to given weights, and chooses their format.

use super::block::{Block, Memory, pending_words};
use super::endpoints::{ChannelModel, Encoded, FORMAT_BITS, PartitionModel, encode, format_count};
use super::fit::Shape;
use super::line::Subset;
use super::tables::{Grid, Table};
use super::{keyed, unrolled};
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, round};
use crate::float::reciprocal;

/// The weighted sums of 1, w and w² over some texels, where w is a texel's interpolation weight.
#[derive(Clone, Copy)]
struct WeightSums<L>([L; 3]);

impl<L: BitLanes> WeightSums<L> {
    /// Adds a texel, and returns its `importance` times its `weight`.
    #[inline(always)]
    fn add(&mut self, importance: L, weight: L) -> L {
        let [total, sum, squares] = self.0;
        let product = importance * weight;
        self.0 = [total + importance, sum + product, product.mul_add(weight, squares)];
        product
    }

    /// Returns the model of a channel c, given the weighted sums of c and of w·c, and the block's
    /// [decoding](Block::decoding).
    #[inline(always)]
    fn model(self, values: L, products: L, [scale, offset]: [f32; 2]) -> ChannelModel<L> {
        let [total, sum, squares] = self.0;
        let total = total.at_least(1e-6);
        let per_total = total.reciprocal::<3>();
        let per_scale = reciprocal::<3>(scale);
        let mean_weight = sum * per_total;
        // The extra variance draws the endpoints together when the weights hardly differ.
        let variance = (-mean_weight).mul_add(sum, squares).at_least(0.0) + total.times(0.02);
        let covariance = (-mean_weight).mul_add(values, products);
        let slope = (covariance * variance.reciprocal::<3>()).times(per_scale);
        let mean = (values * per_total - total.splat(offset)).times(per_scale);
        let start = (-slope).mul_add(mean_weight, mean);
        let position = mean_weight.times(1.0 / 64.0);
        let rest = total.splat(1.0) - position;
        let variance = variance.times(1.0 / 4096.0);
        ChannelModel {
            curvature: [
                (total * rest).mul_add(rest, variance),
                (total * position).mul_add(position, variance),
            ],
            coupling: (total * position).mul_add(rest, -variance),
            ideal: [start, slope.mul_add(total.splat(64.0), start)],
        }
    }
}

impl<L: BitLanes, M: Memory<L>, T: Table, const C: usize> Block<'_, L, M, T, C> {
    /// Stores the best endpoints for the current weights, and returns the number of their format.
    /// All partitions use the same format.
    #[inline(always)]
    pub(super) fn fit_endpoints(&mut self, shape: Shape, detail: L::Bits, ranges: L::Bits) -> L {
        let Shape { kind, grid } = shape;
        let zero = self.zero;
        let pending = self.weights() + kind.planes() * grid.weights();
        let mut best_key = zero.splat(f32::MAX);
        for partition in 0..kind.partitions() {
            let empty = ChannelModel { curvature: [zero; 2], coupling: zero, ideal: [zero; 2] };
            let mut model = PartitionModel { channels: [empty; C], alpha_bounds: [zero; 2] };
            for plane in 0..kind.planes() {
                self.regress(grid, plane, Subset::new(kind, detail, partition, plane), &mut model);
            }
            for format in 0..format_count(C) {
                let Encoded { words, mut error } = encode(self.table, &model, format, ranges);
                let slot = pending + 5 * format;
                if partition > 0 {
                    error = error + self.memory.load(slot + (partition - 1) * pending_words(C) + 4);
                }
                if partition + 1 < kind.partitions() {
                    let slot = slot + partition * pending_words(C);
                    unrolled!(word in 4 => self.memory.store(slot + word as u32, words[word]));
                    self.memory.store(slot + 4, error);
                    continue;
                }
                let key = keyed(error, zero.splat_bits(format), FORMAT_BITS);
                for other in 0..kind.partitions() {
                    unrolled!(word in 4 => {
                        let index = self.tail() + 4 * other + word as u32;
                        let mut new = words[word];
                        if other < partition {
                            new = self.memory.load(slot + other * pending_words(C) + word as u32);
                        }
                        if format > 0 {
                            new = key.if_less(best_key, new, self.memory.load(index));
                        }
                        self.memory.store(index, new);
                    });
                }
                best_key = best_key.min(key);
            }
        }
        L::from_byte(best_key.bits() & zero.splat_bits((1 << FORMAT_BITS) - 1), 0)
    }

    /// Sets the subset's channels of `model`, by a regression of their values on the weights.
    #[inline(always)]
    fn regress(
        &self,
        grid: Grid,
        plane: u32,
        subset: Subset<L, C>,
        model: &mut PartitionModel<L, C>,
    ) {
        let zero = self.zero;
        let mut color_sums = WeightSums([zero; 3]);
        let mut alpha_sums = color_sums;
        let mut sums = ColorVec::<L, C>::splat(zero);
        let mut products = sums;
        let mut alpha_range = [zero.splat(255.0), zero];
        for number in 0..self.texels() {
            let color = self.color(number);
            let member = self.flag(self.state(number), subset.flag);
            let importance = if C == 4 { self.color_weight(color) * member } else { member };
            let weight = rounded_weight(self.infill(grid, plane, number));
            let product = color_sums.add(importance, weight);
            let mut factors = [ColorVec::splat(importance), ColorVec::splat(product)];
            if C == 4 {
                factors[0].0[C - 1] = member;
                factors[1].0[C - 1] = alpha_sums.add(member, weight);
                let [min, max] = alpha_range;
                let alpha = color[C - 1];
                alpha_range = [zero.if_less(member, min.min(alpha), min), max.max(alpha * member)];
            }
            sums = color.mul_add_each(factors[0], sums);
            products = color.mul_add_each(factors[1], products);
        }
        let decoding = self.decoding();
        unrolled!(channel in C => {
            let weights = if channel == 3 { alpha_sums } else { color_sums };
            let new = weights.model(sums[channel], products[channel], decoding);
            let old = model.channels[channel];
            model.channels[channel] = new.if_positive(subset.channels[channel], old);
        });
        if C == 4 {
            model.alpha_bounds = self.settings.metric.visibility.endpoint_bounds(alpha_range);
        }
    }
}

/// Rounds the result of [`Block::infill`] to a weight from 0 to 64, as a decoder does.
#[inline(always)]
pub(super) fn rounded_weight<L: BitLanes>(sum: L) -> L {
    round(sum.mul_add(sum.splat(1.0 / 16.0), sum.splat(1.0 / 64.0)))
}
