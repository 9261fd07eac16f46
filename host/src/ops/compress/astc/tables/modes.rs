//! The block modes that the encoder considers.

use glam::UVec2;
use oxel_shared::compress::astc::tables::{
    Directory, MIN_ENDPOINT_RANGE, MODE_BITS, Mode, ModeNoise, Modes, RANGE_LEVELS, RANGES,
    REPAIRABLE_RANGE, WEIGHT_RANGES,
};
use oxel_shared::compress::astc::{DivisionKind, fit_words};

use super::Buffer;
use super::grids::factors;
use super::ranges::sequence_bits;

/// The maximum number of weights in a block with one, two and three partitions. More are seldom
/// chosen, and would need more working memory.
const MAX_WEIGHTS: [u32; 3] = [64, 60, 48];

/// Returns the sizes of the weight grids, sorted by width and then by height. The smallest grids
/// are left out, because a larger one can have as many levels.
pub fn grid_sizes(block: UVec2) -> Vec<UVec2> {
    let min_weights = (block.element_product() / 4).clamp(8, 12);
    let all = (2..=block.x).flat_map(|x| (2..=block.y).map(move |y| UVec2::new(x, y)));
    let is_valid = |size| {
        (0..WEIGHT_RANGES).any(|range| block_mode(size, range, DivisionKind::Single).is_some())
    };
    all.filter(|&size| size.element_product() >= min_weights && is_valid(size)).collect()
}

/// A grid and a range of weights, for one kind of block.
#[derive(Clone, Copy)]
struct Choice {
    kind: DivisionKind,
    size: UVec2,
    range: u32,
}

impl Choice {
    fn weights(self) -> u32 {
        self.size.element_product() * self.kind.planes()
    }

    fn endpoint_ranges(self) -> [u8; 4] {
        endpoint_ranges(self.kind, sequence_bits(self.range, self.weights()))
    }

    /// Returns whether the mode leaves enough bits for endpoints with this many `channels`, and not
    /// so many that a higher range of weights would cost nothing.
    fn is_useful(self, channels: usize) -> bool {
        let higher = Self { range: self.range + 1, ..self };
        let higher_is_free = higher.range < WEIGHT_RANGES
            && block_mode(self.size, higher.range, self.kind).is_some()
            && u32::from(higher.endpoint_ranges()[channels - 1]) == RANGES - 1;
        self.weights() <= MAX_WEIGHTS[self.kind.partitions() as usize - 1]
            && u32::from(self.endpoint_ranges()[channels - 3]) >= MIN_ENDPOINT_RANGE
            && (!higher_is_free || self.range == REPAIRABLE_RANGE)
    }
}

/// The modes for one block size and number of channels.
#[derive(Default)]
pub struct ModeList {
    choices: Vec<Choice>,
    modes: Vec<Mode>,
    noise: Vec<ModeNoise>,
    /// For each kind, the number of its first mode and the number after its last.
    lists: Vec<[u32; 2]>,
}

impl ModeList {
    pub fn new(block: UVec2, sizes: &[UVec2], channels: usize, max_partitions: u32) -> Self {
        let gains = Vec::from_iter(sizes.iter().map(|&size| noise_gain(block, size)));
        let mut list = Self::default();
        let kinds = (0..DivisionKind::COUNT).map(DivisionKind::numbered);
        for kind in kinds.filter(|kind| kind.partitions() <= max_partitions) {
            let first = list.modes.len() as u32;
            for (grid, (&size, &gain)) in (0..).zip(sizes.iter().zip(&gains)) {
                for range in 0..WEIGHT_RANGES {
                    let choice = Choice { kind, size, range };
                    let bits = block_mode(size, range, kind).filter(|_| choice.is_useful(channels));
                    let Some(bits) = bits else { continue };
                    let ranges = choice.endpoint_ranges();
                    list.choices.push(choice);
                    list.modes.push(Mode::new(bits, kind, grid, range, ranges));
                    list.noise.push(noise(range, gain, &ranges[channels - 3..]));
                }
            }
            list.lists.push([first, list.modes.len() as u32]);
        }
        assert!(list.modes.len() <= 1 << MODE_BITS);
        list
    }

    pub(super) fn append_to(&self, buffer: &mut Buffer) -> Modes {
        Modes {
            count: self.modes.len() as u32,
            modes: buffer.append(&self.modes),
            noise: buffer.append(&self.noise),
            lists: buffer.append(&self.lists),
        }
    }

