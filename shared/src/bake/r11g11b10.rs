//! The packed format R11G11B10: three floats with no sign, red in the lowest bits. Each has a half
//! float's 5-bit exponent. Red and green have 6 bits of mantissa, and blue has 5.

use glam::Vec3;

use crate::float::{Float, clamp, exp2i};

const MIN_NORMAL: f32 = exp2i(-14);

/// Returns the nearest R11G11B10 value, with ties to even. Values out of range saturate, and NaN
/// stays NaN.
#[inline(always)]
pub fn pack(color: Vec3) -> u32 {
    pack_channel(color.x, 6) | pack_channel(color.y, 6) << 11 | pack_channel(color.z, 5) << 22
}

#[inline(always)]
fn pack_channel(value: f32, mantissa_bits: u32) -> u32 {
    let dropped_bits = 23 - mantissa_bits;
    let clamped = clamp(value, 0.0, exp2i(16) - exp2i(15 - mantissa_bits as i32));
    // Adding a large enough power of two rounds the value, and leaves it in the low bits of the
    // sum, in units of its last place.
    let octave = (clamped.to_bits() >> 23 << 23).max(MIN_NORMAL.to_bits());
    let rounder = octave + (dropped_bits << 23);
    let units = (clamped + f32::from_bits(rounder)).to_bits() - rounder;
    let bits = units + ((octave - MIN_NORMAL.to_bits()) >> dropped_bits);
    if value.is_nan() { 0b11_1111 << (mantissa_bits - 1) } else { bits }
}

/// Returns the colour that `word` encodes.
#[inline(always)]
pub fn unpack(word: u32) -> Vec3 {
    let half = |bits: u32| f32::from_f16_bits(bits as u16);
    Vec3::new(half((word & 0x7ff) << 4), half((word >> 11 & 0x7ff) << 4), half(word >> 22 << 5))
}
