//! Packs a BC6H block's fields into its 128 bits.

use super::modes::{Mode, TWO_REGION_MODES};
use crate::compress::bc7::partitions::Subset;

/// Returns the block. `codes` holds the four endpoints of red, then of green, then of blue.
///
/// `indices` has three or four bits for each texel, with the first texel's lowest. That texel's
/// index must be in the lower half, because its top bit is not stored.
#[cfg_attr(target_arch = "nvptx64", inline(always))]
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
pub fn pack(mode_index: u32, partition: u32, codes: [[f32; 4]; 3], mut indices: u64) -> u128 {
    let mode = Mode::at(mode_index);
    let has_two_regions = mode_index < TWO_REGION_MODES;
    let second = Subset::all(2, partition)[1];
    // The second region's anchor texel has no top bit either. Swapping that region's endpoints
    // clears the bit, and cannot put a difference out of range.
    let anchor_bit = 3 * second.anchor() + 2;
    let swaps = has_two_regions && indices >> anchor_bit & 1 != 0;
    let mut block = u128::from(mode.number);
    let mut pack_channel = |channel: usize| {
        let [a, b, c, d] = codes[channel];
        let [c, d] = if swaps { [d, c] } else { [c, d] };
        let delta_bits = u32::from(mode.delta_bits[channel]);
        let origin = if mode.has_deltas() { a } else { 0.0 };
        let delta = |code: f32| low_bits((code - origin) as i32 as u32, delta_bits);
        let first = low_bits(a as i32 as u32, mode.bits.into());
        // The first endpoint's bits above the tenth follow the second endpoint, in reverse order.
        let extra_bits = u32::from(mode.bits).saturating_sub(10);
        let reversed = (first >> 10).reverse_bits() >> 16 >> (16 - extra_bits);
        block |= u128::from(low_bits(first, 10)) << (5 + 10 * channel);
        block |= u128::from(delta(b) | reversed << delta_bits) << (35 + 10 * channel);
        [delta(c), delta(d)]
    };
    let [red, green, blue] = [pack_channel(0), pack_channel(1), pack_channel(2)];
    if !has_two_regions {
        return block | u128::from(without_bit(indices, 3)) << 65;
    }

    block |= u128::from(low_bits(green[0], 4)) << 41 | u128::from(low_bits(green[1], 4)) << 51;
    block |= u128::from(low_bits(blue[0], 4)) << 61;
    block |= u128::from(red[0] | red[1] << 6 | partition << 12) << 65;
    let scattered = blue[1] | green[0] >> 4 << 6 | blue[0] >> 4 << 8 | green[1] >> 4 << 10;
    for (bit, position) in mode.scattered.iter().enumerate() {
        block |= u128::from(scattered >> bit & 1) << position;
    }
    if swaps {
        indices ^= 7 * spread(second.texels());
    }
    block | u128::from(without_bit(without_bit(indices, anchor_bit), 2)) << 82
}

#[inline(always)]
fn low_bits(value: u32, count: u32) -> u32 {
    value & ((1 << count) - 1)
}

/// Removes a bit that is zero, and moves the higher bits down.
#[inline(always)]
fn without_bit(bits: u64, position: u32) -> u64 {
    bits - (bits >> position << position >> 1)
}

/// Moves bit n of a 16-bit mask to bit 3n.
#[inline(always)]
fn spread(mask: u32) -> u64 {
    let bits = u64::from(mask);
    let bits = (bits | bits << 16) & 0x0000_ff00_00ff;
    let bits = (bits | bits << 8) & 0x00f0_0f00_f00f;
    let bits = (bits | bits << 4) & 0x0c30_c30c_30c3;
    (bits | bits << 2) & 0x2492_4924_9249
}
