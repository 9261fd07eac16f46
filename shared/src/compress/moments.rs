//! How some texels are spread about their mean.

use super::Color;
use crate::lanes::Lanes;

/// The sums of texels, and of their channels' products. For a block's codes they are exact, and so
/// is the scatter: 16 × 16 × 255² is under 2²⁴.
#[derive(Clone, Copy)]
pub struct Moments<L, const N: usize> {
    pub count: L,
    pub sums: Color<L, N>,
    /// Only those on the diagonal and below it are kept.
    products: [[L; N]; N],
}

impl<L: Lanes, const N: usize> Moments<L, N> {
    #[inline(always)]
    pub fn none(zero: L) -> Self {
        Self { count: zero, sums: Color::all(zero), products: [[zero; N]; N] }
    }

    /// Counts `texel` where `share` is 1, and not where it is 0.
    #[inline(always)]
    pub fn add(&mut self, texel: Color<L, N>, share: L) {
        let shared = texel.scaled(share);
        (self.count, self.sums) = (self.count + share, self.sums + shared);
        for row in 0..N {
            for column in 0..row + 1 {
                let product = &mut self.products[row][column];
                *product = shared[row].mul_add(texel[column], *product);
            }
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, part: &Self) {
        (self.count, self.sums) = (self.count - part.count, self.sums - part.sums);
        for row in 0..N {
            self.products[row] = (Color(self.products[row]) - Color(part.products[row])).0;
        }
    }

    /// The covariance of two channels, times the square of the count.
    #[inline(always)]
    fn scatter(&self, one: usize, other: usize) -> L {
        let product = self.products[one.max(other)][one.min(other)];
        product.mul_add(self.count, -(self.sums[one] * self.sums[other]))
    }

    /// About the squared error that steps along the best line leave, times the count, if they leave
    /// the share `along` of the spread in its direction.
    ///
    /// That spread is the scatter's greatest eigenvalue, which its Frobenius norm is close to.
    #[inline(always)]
    pub fn residue(&self, along: f32) -> L {
        let zero = self.count.splat(0.0);
        let (mut trace, mut diagonal, mut beside) = (zero, zero, zero);
        for row in 0..N {
            let own = self.scatter(row, row);
            (trace, diagonal) = (trace + own, own.mul_add(own, diagonal));
            for column in 0..row {
                let shared = self.scatter(row, column);
                beside = shared.mul_add(shared, beside);
            }
        }
        (beside + beside + diagonal).sqrt().mul_add(zero.splat(along - 1.0), trace)
    }

    /// The direction of the greatest spread, in the channels where `used` is 1, by power iteration.
    /// Its length is from 1/64 to 1, unless no channel is used.
    #[inline(always)]
    pub fn axis(&self, used: Color<L, N>) -> Color<L, N> {
        let zero = self.count.splat(0.0);
        let (mut rows, mut axis) = ([used; N], Color::all(zero));
        let (mut trace, mut widest) = (zero.splat(1e-6), zero);
        for (number, row) in rows.iter_mut().enumerate() {
            *row = Color::of(
                #[inline(always)]
                |column| self.scatter(number, column),
            );
            // Texels that are all alike get a direction too.
            row.0[number] = row[number] + zero.splat(0.01);
            *row = (*row * used).scaled(used[number]);
            axis = row.where_less(widest, row[number], axis);
            (trace, widest) = (trace + row[number], widest.greater(row[number]));
        }
        let scale = trace.inverse();
        for _ in 0..2 {
            let scaled = axis.scaled(scale);
            axis = Color::of(
                #[inline(always)]
                |row| rows[row].dot(scaled),
            );
        }
        axis.scaled(scale)
    }
}
