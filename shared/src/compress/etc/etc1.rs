//! The individual and differential modes, which are all of ETC1.
//!
//! The block is two subblocks, side by side or *flipped* to lie one above the other. Each has a
//! base colour and a table of four grey offsets. Individual base colours have 4 bits per channel.
//! Differential ones have 5, and the second is from 4 codes below the first to 3 above it.

mod guess;
pub mod subblock;

use bytemuck::NoUninit;

use self::guess::Guess;
use self::subblock::{Bounds, Fit, Subblock};
use super::paints::{Precision, step};
use super::texels::Texels;
use super::{Encoding, Rgb};
use crate::compress::packed::BitLanes;
use crate::compress::round;

/// The size of the search in the individual and differential modes.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct SubblockSearch {
    /// 1 to guess the flip and the mode from the quadrants' means, and 0 to try them all.
    pub guesses: u32,
    /// The number of 5-bit base colours that are tried for a subblock, from 1 to 16.
    pub differential_bases: u32,
    /// The number of 4-bit base colours, from 1 to 16.
    pub individual_bases: u32,
    /// The number of ways, up to 3, in which base colours that are too far apart for the
    /// differential mode are brought together.
    pub compromises: u32,
    /// The number of rounds of refinement. Only refinement can exploit the clamping of paints.
    pub rounds: u32,
    /// The number of steps that a round tries from each base colour, up to 15.
    pub moves: u32,
    /// 1 to refine the fits of both flips, and 0 to refine only the better one.
    pub refines_both: u32,
}

/// The least and the greatest difference of the second subblock's codes from the first's.
pub const DELTAS: [f32; 2] = [-4.0, 3.0];

/// Encodes a block. Without an individual mode, the bit that would select it marks opaque blocks.
#[inline(always)]
pub fn encode<L: BitLanes>(
    texels: &Texels<L>,
    search: &SubblockSearch,
    has_individual_mode: bool,
) -> Encoding<L> {
    let mut best = Candidate::none(texels.zero());
    let mut guess = Guess { flip: texels.zero(), differential: texels.zero().splat(1.0) };
    if search.guesses == 1 {
        guess = Guess::new(texels);
    }
    for turn in search.guesses..2 {
        let mut candidate = scan(texels, guess, search, has_individual_mode);
        guess.flip = texels.zero().splat(1.0);
        if search.refines_both == 0 {
            candidate = best.better_of(&candidate);
        }
        if search.refines_both + turn > 0 {
            for _ in 0..search.rounds {
                candidate.refine(texels, search.moves);
            }
        }
        best = best.better_of(&candidate);
    }
    Encoding { score: best.score(), words: [best.header(texels.opaque), best.indices(texels)] }
}

/// Finds base colours and tables for one flip.
///
/// The first pass fits the subblocks independently with 5 bits, and the last does so with 4. Each
/// pass between them is a compromise: it fits the first subblock within reach of an *anchor*, and
/// then the second within reach of the first. If the mode is guessed, one pass is enough.
#[inline(always)]
fn scan<L: BitLanes>(
    texels: &Texels<L>,
    Guess { flip, differential }: Guess<L>,
    search: &SubblockSearch,
    has_individual_mode: bool,
) -> Candidate<L> {
    let zero = texels.zero();
    let mut best = Candidate::none(zero);
    let mut free = best.fits;
    let mut gap = zero;
    let compromises = search.compromises.max(u32::from(!has_individual_mode));
    let is_guessed = search.guesses == 1 && has_individual_mode;
    let passes = if is_guessed { 1 } else { 1 + compromises + u32::from(has_individual_mode) };
    for pass in 0..passes {
        let is_individual = pass > compromises;
        let is_compromise = pass > 0 && !is_individual;
        if is_compromise && !gap.any_positive() {
            continue;
        }
        let bases = if is_individual { search.individual_bases } else { search.differential_bases };
        let differential =
            if is_guessed { differential } else { zero.splat(f32::from(!is_individual)) };
        let precision = precision(differential);
        let mut fits = free;
        // The subblocks first share the excess, then only the first moves, and then the second.
        fits[1].codes = anchor(&free, if pass == 1 { 0.5 } else { pass as f32 - 2.0 });
        for second in 0..2 {
            let is_bound = is_compromise || (is_guessed && second == 1);
            let bounds =
                bounds(precision, fits[1].codes, second, differential.times(is_bound.into()));
            fits = [fits[1], Subblock::new(texels, flip, second).scan(precision, &bounds, bases)];
        }
        let mut candidate = Candidate { fits, flip, differential };
        let score = &mut candidate.fits[0].score;
        if pass == 0 {
            free = fits;
            let excess = excess(&fits);
            gap = excess.dot(excess) * differential;
            *score = zero.if_less(gap, zero.splat(f32::MAX), *score);
        } else if is_compromise {
            // No lane's result may depend on the other lanes.
            *score = zero.if_less(gap, *score, zero.splat(f32::MAX));
        }
        best = best.better_of(&candidate);
    }
    best
}

#[inline(always)]
fn precision<L: BitLanes>(differential: L) -> Precision<L> {
    let zero = differential.splat(0.0);
    Precision::new(zero, 5).where_less(zero, differential, Precision::new(zero, 4))
}

