//! Arithmetic that gives the same bits on every processor.

use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Adding this constant to a number of magnitude below 2²² rounds the number to the nearest
/// integer, and leaves that integer in the low bits of the sum.
pub const ROUND: f32 = 1.5 * exp2i(23);

/// Float operations that `core` lacks. Each is a single instruction on the GPU.
pub trait Float {
    /// Returns `self * factor + addend`, rounded once.
    fn fma(self, factor: Self, addend: Self) -> Self;
    /// Converts the bits of a half float.
    fn from_f16_bits(bits: u16) -> Self;
    /// Returns the bits of the nearest half float, with ties to even.
    fn to_f16_bits(self) -> u16;
}

#[cfg(target_arch = "nvptx64")]
impl Float for f32 {
    #[inline(always)]
    fn fma(self, factor: f32, addend: f32) -> f32 {
        core::intrinsics::fmaf32(self, factor, addend)
    }

    #[inline(always)]
    fn from_f16_bits(bits: u16) -> f32 {
        f16::from_bits(bits) as f32
    }

    #[inline(always)]
    fn to_f16_bits(self) -> u16 {
        (self as f16).to_bits()
    }
}

#[cfg(not(target_arch = "nvptx64"))]
const EXPONENT_BITS: u32 = f32::INFINITY.to_bits();
#[cfg(not(target_arch = "nvptx64"))]
const F16_MIN_NORMAL: f32 = exp2i(-14);
/// The value that the bits of a half float's infinity would have if they were finite.
#[cfg(not(target_arch = "nvptx64"))]
const F16_OVERFLOW: f32 = exp2i(16);

// These conversions have no branches, so that loops over them vectorise.
#[cfg(not(target_arch = "nvptx64"))]
impl Float for f32 {
    #[inline(always)]
    fn fma(self, factor: f32, addend: f32) -> f32 {
        self.mul_add(factor, addend)
    }

    #[inline(always)]
    fn from_f16_bits(bits: u16) -> f32 {
        let shifted = u32::from(bits & 0x7fff) << 13;
        let normal = shifted + exp2i(-15).to_bits();
        // With an implicit leading 1, a subnormal number is too large by the smallest normal one.
        let subnormal = f32::from_bits(shifted + F16_MIN_NORMAL.to_bits()) - F16_MIN_NORMAL;
        let finite = if normal < F16_MIN_NORMAL.to_bits() { subnormal.to_bits() } else { normal };
        let is_finite = normal < F16_OVERFLOW.to_bits();
        let magnitude = if is_finite { finite } else { shifted | EXPONENT_BITS };
        f32::from_bits(magnitude | u32::from(bits & 0x8000) << 16)
    }

    #[inline(always)]
    fn to_f16_bits(self) -> u16 {
        let magnitude = if self.abs() < F16_OVERFLOW { self.abs() } else { F16_OVERFLOW };
        // A half float has 13 fewer mantissa bits. So adding 2¹³ times the start of the octave
        // rounds the magnitude, and leaves it in the low bits, in units of its last place.
        let octave = (magnitude.to_bits() & EXPONENT_BITS).max(F16_MIN_NORMAL.to_bits());
        let rounder = octave + (13 << 23);
        let units = (magnitude + f32::from_bits(rounder)).to_bits() - rounder;
        let bits = units + ((octave - F16_MIN_NORMAL.to_bits()) >> 13);
        (if self.is_nan() { 0x7e00 } else { bits | self.to_bits() >> 16 & 0x8000 }) as u16
    }
}

