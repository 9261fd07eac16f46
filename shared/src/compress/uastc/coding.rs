//! How a UASTC mode stores and decodes a line, for the [line fit](crate::compress::line).

use super::RangeQuantizer;
use super::transcoded::{BC7_WEIGHT, Transcoded};
use crate::compress::line::{LineCoding, LineFit, LineFitter};
use crate::compress::packed::BitLanes;
use crate::compress::quantize::Endpoints;
use crate::compress::{ColorVec, TexelBlock};
use crate::float::ROUND;

/// A decoder repeats each byte to make 16 bits, interpolates, and keeps the top byte.
const WIDENING: f32 = 257.0 / 256.0;
/// Adding this and rounding to nearest rounds to 16 bits and then drops the low byte. The last term
/// breaks ties, and every sum is exact.
const FLOOR_OFFSET: f32 = 1.0 / 512.0 - 0.5 + 1.0 / 32768.0;

/// The precision of one subset or plane.
#[derive(Clone, Copy)]
pub struct Coding<L> {
    pub range: RangeQuantizer<L>,
    pub half_max_index: L,
    pub transcoded: Transcoded<L>,
}

impl<L: BitLanes> LineCoding<L> for Coding<L> {
    const INDEX_BITS: u32 = 5;

    #[inline(always)]
    fn range_quantizer(&self) -> Option<&RangeQuantizer<L>> {
        Some(&self.range)
    }

    /// In 64ths, every weight is 62 · `index` / the highest index, rounded, plus 2 in the upper
    /// half.
    #[inline(always)]
    fn fraction(&self, index: L, index_step: L) -> L {
        let rounder = index.splat(ROUND / 64.0);
        let upper = index.splat(ROUND / 64.0 + 2.0 / 64.0);
        let offset = index.if_less(self.half_max_index, rounder, upper);
        index.mul_add(index_step.times(62.0 / 64.0), offset) - rounder
    }

    #[inline(always)]
    fn line([first, second]: Endpoints<L, 4>) -> [ColorVec<L, 4>; 2] {
        let widening = first[0].splat(WIDENING);
        let offset = ColorVec::splat(first[0].splat(FLOOR_OFFSET));
        [first.mul_add(widening, offset), (second - first).scaled(widening)]
    }

    #[inline(always)]
    fn decode([first, span]: [ColorVec<L, 4>; 2], fraction: L) -> ColorVec<L, 4> {
        span.mul_add(fraction, first) + ColorVec::splat(fraction.splat(ROUND))
    }

    #[inline(always)]
    fn judge<B: TexelBlock<L>>(fitter: &LineFitter<B, L, Self>, fit: &LineFit<L>) -> L {
        fitter.coding.transcoded.error(fitter, fit).mul_add(fit.error.splat(BC7_WEIGHT), fit.error)
    }

    /// Returns alpha before any rounding, since decoders round in different ways or not at all.
    #[inline(always)]
    fn bounded_alpha([first, span]: [ColorVec<L, 4>; 2], fraction: L, _: L) -> L {
        let widened = span[3].mul_add(fraction, first[3]);
        widened.mul_add(fraction.splat(1.0 / WIDENING), fraction.splat(-FLOOR_OFFSET / WIDENING))
    }
}
