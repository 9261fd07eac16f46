//! 16-bit floats, and pairs of them that one instruction computes together.
//!
//! Every operation rounds to nearest, ties to even, so results are bit-identical on every
//! processor. The bit pattern of a NaN result is unspecified. Division and comparisons go through
//! `f32`. So does all [`bf16`] arithmetic when compiled for `sm_75`, which has no instructions for
//! it, and `mul_add` then goes through `f64`.

#![allow(non_camel_case_types)]

#[cfg(not(all(target_arch = "nvptx64", target_feature = "sm_80")))]
mod software;

use core::cmp::Ordering;
use core::fmt;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};

/// The conversions of a 16-bit float, by an instruction or in software.
pub(crate) trait Convert: Pod {
    fn narrow(value: f32) -> Self;
    fn widen(self) -> f32;

    #[inline(always)]
    fn narrow_pair(first: f32, second: f32) -> u32 {
        bytemuck::must_cast([Self::narrow(first), Self::narrow(second)])
    }
}

/// The arithmetic of a 16-bit float or a pair, by an instruction or in software.
pub(crate) trait Arithmetic {
    fn sum(self, other: Self) -> Self;
    fn product(self, other: Self) -> Self;
    fn fused(self, factor: Self, addend: Self) -> Self;
    fn difference(self, other: Self) -> Self;
}

macro_rules! operators {
    ($name:ident: $($op:ident $method:ident, $assign:ident $assigning:ident = $function:expr;)*) => {$(
        impl $op for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                $function(self, other)
            }
        }

        impl $assign for $name {
            #[inline(always)]
            fn $assigning(&mut self, other: Self) {
                *self = $function(*self, other);
            }
        }
    )*};
}

/// Defines what a scalar and a pair have in common. `$signs` is the mask of the sign bits.
macro_rules! packed {
    ($(#[$doc:meta])* $name:ident($bits:ty), $signs:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub(crate) $bits);

        impl $name {
            /// Positive zero.
            pub const ZERO: Self = Self(0);

            /// Creates a value from its bits.
            #[inline(always)]
            pub const fn from_bits(bits: $bits) -> Self {
                Self(bits)
            }

            /// Returns the bits.
            #[inline(always)]
            pub const fn to_bits(self) -> $bits {
                self.0
            }

            /// Returns the absolute value.
            #[inline(always)]
            pub const fn abs(self) -> Self {
                Self(self.0 & !$signs)
            }

            /// Returns `self * factor + addend`, rounded once.
            #[inline(always)]
            pub fn mul_add(self, factor: Self, addend: Self) -> Self {
                self.fused(factor, addend)
            }
        }

        impl Neg for $name {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                Self(self.0 ^ $signs)
            }
        }

        operators! { $name:
            Add add, AddAssign add_assign = Self::sum;
            Sub sub, SubAssign sub_assign = Self::difference;
            Mul mul, MulAssign mul_assign = Self::product;
            Div div, DivAssign div_assign = Self::quotient;
        }
    };
}

macro_rules! scalar {
    ($(#[$doc:meta])* $name:ident, one = $one:literal, infinity = $infinity:literal) => {
        packed!($(#[$doc])* $name(u16), 0x8000);

        impl $name {
            /// One.
            pub const ONE: Self = Self($one);
            /// The largest finite value.
            pub const MAX: Self = Self($infinity - 1);
            /// The most negative finite value.
            pub const MIN: Self = Self(Self::MAX.0 | 0x8000);
            /// Positive infinity.
            pub const INFINITY: Self = Self($infinity);
            /// Negative infinity.
            pub const NEG_INFINITY: Self = Self($infinity | 0x8000);
            /// Not a number.
            pub const NAN: Self = Self(0x7fff);

            /// Returns the nearest value.
            #[inline(always)]
            pub fn from_f32(value: f32) -> Self {
                Self::narrow(value)
            }

            /// Converts to `f32`, which is exact.
            #[inline(always)]
            pub fn to_f32(self) -> f32 {
                self.widen()
            }

            /// Returns whether the value is NaN.
            #[inline(always)]
            pub const fn is_nan(self) -> bool {
                self.abs().0 > $infinity
            }

            /// Returns the smaller value. If only one of the two is NaN, returns the other.
            #[inline(always)]
            pub fn min(self, other: Self) -> Self {
                if self.is_nan() || other < self { other } else { self }
            }

            /// Returns the larger value. If only one of the two is NaN, returns the other.
            #[inline(always)]
            pub fn max(self, other: Self) -> Self {
                if self.is_nan() || other > self { other } else { self }
            }

            /// Divides in `f32`. Rounding twice gives the correctly rounded quotient, because an
            /// `f32` has at least two more than twice as many bits of precision.
            #[inline(always)]
            fn quotient(self, other: Self) -> Self {
                Self::narrow(self.widen() / other.widen())
            }
        }

        impl From<$name> for f32 {
            #[inline(always)]
            fn from(value: $name) -> Self {
                value.widen()
            }
        }

        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.widen() == other.widen()
            }
        }

        impl PartialOrd for $name {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.widen().partial_cmp(&other.widen())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Debug::fmt(&self.widen(), f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(&self.widen(), f)
            }
        }
    };
}

macro_rules! pair {
    ($(#[$doc:meta])* $name:ident, $scalar:ident) => {
        packed!($(#[$doc])* $name(u32), 0x8000_8000);

        impl $name {
            /// Creates a pair. `first` is at the lower address.
            #[inline(always)]
            pub const fn new(first: $scalar, second: $scalar) -> Self {
                bytemuck::must_cast([first, second])
            }

            /// Creates a pair of the nearest values. From `sm_80` on, this is one instruction.
            #[inline(always)]
            pub fn from_f32(first: f32, second: f32) -> Self {
                Self($scalar::narrow_pair(first, second))
            }

            /// Creates a pair that holds `value` twice.
            #[inline(always)]
            pub const fn splat(value: $scalar) -> Self {
                Self::new(value, value)
            }

            /// Returns the two values.
            #[inline(always)]
            pub const fn to_array(self) -> [$scalar; 2] {
                bytemuck::must_cast(self)
            }

            #[inline(always)]
            fn quotient(self, other: Self) -> Self {
                let ([a, b], [c, d]) = (self.to_array(), other.to_array());
                Self::new(a / c, b / d)
            }
        }

        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.to_array() == other.to_array()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.to_array().fmt(f)
            }
        }
    };
}

scalar! {
    /// An IEEE 754 half-precision float, with 5 exponent bits and 11 bits of precision.
    f16, one = 0x3c00, infinity = 0x7c00
}

scalar! {
    /// A bfloat16, which is the top half of an `f32`: 8 exponent bits and 8 bits of precision.
    bf16, one = 0x3f80, infinity = 0x7f80
}

pair! {
    /// Two [`f16`](struct@f16)s, like CUDA C's `half2`.
    f16x2, f16
}

pair! {
    /// Two [`bf16`]s, like CUDA C's `nv_bfloat162`.
    bf16x2, bf16
}
