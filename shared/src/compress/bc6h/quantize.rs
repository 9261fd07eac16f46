//! Chooses a mode, and the codes of the endpoints in it.
//!
//! A finer mode has smaller steps between its codes, but the other endpoints must lie closer to the
//! first one, the *base*.

use super::model::{ChannelModel, RegionModel};
use super::modes::{MODES, Mode, TWO_REGION_MODES};
use super::texels::Range;
use super::{Rgb, clamp, for_each_region};
use crate::compress::color::for_each_channel;
use crate::compress::packed::BitLanes;
use crate::compress::round;
use crate::float::exp2i;

/// The endpoints of each region, in one mode.
pub struct Quantized<L, const REGIONS: usize> {
    /// The index into [`MODES`], as raw bits.
    pub mode: L,
    pub codes: [[Rgb<L>; 2]; REGIONS],
    /// The values that the codes decode to.
    pub endpoints: [[Rgb<L>; 2]; REGIONS],
}

impl<L: BitLanes, const REGIONS: usize> Quantized<L, REGIONS> {
    #[inline(always)]
    pub fn new(models: &[RegionModel<L>; REGIONS], range: Range) -> Self {
        let choice = ModeChoice::new(models);
        let grid = Grid::new(choice.step, range);
        let mut codes = [[choice.reach; 2]; REGIONS];
        let mut endpoints = codes;
        for_each_channel::<3>(
            0,
            #[inline(always)]
            |channel| {
                let reach = choice.reach[channel];
                let one = reach.splat(1.0);
                let target = base_target(models, channel, reach);
                let reach = reach * grid.inverse_step;
                for_each_region::<REGIONS>(
                    #[inline(always)]
                    |region| {
                        let model = &models[region].0[channel];
                        let allowed = |base: L| [base - reach, base + reach - one];
                        let [a, b] = match region {
                            0 => grid.best_pair(model, target, grid.limits, allowed),
                            _ => {
                                let limits = grid.within(allowed(codes[0][0][channel]));
                                let second = clamp(
                                    model.ends[1],
                                    limits[0] * grid.step,
                                    (limits[1] + one) * grid.step,
                                );
                                grid.best_pair(model, model.best_given(0, second), limits, |_| {
                                    limits
                                })
                            }
                        };
                        codes[region][0].0[channel] = a;
                        codes[region][1].0[channel] = b;
                        endpoints[region][0].0[channel] = grid.value(a);
                        endpoints[region][1].0[channel] = grid.value(b);
                    },
                );
            },
        );
        Self { mode: choice.mode, codes, endpoints }
    }
}

/// The mode with the lowest estimated error.
struct ModeChoice<L> {
    mode: L,
    /// The distance between the values of two adjacent codes.
    step: L,
    /// How far from the base each channel of an endpoint can be.
    reach: Rgb<L>,
}

impl<L: BitLanes> ModeChoice<L> {
    #[inline(always)]
    fn new<const REGIONS: usize>(models: &[RegionModel<L>; REGIONS]) -> Self {
        let zero = models[0].0[0].cross.splat(0.0);
        let mut curvature = zero;
        for_each_channel::<3>(
            0,
            #[inline(always)]
            |channel| {
                curvature = curvature + models[0].0[channel].curvatures[0];
                for_each_delta(
                    models,
                    channel,
                    #[inline(always)]
                    |_, weight| curvature = curvature + weight,
                );
            },
        );
        // Rounding to a step of 1 has a mean squared error of a twelfth.
        let rounding = curvature.times(1.0 / 12.0);
        let mut least = zero.splat(f32::MAX);
        let mut best = Self { mode: zero, step: zero, reach: Rgb::splat(zero) };
        let modes =
            if REGIONS == 1 { TWO_REGION_MODES..MODES.len() as u32 } else { 0..TWO_REGION_MODES };
        for index in modes {
            let mode = Mode::at(index);
            let step = exp2i(16 - i32::from(mode.bits));
            let reach = Rgb::from_fn(
                #[inline(always)]
                |channel| {
                    let half_range = exp2i(i32::from(mode.delta_bits[channel]) - 1) * step;
                    zero.splat(if mode.has_deltas() { half_range } else { exp2i(17) })
                },
            );
            let mut error = rounding.times(step * step);
            for_each_channel::<3>(
                0,
                #[inline(always)]
                |channel| {
                    let high = reach[channel] - zero.splat(step);
                    for_each_delta(
                        models,
                        channel,
                        #[inline(always)]
                        |delta, weight| {
                            let excess = delta - clamp(delta, -reach[channel], high);
                            error = (excess * weight).mul_add(excess, error);
                        },
                    );
                },
            );
            best = Self {
                mode: error.if_less(least, zero.splat(f32::from_bits(index)), best.mode),
                step: error.if_less(least, zero.splat(step), best.step),
                reach: reach.where_less(error, least, best.reach),
            };
            least = least.min(error);
        }
        best
    }
}

