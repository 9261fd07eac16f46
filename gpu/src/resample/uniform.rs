//! Both passes of a short *uniform* filter, whose outputs all have the same weights: a blur, a
//! convolution or an exact halving.
//!
//! The tap count is a constant, so the weights are instruction operands that need no load, and a
//! tap costs one FMA per channel. In the vertical pass, each row is added to every unfinished sum,
//! and the same FMA shifts that sum one slot along. So nothing is copied and no row is read twice.

use bytemuck::{NoUninit, Zeroable};
use oxel_shared::resample::{GROUP, MAX_UNIFORM_TAPS, TILE_THREADS, add_tap};
use oxel_shared::texel::Texel;
use oxel_std::thread::{sync_threads, thread_idx_x};
use oxel_std::{device, unroll};

use super::ResampleJob;
use super::axis::{AxisFilter, FilterTables};
use super::rows::TileRows;
use super::sums::GroupSums;

/// The parameters that a uniform filter needs in addition to its tables.
#[derive(Clone, Copy, NoUninit, Zeroable)]
#[repr(C)]
pub struct UniformFilter {
    /// The horizontal and the vertical weights, each padded with zeros.
    pub weights: [[f32; MAX_UNIFORM_TAPS]; 2],
    /// The last position in the horizontal and in the vertical table of texel indices.
    pub last: [u32; 2],
    /// The position of source row 0.
    pub top: u32,
    /// The height of the source.
    pub height: u32,
    /// 1 if a zero weight may be multiplied by a non-finite texel, and otherwise 0.
    pub may_be_non_finite: u32,
}

/// The number of source rows that a thread reads in one round of the main loop.
const ROUND: u32 = 8;

/// Unrolls `$body` with the constant `$name` set to each number below `$count`, which must be a
/// constant of at most 40.
macro_rules! for_each {
    ($name:ident < $count:expr => $body:block) => {
        unroll!(for $name in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
            20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39] {
            if const { $name < $count } $body
        })
    };
}

/// The kernel body for a filter of `TAPS` taps whose outputs are `STEP` positions apart.
///
/// Each position contributes to `OPEN` sums. One round makes `GROUPS` groups per thread, in either
/// pass.
pub struct UniformKernel<
    const TAPS: usize,
    const STEP: usize,
    const OPEN: usize,
    const GROUPS: usize,
>;

