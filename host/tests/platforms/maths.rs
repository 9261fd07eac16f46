//! The standard library's float methods, in a program that is linked as the command is.

#![allow(clippy::disallowed_methods)]

use std::hint::black_box;

use oxel_maths as _;

#[test]
fn mul_add_rounds_once() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        // Subtracting the rounded product leaves its rounding error, which integers give exactly.
        let [a, b] = [(); 2].map(|()| random.i64(1 << 23..1 << 24));
        let rounded = a as f32 * b as f32;
        let error = black_box(a as f32).mul_add(b as f32, -rounded);
        assert_eq!(error as i64, a * b - rounded as i64, "{a} × {b}");

        let [a, b] = [(); 2].map(|()| random.i128(1 << 52..1 << 53));
        let rounded = a as f64 * b as f64;
        let error = black_box(a as f64).mul_add(b as f64, -rounded);
        assert_eq!(error as i128, a * b - rounded as i128, "{a} × {b}");
    }
}

#[test]
fn inexact_functions_are_not_the_platforms() {
    macro_rules! check {
        ($x:expr; $($method:ident $double:ident $single:ident $($other:literal)?),*) => {$(
            let x = black_box($x);
            let name = stringify!($method);
            let found = f64::$method(x $(, black_box($other))?);
            assert_eq!(found, libm::$double(x $(, $other)?), "{name} of {x}");
            let found = f32::$method(x as f32 $(, black_box($other))?);
            assert_eq!(found, libm::$single(x as f32 $(, $other)?), "{name} of {x} as f32");
        )*};
    }
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let fraction = random.f64();
        check!(fraction; acos acos acosf, asin asin asinf, tanh tanh tanhf);
        check!(20.0 * fraction;
            atan atan atanf, atan2 atan2 atan2f 3.0, cbrt cbrt cbrtf, cos cos cosf,
            cosh cosh coshf, exp exp expf, exp2 exp2 exp2f, exp_m1 expm1 expm1f,
            hypot hypot hypotf 3.0, ln log logf, ln_1p log1p log1pf, log10 log10 log10f,
            log2 log2 log2f, powf pow powf 2.4, sin sin sinf, sinh sinh sinhf, tan tan tanf);
        let angle = black_box(20.0 * fraction);
        assert_eq!(angle.sin_cos(), (libm::sin(angle), libm::cos(angle)), "{angle}");
    }
}
