//! Which neighbours a pixel takes, and with what weights.
//!
//! An offset maps to v in the unit disc. Along each *axis* of the disc lie two opposite sectors.
//! With v at u along it and w across, they weigh max(0, ζ − η·w² ± u)² before all are normalised.
//! So a common factor changes nothing. Here it and a scale on v are such that w² needs no factor,
//! and the bracket stays under 1: a GPU clamps to 0..=1 for free.

use core::f32::consts::FRAC_1_SQRT_2;

use bytemuck::NoUninit;

use super::Tensor;
use crate::float::reciprocal;
use crate::lanes::Lanes;

/// The most of |v|². An offset exactly on the rim is kept, however it is rounded.
const RIM: f32 = 1.00001;
/// What v is multiplied by. The bracket is then at most SCALE²·(1 + ζ) / η, which is under 0.6.
#[cfg(not(target_arch = "nvptx64"))]
const SCALE: f32 = 0.5;
/// A multiple of exp(−3.125·|v|²), to within 1.5·10⁻⁴ of its peak, as a minimax polynomial in
/// |SCALE·v|², highest power first. The leading −1 saves a GPU an instruction.
const BELL: [f32; 6] =
    [-1.0, 1.027_256_7, -0.470_424_15, 0.126_739_6, -0.020_821_42, 0.001_671_558_6];
/// What a pixel itself weighs, in all its sectors together.
pub(super) const PEAK: f32 = BELL[5];

/// The filter's parameters, in the form that its inner loop wants.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Brush {
    /// No offset is larger along x or y.
    pub reach: u32,
    /// Half the number of sectors: 2 or 4.
    pub axes: u32,
    radius: f32,
    /// [`SCALE`] / r.
    step: f32,
    /// 1 / α.
    eccentricity: f32,
    /// The bracket is `overlap − w² ± slope·u`.
    overlap: f32,
    slope: f32,
    /// τw².
    pub(super) least_variance: f32,
    /// q / 2.
    pub(super) exponent: f32,
}

#[cfg(not(target_arch = "nvptx64"))]
impl Brush {
    /// From r, 1 / α, N, q and τw.
    pub fn new(radius: f64, eccentricity: f64, sectors: u32, sharpness: f64, noise: f64) -> Self {
        let (zeta, gamma) = (2.0 / radius, 1.5 * core::f64::consts::PI / f64::from(sectors));
        let eta = (zeta + libm::cos(gamma)) / (libm::sin(gamma) * libm::sin(gamma));
        let factor = f64::from(SCALE * SCALE) / eta;
        Self {
            // Near an ellipse's tip, a row's ends are good to some 3·10⁻⁴ of its length.
            reach: (radius * (1.0 + eccentricity) * 1.002) as u32,
            axes: sectors / 2,
            radius: radius as f32,
            step: SCALE / radius as f32,
            eccentricity: eccentricity as f32,
            overlap: (factor * zeta) as f32,
            slope: (factor / f64::from(SCALE)) as f32,
            least_variance: (noise * noise) as f32,
            exponent: (sharpness / 2.0) as f32,
        }
    }

    /// About what a pixel costs, in pairs of neighbours.
    pub fn cost(&self) -> f64 {
        f64::from(core::f32::consts::FRAC_PI_2 * self.radius * self.radius + self.reach as f32)
            + 5.0
    }
}

/// A pixel's neighbourhood, as rows of offsets.
///
/// An offset and its opposite share their weights, so only the rows from the pixel's own down
/// count, and of its own only the right half.
#[derive(Clone, Copy)]
pub struct Ellipse<L, const AXES: usize> {
    /// What a step in x, and one in y, adds to u on each axis.
    steps: [[L; 2]; AXES],
    /// Row y has its middle at `shear`·y, and the square of its half-length is `waist` −
    /// `taper`·y².
    shear: L,
    waist: L,
    taper: L,
}

/// The offsets of an [`Ellipse`] that have one y.
#[derive(Clone, Copy)]
pub struct Row<L, const AXES: usize> {
    /// They are the whole numbers from this to `right`.
    pub left: L,
    /// If the row is past the ellipse's end, this is less than `left`.
    pub right: L,
    /// What a step in x adds to u on each axis, and u where x is 0.
    lines: [[L; 2]; AXES],
}

