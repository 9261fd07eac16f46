//! Conversion between stored texels and radiance.
//!
//! An environment has no transparency. Radiance has an alpha of 1, so the alpha of a weighted sum
//! is the sum of the weights.

use bytemuck::NoUninit;

use crate::bake::arrange::SwizzlePass;
use crate::float::{Float, clamp, exp2i};
use crate::storage::{Raw, Storage};
use crate::texel::Texel;
use crate::transfer::Transfer;

/// The largest radiance. No weighted sum of such values overflows.
const MAX_RADIANCE: f32 = exp2i(64);
/// The radiance of an infinite texel. Those come from a sun that overflowed a half float.
const INFINITE_RADIANCE: f32 = 65504.0;

/// How the input is stored.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Decoder {
    /// The layout of a texel.
    pub storage: Storage,
    /// The transfer function.
    pub transfer: Transfer,
}

impl Decoder {
    /// Returns the radiance of an unpacked texel. It is always finite, because one NaN or infinity
    /// would spread over half of a prefiltered level.
    #[inline(always)]
    pub fn radiance(self, stored: Texel) -> Texel {
        let finite = stored.map_rgb(|value| {
            let replacement = if value.is_nan() { 0.0 } else { INFINITE_RADIANCE.copysign(value) };
            if value.is_finite() { value } else { replacement }
        });
        let linear = self.transfer.decode(Texel { alpha: 1.0, ..finite });
        linear.map_rgb(|value| clamp(value, -MAX_RADIANCE, MAX_RADIANCE))
    }
}

/// How the output is stored.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Encoder {
    /// The transfer function.
    pub transfer: Transfer,
    /// The conversion from `f32` texels to the format.
    pub pass: SwizzlePass,
}

impl Encoder {
    /// Returns the stored form of `radiance`.
    #[inline(always)]
    pub fn encode(&self, radiance: Texel) -> Raw {
        let mut texel = self.transfer.encode(radiance);
        self.pass.apply(&mut texel);
        self.pass.pack(texel)
    }
}

/// Returns `sum + weight * texel`.
#[inline(always)]
pub fn accumulate(sum: Texel, weight: f32, texel: Texel) -> Texel {
    texel.zip(sum, |value, sum| value.fma(weight, sum))
}

/// Divides a weighted sum of radiance by the sum of its weights.
#[inline(always)]
pub fn mean(sum: Texel) -> Texel {
    sum.map(|value| value / sum.alpha)
}
