//! The two precisions.

use core::ops::{Add, Mul, Neg, Sub};

use bytemuck::Pod;

mod sealed {
    pub trait Sealed {}
}

/// `f32` or `f64`.
pub trait Real:
    sealed::Sealed
    + Pod
    + Send
    + Sync
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
{
    /// 0.
    const ZERO: Self;
    /// The nearest to `value`.
    fn of(value: f64) -> Self;
    /// The nearest to `count`, which is under 2³¹.
    fn of_count(count: u32) -> Self;
    /// The nearest `f32`.
    fn narrow(self) -> f32;
    /// `self * factor + addend`, rounded once.
    fn fma(self, factor: Self, addend: Self) -> Self;
    /// Whether the bits are the same. Most GPUs compare integers far faster than `f64`.
    fn is(self, other: Self) -> bool;
}

macro_rules! reals {
    ($($real:ident $fma:ident),*) => {$(
        impl sealed::Sealed for $real {}

        impl Real for $real {
            const ZERO: Self = 0.0;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn of_count(count: u32) -> Self {
                count as i32 as Self
            }

            #[inline(always)]
            fn narrow(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn fma(self, factor: Self, addend: Self) -> Self {
                #[cfg(target_arch = "nvptx64")]
                return core::intrinsics::$fma(self, factor, addend);
                #[cfg(not(target_arch = "nvptx64"))]
                self.mul_add(factor, addend)
            }

            #[inline(always)]
            fn is(self, other: Self) -> bool {
                self.to_bits() == other.to_bits()
            }
        }
    )*};
}

reals!(f32 fmaf32, f64 fmaf64);
