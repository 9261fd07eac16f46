//! Normals, whose components of −1 to 1 are stored as 0 to 1.

use glam::Vec3;

use crate::float::{Float, inverse_root};
use crate::lanes::Lanes;

/// Normals that are opposed leave a mean of about a code, in a direction that rounding alone
/// decides.
const LEAST_LENGTH: f32 = 1.0 / 64.0;

/// `vector` with a length of `length`, plus that much in each component. One with no direction
/// points up.
///
/// Two `STEPS` serve 8 bits, and three any format.
#[inline(always)]
pub fn stored_unit<const STEPS: usize>(vector: Vec3, length: f32) -> Vec3 {
    let Vec3 { x, y, z } = vector;
    let square = x.fma(x, y.fma(y, z * z));
    let has_direction = (LEAST_LENGTH * LEAST_LENGTH..f32::INFINITY).contains(&square);
    let scale = length * inverse_root::<STEPS>(square);
    let stored = |component: f32, up| if has_direction { component.fma(scale, length) } else { up };
    Vec3::new(stored(x, length), stored(y, length), stored(z, 2.0 * length))
}

/// A stored normal, with a length of 1.
#[inline(always)]
pub fn renormalised(stored: Vec3) -> Vec3 {
    stored_unit::<3>(stored * 2.0 - 1.0, 0.5)
}

/// A stored normal, with the z that its x and y imply.
#[inline(always)]
pub fn completed(stored: Vec3) -> Vec3 {
    let (x, y) = (stored.x.fma(2.0, -1.0), stored.y.fma(2.0, -1.0));
    let z = Lanes::sqrt(x.fma(-x, y.fma(-y, 1.0)).at_least(0.0));
    Vec3::new(stored.x, stored.y, z.fma(0.5, 0.5))
}
