//! The window: recent blocks, unpacked into words from which every lane can estimate in the same
//! way, whatever its block's mode.
//!
//! Its slots form two rings. The first holds the blocks that have one line, which are much quicker
//! to estimate, and the second holds the others. A slot whose words are all zero is empty.

use super::codec::{Codec, to_word};
use super::refit::for_each_texel;
use crate::compress::{SIDE, round};

/// The number of slots for blocks with two lines, in a format that has them.
const TWO_LINE_SLOTS: u32 = 96;
/// The maximum distance of a borrowed block. It fits in the low bits of an estimate.
pub const MAX_DISTANCE: u32 = 512;

/// The word with the block's number in its chunk plus [`MAX_DISTANCE`] + 1, as a float.
pub const NUMBER: u32 = 0;
/// The word with the block's [`hash`].
pub const HASH: u32 = 1;
/// A word of four bytes. Byte 0 is the number of bits that stay unmatched if a block borrows these
/// endpoints, and byte 1 the same if it borrows these indices. Byte 2 is the endpoints'
/// quantisation step, and byte 3 holds the flags below.
pub const LAYOUT: u32 = 2;
pub const IS_OPAQUE: u32 = 1 << 24;
pub const IS_GREY: u32 = 1 << 25;
/// Three subsets are too rare to be worth a third line in every slot.
pub const HAS_THREE_LINES: u32 = 1 << 26;
/// The first word of the first line.
pub const LINES: u32 = 3;

/// A line starts with its rows of *positions*, with a byte for each texel. A position is 0 outside
/// the line, and otherwise from 1 at the first endpoint to 1 + [`POSITION_STEPS`] at the second. In
/// a block with two lines, it is negated for an anchor and stored with 128 added.
///
/// These two words follow, with the endpoints as RGBA8.
pub const ENDPOINTS: u32 = SIDE;
/// The word whose bytes are the line's number of steps, and the mask of its channels.
pub const SHAPE: u32 = ENDPOINTS + 2;
pub const LINE_WORDS: u32 = SHAPE + 1;
/// A multiple of 2, 3 and 7, so that most palettes are exact.
pub const POSITION_STEPS: f32 = 126.0;

/// The number of words in the window of any format, at most.
pub const WINDOW_WORDS: u32 = 5120;

/// Returns the number of slots. The window holds that many of each word, one word after the other.
#[inline(always)]
pub const fn slots<C: Codec>() -> u32 {
    let words = LINES + if C::HAS_MODES { 2 * LINE_WORDS } else { LINE_WORDS };
    // Whole warps and whole vectors estimate each ring.
    WINDOW_WORDS / words / 32 * 32
}

/// Returns the number of slots for blocks with one line, which come first.
#[inline(always)]
pub const fn one_line_slots<C: Codec>() -> u32 {
    slots::<C>() - if C::HAS_MODES { TWO_LINE_SLOTS } else { 0 }
}

/// Returns a hash that is a float from 1 to 2, so that lanes of floats can compare it.
#[inline(always)]
pub fn hash(bits: u128) -> f32 {
    const FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (bits as u64).wrapping_mul(FACTOR).rotate_left(29) ^ (bits >> 64) as u64;
    f32::from_bits((mixed.wrapping_mul(FACTOR) >> 41) as u32 | 1_f32.to_bits())
}

/// The number of blocks of a chunk that each ring has been given.
#[derive(Clone, Copy, Default)]
pub struct Rings([u32; 2]);

impl Rings {
    /// Replaces the oldest block of a ring with the chunk's next block. `store` receives a slot,
    /// the number of a word, and its value.
    #[inline(always)]
    pub fn add<C: Codec>(&mut self, codec: C, bits: u128, mut store: impl FnMut(u32, u32, u32)) {
        let layout = codec.layout(bits);
        let Self([one_line, two_lines]) = *self;
        let (slot, lines) = match layout.lines {
            1 => (one_line % one_line_slots::<C>(), 1),
            _ => (one_line_slots::<C>() + two_lines % TWO_LINE_SLOTS, 2),
        };
        *self = Self([one_line + 2 - lines, two_lines + lines - 1]);

        let flag = |is_set, flag| if is_set { flag } else { 0 };
        store(slot, NUMBER, ((one_line + two_lines + MAX_DISTANCE + 1) as f32).to_bits());
        store(slot, HASH, hash(bits).to_bits());
        store(
            slot,
            LAYOUT,
            (layout.length - layout.indices_offset + 8 * layout.hint_bytes)
                | layout.indices_offset << 8
                | layout.endpoint_step << 16
                | flag(layout.is_opaque, IS_OPAQUE)
                | flag(layout.is_grey, IS_GREY)
                | flag(layout.lines > 2, HAS_THREE_LINES),
        );
        for number in 0..lines {
            let line = codec.line(bits, number);
            let bias = flag(lines == 2, 128);
            let mut positions = u128::from(bias) * u128::from_le_bytes([1; 16]);
            for_each_texel(
                &line,
                #[inline(always)]
                |texel| {
                    let fraction = codec.fraction(&line, line.indices.read(bits, texel));
                    let position = round(fraction * POSITION_STEPS + 1.0) as u32;
                    let is_negated = lines == 2 && line.indices.is_anchor(texel);
                    let byte = if is_negated { bias - position } else { bias + position };
                    positions ^= u128::from(byte ^ bias) << (8 * texel % 128);
                },
            );
            let start = LINES + number * LINE_WORDS;
            for row in 0..SIDE {
                store(slot, start + row, positions as u32);
                positions >>= 32;
            }
            store(slot, start + ENDPOINTS, to_word(line.endpoints[0]));
            store(slot, start + ENDPOINTS + 1, to_word(line.endpoints[1]));
            store(slot, start + SHAPE, line.steps | line.channels << 8);
        }
    }
}
