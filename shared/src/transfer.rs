//! The curves between stored colour values and light.
//!
//! sRGB and a gamma share one power, which is most of the code of a kernel that takes either.
//! Forcing it inline on a GPU too would add half to the time to PTX.

use bytemuck::NoUninit;

use crate::float::{Float, power, reciprocal};
use crate::texel::Texel;

/// What stored colour values stand for: one of the constants, or the bits of a gamma.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(transparent)]
pub struct Transfer(u32);

impl Transfer {
    /// Themselves.
    pub const LINEAR: Self = Self(0);
    /// Light, through the curve of IEC 61966-2-1. Below zero its linear toe goes on.
    pub const SRGB: Self = Self(1);

    /// Light is the value to the power `gamma`, which is positive. Negative values mirror the
    /// positive ones, so that floats keep a filter's undershoot.
    pub fn gamma(gamma: f32) -> Self {
        if gamma == 1.0 { Self::LINEAR } else { Self(gamma.to_bits()) }
    }

    /// The light that `color` stands for.
    #[inline(always)]
    pub fn decode(self, color: Texel) -> Texel {
        if self == Self::LINEAR {
            return color;
        }
        let srgb = self == Self::SRGB;
        let exponent = if srgb { 2.4 } else { f32::from_bits(self.0) };
        color.map_rgb(
            #[cfg_attr(not(target_arch = "nvptx64"), inline(always))]
            |value| {
                let base = if srgb { value.fma(1.0 / 1.055, 0.055 / 1.055) } else { value.abs() };
                let curve = power(base, exponent);
                let standard = if value > 0.04045 { curve } else { value * (1.0 / 12.92) };
                if srgb { standard } else { signed(curve, value) }
            },
        )
    }

    /// The colour that stands for `light`.
    #[inline(always)]
    pub fn encode(self, light: Texel) -> Texel {
        if self == Self::LINEAR {
            return light;
        }
        let srgb = self == Self::SRGB;
        let exponent = if srgb { 1.0 / 2.4 } else { reciprocal::<3>(f32::from_bits(self.0)) };
        light.map_rgb(
            #[cfg_attr(not(target_arch = "nvptx64"), inline(always))]
            |light| {
                let curve = power(light.abs(), exponent);
                let is_curved = (light > 0.003_130_8) & (light < f32::INFINITY);
                let standard = if is_curved { curve.fma(1.055, -0.055) } else { light * 12.92 };
                if srgb { standard } else { signed(curve, light) }
            },
        )
    }
}

/// A power of the size of `value`, with its sign. Zero, infinity and NaN are their own.
#[inline(always)]
fn signed(power: f32, value: f32) -> f32 {
    let is_normal = (value.abs() >= f32::MIN_POSITIVE) & (value.abs() < f32::INFINITY);
    if is_normal { power.copysign(value) } else { value }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_16_bit_code_survives_a_round_trip() {
        for transfer in [0.2, 2.2, 5.0].map(Transfer::gamma).into_iter().chain([Transfer::SRGB]) {
            for code in 0..=u16::MAX {
                let value = f32::from(code) / 65535.0;
                let back = transfer.encode(transfer.decode(Texel::new(value, 0.0, 0.0, 0.0))).rgb.x;
                assert!((back - value).abs() * 65535.0 < 0.05, "{code} by {transfer:?}");
            }
        }
    }
}
