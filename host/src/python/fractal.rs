//! Fractals, still or animated.

use pyo3::prelude::*;

use super::options::parse;
use super::results::HostImage;
use super::runner::Runner;
use crate::base::{Result, require};
use crate::batch::fractal::FractalRequest;
use crate::ops::fractal::FractalOptions;

/// The arguments of `oxel.fractal`. One that is `None` keeps the library's default.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct View {
    set: String,
    size: Option<String>,
    center: Option<[f64; 2]>,
    width: Option<f64>,
    c: Option<[f64; 2]>,
    iterations: Option<u32>,
    precision: Option<String>,
    palette: Option<String>,
    colors: Option<[u8; 3]>,
    offset: Option<f64>,
    passes: Option<u32>,
    tolerance: Option<u8>,
    max_pixels: u64,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Motion {
    frames: u32,
    zoom: Option<f64>,
    c_to: Vec<[f64; 2]>,
    c_turns: Option<f64>,
    cycle: Option<f64>,
}

/// The checked options of each frame.
#[pyclass(frozen, module = "oxel._native")]
pub struct Frames(Vec<FractalOptions>);

#[pymethods]
impl Frames {
    #[new]
    fn new(view: View, motion: Motion) -> Result<Self> {
        let View { center, width, c, iterations, colors, offset, passes, tolerance, .. } = view;
        let Motion { frames, zoom, c_to, c_turns, cycle } = motion;
        let request = FractalRequest {
            set: parse("set", &view.set)?,
            size: view.size.map(|text| parse("size", &text)).transpose()?,
            center,
            width,
            c,
            iterations,
            precision: view.precision.map(|text| parse("precision", &text)).transpose()?,
            palette: view.palette.map(|text| parse("palette", &text)).transpose()?,
            colors,
            offset,
            passes,
            tolerance,
            max_pixels: view.max_pixels,
            frames: Some(frames),
            zoom,
            c_to,
            c_turns,
            cycle,
        };
        request.frames().map(Self)
    }

    fn draw(&self, py: Python, runner: &Runner, index: usize) -> PyResult<HostImage> {
        runner.run(py, |worker| {
            require!(index < self.0.len(), "there is no frame {index}");
            worker.device.fractal(&self.0[index]).map(HostImage)
        })
    }
}