/// Calls `visit` for each endpoint but the base, with its distance from the base and its curvature.
#[inline(always)]
fn for_each_delta<L: BitLanes, const REGIONS: usize>(
    models: &[RegionModel<L>; REGIONS],
    channel: usize,
    mut visit: impl FnMut(L, L),
) {
    let first = &models[0].0[channel];
    visit(first.ends[1] - first.ends[0], first.curvatures[1]);
    if REGIONS > 1 {
        let second = &models[1].0[channel];
        visit(second.ends[0] - first.ends[0], second.curvatures[0]);
        visit(second.ends[1] - first.ends[0], second.curvatures[1]);
    }
}

/// Returns the best value for the base. Endpoints that are out of reach pull it towards them.
#[inline(always)]
fn base_target<L: BitLanes, const REGIONS: usize>(
    models: &[RegionModel<L>; REGIONS],
    channel: usize,
    reach: L,
) -> L {
    let zero = reach.splat(0.0);
    let first = &models[0].0[channel];
    let mut pull = zero;
    let mut curvature = first.curvatures[0];
    for_each_delta(
        models,
        channel,
        #[inline(always)]
        |delta, weight| {
            let excess = delta - clamp(delta, -reach, reach);
            pull = excess.mul_add(weight, pull);
            curvature = curvature + zero.if_less(excess * excess, weight, zero);
        },
    );
    pull.mul_add(curvature.reciprocal::<1>(), first.ends[0])
}

/// The codes of one precision. Each decodes to the middle of its step, except that zero and the
/// limits decode to zero and to the limits of the range.
struct Grid<L> {
    step: L,
    inverse_step: L,
    /// A half, or zero at 16 bits, where a code is its own value.
    middle: L,
    /// The lowest and the highest code.
    limits: [L; 2],
    range: Range,
}

impl<L: BitLanes> Grid<L> {
    #[inline(always)]
    fn new(step: L, range: Range) -> Self {
        let one = step.splat(1.0);
        // This is exact for a power of two.
        let inverse_step = L::with_bits(one.bits() + one.bits() - step.bits());
        let max_code = inverse_step.mul_add(step.splat(range.high + 1.0), -one);
        let min_code = if range.low < 0.0 { -max_code } else { step.splat(0.0) };
        let middle = (step - one).min(one).times(0.5);
        Self { step, inverse_step, middle, limits: [min_code, max_code], range }
    }

    #[inline(always)]
    fn value(&self, code: L) -> L {
        let value = (code + clamp(code, -self.middle, self.middle)) * self.step;
        let limit = code.splat(self.range.high);
        let value = code.if_less(self.limits[1], value, limit);
        (-self.limits[1]).if_less(code, value, -limit)
    }

    /// Returns the code of `value`, before it is rounded.
    #[inline(always)]
    fn position(&self, value: L) -> L {
        let steps = value * self.inverse_step;
        // Codes 0 and 1 are one and a half steps apart.
        steps - clamp(steps.times(1.0 / 3.0), -self.middle, self.middle)
    }

    /// Narrows a range of codes to those that exist.
    #[inline(always)]
    fn within(&self, [low, high]: [L; 2]) -> [L; 2] {
        [low.max(self.limits[0]), high.min(self.limits[1])]
    }

    /// Tries the codes on both sides of `target` for the first endpoint, each with the best code
    /// for the second, and returns the better pair. The first stays within `limits`, and the
    /// second within what `allowed` returns for the first.
    #[inline(always)]
    fn best_pair(
        &self,
        model: &ChannelModel<L>,
        target: L,
        [low, high]: [L; 2],
        allowed: impl Fn(L) -> [L; 2],
    ) -> [L; 2] {
        let below = round(clamp(self.position(target) - target.splat(0.5), low, high));
        let above = (below + target.splat(1.0)).min(high);
        let (after_below, below_error) = self.complete(model, below, allowed(below));
        let (after_above, above_error) = self.complete(model, above, allowed(above));
        [
            above_error.if_less(below_error, above, below),
            above_error.if_less(below_error, after_above, after_below),
        ]
    }

    /// Returns the best `allowed` code for the second endpoint, and the error of the pair.
    #[inline(always)]
    fn complete(&self, model: &ChannelModel<L>, first: L, allowed: [L; 2]) -> (L, L) {
        let [low, high] = self.within(allowed);
        let start = self.value(first);
        let second = round(clamp(self.position(model.best_given(1, start)), low, high));
        (second, model.error(start, self.value(second)))
    }
}
