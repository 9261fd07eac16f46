//! Computes a parameter step that is guaranteed to keep a polyline within distance 1 of a cubic.
//!
//! If a piece of a curve B is cut into n equal parameter steps, each step deviates from its chord
//! by at most K / 8n². Wang's formula takes K as the maximum |B″|. That includes the acceleration
//! *along* the curve, which only slides the vertices unless it makes the curve reverse. A tighter K
//! can ignore it:
//!
//! Let D₀, D₁ and D₂ be the control points of B′, and let w be the direction of their sum. If no
//! two of them are more than a right angle apart, the curve never moves backwards along any chord,
//! so only its perpendicular distance matters.
//!
//! B′ × B″ is a quadratic with the control points 2 D₀ × D₁, D₀ × D₂ and 2 D₁ × D₂. The speed is at
//! least the quadratic with the control points σᵢ = Dᵢ · w. Let R be the largest ratio between
//! corresponding control points of these two quadratics. By blossoming, R also bounds those ratios
//! within every step. For a step of length h with its own control points σ, the distance at s is at
//! most
//!
//! ½h²R · s(1 − s) · ((1 − s)σ₀ + 2σ₁ + sσ₂) / (σ₀ + σ₁ + σ₂).
//!
//! The piece's σ₁ is capped at the mean of σ₀ and σ₂, and the same then holds for every step. The
//! distance is largest when σ₀ = 0 and σ₂ = 2σ₁, where it is 1.0264 h²R / 8. So K = 1.0264 R is a
//! valid bound.

use crate::float::reciprocal;
use crate::lanes::Lanes;

/// The factor 1.0264 from the module's derivation, rounded up.
const UNEVEN_SPEED: f32 = 1.027;
/// Added to each speed, so that a stationary endpoint gives a ratio of 0 instead of 0 / 0.
const MIN_SPEED: f32 = 1e-12;

/// The control points of a cubic's derivative.
pub type Hodograph<L> = [[L; 2]; 3];

/// Returns the derivative at `t`, and half of the second derivative.
#[inline(always)]
pub(super) fn derivatives<L: Lanes>(&[a, b, c]: &Hodograph<L>, t: L) -> [[L; 2]; 2] {
    let (left, right) = (advance(a, minus(b, a), t), advance(b, minus(c, b), t));
    let slope = minus(right, left);
    [advance(left, slope, t), slope]
}

/// The part of a curve between two parameters.
pub(super) struct Piece<L> {
    /// The control points of the whole curve's derivative over this part.
    points: Hodograph<L>,
    /// Half of the whole curve's second derivative at each end.
    slopes: [[L; 2]; 2],
    width: L,
}

impl<L: Lanes> Piece<L> {
    #[inline(always)]
    pub fn whole(&[a, b, c]: &Hodograph<L>) -> Self {
        Self { points: [a, b, c], slopes: [minus(b, a), minus(c, b)], width: a[0].splat(1.0) }
    }

    #[inline(always)]
    pub fn between(whole: &Hodograph<L>, start: L, end: L) -> Self {
        let [first, rise] = derivatives(whole, start);
        let [last, fall] = derivatives(whole, end);
        let width = end - start;
        Self { points: [first, advance(first, rise, width), last], slopes: [rise, fall], width }
    }

