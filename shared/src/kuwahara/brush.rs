//! The filter kernel: which neighbours contribute to a pixel, and with what weights.
//!
//! Each offset in the ellipse maps to a point v in the unit disc. The sectors come in opposite
//! pairs, and each pair lies along one *axis* of the disc. If v has the component u along an axis
//! and w across it, the two sectors have the weights max(0, ζ − η·w² ± u)².
//!
//! The weights are then normalised, so a common factor has no effect. That factor and a scale on v
//! are chosen so that w² needs no multiplier and the term inside the max stays below 1. The max can
//! then be a clamp to 0..=1, which is free on a GPU.

use core::array::from_fn;
use core::f32::consts::FRAC_1_SQRT_2;

use bytemuck::NoUninit;

use super::Tensor;
use crate::float::reciprocal;
use crate::lanes::Lanes;

/// The maximum |v|². It is slightly over 1, so that rounding cannot exclude an offset that lies
/// exactly on the rim.
#[cfg(not(target_arch = "nvptx64"))]
const MAX_NORM_SQUARED: f64 = 1.00001;
/// The scale applied to v. It limits the clamped term to SCALE²·(1 + ζ) / η, which is below 0.6.
#[cfg(not(target_arch = "nvptx64"))]
const SCALE: f32 = 0.5;
/// With s = |SCALE·v|² and these constants a to d, (((s + a)² + b)² + c)² + d is a minimax
/// approximation to a multiple of exp(−3.125·|v|²), within 3.9·10⁻⁴ of the peak.
const GAUSSIAN: [f32; 4] = [-0.361_123_8, 0.053_693_83, 0.014_014_112, -0.000_246_840_85];
/// That multiple. It is the weight of the centre pixel, summed over all sectors.
pub(super) const CENTER_WEIGHT: f32 = 0.002_049_11;
/// With these constants a and b, (y + a)² + b is within 3.3·10⁻⁵ of 1 / y for y = 1 ± 0.0505.
const RECIPROCAL: [f32; 2] = [-1.500_956, 0.749_043];
/// The lowest τw at which pixels can share a reference colour. Sharing adds about 10⁻⁷ of rounding
/// error to a variance, which is then a thousandth of the variance's lower limit.
#[cfg(not(target_arch = "nvptx64"))]
const MIN_NOISE_TO_SHARE: f64 = 0.01;

/// The filter's parameters, precomputed for the inner loop.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Brush {
    /// An upper bound on a neighbour's offset along x or y, in pixels.
    pub reach: u32,
    /// The number of pairs of opposite sectors: 2 or 4.
    pub axes: u32,
    shares_reference: u32,
    /// The squared radius, times a margin for rounding.
    rim: f32,
    /// The change in the scaled v per pixel, before stretching: [`SCALE`] / r.
    step: f32,
    /// How far the ellipse stretches along an edge: 1 / α.
    eccentricity: f32,
    /// A sector's weight is the square of `overlap − w² ± slope·u`, clamped to 0..=1.
    overlap: f32,
    slope: f32,
    /// The lower limit on a sector's variance: τw².
    pub(super) min_variance: f32,
    /// The power of its inverse variance that weights a sector: q / 2.
    pub(super) exponent: f32,
}

#[cfg(not(target_arch = "nvptx64"))]
impl Brush {
    /// Builds a brush. In the symbols of `docs/kuwahara.md`, the arguments are r, 1 / α, N, q and
    /// τw.
    pub fn new(radius: f64, eccentricity: f64, sectors: u32, sharpness: f64, noise: f64) -> Self {
        let zeta = 2.0 / radius;
        let gamma = 1.5 * core::f64::consts::PI / f64::from(sectors);
        let eta = (zeta + libm::cos(gamma)) / (libm::sin(gamma) * libm::sin(gamma));
        let factor = f64::from(SCALE * SCALE) / eta;
        Self {
            // The margin covers rounding: near an ellipse's tip, the ends of a row are only
            // accurate to about 3·10⁻⁴ of its length.
            reach: (radius * (1.0 + eccentricity) * 1.002) as u32,
            axes: sectors / 2,
            shares_reference: 0,
            rim: (radius * radius * MAX_NORM_SQUARED) as f32,
            step: SCALE / radius as f32,
            eccentricity: eccentricity as f32,
            overlap: (factor * zeta) as f32,
            slope: (factor / f64::from(SCALE)) as f32,
            min_variance: (noise * noise) as f32,
            exponent: (sharpness / 2.0) as f32,
        }
    }

