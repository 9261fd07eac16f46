//! Mandelbrot and Julia sets: their options.

pub(crate) mod animation;
mod cpu;
pub(crate) mod gpu;
mod gradient;
mod recipe;
pub(crate) mod renderer;
mod view;

use std::fmt;

pub(crate) use cpu::seconds as cpu_seconds;
pub(crate) use recipe::Recipe;

use crate::base::Result;
use crate::types::{DEFAULT_MAX_PIXELS, FileFormat};

/// What becomes of the number of steps that a point takes to escape.
///
/// The inside of the set is black. The gradients follow a smooth count, and so have no bands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Palette {
    /// Deep blue through white to amber.
    Ocean,
    /// Wine through orange to cream.
    Fire,
    /// Pine through moss to straw.
    Forest,
    /// Indigo through rose to peach.
    Dusk,
    /// Dark to light.
    Grey,
    /// Cinelerra's bands: red, green and blue are the count plus one times these, modulo 256.
    Classic([u8; 3]),
    /// No colours, but the counts themselves as [`Format::R32F`](crate::Format::R32F), from one
    /// pass.
    Counts,
}

impl Palette {
    /// [`Self::Classic`] with Cinelerra's default multipliers.
    pub const CLASSIC: Self = Self::Classic([3, 5, 7]);
}

/// The floats that orbits are followed in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// `f32` while it has 16 numbers to a pixel, and `f64` from there on.
    Auto,
    /// `f32`, even where it shows blocks.
    F32,
    /// `f64`.
    F64,
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

/// A view of the Mandelbrot set or of a Julia set, and how to draw it.
///
/// A point's count is the first n at which |zₙ|² > 4, where zₙ₊₁ = zₙ² + c. Points are given as
/// their real and imaginary parts. The picture is opaque sRGB in
/// [`Format::Rgba8`](crate::Format::Rgba8).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct FractalOptions {
    /// Absent for the Mandelbrot set.
    c: Option<[f64; 2]>,
    pub(crate) size: [u32; 2],
    center: [f64; 2],
    width: Option<f64>,
    zoom: f64,
    flips_y: bool,
    pub(crate) iterations: u32,
    pub(crate) precision: Precision,
    pub(crate) palette: Palette,
    pub(crate) offset: f64,
    pub(crate) passes: u32,
    pub(crate) tolerance: u8,
    max_pixels: u64,
    file: Option<FileFormat>,
}

impl FractalOptions {
    /// The constant c that `oxel fractal julia` draws by default.
    pub const DEFAULT_JULIA: [f64; 2] = [-0.8, 0.156];

    /// The whole Mandelbrot set: a pixel is c, and z starts at 0.
    pub fn mandelbrot() -> Self {
        Self {
            c: None,
            size: [1920, 1080],
            center: [-0.5, 0.0],
            width: None,
            zoom: 1.0,
            flips_y: false,
            iterations: 1000,
            precision: Precision::Auto,
            palette: Palette::Ocean,
            offset: 0.0,
            passes: 1,
            tolerance: 10,
            max_pixels: DEFAULT_MAX_PIXELS,
            file: None,
        }
    }

    /// The whole Julia set of c, whose parts are from −16 to 16: a pixel is where z starts. If |c|
    /// is over 2, z has to pass that in place of 2.
    pub fn julia(x: f64, y: f64) -> Self {
        Self { c: Some([x, y]), center: [0.0; 2], ..Self::mandelbrot() }
    }

    /// The size of the picture, 1920×1080 by default.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: [width, height], ..self }
    }

    /// The point in the middle of the picture.
    pub fn center(self, x: f64, y: f64) -> Self {
        Self { center: [x, y], ..self }
    }

    /// How much of the real axis it shows. Pixels are square. By default the whole set fits.
    pub fn width(self, width: f64) -> Self {
        Self { width: Some(width), ..self }
    }

    /// Divides that width by `zoom`.
    pub fn zoom(self, zoom: f64) -> Self {
        Self { zoom, ..self }
    }

    /// Stores the bottom row first, as OpenGL does.
    pub fn flip_y(self, flips_y: bool) -> Self {
        Self { flips_y, ..self }
    }

    /// The count at which a point is taken to be inside: 1 to 2²², and 1000 by default.
    pub fn iterations(self, iterations: u32) -> Self {
        Self { iterations, ..self }
    }

    /// [`Precision::Auto`] by default.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// [`Palette::Ocean`] by default.
    pub fn palette(self, palette: Palette) -> Self {
        Self { palette, ..self }
    }

    /// Rotates the palette, where 256 is once round. [`Palette::Classic`] adds the whole part to the
    /// count.
    pub fn offset(self, offset: f64) -> Self {
        Self { offset, ..self }
    }

    /// The most samples that a pixel gets: 1, the default, to 4096. After the first pass, each adds
    /// one to the pixels that stand out, from another place within them.
    pub fn passes(self, passes: u32) -> Self {
        Self { passes, ..self }
    }

    /// A pixel stands out if a channel is more than this many codes from a neighbour's. It is 10 by
    /// default.
    pub fn tolerance(self, tolerance: u8) -> Self {
        Self { tolerance, ..self }
    }

    /// Refuses a larger picture. The default is [`DEFAULT_MAX_PIXELS`].
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { max_pixels, ..self }
    }

    /// Refuses a size that such a file cannot hold. For EXR, it makes [`Palette::Counts`].
    pub fn for_file(self, file: FileFormat) -> Self {
        Self { file: Some(file), ..self }
    }

    /// Refuses what is out of range or too deep for `f64`. Running the options checks them too.
    pub fn check(&self) -> Result<()> {
        Recipe::new(self).map(drop)
    }

    /// As [`Self::check`], and tells which precision the view will be drawn in.
    pub fn precision_used(&self) -> Result<Precision> {
        Ok(if Recipe::new(self)?.is_f64 { Precision::F64 } else { Precision::F32 })
    }
}
