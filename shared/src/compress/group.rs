//! The group of threads that cooperate on one block's search, and the shortlist of its best
//! results.

use crate::lanes::Lanes;

/// A group of threads that encode one block together: some lanes of a warp on the GPU, or a single
/// thread.
///
/// All threads of the group must call each method at the same point. A search gives the same result
/// for any group size.
pub trait ThreadGroup<L: Lanes>: Copy {
    /// The number of threads in the group.
    const SIZE: u32;

    /// Returns this thread's index within the group.
    fn rank(self) -> u32;
    /// Returns the minimum of `value` over the group.
    fn min(self, value: L) -> L;
    /// Returns the rank of the first thread that holds the minimum `value`.
    fn argmin(self, value: L) -> u32;
    /// Returns the `value` held by the thread with this `rank`.
    fn broadcast(self, value: L, rank: u32) -> L;
}

/// A group with only one thread.
#[derive(Clone, Copy)]
pub struct SingleThread;

impl<L: Lanes> ThreadGroup<L> for SingleThread {
    const SIZE: u32 = 1;

    #[inline(always)]
    fn rank(self) -> u32 {
        0
    }

    #[inline(always)]
    fn min(self, value: L) -> L {
        value
    }

    #[inline(always)]
    fn argmin(self, _value: L) -> u32 {
        0
    }

    #[inline(always)]
    fn broadcast(self, value: L, _rank: u32) -> L {
        value
    }
}

/// The size of a group on the GPU, which is also the maximum number of trials in one round of a
/// fit.
pub const GROUP_SIZE: u32 = 8;

/// The lowest-cost candidates or partitions that one thread has rated, as sorted [keys](key).
#[derive(Clone, Copy)]
pub(super) struct LowestKeys<L, const N: usize>([L; N]);

/// The [`SHORTLIST_LEN`] lowest keys.
pub(super) type Shortlist<L> = LowestKeys<L, SHORTLIST_LEN>;

/// The number of keys that can be taken from a [`Shortlist`].
pub(super) const SHORTLIST_LEN: usize = 8;
const NUMBER_MASK: u32 = 0x1ff;

/// Builds a sort key by replacing the low nine bits of a cost with `number`, so that no two keys
/// are equal. `number` is raw bits, and `cost` must be greater than −1.
#[inline(always)]
pub(super) fn key<L: Lanes>(cost: L, number: L) -> L {
    key_with_mask::<NUMBER_MASK, L>(cost, number)
}

/// Like [`key`], for a number that takes the bits of `MASK`.
#[inline(always)]
pub(super) fn key_with_mask<const MASK: u32, L: Lanes>(cost: L, number: L) -> L {
    let joined = |[cost, number]: [f32; 2]| {
        [f32::from_bits((cost + 2.0).to_bits() & !MASK | number.to_bits())]
    };
    L::lanewise([cost, number], joined)[0]
}

/// Extracts the number from a key.
#[inline(always)]
pub(super) fn number(key: f32) -> u32 {
    key.to_bits() & NUMBER_MASK
}

impl<L: Lanes, const N: usize> LowestKeys<L, N> {
    #[inline(always)]
    pub fn new(any: L) -> Self {
        Self([any.splat(f32::MAX); N])
    }

    #[inline(always)]
    pub fn add(&mut self, mut key: L) {
        for slot in &mut self.0 {
            (*slot, key) = (slot.min(key), slot.max(key));
        }
    }

    /// Removes and returns the lowest key in the shortlists of the whole group.
    #[inline(always)]
    pub fn take(&mut self, group: impl ThreadGroup<L>) -> L {
        let own = self.0[0];
        let min = group.min(self.0[0]);
        let mut next = own.splat(f32::MAX);
        for slot in self.0.iter_mut().rev() {
            (*slot, next) = (min.if_less(own, *slot, next), *slot);
        }
        min
    }
}
