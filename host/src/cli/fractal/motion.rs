//! The flags that animate a fractal.

use std::num::NonZeroU16;

use clap::ArgGroup;

use super::point;
use crate::batch::fractal::Point;
use crate::batch::value::Value;

#[derive(clap::Args)]
#[command(next_help_heading = "Animation")]
#[command(group(ArgGroup::new("change").multiple(true).requires("frames")))]
pub struct Motion {
    /// Number of frames; animate them with --zoom, --c-to, --c-turns or --cycle
    #[arg(long, value_name = "N", value_parser = u32::parse)]
    pub frames: Option<u32>,
    /// Zoom at a constant rate, reaching a factor of F in the last frame; below 1 it zooms out
    #[arg(long, value_name = "F", group = "change", allow_hyphen_values = true)]
    #[arg(value_parser = f64::parse)]
    pub zoom: Option<f64>,
    /// Move c in a straight line, reaching this point in the last frame; repeat the flag for a path
    #[arg(long, value_name = "X,Y", group = "change")]
    #[arg(value_parser = point, allow_hyphen_values = true)]
    pub c_to: Vec<Point>,
    /// Rotate c about the origin by this many turns
    #[arg(long, value_name = "TURNS", group = "change", allow_hyphen_values = true)]
    #[arg(value_parser = f64::parse)]
    pub c_turns: Option<f64>,
    /// Cycle the palette this many times
    #[arg(long, value_name = "TURNS", group = "change", allow_hyphen_values = true)]
    #[arg(value_parser = f64::parse)]
    pub cycle: Option<f64>,
    /// Frames per second of an animated PNG
    #[arg(long, value_name = "N", default_value = "30", value_parser = NonZeroU16::parse)]
    pub fps: NonZeroU16,
}
