//! The starting point of a fit: sums over the texels, and their extent along the principal axis.

use super::{LineCoding, LineFitter, REGULARIZATION};
use crate::compress::moments::Moments;
use crate::compress::quantize::Endpoints;
use crate::compress::{ColorVec, TexelBlock, bit};
use crate::float::inverse_sqrt;
use crate::lanes::Lanes;

/// Sums over a line's texels that stay the same throughout a fit.
#[derive(Clone, Copy)]
pub struct Totals<L> {
    /// The sum of the texels' weights in each channel.
    pub count: ColorVec<L, 4>,
    pub mean: ColorVec<L, 4>,
    /// [`REGULARIZATION`] times the maximum texel weight in each channel.
    pub regularization: ColorVec<L, 4>,
}

impl<B: TexelBlock<L>, L: Lanes, C: LineCoding<L>> LineFitter<B, L, C> {
    /// Returns the texels' totals, and starting endpoints at their extremes along the principal
    /// axis. Only the first `N` channels may be in use.
    #[inline(always)]
    pub(super) fn start<const N: usize>(&self) -> (Totals<L>, Endpoints<L, 4>) {
        let zero = self.max_index.splat(0.0);
        let mut moments = Moments::empty(zero);
        self.block.for_each_texel(
            #[inline(always)]
            |number| {
                moments.add(self.block.texel(number).resized::<N>(), bit(self.texel_mask, number));
            },
        );
        let count = moments.count.max(zero.splat(1.0));
        let mean = (moments.sums * self.used.resized()).scaled(count.inverse());
        let unit = moments.unit_axis(self.used.resized());
        let start = -unit.dot(mean);
        let [low, high] = self.extent(
            zero.splat(1.0),
            #[inline(always)]
            |number| self.block.texel(number).resized().dot_add(unit, start),
        );
        let regularization = ColorVec::splat(zero.splat(REGULARIZATION));
        let totals = Totals { count: ColorVec::splat(count), mean: mean.resized(), regularization };
        (totals, [unit.mul_add(low, mean).resized(), unit.mul_add(high, mean).resized()])
    }

    /// Does the same as [`Self::start`] for a translucent block, where each texel's colour is
    /// scaled about the mean by its importance.
    #[inline(always)]
    pub(super) fn start_weighted(&self) -> (Totals<L>, Endpoints<L, 4>) {
        let (zero, one) = (self.max_index.splat(0.0), self.max_index.splat(1.0));
        let mut counts = [zero.splat(1e-9); 2];
        let mut max_weight = zero.splat(1e-9);
        let mut sums = ColorVec::splat(zero);
        self.block.for_each_texel(
            #[inline(always)]
            |number| {
                let [color, alpha] = self.texel_weights(number);
                counts = [counts[0] + color, counts[1] + alpha];
                max_weight = max_weight.max(color);
                sums = self
                    .block
                    .texel(number)
                    .mul_add_each(Self::color_and_alpha(color, alpha), sums);
            },
        );
        let mean =
            sums * self.used * Self::color_and_alpha(counts[0].inverse(), counts[1].inverse());
        let moments = &mut Moments::empty(zero);
        self.block.for_each_texel(
            #[inline(always)]
            |number| moments.add(self.deviation(number, mean), bit(self.texel_mask, number)),
        );
        let unit = moments.unit_axis(self.used);
        let [low, high] = self.extent(
            max_weight.sqrt(),
            #[inline(always)]
            |number| self.deviation(number, mean).dot(unit),
        );
        let axis = unit * Self::color_and_alpha(max_weight.map(inverse_sqrt::<2>), one);
        let regularization =
            Self::color_and_alpha(max_weight, one).scaled(zero.splat(REGULARIZATION));
        let totals =
            Totals { count: Self::color_and_alpha(counts[0], counts[1]), mean, regularization };
        (totals, [axis.mul_add(low, mean), axis.mul_add(high, mean)])
    }

    #[inline(always)]
    fn deviation(&self, number: u32, mean: ColorVec<L, 4>) -> ColorVec<L, 4> {
        let scale = self.block.importance(number).scale;
        (self.block.texel(number) - mean) * Self::color_and_alpha(scale, scale.splat(1.0))
    }

    /// Returns the minimum and maximum `position` of the texels. `unit_length` is the distance that
    /// corresponds to a difference of 1 in an 8-bit value.
    ///
    /// If all texels are identical, they end up a third of the way between the two. Interpolating
    /// there can give a colour that neither quantised endpoint can store.
    #[inline(always)]
    fn extent(&self, unit_length: L, position: impl Fn(u32) -> L) -> [L; 2] {
        let (mut low, mut high) = (unit_length.times(-0.05), unit_length.times(0.1));
        self.block.for_each_texel(
            #[inline(always)]
            |number| {
                let position = position(number) * bit(self.texel_mask, number);
                (low, high) = (low.min(position), high.max(position));
            },
        );
        [low, high]
    }
}
