//! BC7: one of eight modes, each a trade between lines, bits for their ends and bits for their
//! indices.
//!
//! A team deals the candidates out among its members, and each gives its own a quick fit. The best
//! are then fitted again by the whole team. A mode is data to the fit, so members with different
//! modes run the same instructions.

mod candidates;
mod layout;
mod partitions;

use bytemuck::NoUninit;

use self::candidates::Candidates;
use self::layout::Candidate;
use super::grid::{BARRED, Grid};
use super::line::{Effort, Fit, Line, nibbles};
use super::team::{Shortlist, Solo, Team, key, number};
use super::{Block, Color, Settings, bit};
use crate::float::exp2i;
use crate::lanes::Lanes;

/// How many candidates of each kind a block has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct Search {
    /// Of the 13 that modes 4, 5 and 6 have.
    pub whole: u32,
    /// The partitions into two subsets.
    pub halves: u32,
    /// In how many of the modes 1, 3 and 7 each of those is tried.
    pub modes_of_halves: u32,
    /// The partitions for mode 0, up to 16.
    pub mode_0: u32,
    /// The partitions for mode 2.
    pub mode_2: u32,
    /// The fit that each gets.
    pub quick: Effort,
    /// How many are then fitted again, up to 8.
    pub finalists: u32,
}

impl Search {
    /// How many there are in all.
    #[inline(always)]
    pub fn candidates(&self) -> u32 {
        self.whole + self.halves * self.modes_of_halves + self.mode_0 + self.mode_2
    }

    /// Adapts it to a translucent block whose finalists are fitted with `effort`.
    #[inline(always)]
    fn for_translucent(self, effort: Effort) -> Self {
        // A finalist's first trial then repeats its quick fit, so it keeps every bound on alpha
        // that the quick fit kept.
        let quick = Effort { regressions: effort.regressions, ..self.quick };
        // Modes 4, 5 and 6 each need a turn, which a second mode of two subsets can spare.
        match self.whole {
            ..3 => Self { whole: 3, modes_of_halves: 1, quick, ..self },
            _ => Self { quick, ..self },
        }
    }
}

/// What a block's alpha allows.
#[derive(Clone, Copy)]
struct Alpha<L> {
    /// From its least to its greatest.
    range: L,
    /// 0 or 255 if all of it is that, which it then stays. Otherwise it is negative.
    fixed: L,
    /// The error of a mode that has no alpha.
    opaque_error: L,
}

impl<L: Lanes> Alpha<L> {
    #[inline(always)]
    fn of(block: impl Block<L, 4>) -> Self {
        let (zero, opaque) = (block.within().splat(0.0), block.within().splat(255.0));
        let (mut error, mut least, mut most) = (zero, opaque, zero);
        block.each(
            #[inline(always)]
            |number| {
                let alpha = block.texel(number)[3];
                let own = (opaque - alpha)
                    .mul_add(opaque - alpha, block.importance(number).penalty(opaque));
                error = own.mul_add(bit(block.within(), number), error);
                (least, most) = (least.lesser(alpha), most.greater(alpha));
            },
        );
        let fixed = least.if_less(opaque, zero.if_less(most, zero.splat(-1.0), zero), opaque);
        Self { range: most - least, fixed, opaque_error: error }
    }
}

#[derive(Clone, Copy)]
struct Encoder<B, L> {
    block: B,
    alpha: Alpha<L>,
}

/// The block's words, as bits.
#[inline(always)]
pub fn encode<L: Lanes, B: Block<L, 4>, T: Team<L>>(
    block: B,
    team: T,
    settings: &Settings,
) -> [L; 4] {
    let Settings { effort, search, .. } = *settings;
    let search = if B::IS_TRANSLUCENT { search.for_translucent(effort) } else { search };
    let (alpha, zero) = (Alpha::of(block), block.within().splat(0.0));
    let (encoder, mut candidates) =
        (Encoder { block, alpha }, Candidates::new(block, search, alpha));
    let mut finalists = Shortlist::new(zero);
    while candidates.are_left() {
        let mut own = None;
        for member in 0..T::SIZE {
            if candidates.are_left() {
                let candidate = candidates.next(team);
                own = if member == team.rank() { Some(candidate) } else { own };
            }
        }
        if let Some(candidate) = own {
            finalists.add(key(encoder.fit::<false>(candidate, Solo, search.quick).0, candidate));
        }
    }

    let (mut least, mut words) = (zero.splat(f32::MAX), Color::all(zero));
    for _ in 0..search.finalists {
        let candidate = finalists.take(team).map(|key| f32::from_bits(number(key)));
        let (error, packed) = encoder.fit::<true>(candidate, team, effort);
        (least, words) = (least.lesser(error), packed.where_less(error, least, words));
    }
    words.0
}

