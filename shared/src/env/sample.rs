//! Projection of a panorama by averaging bilinear samples.
//!
//! This is for output texels that are about as small as the input's, or smaller. A few samples are
//! then enough, and the result is smoother than that of [`project`](super::project).

use bytemuck::NoUninit;
use glam::Vec3;

use super::coding::accumulate;
use super::shrink::WorkingRow;
use super::sphere::{GridRow, Rotation, SphereGrid};
use super::trigonometry::atan2;
use crate::float::{Float, ROUND, clamp, inverse_sqrt};
use crate::texel::Texel;

/// A projection from the working copy of a panorama.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Sampling {
    /// The panorama's height.
    pub source_height: u32,
    /// The grid that is written.
    pub target: SphereGrid,
    /// The number of samples along each side of an output texel.
    pub samples: u32,
    /// The grid of all the samples.
    pub fine: SphereGrid,
    /// The rotation of the environment.
    pub rotation: Rotation,
}

impl Sampling {
    /// Returns one of the rows of samples in output row `y`, which counts the rows of all faces.
    #[inline(always)]
    pub fn row(&self, y: u32, row: u32) -> GridRow {
        let face = y / self.target.height.max(1);
        self.fine.row(face, ((y - face * self.target.height) * self.samples + row) as f32 + 0.5)
    }

    /// Returns where sample `column` of `row` falls: as a fraction of the panorama's width, and in
    /// rows from the centre of its first. The third value is the sample's solid angle.
    #[inline(always)]
    pub fn position(&self, row: &GridRow, column: u32) -> [f32; 3] {
        let (direction, solid_angle) = row.texel(column as i32 as f32 + 0.5);
        let Vec3 { x, y, z } = self.rotation.source(direction);
        let height = self.source_height as f32;
        let root = |square: f32| square * inverse_sqrt::<3>(square);
        let from_pole = 2.0 * height * atan2(root(x.fma(x, z.fma(z, 1e-30))), y.abs());
        // Interpolation spreads the rows around a pole over too large an area. Adding half of the
        // tent's variance to the squared distance undoes that.
        let from_pole = root(from_pole.fma(from_pole, 1.0 / 12.0));
        let v = if y > 0.0 { from_pole } else { height - from_pole } - 0.5;
        [atan2(z, x) + 0.5, clamp(v, 0.0, height - 1.0), solid_angle]
    }

    /// Adds the sample at a [position](Self::position) to `sum`.
    #[inline(always)]
    pub fn add(
        &self,
        sum: Texel,
        [u, v, weight]: [f32; 3],
        working_row: impl Fn(u32) -> WorkingRow,
        radiance: impl Fn(u32) -> Texel,
    ) -> Texel {
        let upper = whole_part(v);
        let lower = (upper + 1).min(self.source_height - 1);
        let lower_weight = weight * (v - upper as i32 as f32);
        let sum = add_from_row(sum, working_row(upper), u, weight - lower_weight, &radiance);
        add_from_row(sum, working_row(lower), u, lower_weight, &radiance)
    }
}

#[inline(always)]
fn add_from_row(
    sum: Texel,
    WorkingRow { first, width, .. }: WorkingRow,
    u: f32,
    weight: f32,
    radiance: &impl Fn(u32) -> Texel,
) -> Texel {
    let position = u.fma(width as i32 as f32, 0.5);
    let right = whole_part(position);
    let right_weight = weight * (position - right as i32 as f32);
    let left = if right == 0 { width } else { right } - 1;
    let right = if right >= width { 0 } else { right };
    let sum = accumulate(sum, weight - right_weight, radiance(first + left));
    accumulate(sum, right_weight, radiance(first + right))
}

/// Rounds down a `value` from 0 to 2²², or rounds a whole one to itself or to the one below. Either
/// is right for interpolation, and this needs no check for overflow, as a cast does.
#[inline(always)]
fn whole_part(value: f32) -> u32 {
    ((value - 0.5) + ROUND).to_bits() - ROUND.to_bits()
}
