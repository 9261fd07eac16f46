//! How many segments are sure to keep a cubic within a distance of 1.
//!
//! Where a piece of a curve B is cut into n even steps of its parameter, each strays from its chord
//! by at most K / 8n². Wang's K is the greatest |B″|. It counts the acceleration *along* the curve
//! too, which only slides the vertices, unless it turns the curve back.
//!
//! Let D₀, D₁ and D₂ be the Bézier points of B′, and w the direction of their sum. If no two are
//! more than a right angle apart, the curve never goes back along any chord, and only its distance
//! across counts. B′ × B″ is a quadratic with the Bézier points 2 D₀ × D₁, D₀ × D₂ and 2 D₁ × D₂,
//! and the speed is at least the one with the points σᵢ = Dᵢ · w. Let R be the greatest of the
//! three ratios. Blossoming keeps it for every step. There, with h the step and σ the step's own
//! points, the distance at s is at most
//!
//! ½h²R · s(1 − s) · ((1 − s)σ₀ + 2σ₁ + sσ₂) / (σ₀ + σ₁ + σ₂).
//!
//! The piece's σ₁ is taken as at most the mean of the other two. Then so is every step's, and the
//! most is where σ₀ = 0 and σ₂ = 2σ₁: 1.0264 h²R / 8. So K may be 1.0264 R.
//!
//! Both bounds are those of a piece's worst part, so the curve is also tried in halves and in
//! quarters.

use crate::float::ROUND;
use crate::lanes::Lanes;

/// Rounded up from 1.0264.
const UNEVEN_SPEED: f32 = 1.027;
/// Added to a speed, so that an end that stands still has a ratio of 0 and not of 0 / 0.
const LEAST_SPEED: f32 = 1e-12;

type Hodograph<L> = [[L; 2]; 3];

/// The segments before the parameters ¼, ½, ¾ and 1, from the Bézier points of the derivative. The
/// last is a whole number, as is each at which the spacing changes.
#[inline(always)]
pub fn knots<L: Lanes>(whole: Hodograph<L>) -> [L; 4] {
    let [left, right] = halves(&whole);
    let ([first, half], [third, other_half]) = (half_knots(&left), half_knots(&right));
    let (split, even) = (half + other_half, segments(&whole, 1.0));
    [
        split.if_less(even, first, even.times(0.25)),
        split.if_less(even, half, even.times(0.5)),
        split.if_less(even, half + third, even.times(0.75)),
        least(split, even),
    ]
}

/// The segments before the middle of a half, and before its end.
#[inline(always)]
fn half_knots<L: Lanes>(half: &Hodograph<L>) -> [L; 2] {
    let ([left, right], even) = (halves(half), segments(half, 0.5));
    let first = segments(&left, 0.25);
    let split = first + segments(&right, 0.25);
    [split.if_less(even, first, even.times(0.5)), least(split, even)]
}

#[inline(always)]
fn halves<L: Lanes>(&[a, b, c]: &Hodograph<L>) -> [Hodograph<L>; 2] {
    let (left, right) = (mean(a, b), mean(b, c));
    let middle = mean(left, right);
    [[a, left, middle], [middle, right, c]]
}

/// For a piece that has `width` of the parameter, so that its own derivative is that much of this
/// one.
#[inline(always)]
fn segments<L: Lanes>(&[a, b, c]: &Hodograph<L>, width: f32) -> L {
    let number = |value| a[0].splat(value);
    let (rise, fall) = ([b[0] - a[0], b[1] - a[1]], [c[0] - b[0], c[1] - b[1]]);
    let wang_squared = greatest(dot(rise, rise), dot(fall, fall)).times(4.0);

    // These speeds are along the sum, and so are too great by its length.
    let (ab, ac, bc) = (dot(a, b), dot(a, c), dot(b, c));
    let speeds = [dot(a, a) + ab + ac, ab + dot(b, b) + bc, ac + bc + dot(c, c)];
    let length_squared = speeds[0] + speeds[1] + speeds[2];
    let turns = [cross(a, b), cross(a, c), cross(b, c)];
    let middle = (abs(turns[1]).times(0.5), least(speeds[1], (speeds[0] + speeds[2]).times(0.5)));
    let middle = (middle.0, middle.1 + number(LEAST_SPEED));
    let steeper = greater_ratio(middle, (abs(turns[0]), speeds[0] + number(LEAST_SPEED)));
    let (turn, speed) = greater_ratio(steeper, (abs(turns[2]), speeds[2] + number(LEAST_SPEED)));
    let ratio = (turn * speed.inverse()).times(2.0 * UNEVEN_SPEED);
    let across_squared = ratio * ratio * length_squared;

    // One step has no need of that. Its distance is 3s(1 − s) times a line through the inner
    // points' distances, whose even part gives at most ¾ of itself, and whose odd part √3 / 6.
    let even = abs(turns[1].mul_add(number(2.0), turns[0] + turns[2])).times(width / 8.0);
    let sag = abs(turns[0] - turns[2]).mul_add(number(width * 0.048_12), even);
    let across_squared = (sag * sag).if_less(length_squared, number(0.0), across_squared);

    let bound_squared = least(least(ab, ac), bc).if_less(
        number(0.0),
        wang_squared,
        least(across_squared, wang_squared),
    );
    let steps = fourth_root(bound_squared.times(width * width / 64.0).at_least(0.5));
    steps + number(0.5) + number(ROUND) - number(ROUND)
}

/// Within 6·10⁻⁵ of itself, and with no branch, where a GPU's IEEE square root has one.
///
/// A quarter of the bits, negated, is the inverse root to 4%, and each Newton step squares the
/// error.
#[inline(always)]
fn fourth_root<L: Lanes>(x: L) -> L {
    let mut inverse = x.map(|x| f32::from_bits(0x4f58_4000_u32.wrapping_sub(x.to_bits() >> 2)));
    for _ in 0..2 {
        let square = inverse * inverse;
        inverse = inverse * (square * square).mul_add(x.times(-0.25), x.splat(1.25));
    }
    (x * inverse) * (inverse * inverse)
}

/// Of two numerators, each over a positive denominator.
#[inline(always)]
fn greater_ratio<L: Lanes>(one: (L, L), other: (L, L)) -> (L, L) {
    let (left, right) = (one.0 * other.1, other.0 * one.1);
    (left.if_less(right, other.0, one.0), left.if_less(right, other.1, one.1))
}

#[inline(always)]
fn dot<L: Lanes>(a: [L; 2], b: [L; 2]) -> L {
    a[0].mul_add(b[0], a[1] * b[1])
}

#[inline(always)]
fn cross<L: Lanes>(a: [L; 2], b: [L; 2]) -> L {
    a[0].mul_add(b[1], -(a[1] * b[0]))
}

#[inline(always)]
fn mean<L: Lanes>(a: [L; 2], b: [L; 2]) -> [L; 2] {
    [(a[0] + b[0]).times(0.5), (a[1] + b[1]).times(0.5)]
}

#[inline(always)]
fn abs<L: Lanes>(value: L) -> L {
    value.map(f32::abs)
}

/// `other` if either is NaN.
#[inline(always)]
fn least<L: Lanes>(one: L, other: L) -> L {
    one.if_less(other, one, other)
}

#[inline(always)]
fn greatest<L: Lanes>(one: L, other: L) -> L {
    one.if_less(other, other, one)
}

#[cfg(test)]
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
