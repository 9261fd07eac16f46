//! How a cube map's faces join, and the filter for texels whose taps pass an edge.
//!
//! The faces have Vulkan's orientation. A tap beyond one edge reads the neighbouring face, as if the
//! cube were unfolded there. Only three faces meet at a corner, so a tap beyond two edges has no
//! texel. It takes the mean of its three mirror images, one in each face, as Vulkan's samplers do.
//! When a level is halved, every source texel therefore has the same total weight.

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::UVec2;

use crate::resample::floor::{Floor, is_negative};
use crate::resample::{Decoder, Encoder};
use crate::srgb::Lookup;
use crate::storage::Raw;
use crate::texel::Texel;

/// The number of faces in a cube.
pub const FACES: u32 = 6;
/// The number of partial sums that an output's columns of taps are dealt to. On a GPU, each belongs
/// to one lane of a warp.
pub const PARTS: u32 = 32;

const LEFT: u8 = 0;
const RIGHT: u8 = 1;
const TOP: u8 = 2;
const BOTTOM: u8 = 3;
/// Marks an edge along which the two faces count their texels in opposite directions.
const REVERSED: u8 = 4;

/// Packs, for one edge of each face, the face beyond it and that face's own name for the edge. With
/// a byte for each face, a GPU needs no table in memory.
const fn joins(faces: [(u8, u8); FACES as usize]) -> u64 {
    let mut bytes = [0; 8];
    let mut face = 0;
    while face < faces.len() {
        bytes[face] = faces[face].0 << 3 | faces[face].1;
        face += 1;
    }
    u64::from_le_bytes(bytes)
}

#[rustfmt::skip]
const BEYOND_LEFT: u64 =
    joins([(4, RIGHT), (5, RIGHT), (1, TOP), (1, BOTTOM | REVERSED), (1, RIGHT), (0, RIGHT)]);
#[rustfmt::skip]
const BEYOND_RIGHT: u64 =
    joins([(5, LEFT), (4, LEFT), (0, TOP | REVERSED), (0, BOTTOM), (0, LEFT), (1, LEFT)]);
#[rustfmt::skip]
const BEYOND_TOP: u64 = joins([
    (2, RIGHT | REVERSED), (2, LEFT), (5, TOP | REVERSED), (4, BOTTOM), (2, BOTTOM),
    (2, TOP | REVERSED),
]);
#[rustfmt::skip]
const BEYOND_BOTTOM: u64 = joins([
    (3, RIGHT), (3, LEFT | REVERSED), (4, TOP), (5, BOTTOM | REVERSED), (3, TOP),
    (3, BOTTOM | REVERSED),
]);

/// Returns the texel at `x`, `y` in the plane of `face`, as a position in the six stacked faces. One
/// of the two coordinates may be outside the face, by any distance.
#[inline(always)]
pub fn unfolded(side: u32, mut face: u32, mut x: i32, mut y: i32) -> UVec2 {
    let last = side as i32 - 1;
    while x as u32 >= side || y as u32 >= side {
        let (joins, depth, along) = if x < 0 {
            (BEYOND_LEFT, -1 - x, y)
        } else if x > last {
            (BEYOND_RIGHT, x - last - 1, y)
        } else if y < 0 {
            (BEYOND_TOP, -1 - y, x)
        } else {
            (BEYOND_BOTTOM, y - last - 1, x)
        };
        let join = (joins >> (8 * face)) as u8;
        let edge = join & (REVERSED - 1);
        let along = if join & REVERSED == 0 { along } else { last - along };
        let across = if edge == LEFT || edge == TOP { depth } else { last - depth };
        (x, y) = if edge < TOP { (across, along) } else { (along, across) };
        face = (join >> 3).into();
    }
    UVec2::new(x as u32, face * side + y as u32)
}

/// Reflects `position` at a face's edges until it is inside.
#[inline(always)]
fn mirrored(side: u32, mut position: i32) -> i32 {
    let last = side as i32 - 1;
    while position as u32 >= side {
        position = if position < 0 { -1 - position } else { last - (position - last - 1) };
    }
    position
}

/// The weighted sums of red, green, blue and alpha.
pub type Sums = [f64; 4];

#[inline(always)]
fn add(a: Sums, b: Sums) -> Sums {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]]
}

/// The source positions that one output reads along an axis.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Support {
    /// The first position, which is negative if it is beyond the edge.
    pub first: i32,
    /// The number of positions.
    pub count: u32,
    /// The index of the first position's weight.
    pub weights: u64,
}

