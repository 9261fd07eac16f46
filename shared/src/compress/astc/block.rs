//! One block in working memory.
//!
//! The memory holds two words for each texel, and then a *tail* whose use depends on the step. The
//! first word of a texel is its RGBA8 value. The second is its *state*:
//!
//! | Bits | Hold |
//! |---|---|
//! | 0 to 2 | One bit for each partition, which is set if the texel belongs to it |
//! | 3 | Whether the texel lies inside the image |
//! | 4 to 17 | The *residual*: the texel's ideal weight minus its current one, in 1024ths |
//! | 18 to 31 | The top of a float, the *sensitivity*: the error of a residual of one whole line |
//!
//! Sharing a word lets a GPU keep more blocks in shared memory at once.

use super::endpoints::format_count;
use super::tables::{Directory, Table};
use super::{Content, Settings, color, unrolled};
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, round};
use crate::float::{ROUND, exp2i};

/// The bit of a state that is set for a texel inside the image.
pub(super) const INSIDE: u32 = 3;
pub(super) const FLAGS: u32 = 0xf;
const RESIDUAL: u32 = 0x3_fff0;
const SENSITIVITY: u32 = !(RESIDUAL | FLAGS);
/// The offset that makes a stored residual positive.
const RESIDUAL_BIAS: f32 = exp2i(13);
/// A float whose bit 4 has the value 1.
const RESIDUAL_BASE: f32 = exp2i(19);

/// The words at the start of the tail that hold a fit's endpoints: four for each partition.
const ENDPOINT_WORDS: u32 = 12;
/// An array of words, with one block in each lane. Words that are not floats are raw bits.
pub trait Memory<L> {
    /// Returns a word that has been stored.
    fn load(&self, index: u32) -> L;
    /// Stores a word.
    fn store(&mut self, index: u32, value: L);
}

/// Returns the number of words of [`Memory`] that are needed to divide and survey a block.
pub fn survey_words(directory: &Directory) -> u32 {
    2 * directory.texels() + directory.grid_count.max(2 * directory.mask_words())
}

/// Returns the number of words of [`Memory`] that are needed to fit a block.
pub fn fit_words(directory: &Directory, channels: usize, weights: u32, partitions: u32) -> u32 {
    weights_start(directory) + weights + (partitions - 1) * pending_words(channels)
}

/// Returns the number of words that a fit keeps for each partition before the last, while it
/// compares endpoint formats: four for each format's endpoints, and one for their error.
#[inline(always)]
pub(super) fn pending_words(channels: usize) -> u32 {
    5 * format_count(channels)
}

/// A block that is being encoded. `C` is 3 for an opaque block, and 4 for any other.
pub struct Block<'a, L, M, T, const C: usize> {
    pub(super) memory: M,
    pub(super) table: T,
    pub(super) settings: &'a Settings,
    pub(super) zero: L,
    /// 1 if any texel is not grey, and otherwise 0.
    pub(super) has_chroma: L,
    /// The root of the fraction of the texels that lie inside the image.
    pub(super) inside_scale: L,
    /// The minimum visibility of a texel's colour.
    min_visibility: L,
    /// Zero if every texel has the same value, as raw bits.
    differences: L,
}

