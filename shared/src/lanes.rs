//! Maths that is written once for a GPU's thread and for a CPU's vector.

use core::ops::{Add, Mul, Neg, Sub};

use crate::float::{self, Float};

/// One float, or a vector of them. Each lane of a vector gets the bits that a lone float would.
pub trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// `value` in each lane. `self` only stands for the instruction set.
    fn splat(self, value: f32) -> Self;
    /// `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The square root, correctly rounded.
    fn sqrt(self) -> Self;
    /// Clamps what is not NaN to 0..=1.
    fn saturate(self) -> Self;
    /// `then` where `self < other`, and elsewhere `otherwise`.
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self;
    /// Applies `f` to each lane.
    fn map(self, f: impl Fn(f32) -> f32) -> Self;
    /// Applies `f` to each lane of several values.
    fn lanewise<const A: usize, const B: usize>(
        values: [Self; A],
        f: impl Fn([f32; A]) -> [f32; B],
    ) -> [Self; B];
    /// The lesser of two that are not NaN. Of two zeros, it is either.
    fn lesser(self, other: Self) -> Self;
    /// The greater, likewise.
    fn greater(self, other: Self) -> Self;
    /// Whether any lane is over zero.
    fn any_positive(self) -> bool;

    /// `self * factor`.
    #[inline(always)]
    fn times(self, factor: f32) -> Self {
        self * self.splat(factor)
    }

    /// The greater of it and `floor`.
    #[inline(always)]
    fn at_least(self, floor: f32) -> Self {
        let floor = self.splat(floor);
        self.if_less(floor, floor, self)
    }

    /// [`float::reciprocal`], to the last bit or so.
    #[inline(always)]
    fn inverse(self) -> Self {
        self.map(float::reciprocal::<3>)
    }
}

impl Lanes for f32 {
    #[inline(always)]
    fn splat(self, value: f32) -> f32 {
        value
    }

    #[inline(always)]
    fn mul_add(self, factor: f32, addend: f32) -> f32 {
        self.fma(factor, addend)
    }

    #[inline(always)]
    fn sqrt(self) -> f32 {
        #[cfg(target_arch = "nvptx64")]
        return core::intrinsics::sqrtf32(self);
        #[cfg(not(target_arch = "nvptx64"))]
        f32::sqrt(self)
    }

    #[inline(always)]
    fn saturate(self) -> f32 {
        float::saturate(self)
    }

    #[inline(always)]
    fn if_less(self, other: f32, then: f32, otherwise: f32) -> f32 {
        if self < other { then } else { otherwise }
    }

    #[inline(always)]
    fn map(self, f: impl Fn(f32) -> f32) -> f32 {
        f(self)
    }

    #[inline(always)]
    fn lanewise<const A: usize, const B: usize>(
        values: [f32; A],
        f: impl Fn([f32; A]) -> [f32; B],
    ) -> [f32; B] {
        f(values)
    }

    #[inline(always)]
    fn lesser(self, other: f32) -> f32 {
        self.min(other)
    }

    #[inline(always)]
    fn greater(self, other: f32) -> f32 {
        self.max(other)
    }

    #[inline(always)]
    fn any_positive(self) -> bool {
        self > 0.0
    }
}
