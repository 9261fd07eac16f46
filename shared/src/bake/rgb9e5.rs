//! Three mantissas of 9 bits, red lowest, under an exponent of 5. A value is its mantissa ·
//! 2^(exponent − 24).

use glam::Vec3;

use crate::float::{Float, clamp, exp2i};
use crate::lanes::Lanes;

const GREATEST: f32 = 511.0 * 128.0;

/// The nearest, with halves rounded up as Vulkan has it. What is negative or NaN is zero.
#[inline(always)]
pub fn pack(color: Vec3) -> u32 {
    let fit = |value| clamp(value, 0.0, GREATEST);
    let (red, green, blue) = (fit(color.x), fit(color.y), fit(color.z));
    // Half of a ninth bit is added, since the greatest may round up to the next power of two.
    let power = ((red.at_least(green).at_least(blue).to_bits() + (1 << 14)) >> 23) as i32 - 127;
    let exponent = power.max(-16) + 16;
    let mantissa = |value: f32| value.fma(exp2i(24 - exponent), 0.5) as u32;
    mantissa(red) | mantissa(green) << 9 | mantissa(blue) << 18 | (exponent as u32) << 27
}

/// The values that `word` holds.
#[inline(always)]
pub fn unpack(word: u32) -> Vec3 {
    let mantissa = |place: u32| (word >> place & 511) as f32;
    Vec3::new(mantissa(0), mantissa(9), mantissa(18)) * exp2i((word >> 27) as i32 - 24)
}
