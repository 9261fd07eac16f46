//! The mean, covariance and principal axis of a set of texels.

use super::ColorVec;
use crate::float::inverse_sqrt;
use crate::lanes::Lanes;

/// The sums of a set of texels and of the pairwise products of their channels.
///
/// For 8-bit values with weights of 0 or 1 these sums are exact in `f32`, and so is the scatter
/// matrix, because 16 × 16 × 255² is less than 2²⁴.
#[derive(Clone, Copy)]
pub struct Moments<L, const N: usize> {
    pub count: L,
    pub sums: ColorVec<L, N>,
    /// Symmetric, so only the diagonal and the lower triangle are computed.
    products: [[L; N]; N],
}

impl<L: Lanes, const N: usize> Moments<L, N> {
    #[inline(always)]
    pub fn empty(zero: L) -> Self {
        Self { count: zero, sums: ColorVec::splat(zero), products: [[zero; N]; N] }
    }

    /// Adds `texel` with a `weight` from 0 to 1.
    #[inline(always)]
    pub fn add(&mut self, texel: ColorVec<L, N>, weight: L) {
        let weighted = texel.scaled(weight);
        self.count = self.count + weight;
        self.sums = self.sums + weighted;
        for row in 0..N {
            for column in 0..row + 1 {
                let product = &mut self.products[row][column];
                *product = weighted[row].mul_add(texel[column], *product);
            }
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, part: &Self) {
        self.count = self.count - part.count;
        self.sums = self.sums - part.sums;
        for row in 0..N {
            self.products[row] = (ColorVec(self.products[row]) - ColorVec(part.products[row])).0;
        }
    }

    /// Adds a small variance to each channel, which outweighs the rounding errors of sums that are
    /// not exact. Those errors could otherwise make a variance negative.
    #[inline(always)]
    pub fn regularise(&mut self) {
        for channel in 0..N {
            self.products[channel][channel] = self.products[channel][channel].times(1.00001);
        }
    }

    /// Returns an entry of the scatter matrix: the covariance of two channels, times the count
    /// squared.
    #[inline(always)]
    pub fn scatter(&self, one: usize, other: usize) -> L {
        let product = self.products[one.max(other)][one.min(other)];
        product.mul_add(self.count, -(self.sums[one] * self.sums[other]))
    }

    /// Estimates the squared error of the best line fit, times the count. The estimate is all the
    /// variance off the line, plus the fraction `line_loss` of the variance along it.
    ///
    /// The variance along the line is the largest eigenvalue of the scatter matrix, approximated
    /// here by the matrix's Frobenius norm.
    #[inline(always)]
    pub fn residual(&self, line_loss: f32) -> L {
        let zero = self.count.splat(0.0);
        let mut trace = zero;
        let mut diagonal = zero;
        let mut off_diagonal = zero;
        for row in 0..N {
            let variance = self.scatter(row, row);
            trace = trace + variance;
            diagonal = variance.mul_add(variance, diagonal);
            for column in 0..row {
                let covariance = self.scatter(row, column);
                off_diagonal = covariance.mul_add(covariance, off_diagonal);
            }
        }
        (off_diagonal + off_diagonal + diagonal).sqrt().mul_add(zero.splat(line_loss - 1.0), trace)
    }

    /// Finds the principal axis by power iteration, over the channels where `used` is 1. Its length
    /// is 1, unless no channel is used.
    #[inline(always)]
    pub fn unit_axis(&self, used: ColorVec<L, N>) -> ColorVec<L, N> {
        let zero = self.count.splat(0.0);
        let mut rows = [used; N];
        let mut axis = ColorVec::splat(zero);
        let mut trace = zero.splat(1e-6);
        let mut max_variance = zero;
        for (number, row) in rows.iter_mut().enumerate() {
            *row = ColorVec::from_fn(
                #[inline(always)]
                |column| self.scatter(number, column),
            );
            // This bias gives an axis even to texels that are all identical.
            row.0[number] = row[number] + zero.splat(0.01);
            *row = (*row * used).scaled(used[number]);
            axis = row.where_less(max_variance, row[number], axis);
            trace = trace + row[number];
            max_variance = max_variance.max(row[number]);
        }
        let scale = trace.inverse();
        for _ in 0..2 {
            let scaled = axis.scaled(scale);
            axis = ColorVec::from_fn(
                #[inline(always)]
                |row| rows[row].dot(scaled),
            );
        }
        let axis = axis.scaled(scale);
        axis.scaled(axis.dot_add(axis, zero.splat(1e-12)).map(inverse_sqrt::<3>))
    }
}
