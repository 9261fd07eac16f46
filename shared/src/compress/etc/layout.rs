//! The bits of the T, H and planar modes.
//!
//! Each looks like a differential block whose second base colour is out of range: in red for T, in
//! green for H, and in blue for planar. So each of the first three bytes has spare bits, which must
//! make that channel overflow and keep the channels before it in range.

use crate::compress::ColorVec;
use crate::compress::packed::BitLanes;

/// Returns the upper word of a T block, from its codes and its distance's number. `opaque` is the
/// bit that selects the differential mode or marks an opaque block.
#[inline(always)]
pub fn t_mode<L: BitLanes>(
    [single, triple]: [ColorVec<L, 3>; 2],
    distance: L,
    opaque: L,
) -> L::Bits {
    let distance = distance.to_integer();
    let word = overflowing::<L>(single[0].to_integer()) << 24 | single[1].to_integer() << 20;
    let word = word | single[2].to_integer() << 16 | join(triple).to_integer() << 4;
    word | distance >> 1 << 2 | opaque.to_integer() << 1 | low_bits::<L>(distance, 1)
}

/// Returns the upper word of an opaque H block. The distance's number is odd if and only if the
/// first colour's [joined](join) codes are at least the second's.
#[inline(always)]
pub fn h_mode<L: BitLanes>([first, second]: [ColorVec<L, 3>; 2], distance: L) -> L::Bits {
    let flag = distance.splat_bits(2);
    let distance = distance.to_integer();
    let first = join(first).to_integer();
    let word =
        in_range::<L>(first >> 5) << 24 | overflowing::<L>(low_bits::<L>(first >> 1, 4)) << 16;
    let word = word | low_bits::<L>(first, 1) << 15 | join(second).to_integer() << 3;
    word | distance >> 2 << 2 | flag | low_bits::<L>(distance >> 1, 1)
}

/// Returns a planar block. Each channel has the codes of its origin, its right corner and its lower
/// corner.
#[inline(always)]
pub fn planar<L: BitLanes>([red, green, blue]: [ColorVec<L, 3>; 3]) -> [L::Bits; 2] {
    let origin = red[0].to_integer() << 13 | green[0].to_integer() << 6 | blue[0].to_integer();
    let below = red[2].to_integer() << 13 | green[2].to_integer() << 6 | blue[2].to_integer();
    let right_red = red[1].to_integer();
    let high =
        in_range::<L>(origin >> 12) << 24 | in_range::<L>(low_bits::<L>(origin >> 5, 7)) << 16;
    let high = high | overflowing::<L>(low_bits::<L>(origin >> 1, 4)) << 8;
    let high = high | low_bits::<L>(origin, 1) << 7 | right_red >> 1 << 2 | red[0].splat_bits(2);
    [
        high | low_bits::<L>(right_red, 1),
        green[1].to_integer() << 25 | blue[1].to_integer() << 19 | below,
    ]
}

/// Returns a colour's three 4-bit codes as one number, with red in its highest bits.
#[inline(always)]
pub fn join<L: BitLanes>(ColorVec([red, green, blue]): ColorVec<L, 3>) -> L {
    let sixteen = red.splat(16.0);
    red.mul_add(sixteen, green).mul_add(sixteen, blue)
}

#[inline(always)]
fn low_bits<L: BitLanes>(word: L::Bits, count: u32) -> L::Bits {
    word & L::with_bits(word).splat_bits((1 << count) - 1)
}

/// Stores 7 bits in a byte whose code and delta sum to 0..=31. The code gets a top bit of 1 if the
/// delta is negative.
#[inline(always)]
fn in_range<L: BitLanes>(payload: L::Bits) -> L::Bits {
    payload | low_bits::<L>(payload >> 2, 1) << 7
}

/// Stores 4 bits in a byte whose code and delta sum to more than 31 or less than 0. Each gets two
/// of them as its lowest bits.
#[inline(always)]
fn overflowing<L: BitLanes>(payload: L::Bits) -> L::Bits {
    let any = L::with_bits(payload);
    let (code, delta) = (payload >> 2, low_bits::<L>(payload, 2));
    let sum = L::from_byte(code + delta, 0);
    code << 3 | delta | sum.bits_if_less(any.splat(4.0), any.splat_bits(4), any.splat_bits(0xe0))
}
