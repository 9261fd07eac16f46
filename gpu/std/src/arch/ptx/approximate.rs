//! The approximate `f32` instructions.

use core::arch::asm;

macro_rules! instructions {
    ($($name:ident($($argument:ident),*) = $instruction:literal;)*) => {$(
        #[inline(always)]
        pub fn $name($($argument: f32),*) -> f32 {
            let result;
            // SAFETY: The instruction only does arithmetic on registers.
            unsafe {
                asm!($instruction, out(reg32) result, $(in(reg32) $argument,)*
                    options(pure, nomem, nostack));
            }
            result
        }
    )*};
}

instructions! {
    exp2(x) = "ex2.approx.ftz.f32 {}, {};";
    log2(x) = "lg2.approx.ftz.f32 {}, {};";
    sin(x) = "sin.approx.ftz.f32 {}, {};";
    cos(x) = "cos.approx.ftz.f32 {}, {};";
    tanh(x) = "tanh.approx.f32 {}, {};";
    sqrt(x) = "sqrt.approx.ftz.f32 {}, {};";
    rsqrt(x) = "rsqrt.approx.ftz.f32 {}, {};";
    recip(x) = "rcp.approx.ftz.f32 {}, {};";
    div(x, y) = "div.approx.ftz.f32 {}, {}, {};";
}
