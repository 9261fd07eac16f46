//! Fitting some of a block's texels with even steps between two ends.
//!
//! A fit starts from the texels' extent along their main axis. A *trial* moves the ends along the
//! line, gives each texel its nearest step, finds the best ends for those steps by least squares,
//! snaps them to the format's codes, and measures what a decoder would make of them. A *round* is
//! some trials from the best ends so far.
//!
//! In a translucent block every step weighs the texels by their [`Importance`]. A line of one
//! channel is then alpha, and otherwise the first three channels are colour.

mod ruler;
mod start;

use bytemuck::NoUninit;

use self::ruler::{Ruler, nearest};
use self::start::Totals;
use super::grid::{Bowl, Ends, Grid};
use super::team::Team;
use super::visibility::Importance;
use super::{Block, Color, SIDE, bit};
use crate::float::{ROUND, exp2i};
use crate::lanes::Lanes;

/// How hard a fit tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct Effort {
    /// How many rounds there are.
    pub rounds: u32,
    /// The trials of each, up to [`MEMBERS`](super::team::MEMBERS).
    pub trials: u32,
    /// How often a trial finds steps and ends in turn.
    pub regressions: u32,
}

impl Effort {
    const EXTREMES: Self = Self { rounds: 1, trials: 1, regressions: 0 };
}

/// How far a texel is taken to lie towards the side that its alpha must stay on, in steps. It
/// exceeds the rounding of BC7's weights, so one of the two nearest steps is always on that side.
const LEAN: f32 = 0.06;

/// What is to be fitted, and with what.
#[derive(Clone, Copy)]
pub(super) struct Line<B, L, const N: usize, const BPTC: bool> {
    pub block: B,
    /// A bit for each of its texels.
    pub members: L,
    /// 1 for each of its channels, and 0 for the others.
    pub used: Color<L, N>,
    /// The greatest index.
    pub steps: L,
    pub grid: Grid<L, N, BPTC>,
}

/// A line's ends and indices, and the error that they leave.
#[derive(Clone, Copy)]
pub(super) struct Fit<L, const N: usize> {
    pub error: L,
    pub ends: Ends<L, N>,
    /// A whole number for each row, with four bits for each texel. Those of no member are 0.
    pub indices: Color<L, 4>,
}

/// The four bits of each texel, from [`Fit::indices`].
#[inline(always)]
pub(super) fn nibbles([a, b, c, d]: [f32; 4]) -> u64 {
    u64::from(a as u32 | (b as u32) << 16) | u64::from(c as u32 | (d as u32) << 16) << 32
}

impl<L: Lanes, const N: usize> Fit<L, N> {
    /// Itself, unless `other` is better.
    #[inline(always)]
    pub fn or_better(&self, other: &Self) -> Self {
        let (new, old) = (other.error, self.error);
        Self {
            error: new.lesser(old),
            ends: [
                other.ends[0].where_less(new, old, self.ends[0]),
                other.ends[1].where_less(new, old, self.ends[1]),
            ],
            indices: other.indices.where_less(new, old, self.indices),
        }
    }

    #[inline(always)]
    fn best_of(&self, team: impl Team<L>) -> Self {
        let leader = team.leader(self.error);
        Self {
            error: team.share(self.error, leader),
            ends: [
                Color::of(|channel| team.share(self.ends[0][channel], leader)),
                Color::of(|channel| team.share(self.ends[1][channel], leader)),
            ],
            indices: Color::of(|row| team.share(self.indices[row], leader)),
        }
    }
}

