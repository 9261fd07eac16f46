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

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Returns random codes for one channel, which are within the mode's reach of the first.
    fn random_codes(random: &mut Rng, mode: &Mode, channel: usize, is_signed: bool) -> [i32; 4] {
        let max = (1 << (mode.bits - u8::from(is_signed))) - 1;
        let min = if is_signed { -max } else { 0 };
        let base = random.i32(min..=max);
        let reach = if mode.has_deltas() { 1 << (mode.delta_bits[channel] - 1) } else { 1 << 16 };
        let mut other = || random.i32((base - reach).max(min)..=(base + reach - 1).min(max));
        [base, other(), other(), other()]
    }

    /// Returns the half float that the specification gives for a texel.
    fn decoded(codes: [i32; 2], weight: i32, bits: u8, is_signed: bool) -> u16 {
        let sign_bit = u8::from(is_signed);
        let [a, b] = codes.map(|code| match code.abs() {
            _ if bits == 16 => code,
            size if size == (1 << (bits - sign_bit)) - 1 => code.signum() * (0xffff >> sign_bit),
            size => code.signum() * ((2 * size + 1) << (15 - bits)),
        });
        let value = (a * (64 - weight) + b * weight + 32) >> 6;
        let magnitude = ((value.abs() * 31) >> (6 - sign_bit)) as u16;
        magnitude | u16::from(value < 0 && magnitude > 0) << 15
    }

    #[test]
    fn every_mode_decodes_to_the_fields_that_were_packed() {
        let random = &mut Rng::with_seed(6);
        for case in 0..14 * 32 * 8 {
            let mode_index = case % 14;
            let partition = case / 14 % 32;
            let is_signed = random.bool();
            let mode = Mode::at(mode_index);
            let has_two_regions = mode_index < TWO_REGION_MODES;
            let index_bits = if has_two_regions { 3 } else { 4 };
            let codes = [0, 1, 2].map(|channel| random_codes(random, mode, channel, is_signed));
            let indices = random.u64(..) >> (64 - 16 * index_bits) & !(1 << (index_bits - 1));
            let floats = codes.map(|codes| codes.map(|code| code as f32));
            let block = pack(mode_index, partition, floats, indices).to_le_bytes();
            let mut found = [0; 48];
            bcdec_rs::bc6h_half(&block, &mut found, 12, is_signed);
            let second = Subset::all(1 + u32::from(has_two_regions), partition)[1].texels();
            for (sample, found) in found.into_iter().enumerate() {
                let texel = sample / 3;
                let max_index = (1 << index_bits) - 1;
                let index = (indices >> (index_bits * texel)) as i32 & max_index;
                let weight = (64 * index + max_index / 2) / max_index;
                let codes = codes[sample % 3].as_chunks().0[second as usize >> texel & 1];
                let expected = decoded(codes, weight, mode.bits, is_signed);
                assert_eq!(found, expected, "mode {}, partition {partition}", mode.number);
            }
        }
    }
}
