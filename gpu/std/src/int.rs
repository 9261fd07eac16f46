//! Integer instructions that LLVM does not generate by itself.

/// Returns `sum` plus the dot product of `a` and `b`, each treated as four unsigned bytes.
///
/// If only one byte of `b` is non-zero, this extracts a byte of `a`, scales it and adds a base, all
/// in one instruction.
#[inline(always)]
pub fn dp4a(a: u32, b: u32, sum: u32) -> u32 {
    crate::arch::dp4a(a, b, sum)
}
