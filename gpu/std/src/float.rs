//! The float functions that `core` lacks.

/// The `f32` and `f64` methods of `std`, made available to kernels. Results are bit-identical on
/// every processor.
///
/// The methods from `sqrt` to `fract` are exact, and compile to one or a few instructions. The rest
/// run in software, using the `libm` crate, and cost tens to hundreds of instructions. The bit
/// pattern of a NaN result is unspecified.
///
/// On the host, `x.sin()` resolves to `std`'s inherent method, whose result can differ in the last
/// bit. Write `GpuFloat::sin(x)` to make the emulator match the GPU.
#[allow(missing_docs)]
pub trait GpuFloat: Copy {
    fn sqrt(self) -> Self;
    fn mul_add(self, a: Self, b: Self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn round(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn trunc(self) -> Self;
    fn fract(self) -> Self;
    fn div_euclid(self, rhs: Self) -> Self;
    fn rem_euclid(self, rhs: Self) -> Self;

    fn powi(self, n: i32) -> Self;
    fn powf(self, n: Self) -> Self;
    fn cbrt(self) -> Self;
    fn hypot(self, other: Self) -> Self;
    fn exp(self) -> Self;
    fn exp2(self) -> Self;
    fn exp_m1(self) -> Self;
    fn ln(self) -> Self;
    fn ln_1p(self) -> Self;
    fn log(self, base: Self) -> Self;
    fn log2(self) -> Self;
    fn log10(self) -> Self;
    fn sin(self) -> Self;
    fn cos(self) -> Self;
    fn sin_cos(self) -> (Self, Self);
    fn tan(self) -> Self;
    fn asin(self) -> Self;
    fn acos(self) -> Self;
    fn atan(self) -> Self;
    fn atan2(self, other: Self) -> Self;
    fn sinh(self) -> Self;
    fn cosh(self) -> Self;
    fn tanh(self) -> Self;
    fn asinh(self) -> Self;
    fn acosh(self) -> Self;
    fn atanh(self) -> Self;
}

/// Implements the methods whose results IEEE 754 specifies exactly, so that the GPU instruction and
/// the host's `std` agree.
macro_rules! exact {
    ($float:ident: $($name:ident($($argument:ident),*) = $intrinsic:ident;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self),*) -> Self {
            #[cfg(target_arch = "nvptx64")]
            return core::intrinsics::$intrinsic(self, $($argument),*);
            #[cfg(not(target_arch = "nvptx64"))]
            $float::$name(self, $($argument),*)
        }
    )*};
}

macro_rules! from_libm {
    ($($name:ident($($argument:ident),*) = $function:ident;)*) => {$(
        #[inline]
        fn $name(self, $($argument: Self),*) -> Self {
            libm::Libm::<Self>::$function(self, $($argument),*)
        }
    )*};
}

macro_rules! gpu_float {
    (
        $float:ident: $sqrt:ident, $fma:ident, $floor:ident, $ceil:ident, $round:ident,
        $even:ident, $trunc:ident
    ) => {
        impl GpuFloat for $float {
            exact! { $float:
                sqrt() = $sqrt;
                mul_add(a, b) = $fma;
                floor() = $floor;
                ceil() = $ceil;
                round() = $round;
                round_ties_even() = $even;
                trunc() = $trunc;
            }

            from_libm! {
                powf(n) = pow;
                cbrt() = cbrt;
                hypot(other) = hypot;
                exp() = exp;
                exp2() = exp2;
                exp_m1() = expm1;
                ln() = log;
                ln_1p() = log1p;
                log2() = log2;
                log10() = log10;
                sin() = sin;
                cos() = cos;
                tan() = tan;
                asin() = asin;
                acos() = acos;
                atan() = atan;
                atan2(other) = atan2;
                sinh() = sinh;
                cosh() = cosh;
                tanh() = tanh;
                asinh() = asinh;
                atanh() = atanh;
            }

            #[inline(always)]
            fn fract(self) -> Self {
                self - GpuFloat::trunc(self)
            }

            #[inline]
            fn div_euclid(self, rhs: Self) -> Self {
                let whole = GpuFloat::trunc(self / rhs);
                if libm::Libm::<Self>::fmod(self, rhs) < 0.0 { whole - rhs.signum() } else { whole }
            }

            // On a GPU, LLVM lowers `%` to a division and a multiplication, which is not exact.
            #[inline]
            fn rem_euclid(self, rhs: Self) -> Self {
                let remainder = libm::Libm::<Self>::fmod(self, rhs);
                if remainder < 0.0 { remainder + rhs.abs() } else { remainder }
            }

            #[inline]
            fn powi(self, n: i32) -> Self {
                let mut result = 1.0;
                let mut square = self;
                let mut bits = n.unsigned_abs();
                while bits != 0 {
                    result *= if bits % 2 == 1 { square } else { 1.0 };
                    square *= square;
                    bits /= 2;
                }
                if n < 0 { 1.0 / result } else { result }
            }

            #[inline]
            fn log(self, base: Self) -> Self {
                GpuFloat::ln(self) / GpuFloat::ln(base)
            }

            // libm's `acosh` returns a number instead of NaN for some large negative inputs.
            #[inline]
            fn acosh(self) -> Self {
                if self < 1.0 { Self::NAN } else { libm::Libm::<Self>::acosh(self) }
            }

            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                libm::Libm::<Self>::sincos(self)
            }
        }
    };
}

gpu_float!(f32: sqrtf32, fmaf32, floorf32, ceilf32, roundf32, round_ties_even_f32, truncf32);
gpu_float!(f64: sqrtf64, fmaf64, floorf64, ceilf64, roundf64, round_ties_even_f64, truncf64);
