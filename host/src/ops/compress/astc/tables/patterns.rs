//! The partition patterns, which ASTC defines by a hash of their index.

use std::collections::HashSet;

use glam::UVec2;
use oxel_shared::compress::astc::MAX_SIDE;
use oxel_shared::compress::astc::tables::{PATTERN_GROUP, Patterns};

use super::Buffer;

const MASK_WORDS: usize = (MAX_SIDE * MAX_SIDE).div_ceil(32) as usize;

/// Appends the distinct patterns that have exactly this many partitions, if they are `used`.
pub(super) fn patterns(block: UVec2, partitions: u32, used: bool, buffer: &mut Buffer) -> Patterns {
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for seed in 0..if used { 1024 } else { 0 } {
        let masks = masks(block, partitions, seed);
        let mut unordered = masks;
        unordered.sort_unstable();
        let filled = masks.iter().filter(|&&mask| mask != [0; _]).count();
        if filled == partitions as usize && seen.insert(unordered) {
            found.push((seed, masks));
        }
    }
    // The last group is filled with repeats.
    let group = PATTERN_GROUP as usize;
    found.extend_from_within(..found.len().next_multiple_of(group) - found.len());

    let order: &[usize] = if partitions == 2 { &[1] } else { &[1, 2, 0] };
    let mut words = Vec::new();
    for group in found.chunks(group) {
        for &partition in order {
            for word in 0..block.element_product().div_ceil(32) as usize {
                words.extend(group.iter().map(|(_, masks)| masks[partition][word]));
            }
        }
    }
    Patterns {
        groups: (found.len() / group) as u32,
        masks: buffer.append(&words),
        seeds: buffer.append(&Vec::from_iter(found.iter().map(|&(seed, _)| seed))),
        masks_per_pattern: order.len() as u32,
    }
}

/// Returns a mask of each partition's texels. Each partition has a sawtooth over the block, and a
/// texel belongs to the first one that is highest there.
fn masks(block: UVec2, partitions: u32, seed: u32) -> [[u32; MASK_WORDS]; 3] {
    let random = hash(seed + 1024 * (partitions - 1));
    let mut shifts = [if seed & 2 == 0 { 5 } else { 4 }, if partitions == 3 { 6 } else { 5 }];
    if seed & 1 == 0 {
        shifts.reverse();
    }
    let scale = if block.element_product() < 31 { 2 } else { 1 };
    let slope = |partition: u32, axis: u32| {
        scale * ((random >> (8 * partition + 4 * axis) & 15).pow(2) >> shifts[axis as usize])
    };
    let slopes = [0, 1, 2].map(|partition| [slope(partition, 0), slope(partition, 1)]);
    let mut masks = [[0; MASK_WORDS]; 3];
    for y in 0..block.y {
        for x in 0..block.x {
            let height = |&partition: &usize| {
                let [across, down] = slopes[partition];
                (across * x + down * y + (random >> (14 - 4 * partition))) & 63
            };
            let highest = (0..partitions as usize).rev().max_by_key(height).unwrap_or(0);
            let texel = y * block.x + x;
            masks[highest][texel as usize / 32] |= 1 << (texel % 32);
        }
    }
    masks
}

fn hash(mut value: u32) -> u32 {
    value ^= value >> 15;
    value = value.wrapping_sub(value << 17).wrapping_mul(129).wrapping_mul(17);
    value ^= value >> 5;
    value = value.wrapping_mul(0x1_0001);
    value ^= value >> 7;
    value ^= value >> 3;
    value ^= value << 6;
    value ^ value >> 17
}
