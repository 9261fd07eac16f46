//! The threads that share one block's search.

use crate::lanes::Lanes;

/// Every member calls each method at the same point. The result of a search is the same for any
/// size.
pub trait Team<L: Lanes>: Copy {
    /// How many members it has.
    const SIZE: u32;

    /// This member's number.
    fn rank(self) -> u32;
    /// The least of the members' values.
    fn least(self, value: L) -> L;
    /// The rank of the first member that has the least.
    fn leader(self, value: L) -> u32;
    /// The value of the member with that rank.
    fn share(self, value: L, rank: u32) -> L;
}

/// A team of one.
#[derive(Clone, Copy)]
pub struct Solo;

impl<L: Lanes> Team<L> for Solo {
    const SIZE: u32 = 1;

    #[inline(always)]
    fn rank(self) -> u32 {
        0
    }

    #[inline(always)]
    fn least(self, value: L) -> L {
        value
    }

    #[inline(always)]
    fn leader(self, _value: L) -> u32 {
        0
    }

    #[inline(always)]
    fn share(self, value: L, _rank: u32) -> L {
        value
    }
}

/// The size of a GPU's team, and the most trials in a round of a fit.
pub const MEMBERS: u32 = 8;

/// The best few of the numbers that a team has rated.
///
/// A *key* is a cost with its number in the last nine bits, so no two are equal.
#[derive(Clone, Copy)]
pub(super) struct Shortlist<L>([L; SHORTLIST]);

/// How many can be taken from a shortlist.
pub(super) const SHORTLIST: usize = 8;
const NUMBER: u32 = 0x1ff;

/// The key of `number`, which holds bits, at a `cost` that is over −1.
#[inline(always)]
pub(super) fn key<L: Lanes>(cost: L, number: L) -> L {
    let joined = |[cost, number]: [f32; 2]| {
        [f32::from_bits((cost + 2.0).to_bits() & !NUMBER | number.to_bits())]
    };
    L::lanewise([cost, number], joined)[0]
}

/// The number in a key.
#[inline(always)]
pub(super) fn number(key: f32) -> u32 {
    key.to_bits() & NUMBER
}

impl<L: Lanes> Shortlist<L> {
    #[inline(always)]
    pub fn new(any: L) -> Self {
        Self([any.splat(f32::MAX); SHORTLIST])
    }

    #[inline(always)]
    pub fn add(&mut self, mut key: L) {
        for place in &mut self.0 {
            (*place, key) = (place.lesser(key), place.greater(key));
        }
    }

    /// Takes the least key that any member has.
    #[inline(always)]
    pub fn take(&mut self, team: impl Team<L>) -> L {
        let (own, least) = (self.0[0], team.least(self.0[0]));
        let mut next = own.splat(f32::MAX);
        for place in self.0.iter_mut().rev() {
            (*place, next) = (least.if_less(own, *place, next), *place);
        }
        least
    }
}
