//! Fits a grid's weights to given lines.
//!
//! With the lines fixed, a block's error is a constant plus the sum over its texels of sensitivity
//! times residual². A *sweep* minimises that for one weight after another, and updates the
//! residuals as it goes. So each weight makes up for the rounding of those before it.

use super::block::{Block, Memory};
use super::line::{Line, Projection, Projector};
use super::tables::{Grid, STEPS, Table, Tap, WEIGHT_LEVELS};
use super::unrolled;
use crate::compress::packed::BitLanes;
use crate::compress::round;

/// Maps part of a line to a range of weights.
#[derive(Clone, Copy)]
pub(super) struct WeightQuantizer<L> {
    range: L,
    /// The start of the part, as a weight on the whole line.
    start: L,
    /// The length of the part, as a fraction of the whole line.
    length: L,
}

impl<L: BitLanes> WeightQuantizer<L> {
    /// Returns the quantiser that keeps the line as it is.
    #[inline(always)]
    pub fn whole(range: L) -> Self {
        Self { range, start: range.splat(0.0), length: range.splat(1.0) }
    }
}

/// How a sweep moves a weight.
#[derive(Clone, Copy)]
pub(super) enum Update<L> {
    /// By the mean residual of its texels. Unlike the optimal step, this does not overshoot while
    /// the neighbours are still far from their place.
    Average,
    /// To its optimum.
    Optimal,
    /// To the level nearest to its optimum.
    Quantized(WeightQuantizer<L>),
}

