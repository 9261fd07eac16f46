//! Estimates the bits that an LZ compressor spends on a block.
//!
//! The costs are those of Zstandard. It stores a match as a length and an offset, and has a short
//! code for the offset of the previous match. The other bytes are *literals*, which are Huffman
//! coded one by one.

use bytemuck::{Pod, Zeroable};

use super::Settings;
use super::codec::Codec;
use crate::compress::abs;
use crate::compress::packed::BitLanes;
use crate::float::ROUND;

/// The bits of a literal that is 0 or 255, which are by far the commonest.
const COMMON_LITERAL_BITS: f32 = 4.0;
/// The bits of a match, apart from the binary digits of its offset.
const MATCH_BITS: f32 = 9.0;
/// The bits of a match that has the offset of the one before it.
const REPEAT_BITS: f32 = 7.0;
/// The length of the shortest match, in bytes.
const MIN_MATCH: u32 = 3;

/// The state of the compressor before a block.
#[derive(Clone, Copy, Default)]
pub struct History {
    /// The distance of the last match, in blocks, or 0 if there has been none.
    distance: u32,
    /// The block that is `distance` blocks back.
    source: u128,
    /// Whether the last match ran to the end of the previous block, and so can go on for free.
    is_open: bool,
}

/// The cheapest way that was found to store a block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Parse {
    /// Its size in bits.
    pub size: f32,
    /// The distance of the last match so far, in blocks, or 0 if there has been none.
    pub distance: u32,
    /// The mask of the block's bytes that matches cover.
    pub matched: u32,
}

impl History {
    /// Returns the state after a block with this `parse`. `source` is the block at the distance of
    /// its last match from the next block.
    #[inline(always)]
    pub fn new(parse: Parse, source: u128, settings: &Settings) -> Self {
        let is_open = parse.matched >> ((settings.stride - 1) % 32) != 0;
        Self { distance: parse.distance, source, is_open }
    }

    /// Returns whether `bits` are the block at the distance of the last match.
    #[inline(always)]
    pub fn is_repeated_by(&self, bits: u128) -> bool {
        self.distance > 0 && bits == self.source
    }

    /// Returns the bits of a new match at each `distance`.
    #[inline(always)]
    pub fn match_bits<L: BitLanes>(&self, distance: L, settings: &Settings) -> L {
        let rounder = distance.splat(ROUND);
        // A float's top 16 bits, divided by 128, are about 127 plus its binary logarithm.
        let top_bits = distance.times(settings.stride as f32).bits() >> 16;
        let top_bits = L::with_bits(top_bits | rounder.bits()) - rounder;
        let bits =
            top_bits.mul_add(distance.splat(1.0 / 128.0), distance.splat(MATCH_BITS - 127.0));
        let change = abs(distance - distance.splat(self.distance as f32));
        change.if_less(distance.splat(0.5), distance.splat(REPEAT_BITS), bits)
    }

    /// Parses a block that may repeat a part of `source`, which is `distance` blocks back. With a
    /// distance of 0, the block at the distance of the last match is tried.
    #[inline(always)]
    pub fn parse<C: Codec>(
        &self,
        codec: C,
        bits: u128,
        (source, distance): (u128, u32),
        settings: &Settings,
    ) -> Parse {
        let all = (1 << C::BYTES) - 1;
        // The hints are still zero, and will be equal only if the rest of the block is.
        let hints = (1 << (codec.layout(bits).hint_bytes % 32)) - 1;
        let equal =
            |other| if bits == other { all } else { equal_bytes::<C>(bits, other) & !hints };
        let common = (equal_bytes::<C>(bits, 0) | equal_bytes::<C>(bits, u128::MAX)) & !hints;
        let literal_bits = |bytes: u32| {
            (bytes & !common).count_ones() as f32 * C::LITERAL_BITS
                + (bytes & common).count_ones() as f32 * COMMON_LITERAL_BITS
        };

        let repeated = if self.distance > 0 { equal(self.source) } else { 0 };
        let continued = if self.is_open { repeated & !(repeated + 1) } else { 0 };
        let (equal, distance) = match distance {
            0 => (repeated, self.distance),
            _ => (equal(source), distance),
        };
        let run = longest_run(equal & !continued);
        let match_bits = self.match_bits(distance as f32, settings);
        match run.count_ones() >= MIN_MATCH && match_bits < literal_bits(run) {
            true => {
                let matched = continued | run;
                Parse { size: literal_bits(all ^ matched) + match_bits, distance, matched }
            }
            false => Parse {
                size: literal_bits(all ^ continued),
                distance: self.distance,
                matched: continued,
            },
        }
    }
}

/// Returns a mask of the bytes in which two blocks agree.
#[inline(always)]
fn equal_bytes<C: Codec>(one: u128, other: u128) -> u32 {
    let zero_bytes = |word: u64| {
        const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
        let top_bits = !(((word & LOW_BITS) + LOW_BITS) | word | LOW_BITS);
        // The product moves the top bit of byte n to bit 56 + n.
        (top_bits.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u32
    };
    let difference = one ^ other;
    let high = if C::BYTES > 8 { zero_bytes((difference >> 64) as u64) } else { 0 };
    zero_bytes(difference as u64) | high << 8
}

/// Returns the first of the longest runs of set bits in `mask`, which has at most 16 bits.
#[inline(always)]
fn longest_run(mask: u32) -> u32 {
    let (mut starts, mut run) = (mask, 1);
    while starts & starts >> 1 != 0 {
        (starts, run) = (starts & starts >> 1, run << 1 | 1);
    }
    (starts & starts.wrapping_neg()) * run
}
