//! The mean, covariance and principal axis of some of a block's texels.

use super::block::{Block, Memory};
use super::tables::Table;
use super::{color, unrolled};
use crate::compress::ColorVec;
use crate::compress::packed::BitLanes;

/// The sums over some texels that their covariance follows from. Colours are relative to the
/// block's first texel, which keeps the sums small.
#[derive(Clone, Copy)]
pub(super) struct Moments<L, const C: usize> {
    /// The sum of the colour weights. It weights `sums` and `products`.
    total: L,
    sums: ColorVec<L, C>,
    /// Only the lower triangle is used.
    products: [ColorVec<L, C>; C],
    /// The unweighted sums of 1, alpha and alpha².
    alpha: [L; 3],
}

/// The mean and covariance of some texels.
///
/// The covariance is that of a space in which all channels count alike: red, green and blue are
/// divided by `per_color_scale`.
#[derive(Clone, Copy)]
pub(super) struct Spread<L, const C: usize> {
    pub mean: ColorVec<L, C>,
    /// The total weight of each channel.
    pub totals: ColorVec<L, C>,
    /// The weighted sums of products of the deviations from the mean.
    rows: [ColorVec<L, C>; C],
    /// One over the root of the mean colour weight.
    pub per_color_scale: L,
}

impl<L: BitLanes, const C: usize> Moments<L, C> {
    /// Returns the moments of the texels that are in `self` but not in `part`.
    #[inline(always)]
    pub fn without(mut self, part: &Self) -> Self {
        self.total = self.total - part.total;
        self.sums = self.sums - part.sums;
        unrolled!(row in C => self.products[row] = self.products[row] - part.products[row]);
        unrolled!(power in 3 => self.alpha[power] = self.alpha[power] - part.alpha[power]);
        self
    }

    /// Returns the spread. `pivot` is the block's first texel.
    #[inline(always)]
    pub fn spread(&self, pivot: ColorVec<L, C>) -> Spread<L, C> {
        let total = self.total.at_least(1e-5);
        let mut mean = self.sums.scaled(total.reciprocal::<3>());
        let mut totals = ColorVec::splat(total);
        let mut rows = self.products;
        unrolled!(row in C => rows[row] = color!(column => {
            let (row, column) = (row.max(column), row.min(column));
            (-mean[row]).mul_add(self.sums[column], self.products[row][column])
        }));
        let mut per_color_scale = total.splat(1.0);
        if C == 4 {
            let [count, sum, squares] = self.alpha;
            let count = count.at_least(1e-5);
            let per_count = count.reciprocal::<3>();
            per_color_scale = (total * per_count).inverse_sqrt::<2>();
            unrolled!(channel in 3 => {
                let product = rows[C - 1][channel] * per_color_scale;
                [rows[C - 1].0[channel], rows[channel].0[C - 1]] = [product; 2];
            });
            mean.0[C - 1] = sum * per_count;
            totals.0[C - 1] = count;
            rows[C - 1].0[C - 1] = (-mean[C - 1]).mul_add(sum, squares);
        }
        Spread { mean: mean + pivot, totals, rows, per_color_scale }
    }
}

impl<L: BitLanes, const C: usize> Spread<L, C> {
    #[inline(always)]
    fn times(&self, vector: ColorVec<L, C>) -> ColorVec<L, C> {
        color!(row => self.rows[row].dot(vector))
    }

    /// Returns the total variance of the `channels` that are 1.
    #[inline(always)]
    pub fn variance(&self, channels: ColorVec<L, C>) -> L {
        channels.dot(color!(channel => self.rows[channel][channel]))
    }

