//! The flags that animate a fractal.

use clap::{ArgGroup, value_parser};

use super::{Point, point};
use crate::cli::errors::Usage;
use crate::ops::fractal::animation::Animation;

#[derive(clap::Args)]
#[command(next_help_heading = "Animation")]
#[command(group(ArgGroup::new("change").multiple(true).requires("frames")))]
pub struct Motion {
    /// Number of frames; animate them with --zoom, --c-to, --c-turns or --cycle
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    frames: Option<u32>,
    /// Zoom at a constant rate, reaching a factor of F in the last frame; below 1 it zooms out
    #[arg(long, value_name = "F", group = "change", allow_hyphen_values = true)]
    zoom: Option<f64>,
    /// Move c in a straight line, reaching this point in the last frame; repeat the flag for a path
    #[arg(long, value_name = "X,Y", group = "change")]
    #[arg(value_parser = point, allow_hyphen_values = true)]
    c_to: Vec<Point>,
    /// Rotate c about the origin by this many turns
    #[arg(long, value_name = "TURNS", group = "change", allow_hyphen_values = true)]
    c_turns: Option<f64>,
    /// Cycle the palette this many times
    #[arg(long, value_name = "TURNS", group = "change", allow_hyphen_values = true)]
    cycle: Option<f64>,
    /// Frames per second of an animated PNG
    #[arg(long, value_name = "N", default_value_t = 30)]
    #[arg(value_parser = value_parser!(u16).range(1..))]
    pub fps: u16,
}

impl Motion {
    pub fn is_animated(&self) -> bool {
        self.frames.is_some()
    }

    pub fn moves_c(&self) -> bool {
        !self.c_to.is_empty() || self.c_turns.is_some()
    }

    pub fn cycles(&self) -> bool {
        self.cycle.is_some()
    }

    pub fn animation(&self) -> Result<Animation, Usage> {
        let count = self.frames.unwrap_or(1);
        if count > 1 && self.zoom.is_none() && !self.moves_c() && !self.cycles() {
            Err(Usage("--frames needs a --zoom, --c-to, --c-turns or --cycle".into()))?;
        }
        let animation =
            self.c_to.iter().fold(Animation::new(count), |animation, &[x, y]| animation.c_to(x, y));
        let animation = self.zoom.into_iter().fold(animation, Animation::zoom);
        let animation = self.c_turns.into_iter().fold(animation, Animation::c_turns);
        Ok(self.cycle.into_iter().fold(animation, Animation::cycle))
    }
}
