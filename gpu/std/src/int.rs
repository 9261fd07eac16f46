//! Integer instructions that LLVM does not find by itself.

/// `sum` plus the products of the four pairs of like bytes in `a` and `b`.
///
/// With one byte of `b` set, it extracts a byte, scales it and adds a base in one instruction.
#[inline(always)]
pub fn dp4a(a: u32, b: u32, sum: u32) -> u32 {
    crate::arch::dp4a(a, b, sum)
}
