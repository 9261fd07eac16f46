//! The hints for ETC1: how to split the block, the base colours' precision and bias, and the
//! tables.
//!
//! A transcoder rounds each subblock's mean to get its base colour, and moves both by one of 32
//! *biases*. It then gives each texel the paint colour that is nearest in luma.
//!
//! The search first finds each subblock's best table around its exact mean. To that error it adds
//! an estimate for each pair of base colours, and it measures the best pairs with the nearby
//! tables.

use super::{HintSearch, Words, color};
use crate::compress::etc::paints::{Paint, Precision, brightness, look_up};
use crate::compress::etc::{DELTAS, INNER, OUTER};
use crate::compress::group::{Shortlist, SingleThread, key};
use crate::compress::packed::{BitLanes, for_all_texels};
use crate::compress::quantize::FORBIDDEN;
use crate::compress::{ColorVec, round};

type Rgb<L> = ColorVec<L, 3>;

const TABLES: u32 = INNER.len() as u32;
/// The texels of a subblock.
const TEXELS: usize = 8;
/// The transcoder's weights of red, green and blue.
const LUMA: [f32; 3] = [54.0, 183.0, 19.0];
/// The error along [`LUMA`] times this is added to that of the three channels. Without it, a sharp
/// edge would lose much brightness to gain a little hue.
const LUMA_SCALE: f32 = 2.5 / 256.0;
/// The number of tables that a finalist tries for each subblock.
const NEARBY_TABLES: u32 = 3;
/// The fraction of a base colour's grey offset that is assumed to remain as error.
const GREY_LOSS: f32 = 0.1;
/// The factors on the error of a flipped block, of individual base colours, and of any bias but the
/// first. Hints that vary from block to block make a file 3% larger after Zstandard, so they leave
/// their usual values only for a large gain.
const FLIP_FACTOR: f32 = 2.0;
const INDIVIDUAL_FACTOR: f32 = 3.0;
const BIAS_FACTOR: f32 = 5.0;

/// A bias's number, and the steps that it adds to the codes of each subblock.
#[derive(Clone, Copy)]
struct Bias(u32, [[f32; 3]; 2]);

/// The biases, with the most useful first. The first adds nothing.
static BIASES: [Bias; 32] = {
    const ZERO: [f32; 3] = [0.0; 3];
    const UP: [f32; 3] = [1.0; 3];
    const DOWN: [f32; 3] = [-1.0; 3];
    /// Most biases move both subblocks by the digits of their number in base 3, less 1.
    const fn both(number: u32) -> Bias {
        let steps =
            [(number % 3) as f32 - 1.0, (number / 3 % 3) as f32 - 1.0, (number / 9) as f32 - 1.0];
        Bias(number, [steps; 2])
    }
    [
        both(13),
        both(0),
        both(26),
        Bias(27, [DOWN, ZERO]),
        Bias(29, [ZERO, UP]),
        Bias(30, [ZERO, DOWN]),
        Bias(31, [UP, ZERO]),
        Bias(2, [[-1.0, 0.0, 0.0], ZERO]),
        Bias(5, [[0.0, -1.0, 0.0], ZERO]),
        Bias(6, [[0.0, 0.0, -1.0], ZERO]),
        Bias(7, [[1.0, 0.0, 0.0], ZERO]),
        Bias(11, [[0.0, 1.0, 0.0], ZERO]),
        Bias(15, [[0.0, 0.0, 1.0], ZERO]),
        Bias(18, [ZERO, [-1.0, 0.0, 0.0]]),
        Bias(19, [ZERO, [0.0, -1.0, 0.0]]),
        Bias(20, [ZERO, [0.0, 0.0, -1.0]]),
        Bias(21, [ZERO, [1.0, 0.0, 0.0]]),
        Bias(24, [ZERO, [0.0, 1.0, 0.0]]),
        Bias(8, [ZERO, [0.0, 0.0, 1.0]]),
        both(22),
        both(4),
        both(12),
        both(14),
        both(16),
        both(1),
        both(3),
        both(9),
        both(17),
        both(23),
        both(25),
        Bias(28, [UP, DOWN]),
        Bias(10, [[-2.0; 3]; 2]),
    ]
};

