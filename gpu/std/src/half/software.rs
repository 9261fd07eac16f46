//! 16-bit floats on processors that have no instructions for them.

use super::{Arithmetic, Convert, bf16, bf16x2};
#[cfg(not(target_arch = "nvptx64"))]
use super::{f16, f16x2};

/// Shifts `bits` right, rounding to nearest, ties to even.
#[inline(always)]
fn round_off(bits: u32, shift: u32) -> u32 {
    (bits + (1 << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift
}

impl Convert for bf16 {
    #[inline(always)]
    fn narrow(value: f32) -> Self {
        if value.is_nan() { Self::NAN } else { Self(round_off(value.to_bits(), 16) as u16) }
    }

    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }
}

/// The difference between the exponent biases of `f32` and `f16`, in an `f32`'s exponent field.
#[cfg(not(target_arch = "nvptx64"))]
const REBIAS: u32 = (127 - 15) << 23;
/// The number of `f16` subnormal steps in 1.
#[cfg(not(target_arch = "nvptx64"))]
const SUBNORMAL_STEPS: f32 = (1 << 24) as f32;

#[cfg(not(target_arch = "nvptx64"))]
impl Convert for f16 {
    fn narrow(value: f32) -> Self {
        let steps = value.abs() * SUBNORMAL_STEPS;
        let magnitude = if value.is_nan() {
            Self::NAN.0
        } else if steps < 1024.0 {
            steps.round_ties_even() as u16
        } else {
            round_off(value.abs().to_bits() - REBIAS, 13).min(Self::INFINITY.0.into()) as u16
        };
        Self(magnitude | u16::from(value.is_sign_negative()) << 15)
    }

    fn widen(self) -> f32 {
        let magnitude = match self.abs().0 {
            steps @ 0..0x400 => f32::from(steps) / SUBNORMAL_STEPS,
            bits @ 0x400..0x7c00 => f32::from_bits((u32::from(bits) << 13) + REBIAS),
            0x7c00 => f32::INFINITY,
            _ => f32::NAN,
        };
        if self.0 >> 15 == 1 { -magnitude } else { magnitude }
    }
}

/// Returns `a * b + c` rounded to odd: an inexact result gets the neighbour whose last bit is set.
/// Rounding that to 16 bits gives the same as rounding the exact result.
#[inline]
fn fused_to_odd(a: f32, b: f32, c: f32) -> f32 {
    let product = f64::from(a) * f64::from(b);
    let addend = f64::from(c);
    let sum = product + addend;
    // Knuth's two-sum gives the sum's rounding error exactly.
    let addend_part = sum - product;
    let sum_error = (product - (sum - addend_part)) + (addend - addend_part);
    let nearest = sum as f32;
    let error = (sum - f64::from(nearest)) + sum_error;
    if !nearest.is_finite() || error == 0.0 || nearest.to_bits() & 1 == 1 {
        nearest
    } else if error > 0.0 {
        nearest.next_up()
    } else {
        nearest.next_down()
    }
}

macro_rules! arithmetic {
    ($scalar:ident, $pair:ident: $($method:ident $operator:tt),*) => {
        // Rounding to `f32` and then to 16 bits gives the correctly rounded result, because an
        // `f32` has at least two more than twice as many bits of precision.
        impl Arithmetic for $scalar {
            $(
                #[inline(always)]
                fn $method(self, other: Self) -> Self {
                    Self::narrow(self.widen() $operator other.widen())
                }
            )*

            #[inline]
            fn fused(self, factor: Self, addend: Self) -> Self {
                Self::narrow(fused_to_odd(self.widen(), factor.widen(), addend.widen()))
            }
        }

        impl Arithmetic for $pair {
            $(
                #[inline(always)]
                fn $method(self, other: Self) -> Self {
                    let ([a, b], [c, d]) = (self.to_array(), other.to_array());
                    Self::new(a $operator c, b $operator d)
                }
            )*

            #[inline]
            fn fused(self, factor: Self, addend: Self) -> Self {
                let [[a, b], [c, d], [e, f]] = [self, factor, addend].map(Self::to_array);
                Self::new(a.fused(c, e), b.fused(d, f))
            }
        }
    };
}

arithmetic!(bf16, bf16x2: sum +, difference -, product *);
#[cfg(not(target_arch = "nvptx64"))]
arithmetic!(f16, f16x2: sum +, difference -, product *);
