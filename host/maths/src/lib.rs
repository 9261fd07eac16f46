//! Replaces the C runtime's inexact maths functions with those of the `libm` crate, which give the
//! same bits on every platform.
//!
//! oxel's own code calls none of them. But the crates that it uses to read SVG and to write
//! Radiance HDR call `f64::sin` and the like, which the compiler turns into calls to the C runtime.
//!
//! A program opts in with `use oxel_maths as _;`, as the `oxel` command does. The `oxel` library
//! does not, because the replacements apply to everything that is linked into the program.

#![no_std]

/// Defines C functions, each with the expression that follows its signature.
macro_rules! define {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        // SAFETY: The function has the signature and the meaning that C gives to its name, except
        // that it leaves `errno` alone, which C allows.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            $body
        }

        // A visible ELF symbol would replace the function in other libraries too. And in a shared
        // library, the host program's function would replace this one.
        #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
        core::arch::global_asm!(concat!(".hidden ", stringify!($name)));
    )*};
}

/// Defines the `f64` and `f32` forms of functions that have the same names in C and in `libm`.
macro_rules! define_both {
    ($($double:ident $single:ident($($argument:ident),*);)*) => {$(
        define! {
            $double($($argument: f64),*) -> f64 = libm::$double($($argument),*);
            $single($($argument: f32),*) -> f32 = libm::$single($($argument),*);
        }
    )*};
}

define_both! {
    acos acosf(x);
    asin asinf(x);
    atan atanf(x);
    atan2 atan2f(y, x);
    cbrt cbrtf(x);
    cos cosf(x);
    cosh coshf(x);
    exp expf(x);
    exp2 exp2f(x);
    expm1 expm1f(x);
    hypot hypotf(x, y);
    log logf(x);
    log10 log10f(x);
    log1p log1pf(x);
    log2 log2f(x);
    pow powf(x, y);
    sin sinf(x);
    sinh sinhf(x);
    tan tanf(x);
    tanh tanhf(x);
}

// The standard library's `hypot` calls these names with MSVC.
#[cfg(target_env = "msvc")]
define! {
    _hypot(x: f64, y: f64) -> f64 = libm::hypot(x, y);
    _hypotf(x: f32, y: f32) -> f32 = libm::hypotf(x, y);
}

// The optimiser merges the sine and the cosine of one angle into one call. `libm::sincos` is not
// used, so that the result cannot depend on whether it has done so.
#[cfg(not(target_vendor = "apple"))]
mod merged {
    use core::mem::MaybeUninit;

    define! {
        sincos(x: f64, sin: &mut MaybeUninit<f64>, cos: &mut MaybeUninit<f64>) =
            (*sin, *cos) = (MaybeUninit::new(libm::sin(x)), MaybeUninit::new(libm::cos(x)));
        sincosf(x: f32, sin: &mut MaybeUninit<f32>, cos: &mut MaybeUninit<f32>) =
            (*sin, *cos) = (MaybeUninit::new(libm::sinf(x)), MaybeUninit::new(libm::cosf(x)));
    }
}

#[cfg(target_vendor = "apple")]
mod merged {
    #[repr(C)]
    struct SinCos<T>(T, T);

    define! {
        __sincos_stret(x: f64) -> SinCos<f64> = SinCos(libm::sin(x), libm::cos(x));
        __sincosf_stret(x: f32) -> SinCos<f32> = SinCos(libm::sinf(x), libm::cosf(x));
    }
}