impl<L: Lanes, const AXES: usize> Ellipse<L, AXES> {
    /// The one that lies along `tensor`'s edge, and has a circle's area however long it is.
    #[inline(always)]
    pub fn new(brush: &Brush, tensor: Tensor<L>) -> Self {
        let [x, y] = tensor.tangent();
        let stretch = tensor.anisotropy().mul_add(x.splat(brush.eccentricity), x.splat(1.0));
        let squeeze = stretch.inverse();
        let (along, across) = ([x * squeeze, y * squeeze], [-y * stretch, x * stretch]);

        // r²|v|² = xx·x² + 2·xy·x·y + yy·y², and that form's determinant is 1.
        let xx = along[0].mul_add(along[0], across[0] * across[0]).inverse();
        let xy = along[0].mul_add(along[1], across[0] * across[1]);
        let mut steps = [along; AXES];
        for part in 0..2 {
            let (u, w) = (along[part].times(brush.step), across[part].times(brush.step));
            (steps[0][part], steps[AXES / 2][part]) = (u, w);
            if AXES == 4 {
                steps[1][part] = (u + w).times(FRAC_1_SQRT_2);
                steps[AXES - 1][part] = (w - u).times(FRAC_1_SQRT_2);
            }
        }
        let waist = xx.times(brush.radius * brush.radius * RIM);
        Self { steps, shear: -xy * xx, waist, taper: xx * xx }
    }

    /// Row `y`, which is 0 or more.
    #[inline(always)]
    pub fn row(&self, y: f32) -> Row<L, AXES> {
        let (like, middle) = (self.waist, self.shear.times(y));
        let square = self.taper.mul_add(like.splat(-y * y), self.waist);
        // A GPU's square root takes a slow path for what is not positive.
        let half = square.at_least(1e-20).sqrt();
        let (zero, far) = (like.splat(0.0), like.splat(1e6));
        let left = if y == 0.0 { like.splat(0.5) } else { middle - half };
        let (left, right) =
            (square.if_less(zero, far, left), square.if_less(zero, -far, middle + half));
        let mut lines = self.steps;
        for line in &mut lines {
            line[1] = line[1].times(y);
        }
        Row { left, right, lines }
    }
}

impl<L: Lanes, const AXES: usize> Row<L, AXES> {
    /// The weights at `x`: for each axis the sum and the difference of its two sectors', and a
    /// factor for them all.
    #[inline(always)]
    pub(super) fn weights(&self, brush: &Brush, x: L) -> ([[L; 2]; AXES], L) {
        let (mut along, mut weights) = ([x; AXES], [[x; 2]; AXES]);
        for (along, line) in along.iter_mut().zip(&self.lines) {
            *along = x.mul_add(line[0], line[1]);
        }
        for axis in 0..AXES {
            let across = along[(axis + AXES / 2) % AXES];
            let room = (-across).mul_add(across, x.splat(brush.overlap));
            let ahead = along[axis].mul_add(x.splat(brush.slope), room).saturate();
            let behind = (-along[axis]).mul_add(x.splat(brush.slope), room).saturate();
            let ahead = ahead * ahead;
            weights[axis] = [behind.mul_add(behind, ahead), (-behind).mul_add(behind, ahead)];
        }
        let mut total = weights[0][0] + weights[1][0];
        if AXES == 4 {
            total = total + (weights[AXES - 2][0] + weights[AXES - 1][0]);
        }
        let square = along[0].mul_add(along[0], along[AXES / 2] * along[AXES / 2]);
        let mut bell = x.splat(BELL[0]);
        for &term in &BELL[1..] {
            bell = bell.mul_add(square, x.splat(term));
        }
        // 1 / total = guess·(1 + e + e² + …), and e³ is under 1.4·10⁻⁴.
        let guess = total.map(reciprocal::<0>);
        let (error, share) = ((-total).mul_add(guess, x.splat(1.0)), bell * guess);
        (weights, share.mul_add(error.mul_add(error, error), share))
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
                let sum: f32 = weights.iter().map(|[both, _]| both * factor / PEAK).sum();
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
