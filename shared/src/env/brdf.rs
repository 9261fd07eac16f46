//! The split-sum table: how much of a white sky each BRDF reflects, by view angle and roughness.

use core::f32::consts::TAU;

use glam::Vec3;

use super::sphere::{dot, normalised};
use super::trigonometry::sin_cos;
use crate::float::{Float, clamp, inverse_sqrt, power, reciprocal};
use crate::lanes::Lanes;
use crate::texel::Texel;

/// The number of samples in each integral.
pub const SAMPLES: u32 = 2048;

/// A point of the Fibonacci lattice on half a cylinder. The other half is its mirror image.
#[derive(Clone, Copy)]
pub struct LatticePoint {
    height: f32,
    sin: f32,
    cos: f32,
}

impl LatticePoint {
    /// Returns point `index` of [`SAMPLES`].
    #[inline(always)]
    pub fn new(index: u32) -> Self {
        let golden = index.wrapping_mul(0x9e37_79b9) >> 8;
        let (sin, cos) = sin_cos(golden as f32 * (1.0 / (1 << 25) as f32));
        Self { height: (index as f32 + 0.5) * (1.0 / SAMPLES as f32), sin, cos }
    }

    /// Returns this point's share of the GGX scale and bias, and of the Charlie albedo. `cosine` is
    /// N·V.
    #[inline(always)]
    pub fn reflectance(self, cosine: f32, roughness: f32) -> Vec3 {
        let view = Vec3::new(Lanes::sqrt((-cosine).fma(cosine, 1.0)), 0.0, cosine);
        let alpha = roughness * roughness;
        let (ggx, fresnel) = self.ggx(view, alpha);
        Vec3::new(ggx - ggx * fresnel, ggx * fresnel, self.charlie(view, alpha))
    }

    /// Samples a visible normal. Returns the fraction of the reflection that height-correlated
    /// Smith shadowing lets out, and Schlick's (1 − V·H)⁵.
    ///
    /// When the surface is stretched to α = 1, visible normals reflect the view uniformly over a
    /// spherical cap.
    #[inline(always)]
    fn ggx(self, view: Vec3, alpha: f32) -> (f32, f32) {
        let masking = |cosine: f32| {
            let square = (cosine * cosine).fma((-alpha).fma(alpha, 1.0), alpha * alpha);
            square * inverse_sqrt::<3>(square)
        };
        let stretch = Vec3::new(alpha, alpha, 1.0);
        let stretched = normalised(view * stretch);
        let half = normalised(
            (self.at_height(self.height.fma(1.0 + stretched.z, -stretched.z)) + stretched)
                * stretch,
        );
        let facing = clamp(dot(view, half), 0.0, 1.0);
        let light = clamp((2.0 * facing).fma(half.z, -view.z), 0.0, 1.0);
        let both = light.fma(masking(view.z), view.z * masking(light));
        let grazing = (1.0 - facing) * (1.0 - facing);
        (
            light * (view.z + masking(view.z)) * reciprocal::<3>(both),
            grazing * grazing * (1.0 - facing),
        )
    }

    /// Samples the hemisphere, more densely near the horizon, where sheen is strongest. The
    /// visibility term is Ashikhmin's, limited to 1.
    #[inline(always)]
    fn charlie(self, view: Vec3, alpha: f32) -> f32 {
        let light = self.at_height(self.height * self.height);
        let half = normalised(view + light);
        let inverse_alpha = reciprocal::<3>(alpha);
        let sin_squared = clamp((-half.z).fma(half.z, 1.0), 1e-20, 1.0);
        let falloff = clamp(power(sin_squared, 0.5 * inverse_alpha), 1e-15, 1.0);
        let distribution = (2.0 + inverse_alpha) * (1.0 / TAU) * falloff;
        let visibility = 0.25 * reciprocal::<3>((-light.z).fma(view.z, light.z + view.z));
        distribution * clamp(visibility, 0.0, 1.0) * light.z * (2.0 * TAU * self.height)
    }

    #[inline(always)]
    fn at_height(self, z: f32) -> Vec3 {
        let radius = Lanes::sqrt(clamp((-z).fma(z, 1.0), 0.0, 1.0));
        Vec3::new(radius * self.cos, radius * self.sin, z)
    }
}

/// Returns the N·V of a column, or the roughness of a row, in a table of `size`.
#[inline(always)]
pub fn coordinate(index: u32, size: u32) -> f32 {
    (index as f32 + 0.5) / size as f32
}

/// Returns the table's texel, from the sum of every point's [`LatticePoint::reflectance`].
#[inline(always)]
pub fn texel(sum: Vec3) -> Texel {
    Texel { rgb: sum * (1.0 / SAMPLES as f32), alpha: 1.0 }
}