/// Returns the flip bit, the differential bit and both tables as one field, and then the bias.
/// `has_bias` is 1 if the block's mode stores a bias, and 0 otherwise.
#[inline(always)]
pub fn hints<L: BitLanes>(words: &Words<L>, has_bias: L, search: HintSearch) -> [L::Bits; 2] {
    let zero = has_bias.splat(0.0);
    let one = zero.splat(1.0);
    let mut squares = zero;
    for_all_texels(
        #[inline(always)]
        |number| {
            let texel = color::<L>(words[number]);
            let luma = texel.dot(splat(zero, LUMA).scaled(zero.splat(LUMA_SCALE)));
            squares = texel.dot_add(texel, luma.mul_add(luma, squares));
        },
    );
    let mut shortlist = Shortlist::new(zero);
    // The best table of each subblock around its mean, for each value of the flip bit.
    let mut guesses = [[zero; 2]; 2];
    for flip in 0..2 {
        let split = Split::new(words, zero.splat(flip as f32));
        let (score, tables) = split.measure(split.means, [zero; 2], TABLES);
        guesses = [guesses[1], tables];
        for differential in 0..2 {
            let bases = Bases::new(split.means, zero.splat(differential as f32), has_bias);
            for (rank, Bias(_, steps)) in (0..search.biases).zip(&BIASES) {
                let [first, second] = bases.biased([splat(zero, steps[0]), splat(zero, steps[1])]);
                let estimate =
                    offset_cost(first - split.means[0]) + offset_cost(second - split.means[1]);
                let factor = size_factor(flip as f32, differential as f32, rank as f32);
                let cost = (score + squares + estimate).times(factor);
                let cost = if rank == 0 {
                    cost
                } else {
                    zero.if_less(has_bias, cost, zero.splat(FORBIDDEN))
                };
                let number = rank << 2 | differential << 1 | flip;
                shortlist.add(key(cost.max(zero), zero.splat(f32::from_bits(number))));
            }
        }
    }

    let mut min_error = zero.splat(f32::MAX);
    let mut best = [zero.bits(); 2];
    for _ in 0..search.finalists {
        let number = shortlist.take(SingleThread).bits();
        let flip = L::from_byte(number & zero.splat_bits(1), 0);
        let differential = L::from_byte(number >> 1 & zero.splat_bits(1), 0);
        let [bias, a, b, c, d, e, f] = L::lanewise(
            [L::with_bits(number)],
            #[inline(always)]
            |[number]| {
                let Bias(bias, [[a, b, c], [d, e, f]]) =
                    BIASES[(number.to_bits() >> 2) as usize % BIASES.len()];
                [f32::from_bits(bias), a, b, c, d, e, f]
            },
        );
        let split = Split::new(words, flip);
        let steps = [ColorVec([a, b, c]).scaled(has_bias), ColorVec([d, e, f]).scaled(has_bias)];
        let bases = Bases::new(split.means, differential, has_bias).biased(steps);
        let last_start = zero.splat((TABLES - NEARBY_TABLES) as f32);
        let starts = ColorVec(guesses[1]).where_less(zero, flip, ColorVec(guesses[0])).zip(
            ColorVec::splat(last_start),
            #[inline(always)]
            |guess, last_start| (guess - one).max(zero).min(last_start),
        );
        let (score, [first, second]) = split.measure(bases, starts.0, NEARBY_TABLES);
        let tables = second.mul_add(zero.splat(TABLES as f32), first).to_integer();
        let fields = number & zero.splat_bits(3) | tables << 2;
        let rank = L::from_byte(number >> 2 & zero.splat_bits(31), 0);
        let error = (score + squares) * size_factor(flip, differential, rank);
        best = [
            error.bits_if_less(min_error, fields, best[0]),
            error.bits_if_less(min_error, bias.bits(), best[1]),
        ];
        min_error = min_error.min(error);
    }
    best
}

/// Returns the factor on the error of hints that differ from the usual ones. The flags are 0 or 1.
#[inline(always)]
fn size_factor<L: BitLanes>(flip: L, differential: L, bias_rank: L) -> L {
    let (zero, one) = (flip.splat(0.0), flip.splat(1.0));
    zero.if_less(flip, flip.splat(FLIP_FACTOR), one)
        * zero.if_less(differential, one, flip.splat(INDIVIDUAL_FACTOR))
        * zero.if_less(bias_rank, flip.splat(BIAS_FACTOR), one)
}