impl<B: Block<L, 4>, L: Lanes> Encoder<B, L> {
    /// A candidate's error, and with `PACKS` its words.
    #[inline(always)]
    fn fit<const PACKS: bool>(
        &self,
        candidate: L,
        team: impl Team<L>,
        effort: Effort,
    ) -> (L, Color<L, 4>) {
        let zero = candidate.splat(0.0);
        let [parts, mut error] =
            L::lanewise([candidate, self.alpha.opaque_error], |[candidate, opaque_error]| {
                let candidate = Candidate(candidate.to_bits());
                [candidate.parts() as f32, if candidate.has_alpha() { 0.0 } else { opaque_error }]
            });
        let (mut words, mut part) = (Color::all(zero), 0);
        while (parts - zero.splat(part as f32)).any_positive() {
            let fit = self.line(candidate, part).fit(team, effort);
            error = error + fit.error;
            if PACKS {
                words = self.pack(candidate, part, &fit, words);
            }
            part += 1;
        }
        (error, words)
    }

    #[inline(always)]
    fn line(&self, candidate: L, part: u32) -> Line<B, L, 4, true> {
        let [members, channels, top, widening, steps, is_tied, even, mixed, odd] = L::lanewise(
            [candidate, self.block.within(), self.alpha.fixed],
            #[inline(always)]
            |[candidate, within, fixed_alpha]| {
                let part = Candidate(candidate.to_bits()).part(part);
                let (is_fixed, bits) = (fixed_alpha >= 0.0, part.precision as i32);
                // Alpha shares its P-bits with the colour.
                let is_bound = is_fixed && part.channels & 8 != 0;
                let cost = |is_barred| if is_barred { BARRED } else { 0.0 };
                [
                    f32::from_bits(part.texels() & within.to_bits()),
                    f32::from_bits(if is_fixed { part.channels & 7 } else { part.channels }),
                    exp2i(bits) - 1.0,
                    exp2i(8 - bits) + exp2i(8 - 2 * bits),
                    exp2i(part.index_bits as i32) - 1.0,
                    if part.parity > 0 { 1.0 } else { 0.0 },
                    cost(is_bound && fixed_alpha > 0.0),
                    cost(is_bound || part.parity == 1),
                    cost(is_bound && fixed_alpha == 0.0),
                ]
            },
        );
        let (top, widening) = (Color::all(top), Color::all(widening));
        Line {
            block: self.block,
            members,
            used: Color::of(|channel| bit(channels, channel as u32)),
            steps,
            grid: Grid { top, widening, is_tied, odd_costs: [even, mixed, odd] },
        }
    }

    /// An end as the bits of RGBA bytes.
    #[inline(always)]
    fn bytes(&self, Color([r, g, b, a]): Color<L, 4>) -> L {
        let (base, a) = (r.splat(256.0), a + self.alpha.fixed.greater(r.splat(0.0)));
        let joined = |[low, high]: [f32; 2]| [f32::from_bits(low as u32 | (high as u32) << 16)];
        L::lanewise([g.mul_add(base, r), a.mul_add(base, b)], joined)[0]
    }

    /// `words`, with the fields of one part.
    #[inline(always)]
    fn pack(&self, candidate: L, part: u32, fit: &Fit<L, 4>, words: Color<L, 4>) -> Color<L, 4> {
        let ([first, second], [w, x, y, z]) = (fit.ends, fit.indices.0);
        let [a, b, c, d] = words.0;
        Color(L::lanewise(
            [candidate, self.bytes(first), self.bytes(second), w, x, y, z, a, b, c, d],
            #[inline(always)]
            |[candidate, first, second, w, x, y, z, a, b, c, d]| {
                let candidate = Candidate(candidate.to_bits());
                if part >= candidate.parts() {
                    return [a, b, c, d];
                }
                let bits = candidate
                    .part(part)
                    .bits([first.to_bits(), second.to_bits()], nibbles([w, x, y, z]));
                let with =
                    |word: f32, shift: u32| f32::from_bits(word.to_bits() | (bits >> shift) as u32);
                [with(a, 0), with(b, 32), with(c, 64), with(d, 96)]
            },
        ))
    }
}
