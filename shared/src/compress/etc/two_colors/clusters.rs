//! Fits the T and H modes as k-means does: it assigns each texel to its nearest paint, solves for
//! the base colours and the distance by least squares, and repeats.

use super::{BITS, DISTANCES, paints};
use crate::compress::etc::Rgb;
use crate::compress::etc::paints::{Paints, Precision, brightness, look_up};
use crate::compress::etc::texels::Texels;
use crate::compress::packed::{BitLanes, for_all_texels};
use crate::compress::round;

/// The weight with which a round holds on to the last solution, in case no texel uses part of it.
const REGULARISATION: f32 = 1e-3;

/// Base colours and a distance that are not quantised.
#[derive(Clone, Copy)]
pub struct Solution<L> {
    pub bases: [Rgb<L>; 2],
    pub distance: L,
    /// 1 for H, and 0 for T.
    pub is_h: L,
}

/// Improves on `solution`. Returns the codes of the base colours, and the number of the distance.
#[inline(always)]
pub fn fit<L: BitLanes>(
    texels: &Texels<L>,
    mut solution: Solution<L>,
    rounds: u32,
) -> ([Rgb<L>; 2], L) {
    let precision = Precision::new(texels.zero(), BITS);
    let mut distance = nearest_distance(solution.distance);
    for _ in 0..rounds {
        let bases = [to_integers(solution.bases[0]), to_integers(solution.bases[1])];
        solution.distance = look_up(distance, DISTANCES);
        let paints = paints(bases, solution.distance, solution.is_h, texels.opaque);
        (solution, distance) = solve(&assign(texels, &paints.tagged()), &solution);
    }
    let codes = [precision.quantize(solution.bases[0]), precision.quantize(solution.bases[1])];
    (codes, distance)
}

/// Rounds to 8-bit values, which [tagged](Paints::tagged) paints need.
#[inline(always)]
fn to_integers<L: BitLanes>(color: Rgb<L>) -> Rgb<L> {
    Rgb::from_fn(
        #[inline(always)]
        |channel| round(color[channel].at_least(0.0).min(color[0].splat(255.0))),
    )
}

/// Returns the number of the distance that is nearest to `wanted`.
#[inline(always)]
fn nearest_distance<L: BitLanes>(wanted: L) -> L {
    let mut nearest = wanted.splat(0.0);
    for number in 1..DISTANCES.len() {
        let middle = wanted.splat(0.5 * (DISTANCES[number - 1] + DISTANCES[number]));
        nearest = wanted.if_less(middle, nearest, wanted.splat(number as f32));
    }
    nearest
}

/// The weighted sums of the texels that take one paint.
#[derive(Clone, Copy)]
struct Cluster<L> {
    weight: L,
    sums: Rgb<L>,
}

impl<L: BitLanes> Cluster<L> {
    #[inline(always)]
    fn add(&mut self, color: Rgb<L>, weight: L) {
        *self = Self { weight: self.weight + weight, sums: color.mul_add(weight, self.sums) };
    }
}

#[inline(always)]
fn assign<L: BitLanes>(texels: &Texels<L>, tagged: &Paints<L>) -> [Cluster<L>; 4] {
    let zero = texels.zero();
    let mut clusters = [Cluster { weight: zero, sums: Rgb::splat(zero) }; 4];
    for_all_texels(
        #[inline(always)]
        |number| {
            let color = texels.colors[number];
            let least = tagged.score(color);
            let weight = texels.weights[number];
            let [a, b, c, _] = &tagged.0;
            clusters[0].add(color, least.if_less(a.score(color), zero, weight));
            clusters[1].add(color, least.if_less(b.score(color), zero, weight));
            clusters[2].add(color, least.if_less(c.score(color), zero, weight));
        },
    );
    // The last cluster has the rest.
    let [a, b, c, _] = clusters;
    clusters[3] = Cluster {
        weight: texels.total_weight - a.weight - b.weight - c.weight,
        sums: texels.mean.scaled(texels.total_weight) - a.sums - b.sums - c.sums,
    };
    clusters
}

/// The sums over the texels whose paints come from one base colour. Each texel has a *sign* of 1, 0
/// or −1, which is the multiple of the distance in its paint.
struct Group<L> {
    mean: Rgb<L>,
    mean_sign: L,
    /// The weight times the variance of the signs.
    variance: L,
    /// The weight times the covariance of the signs and the brightnesses.
    covariance: L,
}

impl<L: BitLanes> Group<L> {
    /// `shares` is 1 for each of the group's clusters, and 0 for the others. `old` is the base
    /// colour that the group keeps if it is empty.
    #[inline(always)]
    fn new<const N: usize>(
        clusters: [Cluster<L>; N],
        shares: [L; N],
        signs: [L; N],
        old: Rgb<L>,
    ) -> Self {
        let mut weight = old[0].splat(REGULARISATION);
        let mut sums = old.scaled(weight);
        let [mut sign_sum, mut squares, mut products] = [weight.splat(0.0); 3];
        for index in 0..N {
            let (cluster, sign) = (clusters[index], signs[index]);
            weight = cluster.weight.mul_add(shares[index], weight);
            sums = cluster.sums.mul_add(shares[index], sums);
            sign_sum = cluster.weight.mul_add(sign, sign_sum);
            squares = (cluster.weight * sign).mul_add(sign, squares);
            products = brightness(cluster.sums).mul_add(sign, products);
        }
        let inverse = weight.reciprocal::<3>();
        let mean_sign = sign_sum * inverse;
        Self {
            mean: sums.scaled(inverse),
            mean_sign,
            variance: squares - sign_sum * mean_sign,
            covariance: products - brightness(sums) * mean_sign,
        }
    }
}

/// Returns the solution of least squared error for these clusters, and the number of its distance.
#[inline(always)]
fn solve<L: BitLanes>(clusters: &[Cluster<L>; 4], old: &Solution<L>) -> (Solution<L>, L) {
    let Solution { bases, is_h, .. } = *old;
    let one = is_h.splat(1.0);
    let [a, b, c, d] = *clusters;
    let first = Group::new([a, b], [one, is_h], [is_h, -is_h], bases[0]);
    let second = Group::new([b, c, d], [one - is_h, one, one], [one - is_h, is_h, -one], bases[1]);
    let inertia = one.splat(10.0 * REGULARISATION);
    let covariance = (first.covariance + second.covariance)
        .mul_add(one.splat(1.0 / 3.0), old.distance * inertia);
    let number = nearest_distance(
        covariance * (first.variance + second.variance + inertia).reciprocal::<2>(),
    );
    let distance = look_up(number, DISTANCES);
    let bases = [
        first.mean - Rgb::splat(first.mean_sign * distance),
        second.mean - Rgb::splat(second.mean_sign * distance),
    ];
    (Solution { bases, distance, is_h }, number)
}