impl<const TAPS: usize, const STEP: usize, const OPEN: usize, const GROUPS: usize>
    UniformKernel<TAPS, STEP, OPEN, GROUPS>
{
    /// The number of positions from the start of one group to the start of the next.
    const STRIDE: u32 = GROUP * STEP as u32;
    /// The number of positions by which the taps of neighbouring outputs overlap.
    const OVERLAP: u32 = (TAPS - STEP) as u32;

    #[device]
    pub unsafe fn both_passes(
        job: &ResampleJob,
        horizontal: AxisFilter,
        uniform: &UniformFilter,
        tile: u32,
    ) {
        const { assert!(OPEN * STEP == TAPS && GROUPS as u32 * Self::STRIDE == ROUND) };
        let thread = thread_idx_x();
        let [left, right] = job.tile_range(horizontal, tile);
        let [start, end] = job.strip_range();
        let (tables, memory) = job.fill_tables::<TILE_THREADS>();
        let rows = TileRows(memory.cast());
        let last = (right * Self::STRIDE + Self::OVERLAP - 1).min(uniform.last[0]);
        let line =
            job.source.line(horizontal.texels::<1>((left * Self::STRIDE + thread).min(last))[0]);
        sync_threads();

        // The first rounds only fill the open sums, and the last round only writes output.
        let mut open = [Texel::ZERO; OPEN];
        let mut group = start.wrapping_sub(Self::OVERLAP.div_ceil(ROUND) * GROUPS as u32);
        loop {
            let position = group.wrapping_mul(Self::STRIDE).wrapping_add(Self::OVERLAP);
            let done = group == end.next_multiple_of(2);
            let mut stored = [[[0; 4]; 4]; 2];
            if !done {
                stored = line.load_two_batches(round_rows(job, uniform, position));
            }
            // Encode the previous rows while these loads are in flight.
            if group as i32 > start as i32 && group % 2 == 0 {
                let x_range = [left * GROUP, horizontal.outputs.min(right * GROUP)];
                rows.write_out(job, tables, x_range, [group - 2, end]);
            }
            if done {
                break;
            }
            let first = group;
            let half = if GROUPS == 1 { group % 2 } else { 0 };
            Self::filter_vertical(
                &mut open,
                line.decode_two_batches(tables, stored),
                uniform,
                rows,
                half,
            );
            group = group.wrapping_add(GROUPS as u32);
            if (first as i32) < start as i32 {
                continue;
            }
            if uniform.may_be_non_finite != 0 {
                for group in first..group.min(end) {
                    if has_non_finite(rows.load_column(group % 2)) {
                        let texel =
                            |position| line.texel(tables, job.line_filter.texels::<1>(position)[0]);
                        rows.store_column(
                            group % 2,
                            GroupSums::skipping_zero_weights(job.line_filter, group, false, texel),
                        );
                    }
                }
            }
            if group % 2 == 0 {
                Self::filter_horizontal(horizontal, uniform, [left, right], rows);
            }
        }
    }

    /// Adds one round of rows to the open sums, and stores the outputs that this completes,
    /// starting at the upper (0) or lower (1) `half` of the tile's rows.
    #[device]
    unsafe fn filter_vertical(
        open: &mut [Texel; OPEN],
        texels: [[Texel; 4]; 2],
        uniform: &UniformFilter,
        rows: TileRows<GROUPS>,
        half: u32,
    ) {
        unroll!(for ROW in [0, 1, 2, 3, 4, 5, 6, 7] {
            Self::add_row(open, texels[ROW / 4][ROW % 4], &uniform.weights[1], ROW % STEP);
            if ROW % STEP == STEP - 1 {
                rows.column_texel(half * GROUP + (ROW / STEP) as u32).store(open[0]);
            }
        });
    }

    /// Adds one row to the open sums, which are ordered oldest first. A row whose `phase` is 0 also
    /// drops the oldest sum and starts a new one at the end.
    #[device]
    fn add_row(
        open: &mut [Texel; OPEN],
        texel: Texel,
        weights: &[f32; MAX_UNIFORM_TAPS],
        phase: usize,
    ) {
        for_each!(SUM < OPEN => {
            let previous = open.get(SUM + usize::from(phase == 0)).copied().unwrap_or(Texel::ZERO);
            open[SUM % OPEN] =
                add(previous, weights[TAPS - STEP * (SUM % OPEN + 1) + phase], texel);
        });
    }

    /// Filters the tile's rows horizontally, and replaces them with the outputs of the groups
    /// `left..right`.
    #[device]
    unsafe fn filter_horizontal(
        horizontal: AxisFilter,
        uniform: &UniformFilter,
        [left, right]: [u32; 2],
        rows: TileRows<GROUPS>,
    ) {
        let (row, group_offset) = rows.horizontal_work();
        let mut sums = [[Texel::ZERO; 4]; GROUPS];
        sync_threads();
        if left + group_offset < right {
            for_each!(POSITION < TAPS + ROUND as usize - STEP => {
                let texel = row.offset(group_offset * Self::STRIDE).offset(POSITION).load();
                for (output, sum) in sums.as_flattened_mut().iter_mut().enumerate() {
                    let tap = POSITION.wrapping_sub(output * STEP);
                    if tap < TAPS {
                        *sum = add(*sum, uniform.weights[0][tap], texel);
                    }
                }
            });
            if uniform.may_be_non_finite != 0
                && (has_non_finite(sums[0]) || has_non_finite(sums[GROUPS - 1]))
            {
                // A window's last batch can extend beyond the row, where its weights are zero.
                let at = |position: u32| (position - left * Self::STRIDE).min(TILE_THREADS - 1);
                let recompute = |group: u32| {
                    GroupSums::skipping_zero_weights(
                        horizontal,
                        group.min(right - 1),
                        false,
                        |position| row.offset(at(position)).load(),
                    )
                };
                sums[0] = recompute(left + group_offset);
                if GROUPS == 2 {
                    sums[GROUPS - 1] = recompute(left + group_offset + 1);
                }
            }
        }
        sync_threads();
        rows.store_horizontal(sums);
        sync_threads();
    }
}

#[inline]
fn add(sum: Texel, weight: f32, texel: Texel) -> Texel {
    sum.zip(texel, |sum, value| add_tap::<false>(sum, weight, value))
}

/// Returns the source rows for one round, starting at `position`. Positions before the first or
/// after the last are clamped.
#[inline]
unsafe fn round_rows(job: &ResampleJob, uniform: &UniformFilter, position: u32) -> [[u32; 4]; 2] {
    let first = position.wrapping_sub(uniform.top);
    let mut rows = [0; ROUND as usize];
    if first < uniform.height.saturating_sub(ROUND - 1) {
        (0..).zip(&mut rows).for_each(|(below, row)| *row = first + below);
    } else {
        for (below, row) in (0..).zip(&mut rows) {
            let position = (position.wrapping_add(below) as i32).max(0) as u32;
            [*row] = job.line_filter.texels(position.min(uniform.last[1]));
        }
    }
    bytemuck::must_cast(rows)
}

#[inline]
fn has_non_finite([a, b, c, d]: [Texel; 4]) -> bool {
    let plus = |a: Texel, b| a.zip(b, |a, b| a + b);
    !plus(plus(a, b), plus(c, d)).is_finite()
}
