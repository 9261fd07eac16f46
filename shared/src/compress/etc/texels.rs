//! A block's colours, and how much an error in each matters.

use super::{EtcFormat, Rgb, Settings};
use crate::compress::packed::{BitLanes, PackedBlock, PerTexel, for_all_texels};
use crate::compress::visibility::Visibility;
use crate::compress::{SIDE, round};
use crate::float::exp2i;

/// The weight of a texel that is hidden or outside the image. It is not zero, so that every fit has
/// a solution.
const UNSEEN_WEIGHT: f32 = exp2i(-14);

pub struct Texels<L: BitLanes> {
    /// A texel that cannot be seen has the mean of the others. So its own colour cannot affect the
    /// output, and bilinear sampling shows no halo.
    pub colors: PerTexel<Rgb<L>>,
    pub weights: PerTexel<L>,
    pub total_weight: L,
    pub mean: Rgb<L>,
    /// The difference between an error and its score.
    squares: L,
    /// The texels that 1-bit alpha makes transparent, in the order of [`index_place`].
    transparent: L::Bits,
    /// 0 if any texel is transparent, and otherwise 1.
    pub opaque: L,
}

/// Returns a texel's place among a block's indices, which run down each column in turn.
#[inline(always)]
pub const fn index_place(number: usize) -> usize {
    number % SIDE as usize * SIDE as usize + number / SIDE as usize
}

impl<L: BitLanes> Texels<L> {
    #[inline(always)]
    pub fn new(block: impl PackedBlock<L>, settings: &Settings) -> Self {
        let zero = block.valid_mask().splat(0.0);
        let mut texels = Self {
            colors: [Rgb::splat(zero); _],
            weights: [zero; _],
            total_weight: zero,
            mean: Rgb::splat(zero),
            squares: zero,
            transparent: zero.bits(),
            opaque: zero.splat(1.0),
        };
        block.reset_weights(&mut texels.weights);
        let visibility = &settings.visibility;
        let has_alpha = *visibility != Visibility::DATA && !block.is_opaque();
        if has_alpha && settings.format == EtcFormat::Rgba {
            visibility.weigh_colors(block, &mut texels.weights);
        } else if let Some(threshold) = visibility.alpha_test().filter(|_| has_alpha) {
            texels.test_alpha(block, zero.splat(threshold));
        }
        for_all_texels(
            #[inline(always)]
            |number| {
                texels.colors[number] = Rgb::from_fn(
                    #[inline(always)]
                    |channel| block.channel(number, channel as u32),
                );
            },
        );
        if has_alpha || L::any_bit(block.valid_mask().bits() ^ zero.splat_bits(0xffff)) {
            texels.sum();
            texels.replace_unseen();
        }
        texels.sum();
        texels
    }

    #[inline(always)]
    fn test_alpha(&mut self, block: impl PackedBlock<L>, threshold: L) {
        let zero = self.zero();
        for_all_texels(
            #[inline(always)]
            |number| {
                let alpha = block.channel(number, 3);
                let bit = zero.splat_bits(1 << index_place(number));
                self.transparent =
                    self.transparent | alpha.bits_if_less(threshold, bit, zero.bits());
                self.weights[number] = alpha.if_less(threshold, zero, self.weights[number]);
                self.opaque = alpha.if_less(threshold, zero, self.opaque);
            },
        );
    }

    #[inline(always)]
    fn sum(&mut self) {
        let mut total = self.zero();
        let mut sums = Rgb::splat(total);
        let mut squares = total;
        for_all_texels(
            #[inline(always)]
            |number| {
                let (color, weight) = (self.colors[number], self.weights[number]);
                total = total + weight;
                sums = color.mul_add(weight, sums);
                squares = color.dot(color).mul_add(weight, squares);
            },
        );
        self.total_weight = total;
        self.mean = sums.scaled(total.at_least(UNSEEN_WEIGHT).inverse());
        self.squares = squares;
    }

    #[inline(always)]
    fn replace_unseen(&mut self) {
        let unseen = self.zero().splat(UNSEEN_WEIGHT);
        let mean = Rgb::from_fn(
            #[inline(always)]
            |channel| round(self.mean[channel]),
        );
        for_all_texels(
            #[inline(always)]
            |number| {
                let weight = self.weights[number];
                self.colors[number] = mean.where_less(weight, unseen, self.colors[number]);
                self.weights[number] = weight.max(unseen);
            },
        );
    }

    #[inline(always)]
    pub fn zero(&self) -> L {
        self.opaque.splat(0.0)
    }

    /// Returns the squared error for each texel that `score` stands for.
    #[inline(always)]
    pub fn mean_error(&self, score: L) -> L {
        (score + self.squares) * self.total_weight.reciprocal::<2>()
    }

    /// Returns the sum of the channels' variances.
    #[inline(always)]
    pub fn variance(&self) -> L {
        self.mean_error(-self.mean.dot(self.mean) * self.total_weight)
    }

    /// Converts 2-bit indices in the order of [`index_place`] to a block's lower word, in which
    /// their high bits follow their low bits. Transparent texels get index 2.
    #[inline(always)]
    pub fn index_word(&self, mut indices: L::Bits) -> L::Bits {
        indices = swap_bits::<L>(indices, 0x2222_2222, 1);
        indices = swap_bits::<L>(indices, 0x0c0c_0c0c, 2);
        indices = swap_bits::<L>(indices, 0x00f0_00f0, 4);
        indices = swap_bits::<L>(indices, 0x0000_ff00, 8);
        (indices | self.transparent << 16 | self.transparent) ^ self.transparent
    }
}

/// Swaps each bit of `word` that `mask` selects with the bit `places` above it.
#[inline(always)]
fn swap_bits<L: BitLanes>(word: L::Bits, mask: u32, places: usize) -> L::Bits {
    let differences = (word ^ word >> places) & L::with_bits(word).splat_bits(mask);
    word ^ differences ^ differences << places
}
