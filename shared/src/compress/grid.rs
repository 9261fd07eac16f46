//! The ends that a format can store, and the choice among them.

use super::{Color, round};
use crate::lanes::Lanes;

/// The two ends of a line.
pub type Ends<L, const N: usize> = [Color<L, N>; 2];

/// The cost of what a format cannot store.
pub const BARRED: f32 = 1e12;

/// The codes of an end. With `BPTC` they are widened to bytes and mixed in integers, as BC7 has it.
/// The other formats define both in real numbers.
#[derive(Clone, Copy)]
pub struct Grid<L, const N: usize, const BPTC: bool> {
    /// The greatest code of each channel, with any P-bit as its last bit.
    pub top: Color<L, N>,
    /// What a code is multiplied by. With `BPTC` the product is then rounded down.
    pub widening: Color<L, N>,
    /// 1 if the channels of an end have one last bit, and otherwise 0.
    pub is_tied: L,
    /// 0 or [`BARRED`], for none, one and both of the ends having that bit set.
    pub odd_costs: [L; 3],
}

/// How the squared error grows in each channel as ends leave their best places.
#[derive(Clone, Copy)]
pub struct Bowl<L, const N: usize> {
    /// How far the second end's best place goes back when the first end moves by 1.
    pub lever: Color<L, N>,
    /// The error of that move, once the second has followed.
    pub first: Color<L, N>,
    /// The error of the second being 1 from its best place.
    pub second: Color<L, N>,
}

impl<L: Lanes, const N: usize> Grid<L, N, false> {
    /// Codes from 0 to `top` in each channel, which stand for 0 to 255.
    #[inline(always)]
    pub fn even(zero: L, top: [f32; N]) -> Self {
        Self {
            top: Color::of(|channel| zero.splat(top[channel])),
            widening: Color::of(|channel| zero.splat(255.0 / top[channel])),
            is_tied: zero,
            odd_costs: [zero; 3],
        }
    }
}

impl<L: Lanes, const N: usize, const BPTC: bool> Grid<L, N, BPTC> {
    /// What the nearest codes whose last bit is `odd` stand for.
    #[inline(always)]
    fn nearest(&self, wanted: Color<L, N>, odd: f32) -> Color<L, N> {
        Color::of(
            #[inline(always)]
            |channel| {
                let (top, widening) = (self.top[channel], self.widening[channel]);
                let half = wanted[channel].mul_add(top.times(0.5 / 255.0), top.splat(-0.5 * odd));
                let half =
                    round(half.greater(top.splat(0.0)).lesser(top.times(0.5) - top.splat(0.5)));
                let code = half.mul_add(top.splat(2.0), top.splat(odd));
                // The product is a multiple of 1/256, so this rounds it down.
                if BPTC {
                    round(code.mul_add(widening, top.splat(-0.498)))
                } else {
                    code * widening
                }
            },
        )
    }

    /// The best ends near `wanted`, in the channels where `used` is 1.
    ///
    /// Each end is tried on an even code and on an odd one, and the second makes up for the first's
    /// rounding. That choice is a P-bit's where there is one, and otherwise each channel's own.
    #[inline(always)]
    pub fn snap(&self, wanted: Ends<L, N>, bowl: Bowl<L, N>, used: Color<L, N>) -> Ends<L, N> {
        let zero = self.is_tied.splat(0.0);
        let (mut ends, mut least) = (wanted, Color::<L, N>::all(zero.splat(f32::MAX)));
        for odd in 0..2 {
            let first = self.nearest(wanted[0], odd as f32) * used;
            let moved = first - wanted[0];
            let (aim, start) =
                (moved.mul_add_each(-bowl.lever, wanted[1]), moved * moved * bowl.first);
            let odd_costs = if odd == 0 {
                [self.odd_costs[0], self.odd_costs[1]]
            } else {
                [self.odd_costs[1], self.odd_costs[2]]
            };
            for other in 0..2 {
                let second = self.nearest(aim, other as f32) * used;
                let costs = ((second - aim) * (second - aim)).mul_add_each(bowl.second, start);
                let together =
                    costs.dot_onto(used, if other == 0 { odd_costs[0] } else { odd_costs[1] });
                for channel in 0..N {
                    let (cost, before) =
                        (zero.if_less(self.is_tied, together, costs[channel]), least[channel]);
                    ends[0].0[channel] = cost.if_less(before, first[channel], ends[0][channel]);
                    ends[1].0[channel] = cost.if_less(before, second[channel], ends[1][channel]);
                    least.0[channel] = cost.lesser(before);
                }
            }
        }
        ends
    }
}
