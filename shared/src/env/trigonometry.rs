//! Sines, cosines and arctangents that give the same bits on every processor. Angles are in turns.

use core::f32::consts::{SQRT_2, TAU};

use crate::float::{ROUND, horner, reciprocal};

/// Returns the sine and the cosine, within 2·10⁻⁷. Both are exact at every quarter turn.
#[inline(always)]
pub fn sin_cos(turns: f32) -> (f32, f32) {
    let shifted = 4.0 * turns + ROUND;
    let quarter = shifted.to_bits();
    let x = TAU * (turns - 0.25 * (shifted - ROUND));
    let sin = x * horner(x * x, [1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0]);
    let cos = horner(x * x, [1.0 / 40320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0]);
    let (sin, cos) = if quarter & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    if quarter & 2 == 0 { (sin, cos) } else { (-sin, -cos) }
}

/// Returns the angle of the point (`x`, `y`), from −½ to ½, within 10⁻⁷. The origin gives 0.
#[inline(always)]
pub fn atan2(y: f32, x: f32) -> f32 {
    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Turning back by an eighth keeps the tangent under √2 − 1, where the series converges quickly.
    let is_turned = short > (SQRT_2 - 1.0) * long;
    let (short, long) = if is_turned { (short - long, short + long) } else { (short, long) };
    let tangent = short * reciprocal::<3>(long + 1e-30);
    let terms = [1.0 / 13.0, -1.0 / 11.0, 1.0 / 9.0, -1.0 / 7.0, 1.0 / 5.0, -1.0 / 3.0, 1.0];
    let angle = tangent * horner(tangent * tangent, terms) * (1.0 / TAU);
    let angle = if is_turned { angle + 0.125 } else { angle };
    let angle = if is_steep { 0.25 - angle } else { angle };
    let angle = if x < 0.0 { 0.5 - angle } else { angle };
    if y < 0.0 { -angle } else { angle }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "the platform's functions are the reference")]
mod tests {
    use super::*;

    #[test]
    fn both_functions_keep_their_bounds() {
        for step in -4999..5000 {
            let turns = step as f32 / 10000.0;
            let exact = (f64::from(turns) * core::f64::consts::TAU).sin_cos();
            let (sin, cos) = sin_cos(turns);
            assert!((f64::from(sin) - exact.0).abs() < 2e-7, "{turns}");
            assert!((f64::from(cos) - exact.1).abs() < 2e-7, "{turns}");
            assert!((atan2(exact.0 as f32, exact.1 as f32) - turns).abs() < 1e-7, "{turns}");
        }
        assert_eq!([0.25, 0.5, -0.25].map(sin_cos), [(1.0, 0.0), (0.0, -1.0), (-1.0, 0.0)]);
        assert_eq!(atan2(0.0, 0.0), 0.0);
    }
}
