//! Where a fit starts: the sums of a line's texels, and their extremes along their main axis.

use super::Line;
use crate::compress::grid::Ends;
use crate::compress::moments::Moments;
use crate::compress::{Block, Color, bit};
use crate::float::inverse_root;
use crate::lanes::Lanes;

/// Holds a line's direction where all its texels have one step, and least squares have no answer.
const STIFFNESS: f32 = 0.004;
/// The members of a line, summed.
#[derive(Clone, Copy)]
pub struct Totals<L, const N: usize> {
    /// The sum of their weights in each channel.
    pub count: Color<L, N>,
    pub mean: Color<L, N>,
    /// [`STIFFNESS`], in proportion to the greatest weight in each channel.
    pub stiffness: Color<L, N>,
}

impl<B: Block<L, N>, L: Lanes, const N: usize, const BPTC: bool> Line<B, L, N, BPTC> {
    /// Sums the members, and finds their extremes along their main axis.
    #[inline(always)]
    pub(super) fn start(&self) -> (Totals<L, N>, Ends<L, N>) {
        let zero = self.steps.splat(0.0);
        let mut moments = Moments::none(zero);
        self.block.each(
            #[inline(always)]
            |number| {
                moments.add(self.block.texel(number), bit(self.members, number));
            },
        );
        let count = moments.count.greater(zero.splat(1.0));
        let mean = (moments.sums * self.used).scaled(count.inverse());
        let unit = unit(moments.axis(self.used));
        let start = -unit.dot(mean);
        let [low, high] = self.extent(
            zero.splat(1.0),
            #[inline(always)]
            |number| self.block.texel(number).dot_onto(unit, start),
        );
        let stiffness = Color::all(zero.splat(STIFFNESS));
        let totals = Totals { count: Color::all(count), mean, stiffness };
        (totals, [unit.mul_add(low, mean), unit.mul_add(high, mean)])
    }

    /// As [`Self::start`], where each texel's colour is scaled about the mean by its importance.
    #[inline(always)]
    pub(super) fn start_weighted(&self) -> (Totals<L, N>, Ends<L, N>) {
        let (zero, one) = (self.steps.splat(0.0), self.steps.splat(1.0));
        let (mut counts, mut greatest) = ([zero.splat(1e-9); 2], zero.splat(1e-9));
        let mut sums = Color::all(zero);
        self.block.each(
            #[inline(always)]
            |number| {
                let [color, alpha] = self.weights(number);
                (counts, greatest) =
                    ([counts[0] + color, counts[1] + alpha], greatest.greater(color));
                sums = self.block.texel(number).mul_add_each(Self::channels(color, alpha), sums);
            },
        );
        let mean = sums * self.used * Self::channels(counts[0].inverse(), counts[1].inverse());
        let moments = &mut Moments::none(zero);
        self.block.each(
            #[inline(always)]
            |number| moments.add(self.deviation(number, mean), bit(self.members, number)),
        );
        let unit = unit(moments.axis(self.used));
        let [low, high] = self.extent(
            greatest.sqrt(),
            #[inline(always)]
            |number| self.deviation(number, mean).dot(unit),
        );
        let axis = unit * Self::channels(greatest.map(inverse_root::<2>), one);
        let stiffness = Self::channels(greatest, one).scaled(zero.splat(STIFFNESS));
        let totals = Totals { count: Self::channels(counts[0], counts[1]), mean, stiffness };
        (totals, [axis.mul_add(low, mean), axis.mul_add(high, mean)])
    }

    #[inline(always)]
    fn deviation(&self, number: u32, mean: Color<L, N>) -> Color<L, N> {
        let scale = self.block.importance(number).scale;
        (self.block.texel(number) - mean) * Self::channels(scale, scale.splat(1.0))
    }

    /// The least and the greatest `place` of a member. `code` is the length of one 8-bit value.
    /// Texels that are all alike lie a third of the way between the two, where quantised
    /// endpoints can mix a colour that neither can hold.
    #[inline(always)]
    fn extent(&self, code: L, place: impl Fn(u32) -> L) -> [L; 2] {
        let (mut low, mut high) = (code.times(-0.05), code.times(0.1));
        self.block.each(
            #[inline(always)]
            |number| {
                let place = place(number) * bit(self.members, number);
                (low, high) = (low.lesser(place), high.greater(place));
            },
        );
        [low, high]
    }
}

#[inline(always)]
fn unit<L: Lanes, const N: usize>(axis: Color<L, N>) -> Color<L, N> {
    axis.scaled(axis.dot_onto(axis, axis[0].splat(1e-12)).map(inverse_root::<3>))
}
