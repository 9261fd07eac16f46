//! One group's sums, on their way through its window.

use oxel_shared::resample::{BATCH, CHUNK, Weights, add_tap, bank};
use oxel_shared::texel::Texel;
use oxel_std::{device, unroll};

use super::axis::Taps;

/// A group's four sums. Where `long` is a constant `false`, the totals take no registers.
#[derive(Clone, Copy)]
pub struct Sums<T: Taps> {
    /// The batch that it takes next.
    pub next: u32,
    taken: u32,
    weights: T::Cursor,
    sums: [Texel; 4],
    totals: [Texel; 4],
}

impl<T: Taps> Sums<T> {
    /// Those of `group`. From `end` on, a group wants no batch.
    #[inline]
    pub unsafe fn open(taps: T, group: u32, end: u32) -> Self {
        let ((window, weights), zero) = (taps.window(group.min(end - 1)), [Texel::ZERO; 4]);
        let next = if group < end { window.start } else { u32::MAX };
        Self { next, taken: 0, weights, sums: zero, totals: zero }
    }

    /// Takes `batch`, if that is its next.
    #[device]
    pub unsafe fn offer(&mut self, batch: u32, texels: [Texel; 4], long: bool) {
        if self.next == batch {
            let weights = T::weights::<4>(&mut self.weights);
            unroll!(for POSITION in [0, 1, 2, 3] {
                self.add::<false>(weights[POSITION], texels[POSITION]);
            });
            self.end_batch(long);
        }
    }

    /// Its outputs, once it has taken its whole window.
    #[inline]
    pub fn outputs(&self, long: bool) -> [Texel; 4] {
        let output = |index: usize| self.totals[index].zip(self.sums[index], |a, b| a + b);
        if long { [output(0), output(1), output(2), output(3)] } else { self.sums }
    }

    /// Whether it has met a texel that is not finite, and so has to be summed [`Sums::carefully`].
    #[inline]
    pub fn is_spoilt(&self, long: bool) -> bool {
        !self.outputs(long)[0].is_finite()
    }

    /// The outputs of `group`, without the positions that have no weight.
    #[device]
    pub unsafe fn carefully(
        taps: T,
        group: u32,
        long: bool,
        texel: impl Fn(u32) -> Texel,
    ) -> [Texel; 4] {
        let mut sums = Self::open(taps, group, group + 1);
        for position in sums.next * BATCH..taps.window(group).0.end * BATCH {
            let [weights] = T::weights(&mut sums.weights);
            sums.add::<true>(weights, texel(position));
            if position % BATCH == BATCH - 1 {
                sums.end_batch(long);
            }
        }
        sums.outputs(long)
    }

    #[inline]
    fn add<const CAREFUL: bool>(&mut self, weights: Weights, texel: Texel) {
        unroll!(for OUTPUT in [0, 1, 2, 3] {
            let add = |sum, value| add_tap::<CAREFUL>(sum, weights[OUTPUT], value);
            self.sums[OUTPUT] = self.sums[OUTPUT].zip(texel, add);
        });
    }

    #[inline]
    fn end_batch(&mut self, long: bool) {
        (self.next, self.taken) = (self.next + 1, self.taken + 1);
        if long && self.taken.is_multiple_of(CHUNK) {
            unroll!(for OUTPUT in [0, 1, 2, 3] {
                let (total, sum) = (&mut self.totals[OUTPUT], &mut self.sums[OUTPUT]);
                bank(&mut total.rgb.x, &mut sum.rgb.x);
                bank(&mut total.rgb.y, &mut sum.rgb.y);
                bank(&mut total.rgb.z, &mut sum.rgb.z);
                bank(&mut total.alpha, &mut sum.alpha);
            });
        }
    }
}