impl<'a, L: BitLanes, M: Memory<L>, T: Table, const C: usize> Block<'a, L, M, T, C> {
    /// Copies a block to `memory`. `extent` is the number of its columns and rows that lie inside
    /// the image, and `texel` returns the RGBA8 value at a column and row, clamped to that extent.
    #[inline(always)]
    pub fn load(
        mut memory: M,
        table: T,
        settings: &'a Settings,
        extent: [L; 2],
        texel: impl Fn(u32, u32) -> L::Bits,
    ) -> Self {
        let zero = extent[0].splat(0.0);
        let one = zero.splat(1.0);
        let directory = &settings.directory;
        for y in 0..directory.height {
            let inside = zero.splat(f32::from_bits(1 << INSIDE));
            let row_state = zero.splat(y as f32).if_less(extent[1], inside, zero);
            for x in 0..directory.width {
                let mut word = texel(x, y);
                if C == 3 {
                    word = word | zero.splat_bits(0xff << 24);
                } else if settings.metric.content == Content::Normal {
                    let red = word & zero.splat_bits(0xff);
                    word = red | red << 8 | red << 16 | (word >> 8) << 24;
                }
                let number = y * directory.width + x;
                memory.store(2 * number, L::with_bits(word));
                let state = zero.splat(x as f32).if_less(extent[0], row_state, zero);
                memory.store(2 * number + 1, state);
            }
        }
        let mut block = Self {
            memory,
            table,
            settings,
            zero,
            has_chroma: zero,
            inside_scale: (extent[0] * extent[1])
                .times(crate::float::reciprocal::<3>(directory.texels() as f32))
                .sqrt(),
            min_visibility: zero,
            differences: zero,
        };
        if C == 4 {
            block.replace_hidden_colors();
        }
        let first = block.word(0);
        let mut differences = zero.bits();
        let mut chroma = zero.bits();
        for number in 0..block.texels() {
            let word = block.word(number);
            differences = differences | word ^ first;
            chroma = chroma | word ^ word >> 8;
        }
        block.differences = L::with_bits(differences);
        block.has_chroma = (L::from_byte(chroma, 0) + L::from_byte(chroma, 1)).min(one);
        block
    }

    /// Gives hidden texels the mean of the visible colours, so that their own colour cannot affect
    /// the output. In a block with no visible texel, all colours count in full.
    #[inline(always)]
    fn replace_hidden_colors(&mut self) {
        let zero = self.zero;
        let mut total = zero;
        let mut sums = ColorVec::<L, 3>::splat(zero);
        for number in 0..self.texels() {
            let word = self.word(number);
            let alpha = L::from_byte(word, 3);
            let weight = alpha * alpha * self.flag(self.state(number), INSIDE);
            total = total + weight;
            sums = unpack(word).mul_add(weight, sums);
        }
        let half = zero.splat(0.5);
        self.min_visibility = total.if_less(half, zero.splat(1.0), zero);
        let means = sums.scaled(total.at_least(0.5).inverse());
        let mut mean = zero.bits();
        unrolled!(channel in 3 => mean = mean | means[channel].to_integer() << (8 * channel));
        let hidden_below = zero.splat(self.settings.metric.visibility.hidden_below()).min(total);
        for number in 0..self.texels() {
            let word = self.word(number);
            let word = L::from_byte(word, 3).bits_if_less(hidden_below, mean, word);
            self.memory.store(2 * number, L::with_bits(word));
        }
    }

    /// Returns the first texel, and bits that are zero if all texels equal it. Such a block is
    /// [packed as a solid colour](super::pack_solid).
    #[inline(always)]
    pub fn solid_color(&self) -> [L; 2] {
        [self.memory.load(0), self.differences]
    }

    #[inline(always)]
    pub(super) fn texels(&self) -> u32 {
        self.settings.directory.texels()
    }

    #[inline(always)]
    pub(super) fn word(&self, number: u32) -> L::Bits {
        self.memory.load(2 * number).bits()
    }

    #[inline(always)]
    pub(super) fn color(&self, number: u32) -> ColorVec<L, C> {
        unpack(self.word(number))
    }

    #[inline(always)]
    pub(super) fn state(&self, number: u32) -> L::Bits {
        self.memory.load(2 * number + 1).bits()
    }

    #[inline(always)]
    pub(super) fn set_state(&mut self, number: u32, state: L::Bits) {
        self.memory.store(2 * number + 1, L::with_bits(state));
    }

    /// Returns one of the flags of a state, as 0 or 1.
    #[inline(always)]
    pub(super) fn flag(&self, state: L::Bits, bit: u32) -> L {
        let two = self.zero.splat(2.0).bits();
        L::with_bits(state << (30 - bit) as usize & two).times(0.5)
    }

