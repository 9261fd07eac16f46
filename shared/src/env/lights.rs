//! Prefiltering, as a sum over point lights.
//!
//! A light stands for a rectangle of the input. It has all of the rectangle's power, and sits at
//! the centroid of its brightness. So a sun is where it should be, however large its rectangle is.
//! Nothing is sampled at random, so there is no noise.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec3};

use super::coding::{accumulate, mean};
use super::sphere::{Rotation, SphereGrid, dot, normalised};
use crate::float::{Float, clamp, inverse_sqrt, larger, power, reciprocal, saturate};
use crate::texel::Texel;

/// The side of a [`LobeTile`], in samples.
pub const TILE: u32 = 8;
/// The number of samples in a tile.
pub const TILE_SAMPLES: u32 = TILE * TILE;

/// A rectangle of texels on one face.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Rectangle {
    /// The top-left texel.
    pub corner: UVec2,
    /// The width and height.
    pub size: UVec2,
    /// The face, which is 0 in a panorama.
    pub face: u32,
}

/// Integrals over a part of the sphere.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Light {
    /// The integral of radiance. Alpha is the solid angle.
    pub power: Texel,
    /// The integral of brightness times direction. Alpha is the integral of brightness.
    ///
    /// In a [finished](Self::finished) light, alpha is the width of an even light that has the same
    /// variance, and the rest is the direction divided by that width.
    pub moment: Texel,
}

impl Light {
    /// The integrals over nothing.
    pub const ZERO: Self = Self { power: Texel::ZERO, moment: Texel::ZERO };

    /// Adds row `y` of `rectangle`, whose texels `radiance` returns by column.
    #[inline(always)]
    pub fn add_row(
        &mut self,
        grid: &SphereGrid,
        rectangle: &Rectangle,
        y: u32,
        radiance: impl Fn(u32) -> Texel,
    ) {
        let row = grid.row(rectangle.face, y as f32 + 0.5);
        for x in rectangle.corner.x..rectangle.corner.x + rectangle.size.x {
            let (direction, solid_angle) = row.texel(x as f32 + 0.5);
            let texel = radiance(x);
            // The constant gives a black rectangle a centroid too.
            let brightness = (texel.rgb.x.abs() + texel.rgb.y.abs()) + (texel.rgb.z.abs() + 1e-20);
            self.power = accumulate(self.power, solid_angle, texel);
            let direction = Texel { rgb: direction, alpha: 1.0 };
            self.moment = accumulate(self.moment, solid_angle * brightness, direction);
        }
    }

    /// Returns the sum of `count` parts, with its direction and width.
    #[inline(always)]
    pub fn finished(count: u32, part: impl Fn(u32) -> Self) -> Self {
        let mut sum = Self::ZERO;
        for index in 0..count {
            let Self { power, moment } = part(index);
            sum.power = sum.power.zip(power, |a, b| a + b);
            sum.moment = sum.moment.zip(moment, |a, b| a + b);
        }
        // A small spread shortens the centroid by the variance along one axis. An even light's
        // variance is a twelfth of its squared width.
        let centroid = mean(sum.moment).rgb;
        let square = clamp(6.0 * (1.0 - dot(centroid, centroid)), 1e-6, 6.0);
        let inverse_width = inverse_sqrt::<3>(square);
        let scaled = normalised(centroid) * inverse_width;
        Self { moment: Texel { rgb: scaled, alpha: square * inverse_width }, ..sum }
    }
}

/// The weight of a light, as a function of the cosine t between its direction and the normal. The
/// view is along the normal, so the half vector's squared sine is (1 − t) / 2.
///
/// | Distribution | Weight, for t > 0 |
/// |---|---|
/// | GGX | t / (1 + `sharpness` · (1 − t))², which with a sharpness of 0 is Lambert's |
/// | Charlie | t · (1 − t) to the power `sharpness` |
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Lobe {
    /// 1 for Charlie, and 0 for GGX.
    pub is_charlie: u32,
    /// The parameter in the table above.
    pub sharpness: f32,
}

impl Lobe {
    /// The cosine lobe.
    pub const LAMBERT: Self = Self { is_charlie: 0, sharpness: 0.0 };

    /// Returns the GGX lobe of a perceptual `roughness` above 0.
    pub fn ggx(roughness: f32) -> Self {
        let alpha = roughness * roughness;
        Self { is_charlie: 0, sharpness: 0.5 / (alpha * alpha) - 0.5 }
    }

