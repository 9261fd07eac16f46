//! The direction and the solid angle of each texel of a panorama or a cube.
//!
//! +Y is up. A cube's faces are Vulkan's. A panorama has +X at its centre, and +Z a quarter of its
//! width to the right, as in the glTF sample viewer.

use core::f32::consts::{PI, TAU};

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::trigonometry::sin_cos;
use crate::float::{Float, inverse_sqrt};

/// Returns the dot product, summed in a fixed order.
#[inline(always)]
pub fn dot(a: Vec3, b: Vec3) -> f32 {
    a.z.fma(b.z, a.y.fma(b.y, a.x * b.x))
}

/// Returns `vector` with unit length.
#[inline(always)]
pub fn normalised(vector: Vec3) -> Vec3 {
    vector * inverse_sqrt::<3>(dot(vector, vector))
}

/// The axes of a view from the centre of the sphere.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The direction in which columns increase.
    pub right: Vec3,
    /// The direction in which rows increase.
    pub down: Vec3,
    /// The direction of the view's centre.
    pub forward: Vec3,
}

impl Frame {
    /// Returns the axes of a cube's face, numbered in the order +X, −X, +Y, −Y, +Z, −Z.
    #[inline(always)]
    pub fn of_face(face: u32) -> Self {
        let sign = if face & 1 == 0 { 1.0 } else { -1.0 };
        let on = |axis: u32, value: f32| if face / 2 == axis { value } else { 0.0 };
        Self {
            right: Vec3::new(on(1, 1.0) + on(2, sign), 0.0, on(0, -sign)),
            down: Vec3::new(0.0, on(1, 1.0) - 1.0, on(1, sign)),
            forward: Vec3::new(on(0, sign), on(1, sign), on(2, sign)),
        }
    }

    /// Returns the axes that look along the given angle from +Y and longitude from +X, with north
    /// at the top. Each angle is given as its sine and cosine.
    #[inline(always)]
    pub fn facing((sin, cos): (f32, f32), (z, x): (f32, f32)) -> Self {
        Self {
            right: Vec3::new(-z, 0.0, x),
            down: Vec3::new(cos * x, -sin, cos * z),
            forward: Vec3::new(sin * x, cos, sin * z),
        }
    }

    /// Returns the point (`x`, `y`) of the plane at distance 1.
    #[inline(always)]
    pub fn point(&self, x: f32, y: f32) -> Vec3 {
        self.right * x + (self.down * y + self.forward)
    }

    /// Returns the components of `vector` along `right`, `down` and `forward`.
    #[inline(always)]
    pub fn local(&self, vector: Vec3) -> Vec3 {
        Vec3::new(dot(vector, self.right), dot(vector, self.down), dot(vector, self.forward))
    }
}

/// A rotation of the environment about +Y.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Rotation {
    sin: f32,
    cos: f32,
}

impl Rotation {
    /// No rotation.
    pub const NONE: Self = Self { sin: 0.0, cos: 1.0 };

    /// Returns the rotation by `turns`, anticlockwise when seen from above.
    pub fn new(turns: f32) -> Self {
        let (sin, cos) = sin_cos(turns);
        Self { sin, cos }
    }

    /// Returns the direction in the input that the rotation carries to `direction`.
    #[inline(always)]
    pub fn source(self, direction: Vec3) -> Vec3 {
        let Vec3 { x, y, z } = direction;
        Vec3::new(x.fma(self.cos, -z * self.sin), y, z.fma(self.cos, x * self.sin))
    }
}

/// The texels of a panorama or a cube, of which there are fewer than 2³¹.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SphereGrid {
    /// The width, in texels.
    pub width: u32,
    /// The height of the panorama, or of one face.
    pub height: u32,
    /// 1 for a panorama, and 6 for a cube.
    pub faces: u32,
    /// The height of a texel in radians, at the centre of a face.
    pub texel_angle: f32,
    inverse_width: f32,
}

impl SphereGrid {
    /// Describes a panorama.
    pub fn panorama(width: u32, height: u32) -> Self {
        let texel_angle = PI / height as f32;
        Self { width, height, faces: 1, texel_angle, inverse_width: 1.0 / width as f32 }
    }

