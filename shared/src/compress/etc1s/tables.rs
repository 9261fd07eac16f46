//! The memory that all blocks share.

use super::Endpoint;
use super::limit::CENSUS_BINS;
use super::selectors::{ENTRY_WORDS, SLOT_SUMS};

/// Where each table starts in the 32-bit words.
pub struct Layout;

impl Layout {
    /// Two tables of how many blocks use each endpoint. A pass reads one and fills the other.
    pub const COUNTS: [u32; 2] = [0, Endpoint::COUNT];
    /// The number of endpoints in each range of counts.
    pub(super) const CENSUS: u32 = 2 * Endpoint::COUNT;
    /// The first of those ranges whose endpoints are kept.
    pub(super) const FIRST_KEPT: u32 = Self::CENSUS + CENSUS_BINS;
    /// The entries of the selector codebook.
    pub(super) const ENTRIES: u32 = Self::FIRST_KEPT + 4;

    /// Returns the number of words for a selector codebook with this many `slots`.
    #[inline(always)]
    pub fn words(slots: u32) -> u32 {
        Self::ENTRIES + slots * ENTRY_WORDS
    }

    /// Returns the number of sums for a selector codebook with this many `slots`.
    pub fn sums(slots: u32) -> u32 {
        slots * SLOT_SUMS
    }
}

/// Access to the words, and to some 64-bit sums that are zero before and after the encoder runs.
/// Within a step, two items touch the same place only if both read it or both use atomics.
pub trait Tables: Copy {
    /// Returns a word.
    fn word(self, index: u32) -> u32;
    /// Returns four words as floats. `index` is a multiple of 4.
    fn floats(self, index: u32) -> [f32; 4];
    /// Replaces a word.
    fn set_word(self, index: u32, value: u32);
    /// Adds 1 to a word, atomically.
    fn increment(self, index: u32);
    /// Returns a sum, and resets it to 0.
    fn take_sum(self, index: u32) -> u64;
    /// Adds to a sum, atomically and with wrapping.
    fn add(self, index: u32, value: u64);
    /// Raises a sum to `value` if it is lower, atomically.
    fn raise(self, index: u32, value: u64);
}
