//! The shared-exponent format RGB9E5: three 9-bit mantissas, red in the lowest bits, and a 5-bit
//! exponent on top. A channel's value is mantissa · 2^(exponent − 24).

use glam::Vec3;

use crate::float::{Float, clamp, exp2i};
use crate::lanes::Lanes;

const MAX_VALUE: f32 = 511.0 * 128.0;

/// Returns the nearest RGB9E5 value, with ties rounded up as Vulkan specifies. Negative and NaN
/// channels become zero.
#[inline(always)]
pub fn pack(color: Vec3) -> u32 {
    let clamped = |value| clamp(value, 0.0, MAX_VALUE);
    let (red, green, blue) = (clamped(color.x), clamped(color.y), clamped(color.z));
    // The largest channel may round up to the next power of two, so add half of its ninth bit.
    let power = ((red.at_least(green).at_least(blue).to_bits() + (1 << 14)) >> 23) as i32 - 127;
    let exponent = power.max(-16) + 16;
    let mantissa = |value: f32| value.fma(exp2i(24 - exponent), 0.5) as u32;
    mantissa(red) | mantissa(green) << 9 | mantissa(blue) << 18 | (exponent as u32) << 27
}

/// Returns the colour that `word` encodes.
#[inline(always)]
pub fn unpack(word: u32) -> Vec3 {
    let mantissa = |shift: u32| (word >> shift & 511) as f32;
    Vec3::new(mantissa(0), mantissa(9), mantissa(18)) * exp2i((word >> 27) as i32 - 24)
}