/// The filter for the *border* of each face: the outputs whose taps pass an edge.
///
/// A border is not separable, so each output sums a square of taps. The sums are `f64`, which keeps
/// a constant cube constant however many taps there are.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct BorderFilter {
    /// The side of a source face.
    pub from: u32,
    /// The side of a filtered face.
    pub to: u32,
    /// The width of the border, which is at most half of `to`, rounded up.
    pub width: u32,
    /// Decodes the source.
    pub decoder: Decoder,
    /// Encodes the result.
    pub encoder: Encoder,
    /// 1 if results are raised to `floor`, and otherwise 0.
    pub has_floor: u32,
    /// The floor for one face.
    pub floor: Floor,
}

impl BorderFilter {
    /// Returns the side of the square inside the border.
    #[inline(always)]
    pub fn inner_side(&self) -> u32 {
        self.to.saturating_sub(2 * self.width)
    }

    /// Returns the number of texels in one face's border.
    #[inline(always)]
    pub fn texels(&self) -> u32 {
        (self.to - self.inner_side()) * (self.to + self.inner_side())
    }

    /// Returns the `index`th row or column of a face that lies wholly in the border.
    #[inline(always)]
    pub fn line(&self, index: u32) -> u32 {
        if index < self.width { index } else { index + self.inner_side() }
    }

    /// Returns the position in its face of the `index`th texel of the border.
    #[inline(always)]
    pub fn position(&self, index: u32) -> UVec2 {
        let [to, columns] = [self.to, 2 * self.width].map(|divisor| divisor.max(1));
        match index.checked_sub(columns * to) {
            None => UVec2::new(index % to, self.line(index / to)),
            Some(rest) => UVec2::new(self.line(rest % columns), self.width + rest / columns),
        }
    }

    /// Sums every [`PARTS`]th column of an output's taps, starting with column `part`. The output
    /// is in `layer` of a stack of cubes, whose texels `load` reads.
    #[inline(always)]
    pub fn partial_sum(
        &self,
        tables: impl Lookup,
        layer: u32,
        [columns, rows]: [Support; 2],
        part: u32,
        weight: impl Fn(u64) -> f64,
        load: impl Fn(UVec2) -> Raw,
    ) -> Sums {
        let side = self.from;
        let face = layer % FACES;
        let cube = UVec2::new(0, (layer - face) * side);
        let mut sums = [0.0; 4];
        let mut column = part;
        while column < columns.count {
            let x = columns.first + column as i32;
            let column_weight = weight(columns.weights + u64::from(column));
            for row in 0..rows.count {
                let y = rows.first + row as i32;
                let weight = column_weight * weight(rows.weights + u64::from(row));
                let is_corner = x as u32 >= side && y as u32 >= side;
                let (images, weight) =
                    if is_corner { (3, weight * (1.0 / 3.0)) } else { (1, weight) };
                // Zero times infinity is NaN, which would spread beyond the filter's support.
                for image in 0..if weight == 0.0 { 0 } else { images } {
                    let x = if is_corner && image != 1 { mirrored(side, x) } else { x };
                    let y = if is_corner && image != 2 { mirrored(side, y) } else { y };
                    let raw = load(cube + unfolded(side, face, x, y));
                    let Texel { rgb, alpha } = self.decoder.decode(tables, raw);
                    let term = |value: f32| weight * f64::from(value);
                    sums = add(sums, [term(rgb.x), term(rgb.y), term(rgb.z), term(alpha)]);
                }
            }
            column += PARTS;
        }
        sums
    }

    /// Adds up the partial sums of an output that has `columns` of taps.
    #[inline(always)]
    pub fn total(columns: Support, partial_sum: impl Fn(u32) -> Sums) -> Texel {
        let mut sums = [0.0; 4];
        for part in 0..columns.count.min(PARTS) {
            sums = add(sums, partial_sum(part));
        }
        Texel::new(sums[0] as f32, sums[1] as f32, sums[2] as f32, sums[3] as f32)
    }

    /// Encodes the output at `at` in its face. `load(x, y)` reads a stored texel of that face in the
    /// image that the floor is taken from.
    #[inline(always)]
    pub fn encode(
        &self,
        tables: impl Lookup,
        at: UVec2,
        sums: Texel,
        load: impl Fn(u32, u32) -> Raw,
    ) -> Raw {
        let raw = self.encoder.encode(tables, sums);
        let stored = self.encoder.storage.unpack(raw);
        if self.has_floor != 0 && is_negative(stored) {
            return self.floor.raise(at, stored, load);
        }
        raw
    }
}
