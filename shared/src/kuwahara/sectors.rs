//! The sectors' means and variances, and the colour that they come to.

use super::brush::PEAK;
use super::{Brush, Row};
use crate::float::power;
use crate::lanes::Lanes;

/// A pixel's running sums, over `CHANNELS` channels.
///
/// Colours are taken relative to the pixel's own, so a variance does not cancel, and a channel that
/// is the same all round adds exact zeros. Leaving such an alpha out therefore changes no bit.
///
/// Opposite sectors weigh an offset and its opposite as (a, b) and (b, a). So both follow from an
/// *even* sum, of (a + b) times the two colours' sum, and an *odd* one, of (a − b) times their
/// difference: half the FMAs.
pub struct Sums<L, const AXES: usize, const CHANNELS: usize> {
    centre: [L; CHANNELS],
    axes: [Axis<L, CHANNELS>; AXES],
}

#[derive(Clone, Copy)]
struct Axis<L, const CHANNELS: usize> {
    weight: L,
    /// Even and odd.
    colors: [[L; 2]; CHANNELS],
    /// The same of the squared length of the colour, the even one doubled.
    squares: [L; 2],
}

impl<L: Lanes, const AXES: usize, const CHANNELS: usize> Sums<L, AXES, CHANNELS> {
    /// Those of the pixel alone.
    #[inline(always)]
    pub fn new(centre: [L; CHANNELS]) -> Self {
        let (weight, zeros) =
            (centre[0].splat(PEAK / (2 * AXES) as f32), [centre[0].splat(0.0); 2]);
        Self { centre, axes: [Axis { weight, colors: [zeros; CHANNELS], squares: zeros }; AXES] }
    }

    /// Adds the colours at `x` in `row` and at the opposite offset. Every back end goes row by row
    /// from the pixel's own, and from left to right.
    ///
    /// If `MASKED`, a lane whose row does not have `x` adds nothing.
    #[inline(always)]
    pub fn add<const MASKED: bool>(
        &mut self,
        brush: &Brush,
        row: &Row<L, AXES>,
        x: L,
        [ahead, behind]: [[L; CHANNELS]; 2],
    ) {
        let ((weights, mut factor), zero) = (row.weights(brush, x), x.splat(0.0));
        if MASKED {
            factor = x.if_less(row.left, zero, row.right.if_less(x, zero, factor));
        }
        let mut squares = [zero; 2];
        for channel in 0..CHANNELS {
            let sum = self.centre[channel].mul_add(x.splat(-2.0), ahead[channel] + behind[channel]);
            let difference = ahead[channel] - behind[channel];
            let (even, odd) = (factor * sum, factor * difference);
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

    /// The pixel's colour, in which the evenest sectors count most, and if `spreads` the sum of
    /// their deviations.
    #[inline(always)]
    pub fn finish(&self, brush: &Brush, spreads: bool) -> ([L; CHANNELS], L) {
        let zero = self.centre[0].splat(0.0);
        let (mut means, mut variances) = ([[self.centre; 2]; AXES], [[zero; 2]; AXES]);
        for axis in 0..AXES {
            let Axis { weight, colors, squares } = self.axes[axis];
            let scale = weight.inverse().times(0.5);
            for side in 0..2 {
                let sign = zero.splat([1.0, -1.0][side]);
                let mut variance = squares[1].mul_add(sign, squares[0].times(0.5)) * scale;
                for channel in 0..CHANNELS {
                    let mean = colors[channel][1].mul_add(sign, colors[channel][0]) * scale;
                    variance = (-mean).mul_add(mean, variance);
                    means[axis][side][channel] = mean;
                }
                variances[axis][side] = variance.at_least(brush.least_variance);
            }
        }

        let (mut least, mut spread) = (variances[0][0], zero);
        for &variance in variances.as_flattened() {
            least = variance.if_less(least, variance, least);
        }
        if spreads {
            for &variance in variances.as_flattened() {
                spread = spread + variance.sqrt();
            }
        }
        let mut weights = variances;
        for weight in weights.as_flattened_mut() {
            *weight = least * weight.inverse();
        }
        raise(weights.as_flattened_mut(), brush.exponent);

        let (mut total, mut color) = (zero, [zero; CHANNELS]);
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
        (color, spread)
    }
}

#[inline(always)]
fn accumulate<L: Lanes>(sums: &mut [L; 2], weights: [L; 2], values: [L; 2]) {
    *sums = [weights[0].mul_add(values[0], sums[0]), weights[1].mul_add(values[1], sums[1])];
}

/// The default's power is two products, where any other takes thirty instructions.
#[inline(always)]
fn raise<L: Lanes>(values: &mut [L], exponent: f32) {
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
