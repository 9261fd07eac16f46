//! The T and H modes: two base colours of 4 bits per channel, and one grey distance d.
//!
//! | Mode | Paint 0 | Paint 1 | Paint 2 | Paint 3 |
//! |---|---|---|---|---|
//! | T | first | second + d | second | second − d |
//! | H | first + d | first − d | second + d | second − d |
//!
//! An attempt starts with the base colours on an axis through the texels, and improves them as
//! k-means does. The codes are too coarse for rounding to find the best, so the search then tries
//! their neighbours. The mode is data, so lanes in different modes run the same instructions.

mod clusters;
mod start;

use bytemuck::NoUninit;

use self::start::Axis;
use super::paints::{Paint, Paints, Precision, look_up, step};
use super::texels::{Texels, index_place};
use super::{Encoding, Rgb, layout};
use crate::compress::abs;
use crate::compress::packed::{BitLanes, for_all_texels};

/// The size of the search in the T and H modes.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct TwoColorSearch {
    /// A block skips these modes unless another leaves more than this squared error per texel.
    pub min_error: f32,
    /// The number of axes that attempts start from, 1 or 2. Each has one for H and two for T.
    pub axes: u32,
    /// The number of rounds of k-means in an attempt.
    pub rounds: u32,
    /// The number of steps that are tried from each base colour, up to 15.
    pub moves: u32,
    /// The number of times that they are tried on the best attempt.
    pub final_sweeps: u32,
    /// The number of times that they are tried on every attempt.
    pub sweeps: u32,
}

impl TwoColorSearch {
    /// Returns a positive number in the lanes where these modes are worth trying, given the best
    /// `score` of the others.
    #[inline(always)]
    pub(super) fn excess<L: BitLanes>(&self, texels: &Texels<L>, score: L) -> L {
        let allowance = score.splat(self.min_error);
        let allowance = texels.variance().if_less(score.splat(STARK), allowance, score.splat(0.0));
        texels.mean_error(score) - allowance
    }
}

/// A block whose variance is above this tries these modes however small its error is, so that black
/// and white stay exact. One black texel among white ones has a variance of 11,400.
const STARK: f32 = 10_000.0;
/// The bits of a base colour's channel.
const BITS: i32 = 4;
const DISTANCES: [f32; 8] = [3.0, 6.0, 11.0, 16.0, 23.0, 32.0, 41.0, 64.0];
/// How much a change of brightness counts in each axis. The distance can follow some of it.
const GREY_WEIGHTS: [f32; 2] = [0.3, 0.0];

/// Encodes a block.
#[inline(always)]
pub fn encode<L: BitLanes>(texels: &Texels<L>, search: &TwoColorSearch) -> Encoding<L> {
    let zero = texels.zero();
    let mut best = Candidate {
        score: zero.splat(f32::MAX),
        codes: [Rgb::splat(zero); 2],
        distance: zero,
        is_h: zero,
    };
    let mut axis = Axis::none(zero);
    let attempts = 3 * search.axes;
    // The last turn refines the best attempt. Sharing the loop keeps a single copy of the sweep.
    for attempt in 0..attempts + 1 {
        let mut candidate = best;
        let mut sweeps = search.final_sweeps;
        if attempt < attempts {
            if attempt % 3 == 0 {
                axis = Axis::new(texels, GREY_WEIGHTS[usize::from(attempt > 0)]);
            }
            let start = axis.start(texels, attempt % 3);
            let (codes, distance) = clusters::fit(texels, start, search.rounds);
            candidate = Candidate::new(texels, codes, distance, start.is_h);
            sweeps = search.sweeps;
        }
        for _ in 0..sweeps {
            candidate.sweep(texels, search.moves);
        }
        best = best.better_of(&candidate);
    }
    Encoding { score: best.score, words: best.pack(texels) }
}

