//! Atomic operations on global memory, ordered across the whole device.

use crate::{Global, arch};

/// Adds `value`, wrapping, after all earlier writes of this thread. Returns what was there.
///
/// # Safety
/// `word` must be in bounds and aligned.
#[inline(always)]
pub unsafe fn fetch_add_release(word: Global<u32>, value: u32) -> u32 {
    // SAFETY: The contract is the same.
    unsafe { arch::fetch_add_release(word.address(), value) }
}

/// Reads `word` before all later accesses of this thread.
///
/// # Safety
/// `word` must be in bounds and aligned.
#[inline(always)]
pub unsafe fn load_acquire(word: Global<u32>) -> u32 {
    // SAFETY: The contract is the same.
    unsafe { arch::load_acquire(word.address()) }
}
