//! Bézier curves as polylines.
//!
//! A curve is first given [`Knots`], in a fixed number of operations. They say how many vertices it
//! has and where each one lies, so that any thread can then make any vertex.

pub mod bound;
mod curve;

use bytemuck::{Pod, Zeroable};
pub use curve::{Curve, Form, MAX_COORDINATE, hodograph};
use glam::Vec2;

use crate::float::{Float, ROUND, clamp};
use crate::lanes::Lanes;

/// The most vertices that one curve has. Half of [`Curve::least_tolerance`] is left for the
/// segments, and no second derivative is more than 34 times a curve's size, so Wang's bound is
/// under this.
pub const MOST_VERTICES: u32 = 1900;

/// How many vertices a curve gets.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Rule(f32);

impl Rule {
    /// 16 for each unit of curvature, from 4 to 32.
    pub const CURVATURE: Self = Self(0.0);

    /// As many as keep the polyline within `tolerance`, which is positive and finite.
    pub fn within(tolerance: f32) -> Self {
        Self(tolerance)
    }

    /// Its tolerance, if it has one.
    #[inline(always)]
    pub fn tolerance(self) -> Option<f32> {
        (self.0 > 0.0).then_some(self.0)
    }

    /// Whether it can be applied to `curve`. Nothing that is said of a curve holds otherwise.
    #[inline(always)]
    pub fn accepts(self, curve: &Curve) -> bool {
        curve.is_sound() & self.tolerance().is_none_or(|given| given >= curve.least_tolerance())
    }

    /// The knots of a curve that it accepts.
    #[inline(always)]
    pub fn knots(self, curve: &Curve) -> Knots {
        match self.tolerance() {
            Some(tolerance) => Knots::new(bound::knots(hodograph(curve, tolerance))),
            None => Knots::even(segments_by_curvature(curve)),
        }
    }
}

/// The curvature is a quadratic's distance from its middle point to the middle of its chord, over
/// the chord's length. That distance is a quarter of the second derivative, whose greatest serves
/// for a cubic.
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
    // A closed curve's is infinite, and a point's is NaN.
    let curvature = bend / Lanes::sqrt(square(curve.end() - a));
    clamp(16.0 * curvature, 4.0, 32.0) as u16 - 1
}

/// How many of a curve's segments lie before the parameters ¼, ½, ¾ and 1, in quarters of a
/// segment. Between two of those, the vertices are evenly spaced in the parameter.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Knots([u16; 4]);

impl Knots {
    /// From the same in segments.
    #[inline(always)]
    pub fn new([a, b, c, d]: [f32; 4]) -> Self {
        // The sum has the integer in its low bits.
        let quarters = |segments: f32| segments.fma(4.0, ROUND).to_bits() as u16;
        Self([quarters(a), quarters(b), quarters(c), quarters(d)])
    }

    #[inline(always)]
    fn even(segments: u16) -> Self {
        Self([segments, 2 * segments, 3 * segments, 4 * segments])
    }

    /// The curve's vertices, with both ends.
    #[inline(always)]
    pub fn vertices(self) -> u32 {
        u32::from(self.0[3] / 4) + 1
    }

    /// The knots in segments.
    #[inline(always)]
    pub fn segments(self) -> [f32; 4] {
        let segments = |quarters: u16| f32::from(quarters) * 0.25;
        [segments(self.0[0]), segments(self.0[1]), segments(self.0[2]), segments(self.0[3])]
    }
}

/// Vertex number `index` of a curve whose knots are `segments`. Any past the last is the last.
#[inline(always)]
pub fn vertex<L: Lanes>(form: &Form, segments: [f32; 4], index: L) -> [L; 2] {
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
