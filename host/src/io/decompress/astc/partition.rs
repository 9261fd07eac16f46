//! The function that assigns an ASTC block's texels to its partitions.

use super::header::MAX_PARTITIONS;

/// One sawtooth wave for each partition. A texel belongs to the first whose wave is highest there.
pub struct Partitioning {
    /// Each wave's slope along x, its slope along y, and its phase.
    waves: [[u32; 3]; MAX_PARTITIONS],
}

impl Partitioning {
    /// Returns pattern `seed` for a block of `texels` with that many `partitions`.
    pub fn new(seed: u32, partitions: u32, texels: u32) -> Self {
        let random = hash(seed + (partitions - 1) * 1024);
        let mut shifts = [if partitions == 3 { 6 } else { 5 }, if seed & 2 == 0 { 5 } else { 4 }];
        shifts.rotate_left(seed as usize & 1);
        let scale = if texels < 31 { 2 } else { 1 };
        let wave = |index: u32| {
            let slope = |axis: u32| {
                let nibble = random >> (8 * index + 4 * axis) & 15;
                scale * ((nibble * nibble) >> shifts[axis as usize])
            };
            if index < partitions {
                [slope(0), slope(1), random >> (14 - 4 * index)]
            } else {
                [0; 3]
            }
        };
        Self { waves: [0, 1, 2, 3].map(wave) }
    }

    pub fn of_texel(&self, x: u32, y: u32) -> usize {
        let heights =
            self.waves.map(|[x_slope, y_slope, phase]| (x_slope * x + y_slope * y + phase) % 64);
        (1..MAX_PARTITIONS)
            .fold(0, |best, next| if heights[next] > heights[best] { next } else { best })
    }
}

fn hash(mut value: u32) -> u32 {
    value ^= value >> 15;
    // The specification's three shifted sums are one product.
    value = value.wrapping_mul(0xeede_0891);
    value ^= value >> 5;
    value = value.wrapping_add(value << 16);
    value ^= value >> 7;
    value ^= value >> 3;
    value ^= value << 6;
    value ^ value >> 17
}