/// Returns the hints of a solid block, which are a whole ETC1 block: the differential bit, the
/// table, the paint colour in ascending order, and the base colour's codes.
#[inline(always)]
pub fn solid_hints<L: BitLanes>(color: Rgb<L>) -> L::Bits {
    let zero = color[0].splat(0.0);
    let one = zero.splat(1.0);
    let mut min_error = zero.splat(f32::MAX);
    let mut best = zero.bits();
    for fields in 0..64 {
        let precision = Precision::new(zero, 4 + fields as i32 % 2);
        let table = (fields / 2 % TABLES) as usize;
        let paint = fields / 2 / TABLES;
        let magnitude = if matches!(paint, 0 | 3) { OUTER[table] } else { INNER[table] };
        let offset = zero.splat(if paint < 2 { -magnitude } else { magnitude });
        let mut error = zero;
        let mut codes = zero;
        for channel in (0..3).rev() {
            let value = color[channel];
            let miss = |code| {
                let miss =
                    (precision.value(code) + offset).max(zero).min(zero.splat(255.0)) - value;
                miss * miss
            };
            let below =
                precision.clamp(round(precision.to_codes(value - offset) - zero.splat(0.5)));
            let above = precision.clamp(below + one);
            let (miss_below, miss_above) = (miss(below), miss(above));
            error = error + miss_below.min(miss_above);
            codes = codes.mul_add(zero.splat(32.0), miss_above.if_less(miss_below, above, below));
        }
        best =
            error.bits_if_less(min_error, codes.to_integer() << 6 | zero.splat_bits(fields), best);
        min_error = min_error.min(error);
    }
    best
}

#[inline(always)]
fn splat<L: BitLanes>(any: L, [red, green, blue]: [f32; 3]) -> Rgb<L> {
    ColorVec([any.splat(red), any.splat(green), any.splat(blue)])
}

/// Estimates the error that a subblock gains if its base colour is `offset` from its mean. Other
/// paint colours make up for most of a grey offset.
#[inline(always)]
fn offset_cost<L: BitLanes>(offset: Rgb<L>) -> L {
    let grey = brightness(offset);
    (grey * grey)
        .mul_add(grey.splat((GREY_LOSS - 1.0) / 3.0), offset.dot(offset))
        .times(TEXELS as f32)
}

/// The codes of both base colours, before their bias.
struct Bases<L> {
    codes: [Rgb<L>; 2],
    precision: Precision<L>,
    /// The limits of the second colour's codes, relative to the first's.
    deltas: [L; 2],
}

impl<L: BitLanes> Bases<L> {
    #[inline(always)]
    fn new(means: [Rgb<L>; 2], differential: L, has_bias: L) -> Self {
        let zero = has_bias.splat(0.0);
        let precision =
            Precision::new(zero, 5).where_less(zero, differential, Precision::new(zero, 4));
        let mut codes = means;
        for codes in &mut codes {
            // A bias starts from one code inside the range. The small term rounds a tie up.
            *codes = codes.zip(
                ColorVec::splat(precision.max_code - has_bias),
                #[inline(always)]
                |mean, max| {
                    round(precision.to_codes(mean) + zero.splat(1e-4)).max(has_bias).min(max)
                },
            );
        }
        let deltas = [
            zero.if_less(differential, zero.splat(DELTAS[0]), -precision.max_code),
            zero.if_less(differential, zero.splat(DELTAS[1]), precision.max_code),
        ];
        Self { codes, precision, deltas }
    }

    /// Returns the base colours after a bias with these `steps`.
    #[inline(always)]
    fn biased(&self, steps: [Rgb<L>; 2]) -> [Rgb<L>; 2] {
        let first = self.codes[0].zip(steps[0], Self::moved);
        let second = self.codes[1].zip(steps[1], Self::moved).zip(
            first,
            #[inline(always)]
            |second, first| second.max(first + self.deltas[0]).min(first + self.deltas[1]),
        );
        [self.precision.color(first), self.precision.color(second)]
    }

