//! Roughness that grows with the variance of the normals under a texel.
//!
//! The *moments* of a set of unit normals are a [`Texel`]. Its RGB is their mean m, and its alpha
//! is their variance v, the mean of |n − m|². That equals 1 − |m|², but is kept apart, because in
//! `f32` the rounding of |m| alone would give a flat mirror a roughness of 0.03.

use bytemuck::NoUninit;
use glam::{UVec2, Vec3};

use crate::bake::normal::{reconstruct_z, renormalised};
use crate::float::{Float, saturate};
use crate::lanes::Lanes;
use crate::storage::Storage;
use crate::texel::Texel;

/// What the source of a [`NormalReduction`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum NormalSource {
    /// Stored normals with x, y and z.
    Xyz,
    /// Stored normals with only x and y.
    Xy,
    /// The moments from an earlier reduction.
    Moments,
}

/// One step that gathers normals, or their moments, into the moments of larger texels.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct NormalReduction {
    /// The layout of the source.
    pub storage: Storage,
    /// What the source holds.
    pub source: NormalSource,
    /// 1 if the source's rows are read from the bottom up, and otherwise 0.
    pub flips: u32,
    /// The size of the source.
    pub from: UVec2,
    /// The size of the result.
    pub to: UVec2,
}

/// The source texels that one output texel covers along an axis.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// The first source texel.
    pub first: u32,
    /// The last source texel.
    pub last: u32,
    /// Where the output texel starts, in units of 1 / `to` of a source texel.
    start: u64,
    from: u32,
    to: u32,
}

impl Footprint {
    /// Returns the footprint of texel `index`, where `from` texels become `to`.
    #[inline(always)]
    pub fn new(index: u32, from: u32, to: u32) -> Self {
        let start = u64::from(index) * u64::from(from);
        let texel = |position: u64| (position / u64::from(to.max(1))) as u32;
        Self { first: texel(start), last: texel(start + u64::from(from) - 1), start, from, to }
    }

    /// Returns the fraction of the output texel that the source `texel` fills.
    #[inline(always)]
    fn weight(self, texel: u32) -> f32 {
        let start = u64::from(texel) * u64::from(self.to);
        let end = (start + u64::from(self.to)).min(self.start + u64::from(self.from));
        (end - start.max(self.start)) as u32 as f32 / self.from as f32
    }
}

#[inline(always)]
fn length_squared(Vec3 { x, y, z }: Vec3) -> f32 {
    x.fma(x, y.fma(y, z * z))
}

impl NormalReduction {
    /// Returns the stored row that holds row `y` of the source.
    #[inline(always)]
    pub fn stored_row(&self, y: u32) -> u32 {
        if self.flips == 0 { y } else { self.from.y - 1 - y }
    }

    /// Converts an unpacked texel of the source to moments.
    #[inline(always)]
    pub fn moments_of(&self, texel: Texel) -> Texel {
        if self.source == NormalSource::Moments {
            return texel;
        }
        let stored =
            if self.source == NormalSource::Xy { reconstruct_z(texel.rgb) } else { texel.rgb };
        Texel { rgb: renormalised(stored) * 2.0 - 1.0, alpha: 0.0 }
    }

    /// Returns the moments under one output texel. `load` returns those of a source texel.
    ///
    /// The variance of the whole is the mean of the parts' variances plus the variance of their
    /// means. The sums are relative to the first part, so equal normals give exactly 0.
    #[inline(always)]
    pub fn gather(columns: Footprint, rows: Footprint, load: impl Fn(u32, u32) -> Texel) -> Texel {
        let origin = load(columns.first, rows.first).rgb;
        let mut offset = Vec3::ZERO;
        let mut squares = 0.0;
        for y in rows.first..rows.last + 1 {
            let row_weight = rows.weight(y);
            for x in columns.first..columns.last + 1 {
                let weight = row_weight * columns.weight(x);
                let part = load(x, y);
                let difference = part.rgb - origin;
                offset += difference * weight;
                squares = weight.fma(part.alpha + length_squared(difference), squares);
            }
        }
        Texel { rgb: origin + offset, alpha: saturate(squares - length_squared(offset)) }
    }
}

/// Where a texture holds its roughness.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct RoughnessChannels {
    /// The layout of the texture.
    pub storage: Storage,
    /// Bit i is set if channel i holds roughness.
    pub mask: u32,
    /// 1 if the channels hold smoothness, which is 1 minus roughness, and otherwise 0.
    pub is_inverted: u32,
}

impl RoughnessChannels {
    /// Raises the perceptual roughness r of `texel` for normals with that `variance`.
    ///
    /// The von Mises–Fisher distribution with their mean has κ = |m| (3 − |m|²) / (1 − |m|²), and
    /// slopes with a variance of 1 / κ along each axis. A lobe with α = r² has α² / 2. Variances
    /// add under convolution, so the new r⁴ is r⁴ + 2 / κ.
    #[inline(always)]
    pub fn widen(&self, texel: Texel, variance: f32) -> Texel {
        let added = 2.0 * variance / (Lanes::sqrt(1.0 - variance) * (2.0 + variance));
        let oriented = |value: f32| if self.is_inverted == 0 { value } else { 1.0 - value };
        let channel = |index: u32, value: f32| {
            let roughness = saturate(oriented(value));
            let alpha = roughness * roughness;
            let widened = Lanes::sqrt(Lanes::sqrt(saturate(alpha.fma(alpha, added))));
            if self.mask >> index & 1 != 0 && variance > 0.0 { oriented(widened) } else { value }
        };
        let Texel { rgb, alpha } = texel;
        Texel::new(channel(0, rgb.x), channel(1, rgb.y), channel(2, rgb.z), channel(3, alpha))
    }
}
