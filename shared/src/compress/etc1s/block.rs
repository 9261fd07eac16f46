//! One block of a slice, and its errors.

use bytemuck::Zeroable;

use super::classes::Classes;
use super::endpoint::{LAST_TABLE, nearest_code, offsets};
use super::metric::{Metric, luma};
use super::{Choice, Endpoint, Settings};
use crate::compress::TEXELS;
use crate::compress::color::for_each_channel;
use crate::compress::packed::{PerTexel, for_all_texels};
use crate::compress::visibility::{ALPHA_WEIGHT, BLED_FLOOR, Visibility};
use crate::float::reciprocal;
use crate::lanes::Lanes;

/// The weight of a block whose alpha is all 0 or all 255, which keeps that exact.
const SOLID_ALPHA_WEIGHT: f32 = 1024.0;
/// The weight that a flat block gains, and the variance at which a block gains half of that.
const SMOOTH_WEIGHT: f32 = 4.0;
const SMOOTH_VARIANCE: f32 = 3.0;
/// The outer offset that suits a block, as a multiple of its standard deviation.
const REACH: f32 = 1.3;
/// The number of endpoints that a first choice guesses.
const GUESSES: u32 = 8;

/// The texels of one block of a slice.
#[derive(Clone, Copy, Zeroable)]
pub struct Block {
    /// Red, green and blue. They are equal in a slice of one channel.
    channels: [PerTexel<i32>; 3],
    pub(super) metric: Metric,
    /// The factor of its squared error.
    pub(super) weight: f32,
}

impl Block {
    /// Takes a `slice` of a block of RGBA8 texels.
    #[inline(always)]
    pub fn new(words: &PerTexel<u32>, slice: u32, settings: &Settings) -> Self {
        let second = 8 * (settings.second_channel % 4);
        let shifts = match slice {
            0 if settings.slices == 2 && second == 8 => [0; 3],
            0 => [0, 8, 16],
            _ => [second; 3],
        };
        let metric = Metric(if slice == 0 { settings.luma_weight as i32 } else { 0 });
        // A grey difference counts the same under any metric.
        let mut block = Self {
            channels: [[0; _]; 3],
            metric,
            weight: 3.0 * reciprocal::<2>(metric.grey_error()),
        };
        let (mut all, mut any) = (u32::MAX, 0);
        for_each_texel(
            #[inline(always)]
            |texel| {
                (all, any) = (all & words[texel], any | words[texel]);
                for_each_channel::<3>(
                    0,
                    #[inline(always)]
                    |channel| {
                        block.channels[channel][texel] =
                            (words[texel] >> shifts[channel] & 0xff) as i32;
                    },
                );
            },
        );
        if settings.visibility != Visibility::DATA {
            match slice {
                0 if all >> 24 != 255 => block.weigh_by_alpha(words, &settings.visibility),
                0 => {}
                _ if all >> 24 == 255 || any >> 24 == 0 => block.weight = SOLID_ALPHA_WEIGHT,
                _ => block.weight = ALPHA_WEIGHT / 3.0,
            }
        }
        block.weight *= block.smoothness();
        block
    }

    /// Gives the block the weight of its most visible texel, and moves the less visible ones
    /// towards the weighted mean. So a hidden texel's colour has no effect, and leaves no halo.
    #[inline(always)]
    fn weigh_by_alpha(&mut self, words: &PerTexel<u32>, visibility: &Visibility) {
        let mut weights = [0; TEXELS as usize];
        for_each_texel(
            #[inline(always)]
            |texel| {
                let alpha = (words[texel] >> 24) as f32;
                let shown = visibility.of_color(alpha);
                let is_visible = i32::from(alpha >= visibility.hidden_below());
                weights[texel] = is_visible * ((shown * shown * 255.0) as i32 + 1);
            },
        );
        let (mut total, mut max) = (0, 0);
        let mut sums = [0; 3];
        for_each_texel(
            #[inline(always)]
            |texel| {
                (total, max) = (total + weights[texel], max.max(weights[texel]));
                for_each_channel::<3>(
                    0,
                    #[inline(always)]
                    |channel| sums[channel] += weights[texel] * self.channels[channel][texel],
                );
            },
        );
        self.weight *= (max as f32 * (1.0 / 256.0)).max(BLED_FLOOR * BLED_FLOOR);
        if total == 0 {
            return;
        }
        let [per_total, per_max] = [reciprocal::<3>(total as f32), reciprocal::<3>(max as f32)];
        for_each_channel::<3>(
            0,
            #[inline(always)]
            |channel| {
                let mean = sums[channel] as f32 * per_total;
                for_each_texel(
                    #[inline(always)]
                    |texel| {
                        let value = &mut self.channels[channel][texel];
                        *value = ((*value as f32 - mean) * (weights[texel] as f32 * per_max)
                            + mean
                            + 0.5) as i32;
                    },
                );
            },
        );
    }

    #[inline(always)]
    fn color(&self, texel: usize) -> [i32; 3] {
        [self.channels[0][texel], self.channels[1][texel], self.channels[2][texel]]
    }

    /// Returns the [brightness](Metric::brightness) of a texel.
    #[inline(always)]
    pub(super) fn brightness(&self, texel: usize) -> f32 {
        self.metric.brightness(self.color(texel))
    }

    /// Returns four times the grey value that is nearest to a texel.
    #[inline(always)]
    fn grey(&self, texel: usize) -> i32 {
        (self.brightness(texel) * reciprocal::<2>(4.0 * self.metric.grey_error())) as i32
    }

