//! BC7: each block uses one of eight modes, which trade off the number of subsets, endpoint
//! precision and index precision.
//!
//! The candidate modes and partitions are divided among the threads of a group, and each thread
//! gives its candidates a quick fit. The whole group then refits the best ones, the *finalists*.
//! The mode is passed to the fit as data, so threads that try different modes still run the same
//! instructions.

mod candidates;
pub(super) mod layout;
pub(super) mod partitions;
mod ranking;

use bytemuck::NoUninit;

use self::candidates::Candidates;
use self::layout::Candidate;
use super::group::{LowestKeys, ThreadGroup, key, number};
use super::line::{Effort, LineFit, LineFitter, nibbles};
use super::quantize::{Bc7Coding, FORBIDDEN, Quantizer};
use super::{ColorVec, Settings, TexelBlock, bit};
use crate::float::exp2i;
use crate::lanes::Lanes;

/// The most candidates that can be refitted. Each takes a register on a GPU.
pub const MAX_FINALISTS: usize = 3;

/// The number of candidates of each kind that are tried for a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct Search {
    /// The number of single-subset candidates, out of the 13 variants of modes 4, 5 and 6.
    pub single_subset: u32,
    /// The number of two-subset partitions.
    pub two_subset_partitions: u32,
    /// The number of modes, out of 1, 3 and 7, in which each two-subset partition is tried.
    pub modes_per_partition: u32,
    /// The number of three-subset partitions for mode 0, at most 16.
    pub mode_0: u32,
    /// The number of three-subset partitions for mode 2.
    pub mode_2: u32,
    /// The effort of the quick fit that every candidate gets, with one trial in each round.
    pub quick: Effort,
    /// The number of best candidates that are refitted, at most [`MAX_FINALISTS`].
    pub finalists: u32,
}

impl Search {
    /// Returns the total number of candidates.
    #[inline(always)]
    pub fn candidates(&self) -> u32 {
        self.single_subset
            + self.two_subset_partitions * self.modes_per_partition
            + self.mode_0
            + self.mode_2
    }

    /// Adapts the search to a translucent block whose finalists are fitted with `effort`.
    #[inline(always)]
    fn for_translucent(self, effort: Effort) -> Self {
        // With equal regression counts, a finalist's first trial repeats its quick fit. So the
        // final fit respects every alpha bound that the quick fit respected.
        let quick = Effort { regressions: effort.regressions, ..self.quick };
        // Modes 4, 5 and 6 must each be tried. To make room, two-subset partitions are tried in
        // only one mode.
        match self.single_subset {
            ..3 => Self { single_subset: 3, modes_per_partition: 1, quick, ..self },
            _ => Self { quick, ..self },
        }
    }
}

/// The properties of a block's alpha that decide which modes suit it.
#[derive(Clone, Copy)]
pub(super) struct AlphaStats<L> {
    /// The maximum alpha minus the minimum.
    range: L,
    /// 0 or 255 if every texel has that alpha, which is then encoded exactly. Otherwise negative.
    pub fixed: L,
    /// The error of making every texel opaque, as the modes without alpha do.
    pub opaque_error: L,
}

impl<L: Lanes> AlphaStats<L> {
    #[inline(always)]
    pub fn of(block: impl TexelBlock<L>) -> Self {
        let zero = block.valid_mask().splat(0.0);
        let opaque = block.valid_mask().splat(255.0);
        let mut error = zero;
        let (mut min, mut max) = (opaque, zero);
        block.for_each_texel(
            #[inline(always)]
            |number| {
                let alpha = block.texel(number)[3];
                let texel_error = (opaque - alpha)
                    .mul_add(opaque - alpha, block.importance(number).penalty(opaque));
                error = texel_error.mul_add(bit(block.valid_mask(), number), error);
                (min, max) = (min.min(alpha), max.max(alpha));
            },
        );
        let fixed = min.if_less(opaque, zero.if_less(max, zero.splat(-1.0), zero), opaque);
        Self { range: max - min, fixed, opaque_error: error }
    }
}

#[derive(Clone, Copy)]
struct Bc7Encoder<B, L> {
    block: B,
    alpha: AlphaStats<L>,
}

/// Encodes a block, and returns its four 32-bit words as raw bits.
#[inline(always)]
pub fn encode<L: Lanes, B: TexelBlock<L>, T: ThreadGroup<L>>(
    block: B,
    group: T,
    settings: &Settings,
) -> [L; 4] {
    let Settings { effort, search, .. } = *settings;
    let search = if B::IS_TRANSLUCENT { search.for_translucent(effort) } else { search };
    let alpha = AlphaStats::of(block);
    let zero = block.valid_mask().splat(0.0);
    let encoder = Bc7Encoder { block, alpha };
    let mut candidates = Candidates::new(block, search, alpha);
    let mut finalists = LowestKeys::<L, MAX_FINALISTS>::new(zero);
    let mut finalists_left = search.finalists;
    let mut min_error = zero.splat(f32::MAX);
    let mut words = ColorVec::splat(zero);
    // Both stages share one call of `fit`, which is most of the code that a GPU's driver compiles.
    while finalists_left > 0 {
        let is_final = !candidates.has_next();
        let own = if is_final {
            finalists_left -= 1;
            Some(finalists.take(group).map(|key| f32::from_bits(number(key))))
        } else {
            candidates.deal(group)
        };
        let Some(candidate) = own else { continue };
        let effort = if is_final { effort } else { search.quick };
        let (error, packed) = encoder.fit(candidate, is_final.then_some(group), effort);
        if is_final {
            (min_error, words) = (min_error.min(error), packed.where_less(error, min_error, words));
        } else {
            finalists.add(key(error, candidate));
        }
    }
    words.0
}

