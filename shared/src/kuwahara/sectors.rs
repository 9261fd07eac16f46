//! Accumulates each sector's mean and variance, and combines the sectors into the output colour.

use super::brush::CENTER_WEIGHT;
use super::{Brush, EllipseRow};
use crate::float::power;
use crate::lanes::Lanes;

/// One pixel's running sums for all sectors, over `CHANNELS` channels.
///
/// Colours are summed relative to the centre pixel. This avoids cancellation in the variance, and a
/// constant channel adds exact zeros. So skipping a constant alpha does not change the result.
///
/// If a sector weights an offset and its opposite by (a, b), the opposite sector weights them by
/// (b, a). Both sectors' sums therefore follow from an *even* sum, of (a + b) times the sum of the
/// two colours, and an *odd* sum, of (a − b) times their difference. This halves the number of
/// FMAs.
pub struct SectorSums<L, const AXES: usize, const CHANNELS: usize> {
    centre: [L; CHANNELS],
    axes: [AxisSums<L, CHANNELS>; AXES],
}

/// The sums for one pair of opposite sectors.
#[derive(Clone, Copy)]
struct AxisSums<L, const CHANNELS: usize> {
    weight: L,
    /// The even and odd sums of each channel.
    colors: [[L; 2]; CHANNELS],
    /// The even and odd sums of the colour's squared length. The even sum is doubled.
    squares: [L; 2],
}

impl<L: Lanes, const AXES: usize, const CHANNELS: usize> SectorSums<L, AXES, CHANNELS> {
    /// Starts the sums with only the centre pixel.
    #[inline(always)]
    pub fn new(centre: [L; CHANNELS]) -> Self {
        let weight = centre[0].splat(CENTER_WEIGHT / (2 * AXES) as f32);
        let zeros = [centre[0].splat(0.0); 2];
        Self {
            centre,
            axes: [AxisSums { weight, colors: [zeros; CHANNELS], squares: zeros }; AXES],
        }
    }

    /// Adds the colours at offset `x` in `row` and at the opposite offset. To round identically,
    /// every back end must add rows in order from the pixel's own, and each row from left to right.
    ///
    /// With `MASKED`, a lane adds nothing if `x` is outside its row.
    #[inline(always)]
    pub fn add<const MASKED: bool>(
        &mut self,
        brush: &Brush,
        row: &EllipseRow<L, AXES>,
        x: L,
        [ahead, behind]: [[L; CHANNELS]; 2],
    ) {
        let (weights, mut factor) = row.weights(brush, x);
        let zero = x.splat(0.0);
        if MASKED {
            factor = x.if_less(row.left, zero, row.right.if_less(x, zero, factor));
        }
        let mut squares = [zero; 2];
        for channel in 0..CHANNELS {
            let sum = self.centre[channel].mul_add(x.splat(-2.0), ahead[channel] + behind[channel]);
            let difference = ahead[channel] - behind[channel];
            let even = factor * sum;
            let odd = factor * difference;
            squares[0] = even.mul_add(sum, odd.mul_add(difference, squares[0]));
            squares[1] = even.mul_add(difference, squares[1]);
            for (axis, &weights) in self.axes.iter_mut().zip(&weights) {
                accumulate(&mut axis.colors[channel], weights, [even, odd]);
            }
        }
        for (axis, &weights) in self.axes.iter_mut().zip(&weights) {
            accumulate(&mut axis.squares, weights, squares);
            axis.weight = weights[0].mul_add(factor, axis.weight);
        }
    }

    /// Returns the filtered colour, in which the sectors with the lowest variance count most. With
    /// `sums_deviations`, the second result is the sum of the sectors' standard deviations.
    #[inline(always)]
    pub fn finish(&self, brush: &Brush, sums_deviations: bool) -> ([L; CHANNELS], L) {
        let zero = self.centre[0].splat(0.0);
        let mut means = [[self.centre; 2]; AXES];
        let mut variances = [[zero; 2]; AXES];
        for axis in 0..AXES {
            let AxisSums { weight, colors, squares } = self.axes[axis];
            let scale = weight.inverse().times(0.5);
            for side in 0..2 {
                let sign = zero.splat([1.0, -1.0][side]);
                let mut variance = squares[1].mul_add(sign, squares[0].times(0.5)) * scale;
                for channel in 0..CHANNELS {
                    let mean = colors[channel][1].mul_add(sign, colors[channel][0]) * scale;
                    variance = (-mean).mul_add(mean, variance);
                    means[axis][side][channel] = mean;
                }
                variances[axis][side] = variance.at_least(brush.min_variance);
            }
        }

        let mut lowest_variance = variances[0][0];
        let mut deviation_sum = zero;
        for &variance in variances.as_flattened() {
            lowest_variance = variance.if_less(lowest_variance, variance, lowest_variance);
        }
        if sums_deviations {
            for &variance in variances.as_flattened() {
                deviation_sum = deviation_sum + variance.sqrt();
            }
        }
        let mut weights = variances;
        for weight in weights.as_flattened_mut() {
            *weight = lowest_variance * weight.inverse();
        }
        raise_to_power(weights.as_flattened_mut(), brush.exponent);

        let mut total = zero;
        let mut color = [zero; CHANNELS];
        for (&weight, mean) in weights.as_flattened().iter().zip(means.as_flattened()) {
            total = total + weight;
            for channel in 0..CHANNELS {
                color[channel] = weight.mul_add(mean[channel], color[channel]);
            }
        }
        let scale = total.inverse();
        for (channel, &centre) in color.iter_mut().zip(&self.centre) {
            *channel = channel.mul_add(scale, centre);
        }
        (color, deviation_sum)
    }
}

#[inline(always)]
fn accumulate<L: Lanes>(sums: &mut [L; 2], weights: [L; 2], values: [L; 2]) {
    *sums = [weights[0].mul_add(values[0], sums[0]), weights[1].mul_add(values[1], sums[1])];
}

/// Raises each value to `exponent`. The default exponent of 4 takes two multiplications, where the
/// general case takes thirty instructions.
#[inline(always)]
fn raise_to_power<L: Lanes>(values: &mut [L], exponent: f32) {
    if exponent == 4.0 {
        for value in values {
            *value = (*value * *value) * (*value * *value);
        }
    } else {
        for value in values {
            *value = value.map(
                #[inline(always)]
                |value| power(value, exponent),
            );
        }
    }
}