impl<B: Block<L, N>, L: Lanes, const N: usize, const BPTC: bool> Line<B, L, N, BPTC> {
    /// Each member of `team` takes its share of the trials, and all get the best.
    #[inline(always)]
    pub fn fit<T: Team<L>>(&self, team: T, effort: Effort) -> Fit<L, N> {
        let (zero, step) = (self.steps.splat(0.0), self.steps.inverse());
        let (totals, ends) = if B::IS_TRANSLUCENT { self.start_weighted() } else { self.start() };
        let mut best = Fit { error: zero.splat(f32::MAX), ends, indices: Color::all(zero) };

        // A line of alpha alone first tries its extremes as they are, in a round before the others.
        // With 8-bit ends, every texel then has a step on the side that it must stay on.
        let is_alpha = Self::channels(-zero.splat(1.0), zero.splat(1.0)).dot(self.used);
        let early = u32::from(B::IS_TRANSLUCENT && is_alpha.any_positive());
        for round in 0..early + effort.rounds {
            let (is_early, round) = (round < early, round.saturating_sub(early));
            let Effort { trials, regressions, .. } =
                if is_early { Effort::EXTREMES } else { effort };
            let [first, second] = best.ends;
            let (stride, mut trial) = ((second - first).scaled(step), team.rank());
            while trial < trials {
                let [low, high] = nudges(round, trial, trials);
                let mut ends = [
                    stride.mul_add(zero.splat(low), first),
                    stride.mul_add(zero.splat(high), second),
                ];
                let Totals { count, .. } = totals;
                let mut bowl = Bowl { lever: Color::all(zero), first: count, second: count };
                for _ in 0..regressions {
                    (ends, bowl) = self.regress(ends, &totals, step);
                }
                let mut fit = self.measure(self.grid.snap(ends, bowl, self.used), step);
                if is_early {
                    fit.error = zero.if_less(is_alpha, fit.error, best.error);
                }
                best = best.or_better(&fit);
                trial += T::SIZE;
            }
            best = best.best_of(team);
        }
        best
    }

    /// One value for the channels of colour, and another for alpha if the block is translucent.
    #[inline(always)]
    fn channels(color: L, alpha: L) -> Color<L, N> {
        let has_alpha = B::IS_TRANSLUCENT && N != 3;
        Color::of(|channel| if has_alpha && channel == N - 1 { alpha } else { color })
    }

    /// The weight of a texel's colour and of its alpha. Both are 0 unless it is a member.
    #[inline(always)]
    fn weights(&self, number: u32) -> [L; 2] {
        let (member, scale) = (bit(self.members, number), self.block.importance(number).scale);
        [if B::IS_TRANSLUCENT { member * scale * scale } else { member }, member]
    }

    /// How far `index` is along the line. BC7's weights are the nearest 64ths.
    #[inline(always)]
    fn weight(index: L, step: L) -> L {
        let lift = step.splat(ROUND / 64.0);
        if BPTC { index.mul_add(step, lift) - lift } else { index * step }
    }

    /// The best ends for the indices that `ends` give.
    #[inline(always)]
    fn regress(
        &self,
        ends: Ends<L, N>,
        totals: &Totals<L, N>,
        step: L,
    ) -> (Ends<L, N>, Bowl<L, N>) {
        let (zero, ruler) = (step.splat(0.0), Ruler::new(ends, self.steps, None));
        let (mut sums, mut squares, mut products) = ([zero; 2], [zero; 2], Color::all(zero));
        self.block.each(
            #[inline(always)]
            |number| {
                let along =
                    Self::weight(nearest(ruler.place(self.block, number), self.steps), step);
                let [color, alpha] = self.weights(number);
                let (color, alpha) = (along * color, along * alpha);
                sums = [sums[0] + color, sums[1] + alpha];
                squares = [color.mul_add(along, squares[0]), alpha.mul_add(along, squares[1])];
                let texel = self.block.texel(number);
                products = texel.mul_add_each(Self::channels(color, alpha), products);
            },
        );
        let Totals { count, mean, stiffness } = *totals;
        let (sums, squares) =
            (Self::channels(sums[0], sums[1]), Self::channels(squares[0], squares[1]));
        let middle = sums * Self::inverse(count);
        let spread = sums.mul_add_each(-middle, squares) + stiffness;
        let slope = mean.mul_add_each(-sums, products * self.used);
        let span = (ends[1] - ends[0]).mul_add_each(stiffness, slope) * Self::inverse(spread);
        let first = span.mul_add_each(-middle, mean);

        let second = squares + stiffness;
        let share = Self::inverse(second);
        let bowl = Bowl { lever: (sums - second) * share, first: count * spread * share, second };
        ([first, first + span], bowl)
    }

