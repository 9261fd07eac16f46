//! The cycle counter, at the path that rust-cuda gives it.

/// Returns the multiprocessor's cycle counter, like CUDA C's `clock64`. Only differences within one
/// thread mean anything. On the emulator it counts calls of this function.
#[inline(always)]
pub fn clock() -> u64 {
    crate::arch::clock()
}
