//! The filter kernel: which neighbours contribute to a pixel, and with what weights.
//!
//! Each offset in the ellipse maps to a point v in the unit disc. The sectors come in opposite
//! pairs, and each pair lies along one *axis* of the disc. If v has the component u along an axis
//! and w across it, the two sectors have the weights max(0, ζ − η·w² ± u)².
//!
//! The weights are then normalised, so a common factor has no effect. That factor and a scale on v
//! are chosen so that w² needs no multiplier and the term inside the max stays below 1. The max can
//! then be a clamp to 0..=1, which is free on a GPU.

use core::f32::consts::FRAC_1_SQRT_2;

use bytemuck::NoUninit;

use super::Tensor;
use crate::float::reciprocal;
use crate::lanes::Lanes;

/// The maximum |v|². It is slightly over 1, so that rounding cannot exclude an offset that lies
/// exactly on the rim.
const MAX_NORM_SQUARED: f32 = 1.00001;
/// The scale applied to v. It limits the clamped term to SCALE²·(1 + ζ) / η, which is below 0.6.
#[cfg(not(target_arch = "nvptx64"))]
const SCALE: f32 = 0.5;
/// A minimax polynomial in |SCALE·v|², highest power first. It approximates a multiple of
/// exp(−3.125·|v|²) to within 1.5·10⁻⁴ of the peak. A leading coefficient of −1 saves one GPU
/// instruction.
const GAUSSIAN: [f32; 6] =
    [-1.0, 1.027_256_7, -0.470_424_15, 0.126_739_6, -0.020_821_42, 0.001_671_558_6];
/// The weight of the centre pixel, summed over all sectors.
pub(super) const CENTER_WEIGHT: f32 = GAUSSIAN[5];

/// The filter's parameters, precomputed for the inner loop.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Brush {
    /// An upper bound on a neighbour's offset along x or y, in pixels.
    pub reach: u32,
    /// The number of pairs of opposite sectors: 2 or 4.
    pub axes: u32,
    radius: f32,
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
            radius: radius as f32,
            step: SCALE / radius as f32,
            eccentricity: eccentricity as f32,
            overlap: (factor * zeta) as f32,
            slope: (factor / f64::from(SCALE)) as f32,
            min_variance: (noise * noise) as f32,
            exponent: (sharpness / 2.0) as f32,
        }
    }

    /// Estimates the cost of filtering one pixel, in units of one pair of neighbours.
    pub fn cost(&self) -> f64 {
        f64::from(core::f32::consts::FRAC_PI_2 * self.radius * self.radius + self.reach as f32)
            + 5.0
    }
}

/// A pixel's elliptical neighbourhood, as rows of offsets.
///
/// An offset and its opposite share their weights, so only half of the ellipse is enumerated: the
/// right half of the pixel's own row, and the rows below it.
#[derive(Clone, Copy)]
pub struct Ellipse<L, const AXES: usize> {
    /// For each axis, the change in u per pixel in x and in y.
    steps: [[L; 2]; AXES],
    /// Row y is centred at x = `shear`·y, and its squared half-width is `half_width_squared` −
    /// `taper`·y².
    shear: L,
    half_width_squared: L,
    taper: L,
}

/// One row of an [`Ellipse`].
#[derive(Clone, Copy)]
pub struct EllipseRow<L, const AXES: usize> {
    /// The row's left end. Its x offsets are the integers from `left` to `right`.
    pub left: L,
    /// The row's right end. It is less than `left` if the row lies outside the ellipse.
    pub right: L,
    /// For each axis, the change in u per pixel in x, and the value of u at x = 0.
    lines: [[L; 2]; AXES],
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
        let xx = along[0].mul_add(along[0], across[0] * across[0]).inverse();
        let xy = along[0].mul_add(along[1], across[0] * across[1]);
        let mut steps = [along; AXES];
        for component in 0..2 {
            let (u, w) = (along[component].times(brush.step), across[component].times(brush.step));
            (steps[0][component], steps[AXES / 2][component]) = (u, w);
            if AXES == 4 {
                steps[1][component] = (u + w).times(FRAC_1_SQRT_2);
                steps[AXES - 1][component] = (w - u).times(FRAC_1_SQRT_2);
            }
        }
        let half_width_squared = xx.times(brush.radius * brush.radius * MAX_NORM_SQUARED);
        Self { steps, shear: -xy * xx, half_width_squared, taper: xx * xx }
    }

    /// Returns row `y`, which must not be negative.
    #[inline(always)]
    pub fn row(&self, y: f32) -> EllipseRow<L, AXES> {
        let lanes = self.half_width_squared;
        let middle = self.shear.times(y);
        let square = self.taper.mul_add(lanes.splat(-y * y), self.half_width_squared);
        // A GPU's square root takes a slow path for zero and negative inputs.
        let half = square.at_least(1e-20).sqrt();
        let zero = lanes.splat(0.0);
        let far = lanes.splat(1e6);
        let left = if y == 0.0 { lanes.splat(0.5) } else { middle - half };
        let (left, right) =
            (square.if_less(zero, far, left), square.if_less(zero, -far, middle + half));
        let mut lines = self.steps;
        for line in &mut lines {
            line[1] = line[1].times(y);
        }
        EllipseRow { left, right, lines }
    }
}

impl<L: Lanes, const AXES: usize> EllipseRow<L, AXES> {
    /// Returns the weights at offset `x`: for each axis, the sum and the difference of its two
    /// sectors' weights. The second result is a factor to apply to all of them.
    #[inline(always)]
    pub(super) fn weights(&self, brush: &Brush, x: L) -> ([[L; 2]; AXES], L) {
        let mut along = [x; AXES];
        let mut weights = [[x; 2]; AXES];
        for (along, line) in along.iter_mut().zip(&self.lines) {
            *along = x.mul_add(line[0], line[1]);
        }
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
        let square = along[0].mul_add(along[0], along[AXES / 2] * along[AXES / 2]);
        let mut gaussian = x.splat(GAUSSIAN[0]);
        for &term in &GAUSSIAN[1..] {
            gaussian = gaussian.mul_add(square, x.splat(term));
        }
        // With e the relative error of `guess`, 1 / total = guess·(1 + e + e² + …). The first
        // omitted term, e³, is below 1.4·10⁻⁴.
        let guess = total.map(reciprocal::<0>);
        let error = (-total).mul_add(guess, x.splat(1.0));
        let factor = gaussian * guess;
        (weights, factor.mul_add(error.mul_add(error, error), factor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offsets_weights_add_up_to_the_gaussian() {
        for radius in [1.0, 1.5, 5.0, 64.0] {
            let brush = Brush::new(radius, 1.0, 8, 8.0, 0.02);
            let row = Ellipse::<f32, 4>::new(&brush, Tensor([0.0; 3])).row(0.0);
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
                let mut rows = (0..=brush.reach).map(|y| ellipse.row(y as f32));
                assert!(rows.all(|row| row.left > -past && row.right < past), "{radius}, {step}");
                assert!(ellipse.row(past).right < ellipse.row(past).left);
            }
        }
    }
}
