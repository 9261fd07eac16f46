//! The arguments of a fractal, as the command and the Python module take them.

use super::value::{Value, enumerations};
use crate::base::spelling::choose;
use crate::base::{Result, require};
use crate::ops::fractal::animation::Animation;
use crate::ops::fractal::{FractalOptions, Palette, Precision};
use crate::types::{FileFormat, Format};

pub type Point = [f64; 2];

#[derive(Clone, Copy, PartialEq)]
pub enum Set {
    Mandelbrot,
    Julia,
}

enumerations! {
    Precision { Auto "auto", F32 "f32", F64 "f64" }
    Set { Mandelbrot "mandelbrot", Julia "julia" }
}

const PALETTES: [(&str, Palette); 7] = [
    ("ocean", Palette::Ocean),
    ("fire", Palette::Fire),
    ("forest", Palette::Forest),
    ("dusk", Palette::Dusk),
    ("grey", Palette::Grey),
    ("classic", Palette::CLASSIC),
    ("counts", Palette::Counts),
];

impl Value for Palette {
    fn parse(text: &str) -> std::result::Result<Self, String> {
        if text.eq_ignore_ascii_case("gray") { Ok(Self::Grey) } else { choose(text, &PALETTES) }
    }

    /// The classic palette has one name, whatever its multipliers.
    fn text(&self) -> String {
        let named = PALETTES.iter().find(|(_, palette)| palette == self);
        named.map_or("classic", |(name, _)| name).into()
    }

    fn choices() -> Vec<String> {
        PALETTES.iter().map(|&(name, _)| name.into()).collect()
    }
}

/// An argument that is `None` keeps the library's default.
pub struct FractalRequest {
    pub set: Set,
    pub size: Option<[u32; 2]>,
    pub center: Option<Point>,
    pub width: Option<f64>,
    pub c: Option<Point>,
    pub iterations: Option<u32>,
    pub precision: Option<Precision>,
    pub palette: Option<Palette>,
    pub colors: Option<[u8; 3]>,
    pub offset: Option<f64>,
    pub passes: Option<u32>,
    pub tolerance: Option<u8>,
    pub max_pixels: u64,
    pub frames: Option<u32>,
    pub zoom: Option<f64>,
    pub c_to: Vec<Point>,
    pub c_turns: Option<f64>,
    pub cycle: Option<f64>,
}

impl FractalRequest {
    /// Returns the checked options of each frame, for images that stay in memory.
    #[cfg(feature = "python")]
    pub fn frames(&self) -> Result<Vec<FractalOptions>> {
        self.frames_from(self.first()?)
    }

    /// Returns the checked options of each frame, for image files in the format `file`, or else for
    /// 8-bit video.
    pub fn frames_for(&self, file: Option<FileFormat>) -> Result<Vec<FractalOptions>> {
        let holds_floats = file.is_some_and(|file| file.holds(Format::R32F));
        require!(
            holds_floats || self.palette != Some(Palette::Counts),
            "the counts are floats, so they need a file such as .exr"
        );
        self.frames_from(file.into_iter().fold(self.first()?, FractalOptions::for_file))
    }

    /// Returns a warning if `file` leaves some of the arguments without effect.
    pub fn warning(&self, file: Option<FileFormat>) -> Option<&'static str> {
        let usual = FractalOptions::mandelbrot();
        let is_colored = self.palette.is_some_and(|palette| palette != Palette::Counts)
            || self.colors.is_some()
            || self.cycle.is_some()
            || self.offset.is_some_and(|offset| offset != usual.offset)
            || self.passes.is_some_and(|passes| passes != usual.passes);
        (file == Some(FileFormat::Exr) && is_colored)
            .then_some(".exr holds the counts, which have no palette and a single pass")
    }

    fn moves_c(&self) -> bool {
        !self.c_to.is_empty() || self.c_turns.is_some()
    }

    fn first(&self) -> Result<FractalOptions> {
        require!(
            self.set == Set::Julia || self.c.is_none() && !self.moves_c(),
            "only a Julia set has a c: in the Mandelbrot set, each pixel is a c"
        );
        require!(
            self.colors.is_none() || matches!(self.palette, None | Some(Palette::Classic(_))),
            "`colors` is for the classic palette"
        );
        let [x, y] = self.c.unwrap_or(FractalOptions::DEFAULT_JULIA);
        let mut options = match self.set {
            Set::Mandelbrot => FractalOptions::mandelbrot(),
            Set::Julia => FractalOptions::julia(x, y),
        };
        options.size = self.size.unwrap_or(options.size);
        options.iterations = self.iterations.unwrap_or(options.iterations);
        options.precision = self.precision.unwrap_or(options.precision);
        options.palette =
            self.colors.map(Palette::Classic).or(self.palette).unwrap_or(options.palette);
        options.offset = self.offset.unwrap_or(options.offset);
        options.passes = self.passes.unwrap_or(options.passes);
        options.tolerance = self.tolerance.unwrap_or(options.tolerance);
        let options = self.center.into_iter().fold(options, |options, [x, y]| options.center(x, y));
        Ok(self.width.into_iter().fold(options, FractalOptions::width).max_pixels(self.max_pixels))
    }

    fn frames_from(&self, first: FractalOptions) -> Result<Vec<FractalOptions>> {
        let count = self.frames.unwrap_or(1);
        require!(
            count <= 1 || self.zoom.is_some() || self.moves_c() || self.cycle.is_some(),
            "`frames` needs `zoom`, `c-to`, `c-turns` or `cycle`"
        );
        let animation =
            self.c_to.iter().fold(Animation::new(count), |animation, &[x, y]| animation.c_to(x, y));
        let animation = self.zoom.into_iter().fold(animation, Animation::zoom);
        let animation = self.c_turns.into_iter().fold(animation, Animation::c_turns);
        let frames = self.cycle.into_iter().fold(animation, Animation::cycle).frames(&first)?;
        frames.iter().try_for_each(FractalOptions::check).map(|()| frames)
    }
}
