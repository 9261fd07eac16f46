//! The motion between the frames of a fractal animation. It uses `libm`, so that every platform
//! computes the same frames.

use std::f64::consts::TAU;

use super::FractalOptions;
use crate::base::{Result, require};

const MAX_FRAMES: u32 = 100_000;

/// The motion of a fractal animation: any of a zoom, a path for a Julia set's constant c, and a
/// rotating palette.
///
/// A zoom or a path reaches its end in the last frame. A rotation reaches its end one frame later,
/// so a whole number of turns loops seamlessly.
///
/// ```
/// use oxel::{Animation, Device, FractalOptions};
///
/// let first = FractalOptions::mandelbrot().size(32, 18);
/// let frames = Animation::new(3).zoom(100.0).frames(&first)?;
/// assert_eq!(frames[1], first.zoom(10.0));
/// assert_eq!(Device::cpu().fractal_frames(&frames)?.count(), 3);
/// # Ok::<(), oxel::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Animation {
    frames: u32,
    zoom: f64,
    path: Vec<[f64; 2]>,
    c_turns: f64,
    palette_turns: f64,
}

impl Animation {
    /// Starts an animation of 1 to 100,000 frames, in which nothing moves yet.
    pub fn new(frames: u32) -> Self {
        Self { frames, zoom: 1.0, path: Vec::new(), c_turns: 0.0, palette_turns: 0.0 }
    }

    /// Zooms at a constant rate, reaching a magnification of `zoom` in the last frame. A value
    /// below 1 zooms out.
    pub fn zoom(self, zoom: f64) -> Self {
        Self { zoom, ..self }
    }

    /// Extends the path of c with a straight segment to (`x`, `y`). Every segment takes the same
    /// time.
    pub fn c_to(mut self, x: f64, y: f64) -> Self {
        self.path.push([x, y]);
        self
    }

    /// Rotates c about the origin this many times.
    pub fn c_turns(self, c_turns: f64) -> Self {
        Self { c_turns, ..self }
    }

    /// Rotates the palette this many times.
    pub fn cycle(self, palette_turns: f64) -> Self {
        Self { palette_turns, ..self }
    }

    /// Returns the options of each frame, starting from `first`.
    pub fn frames(&self, first: &FractalOptions) -> Result<Vec<FractalOptions>> {
        let Self { frames, zoom, c_turns, palette_turns, .. } = *self;
        require!(
            (1..=MAX_FRAMES).contains(&frames),
            "an animation must have 1 to {MAX_FRAMES} frames, not {frames}"
        );
        require!(
            zoom > 0.0 && zoom.is_finite(),
            "the zoom must be a finite number above 0, not {zoom}"
        );
        let mut numbers = self.path.as_flattened().iter().chain([&c_turns, &palette_turns]);
        require!(
            numbers.all(|value| value.is_finite()),
            "the path of c and the numbers of turns must be finite numbers"
        );
        require!(
            first.c.is_some() || self.path.is_empty() && c_turns == 0.0,
            "only a Julia set has a c to move: in the Mandelbrot set, each pixel is a c"
        );
        let path = first.c.map(|c| [&[c], &*self.path].concat());
        let count = f64::from(frames);
        let frame = |number: f64| {
            let fraction = number / (count - 1.0).max(1.0);
            let (sin, cos) = libm::sincos(TAU * c_turns * number / count);
            let rotated = |[x, y]: [f64; 2]| [x * cos - y * sin, x * sin + y * cos];
            FractalOptions {
                c: path.as_ref().map(|path| rotated(point_along(path, fraction))),
                zoom: first.zoom * libm::pow(zoom, fraction),
                offset: first.offset + 256.0 * palette_turns * number / count,
                ..first.clone()
            }
        };
        Ok((0..frames).map(f64::from).map(frame).collect())
    }
}

fn point_along(path: &[[f64; 2]], fraction: f64) -> [f64; 2] {
    let position = fraction * (path.len() - 1) as f64;
    let from = path[position.floor() as usize];
    let to = path[position.ceil() as usize];
    [0, 1].map(|axis| from[axis] + position.fract() * (to[axis] - from[axis]))
}
