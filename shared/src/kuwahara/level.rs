//! One pyramid level: its gradients, and how it blends in the coarser level.

use bytemuck::{NoUninit, Pod, Zeroable, must_cast};
use glam::{UVec2, Vec4};

use crate::float::{Float, saturate};
use crate::texel::Texel;

/// The weight of the outer rows of the 3×3 derivative filter, chosen to make the filter nearly
/// rotation-invariant.
const OUTER_WEIGHT: f32 = 0.183;

/// An image's length along one axis, and how coordinates outside it wrap.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Side {
    /// The length in texels.
    pub length: u32,
    /// The period with which coordinates repeat, or 0 if they are clamped.
    pub period: u32,
    /// For mirroring: within one period, a position past the end maps to texel `reflection -
    /// position`.
    pub reflection: u32,
}

impl Side {
    /// Returns the texel that `position` wraps or clamps to.
    #[inline(always)]
    pub fn texel(self, position: i32) -> u32 {
        if (position as u32) < self.length {
            return position as u32;
        }
        let Some(rest) = position.unsigned_abs().checked_rem(self.period) else {
            return if position < 0 { 0 } else { self.length - 1 };
        };
        let position = if position < 0 && rest > 0 { self.period - rest } else { rest };
        if position < self.length { position } else { self.reflection - position }
    }
}

/// The size and parameters of one pyramid level. Its methods read images through closures that take
/// x and y.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct PyramidLevel {
    /// The horizontal and vertical sides.
    pub sides: [Side; 2],
    /// The coarser level's sides. Their length is 0 if there is no coarser level.
    pub coarse: [Side; 2],
    /// For each side, 1 / (2·length) if the length is odd, otherwise 0.
    pub drift: [f32; 2],
    /// The detail gain of this level, ps·pdᵏ.
    pub detail: f32,
    /// The detail threshold, τv.
    pub threshold: f32,
}

impl PyramidLevel {
    /// Returns the width and height.
    #[inline(always)]
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.sides[0].length, self.sides[1].length)
    }

    /// Returns the number of pixels.
    #[inline(always)]
    pub fn pixels(&self) -> u64 {
        u64::from(self.sides[0].length) * u64::from(self.sides[1].length)
    }

    /// Returns whether there is a coarser level.
    #[inline(always)]
    pub fn has_coarse(&self) -> bool {
        self.coarse[0].length != 0
    }

    /// Returns the two coarse texels on either side of fine texel `at`, and the weight of the
    /// second.
    ///
    /// The coarse coordinate is (at + ½)·coarse / fine − ½, which equals at / 2 − ¼ − (at +
    /// ½)·drift. The second form keeps the fraction accurate in `f32` for a side of any length.
    #[inline(always)]
    fn coarse_neighbors(&self, axis: usize, at: u32) -> ([u32; 2], f32) {
        let start = if at.is_multiple_of(2) { -0.25 } else { 0.25 };
        let offset = (at as f32 + 0.5).fma(-self.drift[axis], start);
        let (first, fraction) = if offset < 0.0 { (-1, offset + 1.0) } else { (0, offset) };
        let first = first + (at / 2) as i32;
        let side = self.coarse[axis];
        ([side.texel(first), side.texel(first + 1)], fraction)
    }

    /// Bilinearly samples one of the coarser level's images at this level's pixel `at`.
    #[inline(always)]
    pub fn upsample(&self, at: UVec2, coarse: impl Fn(u32, u32) -> Texel) -> Texel {
        let ([left, right], x) = self.coarse_neighbors(0, at.x);
        let ([top, bottom], y) = self.coarse_neighbors(1, at.y);
        let upper = lerp(coarse(left, top), coarse(right, top), x);
        lerp(upper, lerp(coarse(left, bottom), coarse(right, bottom), x), y)
    }

    /// Returns the colour to filter. It is the coarser level's paint where that level's sectors had
    /// low variance, and blends to this level's own `color` where they had more.
    #[inline(always)]
    pub fn blend(
        &self,
        at: UVec2,
        color: Texel,
        coarse_paint: impl Fn(u32, u32) -> Texel,
        coarse_flow: impl Fn(u32, u32) -> Texel,
    ) -> Texel {
        let deviation_sum = self.upsample(at, coarse_flow).alpha;
        let fraction = saturate(deviation_sum.fma(self.detail, -self.threshold));
        lerp(self.upsample(at, coarse_paint), color, fraction)
    }

    /// Returns the unsmoothed structure tensor of `color` at pixel `at`.
    #[inline(always)]
    pub fn gradients(&self, at: UVec2, color: impl Fn(u32, u32) -> Texel) -> Texel {
        let [horizontal, vertical] = self.sides;
        let (x, y) = (at.x as i32, at.y as i32);
        let (left, right) = (horizontal.texel(x - 1), horizontal.texel(x + 1));
        let (top, bottom) = (vertical.texel(y - 1), vertical.texel(y + 1));
        let color = |x, y| must_cast::<_, Vec4>(color(x, y));
        let falling = color(right, bottom) - color(left, top);
        let rising = color(right, top) - color(left, bottom);
        let derivative = |middle: Vec4, outer: Vec4| {
            middle * (0.5 - OUTER_WEIGHT) + outer * (0.5 * OUTER_WEIGHT)
        };
        let dx = derivative(color(right, at.y) - color(left, at.y), falling + rising);
        let dy = derivative(color(at.x, bottom) - color(at.x, top), falling - rising);
        Texel::new(sum(dx * dx), sum(dx * dy), sum(dy * dy), 0.0)
    }
}

/// Interpolates linearly, in the form that is exact when `from` equals `to`.
#[inline(always)]
fn lerp(from: Texel, to: Texel, fraction: f32) -> Texel {
    let [from, to]: [Vec4; 2] = [must_cast(from), must_cast(to)];
    must_cast(from + (to - from) * fraction)
}

#[inline(always)]
fn sum(channels: Vec4) -> f32 {
    (channels.x + channels.z) + (channels.y + channels.w)
}
