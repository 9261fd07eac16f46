//! Parses the fields that say how an ASTC block is laid out.

use super::endpoints::value_count;
use super::sequence::{Range, field};

pub const MAX_PARTITIONS: usize = 4;
pub const MAX_WEIGHTS: u32 = 64;
const MAX_COLOR_VALUES: u32 = 18;

/// A legal block.
pub enum Block {
    /// A void-extent block, with its colour unless that is HDR.
    Solid(Option<[u8; 4]>),
    Interpolated(Interpolated),
}

pub struct Interpolated {
    /// The number of columns and rows of weights.
    pub grid: [u32; 2],
    pub weight_range: Range,
    pub second_plane_channel: Option<usize>,
    pub partitions: u32,
    /// The partition pattern's index.
    pub seed: u32,
    endpoint_modes: [u32; MAX_PARTITIONS],
    /// The first bit of the endpoints' values.
    pub color_start: u32,
    pub color_values: u32,
    pub color_range: Range,
}

impl Block {
    /// Parses a block of `size` texels. Returns `None` if it is illegal.
    pub fn parse(bits: u128, size: [u32; 2]) -> Option<Self> {
        if field(bits, 0, 9) == 0b1_1111_1100 {
            return void_extent(bits);
        }
        Interpolated::parse(bits, size).map(Self::Interpolated)
    }
}

fn void_extent(bits: u128) -> Option<Block> {
    let extent @ [left, right, top, bottom] = [12, 25, 38, 51].map(|start| field(bits, start, 13));
    let is_legal =
        field(bits, 10, 2) == 3 && (extent == [0x1fff; 4] || left < right && top < bottom);
    let top_bytes = [72, 88, 104, 120].map(|start| field(bits, start, 8) as u8);
    is_legal.then_some(Block::Solid((field(bits, 9, 1) == 0).then_some(top_bytes)))
}

impl Interpolated {
    pub fn endpoint_modes(&self) -> &[u32] {
        &self.endpoint_modes[..self.partitions as usize]
    }

    fn parse(bits: u128, [width, height]: [u32; 2]) -> Option<Self> {
        let BlockMode { grid, weight_range, is_dual_plane } = BlockMode::parse(bits)?;
        let partitions = field(bits, 11, 2) + 1;
        let weights = grid[0] * grid[1] * (1 + u32::from(is_dual_plane));
        let weight_bits = weight_range.bits_for(weights);
        if grid[0] > width
            || grid[1] > height
            || weights > MAX_WEIGHTS
            || !(24..=96).contains(&weight_bits)
            || is_dual_plane && partitions == 4
        {
            return None;
        }

        // The remaining fields grow down from the weights, towards the endpoints.
        let mut end = 128 - weight_bits;
        let mut take = |count| {
            end -= count;
            field(bits, end, count)
        };
        let endpoint_modes = match field(bits, 23, 2) {
            _ if partitions == 1 => [field(bits, 13, 4); MAX_PARTITIONS],
            0 => [field(bits, 25, 4); MAX_PARTITIONS],
            selector => {
                // One bit of class for each partition, and then two bits of mode for each.
                let packed = field(bits, 25, 4) | take(3 * partitions - 4) << 4;
                [0, 1, 2, 3].map(|index| {
                    let class = selector - 1 + (packed >> index & 1);
                    class << 2 | packed >> (partitions + 2 * index) & 3
                })
            }
        };
        let second_plane_channel = is_dual_plane.then(|| take(2) as usize);

        let color_start = if partitions == 1 { 17 } else { 29 };
        let color_values =
            endpoint_modes[..partitions as usize].iter().map(|&mode| value_count(mode)).sum();
        let color_range = Range::of_colors(color_values, end.checked_sub(color_start)?)?;
        (color_values <= MAX_COLOR_VALUES).then_some(Self {
            grid,
            weight_range,
            second_plane_channel,
            partitions,
            seed: field(bits, 13, 10),
            endpoint_modes,
            color_start,
            color_values,
            color_range,
        })
    }
}

/// The first 11 bits of a block.
struct BlockMode {
    grid: [u32; 2],
    weight_range: Range,
    is_dual_plane: bool,
}

impl BlockMode {
    /// Returns `None` for a reserved mode.
    fn parse(bits: u128) -> Option<Self> {
        let [first, second, a, b, flags] = [0, 2, 5, 7, 9].map(|start| field(bits, start, 2));
        let (grid, flags) = match (first, second, b) {
            (0, 0, _) => return None,
            (0, _, 0) => ([12, a + 2], flags),
            (0, _, 1) => ([a + 2, 12], flags),
            // The largest grids use the two flags' bits for their height.
            (0, _, 2) => ([a + 6, flags + 6], 0),
            (0, ..) => (*[[6, 10], [10, 6]].get(a as usize)?, flags),
            (_, 0, _) => ([b + 4, a + 2], flags),
            (_, 1, _) => ([b + 8, a + 2], flags),
            (_, 2, _) => ([a + 2, b + 8], flags),
            (_, _, 0 | 1) => ([a + 2, b + 6], flags),
            _ => ([b, a + 2], flags),
        };
        let range = (if first == 0 { second } else { first }) << 1 | field(bits, 4, 1);
        let weight_range = Range::of_weights(range - 2 + 6 * (flags & 1));
        Some(Self { grid, weight_range, is_dual_plane: flags & 2 != 0 })
    }
}
