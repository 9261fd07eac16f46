//! Where the attempts in the T and H modes start.

use super::clusters::Solution;
use crate::compress::etc::Rgb;
use crate::compress::etc::paints::brightness;
use crate::compress::etc::texels::Texels;
use crate::compress::moments::Moments;
use crate::compress::packed::{BitLanes, for_all_texels};
use crate::compress::{ColorVec, abs};

/// How far each base colour starts from the mean, as a fraction of the way to its end of the axis.
/// T's single paint suits a few outliers.
const H_FRACTIONS: [f32; 2] = [0.7, 0.7];
const T_FRACTIONS: [f32; 2] = [0.9, 0.4];
/// T has three paints for one base colour, so they lie further apart than H's two.
const T_SPREAD: f32 = 1.2;
/// The fraction of the variance along the axis that two base colours leave unexplained.
const AXIS_LOSS: f32 = 0.15;

/// A line through the mean, along which the texels are split in two.
pub struct Axis<L> {
    /// The offsets from the mean of the line's two ends.
    ends: [Rgb<L>; 2],
    /// A first guess at the grey distance.
    distance: L,
}

impl<L: BitLanes> Axis<L> {
    #[inline(always)]
    pub fn none(zero: L) -> Self {
        Self { ends: [Rgb::splat(zero); 2], distance: zero }
    }

    /// Finds the principal axis by power iteration, with changes of brightness scaled by
    /// `grey_weight`.
    #[inline(always)]
    pub fn new(texels: &Texels<L>, grey_weight: f32) -> Self {
        let zero = texels.zero();
        let [red, green, blue] = covariance(texels);
        // This is perpendicular to no difference between primary or secondary colours.
        let mut direction = ColorVec([zero.splat(0.9), zero.splat(0.1), zero.splat(-0.7)]);
        let mut normal = direction;
        for _ in 0..5 {
            normal = direction + Rgb::splat(brightness(direction).times((grey_weight - 1.0) / 3.0));
            let size = abs(normal[0]) + abs(normal[1]) + abs(normal[2]) + zero.splat(1e-6);
            normal = normal.scaled(size.reciprocal::<0>());
            direction = ColorVec([red.dot(normal), green.dot(normal), blue.dot(normal)]);
        }
        // The regression of the colours on their positions along the normal.
        let variance = direction.dot(normal).at_least(1e-3);
        let direction = direction.scaled(variance.inverse());
        let start = -normal.dot(texels.mean);
        let [mut low, mut high] = [zero; 2];
        for_all_texels(
            #[inline(always)]
            |number| {
                let weight = texels.weights[number];
                let position = texels.colors[number].dot_add(normal, start) * weight;
                (low, high) = (low.min(position), high.max(position));
            },
        );
        // The distance starts as the standard deviation of the grey that is left.
        let along = brightness(direction) * brightness(direction) * variance;
        let left = along.mul_add(zero.splat(AXIS_LOSS - 1.0), brightness(red + green + blue));
        Self {
            ends: [direction.scaled(low), direction.scaled(high)],
            distance: left.at_least(0.0).sqrt().times(1.0 / 3.0),
        }
    }

    /// Returns the start of attempt 0, which is in H mode, or of attempt 1 or 2, which put T's
    /// single paint at one end and at the other.
    #[inline(always)]
    pub fn start(&self, texels: &Texels<L>, attempt: u32) -> Solution<L> {
        let zero = texels.zero();
        let [first, second] = if attempt == 0 { H_FRACTIONS } else { T_FRACTIONS };
        let reverses = zero.splat(f32::from(attempt == 2));
        let [low, high] = self.ends;
        Solution {
            bases: [
                high.where_less(zero, reverses, low).mul_add(zero.splat(first), texels.mean),
                low.where_less(zero, reverses, high).mul_add(zero.splat(second), texels.mean),
            ],
            distance: self.distance.times(if attempt == 0 { 1.0 } else { T_SPREAD }),
            // With transparent texels both modes have a single paint and a pair, so T is enough.
            is_h: texels.opaque.times(f32::from(attempt == 0)),
        }
    }
}

/// Returns the rows of the colours' covariance matrix.
#[inline(always)]
fn covariance<L: BitLanes>(texels: &Texels<L>) -> [Rgb<L>; 3] {
    let mut moments = Moments::empty(texels.zero());
    for_all_texels(
        #[inline(always)]
        |number| moments.add(texels.colors[number] - texels.mean, texels.weights[number]),
    );
    moments.count = texels.total_weight;
    moments.sums = Rgb::splat(texels.zero());
    let scale = (moments.count * moments.count).inverse();
    let [red, green, blue] = [moments.scatter(0, 0), moments.scatter(1, 1), moments.scatter(2, 2)];
    let [a, b, c] = [moments.scatter(0, 1), moments.scatter(0, 2), moments.scatter(1, 2)];
    [
        ColorVec([red, a, b]).scaled(scale),
        ColorVec([a, green, c]).scaled(scale),
        ColorVec([b, c, blue]).scaled(scale),
    ]
}
