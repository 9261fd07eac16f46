//! The Kuwahara filter: its options.

pub(crate) mod cpu;
pub(crate) mod frames;
pub(crate) mod gpu;
mod pictures;
mod recipe;

pub use pictures::KuwaharaLevel;
pub(crate) use recipe::Recipe;

use crate::base::{Result, require};
use crate::types::{FileFormat, PixelOptions, pixel_setters};

/// How to paint an image with the multi-scale anisotropic Kuwahara filter.
///
/// Each pixel takes the mean colour of the evenest sectors of an ellipse that lies along its edge.
/// That is done on each level of a pyramid, from the coarsest, and a finer level adds detail only
/// where the coarser one found some. The symbols are those of Kyprianidis (2011).
///
/// What is not set follows from the image, and the result keeps its format.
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
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The size of a stroke on each level, r: 1 to 64 pixels, and 5 by default. The time grows with
    /// its square.
    pub fn radius(self, radius: f64) -> Self {
        Self { radius, ..self }
    }

    /// The levels of the pyramid: 1 to 16, and 5 by default. It ends sooner where a side comes to
    /// 1.
    pub fn levels(self, levels: u32) -> Self {
        Self { levels, ..self }
    }

    /// How much the evenest sector wins, q: 0, which only blurs, to 32, and 8 by default.
    pub fn sharpness(self, sharpness: f64) -> Self {
        Self { sharpness, ..self }
    }

    /// How far strokes stretch along edges, 1/α: 0, which keeps them round, to 4, and 1 by default.
    pub fn eccentricity(self, eccentricity: f64) -> Self {
        Self { eccentricity, ..self }
    }

    /// The sectors of the ellipse, N: 4, or 8 by default.
    pub fn sectors(self, sectors: u32) -> Self {
        Self { sectors, ..self }
    }

    /// The deviation of the blur that evens out the strokes' directions, ρ: 0 to 32 pixels, and 2
    /// by default.
    pub fn smoothing(self, smoothing: f64) -> Self {
        Self { smoothing, ..self }
    }

    /// The deviation of colour under which all sectors count as even, τw: 0.0001 to 1, and 0.02 by
    /// default.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// How readily a level adds its detail to the coarser one's painting, ps: 0 to 100, and 0.5 by
    /// default.
    pub fn detail(self, detail: f64) -> Self {
        Self { detail, ..self }
    }

    /// What that is multiplied by from a level to the next coarser, pd: 0.1 to 10, and 1.25 by
    /// default.
    pub fn detail_growth(self, detail_growth: f64) -> Self {
        Self { detail_growth, ..self }
    }

    /// What is taken off each level's share of detail, τv: 0 to 10, and 0.1 by default.
    pub fn detail_threshold(self, detail_threshold: f64) -> Self {
        Self { detail_threshold, ..self }
    }

    pixel_setters!();

    /// Makes what such a file holds, so that [`Image::save`](crate::Image::save) has nothing left
    /// to convert and the result is rounded once.
    pub fn for_file(self, file: FileFormat) -> Self {
        Self { file: Some(file), ..self }
    }

    /// Refuses what is out of range, so that no image has to be read first. Running the options
    /// checks them too.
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
            require!((low..=high).contains(&value), "{name} is from {low} to {high}, not {value}");
        }
        require!(matches!(self.sectors, 4 | 8), "sectors is 4 or 8, not {}", self.sectors);
        self.pixels.check()
    }
}