    /// The inverses of values that [`Self::channels`] has laid out.
    #[inline(always)]
    fn inverse(values: Color<L, N>) -> Color<L, N> {
        Self::channels(values[0].inverse(), values[N - 1].inverse())
    }

    /// Gives each member the better of the two steps that it lies between, as they are decoded.
    #[inline(always)]
    fn measure(&self, ends: Ends<L, N>, step: L) -> Fit<L, N> {
        let (zero, one) = (step.splat(0.0), step.splat(1.0));
        let (ruler, lift) = (Ruler::new(ends, self.steps, Some(-0.5)), zero.splat(ROUND));
        // BC7 rounds halves up. Its products are 64ths, so a 256th more moves only those.
        let span = ends[1] - ends[0] + Color::all(zero.splat(if BPTC { 1.0 / 256.0 } else { 0.0 }));
        let (mut error, mut indices) = (zero, Color::<L, 4>::all(zero));
        for row in 0..SIDE {
            let mut packed = zero;
            for column in 0..SIDE {
                let (number, place) = (row * SIDE + column, zero.splat((1 << (4 * column)) as f32));
                let (texel, member) = (self.block.texel(number), bit(self.members, number));
                let wanted = Color::of(|channel| texel[channel].mul_add(self.used[channel], lift));
                let (importance, mut along) =
                    (self.block.importance(number), ruler.place(self.block, number));
                if B::IS_TRANSLUCENT {
                    along = importance.side.mul_add(zero.splat(LEAN), along);
                }
                let (below, line) = (nearest(along, self.steps - one), [ends[0], span]);
                let low = self.cost(wanted, &importance, line, Self::weight(below, step));
                let high = self.cost(wanted, &importance, line, Self::weight(below + one, step));
                error = low.lesser(high).mul_add(member, error);
                packed = (high.if_less(low, below + one, below) * member).mul_add(place, packed);
            }
            indices = Color([indices[1], indices[2], indices[3], packed]);
        }
        Fit { error, ends, indices }
    }

    /// The error of the step at `weight`, for a texel that has [`ROUND`] added.
    #[inline(always)]
    fn cost(
        &self,
        texel: Color<L, N>,
        importance: &Importance<L>,
        [first, span]: [Color<L, N>; 2],
        weight: L,
    ) -> L {
        let (lift, exact) = (weight.splat(ROUND), span.mul_add(weight, first));
        let rounded = if BPTC {
            span.mul_add(weight, first + Color::all(lift))
        } else {
            exact + Color::all(lift)
        };
        let error = rounded - texel;
        if !B::IS_TRANSLUCENT {
            return error.dot(error);
        }
        let in_color = error.dot_of_colors(error) * (importance.scale * importance.scale);
        if N == 3 {
            return in_color;
        }
        let alpha = if BPTC { rounded[N - 1] - lift } else { exact[N - 1] };
        let in_both = error[N - 1].mul_add(error[N - 1], in_color);
        importance.penalty(alpha).mul_add(self.used[N - 1], in_both)
    }
}

/// How far each end moves for a trial, up to a step either way. The first of a round moves neither,
/// and the others spread evenly over a square, as the multiples of the plastic number's inverse
/// powers do.
#[inline(always)]
fn nudges(round: u32, trial: u32, trials: u32) -> [f32; 2] {
    let number = if trial == 0 { 0 } else { round * (trials - 1) + trial };
    let spread = |factor: u32| number.wrapping_mul(factor) as i32 as f32 * exp2i(-31);
    [spread(0xc13f_a9a9), spread(0x91e1_0da5)]
}