    /// Returns the principal axis of the `channels` that are 1, and the variance along it.
    ///
    /// The axis is a unit vector whose red, green and blue do not add up to less than zero, because
    /// ASTC stores the darker endpoint first.
    #[inline(always)]
    pub fn principal_axis(&self, channels: ColorVec<L, C>) -> (ColorVec<L, C>, L) {
        let zero = channels[0].splat(0.0);
        let mut axis = channels;
        let mut max = zero.splat(1e-3);
        unrolled!(row in C => {
            let variance = self.rows[row][row] * channels[row];
            axis = self.rows[row].where_less(max, variance, axis);
            max = max.max(variance);
        });
        // Each power iteration keeps a part of the old axis, so that it cannot become zero.
        let scales = channels.scaled(max.reciprocal::<1>());
        axis = axis * scales;
        for _ in 0..3 {
            axis = self.times(axis).mul_add_each(scales, axis.scaled(zero.splat(0.01)));
            // A true covariance stays far below this limit. Rounding errors in that of an almost
            // empty partition could otherwise overflow, and back ends treat NaN differently.
            axis = color!(channel => axis[channel].max(zero.splat(-1e3)).min(zero.splat(1e3)));
        }
        let scale = axis.dot(axis).at_least(1e-20).inverse_sqrt::<3>();
        let brightening = axis[0] + axis[1] + axis[2];
        let axis = axis.scaled(brightening.if_less(zero, -scale, scale));
        (axis, self.times(axis).dot(axis).at_least(0.0))
    }

    /// Returns the spread that is left after removing the `variance` along a principal `axis`.
    #[inline(always)]
    pub fn across(mut self, axis: ColorVec<L, C>, variance: L) -> Self {
        unrolled!(row in C => self.rows[row] = axis.mul_add(-variance * axis[row], self.rows[row]));
        self
    }
}

impl<L: BitLanes, M: Memory<L>, T: Table, const C: usize> Block<'_, L, M, T, C> {
    /// Returns the moments of the texels whose state has the bit `flag`.
    #[inline(always)]
    pub(super) fn moments(&self, flag: u32) -> Moments<L, C> {
        let zero = self.zero;
        let zeros = ColorVec::splat(zero);
        let mut moments =
            Moments { total: zero, sums: zeros, products: [zeros; C], alpha: [zero; 3] };
        let pivot = self.color(0);
        for number in 0..self.texels() {
            let color = self.color(number);
            let member = self.flag(self.state(number), flag);
            let weight = if C == 4 { self.color_weight(color) * member } else { member };
            let offset = color - pivot;
            let weighted = offset.scaled(weight);
            moments.total = moments.total + weight;
            moments.sums = moments.sums + weighted;
            unrolled!(row in C => unrolled!(column in C => if column <= row {
                let product = &mut moments.products[row].0[column];
                *product = weighted[row].mul_add(offset[column], *product);
            }));
            if C == 4 {
                let [count, sum, squares] = moments.alpha;
                let alpha = offset[C - 1] * member;
                moments.alpha = [count + member, sum + alpha, alpha.mul_add(alpha, squares)];
            }
        }
        moments
    }
}

/// Multiplies red, green and blue by `factor`, if there is an alpha that they are weighed against.
#[inline(always)]
pub(super) fn scale_color<L: BitLanes, const C: usize>(
    vector: ColorVec<L, C>,
    factor: L,
) -> ColorVec<L, C> {
    let scales = color!(channel => if channel < 3 { factor } else { factor.splat(1.0) });
    if C == 4 { vector * scales } else { vector }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rounding can leave an almost empty partition with no variance but a large covariance.
    #[test]
    fn the_axis_of_an_invalid_covariance_is_a_unit_vector() {
        let ones = ColorVec([1.0_f32; 4]);
        let rows = [0, 1, 2, 3].map(|row| color!(column => if row == column { 0.0 } else { 1e6 }));
        let spread = Spread { mean: ones, totals: ones, rows, per_color_scale: 1.0 };
        let (axis, variance) = spread.principal_axis(ones);
        assert!((axis.dot(axis) - 1.0).abs() < 1e-5 && variance.is_finite(), "{:?}", axis.0);
    }
}
