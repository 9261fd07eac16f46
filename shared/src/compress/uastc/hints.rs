//! Chooses the hints that let a transcoder make ETC1, EAC and BC1 blocks with no search.
//!
//! A transcoder fits those formats to the decoded texels, so the hints depend only on the block's
//! other bits. They are a pass of their own, which can follow anything that changes those bits.

mod bc1;
mod eac;
mod etc1;

use bytemuck::NoUninit;

use super::layout::Mode;
use crate::compress::packed::{BitLanes, PerTexel, for_all_texels};
use crate::compress::{ColorVec, SIDE, TEXELS};

/// The size of the search for ETC1's hints.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct HintSearch {
    /// The number of biases whose error is estimated, from 1 to 32.
    pub biases: u32,
    /// The number of best estimates that are measured, from 1 to 8 and at most 4 for each bias.
    pub finalists: u32,
}

/// A block's texels, as RGBA8.
type Words<L> = PerTexel<<L as BitLanes>::Bits>;

/// Returns a block with its hints replaced. Both blocks are four 32-bit words, as raw bits.
#[inline(always)]
pub fn add_hints<L: BitLanes>(block: [L; 4], search: HintSearch) -> [L; 4] {
    let zero = block[0].splat(0.0);
    let one = zero.splat(1.0);
    let [texels @ .., first, second, positions, is_solid, has_all_hints] = L::lanewise(
        block,
        #[inline(always)]
        |block| decode(join(block)),
    );
    let mut words = [zero.bits(); _];
    for_all_texels(
        #[inline(always)]
        |number| words[number] = texels[number].bits(),
    );
    let mut hints = zero.bits();
    if (one - is_solid).any_positive() {
        let [copies_line, copies_indices] =
            bc1::hints::<L>(&words, [first.bits(), second.bits()], positions.bits());
        let [fields, bias] = etc1::hints(&words, has_all_hints, search);
        let alpha = eac::hints::<L>(&words);
        let all = copies_line | copies_indices << 1 | fields << 2 | bias << 10 | alpha << 15;
        hints = zero.bits_if_less(has_all_hints, all, copies_line | fields << 1 | alpha << 9);
    }
    if is_solid.any_positive() {
        hints = zero.bits_if_less(is_solid, etc1::solid_hints::<L>(color(words[0])), hints);
    }
    let [a, b, c, d] = block;
    let [a, b] = L::lanewise(
        [a, b, L::with_bits(hints)],
        #[inline(always)]
        |[a, b, hints]| {
            let block = join([a, b, 0.0, 0.0]);
            let block = Mode::of(block).with_hints(block, hints.to_bits());
            [f32::from_bits(block as u32), f32::from_bits((block >> 32) as u32)]
        },
    );
    [a, b, c, d]
}

#[inline(always)]
fn join([a, b, c, d]: [f32; 4]) -> u128 {
    let word = |word: f32, index: u32| u128::from(word.to_bits()) << (32 * index);
    word(a, 0) | word(b, 1) | word(c, 2) | word(d, 3)
}

/// Returns the texels, the first subset's endpoints and the [BC1 positions](bc1::position), all as
/// raw bits. Then come two flags: whether the block is solid, and whether it has all the hints.
#[inline(always)]
fn decode(block: u128) -> [f32; TEXELS as usize + 5] {
    let mode = Mode::of(block);
    let mut texels = mode.texels(block);
    let mut results = [0.0; TEXELS as usize + 5];
    let mut positions = 0;
    // Moving the texels down keeps them in a GPU's registers, without unrolling the loop.
    for _ in 0..SIDE {
        let [_, _, _, _, rest @ ..] = results;
        results[..rest.len()].copy_from_slice(&rest);
        for column in 0..SIDE {
            let (texel, weight) = texels.next_texel();
            results[(TEXELS - SIDE + column) as usize] = f32::from_bits(texel);
            positions = positions >> 2 | bc1::position(weight) << 30;
        }
    }
    let flag = |is_set| if is_set { 1.0 } else { 0.0 };
    let [.., first, second, all_positions, is_solid, has_all_hints] = &mut results;
    *first = f32::from_bits(texels.endpoints[0][0]);
    *second = f32::from_bits(texels.endpoints[0][1]);
    *all_positions = f32::from_bits(positions);
    *is_solid = flag(mode.is_solid());
    *has_all_hints = flag(mode.has_all_hints());
    results
}

#[inline(always)]
fn color<L: BitLanes>(word: L::Bits) -> ColorVec<L, 3> {
    ColorVec([
        L::from_constant_byte(word, 0),
        L::from_constant_byte(word, 1),
        L::from_constant_byte(word, 2),
    ])
}
