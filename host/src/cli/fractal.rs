//! `oxel fractal`.

mod motion;

use std::path::PathBuf;
use std::time::Instant;

use crate::base::Error;
use crate::batch::fractal::{FractalRequest, Point, Set};
use crate::batch::paths::require_creatable;
use crate::batch::value::Value;
use crate::cli::common::Common;
use crate::cli::errors::{Usage, with_advice};
use crate::cli::flags::listed;
use crate::cli::movie::Movie;
use crate::cli::{describe, video};
use crate::ops::fractal::{FractalOptions, Palette, Precision};
use crate::types::{FileFormat, Image};
use anyhow::Result;
use serde_json::json;

use self::motion::Motion;

/// Draw the Mandelbrot set or a Julia set, as an image or an animation
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  oxel fractal mandelbrot -o set.png --passes 16\n  \
        oxel fractal julia -o julia.png --c -0.4,0.6 --palette fire\n  \
        oxel fractal mandelbrot -o - --center -0.743643887,0.131825904 \
        --frames 600 --zoom 1e6 |\n    \
        ffmpeg -f rawvideo -pix_fmt rgba -s 1920x1080 -r 30 -i - zoom.mp4")]
pub struct FractalArgs {
    /// The set to draw
    #[arg(value_parser = listed::<Set>(&[]))]
    set: Set,
    /// An image file; .exr stores the iteration counts. For an animation: an animated .png, a
    /// folder/, a name containing %04d, or raw frames in a .rgba file or on stdout (-)
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Image size in pixels
    #[arg(long, value_name = "WxH", default_value = defaults().size.text())]
    #[arg(value_parser = <[u32; 2]>::parse)]
    size: [u32; 2],
    /// The point at the centre of the image [default: the centre of the set]
    #[arg(long, value_name = "X,Y", value_parser = point, allow_hyphen_values = true)]
    center: Option<Point>,
    /// Width of the view along the real axis [default: fits the whole set]
    #[arg(long, value_name = "W", value_parser = f64::parse, allow_hyphen_values = true)]
    width: Option<f64>,
    /// A Julia set's constant [default: -0.8,0.156]
    #[arg(long, value_name = "X,Y", value_parser = point, allow_hyphen_values = true)]
    c: Option<Point>,
    /// Number of iterations after which a point counts as inside the set; deep zooms need more
    #[arg(long, value_name = "N", default_value_t = defaults().iterations)]
    #[arg(value_parser = u32::parse)]
    iterations: u32,
    /// Floating-point precision; auto uses f64 where f32 would look blocky
    #[arg(long, value_name = "P", default_value = defaults().precision.to_string())]
    #[arg(value_parser = listed::<Precision>(&[]))]
    precision: Precision,
    #[command(flatten)]
    coloring: Coloring,
    #[command(flatten)]
    motion: Motion,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Colour")]
struct Coloring {
    /// A smooth gradient, Cinelerra's classic bands, or the iteration counts as floats [default: ocean]
    #[arg(long, value_name = "NAME", value_parser = listed::<Palette>(&[]))]
    palette: Option<Palette>,
    /// Per-channel multipliers of the iteration count for the classic palette: 0 to 255 [default:
    /// 3,5,7]
    #[arg(long, value_name = "R,G,B", value_parser = multipliers)]
    colors: Option<[u8; 3]>,
    /// Rotate the palette; 256 is one full cycle
    #[arg(long, value_name = "N", default_value_t = defaults().offset, allow_hyphen_values = true)]
    #[arg(value_parser = f64::parse)]
    offset: f64,
    /// Anti-alias with up to this many samples per pixel: 1 to 4096
    #[arg(long, value_name = "N", default_value_t = defaults().passes)]
    #[arg(value_parser = u32::parse)]
    passes: u32,
    /// Anti-alias only pixels whose 8-bit value differs from a neighbour's by more than this
    #[arg(long, value_name = "T", default_value_t = defaults().tolerance)]
    #[arg(value_parser = u8::parse)]
    tolerance: u8,
}

fn defaults() -> FractalOptions {
    FractalOptions::mandelbrot()
}

/// Parses `N` comma-separated numbers. It accepts the typographic minus sign, which numbers copied
/// from an article often have.
fn numbers<T: std::str::FromStr, const N: usize>(text: &str) -> Option<[T; N]> {
    let number = |part: &str| part.trim().replace('−', "-").parse().ok();
    text.split(',').map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn point(text: &str) -> Result<Point, &'static str> {
    numbers(text).ok_or("expected X,Y, such as -0.75,0.1")
}

fn multipliers(text: &str) -> Result<[u8; 3], &'static str> {
    numbers(text).ok_or("expected R,G,B from 0 to 255, such as 3,5,7")
}

impl FractalArgs {
    pub fn run(self, common: &Common) -> Result<()> {
        let movie = Movie::of(&self.output, self.motion.frames.is_some())?;
        let file = match &movie {
            Some(movie) => movie.frame_format(),
            None => Some(FileFormat::of(&self.output).map_err(Usage::from)?),
        };
        let request = self.request(common);
        let frames = request.frames_for(file).map_err(|error| match error {
            Error::TooLarge { .. } => with_advice(error),
            _ => Usage::from(error).into(),
        })?;
        let mut precisions =
            frames.iter().map(FractalOptions::precision_used).collect::<Result<Vec<_>, _>>()?;
        precisions.dedup();
        request.warning(file).inspect(|warning| common.note(&format!("warning: {warning}")));

        let describe = |image: &Image| {
            let (summary, mut json) = describe::image(None, &self.output, image);
            let precision = Vec::from_iter(precisions.iter().map(Precision::to_string)).join("+");
            json["precision"] = json!(precision);
            json["iterations"] = json!(self.iterations);
            (format!("{summary}, in {precision}"), json)
        };
        require_creatable(&self.output)?;
        let device = common.device()?;
        let started = Instant::now();
        if let Some(movie) = movie {
            let images = device.fractal_frames(&frames)?;
            let written = movie.write(images, frames.len(), self.motion.fps.get(), common)?;
            return written.map_or(Ok(()), |written| video::report(&written, common, describe));
        }
        let image = common.status.watch(device).fractal(&frames[0])?;
        let drawn = started.elapsed();
        image.save(&self.output)?;
        if common.verbose {
            common.note(&format!("draw {drawn:.1?}, write {:.1?}", started.elapsed() - drawn));
        }
        let (summary, json) = describe(&image);
        common.report(&[format!("{}: {summary}", self.output.display())], &json)
    }

    fn request(&self, common: &Common) -> FractalRequest {
        let Self { set, center, width, c, ref coloring, ref motion, .. } = *self;
        FractalRequest {
            set,
            size: Some(self.size),
            center,
            width,
            c,
            iterations: Some(self.iterations),
            precision: Some(self.precision),
            palette: coloring.palette,
            colors: coloring.colors,
            offset: Some(coloring.offset),
            passes: Some(coloring.passes),
            tolerance: Some(coloring.tolerance),
            max_pixels: common.max_pixels,
            frames: motion.frames,
            zoom: motion.zoom,
            c_to: motion.c_to.clone(),
            c_turns: motion.c_turns,
            cycle: motion.cycle,
        }
    }
}
