//! Finds the ways to divide a block among several lines that suit it.
//!
//! A *division* is a [`DivisionKind`] with a *detail*: the channel that gets a second plane, or the
//! number of a partition pattern. To find patterns, the texels are split by their position along an
//! axis of their colours. The patterns whose masks differ least from that split are then rated by
//! how well a line fits each partition.

use bytemuck::NoUninit;

use super::block::{Block, INSIDE, Memory};
use super::line::Subset;
use super::queue::Queue;
use super::spread::{Moments, Spread, scale_color};
use super::tables::{PATTERN_BITS, PATTERN_GROUP, Patterns, Table};
use super::{DivisionKind, FORBIDDEN, keyed, take_number, unrolled};
use crate::compress::ColorVec;
use crate::compress::group::Shortlist;
use crate::compress::packed::BitLanes;

const GROUP: usize = PATTERN_GROUP as usize;

/// The details of a block's divisions, ordered by kind.
pub type Divisions<L> = Queue<L, 16>;

/// The size of the search.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Search {
    /// The number of divisions of each [`DivisionKind`]. They must fit in [`Divisions`].
    pub divisions: [u8; DivisionKind::COUNT as usize],
    /// The number of patterns that are rated for the split along the principal axis, and for the
    /// split along the second axis. A number over 8 must be a multiple of 8.
    pub matches: [u32; 2],
    /// The number of candidates that are fitted. They must fit in
    /// [`Candidates`](super::Candidates).
    pub candidates: u32,
}

impl Search {
    /// Returns the number of divisions of one kind.
    #[inline(always)]
    pub fn divisions(&self, kind: DivisionKind) -> u32 {
        u32::from_le_bytes(self.divisions) >> (8 * kind as u32) & 0xff
    }
}

/// Returns the best divisions of each kind.
#[inline(always)]
pub fn divide<L: BitLanes, const C: usize>(
    block: &mut Block<L, impl Memory<L>, impl Table, C>,
) -> Divisions<L> {
    let search = &block.settings.search;
    let whole = block.moments(INSIDE);
    let mut divisions = Queue([block.zero.bits(); 4]);
    let mut count = search.divisions(DivisionKind::Single);
    for number in 1..DivisionKind::COUNT {
        let kind = DivisionKind::numbered(number);
        if search.divisions(kind) == 0 {
            continue;
        }
        let mut ranked = match kind.partitions() {
            1 => block.rank_channels(&whole),
            _ => block.rank_patterns(kind, &whole, search),
        };
        for _ in 0..search.divisions(kind) {
            divisions.insert(count, take_number(&mut ranked, PATTERN_BITS));
            count += 1;
        }
    }
    divisions
}