impl<B: TexelBlock<L>, L: Lanes> Bc7Encoder<B, L> {
    /// Fits every part of a candidate and returns the total error. A finalist is fitted by the
    /// whole `group`, and its encoded words are returned too. Otherwise they are zero.
    #[inline(always)]
    fn fit(
        &self,
        candidate: L,
        group: Option<impl ThreadGroup<L>>,
        effort: Effort,
    ) -> (L, ColorVec<L, 4>) {
        let zero = candidate.splat(0.0);
        let [parts, mut error] =
            L::lanewise([candidate, self.alpha.opaque_error], |[candidate, opaque_error]| {
                let candidate = Candidate(candidate.to_bits());
                [candidate.parts() as f32, if candidate.has_alpha() { 0.0 } else { opaque_error }]
            });
        let mut words = ColorVec::splat(zero);
        let mut part = 0;
        while (parts - zero.splat(part as f32)).any_positive() {
            let fit = self.line(candidate, part).fit(group, effort);
            error = error + fit.error;
            if group.is_some() {
                words = self.pack(candidate, part, &fit, words);
            }
            part += 1;
        }
        (error, words)
    }

    #[inline(always)]
    fn line(&self, candidate: L, part: u32) -> LineFitter<B, L, Bc7Coding> {
        // The mask needs a table lookup, which would stop the second closure from vectorising.
        let [texel_mask] = L::lanewise(
            [candidate, self.block.valid_mask()],
            #[inline(always)]
            |[candidate, valid]| {
                [f32::from_bits(
                    Candidate(candidate.to_bits()).part(part).texels() & valid.to_bits(),
                )]
            },
        );
        let [channels, max_value, expansion, max_index, has_p_bit, neither, one, both] =
            L::lanewise(
                [candidate, self.alpha.fixed],
                #[inline(always)]
                |[candidate, fixed_alpha]| {
                    let part = Candidate(candidate.to_bits()).part(part);
                    let is_fixed = fixed_alpha >= 0.0;
                    let bits = part.precision as i32;
                    // Alpha shares its P-bits with the colour, so a fixed alpha dictates them.
                    let is_constrained = is_fixed && part.channels & 8 != 0;
                    let cost = |is_forbidden| if is_forbidden { FORBIDDEN } else { 0.0 };
                    [
                        f32::from_bits(if is_fixed { part.channels & 7 } else { part.channels }),
                        exp2i(bits) - 1.0,
                        exp2i(8 - bits) + exp2i(8 - 2 * bits),
                        exp2i(part.index_bits as i32) - 1.0,
                        if part.p_bits > 0 { 1.0 } else { 0.0 },
                        cost(is_constrained && fixed_alpha > 0.0),
                        cost(is_constrained || part.p_bits == 1),
                        cost(is_constrained && fixed_alpha == 0.0),
                    ]
                },
            );
        let max_value = ColorVec::splat(max_value);
        let expansion = ColorVec::splat(expansion);
        LineFitter {
            block: self.block,
            texel_mask,
            used: ColorVec::from_fn(
                #[inline(always)]
                |channel| bit(channels, channel as u32),
            ),
            max_index,
            coding: Bc7Coding,
            quantizer: Quantizer {
                max_value,
                expansion,
                has_p_bit,
                p_bit_costs: [neither, one, both],
            },
        }
    }

    /// Packs an endpoint into RGBA8, as raw bits.
    #[inline(always)]
    fn bytes(&self, ColorVec([r, g, b, a]): ColorVec<L, 4>) -> L {
        let base = r.splat(256.0);
        let a = a + self.alpha.fixed.max(r.splat(0.0));
        let joined = |[low, high]: [f32; 2]| [f32::from_bits(low as u32 | (high as u32) << 16)];
        L::lanewise([g.mul_add(base, r), a.mul_add(base, b)], joined)[0]
    }

    /// Returns `words` with the fields of one part added.
    #[inline(always)]
    fn pack(
        &self,
        candidate: L,
        part: u32,
        fit: &LineFit<L>,
        words: ColorVec<L, 4>,
    ) -> ColorVec<L, 4> {
        let [first, second] = fit.endpoints;
        let [w, x, y, z] = fit.indices.0;
        let [a, b, c, d] = words.0;
        ColorVec(L::lanewise(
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
