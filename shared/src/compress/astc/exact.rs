//! Measures a fit by decoding it exactly, and improves its weights by that measure.
//!
//! The quadratic error that the other steps minimise leaves out the decoder's rounding, the bounds
//! on alpha, and the z of a normal.

use super::block::{Block, INSIDE, Memory, unpack};
use super::fit::Shape;
use super::line::Subset;
use super::regression::rounded_weight;
use super::tables::{
    Grid, NEIGHBOUR_STRIDE, RANGE_LEVELS, REPAIRABLE_RANGE, Table, Tap, WEIGHT_LEVELS,
    WEIGHT_NEIGHBOURS,
};
use super::{Content, DivisionKind, color, unrolled};
use crate::compress::ColorVec;
use crate::compress::packed::BitLanes;
use crate::compress::visibility::Importance;

/// The maximum number of sweeps that bring alpha back inside its bounds.
const REPAIR_SWEEPS: u32 = RANGE_LEVELS[REPAIRABLE_RANGE as usize] - 1;

/// One texel, with its line.
struct Texel<L, const C: usize> {
    color: ColorVec<L, C>,
    start: ColorVec<L, C>,
    /// The change in each channel for one unit of weight.
    slope: ColorVec<L, C>,
    inside: L,
    color_weight: L,
    importance: Importance<L>,
    /// The z of the normal, if the texel is one.
    z: L,
}

