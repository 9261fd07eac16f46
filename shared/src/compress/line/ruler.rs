//! Projecting texels onto a line.

use crate::compress::grid::Ends;
use crate::compress::{Block, Color, round};
use crate::float::reciprocal;
use crate::lanes::Lanes;

/// Where texels lie along a line, in steps from its first end.
#[derive(Clone, Copy)]
pub struct Ruler<L, const N: usize> {
    slope: Color<L, N>,
    start: L,
    /// For a line through both colour and alpha, whose weights differ from texel to texel.
    first: Color<L, N>,
    span: Color<L, N>,
    /// The squared length of the span in colour, and in alpha.
    lengths: [L; 2],
    steps: L,
    shift: L,
}

impl<L: Lanes, const N: usize> Ruler<L, N> {
    /// Every place has `shift` added.
    #[inline(always)]
    pub fn new([first, second]: Ends<L, N>, steps: L, shift: Option<f32>) -> Self {
        let span = second - first;
        let slope = span.scaled(steps * span.dot_onto(span, steps.splat(1e-9)).inverse());
        let (start, zero) = (-slope.dot(first), steps.splat(0.0));
        let alpha = span[N - 1].mul_add(span[N - 1], steps.splat(1e-12));
        Self {
            slope,
            start: if let Some(shift) = shift { start + steps.splat(shift) } else { start },
            first,
            span,
            lengths: [span.dot_of_colors(span), alpha],
            steps,
            shift: zero.splat(shift.unwrap_or(0.0)),
        }
    }

    /// The place on the line where the texel's error is least.
    #[inline(always)]
    pub fn place<B: Block<L, N>>(&self, block: B, number: u32) -> L {
        let texel = block.texel(number);
        if !B::IS_TRANSLUCENT || N != 4 {
            return texel.dot_onto(self.slope, self.start);
        }
        let (scale, offset) = (block.importance(number).scale, texel - self.first);
        let (weight, in_alpha) = (scale * scale, offset[N - 1] * self.span[N - 1]);
        let along = offset.dot_of_colors(self.span).mul_add(weight, in_alpha);
        let length = self.lengths[0].mul_add(weight, self.lengths[1]);
        along.mul_add(self.steps * length.map(reciprocal::<2>), self.shift)
    }
}

/// The index from 0 to `last` that is nearest to `place`.
#[inline(always)]
pub fn nearest<L: Lanes>(place: L, last: L) -> L {
    round(place.greater(last.splat(0.0)).lesser(last))
}