impl<L: BitLanes, M: Memory<L>, T: Table, const C: usize> Block<'_, L, M, T, C> {
    /// Ranks the channels by how well a line fits the other ones.
    #[inline(always)]
    fn rank_channels(&self, whole: &Moments<L, C>) -> Shortlist<L> {
        let spread = whole.spread(self.color(0));
        let mut ranked = Shortlist::new(self.zero);
        for channel in 0..C as u32 {
            let detail = self.zero.splat_bits(channel);
            let others = Subset::new(DivisionKind::DualPlane, detail, 0, 0).channels;
            let (_, along) = spread.principal_axis(others);
            let cost = spread.variance(others) - along + self.tint_penalty(others);
            ranked.add(keyed(cost, detail, PATTERN_BITS));
        }
        ranked
    }

    /// Forbids a plane that has only some of red, green and blue if the block is grey.
    #[inline(always)]
    pub(super) fn tint_penalty(&self, first_plane: ColorVec<L, C>) -> L {
        let keeps_grey = first_plane[0] * first_plane[1] * first_plane[2];
        (self.zero.splat(1.0) - keeps_grey.max(self.has_chroma)).times(FORBIDDEN)
    }

    /// Sets each texel's partition from the pattern with this number.
    #[inline(always)]
    pub(super) fn set_pattern(&mut self, kind: DivisionKind, pattern: L::Bits) {
        let directory = &self.settings.directory;
        let patterns = directory.patterns(self.table, kind);
        let words = directory.mask_words();
        let one = self.zero.splat_bits(1);
        for word in 0..words {
            let mut masks = [self.zero.bits(); 2];
            for mask in (0..kind.partitions() - 1).rev() {
                let bits: L = self.table.words(
                    pattern,
                    #[inline(always)]
                    |pattern| patterns.offset(patterns.limit(pattern), mask, word, words),
                );
                masks = [bits.bits(), masks[0]];
            }
            for number in 32 * word..self.texels().min(32 * word + 32) {
                let inside = self.state(number) >> INSIDE as usize & one;
                let [second, third] = [masks[0] & inside, masks[1] & inside];
                let first = inside - second - third;
                self.set_state(
                    number,
                    first | second << 1 | third << 2 | inside << INSIDE as usize,
                );
                masks = [masks[0] >> 1, masks[1] >> 1];
            }
        }
    }

    /// Returns the best patterns of this `kind`. `whole` describes all of the block's texels.
    #[inline(always)]
    fn rank_patterns(
        &mut self,
        kind: DivisionKind,
        whole: &Moments<L, C>,
        search: &Search,
    ) -> Shortlist<L> {
        let patterns = self.settings.directory.patterns(self.table, kind);
        let all = ColorVec::splat(self.zero.splat(1.0));
        let pivot = self.color(0);
        // The fraction of a line's variance that its weights lose grows with the block.
        let weight_noise = 0.0007 * self.texels() as f32;
        let mut spread = whole.spread(pivot);
        let mut ranked = Shortlist::new(self.zero);
        for split in 0..2 {
            let count = if split == 0 { search.matches[0] } else { search.matches[1] };
            let (axis, variance) = spread.principal_axis(all);
            if count > 0 {
                self.store_split(
                    kind,
                    &spread,
                    scale_color(axis, spread.per_color_scale.reciprocal::<2>()),
                );
            }
            spread = spread.across(axis, variance);
            // A shortlist holds eight patterns, so more are taken from several parts of the table.
            let parts = count.div_ceil(8);
            for part in 0..parts {
                let groups = patterns.groups * part / parts..patterns.groups * (part + 1) / parts;
                let mut matches = self.match_patterns(kind, patterns, groups);
                for _ in 0..count / parts {
                    let pattern = take_number(&mut matches, PATTERN_BITS);
                    self.set_pattern(kind, pattern);
                    let mut rest = *whole;
                    let mut cost = self.zero;
                    for partition in 0..kind.partitions() {
                        let is_last = partition + 1 == kind.partitions();
                        let moments = if is_last { rest } else { self.moments(partition) };
                        rest = rest.without(&moments);
                        let spread = moments.spread(pivot);
                        let (_, along) = spread.principal_axis(all);
                        cost = along.mul_add(
                            self.zero.splat(weight_noise - 1.0),
                            cost + spread.variance(all),
                        );
                    }
                    ranked.add(keyed(cost, pattern, PATTERN_BITS));
                }
            }
        }
        ranked
    }

    /// Stores in the tail a mask for each boundary between the partitions, which selects the texels
    /// that lie beyond it on `axis`.
    #[inline(always)]
    fn store_split(&mut self, kind: DivisionKind, spread: &Spread<L, C>, axis: ColorVec<L, C>) {
        let zero = self.zero;
        let mut low = zero;
        let mut high = zero;
        for number in 0..self.texels() {
            let position = (self.color(number) - spread.mean).dot(axis);
            low = low.min(position);
            high = high.max(position);
        }
        let words = self.settings.directory.mask_words();
        for boundary in 0..kind.partitions() - 1 {
            let threshold = match (kind, boundary) {
                (DivisionKind::TwoPartitions, _) => (low + high).times(0.17),
                (_, 0) => low.times(0.3),
                _ => high.times(0.3),
            };
            for word in 0..words {
                let mut mask = zero.bits();
                for number in (32 * word..self.texels().min(32 * word + 32)).rev() {
                    let position = (self.color(number) - spread.mean).dot(axis);
                    let bit = threshold.bits_if_less(position, zero.splat_bits(1), zero.bits());
                    mask = mask << 1 | bit;
                }
                self.memory.store(self.tail() + boundary * words + word, L::with_bits(mask));
            }
        }
    }

    /// Returns the patterns that agree best with the stored split, at most one from each group.
    #[inline(always)]
    fn match_patterns(
        &self,
        kind: DivisionKind,
        patterns: Patterns,
        groups: core::ops::Range<u32>,
    ) -> Shortlist<L> {
        let zero = self.zero;
        let words = self.settings.directory.mask_words();
        let texels = zero.splat(self.texels() as f32);
        let mut matches = Shortlist::new(zero);
        for group in groups {
            let mut totals = [zero; GROUP];
            for boundary in 0..kind.partitions() - 1 {
                let mut nearest = [texels; GROUP];
                for mask in 0..patterns.masks_per_pattern {
                    let mut counts = [zero.bits(); GROUP];
                    for word in 0..words {
                        let split = self.memory.load(self.tail() + boundary * words + word).bits();
                        let offset = patterns.offset(group * PATTERN_GROUP, mask, word, words);
                        let masks: [[u32; 4]; 2] =
                            [self.table.read(offset), self.table.read(offset + 16)];
                        unrolled!(member in GROUP => {
                            let mask = zero.splat_bits(masks[member / 4][member % 4]);
                            counts[member] = counts[member] + L::count_ones(split ^ mask);
                        });
                    }
                    // A mask matches as well as its complement does.
                    unrolled!(member in GROUP => {
                        let count = L::from_byte(counts[member], 0);
                        nearest[member] = nearest[member].min(count).min(texels - count);
                    });
                }
                unrolled!(member in GROUP => totals[member] = totals[member] + nearest[member]);
            }
            let mut best = zero.splat(f32::MAX);
            unrolled!(member in GROUP => {
                let pattern = zero.splat_bits(group * PATTERN_GROUP + member as u32);
                best = best.min(keyed(totals[member], pattern, PATTERN_BITS));
            });
            matches.add(best);
        }
        matches
    }
}
