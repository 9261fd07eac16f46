//! Tangent-space normals from a height map.

use bytemuck::NoUninit;
use glam::{UVec2, Vec2, Vec3};

use crate::bake::normal::encode_unit;
use crate::float::Float;
use crate::kuwahara::Side;
use crate::storage::Storage;
use crate::texel::Texel;

/// How a height map becomes a normal map of the same size.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct HeightsToNormals {
    /// The layout of the heights, which are in red.
    pub source: Storage,
    /// The layout of the normals.
    pub target: Storage,
    /// The width and the height, with their wrap modes.
    pub sides: [Side; 2],
    /// The factors from the slopes along the rows and down the columns to the normal's x and y.
    pub scale: Vec2,
}

/// Returns the texels before, at and after `position`.
#[inline(always)]
pub fn neighbours(side: Side, position: u32) -> [u32; 3] {
    [side.texel(position as i32 - 1), position, side.texel(position as i32 + 1)]
}

/// Returns 1 over the distance between the neighbours of `position`. At a clamped edge, one of them
/// is the texel itself, and the slope is that of the only side there is.
#[inline(always)]
fn inverse_distance(side: Side, position: u32) -> f32 {
    if side.clamps() && (position == 0 || position == side.length - 1) { 1.0 } else { 0.5 }
}

impl HeightsToNormals {
    /// Returns the stored normal at `at`, by Sobel's operator. `height` takes a column, and the
    /// index of a row among the [`neighbours`] of `at.y`.
    #[inline(always)]
    pub fn normal(&self, at: UVec2, height: impl Fn(u32, usize) -> f32) -> Texel {
        let [left, centre, right] = neighbours(self.sides[0], at.x);
        let smoothed = |a: f32, b: f32, c: f32| b.fma(0.5, (a + c) * 0.25);
        let along_row = |row| height(right, row) - height(left, row);
        let down_column = |x| height(x, 2) - height(x, 0);
        let x = smoothed(along_row(0), along_row(1), along_row(2))
            * (inverse_distance(self.sides[0], at.x) * self.scale.x);
        let y = smoothed(down_column(left), down_column(centre), down_column(right))
            * (inverse_distance(self.sides[1], at.y) * self.scale.y);
        Texel { rgb: encode_unit::<3>(Vec3::new(x, y, 1.0), 0.5), alpha: 1.0 }
    }
}
