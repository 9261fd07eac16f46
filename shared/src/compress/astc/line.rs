//! Lines through colour space: finding the one that fits some texels, and projecting onto one.

use super::block::{Block, INSIDE, Memory};
use super::tables::Table;
use super::{Kind, color, unrolled};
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

/// The texels and channels that one line serves.
#[derive(Clone, Copy)]
pub(super) struct Subset<L, const C: usize> {
    /// The bit of a texel's state that is set if the texel belongs.
    pub flag: u32,
    /// 1 for each channel that belongs, and 0 for the others.
    pub channels: ColorVec<L, C>,
}

impl<L: BitLanes, const C: usize> Subset<L, C> {
    /// Returns the subset of a partition and a plane. In a dual-plane block, `detail` is the
    /// channel of the second plane.
    #[inline(always)]
    pub fn new(kind: Kind, detail: L::Bits, partition: u32, plane: u32) -> Self {
        let second = L::from_byte(detail, 0);
        let one = second.splat(1.0);
        let channels = color!(channel => {
            let distance = second - one.splat(channel as f32);
            let is_first = if kind == Kind::DualPlane { (distance * distance).min(one) } else { one };
            if plane == 0 { is_first } else { one - is_first }
        });
        Self { flag: if kind.partitions() == 1 { INSIDE } else { partition }, channels }
    }
}

/// A segment in colour space. Channels outside its subset have a `span` of zero.
#[derive(Clone, Copy)]
pub(super) struct Line<L, const C: usize> {
    pub start: ColorVec<L, C>,
    pub span: ColorVec<L, C>,
}

impl<L: BitLanes, const C: usize> Line<L, C> {
    /// Returns the largest change of any channel along the line.
    #[inline(always)]
    pub fn max_span(&self) -> L {
        let mut max = self.span[0].splat(0.0);
        unrolled!(channel in C => max = max.max(self.span[channel]).max(-self.span[channel]));
        max
    }

    /// Narrows a range of weights to those that keep the line's colours from 0 to 255. The weights
    /// from 0 to 64 always remain. A channel that changes little may go some way beyond, because
    /// clamping it costs little.
    #[inline(always)]
    pub fn narrow(&self, [mut min, mut max]: [L; 2]) -> [L; 2] {
        let zero = min.splat(0.0);
        let max_span = self.max_span();
        unrolled!(channel in C => {
            let span = self.span[channel];
            let length = span.max(-span);
            let start = span.if_less(zero, zero.splat(255.0) - self.start[channel], self.start[channel]);
            let slack = (max_span - length).mul_add(zero.splat(0.14), zero.splat(0.5));
            let scale = length.at_least(1e-3).reciprocal::<1>().times(64.0);
            min = min.max(-(start.max(zero) + slack) * scale);
            let room = (zero.splat(255.0) - start - length).max(zero) + slack;
            max = max.min(room.mul_add(scale, zero.splat(64.0)));
        });
        [min, max]
    }
}

/// A texel's projection onto a line.
#[derive(Clone, Copy)]
pub(super) struct Projection<L> {
    /// The ideal weight, from 0 at the line's start to 1 at its end.
    pub position: L,
    /// The error of a weight that is wrong by 1.
    pub sensitivity: L,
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

/// A line's constants for projecting texels onto it.
#[derive(Clone, Copy)]
pub(super) struct Projector<L, const C: usize> {
    line: Line<L, C>,
    /// The squared length of the line's red, green and blue.
    color_length: L,
    /// A term that is added to every sensitivity. It draws a texel that hardly matters to the
    /// line's start.
    damping: L,
}

impl<L: BitLanes, const C: usize> Projector<L, C> {
    #[inline(always)]
    pub fn new(line: Line<L, C>, damping: f32) -> Self {
        let color_length = line.span.dot_rgb(line.span);
        Self { line, color_length, damping: color_length.splat(damping) }
    }

    /// Projects a texel whose colour channels have this `weight`.
    #[inline(always)]
    pub fn project(&self, color: ColorVec<L, C>, weight: L) -> Projection<L> {
        let Line { start, span } = self.line;
        let offset = color - start;
        let mut product = offset.dot_rgb(span);
        let mut sensitivity = self.color_length + self.damping;
        if C == 4 {
            let alpha = span[C - 1];
            product = product.mul_add(weight, offset[C - 1] * alpha);
            sensitivity = self.color_length.mul_add(weight, alpha.mul_add(alpha, self.damping));
        }
        Projection { position: product * sensitivity.reciprocal::<2>(), sensitivity }
    }
}

/// The line that fits a subset best.
pub(super) struct BestLine<L, const C: usize> {
    pub line: Line<L, C>,
    pub spread: Spread<L, C>,
    /// The principal axis, scaled by the root of the variance along it.
    pub deviation: ColorVec<L, C>,
    /// The ideal weight of the mean.
    pub center: L,
    /// The error that remains with ideal weights.
    pub error: L,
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

    /// Returns the shortest part of the principal axis that covers the subset.
    #[inline(always)]
    pub(super) fn best_line(&self, spread: Spread<L, C>, subset: Subset<L, C>) -> BestLine<L, C> {
        let zero = self.zero;
        let (unit, _) = spread.principal_axis(subset.channels);
        let axis = scale_color(unit, spread.per_color_scale);
        // A texel that is nearly invisible must not lengthen the line.
        let damping = if C == 4 { 0.002 } else { 1e-6 };
        let projector = Projector::new(Line { start: spread.mean, span: axis }, damping);
        let mut low = zero.splat(-0.01);
        let mut high = zero.splat(0.01);
        let mut variance = zero;
        for number in 0..self.texels() {
            let color = self.color(number);
            let Projection { position, sensitivity } =
                projector.project(color, self.color_weight(color));
            let position = position * self.flag(self.state(number), subset.flag);
            low = low.min(position);
            high = high.max(position);
            variance = (position * sensitivity).mul_add(position, variance);
        }
        BestLine {
            line: Line { start: axis.mul_add(low, spread.mean), span: axis.scaled(high - low) },
            spread,
            deviation: unit.scaled(variance.sqrt()),
            center: low * (low - high).reciprocal::<2>(),
            error: (spread.variance(subset.channels) - variance).at_least(0.0),
        }
    }
}

/// Multiplies red, green and blue by `factor`, if there is an alpha that they are weighed against.
#[inline(always)]
pub(super) fn scale_color<L: BitLanes, const C: usize>(
    vector: ColorVec<L, C>,
    factor: L,
) -> ColorVec<L, C> {
    color!(channel => if C == 4 && channel < 3 { vector[channel] * factor } else { vector[channel] })
}