impl<L: BitLanes, M: Memory<L>, T: Table, const C: usize> Block<'_, L, M, T, C> {
    /// Improves the weights with some exact `sweeps`, and returns the block's error. A block whose
    /// alpha crosses a bound gets more sweeps.
    #[inline(always)]
    pub(super) fn finish(&mut self, shape: Shape, detail: L::Bits, range: L, sweeps: u32) -> L {
        let zero = self.zero;
        let one = zero.splat(1.0);
        let penalty = self.settings.metric.crossing_penalty;
        let repairs = if C == 4 && penalty > 0.0 { REPAIR_SWEEPS } else { 0 };
        let second_plane = Subset::<L, C>::new(shape.kind, detail, 0, 1).channels;
        let mut sweep = 0;
        loop {
            let mut is_active = one;
            if sweep >= sweeps {
                let error = self.error(shape, second_plane);
                is_active = error.if_less(zero.splat(penalty), zero, one);
                if sweep >= sweeps + repairs || !is_active.any_positive() {
                    return error;
                }
            }
            for plane in 0..shape.kind.planes() {
                self.exact_sweep(shape, plane, second_plane, range, is_active);
            }
            sweep += 1;
        }
    }

    #[inline(always)]
    fn error(&self, Shape { kind, grid }: Shape, second_plane: ColorVec<L, C>) -> L {
        let mut error = self.zero;
        for number in 0..self.texels() {
            let sums = self.infills(kind, grid, number);
            error = error + self.texel_error(&self.texel(kind, number), sums, second_plane);
        }
        error
    }

    /// Moves each weight of a plane to the level above or below, if that lowers the error.
    #[inline(always)]
    fn exact_sweep(
        &mut self,
        Shape { kind, grid }: Shape,
        plane: u32,
        second_plane: ColorVec<L, C>,
        range: L,
        is_active: L,
    ) {
        let zero = self.zero;
        let neighbours = range
            .mul_add(zero.splat(NEIGHBOUR_STRIDE as f32), zero.splat(WEIGHT_NEIGHBOURS as f32));
        let mut offset = grid.taps;
        for number in 0..grid.weights() {
            let index = self.weights() + plane * grid.weights() + number;
            let old = self.memory.load(index);
            let above = neighbours + zero.splat(WEIGHT_LEVELS.values as f32);
            let levels = [old, self.table.bytes(neighbours + old), self.table.bytes(above + old)];
            let mut errors = [zero; 3];
            loop {
                let tap = Tap(self.table.read(offset));
                offset += 4;
                if tap.0 > 0.5 {
                    let texel = self.texel(kind, tap.number());
                    let [first, second] = self.infills(kind, grid, tap.number());
                    let factors = if plane == 0 { [tap.0, 0.0] } else { [0.0, tap.0] };
                    unrolled!(option in 3 => {
                        let change = levels[option] - old;
                        let first = change.mul_add(zero.splat(factors[0]), first);
                        let sums = [first, change.mul_add(zero.splat(factors[1]), second)];
                        let error = self.texel_error(&texel, sums, second_plane);
                        errors[option] = errors[option] + error;
                    });
                }
                if tap.is_last() && offset.is_multiple_of(16) {
                    break;
                }
            }
            let neighbour = errors[1].if_less(errors[2], levels[1], levels[2]);
            let new = errors[1].min(errors[2]).if_less(errors[0], neighbour, old);
            self.memory.store(index, zero.if_less(is_active, new, old));
        }
    }

    /// Returns the [infill](Self::infill) of the first plane and of the last.
    #[inline(always)]
    fn infills(&self, kind: DivisionKind, grid: Grid, number: u32) -> [L; 2] {
        let mut sums = [self.zero; 2];
        for plane in 0..kind.planes() {
            let sum = self.infill(grid, plane, number);
            sums = [if plane == 0 { sum } else { sums[0] }, sum];
        }
        sums
    }

    #[inline(always)]
    fn texel(&self, kind: DivisionKind, number: u32) -> Texel<L, C> {
        let state = self.state(number);
        let mut words = self.endpoint_words(0);
        for partition in 1..kind.partitions() {
            let member = self.flag(state, partition);
            let others = self.endpoint_words(partition);
            unrolled!(end in 2 => {
                words[end] = self.zero.bits_if_less(member, others[end], words[end]);
            });
        }
        let start = unpack(words[0]);
        let slope = (unpack(words[1]) - start).scaled(self.zero.splat(1.0 / 64.0));
        let color = self.color(number);
        Texel {
            color,
            start,
            slope,
            inside: self.flag(state, INSIDE),
            color_weight: self.color_weight(color),
            importance: self.settings.metric.visibility.importance(color[C - 1]),
            z: normal_z(color),
        }
    }

    /// Returns a texel's error, given the [infill](Self::infill) of each plane.
    #[inline(always)]
    fn texel_error(&self, texel: &Texel<L, C>, sums: [L; 2], second_plane: ColorVec<L, C>) -> L {
        let weights = [rounded_weight(sums[0]), rounded_weight(sums[1])];
        let values: ColorVec<L, C> = color!(channel => {
            let weight = second_plane[channel].mul_add(weights[1] - weights[0], weights[0]);
            texel.slope[channel].mul_add(weight, texel.start[channel])
        });
        let decoded: ColorVec<L, C> = color!(channel => self.decode(values[channel]));
        let difference = decoded - texel.color;
        let mut error = difference.dot_rgb(difference);
        if C == 4 {
            let metric = &self.settings.metric;
            let alpha = difference[C - 1];
            error = error.mul_add(texel.color_weight, alpha * alpha);
            if metric.content == Content::Normal {
                let z = normal_z(decoded) - texel.z;
                error = z.mul_add(z, error);
            } else {
                // The penalty grows with the distance, so that each step toward the bound counts.
                let excess = texel.importance.excess(values[C - 1]);
                let penalty = excess.mul_add(self.zero.splat(1.0 / 256.0), self.zero.splat(1.0));
                error = error
                    + self.zero.if_less(excess, penalty.times(metric.crossing_penalty), self.zero);
            }
        }
        error * texel.inside
    }
}

/// Returns the z that a shader computes from luminance and alpha, on the scale of 8-bit values.
#[inline(always)]
fn normal_z<L: BitLanes, const C: usize>(color: ColorVec<L, C>) -> L {
    let radius = color[0].splat(127.5);
    let [x, y] = [color[0] - radius, color[C - 1] - radius];
    let square = (-x).mul_add(x, (-y).mul_add(y, radius * radius)).at_least(1e-3);
    square * square.inverse_sqrt::<2>()
}
