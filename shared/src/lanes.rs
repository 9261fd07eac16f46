//! Float operations that let the same code run in a GPU thread and on a CPU's SIMD vector.

use core::ops::{Add, Mul, Neg, Sub};

use crate::float::{self, Float};

/// A single float, or a SIMD vector of floats. Each lane of a vector gives the same bits as a
/// single float would.
pub trait Lanes:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// Returns `value` in every lane. `self` only selects the instruction set, and its value is
    /// unused.
    fn splat(self, value: f32) -> Self;
    /// Returns `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// Returns the correctly rounded square root.
    fn sqrt(self) -> Self;
    /// Clamps to 0..=1. The result for NaN is unspecified.
    fn saturate(self) -> Self;
    /// Returns `then` in the lanes where `self < other`, and `otherwise` in the rest.
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self;
    /// Applies `f` to each lane.
    fn map(self, f: impl Fn(f32) -> f32) -> Self;
    /// Calls `f` once per lane, with that lane of each of the `values`.
    fn lanewise<const A: usize, const B: usize>(
        values: [Self; A],
        f: impl Fn([f32; A]) -> [f32; B],
    ) -> [Self; B];
    /// Returns the minimum of two values that are not NaN. Given +0 and −0, it may return either.
    fn min(self, other: Self) -> Self;
    /// Returns the maximum of two values that are not NaN. Given +0 and −0, it may return either.
    fn max(self, other: Self) -> Self;
    /// Returns whether any lane is greater than zero.
    fn any_positive(self) -> bool;

    /// Returns `self * factor`.
    #[inline(always)]
    fn times(self, factor: f32) -> Self {
        self * self.splat(factor)
    }

    /// Returns the maximum of `self` and `floor`.
    #[inline(always)]
    fn at_least(self, floor: f32) -> Self {
        let floor = self.splat(floor);
        self.if_less(floor, floor, self)
    }

    /// Returns `1 / self` by [`float::reciprocal`], accurate to about the last bit.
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
    fn min(self, other: f32) -> f32 {
        f32::min(self, other)
    }

    #[inline(always)]
    fn max(self, other: f32) -> f32 {
        f32::max(self, other)
    }

    #[inline(always)]
    fn any_positive(self) -> bool {
        self > 0.0
    }
}
