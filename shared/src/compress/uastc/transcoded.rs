//! The error of a line after it is transcoded to BC7, which is what most desktop GPUs draw.
//!
//! A transcoder keeps the subsets and rounds the endpoints and the weights to those of a BC7 mode.
//! That can cost more than the whole error of the UASTC block, so the fit counts both.

use super::coding::Coding;
use crate::compress::line::{LineCoding, LineFit, LineFitter};
use crate::compress::packed::BitLanes;
use crate::compress::quantize::{Bc7Coding, FORBIDDEN, QuadraticError, Quantizer};
use crate::compress::{ColorVec, SIDE, TexelBlock, bit, round};
use crate::float::{ROUND, exp2i};

/// The weight of the error in BC7, relative to the error of the UASTC block itself.
pub const BC7_WEIGHT: f32 = 0.5;
/// The relative change of an endpoint that decides which way a tie rounds.
const TIE_BREAK: f32 = 2e-5;

/// The precision of the BC7 mode that a UASTC mode becomes.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
struct Bc7Mode {
    /// The bits of an endpoint's value, with its P-bit. A second plane always has 8.
    precision: u8,
    /// The number of P-bits for each subset.
    p_bits: u8,
    index_bits: u8,
    /// Whether alpha has a say in the P-bits.
    has_alpha: bool,
}

/// By the number of the UASTC mode.
static BC7_MODES: [Bc7Mode; 19] = {
    const M1: Bc7Mode = Bc7Mode { precision: 7, p_bits: 1, index_bits: 3, has_alpha: false };
    const M2: Bc7Mode = Bc7Mode { precision: 5, p_bits: 0, index_bits: 2, has_alpha: false };
    const M3: Bc7Mode = Bc7Mode { precision: 8, p_bits: 2, index_bits: 2, has_alpha: false };
    const M5: Bc7Mode = Bc7Mode { precision: 7, p_bits: 0, index_bits: 2, has_alpha: false };
    const M6: Bc7Mode = Bc7Mode { precision: 8, p_bits: 2, index_bits: 4, has_alpha: true };
    const M7: Bc7Mode = Bc7Mode { precision: 6, p_bits: 2, index_bits: 2, has_alpha: true };
    [M6, M3, M1, M2, M3, M6, M5, M2, M5, M7, M6, M5, M6, M5, M6, M6, M7, M5, M6]
};

/// How one part of a UASTC block is stored in BC7.
#[derive(Clone, Copy)]
pub struct Transcoded<L> {
    max_index: L,
    /// 1 if alpha has a say in the P-bits, otherwise 0.
    has_alpha: L,
    /// The endpoints' alpha if the line leaves it out, otherwise 0.
    fixed_alpha: L,
}

impl<L: BitLanes> Transcoded<L> {
    /// Also returns the BC7 mode's endpoint values. `mode` is the UASTC mode's number, as raw bits.
    #[inline(always)]
    pub fn new(mode: L, part: u32, fixed_alpha: L) -> (Self, Quantizer<L>) {
        let [max_value, expansion, p_bits, max_index, has_alpha] = L::lanewise(
            [mode],
            #[inline(always)]
            |[mode]| {
                let mode = BC7_MODES[(mode.to_bits() as usize).min(BC7_MODES.len() - 1)];
                let is_second_plane = part == 1 && mode.precision == 7 && mode.p_bits == 0;
                let bits = if is_second_plane { 8 } else { i32::from(mode.precision) };
                [
                    exp2i(bits) - 1.0,
                    exp2i(8 - bits) + exp2i(8 - 2 * bits),
                    mode.p_bits.into(),
                    exp2i(mode.index_bits.into()) - 1.0,
                    if mode.has_alpha { 1.0 } else { 0.0 },
                ]
            },
        );
        // A transcoder breaks a tie in favour of a P-bit of 0.
        let tie = mode.splat(0.1);
        let differing = p_bits.if_less(mode.splat(2.0), mode.splat(FORBIDDEN), tie);
        let quantizer = Quantizer {
            max_value: ColorVec::splat(max_value),
            expansion: ColorVec::splat(expansion),
            has_p_bit: p_bits.min(mode.splat(1.0)),
            p_bit_costs: [mode.splat(0.0), differing, tie + tie],
        };
        (Self { max_index, has_alpha, fixed_alpha }, quantizer)
    }

    /// Returns the error of `fit` in BC7.
    #[inline(always)]
    pub fn error<B: TexelBlock<L>>(
        &self,
        fitter: &LineFitter<B, L, Coding<L>>,
        fit: &LineFit<L>,
    ) -> L {
        let LineFitter { block, texel_mask, used, .. } = *fitter;
        let (zero, one) = (texel_mask.splat(0.0), texel_mask.splat(1.0));
        // A transcoder rounds a tie up if there are P-bits, and otherwise away from the middle.
        let middle = (one - fitter.quantizer.has_p_bit).times(128.0) - zero.splat(0.5);
        let stretch = zero.splat(1.0 + TIE_BREAK);
        let shift = middle.times(-TIE_BREAK);
        let offset = ColorVec([shift, shift, shift, self.fixed_alpha.mul_add(stretch, shift)]);
        let independent = QuadraticError {
            cross_term: ColorVec::splat(zero),
            first_cost: ColorVec::splat(one),
            second_cost: ColorVec::splat(one),
        };
        let line = Bc7Coding::line(fitter.quantizer.quantize(
            [fit.endpoints[0].mul_add(stretch, offset), fit.endpoints[1].mul_add(stretch, offset)],
            independent,
            ColorVec([used[0], used[1], used[2], used[3].max(self.has_alpha)]),
        ));
        let index_step = self.max_index.inverse();
        let index_scale = self.max_index * fitter.max_index.inverse();
        let mut squares = ColorVec::splat(zero);
        let mut rows = fit.indices;
        for row in 0..block.rows() {
            let indices = (rows[0] + zero.splat(ROUND)).bits();
            for column in 0..SIDE {
                let number = row * SIDE + column;
                let index = indices >> (Coding::<L>::INDEX_BITS * column) as usize;
                let index =
                    L::from_byte(index & zero.splat_bits((1 << Coding::<L>::INDEX_BITS) - 1), 0);
                let fraction = Bc7Coding.fraction(round(index * index_scale), index_step);
                let wanted = block.texel(number) + ColorVec::splat(zero.splat(ROUND));
                let error = Bc7Coding::decode(line, fraction) - wanted;
                let included = bit(texel_mask, number);
                let color = included * block.importance(number).scale;
                let error = error * ColorVec([color, color, color, included]);
                squares = error.mul_add_each(error, squares);
            }
            rows = ColorVec([rows[1], rows[2], rows[3], zero]);
        }
        squares.dot(used)
    }
}