    /// Returns the width divided by the longest step that is guaranteed to be short enough, or a
    /// number below 1 if the whole piece is.
    #[inline(always)]
    pub fn steps(&self) -> L {
        let Self { points: [a, b, c], slopes: [rise, fall], width } = *self;
        let constant = |value| a[0].splat(value);
        let wang_squared = dot(rise, rise).max(dot(fall, fall)) * (width * width).times(4.0);

        // These speeds are projected on the unnormalised sum, so they are scaled by its length.
        let (ab, ac, bc) = (dot(a, b), dot(a, c), dot(b, c));
        let speeds = [dot(a, a) + ab + ac, ab + dot(b, b) + bc, ac + bc + dot(c, c)];
        let length_squared = speeds[0] + speeds[1] + speeds[2];
        let crosses = [cross(a, b), cross(a, c), cross(b, c)];
        let middle =
            (abs(crosses[1]).times(0.5), speeds[1].min((speeds[0] + speeds[2]).times(0.5)));
        let middle = (middle.0, middle.1 + constant(MIN_SPEED));
        let steeper = max_ratio(middle, (abs(crosses[0]), speeds[0] + constant(MIN_SPEED)));
        let (numerator, speed) =
            max_ratio(steeper, (abs(crosses[2]), speeds[2] + constant(MIN_SPEED)));
        let ratio = (numerator * speed.map(reciprocal::<2>)).times(2.0 * UNEVEN_SPEED);
        let normal_squared = ratio * ratio * length_squared;

        // A single segment can be tested directly. Its distance is 3s(1 − s) times a linear blend
        // of the inner control points' distances. The blend's even part contributes at most ¾ of
        // its size, and its odd part at most √3 / 6.
        let even = abs(crosses[1].mul_add(constant(2.0), crosses[0] + crosses[2])).times(1.0 / 8.0);
        let sag = abs(crosses[0] - crosses[2]).mul_add(constant(0.048_12), even) * width;
        let normal_squared = (sag * sag).if_less(length_squared, constant(0.0), normal_squared);

        let bound_squared = ab.min(ac).min(bc).if_less(
            constant(0.0),
            wang_squared,
            min(normal_squared, wang_squared),
        );
        fourth_root((bound_squared * (width * width).times(1.0 / 64.0)).at_least(0.5))
    }
}

/// Returns the fourth root with a relative error below 6·10⁻⁵. Unlike a GPU's IEEE square root, it
/// does not branch.
///
/// Negating a quarter of the bit pattern gives the inverse root to within 4%, and each Newton step
/// squares the error.
#[inline(always)]
fn fourth_root<L: Lanes>(x: L) -> L {
    let mut inverse = x.map(|x| f32::from_bits(0x4f58_4000_u32.wrapping_sub(x.to_bits() >> 2)));
    for _ in 0..2 {
        let square = inverse * inverse;
        inverse = inverse * (square * square).mul_add(x.times(-0.25), x.splat(1.25));
    }
    (x * inverse) * (inverse * inverse)
}

/// Returns the larger of two ratios, each given as a numerator and a positive denominator.
#[inline(always)]
fn max_ratio<L: Lanes>(one: (L, L), other: (L, L)) -> (L, L) {
    let (left, right) = (one.0 * other.1, other.0 * one.1);
    (left.if_less(right, other.0, one.0), left.if_less(right, other.1, one.1))
}

#[inline(always)]
pub(super) fn dot<L: Lanes>(a: [L; 2], b: [L; 2]) -> L {
    a[0].mul_add(b[0], a[1] * b[1])
}

#[inline(always)]
pub(super) fn cross<L: Lanes>(a: [L; 2], b: [L; 2]) -> L {
    a[0].mul_add(b[1], -(a[1] * b[0]))
}

#[inline(always)]
fn minus<L: Lanes>(a: [L; 2], b: [L; 2]) -> [L; 2] {
    [a[0] - b[0], a[1] - b[1]]
}

#[inline(always)]
fn advance<L: Lanes>(from: [L; 2], slope: [L; 2], t: L) -> [L; 2] {
    [slope[0].mul_add(t, from[0]), slope[1].mul_add(t, from[1])]
}

#[inline(always)]
fn abs<L: Lanes>(value: L) -> L {
    value.map(f32::abs)
}

/// Returns the minimum, or `other` if either value is NaN.
#[inline(always)]
fn min<L: Lanes>(one: L, other: L) -> L {
    one.if_less(other, one, other)
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "the platform's functions are the reference")]
mod tests {
    use super::*;

    #[test]
    fn the_fourth_root_keeps_its_bound() {
        for x in (0.5_f32.to_bits()..1e15_f32.to_bits()).step_by(997).map(f32::from_bits) {
            assert!(
                (f64::from(fourth_root(x)) / f64::from(x).powf(0.25) - 1.0).abs() < 6e-5,
                "{x}"
            );
        }
    }
}
