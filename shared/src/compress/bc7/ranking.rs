//! Ranks a block's partitions by how close their subsets lie to lines.
//!
//! The partitions are visited in a *tour*, in which few texels change subset from one to the next.
//! A subset's moments are then updated and not summed again. Those sums are exact, so the tour does
//! not affect the result.

use super::partitions::Subset;
use crate::compress::group::{Shortlist, ThreadGroup, key};
use crate::compress::moments::Moments;
use crate::compress::{TEXELS, TexelBlock};
use crate::float::reciprocal;
use crate::lanes::Lanes;

/// The fraction of a subset's variance along its line that is assumed to remain as error.
const LINE_LOSS: f32 = 0.007;

/// The partitions that a mode can use.
#[derive(Clone, Copy)]
pub enum Family {
    TwoSubsets,
    Mode0,
    Mode2,
}

/// A partition in a tour.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Stop {
    /// The masks of the subsets whose moments are summed, 16 bits each. The last subset's moments
    /// come by subtraction. With two subsets, the smaller is summed and the upper mask is empty.
    masks: u32,
    partition: u32,
}

/// The tours of the three families, one after another.
static STOPS: [Stop; 144] = {
    let mut stops = [Stop { masks: 0, partition: 0 }; _];
    let (two_subsets, rest) = stops.split_at_mut(64);
    let (mode_0, mode_2) = rest.split_at_mut(16);
    plan_tour(2, two_subsets);
    plan_tour(3, mode_0);
    plan_tour(3, mode_2);
    stops
};

/// Orders the first `stops.len()` partitions that have this many `subsets`. Each step goes to the
/// unvisited partition that moves the fewest texels.
const fn plan_tour(subsets: u32, stops: &mut [Stop]) {
    let (mut visited, mut previous) = (0_u64, 0);
    let mut step = 0;
    while step < stops.len() {
        let (mut partition, mut least) = (0, u32::MAX);
        while partition < stops.len() as u32 {
            let [first, second, third] = Subset::all(subsets, partition);
            let is_smaller = subsets == 2 && first.texels().count_ones() < TEXELS / 2;
            let masks = if is_smaller { first } else { second }.texels() | third.texels() << TEXELS;
            let distance = (masks ^ previous).count_ones();
            if visited >> partition & 1 == 0 && distance < least {
                (stops[step], least) = (Stop { masks, partition }, distance);
            }
            partition += 1;
        }
        visited |= 1 << stops[step].partition;
        previous = stops[step].masks;
        step += 1;
    }
}

/// Returns the best partitions of `family` whose keys are above `after`, judged on the first `N`
/// channels. Each thread of the group takes a stretch of the tour.
#[inline(always)]
pub fn rank<const N: usize, L: Lanes, B: TexelBlock<L>, T: ThreadGroup<L>>(
    block: B,
    group: T,
    family: Family,
    after: L,
) -> Shortlist<L> {
    let zero = after.splat(0.0);
    let (start, length, has_three_subsets) = match family {
        Family::TwoSubsets => (0, 64 / T::SIZE, false),
        Family::Mode0 => (64, 16 / T::SIZE, true),
        Family::Mode2 => (80, 64 / T::SIZE, true),
    };
    let [mut all, mut first, mut second] = [Moments::<L, N>::empty(zero); _];
    update(&mut all, block, 0, 0xffff);
    let mut shortlist = Shortlist::new(zero);
    let mut previous = 0;
    for step in 0..length {
        let index = (start + group.rank() * length + step) as usize;
        let Stop { masks, partition } = STOPS[index.min(STOPS.len() - 1)];
        let mut rest = all;
        update(&mut first, block, previous & 0xffff, masks & 0xffff);
        rest.remove(&first);
        let mut cost = add_cost(&first, (masks & 0xffff).count_ones(), zero);
        if has_three_subsets {
            update(&mut second, block, previous >> TEXELS, masks >> TEXELS);
            rest.remove(&second);
            cost = add_cost(&second, (masks >> TEXELS).count_ones(), cost);
        }
        cost = add_cost(&rest, TEXELS - masks.count_ones(), cost);
        let key = key(cost, zero.splat(f32::from_bits(partition)));
        shortlist.add(after.if_less(key, key, zero.splat(f32::MAX)));
        previous = masks;
    }
    shortlist
}

/// Turns the moments of the texels in the mask `from` into those of the mask `to`.
#[inline(always)]
fn update<L: Lanes, const N: usize>(
    moments: &mut Moments<L, N>,
    block: impl TexelBlock<L>,
    from: u32,
    to: u32,
) {
    let mut changes = from ^ to;
    while changes != 0 {
        let number = changes.trailing_zeros();
        let sign = if to >> number & 1 == 0 { -1.0 } else { 1.0 };
        moments.add(block.texel(number).resized(), moments.count.splat(sign));
        changes &= changes - 1;
    }
}

/// Returns `cost` plus the estimated error of a subset of `count` texels.
#[inline(always)]
fn add_cost<L: Lanes, const N: usize>(moments: &Moments<L, N>, count: u32, cost: L) -> L {
    moments.residual(LINE_LOSS).mul_add(cost.splat(reciprocal::<2>(count as f32)), cost)
}
