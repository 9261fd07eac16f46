//! The table and the multiplier for the EAC block that stores alpha in ETC2.
//!
//! A transcoder puts the base value where it divides the range of alpha as 0 divides the table, and
//! gives each texel its nearest value.

use super::Words;
use crate::compress::etc::OFFSETS;
use crate::compress::packed::{BitLanes, for_all_texels};
use crate::compress::{abs, round};
use crate::float::reciprocal;

/// The hints that the specification requires if alpha is uniform: table 13 and multiplier 1.
const UNIFORM: f32 = 13.0 + 16.0;
const MAX_MULTIPLIER: f32 = 15.0;
/// The number of multipliers that are tried around the one with which a table spans the range.
const MULTIPLIERS: u32 = 3;

/// Returns the table's number and then the multiplier, in four bits each.
#[inline(always)]
pub fn hints<L: BitLanes>(words: &Words<L>) -> L::Bits {
    let mut alphas = [L::from_constant_byte(words[0], 3); 16];
    let (mut min, mut max) = (alphas[0], alphas[0]);
    for_all_texels(
        #[inline(always)]
        |number| {
            alphas[number] = L::from_constant_byte(words[number], 3);
            (min, max) = (min.min(alphas[number]), max.max(alphas[number]));
        },
    );
    let zero = min.splat(0.0);
    let range = max - min;
    let mut best = zero.splat(UNIFORM);
    if !range.any_positive() {
        return best.to_integer();
    }
    let mut min_error = zero.if_less(range, zero.splat(f32::MAX), zero);
    for (table, offsets) in OFFSETS.iter().enumerate() {
        let inverse_span = reciprocal::<3>((2 * offsets[3] + 1) as f32);
        let base = round(range.mul_add(zero.splat((offsets[3] + 1) as f32 * inverse_span), min));
        let mut multiplier = round(range.mul_add(zero.splat(inverse_span), zero.splat(-0.7)));
        multiplier = multiplier
            .max(zero.splat(1.0))
            .min(zero.splat(MAX_MULTIPLIER + 1.0 - MULTIPLIERS as f32));
        for _ in 0..MULTIPLIERS {
            let mut values = [zero; 8];
            for (pair, &offset) in values.as_chunks_mut::<2>().0.iter_mut().zip(offsets) {
                let above = multiplier.mul_add(zero.splat(offset as f32), base);
                let below = multiplier.mul_add(zero.splat(-1.0 - offset as f32), base);
                *pair = [above.min(zero.splat(255.0)), below.max(zero)];
            }
            let mut error = zero;
            for_all_texels(
                #[inline(always)]
                |number| {
                    let mut distance = abs(alphas[number] - values[0]);
                    for &value in &values[1..] {
                        distance = distance.min(abs(alphas[number] - value));
                    }
                    error = distance.mul_add(distance, error);
                },
            );
            let hints = multiplier.mul_add(zero.splat(16.0), zero.splat(table as f32));
            (best, min_error) = (error.if_less(min_error, hints, best), error.min(min_error));
            multiplier = multiplier + zero.splat(1.0);
        }
    }
    best.to_integer()
}
