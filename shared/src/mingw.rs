//! Replaces MinGW's `fmaf` and `fma`, which round twice.
//!
//! Outside a function that is compiled for FMA instructions, `mul_add` becomes a call to one of
//! these. The maths cannot call `libm` directly, because its loops would then not vectorise.

// SAFETY: This has the signature of C's `fmaf`, and gives the one result that C allows.
#[unsafe(no_mangle)]
extern "C" fn fmaf(x: f32, factor: f32, addend: f32) -> f32 {
    libm::fmaf(x, factor, addend)
}

// SAFETY: This has the signature of C's `fma`, and gives the one result that C allows.
#[unsafe(no_mangle)]
extern "C" fn fma(x: f64, factor: f64, addend: f64) -> f64 {
    libm::fma(x, factor, addend)
}
