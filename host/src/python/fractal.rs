//! Fractals, still or animated.

use pyo3::prelude::*;

use super::options::{choose, parse};
use super::results::HostImage;
use super::runner::Runner;
use crate::base::{Result, require};
use crate::ops::fractal::animation::Animation;
use crate::ops::fractal::{FractalOptions, Palette, Precision};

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

impl View {
    fn palette(&self) -> Result<Option<Palette>> {
        use Palette::*;
        let palettes = [
            ("ocean", Ocean),
            ("fire", Fire),
            ("forest", Forest),
            ("dusk", Dusk),
            ("grey", Grey),
            ("gray", Grey),
            ("classic", Palette::CLASSIC),
            ("counts", Counts),
        ];
        let named = self.palette.as_ref().map(|name| choose("palette", name, &palettes));
        let named = named.transpose()?;
        let takes_colors = matches!(named, None | Some(Classic(_)));
        require!(takes_colors || self.colors.is_none(), "`colors` is for the classic palette");
        Ok(self.colors.map(Classic).or(named))
    }

    fn options(&self) -> Result<FractalOptions> {
        let is_julia = choose("set", &self.set, &[("mandelbrot", false), ("julia", true)])?;
        require!(
            is_julia || self.c.is_none(),
            "only a Julia set has a c: in the Mandelbrot set, each pixel is a c"
        );
        let [x, y] = self.c.unwrap_or(FractalOptions::DEFAULT_JULIA);
        let mut options =
            if is_julia { FractalOptions::julia(x, y) } else { FractalOptions::mandelbrot() };
        if let Some(size) = &self.size {
            options.size = parse("size", size)?;
        }
        if let Some(name) = &self.precision {
            let all = [("auto", Precision::Auto), ("f32", Precision::F32), ("f64", Precision::F64)];
            options.precision = choose("precision", name, &all)?;
        }
        options.palette = self.palette()?.unwrap_or(options.palette);
        options.iterations = self.iterations.unwrap_or(options.iterations);
        options.offset = self.offset.unwrap_or(options.offset);
        options.passes = self.passes.unwrap_or(options.passes);
        options.tolerance = self.tolerance.unwrap_or(options.tolerance);
        let options = self.center.into_iter().fold(options, |options, [x, y]| options.center(x, y));
        Ok(self.width.into_iter().fold(options, FractalOptions::width).max_pixels(self.max_pixels))
    }
}

/// The checked options of each frame.
#[pyclass(frozen, module = "oxel._native")]
pub struct Frames(Vec<FractalOptions>);

#[pymethods]
impl Frames {
    #[new]
    fn new(view: View, motion: Motion) -> Result<Self> {
        let Motion { frames, zoom, c_to, c_turns, cycle } = motion;
        let animation = Animation::new(frames);
        let animation = c_to.into_iter().fold(animation, |animation, [x, y]| animation.c_to(x, y));
        let animation = zoom.into_iter().fold(animation, Animation::zoom);
        let animation = c_turns.into_iter().fold(animation, Animation::c_turns);
        let animation = cycle.into_iter().fold(animation, Animation::cycle);
        let frames = animation.frames(&view.options()?)?;
        frames.iter().try_for_each(FractalOptions::check).map(|()| Self(frames))
    }

    fn draw(&self, py: Python, runner: &Runner, index: usize) -> PyResult<HostImage> {
        runner.run(py, |worker| {
            require!(index < self.0.len(), "there is no frame {index}");
            worker.device.fractal(&self.0[index]).map(HostImage)
        })
    }
}
