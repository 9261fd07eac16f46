//! Quantises endpoints to the values that a UASTC mode can store.

use super::layout::EndpointRange;
use crate::compress::color::for_each_channel;
use crate::compress::quantize::{Endpoints, QuadraticError};
use crate::compress::{ColorVec, round};
use crate::lanes::Lanes;

/// The values of an [`EndpointRange`], as a formula that needs no table.
#[derive(Clone, Copy)]
pub struct RangeQuantizer<L> {
    /// The rank of the highest value.
    max_rank: L,
    /// The [distance](EndpointRange::step) between values.
    step: L,
    /// The term that [`Self::value`] adds in the upper half of the range.
    upper_offset: L,
    /// The number of channels that an endpoint stores.
    channels: L,
}

impl<L: Lanes> RangeQuantizer<L> {
    #[inline(always)]
    pub fn new(levels: L, step: L, channels: L) -> Self {
        let max_rank = levels - levels.splat(1.0);
        let upper_offset = step.mul_add(-max_rank, step.splat(255.5 - EndpointRange::OFFSET));
        Self { max_rank, step, upper_offset, channels }
    }

    /// Returns the best storable endpoints near `wanted`, in the channels where `used` is 1. It
    /// rounds the first endpoint both ways, and moves the second to compensate.
    ///
    /// That can round both ends of a line shorter than one step to the same value. So in even
    /// trials such a line is rounded outwards, and the weights then reach the values in between.
    #[inline(always)]
    pub fn quantize(
        &self,
        wanted: Endpoints<L, 4>,
        QuadraticError { cross_term, first_cost, second_cost }: QuadraticError<L>,
        used: ColorVec<L, 4>,
        trial: u32,
    ) -> Endpoints<L, 4> {
        let [mut first, mut second] =
            [self.stored_channels(wanted[0]), self.stored_channels(wanted[1])];
        let span = (second - first) * used;
        let length = span.dot(span);
        let short = (self.step * self.step).times(if trial.is_multiple_of(2) { 1.0 } else { 0.0 });
        for_each_channel::<4>(
            0,
            #[inline(always)]
            |channel| {
                let wanted = [first[channel], second[channel]];
                let model = [cross_term[channel], first_cost[channel], second_cost[channel]];
                let [below, above] = self.neighbours(wanted[0]);
                let [after_below, cost_below] = self.compensate(below, wanted, model);
                let [after_above, cost_above] = self.compensate(above, wanted, model);
                let [second_below, second_above] = self.neighbours(wanted[1]);
                first.0[channel] = length.if_less(
                    short,
                    wanted[0].if_less(wanted[1], below, above),
                    cost_above.if_less(cost_below, above, below),
                );
                second.0[channel] = length.if_less(
                    short,
                    wanted[0].if_less(wanted[1], second_above, second_below),
                    cost_above.if_less(cost_below, after_above, after_below),
                );
            },
        );
        [first * used, second * used]
    }

    /// Returns the endpoint value at `rank` in ascending order.
    #[inline(always)]
    fn value(&self, rank: L) -> L {
        let lower_offset = rank.splat(EndpointRange::OFFSET - 0.5);
        let offset = rank.if_less(self.max_rank.times(0.5), lower_offset, self.upper_offset);
        round(rank.mul_add(self.step, offset))
    }

    /// Returns the endpoint values on either side of `wanted`.
    #[inline(always)]
    fn neighbours(&self, wanted: L) -> [L; 2] {
        let one = wanted.splat(1.0);
        let position = wanted.mul_add(self.max_rank.times(1.0 / 255.0), one.splat(-0.5));
        let below = round(position.max(one.splat(0.0)).min(self.max_rank - one));
        [self.value(below), self.value(below + one)]
    }

    /// Returns the best second endpoint of a channel if the first is `first`, and the cost of both.
    #[inline(always)]
    fn compensate(
        &self,
        first: L,
        wanted: [L; 2],
        [cross_term, first_cost, second_cost]: [L; 3],
    ) -> [L; 2] {
        let moved = first - wanted[0];
        let wanted = moved.mul_add(-cross_term, wanted[1]);
        let [below, above] = self.neighbours(wanted);
        let second = (wanted + wanted).if_less(below + above, below, above);
        let miss = second - wanted;
        [second, (miss * miss).mul_add(second_cost, moved * moved * first_cost)]
    }

    /// Replaces red, green and blue by their mean, if the mode stores grey.
    #[inline(always)]
    fn stored_channels(&self, color: ColorVec<L, 4>) -> ColorVec<L, 4> {
        let grey = (color[0] + color[1] + color[2]).times(1.0 / 3.0);
        ColorVec([grey, grey, grey, color[3]]).where_less(self.channels, grey.splat(3.0), color)
    }
}
