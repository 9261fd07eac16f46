//! Fitting some of a block's texels with even steps between two ends.
//!
//! A fit starts from the texels' extent along their main axis. A *trial* moves the ends along the
//! line, gives each texel its nearest step, finds the best ends for those steps by least squares,
//! snaps them to the format's codes, and measures what a decoder would make of them. A *round* is
//! some trials from the best ends so far.

use bytemuck::NoUninit;

use super::grid::{Bowl, Ends, Grid};
use super::moments::Moments;
use super::team::Team;
use super::{Block, Color, Cut, SIDE, bit, round};
use crate::float::{ROUND, exp2i, inverse_root};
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

/// Holds a line's direction where all its texels have one step, and least squares have no answer.
const STIFFNESS: f32 = 0.004;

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
    /// For the last channel.
    pub cut: Cut,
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

/// Where texels lie along a line, in steps from its first end.
#[derive(Clone, Copy)]
struct Ruler<L, const N: usize> {
    slope: Color<L, N>,
    start: L,
}

impl<L: Lanes, const N: usize> Ruler<L, N> {
    #[inline(always)]
    fn new([first, second]: Ends<L, N>, steps: L) -> Self {
        let span = second - first;
        let slope = span.scaled(steps * span.dot_onto(span, steps.splat(1e-9)).inverse());
        Self { slope, start: -slope.dot(first) }
    }

    /// The nearest index from 0 to `last`.
    #[inline(always)]
    fn index(&self, texel: Color<L, N>, last: L) -> L {
        round(texel.dot_onto(self.slope, self.start).greater(last.splat(0.0)).lesser(last))
    }
}

impl<B: Block<L, N>, L: Lanes, const N: usize, const BPTC: bool> Line<B, L, N, BPTC> {
    /// Each member of `team` takes its share of the trials, and all get the best.
    #[inline(always)]
    pub fn fit<T: Team<L>>(&self, team: T, effort: Effort) -> Fit<L, N> {
        let (zero, step) = (self.steps.splat(0.0), self.steps.inverse());
        let mut moments = Moments::none(zero);
        self.block.each(
            #[inline(always)]
            |number| {
                moments.add(self.block.texel(number), bit(self.members, number));
            },
        );
        let count = moments.count.greater(zero.splat(1.0));
        let mean = (moments.sums * self.used).scaled(count.inverse());
        let ends = self.extent(mean, moments.axis(self.used));

        let mut best = Fit { error: zero.splat(f32::MAX), ends, indices: Color::all(zero) };
        for round in 0..effort.rounds {
            let [first, second] = best.ends;
            let (stride, mut trial) = ((second - first).scaled(step), team.rank());
            while trial < effort.trials {
                let [low, high] = nudges(round, trial, effort.trials);
                let mut ends = [
                    stride.mul_add(zero.splat(low), first),
                    stride.mul_add(zero.splat(high), second),
                ];
                let mut bowl = Bowl { lever: zero, first: count, second: count };
                for _ in 0..effort.regressions {
                    (ends, bowl) = self.regress(ends, count, mean, step);
                }
                best = best.or_better(&self.measure(self.grid.snap(ends, bowl, self.used), step));
                trial += T::SIZE;
            }
            best = best.best_of(team);
        }
        best
    }

    /// The members' extremes along `axis`. Texels that are all alike lie a third of the way, where
    /// two coarse ends can mix what neither can hold.
    #[inline(always)]
    fn extent(&self, mean: Color<L, N>, axis: Color<L, N>) -> Ends<L, N> {
        let zero = self.steps.splat(0.0);
        let length = axis.dot_onto(axis, zero.splat(1e-12));
        let unit = axis.scaled(length.map(inverse_root::<3>));
        let (start, mut low, mut high) = (-unit.dot(mean), zero.splat(-0.05), zero.splat(0.1));
        self.block.each(
            #[inline(always)]
            |number| {
                let place =
                    self.block.texel(number).dot_onto(unit, start) * bit(self.members, number);
                (low, high) = (low.lesser(place), high.greater(place));
            },
        );
        [unit.mul_add(low, mean), unit.mul_add(high, mean)]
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
        count: L,
        mean: Color<L, N>,
        step: L,
    ) -> (Ends<L, N>, Bowl<L>) {
        let (zero, ruler) = (step.splat(0.0), Ruler::new(ends, self.steps));
        let (mut weights, mut squares, mut products) = (zero, zero, Color::all(zero));
        self.block.each(
            #[inline(always)]
            |number| {
                let texel = self.block.texel(number);
                let weight =
                    Self::weight(ruler.index(texel, self.steps), step) * bit(self.members, number);
                (weights, squares) = (weights + weight, weight.mul_add(weight, squares));
                products = texel.mul_add(weight, products);
            },
        );
        let (middle, stiffness) = (weights * count.inverse(), zero.splat(STIFFNESS));
        let spread = weights.mul_add(-middle, squares) + stiffness;
        let slope =
            (ends[1] - ends[0]).mul_add(stiffness, mean.mul_add(-weights, products * self.used));
        let span = slope.scaled(spread.inverse());
        let first = span.mul_add(-middle, mean);

        let second = squares + stiffness;
        let share = second.inverse();
        let bowl =
            Bowl { lever: (weights - second) * share, first: count * spread * share, second };
        ([first, first + span], bowl)
    }

    /// Gives each member the better of the two steps that it lies between, as they are decoded.
    #[inline(always)]
    fn measure(&self, ends: Ends<L, N>, step: L) -> Fit<L, N> {
        let (zero, one) = (step.splat(0.0), step.splat(1.0));
        let ruler = Ruler::new(ends, self.steps);
        let ruler = Ruler { start: ruler.start - zero.splat(0.5), ..ruler };
        let lift = zero.splat(ROUND);
        // BC7 rounds halves up. Its products are 64ths, so a 256th more moves only those.
        let span = ends[1] - ends[0] + Color::all(zero.splat(if BPTC { 1.0 / 256.0 } else { 0.0 }));
        let (mut error, mut indices) = (zero, Color::<L, 4>::all(zero));
        for row in 0..SIDE {
            let mut packed = zero;
            for column in 0..SIDE {
                let (number, place) = (row * SIDE + column, zero.splat((1 << (4 * column)) as f32));
                let (texel, member) = (self.block.texel(number), bit(self.members, number));
                let wanted = Color::of(|channel| texel[channel].mul_add(self.used[channel], lift));
                let below = ruler.index(texel, self.steps - one);
                let low = self.cost(wanted, ends[0], span, Self::weight(below, step));
                let high = self.cost(wanted, ends[0], span, Self::weight(below + one, step));
                error = low.lesser(high).mul_add(member, error);
                packed = (high.if_less(low, below + one, below) * member).mul_add(place, packed);
            }
            indices = Color([indices[1], indices[2], indices[3], packed]);
        }
        Fit { error, ends, indices }
    }

    /// The error of the step at `weight`, for a texel that has [`ROUND`] added.
    #[inline(always)]
    fn cost(&self, texel: Color<L, N>, first: Color<L, N>, span: Color<L, N>, weight: L) -> L {
        let (lift, exact) = (weight.splat(ROUND), span.mul_add(weight, first));
        let rounded = if BPTC {
            span.mul_add(weight, first + Color::all(lift))
        } else {
            exact + Color::all(lift)
        };
        let error = (rounded - texel).dot(rounded - texel);
        if self.cut == Cut::NONE {
            return error;
        }
        let alpha = if BPTC { rounded[N - 1] - lift } else { exact[N - 1] };
        error + self.cut.cost(texel[N - 1] - lift, alpha)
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
