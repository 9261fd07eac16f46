//! Flattens Bézier curves into polylines.
//!
//! Each curve is first reduced to [`Knots`], in a fixed number of operations. The knots determine
//! how many vertices the curve has and where each one lies, so any thread can then compute any
//! vertex.

pub mod bound;
mod curve;

use bytemuck::{Pod, Zeroable};
pub use curve::{CubicForm, Curve, MAX_COORDINATE, hodograph};
use glam::Vec2;

use crate::float::{Float, ROUND, clamp};
use crate::lanes::Lanes;

/// The maximum number of vertices for one curve. Rounding uses up only half of
/// [`Curve::least_tolerance`], and a second derivative is at most 34 times the curve's size, so
/// Wang's bound stays below this.
pub const MAX_VERTICES: u32 = 1900;

/// The rule that decides how many vertices a curve gets.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct VertexRule(f32);

impl VertexRule {
    /// Gives a curve 16 vertices per unit of curvature, clamped to between 4 and 32.
    pub const CURVATURE: Self = Self(0.0);

    /// Returns the rule that keeps the polyline within `tolerance` of the curve. `tolerance` must
    /// be positive and finite.
    pub fn with_tolerance(tolerance: f32) -> Self {
        Self(tolerance)
    }

    /// Returns the tolerance, or `None` for the curvature rule.
    #[inline(always)]
    pub fn tolerance(self) -> Option<f32> {
        (self.0 > 0.0).then_some(self.0)
    }

    /// Returns whether the rule can be applied to `curve`. This module's guarantees hold only for
    /// accepted curves.
    #[inline(always)]
    pub fn accepts(self, curve: &Curve) -> bool {
        curve.is_valid() & self.tolerance().is_none_or(|given| given >= curve.least_tolerance())
    }

    /// Returns the knots of `curve`, which the rule must accept.
    #[inline(always)]
    pub fn knots(self, curve: &Curve) -> Knots {
        match self.tolerance() {
            Some(tolerance) => Knots::new(bound::knots(hodograph(curve, tolerance))),
            None => Knots::uniform(segments_by_curvature(curve)),
        }
    }
}

/// Returns the segment count under the curvature rule.
///
/// A quadratic's curvature is defined as the distance from its control point to the midpoint of its
/// chord, divided by the chord's length. That distance is a quarter of the second derivative, so
/// for a cubic the maximum second derivative is used.
#[inline(always)]
fn segments_by_curvature(curve: &Curve) -> u16 {
    let square = |vector: Vec2| vector.x.fma(vector.x, vector.y * vector.y);
    let [a, b, c, d] = curve.points;
    let (first, second) = (square(b - (a + c) * 0.5), square(c - (b + d) * 0.5));
    let bend = match curve.degree {
        1 => return 1,
        2 => Lanes::sqrt(first),
        _ => 3.0 * Lanes::sqrt(first.at_least(second)),
    };
    // The curvature is infinite for a closed curve, and NaN for a single point.
    let curvature = bend / Lanes::sqrt(square(curve.end() - a));
    clamp(16.0 * curvature, 4.0, 32.0) as u16 - 1
}

/// The number of a curve's segments that lie before the parameters ¼, ½, ¾ and 1, in units of a
/// quarter segment. Between two knots, the vertices are evenly spaced in the parameter.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Knots([u16; 4]);

impl Knots {
    /// Builds knots from counts in units of one segment.
    #[inline(always)]
    pub fn new([a, b, c, d]: [f32; 4]) -> Self {
        // Adding `ROUND` leaves the rounded integer in the low bits.
        let quarters = |segments: f32| segments.fma(4.0, ROUND).to_bits() as u16;
        Self([quarters(a), quarters(b), quarters(c), quarters(d)])
    }

    #[inline(always)]
    fn uniform(segments: u16) -> Self {
        Self([segments, 2 * segments, 3 * segments, 4 * segments])
    }

    /// Returns the curve's vertex count, including both endpoints.
    #[inline(always)]
    pub fn vertices(self) -> u32 {
        u32::from(self.0[3] / 4) + 1
    }

    /// Returns the knots in units of one segment.
    #[inline(always)]
    pub fn segments(self) -> [f32; 4] {
        let segments = |quarters: u16| f32::from(quarters) * 0.25;
        [segments(self.0[0]), segments(self.0[1]), segments(self.0[2]), segments(self.0[3])]
    }
}

/// Returns vertex `index` of the curve whose knots are `segments`. An index past the end gives the
/// last vertex.
#[inline(always)]
pub fn vertex<L: Lanes>(form: &CubicForm, segments: [f32; 4], index: L) -> [L; 2] {
    let lanes = |value| index.splat(value);
    let in_half = |first, second| index.if_less(lanes(segments[1]), lanes(first), lanes(second));
    let middle = in_half(segments[0], segments[2]);
    let from = index.if_less(middle, in_half(0.0, segments[1]), middle);
    let to = index.if_less(middle, middle, in_half(segments[1], segments[3]));
    let quarter = in_half(0.0, 2.0) + index.if_less(middle, lanes(0.0), lanes(1.0));
    let [x, y] = form.at((index - from).mul_add((to - from).inverse(), quarter).times(0.25));
    let last = lanes(segments[3]);
    [index.if_less(last, x, lanes(form.end.x)), index.if_less(last, y, lanes(form.end.y))]
}
