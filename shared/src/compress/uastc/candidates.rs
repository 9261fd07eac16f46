//! Chooses the modes and patterns that are worth fitting.

use core::ops::Range;

use super::Settings;
use super::layout::{Mode, PATTERN_FAMILIES, Pattern, SOLID};
use crate::compress::bc7::AlphaStats;
use crate::compress::group::{Shortlist, SingleThread, key};
use crate::compress::moments::Moments;
use crate::compress::packed::BitLanes;
use crate::compress::{TEXELS, TexelBlock};
use crate::float::reciprocal;

/// A mode's number above five bits of its selector.
#[derive(Clone, Copy)]
pub struct Candidate(pub u32);

impl Candidate {
    /// The bits that a candidate takes.
    pub const MASK: u32 = 0x3ff;
    pub const SOLID: Self = Self::new(SOLID, 0);
    const SELECTOR_MASK: u32 = 0x1f;

    const fn new(mode: u32, selector: u32) -> Self {
        Self(mode << Self::SELECTOR_MASK.count_ones() | selector)
    }

    #[inline(always)]
    pub fn mode(self) -> &'static Mode {
        Mode::numbered(self.0 >> Self::SELECTOR_MASK.count_ones())
    }

    #[inline(always)]
    pub fn selector(self) -> u32 {
        self.0 & Self::SELECTOR_MASK
    }

    /// Returns the mask of the texels in a subset or plane, and the mask of its RGBA8 channels.
    /// Beyond the last part, there are no texels.
    #[inline(always)]
    pub fn part(self, part: u32) -> [u32; 2] {
        let mode = self.mode();
        let second_plane = mode.second_plane_mask(self.selector());
        match part {
            1 if second_plane != 0 => [Pattern::WHOLE.texels(0), second_plane],
            _ => [mode.pattern(self.selector()).texels(part), !second_plane],
        }
    }
}

/// A candidate for each kind of block: opaque colour, opaque grey, colour with alpha, and grey with
/// alpha.
type Choices = [Candidate; 4];

/// The single-subset candidates, most useful first. Only mode 13 can always satisfy the alpha
/// bounds.
static SINGLE_SUBSET: [Choices; 12] = {
    const fn row(choices: [(u32, u32); 4]) -> Choices {
        let [a, b, c, d] = choices;
        [
            Candidate::new(a.0, a.1),
            Candidate::new(b.0, b.1),
            Candidate::new(c.0, c.1),
            Candidate::new(d.0, d.1),
        ]
    }
    [
        row([(0, 0), (15, 0), (12, 0), (15, 0)]),
        row([(5, 0), (18, 0), (10, 0), (12, 0)]),
        row([(6, 0), (5, 0), (11, 3), (17, 0)]),
        row([(6, 2), (1, 0), (13, 3), (13, 3)]),
        row([(1, 0), (0, 0), (0, 0), (18, 0)]),
        row([(18, 0), (6, 0), (14, 0), (14, 0)]),
        row([(6, 1), (6, 2), (11, 2), (0, 0)]),
        row([(13, 0), (6, 1), (11, 0), (10, 0)]),
        row([(13, 2), (13, 0), (5, 0), (5, 0)]),
        row([(13, 1), (13, 2), (11, 1), (11, 3)]),
        row([(12, 0), (13, 1), (6, 0), (1, 0)]),
        row([(10, 0), (12, 0), (6, 2), (11, 0)]),
    ]
};

/// The modes in which patterns are tried: two for the first family, and one for each of the others.
static PARTITIONED: [Choices; 4] = {
    const fn row([a, b, c, d]: [u32; 4]) -> Choices {
        [Candidate::new(a, 0), Candidate::new(b, 0), Candidate::new(c, 0), Candidate::new(d, 0)]
    }
    [row([4, 16, 9, 16]), row([2, 2, 4, 9]), row([7; 4]), row([3; 4])]
};

/// The fraction of a subset's variance along its line that is assumed to remain as error.
const LINE_LOSS: f32 = 0.03;
/// A block is tried in the grey modes if the sum of its texels' squared chroma is at most this.
const NEARLY_GREY: f32 = 16.0;
/// A translucent block is tried in the modes without alpha if that adds no more error than this.
const NEARLY_OPAQUE: f32 = 50.0;

/// Produces a block's candidates.
pub struct Candidates<'a, B, L> {
    block: B,
    settings: &'a Settings,
    /// Positive if the block needs a mode with alpha.
    alpha_excess: L,
    /// Positive if the block is too colourful for a grey mode.
    color_excess: L,
    patterns: Shortlist<L>,
    /// The key of the pattern most recently taken from the shortlist.
    pattern: L,
}

