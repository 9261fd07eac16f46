//! The order in which the search tries bases and multipliers.

use super::FINE;
use super::channel::Channel;
use crate::compress::packed::BitLanes;
use crate::compress::{abs, round};

/// The texels' range in multipliers, for the first multiplier, the lowest and the highest. The
/// tables span from 17 to 29, and an outlier may be left beyond the values or short of them.
const SPANS: [f32; 3] = [22.0, 30.0, 14.5];
/// The ranges below which the first multiplier, and the lowest, are the finest that a block has.
const FINE_RANGES: [f32; 2] = [4.0, 6.0];
/// One table has six consecutive offsets, which suit a small range. These are the range in
/// multipliers for that table, and the highest multiplier that is tried for its sake.
const DENSE_SPAN: f32 = 4.5;
const MAX_DENSE_MULTIPLIER: f32 = 3.0;
/// How much higher the multipliers go, for each unit of range, if values can be clamped usefully.
const CLAMPED_GAIN: f32 = 0.01;
/// The width of the bases that are tried, in multipliers.
const WIDTH: f32 = 4.0;
/// If the values span more than the texels do, the width is this fraction of the difference, up to
/// a maximum.
const SLACK_FRACTION: f32 = 0.6;
const MAX_SLACK: f32 = 8.0;

/// Lists pairs of base and multiplier. It goes round the multipliers that suit the texels, and
/// after each lap moves the base further from their middle, to alternate sides.
pub struct Walk<L> {
    middle: L,
    range: L,
    /// The stored multipliers that a lap starts from, and the lowest and the highest in it.
    first: L,
    low: L,
    high: L,
    /// The inverse of the number of laps.
    density: L,
    /// The next stored multiplier.
    multiplier: L,
    /// The number of strides from the middle to the next base.
    strides: L,
}

impl<L: BitLanes> Walk<L> {
    /// Returns a walk whose first `pairs` steps are spread over the useful bases.
    #[inline(always)]
    pub fn new(channel: &Channel<L>, pairs: u32) -> Self {
        let range = channel.max - channel.min;
        let one = range.splat(1.0);
        let finest = round(range.splat(channel.min_multiplier));
        let first = range.if_less(range.splat(FINE_RANGES[0]), finest, one);
        let first = stored(range.times(1.0 / SPANS[0]), first);
        let low = range.if_less(range.splat(FINE_RANGES[1]), finest, one);
        let low = stored(range.times(1.0 / SPANS[1]), low);
        let dense = round(range.times(1.0 / DENSE_SPAN)).min(range.splat(MAX_DENSE_MULTIPLIER));
        let gain = channel.touches_limit().times(CLAMPED_GAIN) + range.splat(1.0 / SPANS[2]);
        let high = stored(range * gain, dense.max(one));
        Self {
            middle: (channel.max + channel.min).times(0.5),
            range,
            first,
            low,
            high,
            density: (high - low + one) * range.splat(pairs as f32).reciprocal::<2>(),
            multiplier: first,
            strides: range.splat(0.0),
        }
    }

    /// Returns a walk through the bases next to `base`, with one multiplier.
    #[inline(always)]
    pub fn around(base: L, multiplier: L) -> Self {
        let only = round(multiplier);
        Self {
            middle: base - multiplier.times(0.5),
            range: base.splat(0.0),
            first: only,
            low: only,
            high: only,
            density: base.splat(0.0),
            multiplier: only,
            strides: base.splat(-1.0),
        }
    }

    /// Returns the next base, which may be out of range, and the next multiplier.
    #[inline(always)]
    pub fn step(&mut self) -> (L, L) {
        let zero = self.range.splat(0.0);
        let one = zero.splat(1.0);
        let multiplier = self.multiplier.at_least(FINE);
        let slack = multiplier.mul_add(zero.splat(SPANS[0]), -self.range).times(SLACK_FRACTION);
        let width = slack.min(zero.splat(MAX_SLACK)).max(multiplier.times(WIDTH));
        let stride = (width * self.density).max(one);
        // The centre of the values is half a multiplier below the base.
        let middle = round(multiplier.mul_add(zero.splat(0.5), self.middle));
        let base = round(self.strides.mul_add(stride, middle));
        self.multiplier = self.multiplier.if_less(self.high, self.multiplier + one, self.low);
        let turned = self.strides.if_less(zero, -self.strides, -self.strides - one);
        self.strides = abs(self.multiplier - self.first).if_less(one, turned, self.strides);
        (base, multiplier)
    }
}

/// Rounds a multiplier to one that can be stored and is at least `floor`.
#[inline(always)]
fn stored<L: BitLanes>(multiplier: L, floor: L) -> L {
    round(multiplier).max(floor).min(multiplier.splat(15.0))
}