impl<L: BitLanes, M: Memory<L>, T: Table, const C: usize> Block<'_, L, M, T, C> {
    /// Returns 16 times the weight of a texel, before the decoder rounds it.
    #[inline(always)]
    pub(super) fn infill(&self, grid: Grid, plane: u32, number: u32) -> L {
        let weights = self.weights() + plane * grid.weights();
        if grid.weights() == self.texels() {
            return self.memory.load(weights + number).times(16.0);
        }
        let taps = Tap::read_four(self.table, grid.infill + 16 * number);
        let mut sum = self.zero;
        unrolled!(tap in 4 => {
            let weight = self.memory.load(weights + taps[tap].number());
            sum = weight.mul_add(sum.splat(taps[tap].0), sum);
        });
        sum
    }

    /// Stores the residual and sensitivity of the texels whose state has the bit `flag`. If
    /// `is_first`, the other texels get a sensitivity of zero.
    ///
    /// `current` is the grid and plane of the texels' weights. Without it they are all 32.
    #[inline(always)]
    pub(super) fn store_residuals(
        &mut self,
        line: Line<L, C>,
        flag: u32,
        is_first: bool,
        current: Option<(Grid, u32)>,
    ) {
        let zero = self.zero;
        let projector = Projector::new(line, 1e-6);
        for number in 0..self.texels() {
            let color = self.color(number);
            let state = self.state(number);
            let member = self.flag(state, flag);
            let Projection { position, sensitivity } =
                projector.project(color, self.color_weight(color));
            let weight = match current {
                Some((grid, plane)) => self.infill(grid, plane, number),
                None => zero.splat(512.0),
            };
            let position = position.max(zero.splat(-1.0)).min(zero.splat(2.0));
            let residual = position.mul_add(zero.splat(1024.0), -weight);
            let updated = self.with_residual(state, residual, sensitivity * member);
            let other = if is_first { updated } else { state };
            self.set_state(number, zero.bits_if_less(member, updated, other));
        }
    }

    /// Moves each weight of a plane once, keeping it between `min` and `max`.
    #[inline(always)]
    pub(super) fn sweep(&mut self, grid: Grid, plane: u32, update: Update<L>, [min, max]: [L; 2]) {
        let zero = self.zero;
        let weights = self.weights() + plane * grid.weights();
        let per_length = match update {
            Update::Quantized(quantizer) => quantizer.length.reciprocal::<3>(),
            Update::Average | Update::Optimal => zero,
        };
        let averages = matches!(update, Update::Average);
        let is_decimated = grid.weights() < self.texels();
        // One pass over a weight's taps finds its optimum, and a second updates their residuals.
        let mut offset = grid.taps;
        for number in 0..grid.weights() {
            let mut cursor = offset;
            let optimal_change = if is_decimated {
                let mut slope = zero;
                let mut curvature = zero.splat(1e-9);
                loop {
                    let taps = Tap::read_four(self.table, offset);
                    unrolled!(tap in 4 => {
                        let state = self.state(taps[tap].number());
                        let influence = self.sensitivity(state).times(taps[tap].0);
                        let factor = if averages { 16.0 } else { taps[tap].0 };
                        slope = influence.mul_add(self.residual(state), slope);
                        curvature = influence.mul_add(zero.splat(factor), curvature);
                    });
                    offset += 16;
                    if taps[0].is_last() {
                        break;
                    }
                }
                slope * curvature.reciprocal::<1>()
            } else {
                let state = self.state(number);
                zero.if_less(self.sensitivity(state), self.residual(state).times(1.0 / 16.0), zero)
            };
            let old = self.memory.load(weights + number);
            let optimum = (old + optimal_change).max(min).min(max);
            let [stored, new] = match update {
                Update::Quantized(WeightQuantizer { range, start, length }) => {
                    let weight = ((optimum - start) * per_length).max(zero).min(zero.splat(64.0));
                    let level = WEIGHT_LEVELS.quantize(self.table, range, weight);
                    [level, level.mul_add(length, start)]
                }
                Update::Average | Update::Optimal => [optimum; 2],
            };
            self.memory.store(weights + number, stored);
            if !is_decimated {
                self.set_state(number, self.add_to_residual(self.state(number), 16.0, old - new));
            }
            while cursor < offset {
                let taps = Tap::read_four(self.table, cursor);
                let mut states = [zero.bits(); 4];
                unrolled!(tap in 4 => states[tap] = self.state(taps[tap].number()));
                unrolled!(tap in 4 => {
                    let state = self.add_to_residual(states[tap], taps[tap].0, old - new);
                    self.set_state(taps[tap].number(), state);
                });
                cursor += 16;
            }
        }
    }

    /// Finds the part of the line whose levels lie nearest to a plane's unquantised weights.
    #[inline(always)]
    pub(super) fn search_range(
        &self,
        grid: Grid,
        plane: u32,
        range: L,
        trials: u32,
    ) -> WeightQuantizer<L> {
        let zero = self.zero;
        let first = self.weights() + plane * grid.weights();
        let weights = first..first + grid.weights();
        let mut low = zero.splat(96.0);
        let mut high = zero.splat(-32.0);
        let mut sum = zero;
        for index in weights.clone() {
            let weight = self.memory.load(index);
            low = low.min(weight);
            high = high.max(weight);
            sum = sum + weight;
        }
        let per_weight = crate::float::reciprocal::<3>(grid.weights() as f32);
        let mean = sum.times(per_weight);
        let steps = self.table.bytes(range + zero.splat(STEPS as f32));
        let extent = (high - low).at_least(1.0);
        let mut best_gain = zero;
        let mut best = [low, extent * steps.reciprocal::<2>()];
        // The trials move each end by part of a step, following a low-discrepancy sequence.
        let mut shifts = [0.5_f32; 2];
        for _ in 0..trials {
            let [inset_low, inset_high] = [shifts[0] - 0.17, shifts[1] - 0.17];
            let scale = (steps + zero.splat(inset_low + inset_high)) * extent.reciprocal::<2>();
            let offset = (-low).mul_add(scale, zero.splat(-inset_low));
            let [mut levels, mut squares, mut products] = [zero; 3];
            for index in weights.clone() {
                let weight = self.memory.load(index);
                let level = round(weight.mul_add(scale, offset).max(zero).min(steps));
                levels = levels + level;
                squares = level.mul_add(level, squares);
                products = level.mul_add(weight, products);
            }
            // A regression of the weights on their levels gives the best start and step.
            let mean_level = levels.times(per_weight);
            let variance = (-mean_level).mul_add(levels, squares).at_least(0.25);
            let covariance = (-mean).mul_add(levels, products);
            let step = (covariance * variance.reciprocal::<3>()).at_least(0.01);
            let gain = step * covariance;
            best[0] = best_gain.if_less(gain, (-step).mul_add(mean_level, mean), best[0]);
            best[1] = best_gain.if_less(gain, step, best[1]);
            best_gain = best_gain.max(gain);
            shifts = [shifts[0] + 0.754_877_7, shifts[1] + 0.569_840_3];
            shifts = [fraction(shifts[0]), fraction(shifts[1])];
        }
        WeightQuantizer { range, start: best[0], length: (best[1] * steps).times(1.0 / 64.0) }
    }
}

/// Returns the fractional part of a number from 0 to 2.
#[inline(always)]
fn fraction(value: f32) -> f32 {
    if value < 1.0 { value } else { value - 1.0 }
}
