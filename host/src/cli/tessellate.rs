//! `oxel tessellate`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::batch::paths::{protect_inputs, require_creatable};
use crate::cli::common::{Common, counted};
use crate::cli::errors::{Usage, with_advice};
use crate::cli::files::input;
use crate::io::drawing::{Drawing, PolylineFormat};
use crate::ops::tessellate::{Rule, TessellateOptions};
use crate::types::FileFormat;
use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::json;

/// Turn an SVG's curves into polylines
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel tessellate logo.svg -o logo.json --tolerance 0.1\n  \
        oxel tessellate icon.svg -o icon.png --scale 32 --show-vertices\n  \
        oxel tessellate --random 256 --rule curvature -o chain.obj")]
pub struct TessellateArgs {
    /// An SVG or SVGZ file
    #[arg(value_name = "IN", required_unless_present = "random", value_parser = input::one())]
    input: Option<PathBuf>,
    /// A .svg, .json or .obj file for the polylines, or a .png preview of them
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Instead of reading a file, generate a chain of N random quadratic curves in a square
    #[arg(long, value_name = "N", conflicts_with = "input")]
    random: Option<usize>,
    /// Maximum distance between a curve and its polyline, in output pixels [default: 0.25]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    tolerance: Option<f32>,
    /// How to choose the number of vertices for each curve
    #[arg(long, value_name = "R", default_value = "tolerance")]
    rule: RuleName,
    /// Output pixels per SVG pixel [default: 1]; with --random, the side of the square [default:
    /// 1024]
    #[arg(long, value_name = "S", value_parser = scale, allow_hyphen_values = true)]
    scale: Option<f64>,
    /// Mark the vertices in a .png
    #[arg(long)]
    show_vertices: bool,
    /// Fail if the curves need more vertices than this; at most 2^31 [default: 2^28]
    #[arg(long, value_name = "N")]
    max_vertices: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum RuleName {
    /// As many as are needed to stay within --tolerance
    Tolerance,
    /// 16 times the curve's curvature, clamped to between 4 and 32, as in cuda-samples
    Curvature,
}

fn scale(text: &str) -> Result<f64, &'static str> {
    let is_valid = |scale: &f64| *scale > 0.0 && scale.is_finite();
    text.parse().ok().filter(is_valid).ok_or("expected a finite number over 0")
}

impl TessellateArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        let options = self.options()?;
        let polyline_format = self.polyline_format()?;
        let started = Instant::now();
        protect_inputs(self.input.as_slice(), &self.output).map_err(Usage::from)?;
        require_creatable(&self.output)?;
        let input = self.input.as_deref().map(Path::display).map(|name| name.to_string());
        let in_input =
            |error| with_advice(error).context(input.clone().unwrap_or("--random".into()));
        let drawing = match (&self.input, self.random.unwrap_or(0)) {
            (Some(path), _) => Drawing::open(path, self.scale.unwrap_or(1.0))?,
            (None, count) => options
                .check_count(count)
                .and_then(|()| {
                    Drawing::random(count, self.scale.unwrap_or(Drawing::DEFAULT_RANDOM_SIDE))
                })
                .map_err(in_input)?,
        };
        let name = self.output.display().to_string();
        if polyline_format.is_none() {
            drawing.preview_info(common.max_pixels).map_err(with_advice).context(name.clone())?;
        }

        let device = common.device()?;
        let read = started.elapsed();
        let polylines = device.tessellate(drawing.curves(), &options).map_err(in_input)?;
        let tessellated = started.elapsed();
        let polylines = drawing.join(&polylines)?;
        match polyline_format {
            Some(format) => drawing.save_polylines(&polylines, &self.output, format)?,
            None => {
                let preview = drawing.preview(&polylines, self.show_vertices);
                preview.context(name.clone())?.save(&self.output)?;
            }
        }

        for warning in self.input.iter().flat_map(|path| drawing.warnings(path)) {
            common.note(&format!("warning: {warning}"));
        }
        if common.verbose {
            let tessellate = tessellated - read;
            let write = started.elapsed() - tessellated;
            common
                .note(&format!("read {read:.1?}, tessellate {tessellate:.1?}, write {write:.1?}"));
        }
        let curves = drawing.curves().len();
        let count = polylines.len();
        let vertices = polylines.vertices().len();
        let segments = vertices - count;
        let device = polylines.made_on();
        let json = json!({
            "input": input,
            "output": name,
            "curves": curves,
            "polylines": count,
            "vertices": vertices,
            "segments": segments,
            "left_out": drawing.left_out(),
            "device": device,
        });
        let summary = format!(
            "{name}: {} as {} in {}, on {device}",
            counted(curves, "curve"),
            counted(segments, "segment"),
            counted(count, "polyline")
        );
        common.report(&[summary], &json)
    }

    fn options(&self) -> Result<TessellateOptions, Usage> {
        let mut options = match (self.rule, self.tolerance) {
            (RuleName::Tolerance, None) => TessellateOptions::new(),
            (RuleName::Tolerance, Some(tolerance)) => TessellateOptions::new().tolerance(tolerance),
            (RuleName::Curvature, None) => TessellateOptions::new().rule(Rule::Curvature),
            (RuleName::Curvature, Some(_)) => {
                Err(Usage("--rule curvature takes no --tolerance".into()))?
            }
        };
        if let Some(limit) = self.max_vertices {
            options = options.max_vertices(limit);
        }
        options.check()?;
        Ok(options)
    }

    /// Returns the output's polyline format, or `None` for a PNG preview.
    fn polyline_format(&self) -> Result<Option<PolylineFormat>, Usage> {
        let refuse = |cause| Usage(format!("{}: {cause}", self.output.display()));
        if FileFormat::of(&self.output).ok() == Some(FileFormat::Png) {
            return Ok(None);
        }
        let format = PolylineFormat::of(&self.output)
            .ok_or_else(|| refuse("cannot write polylines there: use .svg, .json, .obj or .png"))?;
        if self.show_vertices {
            Err(refuse("--show-vertices is for a .png"))
        } else {
            Ok(Some(format))
        }
    }
}
