//! Fits one part of a block to the other, and measures the result.

use super::codec::{ALPHA, Codec, Fit, Line};
use super::texels::Texels;
use crate::compress::quantize::QuadraticError;
use crate::compress::{ColorVec, round};
use crate::float::reciprocal;
use crate::lanes::Lanes;

/// A block and its error.
pub struct Measured {
    pub bits: u128,
    pub error: f32,
    /// Whether every texel's alpha is within its bounds.
    pub is_in_bounds: bool,
}

/// The error that stands for an alpha outside its bounds while an index is chosen.
const OUT_OF_BOUNDS: f32 = 1e9;

/// The weight of the squared sum of a line's errors. Errors that shift a whole block the same way
/// show its outline, so they count about two and a half times.
const SHIFT_WEIGHT: f32 = 0.1;

/// Calls `visit` with the number of each texel of `line`.
#[inline(always)]
pub fn for_each_texel(line: &Line, mut visit: impl FnMut(u32)) {
    let mut texels = line.texels;
    while texels != 0 {
        visit(texels.trailing_zeros());
        texels &= texels - 1;
    }
}

/// Measures a block. With `assigns_indices`, each texel first gets its best index.
#[inline(always)]
pub fn measure<C: Codec>(
    codec: C,
    texels: impl Texels,
    source: u128,
    assigns_indices: bool,
) -> Measured {
    let mut measured = Measured { bits: source, error: 0.0, is_in_bounds: true };
    for number in 0..codec.layout(source).lines {
        let line = codec.line(source, number);
        let used = line.used();
        let first = line.endpoints[0];
        let span = (line.endpoints[1] - first) * used;
        let mut shift = ColorVec::splat(0.0);
        for_each_texel(
            &line,
            #[inline(always)]
            |number| {
                let texel = texels.get(number);
                let weights = texel.channel_weights() * used;
                let (offset, max_index) = line.indices.locate(number);
                let old = (source >> offset) as u32 & max_index;
                let mut indices = 1 << old;
                if assigns_indices {
                    let slope = span * weights;
                    let fraction = (texel.color - first).dot(slope)
                        * reciprocal::<2>(span.dot_add(slope, 1e-6));
                    let below = ((fraction.saturate() * line.steps as f32) as u32)
                        .min(line.steps.min(max_index).saturating_sub(1));
                    indices = codec.indices_around(&line, below) & !(u32::MAX << 1 << max_index);
                }
                let (mut min_cost, mut index, mut error) = (f32::MAX, old, shift);
                while indices != 0 {
                    let candidate = indices.trailing_zeros();
                    indices &= indices - 1;
                    let exact = codec.color(&line, candidate);
                    // Decoders round ties up. No other value is this close to a tie.
                    let decoded = ColorVec::<f32, 4>::from_fn(
                        #[inline(always)]
                        |channel| round(exact[channel] + 1e-4),
                    );
                    let [low, high] = texel.alpha_bounds;
                    let alpha = if C::HAS_MODES { decoded[3] } else { exact[3] };
                    let is_out = line.channels & ALPHA != 0 && (alpha < low || alpha > high);
                    let difference = decoded - texel.color;
                    let cost = difference
                        .dot_add(difference * weights, if is_out { OUT_OF_BOUNDS } else { 0.0 });
                    if cost < min_cost {
                        (min_cost, index, error) = (cost, candidate, difference);
                    }
                }
                measured.bits ^= u128::from(old ^ index) << offset;
                measured.is_in_bounds &= min_cost < OUT_OF_BOUNDS;
                measured.error = error.dot_add(error * weights, measured.error);
                shift = error.mul_add_each(weights.zip(ColorVec::splat(1.0), f32::min), shift);
            },
        );
        measured.error += shift.dot(shift) * SHIFT_WEIGHT;
    }
    measured
}

/// Returns a block with the least-squares endpoints for its indices.
#[inline(always)]
pub fn fit_endpoints<C: Codec>(codec: C, texels: impl Texels, mut bits: u128) -> u128 {
    for number in 0..codec.layout(bits).lines {
        let line = codec.line(bits, number);
        let origin = texels.get(0).color;
        let mut count = ColorVec::splat(1e-6);
        let mut squares = ColorVec::splat(1e-5);
        let [mut fractions, mut sums, mut products] = [ColorVec::splat(0.0); 3];
        for_each_texel(
            &line,
            #[inline(always)]
            |number| {
                let texel = texels.get(number);
                let weights = texel.channel_weights();
                let fraction = codec.fraction(&line, line.indices.read(bits, number));
                let weighted = weights.scaled(fraction);
                count = count + weights;
                fractions = fractions + weighted;
                squares = weighted.mul_add(fraction, squares);
                sums = (texel.color - origin).mul_add_each(weights, sums);
                products = (texel.color - origin).mul_add_each(weighted, products);
            },
        );
        let mean = sums * inverse(count);
        let mean_fraction = fractions * inverse(count);
        // The share of the count keeps the variance positive whatever the rounding.
        let squares = count.mul_add(1e-5, squares);
        let variance = fractions.mul_add_each(-mean_fraction, squares);
        let span = mean.mul_add_each(-fractions, products) * inverse(variance);
        let first = span.mul_add_each(-mean_fraction, mean) + origin;
        let error_model = QuadraticError {
            cross_term: (fractions - squares) * inverse(squares),
            first_cost: count * variance * inverse(squares),
            second_cost: squares,
        };
        let fit = Fit { endpoints: [first, first + span], error_model };
        bits = codec.with_fit(bits, number, &line, &fit);
    }
    bits
}

/// Returns the reciprocals of a vector whose red, green and blue are equal.
#[inline(always)]
fn inverse(values: ColorVec<f32, 4>) -> ColorVec<f32, 4> {
    let color = values[0].inverse();
    ColorVec([color, color, color, values[3].inverse()])
}
