//! The modes and partitions that are worth a fit.

use super::layout::Candidate;
use super::partitions::Subset;
use super::{Alpha, Search};
use crate::compress::moments::Moments;
use crate::compress::team::{SHORTLIST, Shortlist, Team, key, number};
use crate::compress::{Block, TEXELS};
use crate::lanes::Lanes;

/// The candidates of one subset, the most useful first: for a block whose alpha is nearly even, for
/// one whose alpha is not, and for a translucent one. Mode 5 holds any one colour exactly, and
/// only its own alpha can always keep to its bounds.
static WHOLE: [[Candidate; 3]; 13] = {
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

/// The share of a subset's spread along its line that is taken to be left as error.
const ALONG: f32 = 0.007;
/// Alpha whose range is under this is nearly even.
const EVEN_ALPHA: f32 = 8.0;
/// A block is nearly opaque if dropping its alpha costs less than this.
const NEARLY_OPAQUE: f32 = 16.5;

/// Gives a block's candidates in turn, the same to every member of a team.
pub struct Candidates<B, L> {
    block: B,
    search: Search,
    alpha: Alpha<L>,
    given: u32,
    partitions: Shortlist<L>,
    /// The key of the last that was taken.
    partition: L,
}

impl<B: Block<L, 4>, L: Lanes> Candidates<B, L> {
    #[inline(always)]
    pub fn new(block: B, search: Search, alpha: Alpha<L>) -> Self {
        let zero = alpha.range.splat(0.0);
        Self { block, search, alpha, given: 0, partitions: Shortlist::new(zero), partition: zero }
    }

    #[inline(always)]
    pub fn are_left(&self) -> bool {
        self.given < self.search.candidates()
    }

    /// The next, as bits.
    #[inline(always)]
    pub fn next(&mut self, team: impl Team<L>) -> L {
        let (Search { whole, halves, modes_of_halves, mode_0, .. }, zero) =
            (self.search, self.partition.splat(0.0));
        let (given, of_halves) = (self.given, halves * modes_of_halves);
        self.given += 1;
        let (modes, place, turn, subsets, among) = match given.checked_sub(whole) {
            None => {
                let [even, uneven, translucent] = WHOLE[(given as usize).min(WHOLE.len() - 1)];
                if B::IS_TRANSLUCENT {
                    return zero.splat(f32::from_bits(translucent.0));
                }
                return either(self.alpha.range, EVEN_ALPHA, [even, uneven]);
            }
            Some(slot) if slot < of_halves => {
                let turn = slot % modes_of_halves;
                let modes = match turn {
                    0 => [1, 7],
                    1 => [3, 1],
                    _ => [7, 3],
                };
                (modes, slot / modes_of_halves, turn, 2, 64)
            }
            Some(slot) if slot < of_halves + mode_0 => ([0, 0], slot - of_halves, 0, 3, 16),
            Some(slot) => ([2, 2], slot - of_halves - mode_0, 0, 3, 64),
        };
        if turn == 0 {
            if place.is_multiple_of(SHORTLIST as u32) {
                self.rank(team, subsets, among, if place == 0 { zero } else { self.partition });
            }
            self.partition = self.partitions.take(team);
        }
        let pair = [Candidate::new(modes[0], 0), Candidate::new(modes[1], 0)];
        let mode = either(self.alpha.opaque_error, NEARLY_OPAQUE, pair);
        L::lanewise([mode, self.partition], |[mode, key]| {
            [f32::from_bits(mode.to_bits() | number(key))]
        })[0]
    }

    /// Shortlists the partitions whose subsets lie nearest to lines, from those of the first
    /// `among` whose keys are over `after`. Each member rates its share.
    #[inline(always)]
    fn rank<T: Team<L>>(&mut self, team: T, subsets: u32, among: u32, after: L) {
        let (zero, all) = (after.splat(0.0), self.moments((1 << TEXELS) - 1));
        self.partitions = Shortlist::new(zero);
        let mut partition = team.rank();
        while partition < among {
            let [first, second, third] = Subset::all(subsets, partition);
            // The last subset is what the others leave, so it had better be the larger of two.
            let is_smaller = subsets == 2 && first.texels().count_ones() < TEXELS / 2;
            let (mut texels, mut rest, mut cost) =
                (if is_smaller { first } else { second }.texels(), all, zero);
            let mut left = TEXELS;
            for _ in 1..subsets {
                let (part, count) = (self.moments(texels), texels.count_ones());
                rest.remove(&part);
                cost = part.residue(ALONG).mul_add(zero.splat(inverse(count)), cost);
                (texels, left) = (third.texels(), left - count);
            }
            cost = rest.residue(ALONG).mul_add(zero.splat(inverse(left)), cost);
            let key = key(cost, zero.splat(f32::from_bits(partition)));
            self.partitions.add(after.if_less(key, key, zero.splat(f32::MAX)));
            partition += T::SIZE;
        }
    }

    #[inline(always)]
    fn moments(&self, mut texels: u32) -> Moments<L, 4> {
        let mut moments = Moments::none(self.partition.splat(0.0));
        while texels != 0 {
            moments.add(self.block.texel(texels.trailing_zeros()), self.partition.splat(1.0));
            texels &= texels - 1;
        }
        moments
    }
}

/// The first where `value` is under `edge`, and elsewhere the second.
#[inline(always)]
fn either<L: Lanes>(value: L, edge: f32, [first, second]: [Candidate; 2]) -> L {
    let (first, second) = (f32::from_bits(first.0), f32::from_bits(second.0));
    value.if_less(value.splat(edge), value.splat(first), value.splat(second))
}

#[inline(always)]
fn inverse(count: u32) -> f32 {
    crate::float::reciprocal::<2>(count as f32)
}
