//! The GPU's approximate `f32` instructions, as in CUDA C with `--use_fast_math`.
//!
//! **These functions are outside the same-bytes promise.** Results can differ between GPUs, and the
//! emulator computes them with `libm`. Use [`GpuFloat`](crate::GpuFloat) where bytes must match.
//!
//! All but [`tanh`] treat subnormal inputs and results as zero. Errors are measured from the
//! correctly rounded result, and an *ulp* is the distance from that to the next float.

use core::f32::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use crate::arch::approximate;

/// Returns 2 to the power of `x`, within 2 ulp.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    approximate::exp2(x)
}

/// Returns e to the power of `x`, within 2 + 1.2 |`x`| ulp.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// Returns 10 to the power of `x`, within 2 + 3 |`x`| ulp.
#[inline(always)]
pub fn exp10(x: f32) -> f32 {
    exp2(x * LOG2_10)
}

/// Returns the base-2 logarithm, within 2⁻²² from 0.5 to 2, and within 2 ulp elsewhere.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    approximate::log2(x)
}

/// Returns the natural logarithm, within 2⁻²¹ from 0.5 to 2, and within 3 ulp elsewhere.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

/// Returns the base-10 logarithm, within 2⁻²³ from 0.5 to 2, and within 3 ulp elsewhere.
#[inline(always)]
pub fn log10(x: f32) -> f32 {
    log2(x) * LOG10_2
}

/// Returns `x` to the power of `y`, as `exp2(y * log2(x))`. A negative `x` gives NaN.
#[inline(always)]
pub fn powf(x: f32, y: f32) -> f32 {
    exp2(y * log2(x))
}

/// Returns the sine, within 2⁻²⁰ from −2π to 2π. The error grows outside that range.
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    approximate::sin(x)
}

/// Returns the cosine, within 2⁻²⁰ from −2π to 2π. The error grows outside that range.
#[inline(always)]
pub fn cos(x: f32) -> f32 {
    approximate::cos(x)
}

/// Returns the tangent, as `div(sin(x), cos(x))`.
#[inline(always)]
pub fn tan(x: f32) -> f32 {
    div(sin(x), cos(x))
}

/// Returns the hyperbolic tangent, with a relative error of about 2⁻¹¹.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    approximate::tanh(x)
}

/// Returns the square root, within 2 ulp.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    approximate::sqrt(x)
}

/// Returns the reciprocal of the square root, within 2 ulp.
#[inline(always)]
pub fn rsqrt(x: f32) -> f32 {
    approximate::rsqrt(x)
}

/// Returns `1 / x`, within 1 ulp.
#[inline(always)]
pub fn recip(x: f32) -> f32 {
    approximate::recip(x)
}

/// Returns `x / y`, within 2 ulp. It is `x * recip(y)`, so a `y` beyond ±2¹²⁶ acts as infinity.
#[inline(always)]
pub fn div(x: f32, y: f32) -> f32 {
    approximate::div(x, y)
}