/// In a block with transparent texels, paint 2 repeats paint 1, so no opaque texel takes its index.
#[inline(always)]
fn paints<L: BitLanes>([first, second]: [Rgb<L>; 2], distance: L, is_h: L, opaque: L) -> Paints<L> {
    let zero = is_h.splat(0.0);
    let lighter = Paint::lighter(second, distance);
    Paints([
        Paint::lighter(first, distance * is_h),
        Paint::darker(first, distance).where_less(zero, is_h, lighter),
        Paint::lighter(second, is_h.if_less(opaque, zero, distance)),
        Paint::darker(second, distance),
    ])
}

/// A block before its indices are assigned.
#[derive(Clone, Copy)]
struct Candidate<L> {
    score: L,
    codes: [Rgb<L>; 2],
    /// The index into [`DISTANCES`].
    distance: L,
    /// 1 for H, and 0 for T.
    is_h: L,
}

impl<L: BitLanes> Candidate<L> {
    #[inline(always)]
    fn new(texels: &Texels<L>, codes: [Rgb<L>; 2], distance: L, is_h: L) -> Self {
        let zero = texels.zero();
        let mut candidate = Self { score: zero, codes, distance, is_h };
        let paints = candidate.paints(texels.opaque);
        let mut score = zero;
        for_all_texels(
            #[inline(always)]
            |number| {
                score = paints.score(texels.colors[number]).mul_add(texels.weights[number], score)
            },
        );
        // H stores a bit in the order of its colours, so they must differ.
        let difference = abs(layout::join(codes[0] - codes[1]));
        candidate.score = difference.if_less(is_h, zero.splat(f32::MAX), score);
        candidate
    }

    #[inline(always)]
    fn paints(&self, opaque: L) -> Paints<L> {
        let [first, second] = self.codes;
        let repeat = Precision::new(opaque, BITS).repeat;
        let bases = [first.scaled(repeat), second.scaled(repeat)];
        paints(bases, look_up(self.distance, DISTANCES), self.is_h, opaque)
    }

    #[inline(always)]
    fn better_of(&self, other: &Self) -> Self {
        let (new, old) = (other.score, self.score);
        Self {
            score: new.min(old),
            codes: [
                other.codes[0].where_less(new, old, self.codes[0]),
                other.codes[1].where_less(new, old, self.codes[1]),
            ],
            distance: new.if_less(old, other.distance, self.distance),
            is_h: new.if_less(old, other.is_h, self.is_h),
        }
    }

    /// Tries the neighbours of the second base colour, and then those of the first. Step 0 of each
    /// changes the distance.
    #[inline(always)]
    fn sweep(&mut self, texels: &Texels<L>, moves: u32) {
        let zero = texels.zero();
        let precision = Precision::new(zero, BITS);
        for base in 0..2 {
            let Self { codes: [first, second], distance, is_h, .. } = *self;
            let share = zero.splat(base as f32);
            for number in 0..moves {
                let step = step(zero, number);
                let first = step.mul_add(share, first);
                let second = step.mul_add(zero.splat(1.0) - share, second);
                let codes = [precision.clamp_all(first), precision.clamp_all(second)];
                let change = if number == 0 { 1.0 - 2.0 * base as f32 } else { 0.0 };
                let distance = (distance + zero.splat(change)).at_least(0.0).min(zero.splat(7.0));
                *self = self.better_of(&Self::new(texels, codes, distance, is_h));
            }
        }
    }

    #[inline(always)]
    fn pack(mut self, texels: &Texels<L>) -> [L::Bits; 2] {
        let zero = texels.zero();
        let [first, second] = self.codes;
        let is_odd = L::from_byte(self.distance.to_integer() & zero.splat_bits(1), 0);
        let order = layout::join(first - second) * (is_odd - zero.splat(0.5)) * self.is_h;
        self.codes = [second.where_less(order, zero, first), first.where_less(order, zero, second)];
        let paints = self.paints(texels.opaque).tagged();
        let mut indices = zero.bits();
        for_all_texels(
            #[inline(always)]
            |number| {
                indices = indices | paints.index(texels.colors[number]) << (2 * index_place(number))
            },
        );
        let h_mode = layout::h_mode(self.codes, self.distance);
        let t_mode = layout::t_mode(self.codes, self.distance, texels.opaque);
        [zero.bits_if_less(self.is_h, h_mode, t_mode), texels.index_word(indices)]
    }
}