    /// Returns the brush for an image whose values lie in 0..=1 and have only 8 bits.
    pub fn for_8_bits(self) -> Self {
        let is_accurate = self.min_variance >= (MIN_NOISE_TO_SHARE * MIN_NOISE_TO_SHARE) as f32;
        Self { shares_reference: (is_accurate && self.reach <= super::NEAR_REACH).into(), ..self }
    }

    /// Estimates the cost of filtering one pixel, in units of one pair of neighbours.
    pub fn cost(&self) -> f64 {
        f64::from(core::f32::consts::FRAC_PI_2 * self.rim + self.reach as f32) + 5.0
    }
}

impl Brush {
    /// Returns whether [`MID_GREY`](super::MID_GREY) is every pixel's reference colour, provided
    /// that the whole input image is opaque.
    #[inline(always)]
    pub fn shares_reference(&self) -> bool {
        self.shares_reference != 0
    }
}

/// A pixel's elliptical neighbourhood, as rows of offsets.
///
/// An offset and its opposite share their weights, so only half of the ellipse is enumerated: the
/// right half of the pixel's own row, and the rows below it.
#[derive(Clone, Copy)]
pub struct Ellipse<L, const AXES: usize> {
    /// For each axis, the change in u per pixel in x.
    x_steps: [L; AXES],
    /// The change in v per pixel in y.
    y_step: [L; 2],
    /// Row y is centred at x = `shear`·y, and its squared half-width is `width`·(`rim` −
    /// `width`·y²).
    shear: L,
    width: L,
    rim: f32,
}

/// One row of an [`Ellipse`].
#[derive(Clone, Copy)]
pub struct EllipseRow<L, const AXES: usize> {
    /// The row's left end. Its x offsets are the integers from `left` to `right`.
    pub left: L,
    /// The row's right end. It is less than `left` if the row lies outside the ellipse.
    pub right: L,
    /// For each axis, the change in u per pixel in x.
    steps: [L; AXES],
    /// For each axis, the value of u at x = 0.
    starts: [L; AXES],
}

impl<L: Lanes, const AXES: usize> Ellipse<L, AXES> {
    /// Returns the ellipse aligned with the edge that `tensor` describes. Stretching it does not
    /// change its area.
    #[inline(always)]
    pub fn new(brush: &Brush, tensor: Tensor<L>) -> Self {
        let [x, y] = tensor.tangent();
        let stretch = tensor.anisotropy().mul_add(x.splat(brush.eccentricity), x.splat(1.0));
        let inverse_stretch = stretch.inverse();
        let (along, across) =
            ([x * inverse_stretch, y * inverse_stretch], [-y * stretch, x * stretch]);

        // r²|v|² = xx·x² + 2·xy·x·y + yy·y², a quadratic form with determinant 1.
        let width = along[0].mul_add(along[0], across[0] * across[0]).inverse();
        let xy = along[0].mul_add(along[1], across[0] * across[1]);
        Self {
            x_steps: on_axes([along[0].times(brush.step), across[0].times(brush.step)]),
            y_step: [along[1].times(brush.step), across[1].times(brush.step)],
            shear: -xy * width,
            width,
            rim: brush.rim,
        }
    }

    /// Returns the right half of the pixel's own row.
    #[inline(always)]
    pub fn first_row(&self) -> EllipseRow<L, AXES> {
        let right = self.width.times(self.rim).sqrt();
        let starts = [right.splat(0.0); AXES];
        EllipseRow { left: right.splat(1.0), right, steps: self.x_steps, starts }
    }

    /// Returns whether any lane's ellipse reaches row `y`.
    #[inline(always)]
    pub fn reaches(&self, y: f32) -> bool {
        self.half_width_squared_at(y).any_positive()
    }

    #[inline(always)]
    fn half_width_squared_at(&self, y: f32) -> L {
        self.width * self.width.mul_add(self.width.splat(-y * y), self.width.splat(self.rim))
    }

    /// Returns row `y`, which must be positive.
    #[inline(always)]
    pub fn row(&self, y: f32) -> EllipseRow<L, AXES> {
        let square = self.half_width_squared_at(y);
        let middle = self.shear.times(y);
        let half = square.splat(0.0).if_less(square, square.sqrt(), square.splat(-1e6));
        let starts = on_axes([self.y_step[0].times(y), self.y_step[1].times(y)]);
        EllipseRow { left: middle - half, right: middle + half, steps: self.x_steps, starts }
    }
}

