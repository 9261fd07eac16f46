//! Where the search starts: the most promising partitions, and a line through each region.

use super::model::{ChannelModel, RegionModel, membership};
use super::texels::{Sample, TexelStore, Texels};
use super::{Rgb, for_each_region, per_region};
use crate::compress::TEXELS;
use crate::compress::bc7::partitions::Subset;
use crate::compress::moments::Moments;
use crate::compress::packed::BitLanes;
use crate::float::exp2i;

/// The 32 partitions, in an order in which few texels change sides from one to the next.
static TOUR: [u8; 32] = [
    1, 24, 20, 17, 14, 12, 9, 5, 6, 3, 0, 23, 19, 16, 13, 10, 7, 4, 8, 11, 15, 18, 21, 25, 2, 22,
    30, 29, 28, 27, 26, 31,
];

/// Returns a texel's position relative to the block's mean, and its single weight.
#[inline(always)]
fn point<L: BitLanes>(texels: &Texels<L, impl TexelStore<L>>, sample: &Sample<L>) -> (Rgb<L>, L) {
    let Sample { value, weight } = *sample;
    ((value - texels.mean) * texels.scale, weight[0] + weight[1] + weight[2])
}

/// The partitions with the lowest estimated error, in order. Each entry is an error whose lowest
/// five bits are replaced by the partition's number.
pub struct Shortlist<L>([L; 8]);

impl<L: BitLanes> Shortlist<L> {
    #[inline(always)]
    pub fn new(texels: &Texels<L, impl TexelStore<L>>) -> Self {
        let zero = texels.zero();
        let mut all = Moments::empty(zero);
        for number in 0..TEXELS {
            let (position, weight) = point(texels, &texels.get(number));
            all.add(position, weight);
        }
        let min_weight = all.count.times(1e-5);
        let mut entries = [zero.splat(f32::MAX); _];
        let mut part = Moments::empty(zero);
        let mut members = 0;
        for &partition in &TOUR {
            let changes = members ^ Subset::all(2, partition.into())[1].texels();
            // The regions are interchangeable, so `part` becomes whichever is nearer.
            let mut changes =
                if changes.count_ones() > TEXELS / 2 { changes ^ 0xffff } else { changes };
            members ^= changes;
            while changes != 0 {
                let number = changes.trailing_zeros();
                changes &= changes - 1;
                let (position, weight) = point(texels, &texels.get(number));
                part.add(
                    position,
                    weight.times(if members >> number & 1 == 0 { -1.0 } else { 1.0 }),
                );
            }
            let mut rest = all;
            rest.remove(&part);
            let error = line_error(&part, min_weight) + line_error(&rest, min_weight);
            let key = error.at_least(1e-9).bits() & zero.splat_bits(!31);
            let mut entry = L::with_bits(key | zero.splat_bits(partition.into()));
            for kept in &mut entries {
                (*kept, entry) = (kept.min(entry), kept.max(entry));
            }
        }
        Self(entries)
    }

    /// Removes the best partition, and returns its number as raw bits.
    #[inline(always)]
    pub fn pop(&mut self) -> L {
        let [a, b, c, d, e, f, g, h] = self.0;
        self.0 = [b, c, d, e, f, g, h, h];
        L::with_bits(a.bits() & a.splat_bits(31))
    }
}

/// The fraction of the variance along a line that eight indices leave as error.
const LINE_LOSS: f32 = 0.01;

/// Estimates the error of the best line through a region.
#[inline(always)]
fn line_error<L: BitLanes>(moments: &Moments<L, 3>, min_weight: L) -> L {
    moments.residual(LINE_LOSS) * moments.count.max(min_weight).reciprocal::<2>()
}

/// A line through each region, along its principal axis and from one extreme texel to the other.
pub struct Start<L, const REGIONS: usize> {
    /// The mask of the texels in the second region, as raw bits.
    pub second_region: L,
    lines: [Line<L>; REGIONS],
}

#[derive(Clone, Copy)]
struct Line<L> {
    ends: [Rgb<L>; 2],
    /// The sum of the region's weights in each channel.
    weights: Rgb<L>,
}

