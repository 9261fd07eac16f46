//! Projects texels onto a line.

use crate::compress::quantize::Endpoints;
use crate::compress::{ColorVec, TexelBlock, round};
use crate::float::reciprocal;
use crate::lanes::Lanes;

/// Maps a texel to its position along a line, measured in indices from the first endpoint.
#[derive(Clone, Copy)]
pub struct AxisProjection<L> {
    slope: ColorVec<L, 4>,
    start: L,
    /// This and the fields below serve translucent blocks, where the weight of colour relative
    /// to alpha differs for each texel.
    first: ColorVec<L, 4>,
    span: ColorVec<L, 4>,
    /// The squared lengths of the span's colour part and alpha part.
    lengths: [L; 2],
    max_index: L,
    shift: L,
}

impl<L: Lanes> AxisProjection<L> {
    /// Creates a projection that adds `shift` to every position.
    #[inline(always)]
    pub fn new<B: TexelBlock<L>>(
        [first, second]: Endpoints<L, 4>,
        max_index: L,
        shift: Option<f32>,
    ) -> Self {
        let span = second - first;
        let zero = max_index.splat(0.0);
        let length = span.dot_add_over(B::CHANNELS, span, zero.splat(1e-9));
        let slope = span.scaled(max_index * length.inverse());
        let start = -slope.dot_add_over(B::CHANNELS, first, zero);
        let alpha = span[3].mul_add(span[3], max_index.splat(1e-12));
        Self {
            slope,
            start: if let Some(shift) = shift { start + max_index.splat(shift) } else { start },
            first,
            span,
            lengths: [span.dot_rgb(span), alpha],
            max_index,
            shift: zero.splat(shift.unwrap_or(0.0)),
        }
    }

    /// Returns the position on the line that minimises the error of texel `number`.
    #[inline(always)]
    pub fn position<B: TexelBlock<L>>(&self, block: B, number: u32) -> L {
        let texel = block.texel(number);
        if !B::IS_TRANSLUCENT {
            return texel.dot_add_over(B::CHANNELS, self.slope, self.start);
        }
        let scale = block.importance(number).scale;
        let offset = texel - self.first;
        let weight = scale * scale;
        let in_alpha = offset[3] * self.span[3];
        let along = offset.dot_rgb(self.span).mul_add(weight, in_alpha);
        let length = self.lengths[0].mul_add(weight, self.lengths[1]);
        along.mul_add(self.max_index * length.map(reciprocal::<2>), self.shift)
    }
}

/// Returns the index from 0 to `last` that is nearest to `position`.
#[inline(always)]
pub fn nearest<L: Lanes>(position: L, last: L) -> L {
    round(position.max(last.splat(0.0)).min(last))
}
