//! The working representation of a texel during filtering.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// Four unrounded channels, in the units of the [`PixelConverter`](crate::convert::PixelConverter)
/// that decoded them.
///
/// This is not a `Vec4`, which is an SSE register on the host. With scalar fields, a loop
/// vectorises across texels and so uses the CPU's full vector width.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Texel {
    /// Red, green and blue.
    pub rgb: Vec3,
    /// Alpha.
    pub alpha: f32,
}

impl Texel {
    /// Transparent black.
    pub const ZERO: Self = Self::new(0.0, 0.0, 0.0, 0.0);

    /// Creates a texel from its channels.
    #[inline(always)]
    pub const fn new(red: f32, green: f32, blue: f32, alpha: f32) -> Self {
        Self { rgb: Vec3::new(red, green, blue), alpha }
    }

    /// Returns whether the sum of the channels is finite. This is false if any channel is infinite
    /// or NaN.
    #[inline(always)]
    pub fn is_finite(self) -> bool {
        ((self.rgb.x + self.rgb.y) + (self.rgb.z + self.alpha)).is_finite()
    }

    /// Applies `f` to each channel.
    #[inline(always)]
    pub fn map(self, f: impl Fn(f32) -> f32) -> Self {
        self.zip(self, |channel, _| f(channel))
    }

    /// Applies `f` to red, green and blue.
    #[inline(always)]
    pub fn map_rgb(self, f: impl Fn(f32) -> f32) -> Self {
        Self::new(f(self.rgb.x), f(self.rgb.y), f(self.rgb.z), self.alpha)
    }

    /// Combines the corresponding channels of two texels with `f`.
    #[inline(always)]
    pub fn zip(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        let (a, b) = (self.rgb, other.rgb);
        Self::new(f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), f(self.alpha, other.alpha))
    }
}

/// A single texel or a row of texels.
///
/// A loop over a row vectorises only if it applies a single step, so each step is its own call.
pub trait Texels {
    /// Replaces each texel with the result of calling `f` on it.
    fn update(&mut self, f: impl Fn(Texel) -> Texel);
}

impl Texels for Texel {
    #[inline(always)]
    fn update(&mut self, f: impl Fn(Texel) -> Texel) {
        *self = f(*self);
    }
}

impl Texels for [Texel] {
    #[inline(always)]
    fn update(&mut self, f: impl Fn(Texel) -> Texel) {
        for texel in self {
            *texel = f(*texel);
        }
    }
}
