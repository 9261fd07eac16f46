//! Measures endpoints for a given selector, and finds the best one.

use super::endpoint::{Endpoint, LAST_TABLE, MAX_CODE, nearest_code, offsets, paints};
use super::metric::{Metric, luma};
use crate::compress::color::for_each_channel;

/// A block's texels, summed by the offset that a selector gives them. That is enough to measure any
/// endpoint exactly.
pub struct Classes {
    pub metric: Metric,
    pub counts: [i32; 4],
    /// For each channel.
    pub sums: [[i32; 4]; 3],
    /// The sum of the squares of all channels, and that of the lumas.
    pub energies: [i32; 2],
}

impl Classes {
    /// Returns the squared error of a value, without its energy.
    #[inline(always)]
    fn partial_error(&self, sums: [i32; 4], paints: [i32; 4]) -> i32 {
        let class =
            |class: usize| paints[class] * (paints[class] * self.counts[class] - 2 * sums[class]);
        class(0) + class(1) + class(2) + class(3)
    }

    /// Returns the squared error in luma.
    #[inline(always)]
    fn luma_error(&self, palette: [[i32; 4]; 3]) -> i32 {
        let lumas = |[red, green, blue]: [[i32; 4]; 3]| {
            let class = |class: usize| luma([red[class], green[class], blue[class]]);
            [class(0), class(1), class(2), class(3)]
        };
        self.energies[1] + self.partial_error(lumas(self.sums), lumas(palette))
    }

    /// Returns the error with this endpoint.
    #[inline(always)]
    pub fn error(&self, endpoint: Endpoint) -> i32 {
        let palette = endpoint.palette();
        let channel = |channel: usize| self.partial_error(self.sums[channel], palette[channel]);
        let channels = self.energies[0] + channel(0) + channel(1) + channel(2);
        self.metric.error(channels, self.luma_error(palette))
    }

    /// Returns the endpoint with the lowest `cost`, which receives one and its error. The search
    /// covers `start`, and the tables next to its own with the 27 colours nearest to their ideal.
    /// A cost must not be below the error.
    #[inline(always)]
    pub fn best_near(&self, start: Endpoint, cost: impl Fn(Endpoint, f32) -> f32) -> Endpoint {
        let (mut min_cost, mut best) = (cost(start, self.error(start) as f32), start);
        for table in start.table().saturating_sub(1)..(start.table() + 1).min(LAST_TABLE) + 1 {
            let offsets = offsets(table);
            let [a, b, c, d] = self.counts;
            let shift = a * offsets[0] + b * offsets[1] + c * offsets[2] + d * offsets[3];
            let mut lowest = [0; 3];
            let mut errors = [[0; 3]; 3];
            for_each_channel::<3>(
                0,
                #[inline(always)]
                |channel| {
                    let sums @ [a, b, c, d] = self.sums[channel];
                    let mut low = nearest_code(a + b + c + d - shift).clamp(1, MAX_CODE - 1) - 1;
                    let error = |code| self.partial_error(sums, paints(code, offsets));
                    // That is the ideal only if no colour is clamped, so the codes walk downhill.
                    loop {
                        let found @ [below, middle, above] =
                            [error(low), error(low + 1), error(low + 2)];
                        (lowest[channel], errors[channel]) = (low, found);
                        low += if above < middle && above < below {
                            1
                        } else {
                            -i32::from(below < middle)
                        };
                        if low == lowest[channel] || !(0..MAX_CODE - 1).contains(&low) {
                            break;
                        }
                    }
                },
            );
            let min_red = errors[0][0].min(errors[0][1]).min(errors[0][2]);
            for pair in 0..9 {
                // The middle codes come first, as they most often rule out the others.
                let (green, blue) = ((pair + 1) % 3, (pair / 3 + 1) % 3);
                let others = self.energies[0] + pick(errors[1], green) + pick(errors[2], blue);
                let mut red = if ((others + min_red) as f32) < min_cost { 0 } else { 3 };
                while red < 3 {
                    let channels = others + pick(errors[0], red);
                    let endpoint = Endpoint::new(
                        [lowest[0] + red, lowest[1] + green, lowest[2] + blue],
                        table,
                    );
                    red += 1;
                    if (channels as f32) < min_cost {
                        let error =
                            self.metric.error(channels, self.luma_error(endpoint.palette()));
                        let cost = cost(endpoint, error as f32);
                        if cost < min_cost {
                            (min_cost, best) = (cost, endpoint);
                        }
                    }
                }
            }
        }
        best
    }
}

/// Returns one of three values. An array with an index that is not a constant would not stay in a
/// GPU's registers.
#[inline(always)]
fn pick([a, b, c]: [i32; 3], index: i32) -> i32 {
    match index {
        0 => a,
        1 => b,
        _ => c,
    }
}
