//! `oxel tessellate`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::batch::paths::{protect_inputs, require_way_to};
use crate::cli::common::{Common, counted};
use crate::cli::errors::{Usage, name_the_flag};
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
    #[arg(value_name = "IN", required_unless_present = "random")]
    input: Option<PathBuf>,
    /// A .svg, .json or .obj file of the polylines, or a .png picture of them
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// In place of a file, a chain of this many random quadratics in a square
    #[arg(long, value_name = "N", conflicts_with = "input")]
    random: Option<usize>,
    /// The most that a curve and its polyline may be apart, in output pixels [default: 0.25]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    tolerance: Option<f32>,
    /// What decides how many vertices a curve gets
    #[arg(long, value_name = "R", default_value = "tolerance")]
    rule: RuleName,
    /// Output pixels for each of the SVG's [default: 1], or the side of --random's square [default:
    /// 1024]
    #[arg(long, value_name = "S", value_parser = scale, allow_hyphen_values = true)]
    scale: Option<f64>,
    /// Mark the vertices in a .png
    #[arg(long)]
    show_vertices: bool,
    /// Refuse curves that need more vertices than this, which is at most 2^31 [default: 2^28]
    #[arg(long, value_name = "N")]
    max_vertices: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum RuleName {
    /// Enough to keep within --tolerance
    Tolerance,
    /// 16 times its curvature, from 4 to 32, as in cuda-samples
    Curvature,
}

fn scale(text: &str) -> Result<f64, &'static str> {
    let is_sound = |scale: &f64| *scale > 0.0 && scale.is_finite();
    text.parse().ok().filter(is_sound).ok_or("expected a finite number over 0")
}

impl TessellateArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        let (options, text, started) = (self.options()?, self.text()?, Instant::now());
        protect_inputs(self.input.as_slice(), &self.output).map_err(Usage::from)?;
        require_way_to(&self.output)?;
        let input = self.input.as_deref().map(Path::display).map(|name| name.to_string());
        let in_input =
            |error| name_the_flag(error).context(input.clone().unwrap_or("--random".into()));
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
        if text.is_none() {
            drawing.preview_info(common.max_pixels).map_err(name_the_flag).context(name.clone())?;
        }

        let (device, read) = (common.device()?, started.elapsed());
        let polylines = device.tessellate(drawing.curves(), &options).map_err(in_input)?;
        let (made, polylines) = (started.elapsed(), drawing.join(&polylines)?);
        match text {
            Some(format) => drawing.save_polylines(&polylines, &self.output, format)?,
            None => {
                let preview = drawing.preview(&polylines, self.show_vertices);
                preview.context(name.clone())?.save(&self.output)?;
            }
        }

        let left_out = drawing.left_out();
        if let Some(input) = &input {
            if !left_out.is_empty() {
                common.note(&format!("warning: {input}: left out {}", left_out.join(", ")));
            }
            if polylines.is_empty() {
                common.note(&format!("warning: {input} has no visible shapes"));
            }
        }
        if common.verbose {
            let (tessellate, write) = (made - read, started.elapsed() - made);
            common
                .note(&format!("read {read:.1?}, tessellate {tessellate:.1?}, write {write:.1?}"));
        }
        let (curves, count, vertices) =
            (drawing.curves().len(), polylines.len(), polylines.vertices().len());
        let (segments, device) = (vertices - count, polylines.made_on());
        let json = json!({
            "input": input,
            "output": name,
            "curves": curves,
            "polylines": count,
            "vertices": vertices,
            "segments": segments,
            "left_out": left_out,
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
                Err(Usage("--rule curvature keeps to no --tolerance".into()))?
            }
        };
        if let Some(limit) = self.max_vertices {
            options = options.max_vertices(limit);
        }
        options.check()?;
        Ok(options)
    }

    /// The kind of text that is written, unless it is a picture.
    fn text(&self) -> Result<Option<PolylineFormat>, Usage> {
        let refuse = |cause| Usage(format!("{}: {cause}", self.output.display()));
        if FileFormat::of(&self.output).ok() == Some(FileFormat::Png) {
            return Ok(None);
        }
        let text = PolylineFormat::of(&self.output)
            .ok_or_else(|| refuse("cannot write polylines there: use .svg, .json, .obj or .png"))?;
        if self.show_vertices {
            Err(refuse("--show-vertices is for a .png"))
        } else {
            Ok(Some(text))
        }
    }
}
