//! Copies from global to shared memory that run while the thread does other work.
//!
//! A thread starts some copies, [`commit`]s them as a group, and later [`wait`]s for the group.
//! Other threads can read the data after a barrier that follows the wait.
//!
//! This is `cp.async` when compiled for `sm_80` or later. For `sm_75`, each copy is an ordinary
//! load and store. The emulator always delays the copy until the wait, so it catches a missing one.

use bytemuck::Pod;

use crate::{Global, Shared, arch};

/// Starts copying one `T`, which must be 4, 8 or 16 bytes. A 16-byte copy bypasses the L1 cache.
///
/// # Safety
/// The requirements of [`Global::load`] apply to `source`, and those of [`Shared::store`] to
/// `destination`. Until this thread has waited for the copy, nothing may write `source` or access
/// `destination`.
#[inline(always)]
#[track_caller]
pub unsafe fn copy<T: Pod>(destination: Shared<T>, source: Global<T>) {
    const {
        assert!(matches!(size_of::<T>(), 4 | 8 | 16), "an asynchronous copy takes 4, 8 or 16 bytes")
    };
    arch::note_caller();
    // SAFETY: The caller guarantees that both addresses stay valid, and free of other accesses,
    // until the wait. The size was checked above.
    unsafe { arch::copy_async(destination, source) }
}

/// Makes a group of the copies that this thread has started since its last commit. The group can be
/// empty.
#[inline(always)]
pub fn commit() {
    arch::commit_copies();
}

/// Waits for this thread's committed groups, except for the latest `pending`. This is one
/// instruction if `pending` is a constant. More than 7 counts as 7.
#[inline(always)]
#[track_caller]
pub fn wait(pending: usize) {
    arch::note_caller();
    arch::wait_for_copies(pending.min(7));
}
