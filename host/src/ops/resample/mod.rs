//! Resizing, blurring and convolution: the options, and what they come to for a given image.

pub(crate) mod cpu;
pub(crate) mod floor;
pub(crate) mod gpu;
mod recipe;
mod shape;
pub(crate) mod stage;
mod step;
mod taps;

pub(crate) use recipe::Recipe;
pub(crate) use shape::Shape;
pub(crate) use step::Step;

use crate::base::{Error, Result};
use crate::types::{DEFAULT_MAX_PIXELS, FileFormat, Filter, PixelOptions, pixel_setters};

/// It keeps a kernel under a million taps.
const MAX_SIGMA: f64 = 1e5;
/// A pass with weights up to this cannot overflow on integer pixels.
const MAX_WEIGHT: f64 = 1e12;

/// The size to make an image. A side that is worked out is rounded to nearest, and is at least 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Size {
    /// This width and height.
    Exact(u32, u32),
    /// This width, and the height that keeps the aspect.
    Width(u32),
    /// This height, and the width that keeps the aspect.
    Height(u32),
    /// Both sides times this.
    Scale(f64),
}

/// A resize, a blur or a convolution, and how to make it.
///
/// What is not set follows from the image, and the result keeps its format.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct ResampleOptions {
    operation: Operation,
    pub(crate) pixels: PixelOptions,
    file: Option<FileFormat>,
    max_pixels: u64,
}

#[derive(Clone, Debug, PartialEq)]
enum Operation {
    Resize(Size, Filter),
    Blur(f64),
    /// The kernels, and the texels from one output to the next.
    Convolve([Vec<f64>; 2], u32),
}

impl ResampleOptions {
    fn new(operation: Operation) -> Self {
        let pixels = PixelOptions::default();
        Self { operation, pixels, file: None, max_pixels: DEFAULT_MAX_PIXELS }
    }

    /// To another size: up, down or both. [`Filter::Auto`] suits any image.
    pub fn resize(size: Size, filter: Filter) -> Self {
        Self::new(Operation::Resize(size, filter))
    }

    /// A Gaussian blur, whose standard deviation is 0 to 100,000 pixels.
    pub fn blur(sigma: f64) -> Self {
        Self::new(Operation::Blur(sigma))
    }

    /// Correlation with a kernel along x and one along y, of any length and not normalised. Tap
    /// ⌊(n − 1) / 2⌋ of n lies on the output's own texel.
    pub fn convolve(x: &[f64], y: &[f64]) -> Self {
        Self::new(Operation::Convolve([x.into(), y.into()], 1))
    }

    /// As [`Self::convolve`], for the even texels only: a side of n becomes max(1, ⌊n / 2⌋).
    pub fn decimate(x: &[f64], y: &[f64]) -> Self {
        Self::new(Operation::Convolve([x.into(), y.into()], 2))
    }

    pixel_setters!();

    /// Makes what such a file holds, so that [`Image::save`](crate::Image::save) has nothing left
    /// to convert and the result is rounded once.
    pub fn for_file(self, file: FileFormat) -> Self {
        Self { file: Some(file), ..self }
    }

    /// Refuses a result with more pixels than this. The default is [`DEFAULT_MAX_PIXELS`].
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { max_pixels, ..self }
    }

    /// Refuses what is wrong whatever the image, so that none has to be read first. Running the
    /// options checks them too.
    pub fn check(&self) -> Result<()> {
        self.pixels.check()?;
        match self.operation {
            Operation::Resize(_, filter) if filter.is_extreme() => {
                refuse("min and max are for mip chains only")
            }
            Operation::Resize(Size::Exact(0, _) | Size::Width(0), _) => {
                refuse("a width is at least 1, not 0")
            }
            Operation::Resize(Size::Exact(_, 0) | Size::Height(0), _) => {
                refuse("a height is at least 1, not 0")
            }
            Operation::Resize(Size::Scale(scale), _) if !(scale > 0.0 && scale.is_finite()) => {
                refuse(format!("a scale is a finite number above 0, not {scale}"))
            }
            Operation::Blur(sigma) if !(0.0..=MAX_SIGMA).contains(&sigma) => {
                refuse(format!("sigma is from 0 to {MAX_SIGMA}, not {sigma}"))
            }
            Operation::Convolve([ref x, ref y], _) => {
                check_kernel("x", x).and(check_kernel("y", y))
            }
            _ => Ok(()),
        }
    }
}

fn check_kernel(axis: &str, kernel: &[f64]) -> Result<()> {
    match kernel.iter().find(|weight| !(0.0..=MAX_WEIGHT).contains(&weight.abs())) {
        _ if kernel.is_empty() => refuse(format!("the kernel along {axis} is empty")),
        Some(weight) => refuse(format!(
            "the kernel along {axis} has the weight {weight:e}: each must be finite, and within ±{MAX_WEIGHT:e}"
        )),
        None => Ok(()),
    }
}

fn refuse(reason: impl Into<String>) -> Result<()> {
    Err(Error::Invalid(reason.into()))
}
