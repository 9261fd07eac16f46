//! Kernels that test `GpuFloat`.

use oxel_std::prelude::*;

/// Evaluates every function of `$on` at `x` and `y`. The exact functions come first.
#[macro_export]
macro_rules! every_function {
    ($on:ident, $x:expr, $y:expr) => {{
        let (x, y) = ($x, $y);
        [
            $on::sqrt(x),
            $on::mul_add(x, y, -(x * y)),
            $on::floor(x),
            $on::ceil(x),
            $on::round(x),
            $on::round_ties_even(x),
            $on::trunc(x),
            $on::fract(x),
            $on::div_euclid(x, y),
            $on::rem_euclid(x, y),
            x / y,
            x * y + x,
            $on::powi(x, -3),
            $on::powf(x, y),
            $on::cbrt(x),
            $on::hypot(x, y),
            $on::exp(x),
            $on::exp2(x),
            $on::exp_m1(x),
            $on::ln(x),
            $on::ln_1p(x),
            $on::log(x, y),
            $on::log2(x),
            $on::log10(x),
            $on::sin(x),
            $on::cos(x),
            $on::sin_cos(x).0,
            $on::sin_cos(x).1,
            $on::tan(x),
            $on::asin(x),
            $on::acos(x),
            $on::atan(x),
            $on::atan2(x, y),
            $on::sinh(x),
            $on::cosh(x),
            $on::tanh(x),
            $on::asinh(x),
            $on::acosh(x),
            $on::atanh(x),
        ]
    }};
}

/// The number of results that `every_function!` returns.
pub const FUNCTIONS: usize = 39;
/// The number of leading results that IEEE 754 specifies exactly.
pub const EXACT: usize = 12;

/// Evaluates every function in single precision.
#[kernel]
pub unsafe fn singles(out: Global<[f32; FUNCTIONS]>, pairs: Global<[f32; 2]>) {
    let [x, y] = pairs.offset(thread::index()).load();
    out.offset(thread::index()).store(every_function!(GpuFloat, x, y));
}

/// Evaluates every function in double precision.
#[kernel]
pub unsafe fn doubles(out: Global<[f64; FUNCTIONS]>, pairs: Global<[f64; 2]>) {
    let [x, y] = pairs.offset(thread::index()).load();
    out.offset(thread::index()).store(every_function!(GpuFloat, x, y));
}

/// Casts each float to `i32` and to `u32`, which the builder shortens to one instruction each.
#[kernel]
pub unsafe fn casts(out: Global<[u32; 2]>, floats: Global<f32>) {
    let float = floats.offset(thread::index()).load();
    out.offset(thread::index()).store([float as i32 as u32, float as u32]);
}