    /// Returns the Charlie lobe of a perceptual `roughness` above 0.
    pub fn charlie(roughness: f32) -> Self {
        Self { is_charlie: 1, sharpness: 0.5 / (roughness * roughness) }
    }

    /// Returns the weight of a finished `light`. `CHARLIE` must match the lobe.
    #[inline(always)]
    pub fn weight<const CHARLIE: bool>(self, normal: Vec3, light: &Light) -> f32 {
        let width = light.moment.alpha;
        let height = dot(normal, light.moment.rgb);
        let distance = (-width).fma(height, 1.0);
        if CHARLIE {
            // The power falls almost exponentially across the light. That favours its lower part,
            // and raises its mean. Both terms are in the light's variance, a twelfth of width².
            let fall = self.sharpness * width;
            let gain = (fall * fall).fma(1.0 / 24.0, 1.0);
            // The floor keeps products with the weight from being subnormal, which is slow.
            let falloff = clamp(power(larger(distance, 1e-6), self.sharpness), 1e-15, 1.0);
            (width * gain) * above_horizon(height - fall * (1.0 / 12.0)) * falloff
        } else {
            let inverse = reciprocal::<2>(distance.fma(self.sharpness, 1.0));
            width * above_horizon(height) * (inverse * inverse)
        }
    }
}

/// Returns the mean height above the horizon of an even light that is 1 wide, whose centre is at
/// `height`. The part below the horizon counts as 0.
#[inline(always)]
fn above_horizon(height: f32) -> f32 {
    let risen = saturate(height + 0.5);
    larger(height, 0.5 * risen * risen)
}

/// A square of directions in one level, which all sum the same list of lights.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LobeTile {
    /// The byte offset of the level in its chain.
    pub level_offset: u64,
    /// The level's lobe.
    pub lobe: Lobe,
    /// The directions at which the level is sampled.
    pub grid: SphereGrid,
    /// The base-2 logarithm of the samples along each side of a texel, from 0 to 3.
    pub sample_bits: u32,
    /// The top-left sample.
    pub corner: UVec2,
    /// The face, which is 0 in a panorama.
    pub face: u32,
    /// The start of the tile's list, in the table of light indices.
    pub first_light: u32,
    /// The length of the list.
    pub lights: u32,
    /// The level's number.
    pub level: u32,
}

impl LobeTile {
    #[inline(always)]
    fn position(&self, sample: u32) -> UVec2 {
        self.corner + UVec2::new(sample % TILE, sample / TILE)
    }

    /// Returns the direction in the input, and the solid angle, of a sample. Samples are numbered
    /// in row order.
    #[inline(always)]
    pub fn normal(&self, sample: u32, rotation: Rotation) -> (Vec3, f32) {
        let at = self.position(sample);
        let row = self.grid.row(self.face, at.y as f32 + 0.5);
        let (direction, solid_angle) = row.texel(at.x as f32 + 0.5);
        (rotation.source(direction), solid_angle)
    }

    /// Returns the position of the texel whose top-left sample this is, if there is one. Its row
    /// counts those of all faces.
    #[inline(always)]
    pub fn texel_at(&self, sample: u32) -> Option<UVec2> {
        let at = self.position(sample);
        let is_first = (at.x | at.y) & ((1 << self.sample_bits) - 1) == 0;
        let is_inside = (at.x < self.grid.width) & (at.y < self.grid.height);
        let stacked = UVec2::new(at.x, self.face * self.grid.height + at.y);
        (is_first & is_inside).then_some(stacked >> self.sample_bits)
    }

    /// Returns a sample's contribution to its texel, from its weighted sum of lights.
    #[inline(always)]
    pub fn contribution(sum: Texel, solid_angle: f32) -> Texel {
        mean(sum).map(|value| value * solid_angle)
    }

    /// Returns the radiance of the texel whose top-left sample is `first`.
    #[inline(always)]
    pub fn texel(&self, first: u32, contribution: impl Fn(u32) -> Texel) -> Texel {
        let bits = self.sample_bits;
        let mut sum = Texel::ZERO;
        for index in 0..1 << (2 * bits) {
            let sample = first + (index >> bits) * TILE + (index & ((1 << bits) - 1));
            sum = sum.zip(contribution(sample), |a, b| a + b);
        }
        mean(sum)
    }
}
