//! Mandelbrot and Julia sets: the orbit of z → z² + c from a pixel, its colour, and the mean of
//! many.
//!
//! The maths takes `N` samples at once, lane by lane. A GPU's thread has one. The CPU has a batch,
//! and its compiler makes vectors of the lanes.

mod orbit;
mod real;
pub mod refine;
mod shade;

use bytemuck::{Pod, Zeroable};
use glam::UVec2;
use orbit::{Orbits, Points};
pub use real::Real;
pub use shade::{GRADIENT, Ink, Shading};

/// Pixels that iterate in step: a warp, or the CPU's batch. The squarer it is, the more alike they
/// are.
pub const PATCH: UVec2 = UVec2::new(8, 4);
/// A block of the first pass.
pub const TILE: UVec2 = UVec2::new(PATCH.x, 4 * PATCH.y);
/// A block of a later pass.
pub const REFINING_TILE: UVec2 = UVec2::new(16, 16);

/// What one pass samples. Pixel p stands for the point `center + (p + origin) * step`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Scene<T> {
    /// The middle of the picture.
    pub center: [T; 2],
    /// From one column, and from one row, to the next.
    pub step: [T; 2],
    /// Where pixel 0 is sampled, in pixels from the middle.
    pub origin: [T; 2],
    /// A Julia set's c.
    pub c: [T; 2],
    /// The |z|² past which an orbit has escaped: 4, or a Julia set's |c|² if that is more.
    pub bailout: T,
    /// 1 if the point is z's start. With 0 it is c, and z starts at 0.
    pub julia: u32,
    /// The count of an orbit that does not escape.
    pub iterations: u32,
    /// What counts become.
    pub shading: Shading,
}

// SAFETY: All fields are plain numbers. The words come to a multiple of 8 bytes, so there is no
// gap.
unsafe impl<T: Real> Zeroable for Scene<T> {}
// SAFETY: As above.
unsafe impl<T: Real> Pod for Scene<T> {}
const _: () = assert!(size_of::<Shading>().is_multiple_of(8));

impl<T: Real> Scene<T> {
    /// The stored words of the pixels in `columns` and `rows`. `gradients` reads the table of them.
    #[inline(always)]
    pub fn sample<const N: usize>(
        &self,
        columns: &[u32; N],
        rows: &[u32; N],
        gradients: impl Fn(u32) -> u32,
    ) -> [u32; N] {
        let mut points = Points::splat([T::ZERO; 2]);
        for lane in 0..N {
            points.set(lane, [self.along(0, columns[lane]), self.along(1, rows[lane])]);
        }
        let orbits = if self.julia != 0 {
            Orbits::new(points, Points::splat(self.c))
        } else {
            Orbits::of_zero(points, self.iterations)
        };
        self.shading.apply(orbits.escape(self.bailout, self.iterations), self.iterations, gradients)
    }

    #[inline(always)]
    fn along(&self, axis: usize, pixel: u32) -> T {
        (T::of_count(pixel) + self.origin[axis]).fma(self.step[axis], self.center[axis])
    }
}
