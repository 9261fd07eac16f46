//! The curve type, and the evaluation of points on it.

use core::fmt;

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use crate::float::{Float, exp2i};
use crate::lanes::Lanes;

/// The maximum magnitude of a coordinate. It keeps every squared distance finite.
pub const MAX_COORDINATE: f32 = 1e18;
/// A lower limit on the rounding error. It keeps a tolerance's reciprocal finite, and makes the
/// rounding of subnormal numbers negligible.
const MIN_ROUNDING: f32 = exp2i(-100);
/// The fraction of a tolerance that remains after allowing for rounding in the bound itself and in
/// the parameter values.
const SAFE_FRACTION: f32 = 0.999;

/// A line segment, or a quadratic or cubic Bézier curve.
///
/// In memory it is 40 bytes: four points, followed by the degree as a `u64`. Points beyond those
/// that the degree needs are ignored.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Curve {
    pub(super) points: [Vec2; 4],
    pub(super) degree: u64,
}

impl Curve {
    /// Creates a line segment.
    #[inline(always)]
    pub const fn line(start: Vec2, end: Vec2) -> Self {
        Self { points: [start, end, Vec2::ZERO, Vec2::ZERO], degree: 1 }
    }

    /// Creates a quadratic Bézier curve.
    #[inline(always)]
    pub const fn quadratic(start: Vec2, control: Vec2, end: Vec2) -> Self {
        Self { points: [start, control, end, Vec2::ZERO], degree: 2 }
    }

    /// Creates a cubic Bézier curve.
    #[inline(always)]
    pub const fn cubic(start: Vec2, first: Vec2, second: Vec2, end: Vec2) -> Self {
        Self { points: [start, first, second, end], degree: 3 }
    }

    /// Returns the curve's two, three or four points.
    pub fn points(&self) -> &[Vec2] {
        &self.points[..=self.degree.min(3) as usize]
    }

    /// Returns the smallest tolerance that `f32` arithmetic can guarantee for this curve.
    ///
    /// That is 6·10⁻⁷ × (m + 4s), or 6·10⁻⁷ × m for a line. Here m is the largest absolute
    /// coordinate, and s is the curve's size: the largest distance along x or y from its start to
    /// any of its points.
    #[inline(always)]
    pub fn least_tolerance(&self) -> f32 {
        2.0 * self.rounding_error()
    }

    #[inline(always)]
    pub(super) fn end(&self) -> Vec2 {
        self.padded()[3]
    }

    /// Returns four points, repeating the last one as needed.
    #[inline(always)]
    fn padded(&self) -> [Vec2; 4] {
        let [a, b, c, d] = self.points;
        let c = if self.degree < 2 { b } else { c };
        [a, b, c, if self.degree < 3 { c } else { d }]
    }

    #[inline(always)]
    pub(super) fn is_valid(&self) -> bool {
        let fits =
            |point: Vec2| (point.x.abs() <= MAX_COORDINATE) & (point.y.abs() <= MAX_COORDINATE);
        let [a, b, c, d] = self.padded();
        (1..=3).contains(&self.degree) & fits(a) & fits(b) & fits(c) & fits(d)
    }

    /// Returns the maximum distance that rounding can add to the polyline's error bound.
    ///
    /// Let u = 2⁻²⁴. Along each axis, a coordinate is rounded by a relative u up to three times:
    /// when the control points are transformed, when the vertex is computed, and when it is written
    /// in decimal. The sum in [`CubicForm::at`] adds 6u of the curve's size, and the hodograph and
    /// its cross products add about 6u more. The two axes together give √2 times that distance.
    #[inline(always)]
    fn rounding_error(&self) -> f32 {
        let max_abs = |point: Vec2| point.x.abs().at_least(point.y.abs());
        let [a, b, c, d] = self.padded();
        let max_coordinate =
            max_abs(a).at_least(max_abs(b)).at_least(max_abs(c).at_least(max_abs(d)));
        let size = max_abs(b - a).at_least(max_abs(c - a)).at_least(max_abs(d - a));
        size.fma(if self.degree == 1 { 0.0 } else { 4.0 }, max_coordinate).fma(3e-7, MIN_ROUNDING)
    }
}

impl fmt::Debug for Curve {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.degree {
            1 => f.write_str("line"),
            2 => f.write_str("quadratic"),
            3 => f.write_str("cubic"),
            degree => write!(f, "degree {degree}"),
        }?;
        self.points().iter().try_for_each(|Vec2 { x, y }| write!(f, " ({x:?}, {y:?})"))
    }
}

/// A curve in the form used for evaluation: `start` + s²t·`first` + st²·`second` + t³·`chord`,
/// where s = 1 − t.
///
/// Far from the origin, only the final addition has a large rounding error. Unlike in the power
/// basis, the terms do not cancel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct CubicForm {
    start: Vec2,
    first: Vec2,
    second: Vec2,
    chord: Vec2,
    pub(super) end: Vec2,
}

impl CubicForm {
    /// Converts `curve`, raising it to a cubic if its degree is lower.
    #[inline(always)]
    pub fn of(curve: &Curve) -> Self {
        let [start, b, c, end] = curve.padded();
        let (b, c) = (b - start, c - start);
        let (first, second) =
            if curve.degree == 3 { (b * 3.0, c * 3.0) } else { (b + b, b + b + c) };
        Self { start, first, second, chord: end - start, end }
    }

    #[inline(always)]
    pub(super) fn at<L: Lanes>(&self, t: L) -> [L; 2] {
        let s = t.splat(1.0) - t;
        let square = t * t;
        let evaluate = |start, first, second, chord| {
            let inner = s.mul_add(t.splat(first), t.times(second));
            t.mul_add(s.mul_add(inner, square.times(chord)), t.splat(start))
        };
        let Self { start, first, second, chord, .. } = self;
        [
            evaluate(start.x, first.x, second.x, chord.x),
            evaluate(start.y, first.y, second.y, chord.y),
        ]
    }
}

/// Returns the control points of `curve`'s derivative, in units of the tolerance that remains after
/// rounding. A line gives zeros, because it never deviates from its chord.
#[inline(always)]
pub fn hodograph(curve: &Curve, tolerance: f32) -> [[f32; 2]; 3] {
    let CubicForm { first, second, chord, .. } = CubicForm::of(curve);
    let scale = if curve.degree == 1 {
        0.0
    } else {
        1.0 / (SAFE_FRACTION * (tolerance - curve.rounding_error()))
    };
    let last = Vec2::new(chord.x.fma(3.0, -second.x), chord.y.fma(3.0, -second.y));
    [(first * scale).into(), ((second - first) * scale).into(), (last * scale).into()]
}
