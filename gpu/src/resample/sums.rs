//! The running sums of one group, as it works through its window.

use oxel_shared::resample::{BATCH, CHUNK, Weights, add_tap, flush_compensated};
use oxel_shared::texel::Texel;
use oxel_std::{device, unroll};

use super::axis::FilterTables;

/// A group's four sums. If `is_long` is the constant `false`, `totals` takes up no registers.
#[derive(Clone, Copy)]
pub struct GroupSums<T: FilterTables> {
    /// The next batch to add.
    pub next: u32,
    batches_added: u32,
    weights: T::Cursor,
    sums: [Texel; 4],
    totals: [Texel; 4],
}

impl<T: FilterTables> GroupSums<T> {
    /// Starts the sums of `group`. A group at or beyond `end` never accepts a batch.
    #[inline]
    pub unsafe fn open(filter: T, group: u32, end: u32) -> Self {
        let (window, weights) = filter.window(group.min(end - 1));
        let zero = [Texel::ZERO; 4];
        let next = if group < end { window.start } else { u32::MAX };
        Self { next, batches_added: 0, weights, sums: zero, totals: zero }
    }

    /// Adds the `texels` of `batch`, if that is the batch that this group needs next.
    #[device]
    pub unsafe fn add_if_next(&mut self, batch: u32, texels: [Texel; 4], is_long: bool) {
        if self.next == batch {
            let weights = T::weights::<4>(&mut self.weights);
            unroll!(for POSITION in [0, 1, 2, 3] {
                self.add::<false>(weights[POSITION], texels[POSITION]);
            });
            self.end_batch(is_long);
        }
    }

    /// Returns the outputs. The whole window must have been added.
    #[inline]
    pub fn outputs(&self, is_long: bool) -> [Texel; 4] {
        let output = |index: usize| self.totals[index].zip(self.sums[index], |a, b| a + b);
        if is_long { [output(0), output(1), output(2), output(3)] } else { self.sums }
    }

    /// Returns whether the sums include a non-finite texel, and so must be recomputed with
    /// [`GroupSums::skipping_zero_weights`].
    #[inline]
    pub fn has_non_finite(&self, is_long: bool) -> bool {
        !self.outputs(is_long)[0].is_finite()
    }

    /// Computes the outputs of `group`, skipping the taps whose weight is zero.
    #[device]
    pub unsafe fn skipping_zero_weights(
        filter: T,
        group: u32,
        is_long: bool,
        texel: impl Fn(u32) -> Texel,
    ) -> [Texel; 4] {
        let mut sums = Self::open(filter, group, group + 1);
        for position in sums.next * BATCH..filter.window(group).0.end * BATCH {
            let [weights] = T::weights(&mut sums.weights);
            sums.add::<true>(weights, texel(position));
            if position % BATCH == BATCH - 1 {
                sums.end_batch(is_long);
            }
        }
        sums.outputs(is_long)
    }

    #[inline]
    fn add<const SKIP_ZERO_WEIGHTS: bool>(&mut self, weights: Weights, texel: Texel) {
        unroll!(for OUTPUT in [0, 1, 2, 3] {
            let add = |sum, value| add_tap::<SKIP_ZERO_WEIGHTS>(sum, weights[OUTPUT], value);
            self.sums[OUTPUT] = self.sums[OUTPUT].zip(texel, add);
        });
    }

    #[inline]
    fn end_batch(&mut self, is_long: bool) {
        self.next += 1;
        self.batches_added += 1;
        if is_long && self.batches_added.is_multiple_of(CHUNK) {
            unroll!(for OUTPUT in [0, 1, 2, 3] {
                let total = &mut self.totals[OUTPUT];
                let sum = &mut self.sums[OUTPUT];
                flush_compensated(&mut total.rgb.x, &mut sum.rgb.x);
                flush_compensated(&mut total.rgb.y, &mut sum.rgb.y);
                flush_compensated(&mut total.rgb.z, &mut sum.rgb.z);
                flush_compensated(&mut total.alpha, &mut sum.alpha);
            });
        }
    }
}
