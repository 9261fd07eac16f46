//! Lines through colour space: finding the one that fits some texels, and projecting onto one.

use super::block::{Block, INSIDE, Memory};
use super::spread::{Spread, scale_color};
use super::tables::Table;
use super::{DivisionKind, color, unrolled};
use crate::compress::ColorVec;
use crate::compress::packed::BitLanes;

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
    pub fn new(kind: DivisionKind, detail: L::Bits, partition: u32, plane: u32) -> Self {
        let second = L::from_byte(detail, 0);
        let one = second.splat(1.0);
        let channels = color!(channel => {
            let distance = second - one.splat(channel as f32);
            let is_first = if kind.planes() == 2 { (distance * distance).min(one) } else { one };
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
            let start = self.start[channel];
            let start = span.if_less(zero, zero.splat(255.0) - start, start);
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
