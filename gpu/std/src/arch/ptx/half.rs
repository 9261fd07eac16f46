//! The instructions for 16-bit floats. Each names its rounding, which stops the assembler from
//! fusing a product and a sum.

use core::arch::asm;

use crate::half::{Arithmetic, Convert, f16, f16x2};
#[cfg(target_feature = "sm_80")]
use crate::half::{bf16, bf16x2};

macro_rules! compute {
    ($opcode:expr, $operands:literal, $output:ident <- $input:ident $($value:expr),*) => {{
        let result;
        // SAFETY: The instruction only does arithmetic on registers.
        unsafe {
            asm!(concat!($opcode, " ", $operands, ";"), out($output) result, $(in($input) $value,)*
                options(pure, nomem, nostack));
        }
        result
    }};
}

macro_rules! fused {
    ($type:ident, $class:ident) => {
        #[inline(always)]
        fn fused(self, factor: Self, addend: Self) -> Self {
            Self(compute!(concat!("fma.rn.", stringify!($type)), "{}, {}, {}, {}",
                $class <- $class self.0, factor.0, addend.0))
        }
    };
}

macro_rules! f16_arithmetic {
    ($type:ident, $class:ident: $($method:ident = $opcode:literal),*) => {
        impl Arithmetic for $type {
            $(
                #[inline(always)]
                fn $method(self, other: Self) -> Self {
                    Self(compute!(concat!($opcode, ".rn.", stringify!($type)), "{}, {}, {}",
                        $class <- $class self.0, other.0))
                }
            )*

            fused!($type, $class);
        }
    };
}

f16_arithmetic!(f16, reg16: sum = "add", difference = "sub", product = "mul");
f16_arithmetic!(f16x2, reg32: sum = "add", difference = "sub", product = "mul");

impl Convert for f16 {
    #[inline(always)]
    fn narrow(value: f32) -> Self {
        Self(compute!("cvt.rn.f16.f32", "{}, {}", reg16 <- reg32 value))
    }

    #[inline(always)]
    fn widen(self) -> f32 {
        compute!("cvt.f32.f16", "{}, {}", reg32 <- reg16 self.0)
    }

    #[cfg(target_feature = "sm_80")]
    #[inline(always)]
    fn narrow_pair(first: f32, second: f32) -> u32 {
        compute!("cvt.rn.f16x2.f32", "{}, {}, {}", reg32 <- reg32 second, first)
    }
}

/// Before `sm_90`, an FMA is the only arithmetic instruction for these types.
#[cfg(target_feature = "sm_80")]
macro_rules! bf16_arithmetic {
    ($type:ident, $class:ident, $one:expr) => {
        impl Arithmetic for $type {
            #[inline(always)]
            fn sum(self, other: Self) -> Self {
                self.fused($one, other)
            }

            #[inline(always)]
            fn difference(self, other: Self) -> Self {
                other.fused(-$one, self)
            }

            // Adding -0 keeps the sign of a zero product.
            #[inline(always)]
            fn product(self, other: Self) -> Self {
                self.fused(other, -Self::ZERO)
            }

            fused!($type, $class);
        }
    };
}

#[cfg(target_feature = "sm_80")]
bf16_arithmetic!(bf16, reg16, bf16::ONE);
#[cfg(target_feature = "sm_80")]
bf16_arithmetic!(bf16x2, reg32, bf16x2::splat(bf16::ONE));

#[cfg(target_feature = "sm_80")]
impl Convert for bf16 {
    #[inline(always)]
    fn narrow(value: f32) -> Self {
        Self(compute!("cvt.rn.bf16.f32", "{}, {}", reg16 <- reg32 value))
    }

    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }

    #[inline(always)]
    fn narrow_pair(first: f32, second: f32) -> u32 {
        compute!("cvt.rn.bf16x2.f32", "{}, {}, {}", reg32 <- reg32 second, first)
    }
}