impl<'a, B: TexelBlock<L>, L: BitLanes> Candidates<'a, B, L> {
    #[inline(always)]
    pub fn new(block: B, settings: &'a Settings, alpha: AlphaStats<L>) -> Self {
        let zero = alpha.fixed.splat(0.0);
        let mut color_excess = zero.splat(-NEARLY_GREY);
        block.for_each_texel(
            #[inline(always)]
            |number| {
                let texel = block.texel(number);
                let (red, blue) = (texel[0] - texel[1], texel[2] - texel[1]);
                color_excess = red.mul_add(red - blue, blue.mul_add(blue, color_excess));
            },
        );
        Self {
            block,
            settings,
            alpha_excess: alpha.opaque_error
                - zero.splat(if B::IS_TRANSLUCENT { NEARLY_OPAQUE } else { 0.0 }),
            color_excess,
            patterns: Shortlist::new(zero),
            pattern: zero,
        }
    }

    /// Returns [`Candidate`] `number` as raw bits, and whether it is mode 6 for opaque colour. The
    /// numbers must be asked for in order.
    #[inline(always)]
    pub fn get(&mut self, number: u32) -> (L, bool) {
        let Settings { single_subset, patterns: [first, second, _], .. } = *self.settings;
        let Some(slot) = number.checked_sub(single_subset) else {
            let choices = SINGLE_SUBSET[(number as usize).min(SINGLE_SUBSET.len() - 1)];
            return (self.choose(choices), choices[0].mode().number == 6);
        };
        let [two, mode_7, three] = PATTERN_FAMILIES;
        let (row, rank, family) = match slot.checked_sub(2 * first) {
            None => (slot % 2, slot / 2, two),
            Some(rank) if rank < second => (2, rank, mode_7),
            Some(rank) => (3, rank - second, three),
        };
        if row != 1 {
            if rank == 0 {
                self.rank_patterns(family);
            }
            self.pattern = self.patterns.take(SingleThread);
        }
        let selector = self.pattern.bits() & self.pattern.splat_bits(Candidate::SELECTOR_MASK);
        (L::with_bits(self.choose(PARTITIONED[row as usize]).bits() | selector), false)
    }

    #[inline(always)]
    fn choose(&self, [color, grey, color_alpha, grey_alpha]: Choices) -> L {
        let zero = self.pattern.splat(0.0);
        let opaque =
            zero.bits_if_less(self.color_excess, zero.splat_bits(color.0), zero.splat_bits(grey.0));
        let with_alpha = zero.bits_if_less(
            self.color_excess,
            zero.splat_bits(color_alpha.0),
            zero.splat_bits(grey_alpha.0),
        );
        L::with_bits(zero.bits_if_less(self.alpha_excess, with_alpha, opaque))
    }

    /// Refills the shortlist with the patterns of `family` whose subsets lie closest to lines.
    #[inline(always)]
    fn rank_patterns(&mut self, family: Range<u32>) {
        let zero = self.pattern.splat(0.0);
        let all = self.moments(Pattern::WHOLE.texels(0));
        self.patterns = Shortlist::new(zero);
        for number in family.clone() {
            let pattern = Pattern::numbered(number);
            // The last subset's moments come cheaply by subtraction, so it should be a large one.
            let is_second_large = pattern.texels(1).count_ones() > TEXELS / 2;
            let mut texels = pattern.texels(if is_second_large { 0 } else { 1 });
            let mut next = pattern.texels(2);
            let mut rest = all;
            let mut rest_count = TEXELS;
            let mut cost = zero;
            while texels != 0 {
                let part = self.moments(texels);
                rest.remove(&part);
                rest_count -= texels.count_ones();
                cost = cost
                    + part.residual(LINE_LOSS).times(reciprocal::<2>(texels.count_ones() as f32));
                (texels, next) = (next, 0);
            }
            cost = cost + rest.residual(LINE_LOSS).times(reciprocal::<2>(rest_count as f32));
            self.patterns.add(key(cost, zero.splat(f32::from_bits(number - family.start))));
        }
    }

    #[inline(always)]
    fn moments(&self, mut texels: u32) -> Moments<L, 4> {
        let mut moments = Moments::empty(self.pattern.splat(0.0));
        while texels != 0 {
            moments.add(self.block.texel(texels.trailing_zeros()), self.pattern.splat(1.0));
            texels &= texels - 1;
        }
        moments
    }
}
