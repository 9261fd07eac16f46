//! Projection by averaging bilinear samples.
//!
//! This makes every panorama. It also makes a cube whose texels are about as small as the input's,
//! or smaller, where a few samples are enough and are smoother than [`project`](super::project).

use bytemuck::NoUninit;
use glam::Vec3;

use super::coding::accumulate;
use super::shrink::WorkingRow;
use super::sphere::{Frame, GridRow, Rotation, SphereGrid};
use super::trigonometry::atan2;
use crate::cube::unfolded;
use crate::float::{Float, ROUND, inverse_sqrt, reciprocal, saturate};
use crate::texel::Texel;

/// A projection from the working copy.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Sampling {
    /// The grid of the working copy.
    pub source: SphereGrid,
    /// The grid that is written.
    pub target: SphereGrid,
    /// The number of samples along each side of an output texel.
    pub samples: u32,
    /// The grid of all the samples.
    pub fine: SphereGrid,
    /// The rotation of the environment.
    pub rotation: Rotation,
}

/// Where a sample falls in the source.
#[derive(Clone, Copy)]
pub struct Position {
    /// The face, which is 0 in a panorama.
    pub face: u32,
    /// The fraction of the width, from 0 to 1.
    pub u: f32,
    /// The distance from the top of the face, in rows.
    pub v: f32,
    /// The sample's solid angle.
    pub weight: f32,
}

impl Sampling {
    /// Returns one of the rows of samples in output row `y`, which counts the rows of all faces.
    #[inline(always)]
    pub fn row(&self, y: u32, row: u32) -> GridRow {
        let face = y / self.target.height.max(1);
        self.fine.row(face, ((y - face * self.target.height) * self.samples + row) as f32 + 0.5)
    }

    /// Returns where sample `column` of `row` falls. `CUBE` says whether the source is a cube.
    #[inline(always)]
    pub fn position<const CUBE: bool>(&self, row: &GridRow, column: u32) -> Position {
        let (direction, weight) = row.texel(column as i32 as f32 + 0.5);
        let direction @ Vec3 { x, y, z } = self.rotation.source(direction);
        let height = self.source.height as f32;
        if CUBE {
            let (face, depth) = if x.abs() > y.abs() { (0, x) } else { (2, y) };
            let (face, depth) = if depth.abs() > z.abs() { (face, depth) } else { (4, z) };
            let face = face + u32::from(depth < 0.0);
            let local = Frame::of_face(face).local(direction);
            let scale = 0.5 * reciprocal::<3>(local.z);
            let [u, v] = [saturate(local.x.fma(scale, 0.5)), saturate(local.y.fma(scale, 0.5))];
            return Position { face, u, v: v * height, weight };
        }
        let root = |square: f32| square * inverse_sqrt::<3>(square);
        let from_pole = 2.0 * height * atan2(root(x.fma(x, z.fma(z, 1e-30))), y.abs());
        // Interpolation spreads the rows around a pole over too large an area. Adding the variance
        // of a row's height to the squared distance undoes that.
        let from_pole = root(from_pole.fma(from_pole, 1.0 / 12.0));
        let v = if y > 0.0 { from_pole } else { height - from_pole };
        Position { face: 0, u: atan2(z, x) + 0.5, v, weight }
    }

    /// Adds the sample at `position` to `sum`. `CUBE` says whether the source is a cube.
    #[inline(always)]
    pub fn add<const CUBE: bool>(
        &self,
        sum: Texel,
        Position { face, u, v, weight }: Position,
        working_row: impl Fn(u32) -> WorkingRow,
        radiance: impl Fn(u32) -> Texel,
    ) -> Texel {
        let SphereGrid { width: side, height, .. } = self.source;
        if CUBE {
            let mut sum = sum;
            for tap in 0..4 {
                let [upper, lower] = taps(v, weight);
                let (y, weight) = if tap < 2 { upper } else { lower };
                let [left, right] = taps(u * side as i32 as f32, weight);
                let (x, weight) = if tap % 2 == 0 { left } else { right };
                // Beyond a corner there is no texel, and the other three share its weight.
                if (x as u32) < side || (y as u32) < side {
                    let at = unfolded(side, face, x, y);
                    sum = accumulate(sum, weight, radiance(at.y * side + at.x));
                }
            }
            return sum;
        }
        let [(upper, upper_weight), (lower, lower_weight)] = taps(v, weight);
        let sum = add_from_row(sum, working_row(upper.max(0) as u32), u, upper_weight, &radiance);
        add_from_row(sum, working_row((lower as u32).min(height - 1)), u, lower_weight, &radiance)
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
    let [(left, left_weight), (right, right_weight)] = taps(u * width as i32 as f32, weight);
    let left = (left as u32).min(width - 1);
    let right = if (right as u32) < width { right as u32 } else { 0 };
    let sum = accumulate(sum, left_weight, radiance(first + left));
    accumulate(sum, right_weight, radiance(first + right))
}

/// Returns the two texels whose centres are around `position`, each with its share of `weight`.
/// `position` is from 0 to 2²², so the first may be −1.
#[inline(always)]
fn taps(position: f32, weight: f32) -> [(i32, f32); 2] {
    let rounded = position + ROUND;
    let second = (rounded.to_bits() - ROUND.to_bits()) as i32;
    let second_weight = weight * (position - (rounded - ROUND) + 0.5);
    [(second - 1, weight - second_weight), (second, second_weight)]
}
