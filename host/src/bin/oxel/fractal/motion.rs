//! What changes from frame to frame. `libm` makes it the same on every platform.

use std::f64::consts::TAU;

use clap::{ArgGroup, value_parser};

use super::{Point, point};
use crate::errors::Usage;

#[derive(clap::Args)]
#[command(next_help_heading = "Animation")]
#[command(group(ArgGroup::new("change").multiple(true).requires("frames")))]
pub struct Motion {
    /// Make this many frames, with any of the next four
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100_000))]
    frames: Option<u32>,
    /// Magnify at an even rate, to F times in the last frame. Under 1 it zooms out
    #[arg(long, value_name = "F", group = "change", allow_hyphen_values = true)]
    zoom: Option<f64>,
    /// Move c in a straight line, to here in the last frame. Repeat it for a path
    #[arg(long, value_name = "X,Y", group = "change", value_parser = point, allow_hyphen_values = true)]
    c_to: Vec<Point>,
    /// Take c round the origin so many times
    #[arg(long, value_name = "TURNS", group = "change", allow_hyphen_values = true)]
    c_turns: Option<f64>,
    /// Turn the palette so many times
    #[arg(long, value_name = "TURNS", group = "change", allow_hyphen_values = true)]
    cycle: Option<f64>,
    /// An animated PNG's frames a second
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u16).range(1..))]
    pub fps: u16,
}

pub struct Frame {
    pub c: Point,
    pub zoom: f64,
    pub offset: f64,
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

    /// A zoom and a path end in the last frame. Turns end one frame later, so that whole ones loop.
    pub fn frames(&self, c: Point) -> Result<impl Iterator<Item = Frame>, Usage> {
        let count = self.frames.unwrap_or(1);
        if count > 1 && self.zoom.is_none() && !self.moves_c() && !self.cycles() {
            Err(Usage("--frames needs a --zoom, --c-to, --c-turns or --cycle".into()))?;
        }
        let (zoom, c_turns, cycle) =
            (self.zoom.unwrap_or(1.0), self.c_turns.unwrap_or(0.0), self.cycle.unwrap_or(0.0));
        if !(zoom > 0.0 && zoom.is_finite()) {
            Err(Usage(format!("--zoom is a number over 0, not {zoom}")))?;
        }
        if !self.c_to.as_flattened().iter().chain(&[c_turns, cycle]).all(|value| value.is_finite())
        {
            Err(Usage("--c-to, --c-turns and --cycle take finite numbers".into()))?;
        }
        let path = [&[c], &*self.c_to].concat();
        Ok((0..count).map(move |number| {
            let (number, count) = (f64::from(number), f64::from(count));
            let share = number / (count - 1.0).max(1.0);
            let ([x, y], (sin, cos)) =
                (along(&path, share), libm::sincos(TAU * c_turns * number / count));
            Frame {
                c: [x * cos - y * sin, x * sin + y * cos],
                zoom: libm::pow(zoom, share),
                offset: 256.0 * cycle * number / count,
            }
        }))
    }
}

/// Each leg takes the same time.
fn along(path: &[Point], share: f64) -> Point {
    let place = share * (path.len() - 1) as f64;
    let (from, to) = (path[place.floor() as usize], path[place.ceil() as usize]);
    [0, 1].map(|axis| from[axis] + place.fract() * (to[axis] - from[axis]))
}