    /// Returns the weight of an error in a texel's colour channels, relative to its alpha.
    #[inline(always)]
    pub(super) fn color_weight(&self, color: ColorVec<L, C>) -> L {
        let metric = &self.settings.metric;
        if C == 3 {
            return self.zero.splat(1.0);
        }
        let visibility = metric.visibility.of_color(color[C - 1]).max(self.min_visibility);
        (visibility * visibility).times(metric.color_weight)
    }

    /// Returns `state` with a new residual, which must be within ±8191, and a new sensitivity.
    #[inline(always)]
    pub(super) fn with_residual(&self, state: L::Bits, residual: L, sensitivity: L) -> L::Bits {
        let zero = self.zero;
        let residual = (residual + zero.splat(ROUND + RESIDUAL_BIAS)).bits() << 4;
        state & zero.splat_bits(FLAGS)
            | residual & zero.splat_bits(RESIDUAL)
            | sensitivity.bits() & zero.splat_bits(SENSITIVITY)
    }

    #[inline(always)]
    pub(super) fn residual(&self, state: L::Bits) -> L {
        let zero = self.zero;
        let biased = state & zero.splat_bits(RESIDUAL) | zero.splat(RESIDUAL_BASE).bits();
        L::with_bits(biased) - zero.splat(RESIDUAL_BASE + RESIDUAL_BIAS)
    }

    #[inline(always)]
    pub(super) fn sensitivity(&self, state: L::Bits) -> L {
        L::with_bits(state & self.zero.splat_bits(SENSITIVITY))
    }

    /// Returns `state` with `factor * change`, rounded, added to its residual.
    #[inline(always)]
    pub(super) fn add_to_residual(&self, state: L::Bits, factor: f32, change: L) -> L::Bits {
        let rounder = self.zero.splat(ROUND);
        let sum = change.mul_add(self.zero.splat(factor), rounder);
        state + (sum.bits() << 4) - (rounder.bits() << 4)
    }

    /// Returns the index of the first word of the tail.
    #[inline(always)]
    pub(super) fn tail(&self) -> u32 {
        2 * self.texels()
    }

    /// Returns the index of a fit's first weight. The second plane follows the first.
    #[inline(always)]
    pub(super) fn weights(&self) -> u32 {
        weights_start(&self.settings.directory)
    }

    /// Returns a partition's decoded endpoints, as RGBA8 words.
    #[inline(always)]
    pub(super) fn endpoint_words(&self, partition: u32) -> [L::Bits; 2] {
        let index = self.tail() + 4 * partition + 2;
        [self.memory.load(index).bits(), self.memory.load(index + 1).bits()]
    }

    /// Returns the scale and offset that turn an interpolated value into one that rounds to what
    /// the 8-bit decode gives.
    ///
    /// A decoder expands the endpoints to 16 bits and keeps the top 8 bits of the result. For sRGB
    /// it appends 0x80, which rounds. Otherwise it repeats the byte, which scales by 257/256.
    #[inline(always)]
    pub(super) fn decoding(&self) -> [f32; 2] {
        let nudge = exp2i(-9) + exp2i(-15);
        if self.settings.metric.is_srgb == 0 { [257.0 / 256.0, nudge - 0.5] } else { [1.0, nudge] }
    }

    /// Returns the 8-bit decode of an interpolated value.
    #[inline(always)]
    pub(super) fn decode(&self, value: L) -> L {
        let [scale, offset] = self.decoding();
        round(value.mul_add(value.splat(scale), value.splat(offset)))
    }
}

#[inline(always)]
pub(super) fn weights_start(directory: &Directory) -> u32 {
    2 * directory.texels() + ENDPOINT_WORDS
}

/// Converts the first `C` bytes of each lane to floats.
#[inline(always)]
pub(super) fn unpack<L: BitLanes, const C: usize>(word: L::Bits) -> ColorVec<L, C> {
    color!(channel => L::from_constant_byte(word, channel as u32))
}
