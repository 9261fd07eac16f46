//! The Kuwahara filter and its options.

pub(crate) mod cpu;
pub(crate) mod frames;
pub(crate) mod gpu;
mod recipe;
mod visualise;

pub(crate) use recipe::Recipe;
pub use visualise::KuwaharaLevel;

use crate::base::{Result, require};
use crate::types::{FileFormat, PixelOptions, pixel_setters};

/// The options of the multi-scale anisotropic Kuwahara filter, which makes an image look painted.
///
/// Each pixel becomes the mean colour of the lowest-variance sectors of an ellipse that is aligned
/// with the local edge. The filter runs on each level of a pyramid, coarsest first, and a finer
/// level adds detail only where the coarser one found some. The symbols below are those of
/// Kyprianidis (2011).
///
/// Options that are not set are derived from the image, and by default the result has the image's
/// format.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct KuwaharaOptions {
    pub(crate) radius: f64,
    pub(crate) levels: u32,
    pub(crate) sharpness: f64,
    pub(crate) eccentricity: f64,
    pub(crate) sectors: u32,
    pub(crate) smoothing: f64,
    pub(crate) noise: f64,
    pub(crate) detail: f64,
    pub(crate) detail_growth: f64,
    pub(crate) detail_threshold: f64,
    pub(crate) pixels: PixelOptions,
    file: Option<FileFormat>,
}

impl Default for KuwaharaOptions {
    fn default() -> Self {
        Self {
            radius: 5.0,
            levels: 5,
            sharpness: 8.0,
            eccentricity: 1.0,
            sectors: 8,
            smoothing: 2.0,
            noise: 0.02,
            detail: 0.5,
            detail_growth: 1.25,
            detail_threshold: 0.1,
            pixels: PixelOptions::default(),
            file: None,
        }
    }
}

impl KuwaharaOptions {
    /// Returns the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the stroke radius r on each level, from 1 to 64 pixels. The default is 5. The running
    /// time grows with the square of the radius.
    pub fn radius(self, radius: f64) -> Self {
        Self { radius, ..self }
    }

    /// Sets the number of pyramid levels, from 1 to 16. The default is 5. The pyramid stops early
    /// if its width or height reaches 1.
    pub fn levels(self, levels: u32) -> Self {
        Self { levels, ..self }
    }

    /// Sets q, how strongly the lowest-variance sector is favoured, from 0 (a plain blur) to 32.
    /// The default is 8.
    pub fn sharpness(self, sharpness: f64) -> Self {
        Self { sharpness, ..self }
    }

    /// Sets 1/α, how far strokes stretch along edges, from 0 (round strokes) to 4. The default is
    /// 1.
    pub fn eccentricity(self, eccentricity: f64) -> Self {
        Self { eccentricity, ..self }
    }

    /// Sets the number of sectors N in the ellipse, either 4 or 8. The default is 8.
    pub fn sectors(self, sectors: u32) -> Self {
        Self { sectors, ..self }
    }

    /// Sets ρ, the standard deviation of the blur that smooths the stroke directions, from 0 to 32
    /// pixels. The default is 2.
    pub fn smoothing(self, smoothing: f64) -> Self {
        Self { smoothing, ..self }
    }

    /// Sets τw, the standard deviation of colour below which all sectors count as equally uniform,
    /// from 0.0001 to 1. The default is 0.02.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// Sets ps, how readily a level adds its detail to the coarser level's result, from 0 to 100.
    /// The default is 0.5.
    pub fn detail(self, detail: f64) -> Self {
        Self { detail, ..self }
    }

    /// Sets pd, the factor by which [`Self::detail`] grows from each level to the next coarser one,
    /// from 0.1 to 10. The default is 1.25.
    pub fn detail_growth(self, detail_growth: f64) -> Self {
        Self { detail_growth, ..self }
    }

    /// Sets τv, the amount subtracted from each level's detail weight, from 0 to 10. The default is
    /// 0.1.
    pub fn detail_threshold(self, detail_threshold: f64) -> Self {
        Self { detail_threshold, ..self }
    }

    pixel_setters!();

    /// Produces pixels that `file` can store, so that [`Image::save`](crate::Image::save) has
    /// nothing left to convert and the result is rounded only once.
    pub fn for_file(self, file: FileFormat) -> Self {
        Self { file: Some(file), ..self }
    }

    /// Checks that the options are in range, so that errors can be reported before an image is
    /// read. Running the filter also checks them.
    pub fn check(&self) -> Result<()> {
        for (name, value, low, high) in [
            ("radius", self.radius, 1.0, 64.0),
            ("levels", self.levels.into(), 1.0, 16.0),
            ("sharpness", self.sharpness, 0.0, 32.0),
            ("eccentricity", self.eccentricity, 0.0, 4.0),
            ("smoothing", self.smoothing, 0.0, 32.0),
            ("noise", self.noise, 1e-4, 1.0),
            ("detail", self.detail, 0.0, 100.0),
            ("detail-growth", self.detail_growth, 0.1, 10.0),
            ("detail-threshold", self.detail_threshold, 0.0, 10.0),
        ] {
            require!(
                (low..=high).contains(&value),
                "{name} must be from {low} to {high}, not {value}"
            );
        }
        require!(matches!(self.sectors, 4 | 8), "sectors must be 4 or 8, not {}", self.sectors);
        self.pixels.check()
    }
}
