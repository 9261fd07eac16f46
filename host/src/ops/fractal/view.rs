//! The region of the complex plane that an image shows, and whether a float type can tell its
//! pixels apart.

use super::FractalOptions;
use crate::base::{Error, Result, require};

/// The maximum magnitude of a coordinate in the view. Within it, |z|² fits in an `f32` and the
/// smooth count stays in range.
const MAX_EXTENT: f64 = 1e9;
/// The minimum relative pixel size for `f32`. It spans enough representable values for the samples
/// of later passes to differ too.
const F32_PIXEL: f64 = 16.0 * f32::EPSILON as f64;
/// The minimum relative pixel size for `f64`. It spans two representable values, so that
/// neighbouring pixels never round to the same point.
const F64_PIXEL: f64 = 2.0 * f64::EPSILON;

#[derive(Clone, Copy)]
pub struct View {
    pub center: [f64; 2],
    pub size: [f64; 2],
    width: f64,
    julia: bool,
}

impl View {
    /// Computes and checks the view. The caller must already have checked the image size.
    pub fn new(options: &FractalOptions) -> Result<Self> {
        let FractalOptions { center: center @ [x, y], zoom, .. } = *options;
        let size = options.size.map(f64::from);
        let julia = options.c.is_some();
        let [set_width, set_height]: [f64; 2] = if julia { [3.6, 2.5] } else { [3.2, 2.4] };
        let width = options.width.unwrap_or(set_width.max(set_height * size[0] / size[1]));
        require!(x.is_finite() && y.is_finite(), "center must be two finite numbers, not {x},{y}");
        for (name, value) in [("width", width), ("zoom", zoom)] {
            require!(
                value > 0.0 && value.is_finite(),
                "{name} must be a finite number above 0, not {value}"
            );
        }
        let view = Self { center, size, width: width / zoom, julia };
        let is_near = view.extent() <= MAX_EXTENT;
        require!(
            is_near,
            "the view reaches past {MAX_EXTENT:e} from the origin: move the center closer or \
            reduce the width"
        );
        if view.resolves(F64_PIXEL) { Ok(view) } else { Err(view.too_deep()) }
    }

    /// Returns the width of a pixel in the complex plane.
    pub fn step(&self) -> f64 {
        self.width / self.size[0]
    }

    pub fn needs_f64(&self) -> bool {
        !self.resolves(F32_PIXEL)
    }

    fn extent(&self) -> f64 {
        let along = |axis: usize| self.center[axis].abs() + self.step() * self.size[axis] / 2.0;
        along(0).max(along(1))
    }

    /// Returns whether the pixels are at least `pixel` wide, relative to the numbers in an orbit.
    ///
    /// Wherever an orbit starts, it passes through numbers near 1 and picks up their rounding
    /// error. A Julia set's first iteration also squares z, which moves pixels near 0 closer
    /// together. Halfway to the edge of the view, their spacing is multiplied by the edge's |z|.
    fn resolves(&self, pixel: f64) -> bool {
        let squeeze = if self.julia { self.extent().min(1.0) } else { 1.0 };
        self.step() * squeeze >= pixel * self.extent().max(1.0)
    }

    /// Returns an error that names the smallest usable width. Candidates are parsed from the text
    /// that the user would type, so the suggested one is sure to be accepted.
    fn too_deep(&self) -> Error {
        let widths = (-17..9).flat_map(|power| (10..100).map(move |digits| (digits, power)));
        let deepest = widths
            .map(|(digits, power)| format!("{}.{}e{power}", digits / 10, digits % 10))
            .find(|text| {
                text.parse().is_ok_and(|width| Self { width, ..*self }.resolves(F64_PIXEL))
            })
            .expect("the whole set can be resolved at any size");
        Error::Invalid(format!(
            "a width of {:.1e} is too small for f64 to resolve: at this center and size, the \
            minimum width is {deepest}",
            self.width
        ))
    }
}
