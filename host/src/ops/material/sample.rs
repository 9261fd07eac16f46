//! A sample of an image's texels, which tells what kind of map the image is.

// Only targets ask about more than greyness.
#![cfg_attr(not(feature = "batch"), allow(dead_code))]

use oxel_shared::texel::Texel;

use crate::base::simd;
use crate::types::{Image, ImageInfo};

/// The most rows and the most columns to look at.
const MAX_SIDE: u32 = 256;
/// How far the channels of a grey texel may differ. JPEG gives grey a little colour.
const GREY_TOLERANCE: f32 = 4.5 / 255.0;
/// How far from 0 or from 1 an alpha may be, and still count as that.
const ALPHA_TOLERANCE: f32 = 8.5 / 255.0;

/// The stored values of texels that are spread evenly over an image.
pub struct TexelSample(Vec<Texel>);

impl TexelSample {
    pub fn of(image: &Image) -> Self {
        let ImageInfo { width, height, format, .. } = image.info();
        // An odd step does not fall in with the patterns of an atlas or a checkerboard.
        let step = |side: u32| (side.div_ceil(MAX_SIDE) | 1) as usize;
        let mut row = vec![Texel::ZERO; width as usize];
        let mut texels = Vec::new();
        for y in (0..height).step_by(step(height)) {
            simd::unpack(format.storage(), image.row(y), &mut row);
            texels.extend(row.iter().step_by(step(width)));
        }
        Self(texels)
    }

    fn fraction(&self, test: impl Fn(Texel) -> bool) -> f64 {
        self.0.iter().filter(|&&texel| test(texel)).count() as f64 / self.0.len() as f64
    }

    pub fn is_grey(&self) -> bool {
        let is_grey = |Texel { rgb, .. }: Texel| {
            (rgb.x - rgb.y).abs() <= GREY_TOLERANCE && (rgb.z - rgb.y).abs() <= GREY_TOLERANCE
        };
        self.fraction(is_grey) >= 0.999
    }

    pub fn is_opaque(&self) -> bool {
        self.0.iter().all(|texel| texel.alpha >= 1.0 - ALPHA_TOLERANCE)
    }

    /// Returns whether some texels are transparent, and most of the others opaque.
    pub fn is_cutout(&self) -> bool {
        let transparent = self.fraction(|texel| texel.alpha <= ALPHA_TOLERANCE);
        let opaque = self.fraction(|texel| texel.alpha >= 1.0 - ALPHA_TOLERANCE);
        transparent > 0.0 && 2.0 * opaque > 1.0 - transparent
    }

    /// Returns whether the texels are tangent-space normals: unit vectors that point outwards.
    pub fn holds_normals(&self) -> bool {
        let is_outward = |texel: Texel| texel.rgb.z >= 0.5 && is_unit(texel);
        self.fraction(is_outward) >= 0.9 && self.is_centred(0.1) && !self.is_grey()
    }

    /// Returns whether the texels could be normals of some kind: in object space, not normalised,
    /// with no z, or in an atlas with much padding.
    pub fn may_hold_normals(&self) -> bool {
        let has_usual_blue = |texel: Texel| texel.rgb.z >= 0.7 || texel.rgb.z == 0.0;
        let is_tangent_space = self.is_centred(0.2) && self.fraction(has_usual_blue) >= 0.8;
        let is_padding = |texel: Texel| texel.rgb.x + texel.rgb.y + texel.rgb.z == 0.0;
        let units = self.fraction(is_unit) / (1.0 - self.fraction(is_padding));
        (is_tangent_space || units >= 0.8) && !self.is_grey()
    }

    /// Returns whether the mean x and y of the vectors are within `limit` of 0.
    fn is_centred(&self, limit: f64) -> bool {
        let is_near = |value: fn(&Texel) -> f32| {
            let sum: f64 = self.0.iter().map(|texel| f64::from(value(texel))).sum();
            (2.0 * sum / self.0.len() as f64 - 1.0).abs() <= limit
        };
        is_near(|texel| texel.rgb.x) && is_near(|texel| texel.rgb.y)
    }
}

/// Returns whether a stored vector has a length of about 1.
fn is_unit(texel: Texel) -> bool {
    let vector = texel.rgb * 2.0 - 1.0;
    (0.8..=1.2).contains(&(vector.x * vector.x + vector.y * vector.y + vector.z * vector.z))
}
