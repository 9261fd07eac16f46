//! One level of the pyramid: its edges, and what it takes from the coarser one.

use bytemuck::{NoUninit, Pod, Zeroable, must_cast};
use glam::{UVec2, Vec4};

use crate::float::{Float, saturate};
use crate::texel::Texel;

/// The outer weights across a derivative, which make it nearly the same in every direction.
const FLANK: f32 = 0.183;

/// A picture's extent along one axis, and what lies past its ends.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Side {
    /// Its texels.
    pub length: u32,
    /// After how many positions it repeats, or 0 if it is clamped.
    pub period: u32,
    /// Within a period, a position past the end is this minus its texel.
    pub turn: u32,
}

impl Side {
    /// The texel at `position`.
    #[inline(always)]
    pub fn texel(self, position: i32) -> u32 {
        if (position as u32) < self.length {
            return position as u32;
        }
        let Some(rest) = position.unsigned_abs().checked_rem(self.period) else {
            return if position < 0 { 0 } else { self.length - 1 };
        };
        let position = if position < 0 && rest > 0 { self.period - rest } else { rest };
        if position < self.length { position } else { self.turn - position }
    }
}

/// A level. Its pictures, and the coarser level's, are read through functions of x and y.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Level {
    /// Its width and its height.
    pub sides: [Side; 2],
    /// The coarser level's, which are 0 long if there is none.
    pub coarse: [Side; 2],
    /// For each side, 1 / (2·length) if that is odd, and otherwise 0.
    pub drift: [f32; 2],
    /// ps·pdᵏ.
    pub detail: f32,
    /// τv.
    pub threshold: f32,
}

impl Level {
    /// Its size.
    #[inline(always)]
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.sides[0].length, self.sides[1].length)
    }

    /// Its area.
    #[inline(always)]
    pub fn pixels(&self) -> u64 {
        u64::from(self.sides[0].length) * u64::from(self.sides[1].length)
    }

    /// Whether there is a coarser level.
    #[inline(always)]
    pub fn has_coarse(&self) -> bool {
        self.coarse[0].length != 0
    }

    /// The two coarse texels around a fine one, and the share of the second.
    ///
    /// It lies at (at + ½)·coarse / fine − ½, which is at / 2 − ¼ − (at + ½)·drift. In that form an
    /// f32 has the fraction right on a side of any length.
    #[inline(always)]
    fn around(&self, axis: usize, at: u32) -> ([u32; 2], f32) {
        let start = if at.is_multiple_of(2) { -0.25 } else { 0.25 };
        let offset = (at as f32 + 0.5).fma(-self.drift[axis], start);
        let (first, share) = if offset < 0.0 { (-1, offset + 1.0) } else { (0, offset) };
        let (first, side) = (first + (at / 2) as i32, self.coarse[axis]);
        ([side.texel(first), side.texel(first + 1)], share)
    }

    /// A picture of the coarser level, enlarged bilinearly.
    #[inline(always)]
    pub fn enlarge(&self, at: UVec2, coarse: impl Fn(u32, u32) -> Texel) -> Texel {
        let (([left, right], x), ([top, bottom], y)) = (self.around(0, at.x), self.around(1, at.y));
        let upper = mix(coarse(left, top), coarse(right, top), x);
        mix(upper, mix(coarse(left, bottom), coarse(right, bottom), x), y)
    }

    /// The colour to be painted: the coarser level's paint where its sectors were even, and
    /// elsewhere this level's own `color`.
    #[inline(always)]
    pub fn blend(
        &self,
        at: UVec2,
        color: Texel,
        coarse_paint: impl Fn(u32, u32) -> Texel,
        coarse_flow: impl Fn(u32, u32) -> Texel,
    ) -> Texel {
        let spread = self.enlarge(at, coarse_flow).alpha;
        let share = saturate(spread.fma(self.detail, -self.threshold));
        mix(self.enlarge(at, coarse_paint), color, share)
    }

    /// The tensor of one pixel of `color`, before it is smoothed.
    #[inline(always)]
    pub fn gradients(&self, at: UVec2, color: impl Fn(u32, u32) -> Texel) -> Texel {
        let ([across, down], x, y) = (self.sides, at.x as i32, at.y as i32);
        let (left, right) = (across.texel(x - 1), across.texel(x + 1));
        let (top, bottom) = (down.texel(y - 1), down.texel(y + 1));
        let color = |x, y| must_cast::<_, Vec4>(color(x, y));
        let falling = color(right, bottom) - color(left, top);
        let rising = color(right, top) - color(left, bottom);
        let slope = |middle: Vec4, flanks: Vec4| middle * (0.5 - FLANK) + flanks * (0.5 * FLANK);
        let dx = slope(color(right, at.y) - color(left, at.y), falling + rising);
        let dy = slope(color(at.x, bottom) - color(at.x, top), falling - rising);
        Texel::new(sum(dx * dx), sum(dx * dy), sum(dy * dy), 0.0)
    }
}

/// In this form a constant stays exactly so.
#[inline(always)]
fn mix(from: Texel, to: Texel, share: f32) -> Texel {
    let [from, to]: [Vec4; 2] = [must_cast(from), must_cast(to)];
    must_cast(from + (to - from) * share)
}

#[inline(always)]
fn sum(channels: Vec4) -> f32 {
    (channels.x + channels.z) + (channels.y + channels.w)
}
