//! The encoder's tables in host memory, which all threads share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use oxel_shared::compress::etc1s::{Layout, Tables};

pub struct HostTables {
    words: Vec<AtomicU32>,
    sums: Vec<AtomicU64>,
}

impl HostTables {
    /// Allocates the tables for a selector codebook with this many `slots`.
    pub fn new(slots: u32) -> Self {
        Self {
            words: (0..Layout::words(slots)).map(|_| AtomicU32::new(0)).collect(),
            sums: (0..Layout::sums(slots)).map(|_| AtomicU64::new(0)).collect(),
        }
    }
}

impl Tables for &HostTables {
    #[inline(always)]
    fn word(self, index: u32) -> u32 {
        self.words[index as usize].load(Relaxed)
    }

    #[inline(always)]
    fn floats(self, index: u32) -> [f32; 4] {
        let words = &self.words[index as usize..][..4];
        // SAFETY: The four words are in bounds, and only a search reads them, in a step that writes
        // no words. So nothing races with this read, which unlike an atomic one can feed a vector.
        unsafe { words.as_ptr().cast::<[f32; 4]>().read() }
    }

    #[inline(always)]
    fn set_word(self, index: u32, value: u32) {
        self.words[index as usize].store(value, Relaxed);
    }

    #[inline(always)]
    fn increment(self, index: u32) {
        self.words[index as usize].fetch_add(1, Relaxed);
    }

    #[inline(always)]
    fn take_sum(self, index: u32) -> u64 {
        self.sums[index as usize].swap(0, Relaxed)
    }

    #[inline(always)]
    fn add(self, index: u32, value: u64) {
        self.sums[index as usize].fetch_add(value, Relaxed);
    }

    #[inline(always)]
    fn raise(self, index: u32, value: u64) {
        self.sums[index as usize].fetch_max(value, Relaxed);
    }
}