    /// Describes a cube.
    pub fn cube(side: u32) -> Self {
        let inverse_width = 1.0 / side as f32;
        Self {
            width: side,
            height: side,
            faces: 6,
            texel_angle: 2.0 * inverse_width,
            inverse_width,
        }
    }

    /// Returns a grid of the same kind with `factor` times as many texels on each axis.
    pub fn scaled(self, factor: u32) -> Self {
        let [width, height] = [self.width * factor, self.height * factor];
        if self.is_cube() { Self::cube(width) } else { Self::panorama(width, height) }
    }

    /// Returns whether this is a cube.
    #[inline(always)]
    pub fn is_cube(&self) -> bool {
        self.faces > 1
    }

    /// Returns the number of rows in all faces.
    #[inline(always)]
    pub fn rows(&self) -> u32 {
        self.height * self.faces
    }

    /// Returns the number of texels in all faces.
    #[inline(always)]
    pub fn texels(&self) -> u32 {
        self.width * self.rows()
    }

    /// Converts a position in texels to the range −1 to 1 of a cube's face.
    #[inline(always)]
    pub fn on_face(&self, position: f32) -> f32 {
        position.fma(self.texel_angle, -1.0)
    }

    /// Returns the sine and cosine of the angle from +Y, `y` texels below a panorama's top.
    #[inline(always)]
    pub fn colatitude(&self, y: f32) -> (f32, f32) {
        sin_cos(y * (self.texel_angle * (1.0 / TAU)))
    }

    /// Returns the sine and cosine of the longitude, `x` texels from a panorama's left edge.
    #[inline(always)]
    pub fn longitude(&self, x: f32) -> (f32, f32) {
        sin_cos(x.fma(self.inverse_width, -0.5))
    }

    /// Returns the row of `face` whose centre is `y` texels below the top.
    #[inline(always)]
    pub fn row(&self, face: u32, y: f32) -> GridRow {
        let step = self.texel_angle;
        if self.is_cube() {
            let frame = Frame::of_face(face);
            let y = self.on_face(y);
            let (centre, right) = (frame.point(0.0, y), frame.right);
            GridRow { grid: *self, centre, right, spread: y.fma(y, 1.0), area: step * step }
        } else {
            let (sin, cos) = self.colatitude(y);
            let area = 2.0 * TAU * self.inverse_width * sin * self.colatitude(0.5).0;
            GridRow { grid: *self, centre: Vec3::Y * cos, right: Vec3::ZERO, spread: sin, area }
        }
    }
}

/// A row of a [`SphereGrid`].
#[derive(Clone, Copy)]
pub struct GridRow {
    grid: SphereGrid,
    /// The midpoint of a cube's row, or the centre of a panorama's circle of latitude.
    centre: Vec3,
    right: Vec3,
    /// The squared length of `centre` for a cube, or the circle's radius for a panorama.
    spread: f32,
    /// A texel's area on the cube, or its solid angle in the panorama.
    area: f32,
}

impl GridRow {
    /// Returns the direction and the solid angle of the texel whose centre is `x` texels from the
    /// left edge.
    #[inline(always)]
    pub fn texel(&self, x: f32) -> (Vec3, f32) {
        if self.grid.is_cube() {
            let x = self.grid.on_face(x);
            let inverse = inverse_sqrt::<3>(x.fma(x, self.spread));
            let direction = (self.right * x + self.centre) * inverse;
            (direction, self.area * cube_foreshortening(inverse, self.area))
        } else {
            let (z, x) = self.grid.longitude(x);
            (Vec3::new(self.spread * x, self.centre.y, self.spread * z), self.area)
        }
    }
}

/// Returns a cube texel's solid angle per unit `area`, from the `inverse` of its centre's distance.
///
/// At a point that is `inverse`³. The second term is the midpoint rule's error, `area` / 24 times
/// the Laplacian, which matters on faces of a few texels.
#[inline(always)]
pub fn cube_foreshortening(inverse: f32, area: f32) -> f32 {
    let square = inverse * inverse;
    (square * inverse) * (area * square).fma(square.fma(-15.0 / 24.0, 9.0 / 24.0), 1.0)
}
