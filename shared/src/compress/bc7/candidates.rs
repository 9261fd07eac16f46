//! Chooses the modes and partitions that are worth fitting.

use super::layout::Candidate;
use super::ranking::{self, Family};
use super::{AlphaStats, Search};
use crate::compress::TexelBlock;
use crate::compress::group::{SHORTLIST_LEN, Shortlist, ThreadGroup, number};
use crate::lanes::Lanes;

/// The single-subset candidates, most useful first. The columns are for blocks with nearly uniform
/// alpha, blocks with varying alpha, and translucent blocks.
///
/// Mode 5 can store any solid colour exactly, and only its separate alpha line can always satisfy
/// the alpha bounds.
static SINGLE_SUBSET: [[Candidate; 3]; 13] = {
    use Candidate as C;
    [
        [C::new(6, 0), C::new(6, 0), C::new(5, 0)],
        [C::new(5, 1), C::new(4, 0), C::new(4, 0)],
        [C::new(5, 3), C::new(5, 0), C::new(6, 0)],
        [C::new(4, 1), C::new(4, 4), C::new(4, 4)],
        [C::new(4, 3), C::new(5, 3), C::new(5, 3)],
        [C::new(5, 2), C::new(5, 1), C::new(5, 1)],
        [C::new(4, 5), C::new(4, 3), C::new(4, 3)],
        [C::new(4, 7), C::new(4, 7), C::new(4, 7)],
        [C::new(5, 0), C::new(4, 1), C::new(4, 1)],
        [C::new(4, 2), C::new(4, 5), C::new(4, 5)],
        [C::new(4, 6), C::new(5, 2), C::new(5, 2)],
        [C::new(4, 0), C::new(4, 2), C::new(4, 2)],
        [C::new(4, 4), C::new(4, 6), C::new(4, 6)],
    ]
};

/// Alpha counts as nearly uniform if its range is below this.
const UNIFORM_ALPHA: f32 = 8.0;
/// A block is nearly opaque if dropping its alpha adds less error than this.
const NEARLY_OPAQUE: f32 = 16.5;

/// Produces a block's candidates one by one. Every thread of a group gets the same sequence.
pub struct Candidates<B, L> {
    block: B,
    search: Search,
    alpha: AlphaStats<L>,
    produced: u32,
    partitions: Shortlist<L>,
    /// The key of the partition most recently taken from the shortlist.
    partition: L,
}

impl<B: TexelBlock<L>, L: Lanes> Candidates<B, L> {
    #[inline(always)]
    pub fn new(block: B, search: Search, alpha: AlphaStats<L>) -> Self {
        let zero = alpha.range.splat(0.0);
        Self {
            block,
            search,
            alpha,
            produced: 0,
            partitions: Shortlist::new(zero),
            partition: zero,
        }
    }

    #[inline(always)]
    pub fn has_next(&self) -> bool {
        self.produced < self.search.candidates()
    }

    /// Gives each thread of the group one candidate, as long as there are any.
    #[inline(always)]
    pub fn deal<T: ThreadGroup<L>>(&mut self, group: T) -> Option<L> {
        let mut own = None;
        for rank in 0..T::SIZE {
            if self.has_next() {
                let candidate = self.next(group);
                own = if rank == group.rank() { Some(candidate) } else { own };
            }
        }
        own
    }

    /// Returns the next [`Candidate`], as raw bits.
    #[inline(always)]
    fn next(&mut self, group: impl ThreadGroup<L>) -> L {
        let Search { single_subset, two_subset_partitions, modes_per_partition, mode_0, .. } =
            self.search;
        let zero = self.partition.splat(0.0);
        let produced = self.produced;
        let two_subset_count = two_subset_partitions * modes_per_partition;
        self.produced += 1;
        let (modes, partition_rank, mode_slot, family) = match produced.checked_sub(single_subset) {
            None => {
                let [uniform, varying, translucent] =
                    SINGLE_SUBSET[(produced as usize).min(SINGLE_SUBSET.len() - 1)];
                if B::IS_TRANSLUCENT {
                    return zero.splat(f32::from_bits(translucent.0));
                }
                return select_below(self.alpha.range, UNIFORM_ALPHA, [uniform, varying]);
            }
            Some(slot) if slot < two_subset_count => {
                let mode_slot = slot % modes_per_partition;
                let modes = match mode_slot {
                    0 => [1, 7],
                    1 => [3, 1],
                    _ => [7, 3],
                };
                (modes, slot / modes_per_partition, mode_slot, Family::TwoSubsets)
            }
            Some(slot) if slot < two_subset_count + mode_0 => {
                ([0, 0], slot - two_subset_count, 0, Family::Mode0)
            }
            Some(slot) => ([2, 2], slot - two_subset_count - mode_0, 0, Family::Mode2),
        };
        if mode_slot == 0 {
            if partition_rank.is_multiple_of(SHORTLIST_LEN as u32) {
                let after = if partition_rank == 0 { zero } else { self.partition };
                self.partitions = match B::CHANNELS {
                    3 => ranking::rank::<3, _, _, _>(self.block, group, family, after),
                    _ => ranking::rank::<4, _, _, _>(self.block, group, family, after),
                };
            }
            self.partition = self.partitions.take(group);
        }
        let pair = [Candidate::new(modes[0], 0), Candidate::new(modes[1], 0)];
        let mode = select_below(self.alpha.opaque_error, NEARLY_OPAQUE, pair);
        L::lanewise([mode, self.partition], |[mode, key]| {
            [f32::from_bits(mode.to_bits() | number(key))]
        })[0]
    }
}

/// Selects the first candidate in the lanes where `value < threshold`, and the second in the rest.
#[inline(always)]
fn select_below<L: Lanes>(value: L, threshold: f32, [first, second]: [Candidate; 2]) -> L {
    let first = f32::from_bits(first.0);
    let second = f32::from_bits(second.0);
    value.if_less(value.splat(threshold), value.splat(first), value.splat(second))
}
