//! A curve, and the points on it.

use core::fmt;

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use crate::float::{Float, exp2i};
use crate::lanes::Lanes;

/// The greatest magnitude of a coordinate. The square of any distance is then finite.
pub const MAX_COORDINATE: f32 = 1e18;
/// Keeps a tolerance's reciprocal finite, and subnormal numbers' rounding out of sight.
const LEAST_ROUNDING: f32 = exp2i(-100);
/// The share of a tolerance that is left after the bound's own rounding, and the parameters'.
const SURE_SHARE: f32 = 0.999;

/// A line, or a quadratic or cubic Bézier curve.
///
/// In memory it is 40 bytes: four points, and then the degree as a `u64`. Points that the degree
/// has no use for are ignored.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Curve {
    pub(super) points: [Vec2; 4],
    pub(super) degree: u64,
}

impl Curve {
    /// A line.
    #[inline(always)]
    pub const fn line(start: Vec2, end: Vec2) -> Self {
        Self { points: [start, end, Vec2::ZERO, Vec2::ZERO], degree: 1 }
    }

    /// A quadratic curve.
    #[inline(always)]
    pub const fn quadratic(start: Vec2, control: Vec2, end: Vec2) -> Self {
        Self { points: [start, control, end, Vec2::ZERO], degree: 2 }
    }

    /// A cubic curve.
    #[inline(always)]
    pub const fn cubic(start: Vec2, first: Vec2, second: Vec2, end: Vec2) -> Self {
        Self { points: [start, first, second, end], degree: 3 }
    }

    /// Its two, three or four points.
    pub fn points(&self) -> &[Vec2] {
        &self.points[..=self.degree.min(3) as usize]
    }

    /// The least tolerance that `f32` can keep to on it: 6·10⁻⁷ of the sum of its greatest
    /// coordinate and, unless it is a line, four times its size. Its size is the farthest that a
    /// point lies from its start, along x or y.
    #[inline(always)]
    pub fn least_tolerance(&self) -> f32 {
        2.0 * self.rounding()
    }

    #[inline(always)]
    pub(super) fn end(&self) -> Vec2 {
        self.padded()[3]
    }

    /// Its points, with the last one repeated.
    #[inline(always)]
    fn padded(&self) -> [Vec2; 4] {
        let [a, b, c, d] = self.points;
        let c = if self.degree < 2 { b } else { c };
        [a, b, c, if self.degree < 3 { c } else { d }]
    }

    #[inline(always)]
    pub(super) fn is_sound(&self) -> bool {
        let fits =
            |point: Vec2| (point.x.abs() <= MAX_COORDINATE) & (point.y.abs() <= MAX_COORDINATE);
        let [a, b, c, d] = self.padded();
        (1..=3).contains(&self.degree) & fits(a) & fits(b) & fits(c) & fits(d)
    }

    /// How far rounding can take a polyline from where its bound puts it.
    ///
    /// With u = 2⁻²⁴, along each axis: a vertex is rounded by u of its coordinate, as were the
    /// points if they were transformed, and as it is again in decimal. The sum in [`Form::at`] is
    /// off by 6u of the size, and the hodograph and its cross products by some 6u more. All of it
    /// is √2 times that in distance.
    #[inline(always)]
    fn rounding(&self) -> f32 {
        let reach = |point: Vec2| point.x.abs().at_least(point.y.abs());
        let [a, b, c, d] = self.padded();
        let greatest = reach(a).at_least(reach(b)).at_least(reach(c).at_least(reach(d)));
        let size = reach(b - a).at_least(reach(c - a)).at_least(reach(d - a));
        size.fma(if self.degree == 1 { 0.0 } else { 4.0 }, greatest).fma(3e-7, LEAST_ROUNDING)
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

/// With s = 1 − t, the curve `start` + s²t·`first` + st²·`second` + t³·`chord`.
///
/// Far from the origin only its last sum rounds coarsely, and unlike powers of t its terms do not
/// cancel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Form {
    start: Vec2,
    first: Vec2,
    second: Vec2,
    chord: Vec2,
    pub(super) end: Vec2,
}

impl Form {
    /// That of `curve`, as a cubic.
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
        let (s, square) = (t.splat(1.0) - t, t * t);
        let along = |start, first, second, chord| {
            let inner = s.mul_add(t.splat(first), t.times(second));
            t.mul_add(s.mul_add(inner, square.times(chord)), t.splat(start))
        };
        let Self { start, first, second, chord, .. } = self;
        [along(start.x, first.x, second.x, chord.x), along(start.y, first.y, second.y, chord.y)]
    }
}

/// The Bézier points of `curve`'s derivative, in units of what rounding leaves of `tolerance`. A
/// line's are given as zero, since nothing can part it from its chord.
#[inline(always)]
pub fn hodograph(curve: &Curve, tolerance: f32) -> [[f32; 2]; 3] {
    let Form { first, second, chord, .. } = Form::of(curve);
    let scale =
        if curve.degree == 1 { 0.0 } else { 1.0 / (SURE_SHARE * (tolerance - curve.rounding())) };
    let last = Vec2::new(chord.x.fma(3.0, -second.x), chord.y.fma(3.0, -second.y));
    [(first * scale).into(), ((second - first) * scale).into(), (last * scale).into()]
}