    /// Returns the number of the single-plane mode with the most weights, whose alpha can always be
    /// brought inside its bounds if it has a weight for every texel.
    pub fn finest(&self) -> u32 {
        let numbered = (0..).zip(&self.choices);
        let repairable = numbered.filter(|(_, choice)| {
            choice.kind == DivisionKind::Single && choice.range <= REPAIRABLE_RANGE
        });
        let finest = repairable.max_by_key(|(_, choice)| (choice.weights(), choice.range));
        finest.expect("every block size has such a mode").0
    }

    /// Returns the number of words of working memory that the largest mode needs.
    pub fn fit_words(&self, directory: &Directory, channels: usize) -> u32 {
        let words = |choice: &Choice| {
            fit_words(directory, channels, choice.weights(), choice.kind.partitions())
        };
        self.choices.iter().map(words).fold(0, u32::max)
    }
}

/// Returns the ranges of the endpoints, if each partition has one to four pairs of values.
fn endpoint_ranges(kind: DivisionKind, weight_bits: u32) -> [u8; 4] {
    const MAX_VALUES: u32 = 18;
    let header_bits = match kind {
        DivisionKind::Single => 17,
        DivisionKind::DualPlane => 19,
        DivisionKind::TwoPartitions | DivisionKind::ThreePartitions => 29,
    };
    [2, 4, 6, 8].map(|values| {
        let values = values * kind.partitions();
        let fits = |&range: &u32| {
            values <= MAX_VALUES && header_bits + weight_bits + sequence_bits(range, values) <= 128
        };
        (MIN_ENDPOINT_RANGE..RANGES).rfind(fits).unwrap_or(0) as u8
    })
}

/// Returns the mean square of a texel's weight, if the grid's weights are independent noise.
fn noise_gain(block: UVec2, size: UVec2) -> f32 {
    let factors = (0..block.element_product()).flat_map(|texel| factors(block, size, texel));
    factors.map(|(_, factor)| factor * factor).sum::<u32>() as f32
        / (256 * block.element_product()) as f32
}

/// Returns a mode's noise. The constants were tuned for the highest PSNR.
fn noise(weight_range: u32, gain: f32, endpoint_ranges: &[u8]) -> ModeNoise {
    // A fit shortens the line by part of a step.
    let steps = RANGE_LEVELS[weight_range as usize] as f32 - 0.65;
    ModeNoise {
        weights: 0.055 * (gain + 0.07) / (steps * steps),
        endpoints: [0, 1, 2].map(|format| {
            let range = endpoint_ranges[format];
            let step = 255.0 / (RANGE_LEVELS[range as usize] - 1) as f32;
            if range == 0 { 1e9 } else { step * step }
        }),
    }
}

/// Returns the block mode field for a grid and a range of weights, if ASTC allows them.
fn block_mode(size: UVec2, range: u32, kind: DivisionKind) -> Option<u32> {
    let weights = size.element_product() * kind.planes();
    if weights > 64 || !(24..=96).contains(&sequence_bits(range, weights)) {
        return None;
    }
    let flags = (kind.planes() - 1) << 10 | (range / 6) << 9;
    let code = range % 6 + 2;
    // The top two bits of the range's code are in bits 0 and 1, or else those are zero.
    let near = |layout: u32, a: u32, b: u32| {
        flags | b << 7 | a << 5 | (code & 1) << 4 | layout << 2 | code >> 1
    };
    let far = |a: u32, b: u32| flags | b << 7 | a << 5 | (code & 1) << 4 | (code >> 1) << 2;
    Some(match size.into() {
        (x @ 4..=7, y @ 2..=5) => near(0, y - 2, x - 4),
        (x @ 8..=11, y @ 2..=5) => near(1, y - 2, x - 8),
        (x @ 2..=5, y @ 8..=11) => near(2, x - 2, y - 8),
        (x @ 2..=5, y @ 6..=7) => near(3, x - 2, y - 6),
        (x @ 2..=3, y @ 2..=5) => near(3, y - 2, x),
        (12, y @ 2..=5) => far(y - 2, 0),
        (x @ 2..=5, 12) => far(x - 2, 1),
        (6, 10) => far(0, 3),
        (10, 6) => far(1, 3),
        (x @ 6..=9, y @ 6..=9) if flags == 0 => far(x - 6, 2) | (y - 6) << 9,
        _ => return None,
    })
}
