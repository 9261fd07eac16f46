//! The part of the plane that a picture shows, and whether a kind of float can tell its pixels
//! apart.

use super::FractalOptions;
use crate::base::{Error, Result, require};

/// No point is farther out along an axis. Then |z|² fits in an `f32`, and its smooth count is in
/// range.
const REACH: f64 = 1e9;
/// Enough of `f32`'s numbers to a pixel that the later passes' samples differ too.
const F32_PIXEL: f64 = 16.0 * f32::EPSILON as f64;
/// Two of `f64`'s, so that neighbours never round to one.
const F64_PIXEL: f64 = 2.0 * f64::EPSILON;

#[derive(Clone, Copy)]
pub struct View {
    pub center: [f64; 2],
    pub size: [f64; 2],
    width: f64,
    julia: bool,
}

impl View {
    /// The size has been checked.
    pub fn new(options: &FractalOptions) -> Result<Self> {
        let FractalOptions { center: center @ [x, y], zoom, .. } = *options;
        let (size, julia) = (options.size.map(f64::from), options.c.is_some());
        let [across, down]: [f64; 2] = if julia { [3.6, 2.5] } else { [3.2, 2.4] };
        let width = options.width.unwrap_or(across.max(down * size[0] / size[1]));
        require!(x.is_finite() && y.is_finite(), "center is two finite numbers, not {x},{y}");
        for (name, value) in [("width", width), ("zoom", zoom)] {
            require!(value > 0.0 && value.is_finite(), "{name} is a number over 0, not {value}");
        }
        let view = Self { center, size, width: width / zoom, julia };
        let is_near = view.reach() <= REACH;
        require!(is_near, "the view reaches past {REACH:e} from the origin");
        if view.resolves(F64_PIXEL) { Ok(view) } else { Err(view.too_deep()) }
    }

    /// The side of a pixel.
    pub fn step(&self) -> f64 {
        self.width / self.size[0]
    }

    pub fn needs_f64(&self) -> bool {
        !self.resolves(F32_PIXEL)
    }

    fn reach(&self) -> f64 {
        let along = |axis: usize| self.center[axis].abs() + self.step() * self.size[axis] / 2.0;
        along(0).max(along(1))
    }

    /// Orbits pass through numbers near 1 wherever they start, and are rounded as those are. A
    /// Julia set's first step squares z, which around 0 draws pixels closer together: by |z| half
    /// way out.
    fn resolves(&self, pixel: f64) -> bool {
        let squeeze = if self.julia { self.reach().min(1.0) } else { 1.0 };
        self.step() * squeeze >= pixel * self.reach().max(1.0)
    }

    /// Widths are tried as they will be typed, so that the one named is sure to pass.
    fn too_deep(&self) -> Error {
        let widths = (-17..9).flat_map(|power| (10..100).map(move |digits| (digits, power)));
        let deepest = widths
            .map(|(digits, power)| format!("{}.{}e{power}", digits / 10, digits % 10))
            .find(|text| {
                text.parse().is_ok_and(|width| Self { width, ..*self }.resolves(F64_PIXEL))
            })
            .expect("the whole set can be resolved at any size");
        Error::Invalid(format!(
            "a width of {:.1e} is past what f64 resolves: at this center and size, the deepest is {deepest}",
            self.width
        ))
    }
}
