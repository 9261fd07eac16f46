//! A short list of numbers in 128 bits.
//!
//! That is the size of an encoded block, so one kernel can pass a list to the next in the block's
//! place in the output, and the encoder needs no other GPU memory. Another stream could write
//! there in between, so a number from a list is limited before it is used as an index.

use super::unrolled;
use crate::compress::packed::BitLanes;

/// A first-in, first-out list of numbers with `BITS` bits, for each lane.
#[derive(Clone, Copy)]
pub struct Queue<L: BitLanes, const BITS: usize>(pub [L::Bits; 4]);

impl<L: BitLanes, const BITS: usize> Queue<L, BITS> {
    /// The maximum length.
    pub const CAPACITY: u32 = 128 / BITS as u32;

    /// Sets the number at `index`, which must have been zero.
    #[inline(always)]
    pub(super) fn insert(&mut self, index: u32, number: L::Bits) {
        let word = index as usize * BITS / 32;
        let shift = index as usize * BITS % 32;
        unrolled!(other in 4 => if other == word {
            self.0[other] = self.0[other] | number << shift;
        } else if other == word + 1 {
            self.0[other] = self.0[other] | number >> 1 >> (31 - shift);
        });
    }

    /// Removes and returns the first number.
    #[inline(always)]
    pub fn pop(&mut self) -> L::Bits {
        let [a, b, c, d] = self.0;
        let rest = 32 - BITS;
        self.0 = [a >> BITS | b << rest, b >> BITS | c << rest, c >> BITS | d << rest, d >> BITS];
        a << rest >> rest
    }
}