impl<L: BitLanes, const REGIONS: usize> Start<L, REGIONS> {
    #[inline(always)]
    pub fn new(texels: &Texels<L, impl TexelStore<L>>, second_region: L) -> Self {
        let zero = texels.zero();
        let origin = Rgb::splat(zero);
        let mut moments = [Moments::empty(zero); REGIONS];
        for number in 0..TEXELS {
            let (position, weight) = point(texels, &texels.get(number));
            let shares = membership::<L, REGIONS>(second_region, number);
            for_each_region::<REGIONS>(
                #[inline(always)]
                |region| moments[region].add(position, weight * shares[region]),
            );
        }
        let mut means = [origin; REGIONS];
        let mut axes = [origin; REGIONS];
        for_each_region::<REGIONS>(
            #[inline(always)]
            |region| {
                let moments = &mut moments[region];
                moments.regularise();
                means[region] = moments.sums.scaled(moments.count.inverse());
                axes[region] = moments.unit_axis(Rgb::splat(zero.splat(1.0)));
            },
        );

        let mut extents = [[zero; 2]; REGIONS];
        for number in 0..TEXELS {
            let sample = texels.get(number);
            let (position, _) = point(texels, &sample);
            let shares = membership::<L, REGIONS>(second_region, number);
            for_each_region::<REGIONS>(
                #[inline(always)]
                |region| {
                    let along = (position - means[region]).dot(axes[region]);
                    let along = sample.if_inside(along * shares[region]);
                    let [low, high] = extents[region];
                    extents[region] = [low.min(along), high.max(along)];
                },
            );
        }
        let unscale = Rgb::from_fn(
            #[inline(always)]
            |channel| texels.scale[channel].inverse(),
        );
        let lines = per_region(
            #[inline(always)]
            |region| {
                let [low, high] = extents[region];
                let low = axes[region].mul_add(low, means[region]);
                let high = axes[region].mul_add(high, means[region]);
                Line {
                    ends: [
                        low.mul_add_each(unscale, texels.mean),
                        high.mul_add_each(unscale, texels.mean),
                    ],
                    weights: (texels.scale * texels.scale).scaled(moments[region].count),
                }
            },
        );
        Self { second_region, lines }
    }

    /// Returns the models that `attempt` starts from. Attempts after the first move each end of a
    /// line inwards or outwards, so that they find other indices.
    #[inline(always)]
    pub fn models(&self, attempt: u32, bounds: &[Rgb<L>; 2]) -> [RegionModel<L>; REGIONS] {
        per_region(
            #[inline(always)]
            |region| self.lines[region].model::<REGIONS>(attempt, region, bounds),
        )
    }
}

impl<L: BitLanes> Line<L> {
    #[inline(always)]
    fn model<const REGIONS: usize>(
        &self,
        attempt: u32,
        region: usize,
        bounds: &[Rgb<L>; 2],
    ) -> RegionModel<L> {
        // Multiples of these fractions of 2³² cover the four ends' offsets evenly. They are the
        // powers of 1/g, where g⁵ = g + 1.
        const STEPS: [[u32; 2]; 2] = [[0xdb4f_0b91, 0xbbe0_5633], [0xa0f2_ec75, 0x89e1_8285]];
        let [low, high] = self.ends;
        let span = high - low;
        let offset = |end: usize| {
            let fraction = attempt.wrapping_mul(STEPS[region][end]) as i32 as f32 * exp2i(-31);
            // In units of the distance between two indices.
            let outwards = if attempt == 0 { 0.0 } else { fraction * 0.75 + 0.1 };
            outwards * if REGIONS == 1 { 1.0 / 15.0 } else { 1.0 / 7.0 }
        };
        let low = span.mul_add(low[0].splat(-offset(0)), low);
        let high = span.mul_add(low[0].splat(offset(1)), high);
        RegionModel::from_fn(
            #[inline(always)]
            |channel| {
                ChannelModel::uniform(
                    [low[channel], high[channel]],
                    self.weights[channel],
                    [bounds[0][channel], bounds[1][channel]],
                )
            },
        )
    }
}
