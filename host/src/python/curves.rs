//! Curves to polylines.

use std::path::PathBuf;

use glam::Vec2;
use oxel_shared::tessellate::Curve;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use super::arrays::Samples;
use super::options::parse;
use super::results::HostImage;
use super::runner::Runner;
use crate::base::{Error, Result, require};
use crate::batch::curves::{CurveOutput, CurveRequest};
use crate::io::drawing::Drawing;
use crate::types::Polylines;

/// The arguments of `oxel.tessellate`. One that is `None` keeps the library's default.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Subdivision {
    rule: String,
    tolerance: Option<f32>,
    scale: Option<f64>,
    max_vertices: Option<u32>,
    max_pixels: u64,
}

impl Subdivision {
    fn request(&self) -> Result<CurveRequest> {
        let Self { tolerance, scale, max_vertices, .. } = *self;
        Ok(CurveRequest { rule: parse("rule", &self.rule)?, tolerance, scale, max_vertices })
    }
}

/// Polylines, with the drawing that they came from if there was one.
#[pyclass(frozen, module = "oxel._native")]
pub struct Lines {
    polylines: Polylines,
    drawing: Option<Drawing>,
    /// The limit for a preview.
    max_pixels: u64,
}

#[pymethods]
impl Lines {
    /// Tessellates the SVG at `path`, or else `random` curves.
    #[staticmethod]
    fn of_drawing(
        py: Python,
        runner: &Runner,
        path: Option<PathBuf>,
        random: usize,
        subdivision: Subdivision,
    ) -> PyResult<Self> {
        runner.run(py, |worker| {
            let request = subdivision.request()?;
            let options = request.options()?;
            let drawing = request.drawing(path.as_deref(), random)?;
            for warning in path.iter().flat_map(|path| drawing.warnings(path)) {
                worker.warn(warning);
            }
            let polylines = drawing.join(&worker.device.tessellate(drawing.curves(), &options)?)?;
            Ok(Self { polylines, drawing: Some(drawing), max_pixels: subdivision.max_pixels })
        })
    }

    #[staticmethod]
    fn of_points(
        py: Python,
        runner: &Runner,
        points: PyBuffer<f32>,
        subdivision: Subdivision,
    ) -> PyResult<Self> {
        let shape = points.shape().to_vec();
        let coordinates = points.to_vec(py)?;
        runner.run(py, |worker| {
            require!(
                matches!(shape[..], [_, 2..=4, 2]),
                "curves have the shape (count, 2 to 4 control points, 2), not {shape:?}"
            );
            require!(subdivision.scale.is_none(), "`scale` is for an SVG: multiply the points");
            let curve = |points: &[Vec2]| match *points {
                [start, end] => Curve::line(start, end),
                [start, control, end] => Curve::quadratic(start, control, end),
                _ => Curve::cubic(points[0], points[1], points[2], points[3]),
            };
            let curves =
                Vec::from_iter(bytemuck::cast_slice(&coordinates).chunks(shape[1]).map(curve));
            let polylines =
                worker.device.tessellate(&curves, &subdivision.request()?.options()?)?;
            Ok(Self { polylines, drawing: None, max_pixels: subdivision.max_pixels })
        })
    }

    fn vertices(&self) -> Samples {
        let vertices = self.polylines.vertices();
        Samples::new(bytemuck::cast_slice(vertices).into(), vec![vertices.len(), 2], "<f4")
    }

    fn offsets(&self) -> Samples {
        let offsets = self.polylines.offsets();
        Samples::new(bytemuck::cast_slice(offsets).into(), vec![offsets.len()], "<u4")
    }

    fn save(
        &self,
        py: Python,
        runner: &Runner,
        path: PathBuf,
        show_vertices: bool,
    ) -> PyResult<()> {
        runner.run(py, |_| {
            let output = CurveOutput::new(&path, show_vertices)?;
            output.check_size(self.drawing()?, self.max_pixels)?;
            output.save(self.drawing()?, &self.polylines)
        })
    }

    fn preview(&self, py: Python, runner: &Runner, show_vertices: bool) -> PyResult<HostImage> {
        runner.run(py, |_| {
            self.drawing()?.preview_info(self.max_pixels)?;
            self.drawing()?.preview(&self.polylines, show_vertices).map(HostImage)
        })
    }
}

impl Lines {
    fn drawing(&self) -> Result<&Drawing> {
        let reason = "these polylines came from an array, so they have no page to be drawn on";
        self.drawing.as_ref().ok_or_else(|| Error::Invalid(reason.into()))
    }
}