    /// A step that would leave the range goes the other way.
    #[inline(always)]
    fn moved(code: L, step: L) -> L {
        (code + step).if_less(code.splat(0.0), code - step, code + step)
    }
}

/// A block's two subblocks: left and right, or top and bottom if it is flipped.
struct Split<L: BitLanes> {
    words: [[L::Bits; TEXELS]; 2],
    means: [Rgb<L>; 2],
}

impl<L: BitLanes> Split<L> {
    #[inline(always)]
    fn new(block: &Words<L>, flip: L) -> Self {
        let zero = flip.splat(0.0);
        let mut words = [[block[0]; TEXELS]; 2];
        let mut sums = [ColorVec::splat(zero); 2];
        for index in 0..4 {
            let number = index / 2 * 4 + index % 2;
            let (top_right, bottom_left) = (block[number + 2], block[number + 8]);
            words[0][index] = block[number];
            words[0][index + 4] = zero.bits_if_less(flip, top_right, bottom_left);
            words[1][index] = block[number + 10];
            words[1][index + 4] = zero.bits_if_less(flip, bottom_left, top_right);
            sums[0] = sums[0] + color(words[0][index]) + color(words[0][index + 4]);
            sums[1] = sums[1] + color(words[1][index]) + color(words[1][index + 4]);
        }
        let scale = zero.splat(1.0 / TEXELS as f32);
        Self { words, means: [sums[0].scaled(scale), sums[1].scaled(scale)] }
    }

    /// Tries `count` tables for each subblock, from `starts` up. Returns the sum of the texels'
    /// [scores](Paint::score) with the best tables, and those tables.
    #[inline(always)]
    fn measure(&self, mut bases: [Rgb<L>; 2], mut starts: [L; 2], count: u32) -> (L, [L; 2]) {
        let zero = starts[0].splat(0.0);
        let mut words = self.words[0];
        let mut total = zero;
        for _ in 0..2 {
            let subblock = Subblock::new(&words);
            let mut min_score = zero.splat(f32::MAX);
            let mut best = zero;
            for step in 0..count {
                let table = starts[0] + zero.splat(step as f32);
                let score = subblock.score(bases[0], table);
                (best, min_score) = (score.if_less(min_score, table, best), score.min(min_score));
            }
            total = total + min_score;
            words = self.words[1];
            bases[0] = bases[1];
            starts = [starts[1], best];
        }
        (total, starts)
    }
}

/// The colour of each texel of a subblock, and twice its luma.
struct Subblock<L>([(Rgb<L>, L); TEXELS]);

impl<L: BitLanes> Subblock<L> {
    #[inline(always)]
    fn new(words: &[L::Bits; TEXELS]) -> Self {
        let any = L::with_bits(words[0]);
        let mut texels = [(ColorVec::splat(any), any); TEXELS];
        for (texel, &word) in texels.iter_mut().zip(words) {
            *texel = (color(word), splat(any, LUMA).dot(color(word)).times(2.0));
        }
        Self(texels)
    }

    #[inline(always)]
    fn score(&self, base: Rgb<L>, table: L) -> L {
        let (inner, outer) = (look_up(table, INNER), look_up(table, OUTER));
        let [a, b, c, d] = [
            Paint::darker(base, outer),
            Paint::darker(base, inner),
            Paint::lighter(base, inner),
            Paint::lighter(base, outer),
        ];
        let weights = splat(table, LUMA);
        let lumas = [a.dot(weights), b.dot(weights), c.dot(weights), d.dot(weights)];
        let axis = weights.scaled(table.splat(LUMA_SCALE));
        let [a, b, c, d] = [a.stressed(axis), b.stressed(axis), c.stressed(axis), d.stressed(axis)];
        let mut total = table.splat(0.0);
        for &(texel, luma) in &self.0 {
            let dark = luma.if_less(lumas[0] + lumas[1], a.score(texel), b.score(texel));
            let light = luma.if_less(lumas[2] + lumas[3], c.score(texel), d.score(texel));
            total = total + luma.if_less(lumas[1] + lumas[2], dark, light);
        }
        total
    }
}
