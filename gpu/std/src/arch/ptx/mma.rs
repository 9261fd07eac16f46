//! The tensor-core instructions.
//!
//! A whole warp must reach them together, but `asm!` is not convergent. Each one therefore takes
//! the result of `activemask`, which is, as an operand in a comment. LLVM then cannot duplicate the
//! pair into the arms of a branch, and the assembler removes the unused `activemask`.

use core::arch::asm;

use super::activemask;
use crate::Shared;
use crate::mma::Word;
use crate::mma::sealed::WordKind;

/// Emits one `mma.sync` that updates the listed sums in place. `$operands` numbers the sums first.
macro_rules! mma {
    ($shape:literal $types:literal, $operands:literal, [$($sum:expr),*], $($word:expr),*) => {
        asm!(
            concat!("mma.sync.aligned.", $shape, ".row.col.", $types, " ", $operands, "; // {mask}"),
            $(inout(reg32) $sum,)* $(in(reg32) $word,)* mask = in(reg32) activemask(),
            options(nomem, nostack)
        )
    };
}

#[inline(always)]
pub unsafe fn multiply_add<W: Word>(a: [u32; 4], b: [u32; 2], sums: [u32; 4]) -> [u32; 4] {
    let [mut s0, mut s1, mut s2, mut s3] = sums;
    #[cfg(target_feature = "sm_80")]
    macro_rules! whole {
        ($shape:literal $types:literal) => {
            mma!($shape $types,
                "{{{0}, {1}, {2}, {3}}}, {{{4}, {5}, {6}, {7}}}, {{{8}, {9}}}, {{{0}, {1}, {2}, {3}}}",
                [s0, s1, s2, s3], a[0], a[1], a[2], a[3], b[0], b[1])
        };
    }
    // SAFETY: The caller guarantees that the whole warp reaches this call. The instruction accesses
    // only registers.
    #[cfg(target_feature = "sm_80")]
    unsafe {
        match const { W::KIND } {
            WordKind::F16 => whole!("m16n8k16" "f32.f16.f16.f32"),
            WordKind::Signed => whole!("m16n8k32" "s32.s8.s8.s32"),
            WordKind::Unsigned => whole!("m16n8k32" "s32.u8.u8.s32"),
        }
    }
    // Turing's shapes cover half of the inner dimension and, for integers, half of the rows.
    #[cfg(not(target_feature = "sm_80"))]
    crate::unroll!(for HALF in [0, 1] {
        let (top, bottom, b) = (a[2 * HALF], a[2 * HALF + 1], b[HALF]);
        macro_rules! integers {
            ($types:literal) => {{
                mma!("m8n8k16" $types, "{{{0}, {1}}}, {{{2}}}, {{{3}}}, {{{0}, {1}}}",
                    [s0, s1], top, b);
                mma!("m8n8k16" $types, "{{{0}, {1}}}, {{{2}}}, {{{3}}}, {{{0}, {1}}}",
                    [s2, s3], bottom, b);
            }};
        }
        // SAFETY: The caller guarantees that the whole warp reaches this call, and every lane runs
        // both iterations. The instructions access only registers.
        unsafe {
            match const { W::KIND } {
                WordKind::F16 => mma!("m16n8k8" "f32.f16.f16.f32",
                    "{{{0}, {1}, {2}, {3}}}, {{{4}, {5}}}, {{{6}}}, {{{0}, {1}, {2}, {3}}}",
                    [s0, s1, s2, s3], top, bottom, b),
                WordKind::Signed => integers!("s32.s8.s8.s32"),
                WordKind::Unsigned => integers!("s32.u8.u8.s32"),
            }
        }
    });
    [s0, s1, s2, s3]
}

#[inline(always)]
pub unsafe fn load_matrices<const TRANSPOSED: bool>(row: Shared<[u32; 4]>) -> [u32; 4] {
    let mut w = [0; 4];
    macro_rules! load {
        ($option:literal) => {
            asm!(
                concat!("ldmatrix.sync.aligned.m8n8.x4", $option,
                    ".shared.b16 {{{}, {}, {}, {}}}, [{}]; // {}"),
                out(reg32) w[0], out(reg32) w[1], out(reg32) w[2], out(reg32) w[3],
                in(reg32) row.address(), in(reg32) activemask(), options(nostack, readonly)
            )
        };
    }
    // SAFETY: The caller guarantees that the whole warp reaches this call, and that each lane's row
    // can be read. The instruction reads only those rows.
    unsafe { if TRANSPOSED { load!(".trans") } else { load!("") } }
    w
}
