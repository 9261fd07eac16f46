//! `oxel tessellate`.

use std::path::PathBuf;
use std::time::Instant;

use crate::base::Error;
use crate::batch::curves::{CurveOutput, CurveRequest, RuleName};
use crate::batch::paths::{protect_inputs, require_creatable};
use crate::batch::value::Value;
use crate::cli::common::{Common, counted};
use crate::cli::describe;
use crate::cli::errors::{Usage, with_advice};
use crate::cli::files::input;
use crate::cli::flags::listed;
use crate::cli::stdio::or_stdin;
use anyhow::Result;
use clap::builder::TypedValueParser;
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
    #[arg(long, value_name = "N", value_parser = usize::parse, conflicts_with = "input")]
    random: Option<usize>,
    /// Maximum distance between a curve and its polyline, in output pixels [default: 0.25]
    #[arg(long, value_name = "T", value_parser = f32::parse, allow_hyphen_values = true)]
    tolerance: Option<f32>,
    /// How to choose the number of vertices for each curve
    #[arg(long, value_name = "R", default_value = "tolerance", value_parser = rule())]
    rule: RuleName,
    /// Output pixels per SVG pixel [default: 1]; with --random, the side of the square [default:
    /// 1024]
    #[arg(long, value_name = "S", value_parser = f64::parse, allow_hyphen_values = true)]
    scale: Option<f64>,
    /// Mark the vertices in a .png
    #[arg(long)]
    show_vertices: bool,
    /// Fail if the curves need more vertices than this; at most 2^31 [default: 2^28]
    #[arg(long, value_name = "N", value_parser = u32::parse)]
    max_vertices: Option<u32>,
}

fn rule() -> impl TypedValueParser<Value = RuleName> {
    listed(&[
        ("tolerance", "As many as are needed to stay within --tolerance"),
        (
            "curvature",
            "16 times the curve's curvature, clamped to between 4 and 32, as in cuda-samples",
        ),
    ])
}

impl TessellateArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        let Self { rule, tolerance, scale, max_vertices, .. } = self;
        let request = CurveRequest { rule, tolerance, scale, max_vertices };
        let options = request.options().map_err(Usage::from)?;
        let output = CurveOutput::new(&self.output, self.show_vertices).map_err(Usage::from)?;
        let started = Instant::now();
        let input = self.input.as_deref().map(or_stdin);
        protect_inputs(input.as_slice(), &self.output).map_err(Usage::from)?;
        require_creatable(&self.output)?;
        let in_input = |error: Error| match error {
            Error::File { .. } => with_advice(error),
            _ => with_advice(error.in_file(input.as_deref().unwrap_or("--random".as_ref()))),
        };
        let drawing =
            request.drawing(input.as_deref(), self.random.unwrap_or(0)).map_err(in_input)?;
        output.check_size(&drawing, common.max_pixels).map_err(with_advice)?;

        let device = common.device()?;
        let read = started.elapsed();
        let polylines = device.tessellate(drawing.curves(), &options).map_err(in_input)?;
        let tessellated = started.elapsed();
        let polylines = drawing.join(&polylines)?;
        output.save(&drawing, &polylines)?;

        for warning in input.iter().flat_map(|path| drawing.warnings(path)) {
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
        let json = json!({
            "curves": curves,
            "polylines": count,
            "vertices": vertices,
            "segments": segments,
            "left_out": drawing.left_out(),
        });
        let summary = format!(
            "{}: {} as {} in {}",
            self.output.display(),
            counted(curves, "curve"),
            counted(segments, "segment"),
            counted(count, "polyline")
        );
        let output = Some(&*self.output);
        let (summary, json) = describe::with_origin(
            (summary, json),
            self.input.as_deref(),
            output,
            polylines.made_on(),
        );
        common.report(&[summary], &json)
    }
}
