//! Transfer functions, which convert between stored colour values and linear values.
//!
//! sRGB and gamma curves share one call to `power`, which makes up most of the code of a kernel
//! that accepts either. The closure around that call is forced inline only on the CPU: doing so on
//! the GPU too would make compiling to PTX take 50% longer.

use bytemuck::NoUninit;

use crate::float::{Float, power, reciprocal};
use crate::texel::Texel;

/// A transfer function: one of the constants, or the bits of an `f32` gamma.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(transparent)]
pub struct Transfer(u32);

impl Transfer {
    /// The stored values are already linear.
    pub const LINEAR: Self = Self(0);
    /// The sRGB curve of IEC 61966-2-1. Its linear segment extends below zero.
    pub const SRGB: Self = Self(1);

    /// Returns the curve where the linear value is the stored value to the power `gamma`, which
    /// must be positive. The curve is mirrored for negative values, so that float formats keep a
    /// filter's undershoot.
    pub fn gamma(gamma: f32) -> Self {
        if gamma == 1.0 { Self::LINEAR } else { Self(gamma.to_bits()) }
    }

    /// Converts a stored colour to linear.
    #[inline(always)]
    pub fn decode(self, color: Texel) -> Texel {
        if self == Self::LINEAR {
            return color;
        }
        let is_srgb = self == Self::SRGB;
        let exponent = if is_srgb { 2.4 } else { f32::from_bits(self.0) };
        color.map_rgb(
            #[cfg_attr(not(target_arch = "nvptx64"), inline(always))]
            |value| {
                let base =
                    if is_srgb { value.fma(1.0 / 1.055, 0.055 / 1.055) } else { value.abs() };
                let curve = power(base, exponent);
                let srgb = if value > 0.04045 { curve } else { value * (1.0 / 12.92) };
                if is_srgb { srgb } else { with_sign_of(curve, value) }
            },
        )
    }

    /// Converts a linear colour to its stored values.
    #[inline(always)]
    pub fn encode(self, linear: Texel) -> Texel {
        if self == Self::LINEAR {
            return linear;
        }
        let is_srgb = self == Self::SRGB;
        let exponent = if is_srgb { 1.0 / 2.4 } else { reciprocal::<3>(f32::from_bits(self.0)) };
        linear.map_rgb(
            #[cfg_attr(not(target_arch = "nvptx64"), inline(always))]
            |linear| {
                let curve = power(linear.abs(), exponent);
                let is_curved = (linear > 0.003_130_8) & (linear < f32::INFINITY);
                let srgb = if is_curved { curve.fma(1.055, -0.055) } else { linear * 12.92 };
                if is_srgb { srgb } else { with_sign_of(curve, linear) }
            },
        )
    }
}

/// Returns `power`, a power of `value.abs()`, with the sign of `value`. If `value` is zero,
/// subnormal, infinite or NaN, returns it unchanged.
#[inline(always)]
fn with_sign_of(power: f32, value: f32) -> f32 {
    let is_normal = (value.abs() >= f32::MIN_POSITIVE) & (value.abs() < f32::INFINITY);
    if is_normal { power.copysign(value) } else { value }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_16_bit_value_survives_a_round_trip() {
        for transfer in [0.2, 2.2, 5.0].map(Transfer::gamma).into_iter().chain([Transfer::SRGB]) {
            for stored in 0..=u16::MAX {
                let value = f32::from(stored) / 65535.0;
                let back = transfer.encode(transfer.decode(Texel::new(value, 0.0, 0.0, 0.0))).rgb.x;
                assert!((back - value).abs() * 65535.0 < 0.05, "{stored} by {transfer:?}");
            }
        }
    }
}