/// Returns a vector's component along each axis of the disc.
#[inline(always)]
fn on_axes<L: Lanes, const AXES: usize>([u, w]: [L; 2]) -> [L; AXES] {
    let mut components = [u; AXES];
    components[AXES / 2] = w;
    if AXES == 4 {
        let half = w.times(FRAC_1_SQRT_2);
        components[1] = u.mul_add(u.splat(FRAC_1_SQRT_2), half);
        components[AXES - 1] = u.mul_add(u.splat(-FRAC_1_SQRT_2), half);
    }
    components
}

impl<L: Lanes, const AXES: usize> EllipseRow<L, AXES> {
    /// Returns the weights at offset `x`: for each axis, the sum and the difference of its two
    /// sectors' weights. The second result is a factor to apply to all of them.
    #[inline(always)]
    pub(super) fn weights(&self, brush: &Brush, x: L) -> ([[L; 2]; AXES], L) {
        let along: [L; AXES] = from_fn(
            #[inline(always)]
            |axis| x.mul_add(self.steps[axis], self.starts[axis]),
        );
        let mut weights = [[x; 2]; AXES];
        for axis in 0..AXES {
            let across = along[(axis + AXES / 2) % AXES];
            let base = (-across).mul_add(across, x.splat(brush.overlap));
            let ahead = along[axis].mul_add(x.splat(brush.slope), base).saturate();
            let behind = (-along[axis]).mul_add(x.splat(brush.slope), base).saturate();
            let ahead = ahead * ahead;
            weights[axis] = [behind.mul_add(behind, ahead), (-behind).mul_add(behind, ahead)];
        }
        let mut total = weights[0][0] + weights[1][0];
        if AXES == 4 {
            total = total + (weights[AXES - 2][0] + weights[AXES - 1][0]);
        }
        let (u, w) = (along[0], along[AXES / 2]);
        let mut gaussian = u.mul_add(u, w.mul_add(w, x.splat(GAUSSIAN[0])));
        for &term in &GAUSSIAN[1..] {
            gaussian = gaussian.mul_add(gaussian, x.splat(term));
        }
        // 1 / total = guess / y, where y = total·guess is near 1.
        let guess = total.map(reciprocal::<0>);
        let shifted = total.mul_add(guess, x.splat(RECIPROCAL[0]));
        (weights, (gaussian * guess) * shifted.mul_add(shifted, x.splat(RECIPROCAL[1])))
    }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "the platform's functions are the reference")]
mod tests {
    use super::*;

    #[test]
    fn an_offsets_weights_add_up_to_the_gaussian() {
        for radius in [1.0, 1.5, 5.0, 64.0] {
            let brush = Brush::new(radius, 1.0, 8, 8.0, 0.02);
            let row = Ellipse::<f32, 4>::new(&brush, Tensor([0.0; 3])).first_row();
            for step in 0..=100 {
                let v = f64::from(step) / 100.0;
                let (weights, factor) = row.weights(&brush, (v * radius) as f32);
                let sum: f32 = weights.iter().map(|[both, _]| both * factor / CENTER_WEIGHT).sum();
                assert!((f64::from(sum) - (-3.125 * v * v).exp()).abs() < 4e-4, "{radius}, {v}");
            }
        }
    }

    #[test]
    fn no_row_passes_the_reach() {
        for (radius, eccentricity) in [(1.0, 0.0), (4.99, 1.0), (5.0, 1.0), (63.9, 4.0)] {
            let brush = Brush::new(radius, eccentricity, 8, 8.0, 0.02);
            let past = (brush.reach + 1) as f32;
            for step in 0..3600 {
                let (sin, cos) = (step as f32 / 20.0).to_radians().sin_cos();
                let ellipse =
                    Ellipse::<f32, 4>::new(&brush, Tensor([cos * cos, cos * sin, sin * sin]));
                let below = (1..=brush.reach).map(|y| ellipse.row(y as f32));
                let mut rows = below.chain([ellipse.first_row()]);
                assert!(rows.all(|row| row.left > -past && row.right < past), "{radius}, {step}");
                assert!(!ellipse.reaches(past));
            }
        }
    }
}