/// Returns 2 to the power `exponent`, for -126 to 127. -127 gives zero, and 128 gives infinity.
#[inline(always)]
pub const fn exp2i(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// Clamps `value` to `low..=high`. NaN gives `low`.
#[inline(always)]
pub(crate) fn clamp(value: f32, low: f32, high: f32) -> f32 {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

/// Returns the larger value, or `b` if either is NaN.
#[inline(always)]
pub(crate) fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// Clamps `value` to 0..=1. A GPU does this as part of another instruction.
#[inline(always)]
pub fn saturate(value: f32) -> f32 {
    #[cfg(target_arch = "nvptx64")]
    {
        // SAFETY: This is the intrinsic's signature. It only computes on its argument, and is
        // defined for every float.
        unsafe extern "C" {
            #[link_name = "llvm.nvvm.saturate.f"]
            safe fn saturate(value: f32) -> f32;
        }
        saturate(value)
    }
    #[cfg(not(target_arch = "nvptx64"))]
    clamp(value, 0.0, 1.0)
}

/// Returns `1 / x` for `x` in ±2⁻¹²⁵..2¹²⁵, in half the instructions of a GPU's IEEE division.
///
/// Negating a float's bits negates its logarithm, which gives a first estimate within 5%. Each
/// Newton step squares the relative error: two steps leave 7·10⁻⁶, and three leave only rounding
/// error.
#[inline(always)]
pub fn reciprocal<const STEPS: usize>(x: f32) -> f32 {
    let mut estimate = f32::from_bits(0x7ef3_11c7_u32.wrapping_sub(x.to_bits()));
    for _ in 0..STEPS {
        estimate = estimate.fma((-x).fma(estimate, 1.0), estimate);
    }
    estimate
}

/// Returns `1 / √x` for a positive, normal `x`.
///
/// Halving and negating the bits gives a first estimate within 3.5%. Two Newton steps leave a
/// relative error of 5·10⁻⁶, and three leave only rounding error.
#[inline(always)]
pub fn inverse_sqrt<const STEPS: usize>(x: f32) -> f32 {
    let mut estimate = f32::from_bits(0x5f37_5a86_u32.wrapping_sub(x.to_bits() >> 1));
    for _ in 0..STEPS {
        estimate *= (estimate * estimate).fma(-0.5 * x, 1.5);
    }
    estimate
}

/// Returns `x` to the power `exponent`, for a positive, normal `x`. A result that underflows is
/// zero.
///
/// The relative error is below 10⁻⁶ for results in 2⁻¹⁰..2¹⁰.
#[inline(always)]
pub fn power(x: f32, exponent: f32) -> f32 {
    exp2(exponent * log2(x))
}

/// Returns the base-2 logarithm of `x`.
///
/// Write x = m·2ᵉ with m in √½..√2. Then ln m = 2 artanh s, where s = (m − 1) / (m + 1). The series
/// for artanh converges quickly because |s| < 0.172.
#[inline(always)]
pub(crate) fn log2(x: f32) -> f32 {
    let e = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32) >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((e << 23) as u32));
    let s = (m - 1.0) * reciprocal::<3>(m + 1.0);
    let series = horner(s * s, [1.0 / 7.0, 1.0 / 5.0, 1.0 / 3.0, 1.0]);
    (s * series).fma(2.0 * LOG2_E, e as f32)
}

/// Returns 2 to the power `x`. The nearest integer goes into the float's exponent, and the
/// remainder, at most ½, goes through a Taylor series.
#[inline(always)]
fn exp2(x: f32) -> f32 {
    let x = clamp(x, -127.0, 128.0);
    let shifted = x + ROUND;
    let integer = shifted.to_bits().wrapping_sub(ROUND.to_bits()) as i32;
    let remainder = (x - (shifted - ROUND)) * LN_2;
    let terms = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    horner(remainder, terms) * exp2i(integer)
}

#[inline(always)]
pub(crate) fn horner<const N: usize>(x: f32, highest_first: [f32; N]) -> f32 {
    let mut sum = highest_first[0];
    for &term in &highest_first[1..] {
        sum = sum.fma(x, term);
    }
    sum
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "the platform's functions are the reference")]
mod tests {
    use super::*;

    fn floats(from: f32, to: f32) -> impl Iterator<Item = f32> {
        (from.to_bits()..to.to_bits()).step_by(997).map(f32::from_bits)
    }

    #[test]
    fn half_floats_convert_as_in_the_half_crate() {
        for bits in 0..=u16::MAX {
            let value = f32::from_f16_bits(bits);
            let expected = half::f16::from_bits(bits).to_f32();
            if expected.is_nan() {
                assert!(value.is_nan() && half::f16::from_bits(value.to_f16_bits()).is_nan());
                continue;
            }
            assert_eq!(value.to_bits(), expected.to_bits(), "{bits:#x}");
            // After the largest half float comes infinity, and the tie between them is 65520.
            let next = f32::from_f16_bits(bits + 1).clamp(-F16_OVERFLOW, F16_OVERFLOW);
            let tie = value.midpoint(next);
            let cases = [value, tie.next_down(), tie, tie.next_up(), value * 1e-9, value * 1e9];
            for case in cases.into_iter().filter(|case| !case.is_nan()) {
                assert_eq!(case.to_f16_bits(), half::f16::from_f32(case).to_bits(), "{case}");
            }
        }
    }

    #[test]
    fn the_reciprocal_keeps_its_bounds() {
        for x in floats(exp2i(-125), exp2i(125)) {
            let error = |estimate: f32| (f64::from(estimate) * f64::from(x) - 1.0).abs();
            assert!(error(reciprocal::<2>(x)) < 7e-6, "{x}");
            assert!(error(reciprocal::<3>(x)) < 1e-7, "{x}");
        }
    }

    #[test]
    fn the_inverse_sqrt_keeps_its_bounds() {
        for x in floats(exp2i(-100), exp2i(100)) {
            let error = |estimate: f32| (f64::from(estimate) * f64::from(x).sqrt() - 1.0).abs();
            assert!(
                error(inverse_sqrt::<2>(x)) < 5e-6 && error(inverse_sqrt::<3>(x)) < 2e-7,
                "{x}"
            );
        }
    }

    #[test]
    fn the_power_keeps_its_bound() {
        for (exponent, from, to) in [(2.4, 0.06, 17.0), (1.0 / 2.4, 1e-7, 1e7)] {
            for x in floats(from, to) {
                let exact = f64::from(x).powf(f64::from(exponent));
                assert!((f64::from(power(x, exponent)) / exact - 1.0).abs() < 1e-6, "{x}");
            }
        }
        assert_eq!(power(f32::MAX, 2.4), f32::INFINITY);
        assert_eq!(power(1e-30, 2.4), 0.0);
    }
}
