//! Gives each block its own contents of the statics that have `#[address_space(shared)]`.
//!
//! A kernel accesses such a static directly, so the running block's contents must be in it. Those
//! of the other resident blocks are kept here. Only one launch runs at a time in a process.

use std::mem::MaybeUninit;

use oxel_std::machine::SharedStatic;

use crate::RESIDENT_BLOCKS;
use crate::allocation::POISON;

#[derive(Default)]
pub struct SharedStatics {
    /// The contents of all the statics, for each block that is not running.
    saved: [Vec<MaybeUninit<u8>>; RESIDENT_BLOCKS as usize],
}

impl SharedStatics {
    /// Fills the statics with the contents of the block in `slot`. A new block gets poison.
    pub fn restore(&mut self, slot: usize) {
        let mut saved = &self.saved[slot][..];
        for memory in SharedStatic::all() {
            // SAFETY: Only kernels access the static, and none is running.
            unsafe {
                match saved.split_off(..memory.len()) {
                    Some(bytes) => {
                        memory.cast::<u8>().copy_from(bytes.as_ptr().cast(), bytes.len())
                    }
                    None => memory.cast::<u8>().write_bytes(POISON, memory.len()),
                }
            }
        }
        self.saved[slot].clear();
    }

    /// Saves the contents of the block in `slot`, which has yielded.
    pub fn save(&mut self, slot: usize) {
        for memory in SharedStatic::all() {
            // SAFETY: Only kernels access the static, and none is running.
            self.saved[slot].extend_from_slice(unsafe { &*(memory as *const [MaybeUninit<u8>]) });
        }
    }
}

/// Returns whether `pointer` points into one of the statics.
pub fn is_shared(pointer: *mut u8) -> bool {
    SharedStatic::all().any(|memory| pointer.addr().wrapping_sub(memory.addr()) < memory.len())
}
