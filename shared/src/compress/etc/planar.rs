//! The planar mode: each channel is a plane through three stored values, with no indices.
//!
//! The values are those at the block's first texel, four texels to its right, and four below it.

use super::paints::{Precision, pick};
use super::texels::Texels;
use super::{Encoding, layout};
use crate::compress::packed::{BitLanes, PerTexel, for_all_texels};
use crate::compress::{ColorVec, SIDE, round};

/// The bits of red and of blue. Green has one more.
const BITS: i32 = 6;

/// A channel's three values or codes, or three factors for them.
type Corners<L> = ColorVec<L, 3>;

/// Encodes a block. For each channel, `planes` ways to round its three values are measured.
#[inline(always)]
pub fn encode<L: BitLanes>(texels: &Texels<L>, planes: u32) -> Encoding<L> {
    let zero = texels.zero();
    let model = Model::new(texels);
    let mut score = zero;
    let mut codes = [Corners::splat(zero); 3];
    for channel in 0..3 {
        let mut values = [zero; _];
        let number = zero.splat(channel as f32);
        for_all_texels(
            #[inline(always)]
            |texel| values[texel] = pick(number, texels.colors[texel]),
        );
        let precision = Precision::new(zero, BITS + channel % 2);
        let wanted = model.solve(&values, &texels.weights, pick(number, texels.mean));
        let mut costs = model.rounding_costs(wanted, precision);
        let mut least = zero.splat(f32::MAX);
        let mut best = wanted;
        for _ in 0..planes {
            let codes = rounded(wanted, precision, pop(&mut costs));
            let score = measure(precision.color(codes), &values, &texels.weights);
            best = codes.where_less(score, least, best);
            least = least.min(score);
        }
        score = score + least;
        codes = [codes[1], codes[2], best];
    }
    // The mode has no transparent texels.
    let score = zero.if_less(texels.opaque, score, zero.splat(f32::MAX));
    Encoding { score, words: layout::planar(codes) }
}

/// Returns a texel's coordinates, in units of the block's side.
#[inline(always)]
fn position<L: BitLanes>(any: L, number: usize) -> [L; 2] {
    const PLACES: [f32; SIDE as usize] = [0.0, 0.25, 0.5, 0.75];
    [any.splat(PLACES[number % PLACES.len()]), any.splat(PLACES[number / PLACES.len()])]
}

/// The weighted mean and scatter matrix of the texels' positions, which all channels share.
struct Model<L> {
    total: L,
    center: [L; 2],
    xx: L,
    xy: L,
    yy: L,
}

impl<L: BitLanes> Model<L> {
    #[inline(always)]
    fn new(texels: &Texels<L>) -> Self {
        let zero = texels.zero();
        let [mut x_sum, mut y_sum, mut xx, mut xy, mut yy] = [zero; 5];
        for_all_texels(
            #[inline(always)]
            |number| {
                let [x, y] = position(zero, number);
                let weight = texels.weights[number];
                x_sum = x.mul_add(weight, x_sum);
                y_sum = y.mul_add(weight, y_sum);
                xx = (x * x).mul_add(weight, xx);
                xy = (x * y).mul_add(weight, xy);
                yy = (y * y).mul_add(weight, yy);
            },
        );
        let total = texels.total_weight;
        let center = [x_sum * total.inverse(), y_sum * total.inverse()];
        Self {
            total,
            center,
            xx: xx - x_sum * center[0],
            xy: xy - x_sum * center[1],
            yy: yy - y_sum * center[1],
        }
    }

    /// Returns the plane of least squared error through `values`.
    #[inline(always)]
    fn solve(&self, values: &PerTexel<L>, weights: &PerTexel<L>, mean: L) -> Corners<L> {
        let [mut x_sum, mut y_sum] = [mean.splat(0.0); 2];
        for_all_texels(
            #[inline(always)]
            |number| {
                let [x, y] = position(mean, number);
                let weighted = (values[number] - mean) * weights[number];
                x_sum = x.mul_add(weighted, x_sum);
                y_sum = y.mul_add(weighted, y_sum);
            },
        );
        let inverse = (self.xx * self.yy - self.xy * self.xy).at_least(1e-12).inverse();
        let x_slope = (x_sum * self.yy - y_sum * self.xy) * inverse;
        let y_slope = (y_sum * self.xx - x_sum * self.xy) * inverse;
        let origin = mean - x_slope.mul_add(self.center[0], y_slope * self.center[1]);
        ColorVec([origin, origin + x_slope, origin + y_slope])
    }

    /// Returns the error that each way to round `wanted` adds. A cost has the number of its way in
    /// its lowest three bits.
    #[inline(always)]
    fn rounding_costs(&self, wanted: Corners<L>, precision: Precision<L>) -> [L; 8] {
        let any = self.total;
        let down = precision.color(rounded(wanted, precision, any.splat_bits(0))) - wanted;
        let up = precision.color(rounded(wanted, precision, any.splat_bits(7))) - wanted;
        let mut costs = [any; _];
        for (way, cost) in costs.iter_mut().enumerate() {
            let ColorVec([origin, right, below]) = Corners::from_fn(
                #[inline(always)]
                |corner| if way >> corner & 1 == 0 { down[corner] } else { up[corner] },
            );
            let (x, y) = (right - origin, below - origin);
            let mean = x.mul_add(self.center[0], y.mul_add(self.center[1], origin));
            let slopes = x.mul_add(self.xx, y * (self.xy + self.xy)).mul_add(x, y * y * self.yy);
            let error = (mean * mean).mul_add(self.total, slopes).at_least(1e-6);
            *cost = L::with_bits(error.bits() & any.splat_bits(!7) | any.splat_bits(way as u32));
        }
        costs
    }
}

/// Removes the least of `costs`, and returns its bits.
#[inline(always)]
fn pop<L: BitLanes>(costs: &mut [L; 8]) -> L::Bits {
    let [a, b, c, d, e, f, g, h] = *costs;
    let least = a.min(b).min(c.min(d)).min(e.min(f).min(g.min(h)));
    for cost in costs {
        *cost = least.if_less(*cost, *cost, least.splat(f32::MAX));
    }
    least.bits()
}

/// Returns codes for `wanted`. Each of the lowest three bits of `way` rounds one of them up.
#[inline(always)]
fn rounded<L: BitLanes>(wanted: Corners<L>, precision: Precision<L>, way: L::Bits) -> Corners<L> {
    Corners::from_fn(
        #[inline(always)]
        |corner| {
            let codes = precision.to_codes(wanted[corner]);
            let up = L::from_byte(way >> corner & codes.splat_bits(1), 0);
            precision.clamp(round(codes - codes.splat(0.5)) + up)
        },
    )
}

/// Returns the score of the values that a decoder computes from one channel's corners.
#[inline(always)]
fn measure<L: BitLanes>(corners: Corners<L>, values: &PerTexel<L>, weights: &PerTexel<L>) -> L {
    let ColorVec([origin, right, below]) = corners;
    let zero = origin.splat(0.0);
    // A decoder rounds ties up.
    let start = origin + zero.splat(0.125);
    let mut score = zero;
    for_all_texels(
        #[inline(always)]
        |number| {
            let [x, y] = position(zero, number);
            let decoded = round((right - origin).mul_add(x, (below - origin).mul_add(y, start)));
            let decoded = decoded.max(zero).min(zero.splat(255.0));
            let factor = values[number].mul_add(zero.splat(-2.0), decoded);
            score = (factor * decoded).mul_add(weights[number], score);
        },
    );
    score
}
