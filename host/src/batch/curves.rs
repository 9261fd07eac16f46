//! The arguments of a tessellation, as the command and the Python module take them.

use std::path::Path;

use super::value::{Value, enumerations};
use crate::base::spelling::choose;
use crate::base::{Error, Result, open, require};
use crate::io::drawing::{Drawing, PolylineFormat};
use crate::ops::tessellate::{Rule, TessellateOptions};
use crate::types::{FileFormat, Polylines};

/// A [`Rule`] without its value.
#[derive(Clone, Copy, PartialEq)]
pub enum RuleName {
    Tolerance,
    Curvature,
}

enumerations! {
    RuleName { Tolerance "tolerance", Curvature "curvature" }
}

/// An argument that is `None` keeps the library's default.
pub struct CurveRequest {
    pub rule: RuleName,
    pub tolerance: Option<f32>,
    pub scale: Option<f64>,
    pub max_vertices: Option<u32>,
}

impl CurveRequest {
    /// Checks every argument, and returns the options.
    pub fn options(&self) -> Result<TessellateOptions> {
        if let Some(scale) = self.scale {
            let is_valid = scale > 0.0 && scale.is_finite();
            require!(is_valid, "`scale` must be a finite number above 0, not {scale}");
        }
        let mut options = TessellateOptions::new();
        if self.rule == RuleName::Curvature {
            require!(self.tolerance.is_none(), "the curvature rule takes no `tolerance`");
            options = options.rule(Rule::Curvature);
        }
        let options = self.tolerance.into_iter().fold(options, TessellateOptions::tolerance);
        let options = self.max_vertices.into_iter().fold(options, TessellateOptions::max_vertices);
        options.check().map(|()| options)
    }

    /// Reads the SVG at `path`, or else makes `random` curves.
    pub fn drawing(&self, path: Option<&Path>, random: usize) -> Result<Drawing> {
        self.options()?.check_count(random)?;
        let Some(path) = path else {
            return Drawing::random(random, self.scale.unwrap_or(Drawing::DEFAULT_RANDOM_SIDE));
        };
        let read = || Drawing::read(open::input(path)?, self.scale.unwrap_or(1.0));
        read().map_err(|error| error.in_file(path))
    }
}

/// A file that polylines can be saved in.
pub struct CurveOutput<'a> {
    path: &'a Path,
    /// It is `None` for a PNG preview.
    format: Option<PolylineFormat>,
    shows_vertices: bool,
}

impl<'a> CurveOutput<'a> {
    pub fn new(path: &'a Path, shows_vertices: bool) -> Result<Self> {
        let is_preview = FileFormat::of(path).ok() == Some(FileFormat::Png);
        let format = PolylineFormat::of(path);
        let reason = match format {
            None if !is_preview => "cannot write polylines there: use .svg, .json, .obj or .png",
            Some(_) if shows_vertices => "`show-vertices` is for a .png",
            _ => return Ok(Self { path, format, shows_vertices }),
        };
        Err(Error::Invalid(reason.into()).in_file(path))
    }

    /// Refuses a preview of more than `max_pixels`.
    pub fn check_size(&self, drawing: &Drawing, max_pixels: u64) -> Result<()> {
        match self.format {
            Some(_) => Ok(()),
            None => drawing.preview_info(max_pixels).map(drop).map_err(|it| it.in_file(self.path)),
        }
    }

    pub fn save(&self, drawing: &Drawing, polylines: &Polylines) -> Result<()> {
        if let Some(format) = self.format {
            return drawing.save_polylines(polylines, self.path, format);
        }
        let preview = drawing.preview(polylines, self.shows_vertices);
        preview.map_err(|error| error.in_file(self.path))?.save(self.path)
    }
}
