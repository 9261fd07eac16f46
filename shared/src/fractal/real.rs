//! A trait over the two floating-point precisions.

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
    /// Zero.
    const ZERO: Self;
    /// Rounds `value` to this type.
    fn from_f64(value: f64) -> Self;
    /// Rounds `count`, which must be below 2³¹, to this type.
    fn from_count(count: u32) -> Self;
    /// Rounds to `f32`.
    fn to_f32(self) -> f32;
    /// Returns `self * factor + addend`, rounded once.
    fn fma(self, factor: Self, addend: Self) -> Self;
    /// Returns whether the two values have the same bits. Most GPUs compare integers far faster
    /// than `f64`.
    fn same_bits(self, other: Self) -> bool;
}

macro_rules! reals {
    ($($real:ident $fma:ident),*) => {$(
        impl sealed::Sealed for $real {}

        impl Real for $real {
            const ZERO: Self = 0.0;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn from_count(count: u32) -> Self {
                count as i32 as Self
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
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
            fn same_bits(self, other: Self) -> bool {
                self.to_bits() == other.to_bits()
            }
        }
    )*};
}

reals!(f32 fmaf32, f64 fmaf64);