    /// Returns the variance of the texels' grey values.
    #[inline(always)]
    fn variance(&self) -> f32 {
        let (mut sum, mut squares) = (0, 0);
        for_each_texel(
            #[inline(always)]
            |texel| {
                sum += self.grey(texel);
                squares += self.grey(texel) * self.grey(texel);
            },
        );
        (16 * squares - sum * sum) as f32 * (1.0 / (64.0 * 64.0))
    }

    /// Returns a weight that is higher for a smooth block, where errors show first.
    #[inline(always)]
    fn smoothness(&self) -> f32 {
        1.0 + SMOOTH_WEIGHT * SMOOTH_VARIANCE * reciprocal::<1>(self.variance() + SMOOTH_VARIANCE)
    }

    /// Returns the best selector for an endpoint, and its squared error.
    #[inline(always)]
    pub(super) fn ideal_selector(&self, endpoint: Endpoint) -> (u32, i32) {
        let palette = endpoint.palette();
        let mut keys = [i32::MAX; TEXELS as usize];
        for_each_channel::<4>(
            0,
            #[inline(always)]
            |level| {
                for_each_texel(
                    #[inline(always)]
                    |texel| {
                        let difference = |channel: usize| {
                            self.channels[channel][texel] - palette[channel][level]
                        };
                        let [red, green, blue] = [difference(0), difference(1), difference(2)];
                        let luma = luma([red, green, blue]);
                        let error =
                            self.metric.error(red * red + green * green + blue * blue, luma * luma);
                        keys[texel] = keys[texel].min(error << 2 | level as i32);
                    },
                );
            },
        );
        let (mut selector, mut error) = (0, 0);
        for_each_texel(
            #[inline(always)]
            |texel| {
                selector |= (keys[texel] as u32 & 3) << (2 * texel);
                error += keys[texel] >> 2;
            },
        );
        (selector, error)
    }

    /// Sums the texels by the offset that `selector` gives them.
    #[inline(always)]
    pub(super) fn classes(&self, selector: u32) -> Classes {
        // Red and blue share a word, and so do green and the count.
        let mut packed = [[0; 4]; 2];
        let mut energies = [0; 2];
        for_each_texel(
            #[inline(always)]
            |texel| {
                let color @ [red, green, blue] = self.color(texel);
                energies[0] += red * red + green * green + blue * blue;
                energies[1] += luma(color) * luma(color);
            },
        );
        for_each_channel::<4>(
            0,
            #[inline(always)]
            |level| {
                for_each_texel(
                    #[inline(always)]
                    |texel| {
                        let mask = -i32::from(selector >> (2 * texel) & 3 == level as u32);
                        packed[0][level] +=
                            (self.channels[0][texel] | self.channels[2][texel] << 16) & mask;
                        packed[1][level] += (self.channels[1][texel] | 1 << 16) & mask;
                    },
                );
            },
        );
        let low = |[a, b, c, d]: [i32; 4]| [a & 0xffff, b & 0xffff, c & 0xffff, d & 0xffff];
        let high = |[a, b, c, d]: [i32; 4]| [a >> 16, b >> 16, c >> 16, d >> 16];
        Classes {
            metric: self.metric,
            counts: high(packed[1]),
            sums: [low(packed[0]), low(packed[1]), high(packed[0])],
            energies,
        }
    }

    /// Returns a first choice, which takes no account of the codebooks.
    #[inline(always)]
    pub fn start(&self) -> Choice {
        let mut sums = [0; 3];
        let (mut darkest, mut lightest, mut total) = (i32::MAX, 0, 0);
        for_each_texel(
            #[inline(always)]
            |texel| {
                for_each_channel::<3>(
                    0,
                    #[inline(always)]
                    |channel| sums[channel] += self.channels[channel][texel],
                );
                let grey = self.grey(texel);
                (darkest, lightest, total) = (darkest.min(grey), lightest.max(grey), total + grey);
            },
        );
        let to_middle = (8 * (darkest + lightest) - total) / 4;
        let spread = (Lanes::sqrt(self.variance()) * REACH) as i32;
        // Each pair of guesses has two tables. The pairs are centred on the mean, on the middle of
        // the range, above the mean and below it.
        let guess = |number: u32| {
            let reach = if number / 2 == 1 { (lightest - darkest) / 8 } else { spread };
            let fitting = (1..LAST_TABLE).filter(|&table| offsets(table)[3] <= reach).count();
            let table = fitting as u32 + number % 2;
            let [.., inner, outer] = offsets(table);
            let shift = match number / 2 {
                0 => 0,
                1 => to_middle,
                2 => 5 * (inner + outer),
                _ => -5 * (inner + outer),
            };
            let code = |channel: usize| nearest_code(sums[channel] + shift);
            Endpoint::new([code(0), code(1), code(2)], table)
        };
        let (mut min_error, mut best) = (i32::MAX, Choice::zeroed());
        for number in 0..GUESSES {
            let endpoint = guess(number);
            let (selector, error) = self.ideal_selector(endpoint);
            if error < min_error {
                (min_error, best) = (error, Choice { endpoint, selector });
            }
        }
        let endpoint = self.classes(best.selector).best_near(best.endpoint, |_, error| error);
        Choice { endpoint, ..best }
    }
}

/// Calls `visit` with the number of each texel. A GPU needs the loop unrolled, to keep the block in
/// registers. A CPU needs a plain loop, which its compiler vectorises.
#[inline(always)]
pub fn for_each_texel(mut visit: impl FnMut(usize)) {
    match cfg!(target_arch = "nvptx64") {
        true => for_all_texels(visit),
        false => {
            for texel in 0..TEXELS as usize {
                visit(texel);
            }
        }
    }
}
