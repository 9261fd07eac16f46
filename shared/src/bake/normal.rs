//! Normal maps, which store components of −1 to 1 as 0 to 1.

use glam::Vec3;

use crate::float::{Float, inverse_sqrt};
use crate::lanes::Lanes;

/// A shorter vector counts as having no direction. Opposite normals average to a length of about
/// one 8-bit step, in a direction that only rounding decides.
const MIN_LENGTH: f32 = 1.0 / 64.0;

/// Normalises `vector` and maps each component from −1..1 to `0..2 * length`. A vector with no
/// direction becomes +z.
///
/// `STEPS` is the number of Newton steps: two are enough for 8 bits, and three for any format.
#[inline(always)]
pub fn encode_unit<const STEPS: usize>(vector: Vec3, length: f32) -> Vec3 {
    let Vec3 { x, y, z } = vector;
    let length_squared = x.fma(x, y.fma(y, z * z));
    let has_direction = (MIN_LENGTH * MIN_LENGTH..f32::INFINITY).contains(&length_squared);
    let scale = length * inverse_sqrt::<STEPS>(length_squared);
    let stored = |component: f32, up| if has_direction { component.fma(scale, length) } else { up };
    Vec3::new(stored(x, length), stored(y, length), stored(z, 2.0 * length))
}

/// Rescales a stored normal to unit length.
#[inline(always)]
pub fn renormalised(stored: Vec3) -> Vec3 {
    encode_unit::<3>(stored * 2.0 - 1.0, 0.5)
}

/// Replaces a stored normal's z with the value that its x and y imply.
#[inline(always)]
pub fn reconstruct_z(stored: Vec3) -> Vec3 {
    let (x, y) = (stored.x.fma(2.0, -1.0), stored.y.fma(2.0, -1.0));
    let z = Lanes::sqrt(x.fma(-x, y.fma(-y, 1.0)).at_least(0.0));
    Vec3::new(stored.x, stored.y, z.fma(0.5, 0.5))
}
