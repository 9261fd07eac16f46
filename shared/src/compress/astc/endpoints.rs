//! Quantises a partition's endpoints in each of ASTC's LDR formats.

mod model;
mod quantizer;

pub(super) use self::model::{ChannelModel, PartitionModel};
use self::quantizer::EndpointQuantizer;
use super::tables::{MIN_ENDPOINT_RANGE, STEPS, Table};
use super::{FORBIDDEN, unrolled};
use crate::compress::packed::BitLanes;

/// The number of bits in a format's number.
pub(super) const FORMAT_BITS: u32 = 3;
const LUMINANCE: u32 = 0;
const SCALE: u32 = 1;
const DIRECT: u32 = 2;
const OFFSET: u32 = 3;
/// Only blocks with alpha use this format. Luminance alone has enough bits without it.
const LUMINANCE_OFFSET: u32 = 4;
/// The number of times that direct endpoints are moved further apart, if rounding reverses them.
const ORDER_RETRIES: u32 = 3;

#[inline(always)]
pub(super) fn format_count(channels: usize) -> u32 {
    if channels == 3 { LUMINANCE_OFFSET } else { LUMINANCE_OFFSET + 1 }
}

/// Returns the specification's number for a format, the *colour endpoint mode*. That number divided
/// by four, plus one, is the format's pairs of values.
#[inline(always)]
pub(super) fn endpoint_mode(format: u32, channels: usize) -> u32 {
    let modes = if channels == 3 { 0x0_9860 } else { 0x5_dca4 };
    modes >> (4 * format) & 0xf
}

/// Returns a mode's endpoint ranges with all but the luminance formats ruled out.
#[inline(always)]
pub(super) fn luminance_only<L: BitLanes>(ranges: L, channels: usize) -> L {
    let byte = endpoint_mode(LUMINANCE, channels) / 4;
    L::with_bits(ranges.bits() & ranges.splat_bits(0xff << (8 * byte)))
}

/// A partition's quantised endpoints.
#[derive(Clone, Copy)]
pub(super) struct Encoded<L> {
    /// Two words with a byte for each stored value, and then the decoded endpoints as RGBA8.
    pub words: [L; 4],
    pub error: L,
}

/// Quantises the endpoints in one format. `ranges` is the mode's endpoint ranges.
#[inline(always)]
pub(super) fn encode<L: BitLanes, const C: usize>(
    table: impl Table,
    model: &PartitionModel<L, C>,
    format: u32,
    ranges: L::Bits,
) -> Encoded<L> {
    let zero = model.channels[0].coupling.splat(0.0);
    let forbidden = zero.splat(FORBIDDEN);
    let range = L::from_byte(ranges >> (endpoint_mode(format, C) / 4 * 8) as usize, 0);
    let step = table.bytes(range + zero.splat(STEPS as f32)).reciprocal::<2>().times(255.0);
    let is_offset = format == OFFSET || format == LUMINANCE_OFFSET;
    let is_luminance = format == LUMINANCE || format == LUMINANCE_OFFSET;
    let quantizer = EndpointQuantizer { table, range, step, is_offset };
    let penalty = range.if_less(zero.splat(MIN_ENDPOINT_RANGE as f32), forbidden, zero);
    let mut best = Encoded { words: [zero; 4], error: zero.splat(f32::MAX) };
    let variants = match format {
        DIRECT => 2 + ORDER_RETRIES,
        OFFSET => 2,
        _ => 1,
    };
    for variant in 0..variants {
        let is_contracted = variant == 1;
        // Only the lanes that have no valid endpoints yet take part in a retry.
        let is_retry = variant >= 2;
        let is_settled = best.error.if_less(forbidden.times(0.5), zero.splat(1.0), penalty);
        if is_retry && !(zero.splat(1.0) - is_settled).any_positive() {
            break;
        }
        let min_rise = step.times(if is_retry { variant as f32 - 0.25 } else { 0.5 });
        let (pairs, mut error) = match format {
            SCALE => (quantizer.scaled(model), zero),
            DIRECT | OFFSET => quantizer.rgb(model, is_contracted, min_rise),
            _ => ([quantizer.luminance(model); 3], zero),
        };
        if is_retry {
            error = is_settled.mul_add(forbidden, error);
        }
        let mut halves = [zero.bits(); 4];
        let mut decoded = [zero.bits(); 2];
        unrolled!(channel in 3 => {
            error = error + model.channels[channel].error(pairs[channel].decoded);
            halves[channel] = pairs[channel].half_word();
            unrolled!(end in 2 => {
                let byte = pairs[channel].decoded[end].to_integer();
                decoded[end] = decoded[end] | byte << (8 * channel);
            });
        });
        if C == 4 {
            let (alpha, alpha_error) = quantizer.alpha(model, is_contracted);
            error = error + alpha_error;
            // Alpha follows the last colour value. The words after that are not stored.
            let half = alpha.half_word();
            halves[1] = if is_luminance { half } else { halves[1] };
            halves[2] = if format == SCALE { half } else { halves[2] };
            halves[3] = half;
            unrolled!(end in 2 => {
                decoded[end] = decoded[end] | alpha.decoded[end].to_integer() << 24;
            });
        }
        let words =
            [halves[0] | halves[1] << 16, halves[2] | halves[3] << 16, decoded[0], decoded[1]];
        unrolled!(word in 4 => {
            let new = L::with_bits(words[word]);
            best.words[word] = error.if_less(best.error, new, best.words[word]);
        });
        best.error = best.error.min(error);
    }
    Encoded { error: best.error + penalty, ..best }
}