/// Returns how far the second subblock's codes are beyond the differential mode's reach.
#[inline(always)]
fn excess<L: BitLanes>([first, second]: &[Fit<L>; 2]) -> Rgb<L> {
    Rgb::from_fn(
        #[inline(always)]
        |channel| {
            let delta = second.codes[channel] - first.codes[channel];
            delta - delta.max(delta.splat(DELTAS[0])).min(delta.splat(DELTAS[1]))
        },
    )
}

/// Returns the second subblock's codes, moved by `fraction` of their excess towards the first's.
#[inline(always)]
fn anchor<L: BitLanes>(fits: &[Fit<L>; 2], fraction: f32) -> Rgb<L> {
    let excess = excess(fits);
    Rgb::from_fn(
        #[inline(always)]
        |channel| fits[1].codes[channel] - round(excess[channel].times(fraction)),
    )
}

/// Returns the codes that the first or the `second` subblock may have. In the lanes where
/// `is_bound` is 1, they are within reach of the `other` subblock's codes.
#[inline(always)]
fn bounds<L: BitLanes>(
    precision: Precision<L>,
    other: Rgb<L>,
    second: u32,
    is_bound: L,
) -> Bounds<L> {
    let [low, high] = if second == 1 { DELTAS } else { [-DELTAS[1], -DELTAS[0]] };
    let slack = is_bound.mul_add(is_bound.splat(-64.0), is_bound.splat(64.0));
    let low = other + Rgb::splat(slack.splat(low) - slack);
    let high = other + Rgb::splat(slack.splat(high) + slack);
    Bounds {
        low: low.zip(Rgb::splat(slack.splat(0.0)), L::max),
        high: high.zip(Rgb::splat(precision.max_code), L::min),
    }
}

/// A block before its indices are assigned.
#[derive(Clone, Copy)]
struct Candidate<L> {
    fits: [Fit<L>; 2],
    /// The flip bit.
    flip: L,
    /// 1 for the differential mode, and 0 for the individual one.
    differential: L,
}

impl<L: BitLanes> Candidate<L> {
    #[inline(always)]
    fn none(zero: L) -> Self {
        let fits = [Fit::none(zero), Fit { score: zero, ..Fit::none(zero) }];
        Self { fits, flip: zero, differential: zero }
    }

    #[inline(always)]
    fn score(&self) -> L {
        self.fits[0].score + self.fits[1].score
    }

    #[inline(always)]
    fn better_of(&self, other: &Self) -> Self {
        let (new, old) = (other.score(), self.score());
        Self {
            fits: [
                other.fits[0].where_less(new, old, &self.fits[0]),
                other.fits[1].where_less(new, old, &self.fits[1]),
            ],
            flip: new.if_less(old, other.flip, self.flip),
            differential: new.if_less(old, other.differential, self.differential),
        }
    }

    /// Tries the neighbours of each subblock's fit, by their true scores.
    #[inline(always)]
    fn refine(&mut self, texels: &Texels<L>, moves: u32) {
        let precision = precision(self.differential);
        for second in 0..2 {
            let [mut fit, other] = self.fits;
            let bounds = bounds(precision, other.codes, second, self.differential);
            let subblock = Subblock::new(texels, self.flip, second);
            let Fit { codes, table, .. } = fit;
            for turn in 0..3 {
                let table_step = if turn == 2 { -1.0 } else { turn as f32 };
                let table = (table + table.splat(table_step)).at_least(0.0).min(table.splat(7.0));
                let offsets = subblock.offsets(table);
                for number in 0..moves {
                    let codes = bounds.clamp(codes + step(table, number));
                    let score = subblock.score(precision.color(codes), offsets);
                    fit = fit.better_of(&Fit { score, codes, table });
                }
            }
            self.fits = [other, fit];
        }
    }

    /// Returns the block's upper word.
    #[inline(always)]
    fn header(&self, opaque: L) -> L::Bits {
        let [first, second] = self.fits;
        let zero = opaque.splat(0.0);
        let tables = first.table.mul_add(zero.splat(8.0), second.table);
        let flags = (self.differential * opaque).mul_add(zero.splat(2.0), self.flip);
        let mut word = tables.mul_add(zero.splat(4.0), flags).to_integer();
        for channel in 0..3 {
            let (first, second) = (first.codes[channel], second.codes[channel]);
            let delta = (second - first).to_integer() & zero.splat_bits(7);
            let differential = first.to_integer() << 3 | delta;
            let individual = first.mul_add(zero.splat(16.0), second).to_integer();
            let byte = zero.bits_if_less(self.differential, differential, individual);
            word = word | byte << (24 - 8 * channel);
        }
        word
    }

    /// Returns the block's lower word.
    #[inline(always)]
    fn indices(&self, texels: &Texels<L>) -> L::Bits {
        let mut indices = texels.zero().bits();
        let mut fits = self.fits;
        for second in 0..2 {
            let subblock = Subblock::new(texels, self.flip, second);
            let base = precision(self.differential).color(fits[0].codes);
            indices = indices | subblock.indices(base, subblock.offsets(fits[0].table));
            fits = [fits[1], fits[0]];
        }
        texels.index_word(indices)
    }
}
